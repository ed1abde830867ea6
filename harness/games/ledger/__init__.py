"""Ledger, a Game Boy Color game that tests memory alone, generated from a seed and a load."""

from harness.errors import BadInput

# Raised whenever a seed and a load would give other cartridge bytes. Runs compare only within a version.
VERSION = 1
LOADS = range(5, 201)
DEFAULT_LOAD = 120
FACT_TOKENS = 7  # with its line break


def checked_load(load: int | None) -> int:
    if load is None:
        return DEFAULT_LOAD
    if load not in LOADS:
        raise BadInput(f"Ledger's load is from {LOADS[0]} to {LOADS[-1]} facts, not {load}.")
    return load


def identity(load: int | None = None) -> str:
    return f"ledger-v{VERSION}-load{checked_load(load)}"


def notes_tokens(load: int | None = None) -> int:
    return FACT_TOKENS * checked_load(load)


def build_rom(seed: int, load: int | None = None) -> bytes:
    from harness.games.ledger.rom import pack_rom
    from harness.games.ledger.schedule import make_schedule

    return pack_rom(make_schedule(seed, checked_load(load)))
