"""How much two statements have in common, by words that count for more the rarer they are."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import chain

from harness.analysis.notes.statements import Statement
from harness.analysis.notes.words import is_unspaced

Terms = frozenset[str]
# A word written without spaces gives about this many terms.
TERMS_IN_A_WORD = 4


@lru_cache(maxsize=2**16)
def words_in(term: str) -> float:
    return 1 / TERMS_IN_A_WORD if is_unspaced(term) else 1


class Weights:
    """A word that only one of these statements has weighs 1."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        distinct = {statement.terms for statement in statements}
        counts = Counter(chain.from_iterable(distinct))
        most = math.log(1 + len(distinct))
        self._of_term = {
            term: math.log(1 + len(distinct) / count) / most * words_in(term)
            for term, count in counts.items()
        }
        self._total = cache(self.of)

    def of(self, terms: Terms) -> float:
        return math.fsum(map(self._of_term.__getitem__, terms))

    def rarest_first(self, terms: Terms) -> list[str]:
        return sorted(terms, key=lambda term: (-self._of_term[term], term))

    def share(self, part: Terms, whole: Terms) -> float:
        return self.of(part & whole) / self._total(part)

    def likeness(self, one: Terms, other: Terms) -> float:
        return 2 * self.of(one & other) / (self._total(one) + self._total(other))
