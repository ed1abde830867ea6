"""Reads the history of a notebook: its versions, differences, statistics and losses."""
