"""Writes patches by hand, a record at a time."""

import struct
import zlib


def number(value):
    written = b""
    while value > 0x7F:
        written, value = written + bytes([value & 0x7F]), (value >> 7) - 1
    return written + bytes([value | 0x80])


def ips(*records, end=b""):
    """Each record is an offset with its bytes, or with a count and the byte to repeat."""
    body = b""
    for offset, *what in records:
        data = struct.pack(">HHc", 0, *what) if len(what) == 2 else struct.pack(">H", len(what[0])) + what[0]
        body += offset.to_bytes(3) + data
    return b"PATCH" + body + b"EOF" + end


def sealed(mark, source, target, body, target_size=None):
    patch = mark + number(len(source)) + number(target_size or len(target)) + body
    patch += struct.pack("<2I", zlib.crc32(source), zlib.crc32(target))
    return patch + struct.pack("<I", zlib.crc32(patch))


def action(kind, length, offset=None):
    """0 keeps the ROM's bytes, 1 is followed by new ones, 2 copies the ROM's, 3 the result's."""
    relative = b"" if offset is None else number(2 * abs(offset) + (offset < 0))
    return number(4 * (length - 1) + kind) + relative


def bps(source, target, *actions, **options):
    return sealed(b"BPS1", source, target, number(5) + b"notes" + b"".join(actions), **options)


def ups(source, target, **options):
    size, body, skipped, in_run = max(len(source), len(target)), b"", 0, False
    for old, new in zip(source.ljust(size + 1, b"\0"), target.ljust(size + 1, b"\0"), strict=True):
        if old != new or in_run:
            body += (b"" if in_run else number(skipped)) + bytes([old ^ new])
            skipped, in_run = 0, old != new
        else:
            skipped += 1
    return sealed(b"UPS1", source, target, body, **options)
