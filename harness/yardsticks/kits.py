"""Builds the kit that a protocol asks for: the vision-only one, or one that also reads game memory."""

from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TypeVar

from pydantic import BaseModel

from harness.config import validate
from harness.consoles.base import Memory
from harness.errors import BadInput, suggest
from harness.games.catalogue import OutsideAdapter
from harness.games.reading import Adapter
from harness.loop import Album, Game, Json, Kit
from harness.protocols import Protocol

# Each is imported only when it is asked for, so a vision-only run never loads one.
KITS = {
    "assisted": "harness.yardsticks.assisted.kit:AssistedKit",
    "explorer": "harness.yardsticks.explorer.kit:ExplorerKit",
}
GAMES = ("errand", "red", "blue")  # those whose referees read the terrain, text and menus
_Settings = TypeVar("_Settings", bound=BaseModel)


@dataclass(frozen=True)
class Access:
    """Everything that a yardstick's kit may use: what the vision-only kit gets, and the game's memory."""

    protocol: Protocol
    game: Game
    album: Album
    adapter: Adapter | None
    memory: Memory


def make_kit(access: Access) -> Kit:
    """Return the kit that the protocol names. Raise BadInput if it cannot play this game."""
    if not (kind := access.protocol.yardstick):
        return access.protocol.vision_kit(access.game, access.album)
    if kind not in KITS:
        raise BadInput(f"A protocol's yardstick cannot be of the kind {kind}. {suggest(kind, KITS)}")
    if isinstance(access.adapter, OutsideAdapter):  # nobody could verify requests that hold its readings
        raise BadInput(f"The {kind} protocol reads memory only with our own referees. Remove the key game.")
    if (adapter := access.adapter) is None or adapter.name not in GAMES:
        found = f"this game is {adapter.name}" if adapter else "this run has no referee"
        raise BadInput(
            f"The {kind} protocol reads game memory, which it can do only in Errand and the English Red and "
            f"Blue, and {found}. Play one of those, or use a vision-only protocol such as blank-page-v1."
        )
    kit: Kit = resolve_name(KITS[kind])(access, adapter)
    return kit


def read_settings(model: type[_Settings], mapping: Json, required: Mapping[str, list[str]]) -> _Settings:
    """Return a checked `yardstick` mapping. `required` has the placeholders that each text must hold."""
    try:
        settings = validate(model, mapping)
        for key, names in required.items():
            if missing := [name for name in names if name not in mapping[key]]:
                raise BadInput(f"{key} must hold {missing[0]}, or the player would never see it.")
    except BadInput as error:
        fix = f" Begin the file with `extends: {mapping['kind']}-v1`." * str(error).endswith("is missing.")
        raise BadInput(f"In the protocol's yardstick, {error}{fix}") from None
    return settings
