"""What a source says of one run, in no layout. None stands for whatever it does not say."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from harness.runlog.records import Receipt

Layout = Literal["published", "files", "git"]
# Every event has a time, so one that is not known needs a stand-in.
NO_TIME = "1970-01-01T00:00:00.000+00:00"


class Rewrite(NamedTuple):
    time: str
    text: str


@dataclass(eq=False)
class Call:
    """One reply of the model, and what it did."""

    time: str
    purpose: Literal["turn", "handoff"] = "turn"
    used: bool = True  # or it was paid for, but made no turn and no handoff
    text: str = ""
    reasoning: str = ""
    receipt: Receipt | None = None
    buttons: list[str] | None = None
    rewrites: list[Rewrite] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    ended: str | None = None  # when its buttons had been pressed

    @property
    def acted(self) -> bool:
        return self.buttons is not None or bool(self.rewrites)


@dataclass
class Playthrough:
    layout: Layout
    model: str | None
    calls: list[Call]
    pictures: dict[int, Path] = field(default_factory=dict)  # what the model saw at each turn

    @classmethod
    def of_notes(cls, layout: Layout, rewrites: list[Rewrite]) -> "Playthrough":
        """Where only the notes are known, each version stands for a turn."""
        calls = [Call(time, rewrites=[Rewrite(time, text.removesuffix("\n"))]) for time, text in rewrites]
        return cls(layout, None, calls)

    @property
    def has_log(self) -> bool:
        return self.layout == "published"
