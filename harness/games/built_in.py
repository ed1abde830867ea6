"""The games that are generated from a seed, by the name that `rom` gives them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from harness.errors import BadInput
from harness.games import errand, ledger
from harness.games.engine.stamp import as_memory, stamp_of
from harness.games.errand.adapter import Errand
from harness.games.ledger.adapter import Ledger
from harness.games.ledger.state import stamped_load
from harness.games.reading import Adapter


@dataclass(frozen=True)
class GeneratedGame:
    """A load of None is the game's default. One that it cannot take raises BadInput."""

    title: str
    version: int
    adapter: Adapter
    build_rom: Callable[[int, int | None], bytes]  # from the seed and the load
    identity: Callable[[int | None], str]  # what runs compare by, since each seed has a ROM of its own
    load_of: Callable[[bytes], int | None] = lambda rom: None
    notes_tokens: Callable[[int | None], int] = lambda load: 0  # that it makes a player keep


def _errand_identity(load: int | None) -> str:
    if load is not None:
        raise BadInput("Errand has no load. Leave load out, or play Ledger with --rom ledger.")
    return errand.IDENTITY


def _errand_rom(seed: int, load: int | None) -> bytes:
    _errand_identity(load)
    return errand.build_rom(seed)


GENERATED = {
    "errand": GeneratedGame("Errand", errand.VERSION, Errand(), _errand_rom, _errand_identity),
    "ledger": GeneratedGame(
        "Ledger",
        ledger.VERSION,
        Ledger(),
        ledger.build_rom,
        ledger.identity,
        lambda rom: stamped_load(as_memory(rom)),
        ledger.notes_tokens,
    ),
}


@lru_cache(maxsize=4)
def is_as_built(name: str, rom: bytes) -> bool | None:
    """None for another version of the game, whose memory may be laid out otherwise."""
    game = GENERATED[name]
    stamp = stamp_of(as_memory(rom), game.title.upper().encode())
    if stamp is None:
        return False
    version, seed = stamp
    return rom == game.build_rom(seed, game.load_of(rom)) if version == game.version else None
