"""Says what a run's settings will load, before they do: the run may be somebody else's."""

from collections.abc import Mapping
from typing import Any

from harness.games.catalogue import is_outside
from harness.session.players import IN_PYTHON, kind_of


def loading_notices(settings: Mapping[str, Any]) -> list[str]:
    model = settings["model"]
    loads = {
        "player": kind_of(model) == "plug-in" and not model.startswith(IN_PYTHON) and model,
        "referee": is_outside(settings["game"]) and settings["game"],
        "emulator core": settings["gba_core"],
    }
    return [f"Loading the {what} from {name}, which runs its code." for what, name in loads.items() if name]
