"""Which adapter reads which cartridge."""

from dataclasses import dataclass

from harness.consoles.cartridge import Cartridge
from harness.errors import BadInput, suggest
from harness.games.errand.adapter import Errand
from harness.games.reading import Adapter


@dataclass(frozen=True)
class KnownGame:
    adapter: Adapter
    verified: bool  # this very ROM is one that the adapter was written for


def adapters() -> dict[str, Adapter]:
    return {"errand": Errand()}


def identify(cartridge: Cartridge, name: str | None = None) -> KnownGame | None:
    """By the header, unless `name` forces an adapter or is "none". None means unscored."""
    if name == "errand" or (name is None and cartridge.title == "ERRAND"):
        return KnownGame(Errand(), verified=cartridge.title == "ERRAND")
    if name in (None, "none"):
        return None
    raise BadInput(
        f"There is no referee for a game called {name}. {suggest(str(name), [*adapters(), 'none'])}"
    )
