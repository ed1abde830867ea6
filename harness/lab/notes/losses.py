"""Finds the losses that words alone can establish: a wipe, a finished goal set again, a lesson learned twice.

The tracer is strict in calling a statement back and lenient in calling one kept, so doubt leads to silence.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from harness.lab.notes.diff import folded
from harness.lab.notes.history import Channel, Version
from harness.lab.notes.statements import GAINED, Role, Statement, Words, deed_in, statements_of, words_of

Pattern = Literal["wiped", "revived", "relearned"]  # the most serious first

NEARLY = 2 / 3  # the shorter of two wordings of one statement has at least this share of the longer's words
LEAST_LESSON_WORDS = 3
LEAST_AWAY = 2  # a lesson that is missing from a single writing was only skipped
MOST_LEFT = 0.25  # a wipe leaves at most this share of the text
LOOK_AHEAD = 10  # how many writings are searched for a wiped notebook coming back
# A game asks for travel and these chores again and again.
# An article marks an opponent as one of many: "defeat the Rattata".
_CHORE = re.compile(
    r"^\W*(?:then )?(?:head|continue|explore|reach|walk|move|use|navigate|north|south|east|west)\b"
    r"|^\W*(?:then )?(?:go|get|return) (?:back )?to (?!.* and )"
    r"|\b(?:heal|buy|train(?:ing)?\b|grind|level|sav|exit|leav|enter|dialog|menu|wild|(?<=.)(?:battle|fight)"
    r"|(?:beat|defeat|battle|fight)\w* (?:an?|the|this)\b)"
    "|治疗|[回恢]复|补给|[购买]|练级|存档|离开|进入|对话|野生|战斗",
    re.ASCII,
)
# Having got a thing ends only a goal of getting it. It is the first step of delivering it.
_GETTING = re.compile(
    r"\b(?:get|receive|obtain|fetch|acquire|earn|choose|pick|collect|find)|[取拿获得找领]", re.ASCII
)
# A lesson need be marked as one only on one of the two occasions.
_EARLIER_ROLES: dict[Role | None, list[Role | None]]
_EARLIER_ROLES = {"goal": ["goal"], "lesson": ["lesson", None], None: ["lesson"], "done": []}
_WILD = re.compile(r"(?:wild|Wild|WILD) (\w+)")  # there is always another of whatever the player calls wild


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


def _is_about(statement: Statement, subject: Statement) -> bool:
    """Return True if a fair share of the statement's words are the subject's, so it is no passing mention."""
    shared = len(statement.words & subject.words)
    return len(statement.words) <= (3 * shared if shared > 1 else 2 * shared)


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
        # For each wording and role so far, where it was first written, and where last in each channel.
        self.places: dict[tuple[Words, Role | None], dict[str, _Written]] = defaultdict(dict)
        self.wordings: dict[tuple[str, Role | None], set[Words]] = defaultdict(set)  # by each of their words
        self.wild = words_of(" ".join(name for each in writings for name in _WILD.findall(each.text)))

    def findings(self) -> Iterator[Finding]:
        for index, statements in enumerate(self.statements):
            found, kept = [self._wiped(index)], set(self._replaced(index))
            for new in statements:
                if new not in kept and (earlier := self._earlier(new)):
                    trace = self._revived if new.role == "goal" else self._relearned
                    found.append(trace(_Written(index, new), earlier))
            yield from filter(None, found)
            for new in statements:
                places = self.places[new.words, new.role]
                places[self.writings[index].channel] = written = _Written(index, new)
                if places.setdefault("first", written) is written:
                    for word in new.words:
                        self.wordings[word, new.role].add(new.words)

    def _earlier(self, new: Statement) -> list[_Written]:
        """Return where the same goal or lesson stood before, oldest first."""
        places: list[_Written] = []
        for role in _EARLIER_ROLES[new.role]:
            # A near wording lacks at most a third of the words, so it has one of any third and one more.
            rarest = sorted((self.wordings[word, role] for word in new.words), key=len)
            for words in set[Words]().union(*rarest[: len(rarest) // 3 + 1]):
                places += self.places[words, role].values() if _is_nearly(words, new.words) else ()
        agreeing = (old for old in places if old.statement.negated == new.negated)
        return sorted(agreeing, key=lambda old: (old.at, old.statement.text))

    def _previous(self, index: int) -> int | None:
        """Return the writing that this one replaced."""
        return self.standing[index - 1].get(self.writings[index].channel) if index else None

    def _replaced(self, index: int) -> list[Statement]:
        return [] if (previous := self._previous(index)) is None else self.statements[previous]

    def _follow(self, first: _Written, subject: Statement, end: int) -> tuple[_Written, int] | None:
        """Follow a statement through its rewordings, up to the writing `end`.

        Return where it last stood and the writing that dropped it, or None if memory still holds it.
        """
        if first.at in self.standing[end].values():
            return None
        role = first.statement.role
        holds = _is_record_of if role == "done" else _keeps
        last, gone = first, None
        held_in: set[int] = set()
        for index in range(min(self.standing[first.at].values()), end + 1):
            wordings = {first.statement, subject, last.statement}
            held = [new for new in self.statements[index] if any(holds(new, old) for old in wordings)]
            held_in |= {index} if held else set()
            if index > first.at:
                gone = gone or index if held_in.isdisjoint(self.standing[index].values()) else None
                reworded = [new for new in held if any(_is_about(new, old) for old in wordings)]
                if same_role := [new for new in reworded if new.role == role]:
                    closest = max(same_role, key=lambda new: len(new.words & last.statement.words))
                    last = _Written(index, closest)
        # If a passing mention was the last to have its words, it is not clear when it left.
        return (last, gone) if gone and last.at >= max(held_in, default=0) else None

    def _relearned(self, new: _Written, earlier: list[_Written]) -> Finding | None:
        """Return a finding if the lesson had left both the notebook and the handoff."""
        if len(new.statement.words) < LEAST_LESSON_WORDS:
            return None
        lost = self._follow(earlier[-1], new.statement, new.at - 1)
        if not lost or new.at - lost[1] < LEAST_AWAY:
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
        records = (old for old in since if old.statement.words not in known)
        record = next((old for old in records if self._finishes(old.statement, goal)), None)
        if not record or not (lost := self._follow(record, goal, new.at)):
            return None
        finding = self._finding("revived", lost[0].statement.sentence, record.at, lost[0].at, lost[1])
        ended = self._without(goal, new.at)
        turns = ended and self.writings[ended].turn, self.writings[retired].turn
        finding.revived = Revival(goal.text, again.name, again.number, again.turn, *turns)
        return finding

    def _finishes(self, record: Statement, goal: Statement) -> bool:
        """Return True if a statement plainly marks this goal done, and the goal is no chore."""
        deed = deed_in(record) if record.role == "done" else None
        if not deed or 2 * len(deed & goal.words) <= len(deed):
            return False
        chore = deed & goal.words <= self.wild or _CHORE.search(folded(f"{goal.text} {record.text}"))
        step = re.search(GAINED, folded(record.text), re.ASCII) and not _GETTING.search(folded(goal.text))
        return not (chore or step)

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
        memory = {*self.standing[index].values(), index + handed_off}
        held = [each for at in memory for each in self.statements[at]]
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
