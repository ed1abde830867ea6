import io
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from harness.consoles import gba, headers
from harness.consoles.cartridge import load_cartridge, parse_cartridge
from harness.consoles.gameboy import PyBoy
from harness.errors import BadInput
from tests.consoles.cards import GB, GBA, GBA_WITH_CLOCK, GBC, both_cards, card, digest, patched, play, trace

ROOT = Path(__file__).parents[2]
# Resumes each job, runs on for a while, and dies without closing anything.
RESUMER = """
import os, pickle, sys
from pathlib import Path
from harness.consoles import open_console
from tests.consoles.cards import trace

file, traces = Path(sys.argv[1]), []
for cartridge, state, buttons in pickle.loads(file.read_bytes()):
    console = open_console(cartridge)
    console.load_state(state)
    traces.append(trace(console, buttons))
    console.run(10_000 if cartridge.console == "gbc" else 100)
file.write_bytes(pickle.dumps(traces))
sys.stdout.flush()
os._exit(0)
"""


@pytest.mark.slow
def test_a_fresh_process_resumes_exactly_and_leaves_no_trace(switch_on, tmp_path):
    buttons, jobs, unbroken = ["start", "left", "b"], [], []
    for cartridge in (GB, GBC, GBA, GBA_WITH_CLOCK):
        console = switch_on(cartridge)
        play(console, "start")  # opens the window, and writes to the save
        console.run(7, "select")  # the picture is moving and a button is down
        jobs.append((cartridge, console.save_state(), buttons))
        unbroken.append(trace(console, buttons))
        assert card(console).saved == 2
    file, temp = tmp_path / "jobs", tmp_path / "temp"
    file.write_bytes(pickle.dumps(jobs))
    temp.mkdir()
    environment = {**os.environ, "TMPDIR": str(temp), "TZ": "Asia/Shanghai"}
    child = subprocess.run(
        [sys.executable, "-c", RESUMER, file], cwd=ROOT, env=environment, capture_output=True
    )
    assert (child.returncode, child.stdout, child.stderr) == (0, b"", b"")
    assert pickle.loads(file.read_bytes()) == unbroken
    assert not list(temp.iterdir())


@both_cards
def test_loading_an_earlier_state_undoes_later_play_and_saves(cartridge, switch_on):
    console = switch_on(cartridge)
    play(console, "start")
    state = console.save_state()
    first = trace(console, ["start", "up"])
    console.load_state(state)
    assert trace(console, ["start", "up"]) == first


def test_a_gba_sprite_at_rest_survives_a_load(switch_on):
    console = switch_on(GBA)
    console.run(30)
    shown = console.screen()
    assert (0, 0, 0) in {colour for _, colour in shown.crop((116, 80, 124, 88)).getcolors()}  # the walker
    console.load_state(console.save_state())
    console.run(1)
    assert console.screen() == shown


@both_cards
def test_consoles_in_one_process_keep_apart(cartridge, switch_on):
    first, second = switch_on(cartridge), switch_on(cartridge)
    play(first, "start up")
    pad = play(second, "left")
    assert (card(first).presses, card(first).saved) == (2, 1)
    first.close()
    third = switch_on(cartridge)
    pad.press("left")
    play(third)
    assert (card(second).presses, card(second).saved, card(third).presses) == (2, 0, 0)


@both_cards
def test_files_beside_the_rom_are_left_alone(cartridge, switch_on, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"game.rom": cartridge.data, "game.rom.ram": b"\x07" * 8192, "game.sav": bytes(131072)}
    for name, data in files.items():
        Path(name).write_bytes(data)
    console = switch_on(load_cartridge(Path("game.rom")))
    play(console, "start")
    assert card(console).saved == 1
    console.close()
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_a_plain_pyboy_state_loads(switch_on):
    pyboy, stream = PyBoy(io.BytesIO(GB.data), window="null"), io.BytesIO()
    pyboy.tick(200)
    pyboy.button("a", 8)
    pyboy.tick(20)
    pyboy.save_state(stream)
    pyboy.stop(save=False)
    console = switch_on(GB)
    console.load_state(stream.getvalue())
    play(console, "a")
    assert card(console).a_count == 2


