"""A fact as the game told it, and as a text states it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Told(NamedTuple):
    value: str
    turn: int | None  # the first in which the player could write it down; None if it never could
    true_from: int | None = None  # the first turn that began at or past its page, seen or not


@dataclass(frozen=True)
class Fact:
    id: str
    title: str
    kind: str
    told: tuple[Told, ...]  # each value replaces the one before
    on_screen: bool | None  # whether a screenshot sent to the player showed it; None without the frames
    needed_until: int | None  # the turn of its question, or in which it was declared spent
    outcome: str | None = None  # of its question, if that was reached
    asked_word: int | None = None  # from 1, where its question asks for only one word of the value
    unsaid: str | None = None  # the value that striking the line out records, as for a finished errand

    def value_at(self, turn: int) -> str:
        """The newest that the player had been told, or else the first."""
        known = [told.value for told in self.told if told.turn is not None and told.turn <= turn]
        return known[-1] if known else self.told[0].value


class Mention(NamedTuple):
    value: str | None  # None where the line speaks of the fact, but what it says cannot be judged
    line: str
    tag: str | None = None
    beginning: str | None = None  # the first words of a value that was told, where the rest are left out


Mentions = Mapping[str, Sequence[Mention]]  # by the fact's id


class Truth(NamedTuple):
    facts: list[Fact]
    mentions_in: Callable[[str], Mentions]
