"""Finds the losses that words alone can establish: a wipe, a finished goal set again, a lesson learned twice.

The tracer is strict in calling a statement back and lenient in calling one kept, so doubt leads to silence.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Literal, NamedTuple, get_args

from harness.lab.notes.diff import folded
from harness.lab.notes.history import Channel, Version
from harness.lab.notes.statements import Statement, Words, statements_of, words_of

Pattern = Literal["wiped", "revived", "relearned"]  # the most serious first

NEARLY = 2 / 3  # the shorter of two wordings of one statement has at least this share of the longer's words
LEAST_LESSON_WORDS = 3
LEAST_AWAY = 2  # a lesson that is missing from a single writing was only skipped
MOST_LEFT = 0.25  # a wipe leaves at most this share of the text
LOOK_AHEAD = 10  # how many writings are searched for a wiped notebook coming back
# A game asks for these again and again. An article marks an opponent as one of many: "defeat the Rattata".
_CHORE = re.compile(
    r"\b(?:heal|buy|train\b|grind|level|sav|exit|leav|enter|dialog|menu|wild|battle|fight"
    r"|(?:beat|defeat)\w* (?:an?|the|this)\b)|治疗|[回恢]复|补给|[购买]|练级|存档|离开|进入|对话|野生|战斗",
    re.ASCII,
)
_WILD = re.compile(r"\bwild (\w+)", re.I)  # there is always another of whatever the player calls wild


@dataclass
class Revival:
    """A goal that was set again after the record of its being met had been dropped."""

    text: str
    name: str
    version: int
    turn: int
    until_turn: int | None  # None if the goal still stands
    retired_turn: int  # when the goal had earlier given way to that record


@dataclass
class Finding:
    """A lesson, a record of a deed or a whole notebook that memory dropped."""

    pattern: Pattern
    text: str  # as it last stood
    since_turn: int  # when it was first written
    last_in: str  # the name of the last writing that had it, such as v12 or h3
    name: str  # this and the next three are of the writing that dropped it
    channel: Channel
    version: int
    turn: int
    back_name: str | None = None
    back_turn: int | None = None
    back_text: str | None = None
    revived: Revival | None = None


class _Written(NamedTuple):
    """A statement, with the index of a writing that has it."""

    at: int
    statement: Statement


def find_losses(writings: list[Version]) -> list[Finding]:
    """Return the losses in a run's writings, which must be in the order written.

    The most serious patterns come first, and within a pattern the earliest findings.
    """
    found = list(_Tracer(writings).findings())
    wipes = {finding.name for finding in found if finding.pattern == "wiped"}
    distinct = {
        (finding.pattern, finding.name, finding.text): finding
        for finding in reversed(found)
        if finding.pattern != "relearned" or finding.name not in wipes
    }
    return sorted(distinct.values(), key=lambda each: (get_args(Pattern).index(each.pattern), each.turn))


def _is_nearly(one: Words, other: Words) -> bool:
    """Return True if two wordings differ only by a few words added or left out.

    No word may be replaced, since "east" for "west" or "letter" for "map" makes another statement.
    """
    shorter, longer = sorted((one, other), key=len)
    return shorter <= longer and len(shorter) >= NEARLY * len(longer)


def _keeps(later: Statement, earlier: Statement) -> bool:
    """Return True if the later statement's sentence has most of the earlier one's words."""
    return 2 * len(later.sentence_words & earlier.words) > len(earlier.words)


def _marks_done(record: Statement, goal: Statement) -> bool:
    """Return True if a statement marks this goal done. One word in common needs a very short statement."""
    shared = len(record.words & goal.words)
    return _is_record_of(record, goal) and (shared > 1 or 2 * shared >= len(record.words))


def _is_record_of(record: Statement, subject: Statement) -> bool:
    """Return True if a statement marks something done, and the two share half the shorter one's words."""
    shared = len(record.words & subject.words)
    return record.role == "done" and 2 * shared >= min(len(record.words), len(subject.words))


