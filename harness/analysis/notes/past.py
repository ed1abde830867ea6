"""Every statement that a run has written so far, looked up by its words."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import accumulate, chain

from harness.analysis.notes.history import Channel, Version
from harness.analysis.notes.statements import Statement, statements_of
from harness.analysis.notes.weights import Weights, words_in

# A statement is looked up by its rarest words, among the latest to be written with each.
KEYS, LATEST = 6, 60


@dataclass(eq=False)
class Wording:
    """One statement, and the writings that had it."""

    statement: Statement
    written_in: list[int] = field(default_factory=list)
    held_in: set[Channel] = field(default_factory=set)
    left_at: int = 0  # the last writing that replaced one that had it


class Past:
    """Takes in one writing at a time. Each is known by its place in the history."""

    def __init__(self, writings: list[Version]) -> None:
        self.writings = writings
        self.statements = [list(dict.fromkeys(statements_of(writing.text))) for writing in writings]
        self.weights = Weights(chain.from_iterable(self.statements))
        self.channels: dict[Channel, list[Wording]] = {"notes": [], "handoff": []}
        self._wordings: dict[Statement, Wording] = {}
        self._holders: dict[str, dict[Wording, None]] = defaultdict(dict)

    def news_in(self, index: int) -> list[Statement]:
        """What neither channel holds word for word."""
        known = self._wordings
        return [each for each in self.statements[index] if each not in known or not known[each].held_in]

    def near(self, statement: Statement) -> list[Wording]:
        keys = list(filter(self._holders.get, self.weights.rarest_first(statement.terms)))
        words_before = accumulate(map(words_in, keys), initial=0.0)
        keys = [key for key, words in zip(keys, words_before, strict=False) if words < KEYS]
        return list({wording: None for key in keys for wording in self._holders[key]})

    def time_away(self, left: int, back: int) -> int:
        """In writings. What leaves the notes and is in the very next handoff has only moved."""
        cleared = any(self.writings[index].channel == "handoff" for index in range(left, back))
        return back - left if cleared or self.writings[back].channel == "notes" else 0

    def take_in(self, index: int) -> None:
        channel = self.writings[index].channel
        for wording in self.channels[channel]:
            wording.held_in.discard(channel)
            wording.left_at = index
        self.channels[channel] = []
        for statement in self.statements[index]:
            wording = self._wordings.setdefault(statement, Wording(statement))
            wording.written_in.append(index)
            wording.held_in.add(channel)
            self.channels[channel].append(wording)
            for term in statement.context:
                holders = self._holders[term]
                holders[wording] = holders.pop(wording, None)  # now the latest
                if len(holders) > LATEST:
                    del holders[next(iter(holders))]
