"""Seeded choices that no Python version can change."""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import count
from typing import TypeVar

T = TypeVar("T")


class Dice:
    """Each topic has a stream of its own, so a change to one part of the world leaves the rest alone."""

    def __init__(self, seed: int, topic: str) -> None:
        self._name = f"errand/{seed}/{topic}/"  # Errand's bytes depend on this prefix
        self._rolls = count()

    def between(self, low: int, high: int) -> int:
        """Both ends included."""
        digest = hashlib.sha256(f"{self._name}{next(self._rolls)}".encode()).digest()
        return low + int.from_bytes(digest[:8], "big") % (high - low + 1)

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.between(0, len(choices) - 1)]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        rest = list(items)
        return [rest.pop(self.between(0, len(rest) - 1)) for _ in range(len(rest))]