OTHER_CODE = parse_cartridge(GB.data[:0x200] + GB.data[0x200:].replace(b"\x76", b"\x00"), "other.gb")
WRONG_STATES = {
    "gb, half": (GB, GB, lambda s: s[: len(s) // 2], "cut short"),
    "gb, one byte short": (GB, GB, lambda s: s[:-1], "cut short"),
    "gb, empty": (GB, GB, lambda s: b"", "empty"),
    "gb, text": (GB, GB, lambda s: b"hello there", "not one that PyBoy"),
    "gb, old": (GB, GB, lambda s: b"\x0a" + s[1:], "older PyBoy"),
    "colour into plain": (GBC, GB, bytes, "made in Game Boy Color mode"),
    "plain into colour": (GB, GBC, bytes, "made in plain Game Boy mode"),
    "other hardware": (GB, patched(GB, {headers.GB_TYPE: b"\x13"}), bytes, "another ROM"),
    "other code": (GB, OTHER_CODE, bytes, "another ROM than other.gb"),
    "gba into gb": (GBA, GB, bytes, "from a GBA"),
    "gb into gba": (GB, GBA, bytes, "not a GBA state"),
    "gba, half": (GBA, GBA, lambda s: s[: len(s) // 2], "cut short"),
    "gba, flipped": (GBA, GBA, lambda s: s[:-1] + bytes([s[-1] ^ 1]), "damaged"),
    "gba, other rom": (GBA_WITH_CLOCK, GBA, bytes, "another ROM"),
}


@pytest.mark.parametrize("case", WRONG_STATES)
def test_a_wrong_state_is_refused_and_harms_nothing(case, switch_on, capfd):
    made_on, loaded_on, damage, reason = WRONG_STATES[case]
    source, console = switch_on(made_on), switch_on(loaded_on)
    source.run(150)
    before = digest(console)
    with pytest.raises(BadInput, match=reason):
        console.load_state(damage(source.save_state()))
    assert digest(console) == before
    assert capfd.readouterr() == ("", "")


@both_cards
def test_reading_the_rom_and_unmapped_addresses(cartridge, switch_on):
    console = switch_on(cartridge)
    start, size = (0, 0x4000) if cartridge is GB else (0x08000000, len(cartridge.data))
    assert console.read(start - 2, size + 4) == bytes(2) + cartridge.data[:size] + bytes(2)
    assert console.read(0xFFFFFFFE, 4) == console.read(0xFF00, 4) == bytes(4)
    assert console.read(start, 0) == b""


def test_colour_work_ram_is_bank_one_whatever_the_game_selects(switch_on):
    program = bytes.fromhex(
        "3e11 eaffdf eaffcf e080"  # write 11 to DFFF, CFFF and FF80
        "3e02 e070 eaffdf"  # select bank 2, and write 02 to DFFF
        "18fe"
    )
    console = switch_on(patched(GBC, {0x150: program}))
    console.run(150)
    assert [console.read(address, 1) for address in (0xCFFF, 0xDFFF, 0xFF80)] == [b"\x11"] * 3
    assert console.read(0xC000, 0x2000)[0xFFF::0x1000] == b"\x11\x11"


def test_colours_are_neutral(switch_on):
    greys = {colour for _, colour in play(switch_on(GB), "start").screen().getcolors()}
    assert greys == {(255, 255, 255), (170, 170, 170), (0, 0, 0)}
    screen = play(switch_on(GBA)).screen()
    assert screen.getpixel((0, 0)) == (255, 255, 255)
    assert screen.getpixel((120, 66)) == (140, 222, 123)  # the grass: 17, 27 and 15 out of 31


def test_a_named_core_is_recorded_by_its_hash(switch_on):
    assert switch_on(GB).emulator == "pyboy 2.8.1"
    assert switch_on(GBA).emulator == "mgba 0.7.0"
    name, version, core_hash = switch_on(GBA, gba_core=gba.bundled_core()).emulator.split()
    assert (name, version, len(core_hash)) == ("mgba", "0.7.0", 12)


def test_a_missing_or_wrong_core_says_how_to_name_one(switch_on, tmp_path, monkeypatch):
    (tmp_path / "text.so").write_text("not a library")
    causes = {
        tmp_path / "gone.so": "no GBA core at",
        tmp_path / "text.so": "does not load",
        next(gba.bundled_core().parent.glob("gambatte_libretro.*")): "not mGBA",
        None: "on this platform",
    }
    monkeypatch.setattr(gba, "find_spec", lambda name: None)
    for path, cause in causes.items():
        with pytest.raises(BadInput, match=f"{cause}.*gba_core"):
            switch_on(GBA, gba_core=path)


def test_gba_consoles_keep_apart_on_a_python_without_files_in_memory(switch_on, monkeypatch):
    monkeypatch.delattr("os.memfd_create", raising=False)
    first, second = switch_on(GBA), switch_on(GBA)
    play(first, "up")
    play(second, "down")
    assert digest(first) != digest(second)
