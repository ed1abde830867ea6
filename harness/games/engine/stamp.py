"""What a generated cartridge says of itself, just after its header."""

import struct

from harness.consoles.base import Memory

STAMP_AT = 0x150
STAMP = struct.Struct("<6sH32s")  # title, version, seed
SEEDS = 2**256  # larger ones wrap round


def stamp_of(memory: Memory, title: bytes) -> tuple[int, int] | None:
    """The version and the seed, or None if this is another game."""
    found, version, seed = STAMP.unpack(memory(STAMP_AT, STAMP.size))
    return (version, int.from_bytes(seed, "little")) if found == title else None


def as_memory(rom: bytes) -> Memory:
    return lambda at, length: rom[at : at + length].ljust(length, b"\0")
