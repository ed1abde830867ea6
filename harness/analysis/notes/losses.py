"""Finds what a notebook lost and what came back to it, and ranks them by how much they tell."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple

from harness.analysis.notes.history import Version
from harness.analysis.notes.lineage import RELATED, Lineage, Links
from harness.analysis.notes.threads import Thread, follow

# A claim is long-standing once it has outlived this many rewrites, or this many turns.
LONG_VERSIONS, LONG_TURNS = 3, 60
# A stretch counts for most of what it can once it lasts an eighth of the run, or this many turns.
AGE = 200
# A goal that enters within this many rewrites of a loss may be its consequence. So many are weighed.
AFTERMATH, SUSPECTS = 3, 6
# A status line is edited in this share of its versions, comes and goes this often, or has a label that
# takes this many values.
STATUS_EDITS, STATUS_STAYS, STATUS_VALUES = 0.4, 5, 3
# Below this, a goal is not said to have been revived. From that on, it is even if the claim has an heir.
LEAST_EVIDENCE, STRONG_EVIDENCE = 0.12, 0.6
# What a sure revival adds to a score. A loss alone is worth 1 or so.
REVIVAL = 7
# From this on, a claim that takes the place of another of its kind only rewords it.
CLOSE = 0.7


@dataclass
class Revival:
    """A goal that entered the notes as the record of its being met left them."""

    text: str
    version: int
    turn: int
    until_turn: int | None  # None while it still stands
    retired_turn: int | None  # when the notes had let go of it before


@dataclass
class Finding:
    kind: Literal["dropped", "returned"]
    text: str
    section: str
    version: int
    turn: int
    since_turn: int  # when a dropped claim was written, or a returned one had left
    back_turn: int | None
    revived: Revival | None
    score: float


def find_losses(versions: list[Version], last_turn: int) -> list[Finding]:
    """The most telling first."""
    return _Reading(versions, last_turn).findings()


class _Goal(NamedTuple):
    line: list[Thread]  # as it entered, and then each free rewording
    weight: float  # how surely it is a goal, and one that the model went on to act on


class _Reading:
    def __init__(self, versions: list[Version], last_turn: int) -> None:
        self.versions, self.last_turn = versions, last_turn
        self.threads, weights = follow([version.text for version in versions])
        self.slots = Counter(thread.last.slot for thread in self.threads if thread.last.slot)
        self.status = {thread for thread in self.threads if self._is_status(thread)}
        self.lineage = Lineage(self.threads, weights)
        self.goals = [self._goals_set(version) for version in range(len(versions))]

    def findings(self) -> list[Finding]:
        found: list[Finding] = []
        passed_over: set[Thread | None] = set(self.status)
        for thread in self.threads:
            if thread.end is None or thread.merged:
                continue
            kin = self.lineage.ancestors(thread)
            evidence, goal = self._revival(thread, thread.end, kin)
            if evidence < STRONG_EVIDENCE and self._was_replaced(thread):
                continue
            if thread in self.status and not (goal and thread.last.stance == "done"):
                continue
            if goal or self._is_long(thread.start, thread.end):
                score = self._worth(thread, thread.end, kin) + REVIVAL * evidence
                revived = self._described(goal, kin) if goal else None
                found.append(self._dropped(thread, thread.end, revived, score))
                passed_over |= {thread.later, goal.line[0] if goal else None}
        for thread in self.threads:
            earlier = thread.earlier
            if not earlier or earlier.end is None or earlier.merged or thread in passed_over:
                continue
            # A goal that was met and is set again is news. A fact that returns to an old wording is not.
            reworded = earlier.last.stance != "goal" and self._was_replaced(earlier)
            if self._is_long(earlier.end, thread.start) and not reworded:
                found.append(self._returned(thread, earlier.end))
        return sorted(found, key=lambda finding: (-finding.score, finding.turn))

    def _dropped(self, thread: Thread, end: int, revived: Revival | None, score: float) -> Finding:
        claim, version = thread.last, self.versions[end]
        return Finding(
            "dropped",
            claim.text,
            claim.section,
            version.number,
            version.turn,
            since_turn=self.versions[thread.start].turn,
            back_turn=self._turn(thread.later.start) if thread.later else None,
            revived=revived,
            score=round(score, 2),
        )

    def _returned(self, thread: Thread, left: int) -> Finding:
        claim, version = thread.wordings[0], self.versions[thread.start]
        score = min(self._length(left, thread.start), self._length(thread.start, thread.end))
        score *= claim.as_goal + 0.3
        score *= self.lineage.distinctness(thread.terms)
        since = self.versions[left].turn
        return Finding(
            "returned",
            claim.text,
            claim.section,
            version.number,
            version.turn,
            since,
            None,
            None,
            round(score, 2),
        )

    def _worth(self, lost: Thread, end: int, kin: Links) -> float:
        """How much a loss tells by itself, whatever goals followed it."""
        worth = (0.3 + 0.7 * lost.last.as_record) * self.lineage.distinctness(lost.terms)
        stood = self._stood(kin)
        worth *= (0.2 + 0.8 * stood) * self._rarity(lost)
        settled = [sure * old.last.as_goal for old, sure in kin.items() if old is not lost]
        worth *= 1 + 0.5 * max(settled, default=0)
        worth *= 1 - 0.7 * max(self.lineage.heirs[lost].values(), default=0)
        if lost.later:  # soon, it only flickered; late, it had to be learned again
            worth *= 0.3 + 1.7 * self._length(end, lost.later.start) * stood**0.5
        return worth / math.pow(len(self.lineage.ended[end]), 0.1)  # one of many is a tidying-up

    def _stood(self, kin: Links) -> float:
        """The longest of a claim's stays, in whatever words. The goal that it settled does not count."""
        stays = [old for old, sure in kin.items() if sure >= RELATED and old.last.stance != "goal"]
        return max((self._length(old.start, old.end) for old in stays), default=0.0)

    def _rarity(self, thread: Thread) -> float:
        """Less than 1 for a routine, which leaves for long and returns, over and over."""
        while thread.later:
            thread = thread.later
        fresh = sum(
            all(old.last.stance != stay.wordings[0].stance for old in self.lineage.parents[stay])
            for stay in thread.stays()
        )
        return 0.7 ** max(fresh - 2, 0)

    def _goals_set(self, version: int) -> list[_Goal]:
        goals = []
        for thread in self.lineage.born[version]:
            line = self.lineage.rewordings(thread)
            weight = max(wording.as_goal for wording in thread.wordings)
            weight *= 0.35 + 0.65 * self._length(version, line[-1].end)
            weight *= self._rarity(thread)
            # One that only rewords a standing goal is nothing new.
            parents = self.lineage.parents[thread].items()
            weight *= 1 - 0.5 * max((sure for old, sure in parents if old.last.stance == "goal"), default=0)
            if weight > LEAST_EVIDENCE:
                goals.append(_Goal(line, weight))
        return sorted(goals, key=lambda goal: -goal.weight)[:SUSPECTS]

    def _revival(self, lost: Thread, end: int, kin: Links) -> tuple[float, _Goal | None]:
        """The goal that the loss most likely brought back, and how strongly that shows, from 0 to 1."""
        best: tuple[float, _Goal | None] = (0.0, None)
        if lost.last.stance == "goal":
            return best
        as_record = max(wording.as_record for wording in lost.wordings)
        as_record *= self._rarity(lost) * (0.7 + 0.3 * self._stood(kin))
        for delay, goals in enumerate(self.goals[end : end + AFTERMATH]):
            for goal in goals:
                ceiling, to_beat = as_record * goal.weight * 0.95**delay, max(best[0], LEAST_EVIDENCE)
                if ceiling > to_beat and (evidence := ceiling * self._tie(lost, kin, goal)) > to_beat:
                    best = evidence, goal
        return best

    def _tie(self, lost: Thread, kin: Links, goal: _Goal) -> float:
        """From 0 to 1. Through its forerunners, the lost claim needs no word in common with the goal."""
        if lost in goal.line[0].stays():
            return 0.0
        tie = max(sure * self.lineage.subject(old, new) for old, sure in kin.items() for new in goal.line)
        if tie and lost.later and lost.later.start == goal.line[-1].end:
            tie += 0.3 * (1 - tie)  # the goal left just as the claim came back
        return tie

    def _described(self, goal: _Goal, kin: Links) -> Revival:
        first = goal.line[0]
        version = self.versions[first.start]
        before = [
            old for old in kin if old.last.stance == "goal" and self.lineage.subject(old, first) >= CLOSE
        ]
        retired = before[0] if before else first.earlier
        return Revival(
            first.wordings[0].text,
            version.number,
            version.turn,
            self._turn(goal.line[-1].end),
            self._turn(retired.end if retired else None),
        )

    def _was_replaced(self, thread: Thread) -> bool:
        """A goal that gives way to the record of its being met is no loss, nor is a free rewording."""
        old = thread.last
        for heir in self.lineage.heirs[thread]:
            new = heir.wordings[0]
            in_its_place = new.section == old.section and new.as_goal <= 0.5
            if new.stance in (old.stance, "done") or old.stance == "goal" or in_its_place:
                settled = new.stance == "done" != old.stance
                if self.lineage.subject(thread, heir) >= (RELATED if settled else CLOSE):
                    return True
        return False

    def _is_status(self, thread: Thread) -> bool:
        if thread.last.stance == "plain" and self.slots[thread.last.slot] >= STATUS_VALUES:
            return True
        latest = thread
        while latest.later:
            latest = latest.later
        stays = len(list(latest.stays()))
        versions = (thread.end or len(self.versions)) - thread.start
        return stays >= STATUS_STAYS or (thread.edits >= 2 and thread.edits >= STATUS_EDITS * versions)

    def _is_long(self, start: int, end: int) -> bool:
        return (
            end - start >= LONG_VERSIONS or self.versions[end].turn - self.versions[start].turn >= LONG_TURNS
        )

    def _length(self, start: int, end: int | None) -> float:
        """A stretch of the run, from 0 for a moment to nearly 1."""
        turns = (self.last_turn if end is None else self.versions[end].turn) - self.versions[start].turn
        return 1 - math.exp(-(turns + 1) / min(AGE, (self.last_turn + 1) / 8))

    def _turn(self, index: int | None) -> int | None:
        return None if index is None else self.versions[index].turn
