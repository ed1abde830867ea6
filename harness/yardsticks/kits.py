"""From a protocol's `yardstick` mapping to its kit."""

from dataclasses import dataclass
from importlib import import_module

from harness.consoles.base import Memory
from harness.errors import BadInput, suggest
from harness.games.catalogue import OutsideAdapter
from harness.games.reading import Adapter
from harness.loop import Album, Game, Json, Kit, Rules

KINDS = ("assisted", "explorer")


@dataclass(frozen=True)
class Access:
    """What the vision-only kit gets, and the game's memory besides."""

    rules: Rules
    settings: Json
    game: Game
    album: Album
    adapter: Adapter | None
    memory: Memory


def make_kit(access: Access) -> Kit:
    kind = access.settings["kind"]
    if kind not in KINDS:
        raise BadInput(f"There is no yardstick called {kind}. {suggest(kind, KINDS)}")
    if isinstance(access.adapter, OutsideAdapter):  # its readings would enter requests that nobody can verify
        raise BadInput(f"The {kind} yardstick reads memory only with our own referees. Remove the key game.")
    kit: Kit = import_module(f"harness.yardsticks.{kind}.kit").make_kit(access)
    return kit
