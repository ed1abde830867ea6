"""An imported run's log has stand-ins for turns and times that its source does not tell. These hide them."""

from typing import Any

from harness.analysis.notes.history import unknown_of
from harness.runlog.run import Run

_TURNS = ("turn", "turns", "since_turn", "back_turn", "until_turn", "retired_turn")


def without_stand_ins(run: Run, value: Any) -> Any:
    if "turns" not in unknown_of(run):
        return value
    return _blanked(value, (*_TURNS, "time") if "created" in unknown_of(run) else _TURNS)


def _blanked(value: Any, keys: tuple[str, ...]) -> Any:
    if isinstance(value, dict):
        return {key: None if key in keys else _blanked(item, keys) for key, item in value.items()}
    return [_blanked(item, keys) for item in value] if isinstance(value, list) else value
