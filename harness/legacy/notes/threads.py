"""Follows each claim from version to version, however it is moved, reworded or merged."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Generic, TypeVar

from harness.legacy.notes.claims import Claim, read_claims

# The share of their weight that two claims have in common when one rewords the other...
REWORDED = 0.38
# ...and when one brings the other back. It is higher, since the whole past offers more chance likenesses.
RETURNED = 0.7
# The share of a claim's weight that another holds when it has swallowed it.
MERGED = 0.8
# A claim is looked up by this many of its terms, through this many holders of each. So many are weighed.
KEYS, HOLDERS, SHORTLIST = 12, 12, 4

Item = TypeVar("Item")


@dataclass(eq=False)
class Thread:
    """One unbroken stay in the notebook. Versions are counted by their place in the history."""

    start: int
    wordings: list[Claim]
    end: int | None = None  # the first version without it
    edits: int = 0
    merged: bool = False
    earlier: "Thread | None" = field(default=None, repr=False)  # the same claim's previous stay
    later: "Thread | None" = field(default=None, repr=False)

    @property
    def last(self) -> Claim:
        return self.wordings[-1]

    @cached_property
    def terms(self) -> frozenset[str]:
        """Of every wording. Read it only once the thread has stopped growing."""
        return frozenset().union(*(wording.terms for wording in self.wordings))

    def stays(self) -> "Iterator[Thread]":
        """This one, and then the earlier ones."""
        stay: Thread | None = self
        while stay:
            yield stay
            stay = stay.earlier


class Weights:
    """A term says more the fewer different claims have it."""

    def __init__(self, notebooks: list[list[Claim]]) -> None:
        distinct = {claim.terms for notebook in notebooks for claim in notebook}
        counts = Counter(chain.from_iterable(distinct))
        self._weights = {term: math.log(1 + len(distinct) / count) for term, count in counts.items()}
        self._totals = {terms: self.of(terms) for terms in distinct}
        # The rarest lead soonest to a claim's like, but a term that no other claim has leads nowhere.
        rank = {term: count if count > 1 else math.inf for term, count in counts.items()}
        self._keys = {terms: sorted(sorted(terms), key=rank.__getitem__)[:KEYS] for terms in distinct}

    def of(self, terms: frozenset[str]) -> float:
        return math.fsum(map(self._weights.__getitem__, terms))

    def keys(self, wordings: list[Claim]) -> set[str]:
        return set().union(*[self._keys[wording.terms] for wording in wordings])

    def likeness(self, one: Claim, other: Claim) -> float:
        return 2 * self.of(one.terms & other.terms) / (self._totals[one.terms] + self._totals[other.terms])

    def overlap(self, one: Claim, other: Claim) -> float:
        """The share of the shorter that the longer holds."""
        return self.of(one.terms & other.terms) / min(self._totals[one.terms], self._totals[other.terms])

    def share_within(self, part: Claim, whole: Claim) -> float:
        return self.of(part.terms & whole.terms) / self._totals[part.terms]


class Index(Generic[Item]):
    """Finds the items that are worded most like a claim, so that not every pair need be weighed."""

    def __init__(self, weights: Weights, items: Iterable[tuple[Item, list[Claim]]] = ()) -> None:
        self._weights = weights
        self._items: list[Item] = []
        self._holders: dict[str, list[int]] = defaultdict(list)
        for item, wordings in items:
            self.add(item, wordings)

    def add(self, item: Item, wordings: list[Claim]) -> None:
        place = len(self._items)
        self._items.append(item)
        for term in self._weights.keys(wordings):
            self._holders[term].append(place)

    def near(self, wordings: list[Claim]) -> list[Item]:
        """Of equals, the latest. One chance term among many does not count."""
        keys = self._weights.keys(wordings)
        holders = filter(None, map(self._holders.get, keys))
        shared = Counter(chain.from_iterable([places[-HOLDERS:] for places in holders]))
        least = min(len(keys), KEYS) // 4
        best = sorted([(n, place) for place, n in shared.items() if n >= least], reverse=True)[:SHORTLIST]
        return [self._items[place] for _, place in best]


def follow(texts: list[str]) -> tuple[list[Thread], Weights]:
    """In the order in which they began."""
    notebooks = read_claims(texts)
    weights = Weights(notebooks)
    threads: list[Thread] = []
    standing: list[Thread] = []
    gone: Index[Thread] = Index(weights)
    for index, notebook in enumerate(notebooks):
        left, fresh = _carry_over(standing, notebook, weights)
        born = [Thread(index, [claim]) for claim in fresh]
        for thread in born:
            _link_to_earlier(thread, gone, weights)
        present = Index(weights, ((claim, [claim]) for claim in notebook if left))
        for thread in left:
            thread.end = index
            thread.merged = any(
                weights.share_within(thread.last, claim) >= MERGED and not _opposed(thread.last, claim)
                for claim in present.near([thread.last])
            )
            gone.add(thread, thread.wordings)
        standing = [thread for thread in standing if thread.end is None] + born
        threads += born
    return threads, weights


def _carry_over(
    standing: list[Thread], notebook: list[Claim], weights: Weights
) -> tuple[list[Thread], list[Claim]]:
    """Extends the threads that go on. Returns those that do not, and the claims that are new."""
    fresh = {claim.text: claim for claim in notebook}
    changed = []
    for thread in standing:
        if same := fresh.pop(thread.last.text, None):
            thread.wordings[-1] = same  # it may have moved to another section
        else:
            changed.append(thread)
    news = Index(weights, ((claim, [claim]) for claim in fresh.values()))
    pairs = [
        (likeness, thread, claim)
        for thread in changed
        for claim in news.near(thread.wordings)
        if (likeness := _best_likeness(thread, claim, weights)) >= _needed(thread.last, claim)
        and not _opposed(thread.last, claim)
    ]
    for _, thread, claim in sorted(pairs, key=lambda pair: -pair[0]):
        if thread in changed and claim.text in fresh:
            thread.wordings = [*(w for w in thread.wordings[-5:] if w.terms != claim.terms), claim]
            thread.edits += 1
            changed.remove(thread)
            del fresh[claim.text]
    return changed, list(fresh.values())


def _link_to_earlier(thread: Thread, gone: Index[Thread], weights: Weights) -> None:
    claim = thread.last
    candidates = [old for old in gone.near([claim]) if not old.later]
    alike = [
        (likeness, old)
        for old in candidates
        if (likeness := _best_likeness(old, claim, weights)) >= RETURNED and not _opposed(old.last, claim)
    ]
    if alike:
        thread.earlier = max(alike, key=lambda pair: (pair[0], pair[1].start))[1]
        thread.earlier.later = thread


def _best_likeness(thread: Thread, claim: Claim, weights: Weights) -> float:
    return max(weights.likeness(wording, claim) for wording in thread.wordings)


def _needed(old: Claim, new: Claim) -> float:
    """A claim that becomes a goal or stops saying "done" is the same only if few of its words changed."""
    undone = old.stance != new.stance and (new.stance == "goal" or old.stance == "done")
    return RETURNED if undone else REWORDED


def _opposed(one: Claim, other: Claim) -> bool:
    """A goal and the record that it was met share most of their words, and are never the same claim."""
    stances = {one.stance, other.stance}
    crossed = one.section != other.section and one.terms != other.terms
    undone = one.mood == "done" != other.mood and (
        other.as_goal > 0.5 or (crossed and other.stance != "done")
    )
    return undone or stances == {"done", "goal"} or (stances == {"plain", "goal"} and crossed)
