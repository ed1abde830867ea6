import struct
import zlib

import pytest

from harness.consoles import headers
from harness.consoles.saves import plain_save
from harness.errors import BadInput
from tests.consoles.cards import GB, GBA, both_cards, card, patched, play, rzip

KB = 1024
GB_SAVE = b"\x03" + b"save" * 2047 + b"end"
FLASH_SAVE = (b"\xff" * 64 * KB + bytes(3)).ljust(128 * KB, b"\xff")
SRAM_SAVE = b"save" * 8 * KB
CLOCK = bytes(range(1, 49))


def with_chip(name):
    return patched(GBA, {len(GBA.data) - 16: name})


SAME_SAVES = {
    "gb, plain": (GB, GB_SAVE, GB_SAVE),
    "gb, a clock": (GB, GB_SAVE + CLOCK, GB_SAVE),
    "gb, padded with FF": (GB, GB_SAVE.ljust(128 * KB, b"\xff"), GB_SAVE),
    "gb, padded with 00": (GB, GB_SAVE.ljust(128 * KB, b"\0"), GB_SAVE),
    "gb, mirrored": (GB, GB_SAVE * 16, GB_SAVE),
    "gb, a clock and padding": (GB, (GB_SAVE + CLOCK).ljust(32 * KB, b"\0"), GB_SAVE),
    "gb, padding and a clock": (GB, GB_SAVE.ljust(128 * KB, b"\0") + CLOCK[:16], GB_SAVE),
    "gb, RZIP": (GB, rzip(GB_SAVE, 3000), GB_SAVE),
    "gb, 2 kB in PyBoy's bank": (patched(GB, {0x149: b"\1"}), b"a" * 2 * KB + bytes(6 * KB), b"a" * 2 * KB),
    "gba, plain": (GBA, FLASH_SAVE, FLASH_SAVE),
    "gba, RZIP with a clock": (GBA, rzip(FLASH_SAVE + CLOCK[:16]), FLASH_SAVE),
    "gba, unknown chip": (GBA, SRAM_SAVE.ljust(128 * KB, b"\xff"), SRAM_SAVE),
    "gba, SRAM padded with 00": (with_chip(b"SRAM_F_V102"), SRAM_SAVE.ljust(128 * KB, b"\0"), SRAM_SAVE),
    "gba, small EEPROM": (with_chip(b"EEPROM_V124"), (b"a" * 512).ljust(32 * KB, b"\xff"), b"a" * 512),
    "gba, flash half empty": (with_chip(b"FLASH1M_V103"), FLASH_SAVE[::-1], FLASH_SAVE[::-1]),
    "gba, flash padded": (with_chip(b"FLASH1M_V103"), FLASH_SAVE + bytes(128 * KB), FLASH_SAVE),
}


@pytest.mark.parametrize("case", SAME_SAVES)
def test_other_programs_saves_are_the_plain_save(case):
    cartridge, data, plain = SAME_SAVES[case]
    assert plain_save(data, cartridge) == plain_save(plain, cartridge) == plain


@pytest.mark.parametrize(
    "case", ["gb, plain", "gb, a clock", "gb, RZIP", "gba, plain", "gba, RZIP with a clock"]
)
def test_a_battery_save_is_loaded(case, switch_on):
    cartridge, data, _ = SAME_SAVES[case]
    console = switch_on(cartridge, save=data)
    play(console, "start")
    assert card(console).saved == 4


@both_cards
@pytest.mark.parametrize("size", [0, 1000, 200_000])
def test_a_save_of_the_wrong_size_is_refused(cartridge, size, switch_on):
    with pytest.raises(BadInput, match=f"save has {size:,} bytes"):
        switch_on(cartridge, save=bytes(size))


def rzip_header(size, version=1):
    return b"#RZIPv" + struct.pack("<BcIQ", version, b"#", 128 * KB, size)


REFUSED = {
    "another game's": (bytes(range(255)).ljust(8 * KB + 100, b"a").ljust(128 * KB, b"\xff"), "not padding"),
    "cut RZIP": (rzip(GB_SAVE)[:-5], "damaged or truncated RZIP"),
    "RZIP mark alone": (b"#RZIPv", "damaged or truncated RZIP"),
    "huge RZIP": (rzip_header(1 << 60), "more than any cartridge"),
    "understated RZIP": (rzip_header(8 * KB) + bytes(4) + zlib.compress(bytes(10**7)), "damaged"),
    "newer RZIP": (rzip_header(8 * KB, version=2), "version 2.*Turn off"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals_name_the_cause(case):
    data, cause = REFUSED[case]
    with pytest.raises(BadInput, match=cause):
        plain_save(data, GB)


def test_a_cartridge_without_a_battery_takes_no_save(switch_on):
    with pytest.raises(BadInput, match="no battery"):
        switch_on(patched(GB, {headers.GB_TYPE: b"\x01"}), save=bytes(8192))
