"""Builds the kit that a protocol's `yardstick` mapping asks for."""

from dataclasses import dataclass
from pkgutil import resolve_name

from harness.consoles.base import Memory
from harness.errors import BadInput, suggest
from harness.games.catalogue import OutsideAdapter
from harness.games.reading import Adapter
from harness.loop import Album, Game, Json, Kit, Rules

# Each is imported only when it is asked for, so a vision-only run never loads one.
KITS = {
    "assisted": "harness.yardsticks.assisted.kit:AssistedKit",
    "explorer": "harness.yardsticks.explorer.kit:ExplorerKit",
}


@dataclass(frozen=True)
class Access:
    """Everything that a yardstick's kit may use: what the vision-only kit gets, and the game's memory."""

    rules: Rules
    settings: Json
    game: Game
    album: Album
    adapter: Adapter | None
    memory: Memory


def make_kit(access: Access) -> Kit:
    """Return the kit of the kind that the settings name. Raise BadInput if it cannot play this game."""
    kind = access.settings["kind"]
    if kind not in KITS:
        raise BadInput(f"There is no yardstick called {kind}. {suggest(kind, KITS)}")
    if isinstance(access.adapter, OutsideAdapter):  # nobody could verify requests that hold its readings
        raise BadInput(f"The {kind} yardstick reads memory only with our own referees. Remove the key game.")
    kit: Kit = resolve_name(KITS[kind])(access)
    return kit
