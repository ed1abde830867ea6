"""Holds the baseline players that read game memory, which no official run may do."""
