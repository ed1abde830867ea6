"""Tiny GBA cartridges, assembled here so that no compiler is needed."""

import struct

from harness.consoles import headers
from harness.consoles.cartridge import parse_cartridge

CODE_AT = 0x200
PINS, DIRECTIONS, READABLE = 0xC4, 0xC6, 0xC8
TICK, DATA, CHIP = 1, 2, 4
READ_STATUS, READ_DATE_AND_TIME = 0x63, 0x65
SHOW_BITMAP = (0xE3A00301, 0xE3A01B01, 0xE3811003, 0xE1C010B0)  # r0 = 04000000; [r0] = 403


def gba_program(words, code, data=b""):
    """`data` lies at 108, where Pokémon games keep their name."""
    rom = bytearray(CODE_AT) + struct.pack(f"<{len(words)}I", *words)
    rom[:4] = struct.pack("<I", 0xEA000000 | (CODE_AT - 8) // 4)
    rom[0xAC:0xB3] = code + b"00\x96"
    rom[0x108 : 0x108 + len(data)] = data
    rom[headers.GBA_CHECKSUM] = headers.gba_checksum(rom)
    return parse_cartridge(bytes(rom.ljust(1 << len(rom).bit_length(), b"\xff")), "program.gba")


def forever(words):
    return [*words, 0xEA000000 | (-len(words) - 2) & 0xFFFFFF]


def timer_poller():
    """Starts timer 2 and copies its count to the screen for ever, as a game that paces itself by it does."""
    start = (0xE2800C01, 0xE3A01082, 0xE1C010BA, 0xE3A04406)  # r0 += 100; [r0 + A] = 82; r4 = 06000000
    return gba_program([*SHOW_BITMAP, *start, *forever([0xE1D010B8, 0xE1C410B0])], b"VHTP")


def overflow_counter():
    """Starts timer 2, which overflows about once a frame, and shows and stores timer 3's count of that."""
    start = (0xE2800C01, 0xE3A01084, 0xE1C010BE, 0xE3A01000, 0xE3811CF0, 0xE1C010B8, 0xE3A01081, 0xE1C010BA)
    copy = (0xE1D010BC, 0xE3A04402, 0xE1C410B0, 0xE3A04406, 0xE1C410B0)  # timer 3 to 02000000 and 06000000
    return gba_program([*SHOW_BITMAP, *start, *forever(copy)], b"VHOC")


def _write(register, value):
    return [0xE3A01000 | value, 0xE1C010B0 | register >> 4 << 8 | register & 15]


def _ask(command, bits):
    """Moves the pins in the order that Emerald does."""
    words = _write(PINS, TICK) + _write(PINS, TICK | CHIP) + _write(DIRECTIONS, TICK | DATA | CHIP)
    for place in reversed(range(8)):
        data = DATA * (command >> place & 1)
        words += 3 * _write(PINS, data | CHIP) + _write(PINS, data | CHIP | TICK)
    words += _write(DIRECTIONS, TICK | CHIP)
    for _ in range(bits):
        words += _write(PINS, CHIP) + _write(PINS, CHIP | TICK)
        words += [0xE3A02020, 0xE2522001, 0x1AFFFFFD]  # a pause, in which a frame may end
        words += [0xE1D01CB4, 0xE4C31001, 0xE0C410B2]  # r1 = the pins; to memory; to the screen
        words += [0xE0855001, 0xE5835100]  # a running sum, so that one wrong bit is never forgotten
    return words + 2 * _write(PINS, TICK)


def clock_reader(code=b"BPEE", data=b"", once=False):
    """Reads the clock over and over, so that most frames end in the middle of a reading."""
    point = [0xE3A03402, 0xE3A04406]  # r3 = 02000000; r4 = 06000000
    reading = [*point, *_write(READABLE, 1), *_ask(READ_STATUS, 8), *_ask(READ_DATE_AND_TIME, 56)]
    reading = [*reading, *forever([])] if once else forever(reading)
    return gba_program([*SHOW_BITMAP, 0xE3A00302, *reading], code, data)


def clock_reading(console):
    """The status, then year, month, day, weekday, hour, minute and second, two digits each."""
    pins = console.read(0x02000000, 64)
    bytes_read = (sum((pins[at + bit] >> 1 & 1) << bit for bit in range(8)) for at in range(0, 64, 8))
    return bytes(bytes_read).hex(" ")