class _Tracer:
    """A run's writings, cut into statements. Each writing is known by its index."""

    def __init__(self, writings: list[Version]) -> None:
        self.writings = writings
        self.statements = [statements_of(writing.text) for writing in writings]
        # After each writing, memory consists of the latest notebook and the latest handoff.
        self.standing: list[dict[Channel, int]] = []
        for index, writing in enumerate(writings):
            self.standing.append((self.standing[-1] if index else {}) | {writing.channel: index})
        # For each word, the wordings so far that have it, with each place where one was written.
        self.seen: dict[str, dict[Words, list[_Written]]] = defaultdict(dict)
        self.wild = words_of(" ".join(name for each in writings for name in _WILD.findall(each.text)))

    def findings(self) -> Iterator[Finding]:
        for index, statements in enumerate(self.statements):
            found, kept = [self._wiped(index)], set(self._replaced(index))
            for new in (_Written(index, each) for each in statements if each not in kept):
                earlier = self._earlier(new.statement.words)
                goals = [old for old in earlier if old.statement.role == "goal"]
                if new.statement.role == "goal":
                    found.append(self._revived(new, goals) if goals else None)
                elif earlier and not goals and "lesson" in {each.statement.role for each in (new, *earlier)}:
                    found.append(self._relearned(new, earlier))
            yield from filter(None, found)
            for each in statements:
                for word in each.words:
                    self.seen[word].setdefault(each.words, []).append(_Written(index, each))

    def _earlier(self, words: Words) -> list[_Written]:
        """Return each place so far where nearly these words were written, oldest first."""
        # A near wording lacks at most a third of the words, so it has one of the rarest third and one more.
        rarest = sorted((self.seen[word] for word in words), key=len)[: len(words) // 3 + 1]
        near = {other: each[other] for each in rarest for other in each if _is_nearly(other, words)}
        return sorted(chain.from_iterable(near.values()), key=lambda old: (old.at, old.statement.text))

    def _previous(self, index: int) -> int | None:
        """Return the writing that this one replaced."""
        return self.standing[index - 1].get(self.writings[index].channel) if index else None

    def _replaced(self, index: int) -> list[Statement]:
        return [] if (previous := self._previous(index)) is None else self.statements[previous]

    def _memory(self, index: int) -> list[_Written]:
        """Return the statements of both channels after a writing, with the newer writing's last."""
        return [
            _Written(at, each) for at in sorted(self.standing[index].values()) for each in self.statements[at]
        ]

    def _follow(self, first: _Written, subject: Statement, end: int) -> tuple[_Written, int] | None:
        """Follow a statement through its rewordings, up to the writing `end`.

        Return where it last stood and the writing that dropped it, or None if memory still holds it.
        """
        role = first.statement.role
        holds = _is_record_of if role == "done" else _keeps
        last, last_held, gone = first, first.at, None
        for index in range(first.at + 1, end + 1):
            wordings = {first.statement, subject, last.statement}
            held = [
                old for old in self._memory(index) if any(holds(old.statement, each) for each in wordings)
            ]
            gone = None if held else gone or index
            last_held = max([last_held, *(old.at for old in held)])
            if rewordings := [old for old in held if old.at == index and old.statement.role == role]:
                last = max(rewordings, key=lambda old: len(old.statement.words & last.statement.words))
        # If some other kind of sentence was the last with its words, it is not clear when it left.
        return (last, gone) if gone and last.at == last_held else None

    def _relearned(self, new: _Written, earlier: list[_Written]) -> Finding | None:
        """Return a finding if the lesson had left both the notebook and the handoff."""
        lost = self._follow(earlier[-1], new.statement, new.at - 1)
        if not lost or new.at - lost[1] < LEAST_AWAY or len(new.statement.words) < LEAST_LESSON_WORDS:
            return None
        # A lesson that leaves the notebook and is in the very next handoff has only moved.
        if self.writings[new.at].channel == "handoff" and (self._previous(new.at) or 0) < lost[1]:
            return None
        finding = self._finding("relearned", lost[0].statement.sentence, earlier[0].at, lost[0].at, lost[1])
        return self._back(finding, new.at, new.statement.sentence)

    def _revived(self, new: _Written, earlier: list[_Written]) -> Finding | None:
        """Return a finding if the goal had given way to a record of its being met, since dropped."""
        again, goal = self.writings[new.at], new.statement
        # The goal may have lingered in the other channel, and been copied back from there.
        stood = max((self.writings[old.at].channel == again.channel, old.at) for old in earlier)[1]
        retired = self._without(goal, stood)
        if retired is None or retired >= new.at:
            return None
        # What was already marked done beside the goal, such as an earlier step of it, did not end it.
        known = {each.words for each in self.statements[stood] if each.role == "done"}
        since = (_Written(at, each) for at in range(stood + 1, retired + 1) for each in self.statements[at])
        record = next(
            (old for old in since if _marks_done(old.statement, goal) and old.statement.words not in known),
            None,
        )
        if (
            not record
            or self._is_chore(goal, record.statement)
            or not (lost := self._follow(record, goal, new.at))
        ):
            return None
        finding = self._finding("revived", lost[0].statement.sentence, record.at, lost[0].at, lost[1])
        ended = self._without(goal, new.at)
        turns = ended and self.writings[ended].turn, self.writings[retired].turn
        finding.revived = Revival(goal.text, again.name, again.number, again.turn, *turns)
        return finding

    def _is_chore(self, goal: Statement, record: Statement) -> bool:
        return goal.words & record.words <= self.wild or bool(
            _CHORE.search(folded(f"{goal.text} {record.text}"))
        )

    def _without(self, goal: Statement, start: int) -> int | None:
        """Return the next writing of the same channel that no longer has the goal, in any wording."""
        for index in range(start, len(self.writings)):
            stands = any(each.role == "goal" and _keeps(each, goal) for each in self.statements[index])
            if self.writings[index].channel == self.writings[start].channel and not stands:
                return index
        return None

    def _wiped(self, index: int) -> Finding | None:
        """Return a finding if a rewrite all but emptied the notebook. Text in the handoff is not lost."""
        writing, previous, before = self.writings[index], self._previous(index), self._replaced(index)
        if writing.channel != "notes" or previous is None or len(before) < 2:
            return None
        if len(writing.text.strip()) > MOST_LEFT * len(self.writings[previous].text):
            return None
        following = self.writings[index + 1 : index + 2]
        handed_off = any((each.channel, each.turn) == ("handoff", writing.turn) for each in following)
        held = [old.statement for old in self._memory(index) + self._memory(index + handed_off)]
        if not (lost := [old for old in before if not any(_keeps(each, old) for each in held)]):
            return None
        finding = self._finding("wiped", self.writings[previous].text, previous, previous, index)
        for later in range(index + 1, min(index + 1 + LOOK_AHEAD, len(self.writings))):
            back = sum(any(_keeps(each, old) for each in self.statements[later]) for old in lost)
            if self.writings[later].channel == "notes" and 2 * back > len(lost):
                return self._back(finding, later, self.writings[later].text)
        return finding

    def _finding(self, pattern: Pattern, text: str, since: int, last_in: int, gone: int) -> Finding:
        first, last, at = (self.writings[index] for index in (since, last_in, gone))
        return Finding(pattern, text, first.turn, last.name, at.name, at.channel, at.number, at.turn)

    def _back(self, finding: Finding, index: int, text: str) -> Finding:
        finding.back_name, finding.back_turn = self.writings[index].name, self.writings[index].turn
        finding.back_text = text
        return finding
