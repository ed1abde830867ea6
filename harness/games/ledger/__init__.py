"""Ledger is a Game Boy Color game that tests memory alone. It is generated from a seed and a load.

It has two editions, whose bytes never change. Runs compare only within one.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Edition:
    """One edition of Ledger."""

    name: str  # the value of `rom`, and the name of its adapter
    title: str
    version: int  # as stamped in the cartridge and logged by the referee
    loads: range
    default_load: int


FIRST = Edition("ledger", "Ledger", 1, range(5, 201), 120)
SECOND = Edition("ledger-2", "Ledger 2", 2, range(200, 1001), 600)
EDITIONS = {edition.version: edition for edition in (FIRST, SECOND)}
FACT_TOKENS = 7  # the tokens that one fact takes in a tightly packed notebook
