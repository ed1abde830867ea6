"""Serves the pages on which runs are watched, and on which a person can play."""
