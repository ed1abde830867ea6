"""Applies IPS, BPS and UPS patches in memory."""

import struct
import zlib

from harness.consoles.headers import MB
from harness.errors import BadInput

PATCH_SUFFIXES = (".ips", ".bps", ".ups")
LARGEST_ROM = 32 * MB
CHECKSUMS = struct.Struct("<3I")  # BPS and UPS end with the CRCs of the ROM, the result and the patch
SOURCE_READ, TARGET_READ, SOURCE_COPY, TARGET_COPY = range(4)


class _Damaged(Exception):
    pass


class _Reader:
    """A cursor over a patch's bytes that raises _Damaged if it is read past the end."""

    def __init__(self, data: bytes, start: int) -> None:
        self._data, self._at = data, start

    @property
    def left(self) -> int:
        return len(self._data) - self._at

    def take(self, length: int) -> bytes:
        self._at += length
        return _slice(self._data, self._at - length, length)

    def until_zero(self) -> bytes:
        return self.take(self._data.find(0, self._at) + 1 - self._at)

    def big_endian(self, length: int) -> int:
        return int.from_bytes(self.take(length), "big")

    def number(self) -> int:
        """Read a number of seven bits to a byte, lowest first, up to a byte with its top bit set."""
        value = 0
        for shift in range(0, 70, 7):
            byte = self.take(1)[0]
            value += (byte & 0x7F) << shift
            if byte & 0x80:
                return value
            value += 0x80 << shift
        raise _Damaged

    def signed_number(self) -> int:
        size, negative = divmod(self.number(), 2)
        return -size if negative else size


def apply_patch(rom: bytes, patch: bytes, rom_name: str, patch_name: str) -> bytes:
    """Return the patched ROM. Raise BadInput if the patch is damaged or was made for another ROM.

    The patch's content decides its format. The names are used only in messages.
    """
    try:
        if patch.startswith(b"PATCH"):
            return _ips(rom, _Reader(patch, 5))
        if patch.startswith((b"BPS1", b"UPS1")):
            return _with_checksums(rom, patch, rom_name, patch_name)
    except _Damaged:
        raise BadInput(f"The patch {patch_name} is damaged or cut short. Copy it again.") from None
    raise BadInput(
        f"{patch_name} is not an IPS, BPS or UPS patch. Apply any other kind, such as xdelta, with its own "
        "tool, and name the result as the ROM."
    )


def _slice(data: bytes | bytearray, start: int, length: int) -> bytes:
    if not 0 <= start <= start + length <= len(data):
        raise _Damaged
    return bytes(data[start : start + length])


def _ips(rom: bytes, records: _Reader) -> bytes:
    result, written = bytearray(rom), 0
    # "EOF" is also a possible offset, so it ends the patch only where no record could follow.
    while (head := records.take(3)) != b"EOF" or records.left > 3:
        offset, length = int.from_bytes(head, "big"), records.big_endian(2)
        data = records.take(length) if length else records.big_endian(2) * records.take(1)
        written += len(data)
        if written > 2 * LARGEST_ROM:  # eight bytes of patch can write 64 kB, over and over
            raise _Damaged
        result += bytes(max(offset - len(result), 0))
        result[offset : offset + len(data)] = data
    if records.left == 3:
        del result[records.big_endian(3) :]
    return bytes(result)


def _with_checksums(rom: bytes, patch: bytes, rom_name: str, patch_name: str) -> bytes:
    end = len(patch) - CHECKSUMS.size
    source_crc, target_crc, patch_crc = CHECKSUMS.unpack(_slice(patch, end, CHECKSUMS.size))
    if zlib.crc32(patch[:-4]) != patch_crc:
        raise _Damaged
    body = _Reader(patch[:end], 4)
    source_size, target_size, crc = body.number(), body.number(), zlib.crc32(rom)
    if target_size > LARGEST_ROM:
        raise BadInput(
            f"{patch_name} makes a ROM of {target_size:,} bytes, larger than any cartridge. "
            "Name a patch for this game."
        )
    if (len(rom), crc) != (source_size, source_crc):
        if (len(rom), crc) == (target_size, target_crc):
            raise BadInput(f"{rom_name} already has the patch {patch_name}. Leave the patch out.")
        raise BadInput(
            f"{patch_name} is for another ROM, of {source_size:,} bytes with CRC32 {source_crc:08X}. "
            f"{rom_name} has {len(rom):,} bytes and CRC32 {crc:08X}. "
            "Name the revision and language that the patch asks for."
        )
    result = (_bps if patch.startswith(b"BPS1") else _ups)(rom, body, target_size)
    if (len(result), zlib.crc32(result)) != (target_size, target_crc):
        raise _Damaged
    return bytes(result)


def _bps(rom: bytes, actions: _Reader, size: int) -> bytearray:
    actions.take(actions.number())  # the author's notes
    result, source_at, target_at = bytearray(), 0, 0
    while actions.left:
        length, action = divmod(actions.number(), 4)
        length += 1
        if len(result) + length > size:
            raise _Damaged
        if action == SOURCE_READ:
            result += _slice(rom, len(result), length)
        elif action == TARGET_READ:
            result += actions.take(length)
        elif action == SOURCE_COPY:
            source_at += actions.signed_number()
            result += _slice(rom, source_at, length)
            source_at += length
        else:
            target_at += actions.signed_number()
            # A copy that runs into its own output repeats what was there.
            pattern = _slice(result, target_at, max(min(length, len(result) - target_at), 1))
            result += (pattern * -(-length // len(pattern)))[:length]
            target_at += length
    return result


def _ups(rom: bytes, runs: _Reader, size: int) -> bytearray:
    result, at = bytearray(rom[:size].ljust(size, b"\0")), 0
    while runs.left:
        at += runs.number()
        if at > 2 * LARGEST_ROM:
            raise _Damaged
        flips = runs.until_zero()
        old = result[at : at + len(flips)]  # shorter where the patch shrinks the ROM
        new = int.from_bytes(old) ^ int.from_bytes(flips[: len(old)])
        result[at : at + len(old)] = new.to_bytes(len(old))
        at += len(flips)
    return result
