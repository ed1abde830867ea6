"""Checks what a player remembered against the truth, with word rules, probes or a reader."""
