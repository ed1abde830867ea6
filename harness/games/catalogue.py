"""Which adapter reads which cartridge."""

from dataclasses import dataclass
from functools import lru_cache

from harness.consoles.cartridge import Cartridge
from harness.errors import BadInput, suggest
from harness.games import errand
from harness.games.errand.adapter import Errand
from harness.games.errand.state import read_stamp
from harness.games.pokemon import releases
from harness.games.reading import Adapter
from harness.text import one_line

_GAME_BOY: tuple[Adapter, ...] = (Errand(), *releases.GAME_BOY)
_GBA: tuple[Adapter, ...] = releases.GBA


@dataclass(frozen=True)
class KnownGame:
    adapter: Adapter
    verified: bool  # this very ROM is one that the adapter was written for


def adapters() -> dict[str, Adapter]:
    return {adapter.name: adapter for adapter in (*_GAME_BOY, *_GBA)}


def identify(cartridge: Cartridge, name: str | None = None) -> KnownGame | None:
    """By the hash or the header, unless `name` forces an adapter or is "none". None means unscored."""
    if name == "none":
        return None
    if name is not None:
        _require_fit(cartridge, name)
    name = name or (Errand.name if cartridge.title == "ERRAND" else releases.release_name(cartridge))
    if name not in adapters():
        return None
    if name == Errand.name:
        return _errand(cartridge)
    return KnownGame(adapters()[name], verified=releases.VERIFIED.get(cartridge.sha1) == name)


def _require_fit(cartridge: Cartridge, name: str) -> None:
    console, fitting = ("GBA", _GBA) if cartridge.console == "gba" else ("Game Boy", _GAME_BOY)
    names = [*(adapter.name for adapter in fitting), "none"]
    if name not in adapters():
        raise BadInput(f"There is no referee for a game called {one_line(name, 60)}. {suggest(name, names)}")
    if name not in names:
        raise BadInput(
            f"{name} is not a {console} game, and {cartridge.name} is a {console} cartridge. "
            f"Choose from: {', '.join(names)}."
        )


@lru_cache(maxsize=4)
def _errand(cartridge: Cartridge) -> KnownGame | None:
    stamp = read_stamp(lambda at, length: cartridge.data[at : at + length])
    if stamp is None:
        return KnownGame(Errand(), verified=False)
    version, seed = stamp
    if version != errand.VERSION:  # its memory may be laid out otherwise, whatever `game` says
        return None
    return KnownGame(Errand(), verified=cartridge.data == errand.build_rom(seed))
