"""Readers of a run: the notebook's history, and stalls."""
