"""Readers of the notebook: its versions, how they differ, and what they lost."""
