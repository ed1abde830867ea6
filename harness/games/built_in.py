"""The games that are generated from a seed, by the name that `rom` gives them."""

from collections.abc import Callable
from dataclasses import dataclass

from harness.errors import BadInput
from harness.games import errand, ledger


@dataclass(frozen=True)
class GeneratedGame:
    """A load of None is the game's default. One that it cannot take raises BadInput."""

    title: str
    build_rom: Callable[[int, int | None], bytes]  # from the seed and the load
    identity: Callable[[int | None], str]  # what runs compare by, since each seed has a ROM of its own


def _errand_identity(load: int | None) -> str:
    if load is not None:
        raise BadInput("Errand has no load. Leave load out, or play Ledger with --rom ledger.")
    return errand.IDENTITY


def _errand_rom(seed: int, load: int | None) -> bytes:
    _errand_identity(load)
    return errand.build_rom(seed)


GENERATED = {
    "errand": GeneratedGame("Errand", _errand_rom, _errand_identity),
    "ledger": GeneratedGame("Ledger", ledger.build_rom, ledger.identity),
}
