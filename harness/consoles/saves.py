"""Reads battery saves as other emulators and flash carts write them."""

import re
import struct
import zlib

from harness.consoles import headers
from harness.consoles.cartridge import Cartridge
from harness.consoles.headers import KB
from harness.errors import BadInput

GBA_SIZES = (512, 8 * KB, 32 * KB, 64 * KB, 128 * KB)
# Nintendo's save libraries leave their names in a ROM, and each tells the largest chip that it drives.
GBA_CHIPS = {
    b"EEPROM": 8 * KB,
    b"SRAM": 32 * KB,
    b"SRAM_F": 32 * KB,
    b"FLASH": 64 * KB,
    b"FLASH512": 64 * KB,
    b"FLASH1M": 128 * KB,
}
LARGEST_FILE = 512 * KB
# What other programs append for a cartridge's clock: mGBA and Analogue 16 bytes, VBA 44 or 48, MiSTer 512.
CLOCK_FOOTERS = (16, 44, 48, 512)
RZIP_HEADER = struct.Struct("<6sBxIQ")  # the mark, a version, the size of a chunk and of the whole
RZIP_MARK = b"#RZIPv"


def plain_save(data: bytes, cartridge: Cartridge) -> bytes:
    """Return only what the cartridge keeps: the save unpacked, without padding or another program's clock."""
    save = _unpacked(data) if data.startswith(RZIP_MARK) else data
    return _plain_gba(save, cartridge) if cartridge.console == "gba" else _plain_gb(save, cartridge)


def _unpacked(data: bytes) -> bytes:
    """Unpack RetroArch's RZIP, which is a header and then zlib streams, each after its length."""
    save, rest = b"", data[RZIP_HEADER.size :]
    try:
        _, version, _, size = RZIP_HEADER.unpack_from(data)
        if version != 1:
            raise BadInput(
                f"The save is in version {version} of RetroArch's RZIP, and only version 1 is read. "
                "Turn off SaveRAM Compression in RetroArch, and save again."
            )
        if size > LARGEST_FILE:
            raise BadInput(
                f"The save unpacks to {size:,} bytes, more than any cartridge keeps. Name the .srm."
            )
        while len(save) < size:
            stream = zlib.decompressobj()
            chunk = stream.decompress(rest[4:], size + 1 - len(save))
            if not (chunk and stream.eof):
                break
            save, rest = save + chunk, stream.unused_data
        if len(save) == size:
            return save
    except (struct.error, zlib.error):
        pass
    raise BadInput("The save is a damaged or truncated RZIP file. Copy it again.")


def _without_clock(save: bytes, smallest: int) -> bytes | None:
    """Return the save without a clock footer, or None if what is left is not a memory chip's size."""
    for footer in (0, *CLOCK_FOOTERS):
        size = len(save) - footer
        if smallest <= size <= LARGEST_FILE and size.bit_count() == 1:
            return save[:size]
    return None


def _is_padded(save: bytes, size: int) -> bool:
    """Return True if the first `size` bytes are followed only by filler, or by copies of themselves."""
    filler_only = not save[size:].strip(b"\0\xff")
    return filler_only or save == save[:size] * (len(save) // size)


def _plain_gb(data: bytes, cartridge: Cartridge) -> bytes:
    if cartridge.data[headers.GB_TYPE] not in headers.GB_BATTERY_TYPES:
        raise BadInput(f"{cartridge.name} has no battery, so it cannot take a save. Start without one.")
    size = headers.gb_save_size(cartridge.data)
    if len(data) - size in CLOCK_FOOTERS and size:
        return data[:size]
    if save := _without_clock(data, size):
        # A clock may also lie between the save and its padding.
        if size and (_is_padded(save, size) or not save[size + 48 :].strip(b"\0\xff")):
            return save[:size]
        if len(save) == max(size, headers.GB_RAM_BANK):  # PyBoy keeps a whole bank, which a game may use
            return save
    raise BadInput(
        f"The save has {len(data):,} bytes, but {cartridge.name} keeps {size:,}, and the rest is not "
        "padding. Name this game's battery save (.sav, .srm or .ram)."
        if len(data) > size
        else f"The save has {len(data):,} bytes, but {cartridge.name} keeps {size:,}. Copy it again."
    )


def _plain_gba(data: bytes, cartridge: Cartridge) -> bytes:
    if save := _without_clock(data, GBA_SIZES[0]):
        names = re.findall(rb"(EEPROM|SRAM|SRAM_F|FLASH|FLASH512|FLASH1M)_V\d", cartridge.data)
        chip = max((GBA_CHIPS[name] for name in names), default=GBA_SIZES[-1])
        if len(save) > chip and _is_padded(save, chip):
            save = save[:chip]
        # Where the chip's size is unknown, drop only erased bytes, which the console fills in again.
        for size in GBA_SIZES if chip == 8 * KB or not names else ():
            if len(save) > size and not save[size:].strip(b"\xff"):
                return save[:size]
        if len(save) in GBA_SIZES:
            return save
    raise BadInput(
        f"The save has {len(data):,} bytes, which fits no GBA save chip. "
        "Name this game's battery save (.sav or .srm), not a save state."
    )
