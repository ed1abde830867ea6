"""Defines the run folder, and writes, reads and sums its log."""
