"""Asks a model about a run after the fact. Nothing here can reach a run, and no model grades."""
