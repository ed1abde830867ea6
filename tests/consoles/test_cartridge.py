import contextlib
import hashlib
import os
import random
import subprocess
import sys
import zipfile

import pytest

from cartridges import build
from harness.consoles import headers
from harness.consoles.cartridge import BUILTIN, SIZE_LIMIT, builtin_cartridge, load_cartridge, parse_cartridge
from harness.errors import BadInput
from tests.consoles.cards import GB, GBA, GBC, both_cards, card, patched, play, zipped


def with_directory_field(offset, value):
    """A zip of the test card whose central directory says something else."""
    data = bytearray(zipped({"game.gb": GB.data}))
    start = data.rindex(b"PK\x01\x02") + offset
    data[start : start + len(value)] = value
    return bytes(data)


def test_the_header_decides_the_console_whatever_the_name():
    assert [parse_cartridge(c.data, "game.gbc").console for c in (GB, GBC, GBA)] == ["gb", "gbc", "gba"]
    assert (GB.title, GB.code, GB.revision, GB.warnings) == ("TESTCARD", "", 0, ())
    assert (GBA.title, GBA.code, GBA.revision, GBA.warnings) == ("TESTCARD", "VHTC", 0, ())


@pytest.mark.parametrize(
    ("field", "title", "code"),
    [
        (b"POKEMON RED\0\0\0\0\0", "POKEMON RED", ""),
        (b"POKEMON YELLOW\0\x80", "POKEMON YELLOW", ""),
        (b"PM_CRYSTAL\0BYTE\xc0", "PM_CRYSTAL", "BYTE"),
        (b"\x1b[2J\xffHI\0", "[2JHI", ""),
    ],
)
def test_game_boy_titles(field, title, code):
    cartridge = patched(GB, {0x134: field})
    assert (cartridge.title, cartridge.code) == (title, code)


@both_cards
def test_a_zip_in_a_chinese_path_is_the_same_cartridge(cartridge, tmp_path):
    path = tmp_path / "口袋妖怪 火红 (汉化).zip"
    path.write_bytes(
        zipped({"游戏/火红.GBA": cartridge.data, "__MACOSX/._火红.GBA": b"x", "说明.txt": b"hi"})
    )
    loaded = load_cartridge(path)
    assert (loaded.name, loaded.console) == (path.name, cartridge.console)
    assert loaded.sha1 == hashlib.sha1(cartridge.data).hexdigest()


@pytest.mark.parametrize(("cartridge", "at"), [(GB, headers.GB_CHECKSUM), (GBA, headers.GBA_CHECKSUM)])
def test_a_translation_warns_boots_and_keeps_its_hash(cartridge, at, switch_on):
    data = bytearray(cartridge.data + b"translated")
    data[at] ^= 0xFF
    translation = parse_cartridge(bytes(data), "translation")
    size, checksum = translation.warnings
    assert "bytes" in size and "checksum" in checksum
    console = switch_on(translation)
    play(console, "down")
    assert card(console).presses == 1
    assert translation.sha256 == hashlib.sha256(data).hexdigest()


@pytest.mark.parametrize(
    "checksum", [headers.gb_whole_checksum, lambda data: bytes(2)], ids=["true", "unset"]
)
@pytest.mark.parametrize("size", [5000, 16384])
def test_short_homebrew_plays_with_a_warning(size, checksum, switch_on):
    data = bytearray(GB.data[:size])
    data[headers.GB_WHOLE_CHECKSUM] = checksum(data)
    homebrew = parse_cartridge(bytes(data), "homebrew.gb")
    assert homebrew.warnings[0].startswith(f"homebrew.gb has {size:,} bytes, and its header says 32,768")
    console = switch_on(homebrew)
    play(console, "down")
    assert card(console).presses == 1
    assert console.read(0, 0x4000) == data.ljust(0x4000, b"\xff")


@pytest.mark.parametrize(
    "data",
    [GB.data[:0x134] + bytes(15) + GB.data[0x143:0x4000], GBA.data[:4] + bytes(0xBC) + GBA.data[0xC0:]],
    ids=["gb", "gba"],
)
def test_so_does_homebrew_whose_header_was_left_blank(data, switch_on):
    homebrew = parse_cartridge(data, "homebrew")
    console = switch_on(homebrew)
    play(console, "down")
    assert homebrew.warnings and card(console).presses == 1


