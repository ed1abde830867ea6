"""Names a run's player, game and protocol for people who see only a page, a video or a message."""

import re
from dataclasses import dataclass
from typing import Self

from harness.games.catalogue import GENERATED
from harness.runlog.records import Manifest, TurnEvent
from harness.runlog.run import Run
from harness.text import one_line

# The folders before a local model's file name.
_FOLDERS = re.compile(r"(?:^|(?<=/))(?:/|~/|[A-Za-z]:[/\\])(?:.*[/\\])?")


@dataclass(frozen=True)
class Labels:
    """The short texts that say who played what, with no local path in them."""

    player: str
    marks: list[str]  # why this is not a model playing from the screen alone; empty if it is
    game: str
    protocol: str
    ladder: dict[str, str]  # each milestone's title, by its id

    @classmethod
    def of(cls, run: Run | Manifest) -> Self:
        """Return the labels of a run."""
        run = run if isinstance(run, Run) else Run("", run)
        manifest, player = run.manifest, run.player
        rom, config = manifest["rom"], manifest["config"]
        game = "an unknown game" if player.imported else re.split(r"[/\\]", rom["name"])[-1]
        if game in GENERATED:
            game = f"{GENERATED[game].title}, seed {run.world_seed}"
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
        """Return the titles of the milestones reached in a turn."""
        return [self.ladder.get(name, name) for name in turn_event.get("referee", {}).get("milestones", ())]
