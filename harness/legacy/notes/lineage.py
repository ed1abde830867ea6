"""What each claim grew out of: the goal that it settled, or itself in other words or another language."""

import math
from collections import Counter, defaultdict
from itertools import chain, islice

from harness.analysis.notes.words import is_unspaced
from harness.legacy.notes.claims import Claim
from harness.legacy.notes.threads import Index, Thread, Weights

# A term that is brought up no more often than this, over the whole run, names one subject.
FEW_MENTIONS = 3
# How sure one such word makes it that two claims share a subject. A lone character is often a chance.
WORD, CHARACTER = 0.8, 0.5
# From this on, two claims are taken to share a subject.
RELATED = 0.5
# How sure a link is when nothing but its timing speaks for it, and how many rivals leave it meaningless.
BY_TIMING, RIVALS = 0.75, 4
# A line of descent is followed through this many claims, while it is surer than this.
KIN, FAINTEST = 8, 0.25

Links = dict[Thread, float]  # with how sure each is, from 0 to 1


class Lineage:
    def __init__(self, threads: list[Thread], weights: Weights) -> None:
        self._weights = weights
        self.born: dict[int, list[Thread]] = defaultdict(list)
        self.ended: dict[int | None, list[Thread]] = defaultdict(list)
        for thread in threads:
            self.born[thread.start].append(thread)
            self.ended[thread.end].append(thread)
        mentions: Counter[str] = Counter()
        for version, news in self.born.items():
            # A term that only passes from one claim to the next is not brought up anew.
            handed_on = set().union(*(old.terms for old in self.ended[version]))
            mentions.update(chain.from_iterable(new.terms - handed_on for new in news))
        self._telling = {
            term: min(1, FEW_MENTIONS / count) ** 1.2 * (WORD if len(term) > 1 else CHARACTER)
            for term, count in mentions.items()
        }
        self.parents: dict[Thread, Links] = defaultdict(dict)
        self.heirs: dict[Thread, Links] = defaultdict(dict)
        for version, news in self.born.items():
            self._link(self.ended[version], news)

    def subject(self, one: Thread, other: Thread) -> float:
        """From 0 to 1: how far they share words that few other claims have."""
        if not (shared := one.terms & other.terms):
            return 0.0
        overlap = max(self._weights.overlap(a, b) for a in one.wordings for b in other.wordings)
        return self.distinctness(shared) * math.sqrt(min(1, 2.5 * overlap))

    def distinctness(self, terms: frozenset[str]) -> float:
        """From 0 to 1: how surely the best three of these terms name one subject."""
        doubt = 1.0
        for rank, telling in enumerate(sorted(map(self._telling.__getitem__, terms), reverse=True)[:3]):
            doubt *= 1 - telling / (rank + 1)
        return 1 - doubt

    def ancestors(self, thread: Thread) -> Links:
        """Itself and its surest forerunners, earlier stays among them."""
        found: Links = {}
        waiting = {thread: 1.0}
        while waiting and len(found) < KIN:
            surest = max(waiting, key=waiting.__getitem__)
            found[surest] = sure = waiting.pop(surest)
            links = self.parents[surest] | ({surest.earlier: 1.0} if surest.earlier else {})
            for old, link in links.items():
                if old not in found and sure * link > max(waiting.get(old, 0), FAINTEST):
                    waiting[old] = sure * link
        return found

    def rewordings(self, thread: Thread) -> list[Thread]:
        """Itself, and each claim of its kind that took over from the last."""
        line = [thread]
        while len(line) < KIN and (heirs := self.heirs[line[-1]]):
            heir = max(heirs, key=heirs.__getitem__)
            if heirs[heir] < RELATED or heir.wordings[0].stance != thread.wordings[0].stance:
                break
            line.append(heir)
        return line

    def _link(self, olds: list[Thread], news: list[Thread]) -> None:
        """What left in one rewrite to what came in it: by their words, or else by their timing."""
        leaving = Index(self._weights, ((old, old.wordings) for old in olds))
        for new in news:
            for old in leaving.near(new.wordings):
                if (shared := self.subject(old, new)) >= RELATED:
                    self.parents[new][old] = self.heirs[old][new] = shared
        childless = [old for old in olds if not self.heirs[old]]
        for new in [new for new in news if not self.parents[new]]:
            fits = ((old, fit) for old in childless if (fit := _fit(old.last, new.wordings[0])))
            rivals = list(islice(fits, RIVALS + 1))
            for old, fit in rivals if len(rivals) <= RIVALS else ():
                self.parents[new][old] = self.heirs[old][new] = BY_TIMING * fit / len(rivals) ** 0.5


def _fit(old: Claim, new: Claim) -> float:
    """With no word in common, the new may settle the old, translate it, or at a pinch reword it."""
    if old.stance == "goal" != new.stance:
        return float(new.as_record >= 0.5)
    if (old.section, old.stance) != (new.section, new.stance):
        return 0.0
    return 1.0 if is_unspaced(old.text) != is_unspaced(new.text) else 0.6
