"""Ledger is a Game Boy Color game that tests memory alone. It is generated from a seed and a load."""

# Increase this whenever a seed and a load would give other bytes. Runs compare only within a version.
VERSION = 1
LOADS = range(5, 201)
DEFAULT_LOAD = 120
FACT_TOKENS = 7  # the tokens that one fact takes in a notebook, with its line break