REFUSED = {
    "empty": (b"", "is empty"),
    "text": (b"model: random\n" * 5000, "not a Game Boy or GBA cartridge"),
    "zeros": (bytes(32768), "not a Game Boy or GBA cartridge"),
    "noise": (random.Random(0).randbytes(32768), "not a Game Boy or GBA cartridge"),
    "7z": (b"7z\xbc\xaf" + bytes(999), "7z archive"),
    "cut in the header": (GB.data[:300], "truncated"),
    "gb cut at a bank": (GB.data[:16384], "truncated"),
    "gb one byte short": (GB.data[:-1], "truncated"),
    "gba header alone": (GBA.data[:0xC0], "truncated"),
    "retail gba cut": (
        GBA.data[:4] + b"\x24\xff\xae\x51" + GBA.data[8:0xAC] + b"BPRE" + GBA.data[0xB0:],
        "truncated",
    ),
    "empty zip": (zipped({}), "holds no"),
    "no rom in zip": (zipped({"a.txt": b"a", "b.txt": b"b"}), "holds no"),
    "zip in zip": (zipped({"a.zip": zipped({"a.gb": GB.data})}), "not a Game Boy"),
    "two roms": (zipped({"red.gb": GB.data, "green.gba": GBA.data}), "2 ROM.*red.gb"),
    "many files": (zipped({f"{n}.txt": b"" for n in range(1001)}), "over 1000 files"),
    "cut zip": (zipped({"a.gb": GB.data})[:-40], "damaged"),
    "bzip2": (zipped({"a.gb": GB.data}, zipfile.ZIP_BZIP2), "compression"),
    "encrypted": (with_directory_field(8, b"\x01"), "encrypted"),
    "bomb": (with_directory_field(24, (2**31).to_bytes(4, "little")), "unpacks to over 64 MB"),
    "understated size": (with_directory_field(24, (100).to_bytes(4, "little")), "damaged"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals_name_the_file_and_the_cause(case):
    data, cause = REFUSED[case]
    with pytest.raises(BadInput, match=f"^my game.*{cause}"):
        parse_cartridge(data, "my game")


def test_hardware_that_is_not_emulated_is_named():
    camera = bytearray(GB.data)
    camera[headers.GB_TYPE] = 0xFC
    camera[headers.GB_CHECKSUM] = headers.gb_checksum(camera)
    with pytest.raises(BadInput, match="type 0xFC"):
        parse_cartridge(bytes(camera), "camera.gb")


def test_a_damaged_zip_never_ends_in_a_traceback():
    whole, dice = zipped({"a.gba": GBA.data}), random.Random(0)
    for _ in range(500):
        data = bytearray(whole)
        data[dice.randrange(-80, 40)] = dice.randrange(256)
        with contextlib.suppress(BadInput):
            assert parse_cartridge(bytes(data), "a.zip").data == GBA.data


def test_paths_that_hold_no_rom(tmp_path):
    with (tmp_path / "disc.iso").open("wb") as file:
        file.truncate(SIZE_LIMIT + 1)
    causes = {"gone.gb": "no ROM at", ".": "is a folder", "disc.iso": "too large", "disc.iso/a": "ROM"}
    for name, cause in causes.items():
        with pytest.raises(BadInput, match=cause):
            load_cartridge(tmp_path / name)


def test_a_pipe_is_refused_and_not_waited_on(tmp_path):
    os.mkfifo(tmp_path / "game.gb")
    with pytest.raises(BadInput, match="not a regular file"):
        load_cartridge(tmp_path / "game.gb")


def test_a_gba_rom_cut_to_an_odd_size_warns():
    [warning] = parse_cartridge(GBA.data[:-1000], "game.gba").warnings
    assert "may be truncated" in warning


@pytest.mark.slow
@pytest.mark.needs("sdcc", "arm-none-eabi-gcc")
def test_the_shipped_test_cards_are_what_their_sources_build(tmp_path):
    subprocess.run([sys.executable, build.__file__, tmp_path], check=True)
    for name, file in BUILTIN.items():
        assert (tmp_path / file).read_bytes() == builtin_cartridge(name).data
