"""Cartridges that do nothing but copy memory images into place: the first at power-on, the next at each A."""

import struct
from pathlib import Path

from harness.consoles import headers

FROM_BATTERY = object()  # a Game Boy image that is the cartridge's save
_BANK, _WORK_RAM = headers.GB_BANK, 0x2000
# Each image has a bank, where two bytes follow it: whether to move on unasked, and the page to copy from.
_GB_CODE = bytes.fromhex(
    "f3 3e0a ea0000 af e080"  # no interrupts; open the battery RAM; bank = 0
    "f080 3c e080 ea0020"  # next: select the following bank
    "fa0160 67 2e00 1100c0"  # from its page, to C000
    "2a 12 13 7a fee0 20f8"  # copy up to E000
    "fa0060 a7 20e1"  # a fleeting image gives way at once
    "3e10 e000 f000 1f 30f7 3e10 e000 f000 1f 38f7"  # wait for A to be up, then down
    "18cd"  # to next
)
_UPPER_EWRAM, _IWRAM = slice(0x20000, 0x40000), slice(0, 0x7000)
_COPY = (0xE8B01FE0, 0xE8A11FE0, 0xE1510002, 0x1AFFFFFB)  # from r0 to r1, until r1 is r2
_TEST_A = (0xE1D433B0, 0xE3130001)
_GBA_CODE = (
    *(0xE3A00302, 0xE2800A01, 0xE3A04301, 0xE2844C01),  # r0 = the images; r4 is near the buttons
    *(0xE3A01402, 0xE2811802, 0xE2812802, *_COPY),  # next: the upper half of EWRAM
    *(0xE3A01403, 0xE2812A07, *_COPY),  # IWRAM, below the stack
    *(*_TEST_A, 0x0AFFFFFC, *_TEST_A, 0x1AFFFFFC),  # wait for A to be up, then down
    0xEAFFFFEB,  # to next
)


def game_boy(*images, title="POKEMON RED", japanese=False, colour=False, fleeting=(), bank0=None):
    """`fleeting` lists the images, by index, that last only as long as it takes to copy them."""
    rom = bytearray(8 * _BANK)
    rom[0x100:0x104] = b"\x00\xc3\x50\x01"
    rom[0x134 : 0x134 + len(title)] = title.encode()
    rom[headers.GB_COLOUR_FLAG] = 0x80 * colour
    rom[headers.GB_TYPE : headers.GB_REVISION] = bytes([0x1B, 2, 3, not japanese, 0x33])
    rom[headers.GB_CHECKSUM] = headers.gb_checksum(rom)
    for address, data in {0x150: _GB_CODE, **(bank0 or {})}.items():
        rom[address : address + len(data)] = data
    for index, image in enumerate(images):
        saved, start = image is FROM_BATTERY, (index + 1) * _BANK
        body = bytes(_WORK_RAM) if saved else image.parts[0xC000]
        rom[start : start + _WORK_RAM + 2] = body + bytes([index in fleeting, 0xA0 if saved else 0x40])
    Path("game.gb").write_bytes(rom)
    return "game.gb"


def crystal(*images, code="BYTE"):
    return game_boy(*images, title=f"PM_CRYSTAL\0{code}", colour=True)


def emerald(*images):
    return advance(*images, code="BPEE")


def advance(*images, code="BPRE", revision=0):
    rom = bytearray(0x1000)
    struct.pack_into("<I", rom, 0, 0xEA00002E)  # past the header
    rom[0xA0:0xB3] = b"POKEMON FIRE" + code.encode() + b"01\x96"
    rom[headers.GBA_REVISION] = revision
    rom[headers.GBA_CHECKSUM] = headers.gba_checksum(rom)
    struct.pack_into(f"<{len(_GBA_CODE)}I", rom, headers.GBA_HEADER_END, *_GBA_CODE)
    for image in images:
        rom += image.parts[0x02000000][_UPPER_EWRAM] + image.parts[0x03000000][_IWRAM]
    Path("game.gba").write_bytes(rom.ljust(1 << len(rom).bit_length(), b"\0"))
    return "game.gba"
