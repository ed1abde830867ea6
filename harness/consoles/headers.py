"""Reads the headers of Game Boy and GBA cartridges. The offsets follow Pan Docs and GBATEK."""

import struct

KB = 1024
MB = 1024 * KB

GB_HEADER_END = 0x150
GB_BANK = 16 * KB
GB_RAM_BANK = 8 * KB
GB_COLOUR_FLAG = 0x143
GB_TYPE = 0x147
GB_ROM_SIZE = 0x148
GB_RAM_SIZE = 0x149
GB_REVISION = 0x14C
GB_CHECKSUM = 0x14D
GB_WHOLE_CHECKSUM = slice(0x14E, 0x150)
GB_RAM_BYTES = {0: 0, 1: 2 * KB, 2: 8 * KB, 3: 32 * KB, 4: 128 * KB, 5: 64 * KB}
GB_EMULATED_TYPES = {0x00, 0x01, 0x02, 0x03, 0x05, 0x06, 0x08, 0x09, *range(0x0F, 0x14), *range(0x19, 0x1F)}
GB_BATTERY_TYPES = {0x03, 0x06, 0x09, 0x0F, 0x10, 0x13, 0x1B, 0x1E}
GB_CLOCK_TYPES = {0x0F, 0x10}
GB_MBC2_BATTERY = 0x06

GBA_HEADER_END = 0xC0
GBA_REVISION = 0xBC
GBA_CHECKSUM = 0xBD
GBA_ROM_ADDRESS = 0x08000000
GBA_CLOCK_PINS = 0x080000C4  # three registers: the pins, their directions, and whether they can be read
# Ruby, Sapphire, Emerald, the three Boktai games, Rockman EXE 4.5 and Sennen Kazoku.
GBA_CLOCK_GAMES = (b"AXV", b"AXP", b"BPE", b"U3I", b"U32", b"U33", b"BR4", b"BKA")


def gb_checksum(data: bytes | bytearray) -> int:
    """Return the checksum that a Game Boy header should have."""
    covered = data[0x134:GB_CHECKSUM]
    return -(sum(covered) + len(covered)) & 0xFF


def gb_whole_checksum(data: bytes | bytearray) -> bytes:
    """Return the two-byte checksum that a whole Game Boy ROM should have."""
    return ((sum(data) - sum(data[GB_WHOLE_CHECKSUM])) & 0xFFFF).to_bytes(2, "big")


def gba_checksum(data: bytes | bytearray) -> int:
    """Return the checksum that a GBA header should have."""
    return -(sum(data[0xA0:GBA_CHECKSUM]) + 0x19) & 0xFF


def gb_declared_size(data: bytes) -> int | None:
    """Return the ROM's size in bytes by its header, or None if the size code is unknown."""
    code = data[GB_ROM_SIZE]
    return 32 * KB << code if code <= 8 else None


def gb_save_size(data: bytes) -> int:
    """Return the size in bytes of the cartridge's RAM. An unknown size code gives the largest size."""
    return 512 if data[GB_TYPE] == GB_MBC2_BATTERY else GB_RAM_BYTES.get(data[GB_RAM_SIZE], 128 * KB)


def gba_has_clock(data: bytes) -> bool:
    """Return True if the game's code or a clock driver shows a clock. A GBA header does not say."""
    if data.startswith(GBA_CLOCK_GAMES, 0xAC) or b"SIIRTC_V" in data:  # the name of Nintendo's driver
        return True
    # Pokémon hacks bring their own drivers. A translation of FireRed or LeafGreen has none.
    is_pokemon = data.startswith((b"BPR", b"BPG"), 0xAC) or data.startswith(b"pokemon ", 0x108)
    return is_pokemon and all(struct.pack("<I", GBA_CLOCK_PINS + offset) in data for offset in (0, 4))


def is_gb(data: bytes) -> bool:
    """Return True if the data looks like a Game Boy ROM.

    No one mark is required, since homebrew leaves out the logo and translations break the checksum.
    """
    if len(data) < GB_HEADER_END:
        return False
    if data[0x104:0x108] == b"\xce\xed\x66\x66":  # how the logo begins
        return True
    sizes_fit = gb_declared_size(data) is not None and data[GB_RAM_SIZE] in GB_RAM_BYTES
    jumps = any(opcode in (0xC3, 0x18) for opcode in data[0x100:0x103])
    intact = data[GB_CHECKSUM] == gb_checksum(data)
    return sizes_fit and (intact or (jumps and data[GB_TYPE] in GB_EMULATED_TYPES))


def is_gba(data: bytes) -> bool:
    """Return True if the data opens with an ARM branch and has a sound or wholly blank GBA header."""
    if len(data) < GBA_HEADER_END or data[3] != 0xEA:
        return False
    return data[0xB2] == 0x96 or data[GBA_CHECKSUM] == gba_checksum(data) or not any(data[4:GBA_HEADER_END])


def text(field: bytes) -> str:
    """Return a header field as printable ASCII, which is safe to show anywhere."""
    return "".join(chr(byte) for byte in field.split(b"\0")[0] if 0x20 <= byte < 0x7F).strip()
