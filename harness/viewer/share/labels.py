"""What was playing, in words for people who have only the shared thing to go by."""

import re
from dataclasses import dataclass
from typing import Any, Self

from harness.text import one_line, player_mark

# The folders before a local model's file name.
_FOLDERS = re.compile(r"(?:^|(?<=/))(?:/|~/|[A-Za-z]:[/\\])(?:.*[/\\])?")


@dataclass(frozen=True)
class Labels:
    player: str
    marks: list[str]  # why this is not a model playing from the screen alone; empty if it is
    game: str
    protocol: str
    ladder: dict[str, str]

    @classmethod
    def of(cls, manifest: dict[str, Any]) -> Self:
        player, protocol, rom = manifest["player"], manifest["protocol"], manifest["rom"]
        marks = [
            player_mark(player["kind"]),
            protocol["yardstick"] and "yardstick, reads game memory",
            (manifest.get("parent") or {}).get("read_memory") and "forked from a memory reader",
        ]
        game = re.split(r"[/\\]", rom["name"])[-1]
        if game == "errand":
            game = f"Errand, seed {manifest['config']['seed']}"
        return cls(
            player=one_line(_FOLDERS.sub("", player["name"]), 80),
            marks=[mark for mark in marks if mark],
            game=one_line(game, 80),
            protocol=one_line(protocol["label"], 80),
            ladder=dict(manifest["game"]["ladder"]) if manifest["game"] else {},
        )

    def milestones(self, turn_event: dict[str, Any]) -> list[str]:
        """The titles of those reached in a turn."""
        return [self.ladder.get(name, name) for name in turn_event.get("referee", {}).get("milestones", ())]
