"""Finds what a notebook lost and what came back to it, and ranks them by how much they tell."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal

from harness.analysis.notes.history import Version
from harness.analysis.notes.threads import Thread, follow
from harness.analysis.notes.words import is_unspaced

# A claim is long-standing once it has outlived this many rewrites, or this many turns.
LONG_VERSIONS, LONG_TURNS = 3, 60
# A goal that enters within this many rewrites of a loss may be its consequence.
AFTERMATH = 3
# A status line is edited in this share of its versions, comes and goes this often, or has a label that
# takes this many values.
STATUS_EDITS, STATUS_STAYS, STATUS_VALUES = 0.4, 5, 3
# A word that no more claims than this have, over the whole run, names one subject.
FEW_MENTIONS = 5
# Below these, two claims are not taken to share a subject, nor a goal to have been revived.
RELATED, LEAST_EVIDENCE = 0.35, 0.25
# From this on, a claim that takes the place of another of its kind only rewords it.
CLOSE = 0.6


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


class _Reading:
    def __init__(self, versions: list[Version], last_turn: int) -> None:
        self.versions, self.last_turn = versions, last_turn
        threads, self.weights = follow([version.text for version in versions])
        self.slots = Counter(thread.last.slot for thread in threads if thread.last.slot)
        self.threads = threads
        self.status = {thread for thread in threads if self._is_status(thread)}
        self.mentions = Counter(term for thread in threads for term in thread.terms)
        self.born: dict[int, list[Thread]] = defaultdict(list)
        self.ended: dict[int | None, list[Thread]] = defaultdict(list)
        for thread in self.threads:
            if thread not in self.status or (thread.last.stance != "plain" and thread.last.section):
                self.born[thread.start].append(thread)
                self.ended[thread.end].append(thread)

    def findings(self) -> list[Finding]:
        found: list[Finding] = []
        passed_over: set[Thread | None] = set(self.status)
        for thread in self.threads:
            if thread.end is None or thread.merged or self._was_replaced(thread):
                continue
            evidence, goal = self._revival(thread, thread.end)
            if thread in self.status and not (goal and thread.last.stance == "done"):
                continue
            if goal or self._is_long(thread.start, thread.end):
                found.append(self._dropped(thread, thread.end, evidence, goal))
                passed_over |= {thread.later, goal}
        for thread in self.threads:
            earlier = thread.earlier
            if not earlier or earlier.end is None or earlier.merged or thread in passed_over:
                continue
            # A goal that was met and is set again is news. A fact that returns to an old wording is not.
            reworded = earlier.last.stance != "goal" and self._was_replaced(earlier)
            if self._is_long(earlier.end, thread.start) and not reworded:
                found.append(self._returned(thread, earlier.end))
        return sorted(found, key=lambda finding: (-finding.score, finding.turn))

    def _dropped(self, thread: Thread, end: int, evidence: float, goal: Thread | None) -> Finding:
        claim, version = thread.last, self.versions[end]
        score = self._length(thread.start, end) * {"done": 1.0, "plain": 0.8, "goal": 0.5}[claim.stance]
        score /= max(len(self.ended[end]), 1) ** 0.25  # one of many is a tidying-up
        score += 0.3 * bool(thread.later) + 6 * evidence
        return Finding(
            "dropped",
            claim.text,
            claim.section,
            version.number,
            version.turn,
            since_turn=self.versions[thread.start].turn,
            back_turn=self._turn(thread.later.start) if thread.later else None,
            revived=self._described(goal, thread) if goal else None,
            score=round(score, 2),
        )

    def _returned(self, thread: Thread, left: int) -> Finding:
        claim, version = thread.wordings[0], self.versions[thread.start]
        score = min(self._length(left, thread.start), self._length(thread.start, thread.end))
        score *= 1.5 if claim.stance == "goal" else 0.7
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

    def _revival(self, lost: Thread, end: int) -> tuple[float, Thread | None]:
        """The goal that the loss most likely brought back, and how strongly that shows, from 0 to about 1."""
        best: tuple[float, Thread | None] = (0.0, None)
        if lost.last.stance == "goal":
            return best
        retired = self._retired_by(lost)
        known = lost.terms.union(*(old.terms for old in retired))
        for delay in range(AFTERMATH):
            for goal in self.born[end + delay]:
                stance = goal.wordings[0].stance
                if stance == "done" or known.isdisjoint(goal.terms) or lost in goal.stays():
                    continue
                same_subject = self._subject(lost, goal)
                # This needs no word in common with the lost claim, so it holds across languages.
                as_before = max((self._subject(old, goal) for old in retired), default=0.0)
                if not same_subject and is_unspaced(lost.last.text) == is_unspaced(goal.last.text):
                    as_before /= 2
                evidence = max(same_subject, 0.8 * as_before) + 0.3 * min(same_subject, as_before)
                evidence *= (1 if stance == "goal" else 0.7) * (1 if lost.last.stance == "done" else 0.8)
                # A goal that then stood for long is one that the model acted on.
                evidence *= (0.3 + 0.7 * self._length(goal.start, self._pursued_until(goal))) * 0.97**delay
                if evidence > max(best[0], LEAST_EVIDENCE):
                    best = evidence, goal
        return best

    def _pursued_until(self, goal: Thread) -> int | None:
        """A goal goes on through free rewordings and translations."""
        while goal.end is not None:
            news = self.born[goal.end]
            related = [new for new in news if self._subject(goal, new) >= RELATED]
            heirs = related or [new for new in news if goal in self._translated_from(new)]
            if not heirs or any(heir.wordings[0].stance != "goal" for heir in heirs):
                break
            goal = heirs[0]
        return goal.end

    def _retired_by(self, record: Thread, translations: int = 2) -> list[Thread]:
        """What left as this was written: the goal that it settled, or itself in another language."""
        retired = []
        for old in (old for stay in record.stays() for old in self.ended[stay.start]):
            if old.last.stance == "goal" or self._subject(old, record) >= RELATED:
                retired += [old, *self._translated_from(old)]
        for original in self._translated_from(record) if translations else ():
            retired += [original, *self._retired_by(original, translations - 1)]
        return retired

    def _translated_from(self, thread: Thread) -> list[Thread]:
        """What it may translate: claims of its kind, in another script, that left as it came."""
        first = thread.wordings[0]
        return [
            old
            for old in self.ended[thread.start]
            if (old.last.section, old.last.stance) == (first.section, first.stance)
            and is_unspaced(old.last.text) != is_unspaced(first.text)
        ]

    def _subject(self, one: Thread, other: Thread) -> float:
        """From 0 to 1: how far they have words in common, and words that few other claims have."""
        shared = one.terms & other.terms
        if not shared:
            return 0.0
        rarity = min(1.0, FEW_MENTIONS / min(self.mentions[term] for term in shared))
        likeness = max(self.weights.likeness(a, b) for a in one.wordings for b in other.wordings)
        return math.pow(rarity, 0.75) * math.pow(min(1.0, 1.5 * likeness), 0.15)

    def _described(self, goal: Thread, lost: Thread) -> Revival:
        version = self.versions[goal.start]
        was_retired = any(self._subject(old, goal) >= CLOSE for old in self._retired_by(lost))
        retired = lost.start if was_retired else goal.earlier.end if goal.earlier else None
        return Revival(
            goal.wordings[0].text,
            version.number,
            version.turn,
            self._turn(self._pursued_until(goal)),
            self._turn(retired),
        )

    def _was_replaced(self, thread: Thread) -> bool:
        """A goal that gives way to the record of its being met is no loss, nor is a free rewording."""
        assert thread.end is not None
        old = thread.last.stance
        return any(
            self._subject(thread, new) >= (RELATED if old != "done" == new.wordings[0].stance else CLOSE)
            for new in self.born[thread.end]
            if new.wordings[0].stance in (old, "done") or old == "goal"
        )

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
        """A stretch of the run, from 0 for a moment to nearly 1 for a quarter of it or more."""
        turns = (self.last_turn if end is None else self.versions[end].turn) - self.versions[start].turn
        return 1 - math.exp(-8 * (turns + 1) / (self.last_turn + 1))

    def _turn(self, index: int | None) -> int | None:
        return None if index is None else self.versions[index].turn
