"""Writes a run as a page, a video, a folder or tables."""
