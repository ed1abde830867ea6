"""What was playing, in words for people who have only the shared thing to go by."""

import re
from dataclasses import dataclass
from typing import Self

from harness.games.catalogue import GENERATED
from harness.runlog.records import Manifest, TurnEvent
from harness.runlog.run import Player
from harness.text import one_line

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
    def of(cls, manifest: Manifest) -> Self:
        player, rom, config = Player.of(manifest), manifest["rom"], manifest["config"]
        game = "an unknown game" if player.imported else re.split(r"[/\\]", rom["name"])[-1]
        if game in GENERATED:
            game = f"{GENERATED[game].title}, seed {config['seed']}"
            game += f", load {config['load']}" if config.get("load") else ""
        if "patch" in rom:
            game += f" with {rom['patch']['name']}"
        return cls(
            player=one_line(_FOLDERS.sub("", player.name), 80),
            marks=player.marks,
            game=one_line(game, 80),
            protocol=one_line(manifest["protocol"]["label"], 80),
            ladder=dict(manifest["game"]["ladder"]) if manifest["game"] else {},
        )

    def milestones(self, turn_event: TurnEvent) -> list[str]:
        """The titles of those reached in a turn."""
        return [self.ladder.get(name, name) for name in turn_event.get("referee", {}).get("milestones", ())]


def is_unknown(manifest: Manifest, key: str) -> bool:
    """Whether this key of the summary is one that an imported run's source does not tell."""
    return "imported" in manifest and key in manifest["imported"]["unknown"]
