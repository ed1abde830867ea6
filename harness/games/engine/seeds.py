"""Turns a generated game's seed into dice, and reads the stamp that records it in the cartridge.

Code that only reads a game imports this module, so it must not import the art or numpy.
"""

import hashlib
import struct
from collections.abc import Iterable, Sequence
from itertools import count
from typing import TypeVar

from harness.consoles.base import Memory

SEEDS = 2**256  # larger seeds wrap round
STAMP_AT = 0x150  # just after the cartridge's header
STAMP = struct.Struct("<6sH32s")  # title, version, seed

T = TypeVar("T")


class Dice:
    """A stream of seeded choices that is the same in every Python version.

    Each topic has a stream of its own, so a change to one part of the world leaves the rest alone.
    """

    def __init__(self, seed: int, topic: str) -> None:
        self._name = f"errand/{seed}/{topic}/"  # every game's bytes depend on this prefix
        self._rolls = count()

    def between(self, low: int, high: int) -> int:
        """Return a whole number from `low` to `high`, both included."""
        digest = hashlib.sha256(f"{self._name}{next(self._rolls)}".encode()).digest()
        return low + int.from_bytes(digest[:8], "big") % (high - low + 1)

    def pick(self, choices: Sequence[T]) -> T:
        """Return one of the choices."""
        return choices[self.between(0, len(choices) - 1)]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        """Return the items in a random order."""
        rest = list(items)
        return [rest.pop(self.between(0, len(rest) - 1)) for _ in range(len(rest))]


def stamp_of(memory: Memory, title: bytes) -> tuple[int, int] | None:
    """Return the version and the seed in the cartridge's stamp, or None if the stamp has another title."""
    found, version, seed = STAMP.unpack(memory(STAMP_AT, STAMP.size))
    return (version, int.from_bytes(seed, "little")) if found == title[: len(found)] else None


def as_memory(rom: bytes) -> Memory:
    """Wrap a ROM's bytes so that they can be read like a running console's memory."""
    return lambda at, length: rom[at : at + length].ljust(length, b"\0")
