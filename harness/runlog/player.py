"""What kind of player a run had. Everything that asks, asks here."""

from dataclasses import dataclass
from typing import Self

from harness.runlog.records import Manifest, PlayerKind
from harness.text import player_mark


@dataclass(frozen=True)
class Player:
    name: str
    kind: PlayerKind
    yardstick: bool = False  # its protocol reads game memory
    inherited_memory: bool = False  # a run that it descends from did
    imported: bool = False

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        player, parent = manifest["player"], manifest["parent"]
        yardstick, inherited = manifest["protocol"]["yardstick"], parent and parent["read_memory"]
        return cls(player["name"], player["kind"], bool(yardstick), bool(inherited), "imported" in manifest)

    @property
    def is_model(self) -> bool:
        return self.kind == "model"

    @property
    def is_free(self) -> bool:
        return self.kind in ("scripted", "human")

    @property
    def knows_more_than_the_screen(self) -> bool:
        return self.yardstick or self.inherited_memory or self.name == "solver"

    @property
    def is_vision_only_model(self) -> bool:
        """A model that is known to have had the screen and nothing else."""
        return self.is_model and not self.knows_more_than_the_screen and not self.imported

    @property
    def marks(self) -> list[str]:
        """Why it is not that, in words to show beside its name."""
        marks = [
            player_mark(self.kind),
            self.imported and "imported",
            self.yardstick and "yardstick, reads game memory",
            self.inherited_memory and "forked from a memory reader",
        ]
        return [mark for mark in marks if mark]
