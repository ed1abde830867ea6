"""A run as one file to pass on: a page, a GIF or an MP4."""
