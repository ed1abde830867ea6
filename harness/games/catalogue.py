"""Which adapter reads which cartridge."""

from dataclasses import dataclass

from harness.consoles.cartridge import Cartridge
from harness.errors import BadInput, suggest
from harness.games import outside, referee
from harness.games.built_in import GENERATED, is_as_built
from harness.games.pokemon import releases
from harness.games.reading import Adapter
from harness.runlog.records import GameRecord
from harness.text import one_line

_GAME_BOY: tuple[Adapter, ...] = (*(game.adapter for game in GENERATED.values()), *releases.GAME_BOY)
_GBA: tuple[Adapter, ...] = releases.GBA


@dataclass(frozen=True)
class KnownGame:
    adapter: Adapter
    verified: bool  # this very ROM is one that the adapter was written for
    source: dict[str, str | None] | None = None  # the spec and hash of an adapter from outside the package

    def record(self) -> GameRecord:
        adapter = self.adapter
        record = GameRecord(
            name=adapter.name,
            version=[referee.VERSION, adapter.version],
            verified=self.verified,
            ladder=dict(adapter.ladder),
            goal=adapter.goal,
            player_at=list(adapter.player_at),
        )
        if referee.logs_party(adapter):
            record["logs_party"] = True
        if self.source:
            record["source"] = self.source
        return record


def adapters() -> dict[str, Adapter]:
    return {adapter.name: adapter for adapter in (*_GAME_BOY, *_GBA)}


def is_outside(name: str | None) -> bool:
    """Whether `identify` would have to load somebody's code for it. Imports nothing."""
    if name is None or name == "none" or name in adapters():
        return False
    return ":" in name or name.lower().endswith(".py") or name in outside.installed()


def identify(cartridge: Cartridge, name: str | None = None, *, load: bool = True) -> KnownGame | None:
    """By the hash or the header, unless `name` forces an adapter or is "none". None means unscored.

    Without `load`, any name that is not one of ours is unscored too.
    """
    if name == "none" or not (load or name is None or name in adapters()):
        return None
    if name is not None and is_outside(name):
        adapter = outside.OutsideAdapter(name)
        return KnownGame(adapter, verified=cartridge.sha1 in adapter.roms, source=adapter.source)
    if name is not None:
        _require_fit(cartridge, name)
    generated = {game.title.upper(): key for key, game in GENERATED.items()}
    name = name or generated.get(cartridge.title) or releases.release_name(cartridge)
    if name not in adapters():
        return None
    if name in GENERATED:  # another version of it is not read, whatever `game` says
        as_built = is_as_built(name, cartridge.data)
        return None if as_built is None else KnownGame(adapters()[name], verified=as_built)
    return KnownGame(adapters()[name], verified=releases.VERIFIED.get(cartridge.sha1) == name)


def _require_fit(cartridge: Cartridge, name: str) -> None:
    console, fitting = ("GBA", _GBA) if cartridge.console == "gba" else ("Game Boy", _GAME_BOY)
    names = [*(adapter.name for adapter in fitting), "none"]
    if name not in adapters():
        hint = suggest(name, [*names, *outside.installed()])
        raise BadInput(f"There is no referee for a game called {one_line(name, 60)}. {hint}")
    if name not in names:
        raise BadInput(
            f"{name} is not a {console} game, and {cartridge.name} is a {console} cartridge. "
            f"Choose from: {', '.join(names)}."
        )
