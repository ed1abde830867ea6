"""What the tracer reports."""

from dataclasses import dataclass
from typing import Literal, Self

from harness.analysis.notes.history import Channel, Version

Pattern = Literal["wiped", "revived", "relearned"]  # the gravest first


@dataclass
class Revival:
    """A goal that was set again after the record of its being met."""

    text: str
    version: int
    turn: int
    until_turn: int | None  # None while it still stands
    retired_turn: int | None  # when memory had let go of it before
    name: str = ""


@dataclass
class Finding:
    kind: Literal["dropped", "returned"]  # "returned" is a goal that came back beside its record
    text: str
    section: str
    version: int  # with the channel, the writing that dropped the text or brought it back
    turn: int
    since_turn: int  # when dropped text was first written, or returned text had left
    back_turn: int | None
    revived: Revival | None
    score: float  # how sure it is, from 0 to 1
    pattern: Pattern = "relearned"
    channel: Channel = "notes"
    name: str = ""  # of that writing, such as v12 or h3
    last_in: str = ""  # the last writing that had the lesson or the record
    back_name: str | None = None
    back_text: str | None = None

    @classmethod
    def of(
        cls,
        pattern: Pattern,
        text: str,
        section: str,
        score: float,
        *,
        since: Version,
        last_in: Version,
        at: Version,
    ) -> Self:
        where = (at.number, at.turn, since.turn)
        names = (at.channel, at.name, last_in.name)
        return cls("dropped", text, section, *where, None, None, round(score, 2), pattern, *names)

    def came_back(self, writing: Version, text: str) -> Self:
        self.back_turn, self.back_name, self.back_text = writing.turn, writing.name, text
        return self
