import os
import struct
import time
from pathlib import Path

import pytest

from harness.consoles import gba, headers
from tests.consoles.cards import GB, GBA, GBC, card, digest, patched, play
from tests.consoles.programs import clock_reader, clock_reading

EMERALD = clock_reader()
PIN_ADDRESSES = struct.pack("<3I", 0x080000C4, 0x080000C6, 0x080000C8)
NO_CLOCK = "00 00 00 00 00 00 00 00"


@pytest.fixture(params=["bundled", pytest.param("named", marks=pytest.mark.opt_in)])
def gba_core(request):
    if request.param == "bundled":
        return None
    return Path(os.environ.get("VHARNESS_TEST_CORE") or pytest.skip("needs mGBA 0.10 in VHARNESS_TEST_CORE"))


@pytest.fixture
def time_zone(monkeypatch):
    yield lambda zone: (monkeypatch.setenv("TZ", zone), time.tzset())
    monkeypatch.undo()
    time.tzset()


def game_boy_program(start, loop):
    """With cartridge RAM on. `loop` is repeated for ever."""
    loop = bytes.fromhex(loop)
    code = bytes.fromhex(f"f3 3e0a ea0000 {start}") + loop + bytes([0x18, 254 - len(loop)])
    return patched(GBC, {0x150: code})


LATCH = "af ea0060 3c ea0060"
COPY_REGISTERS = " ".join(f"3e{8 + n:02x} ea0040 fa00a0 ea{n:02x}c0" for n in range(5))  # to C000


def set_registers(*values):
    return " ".join(f"3e{8 + n:02x} ea0040 3e{value:02x} ea00a0" for n, value in enumerate(values))


def test_a_stopped_clock_tells_nothing_however_long_the_wait(switch_on):
    game_boy, advance = switch_on(GB), switch_on(EMERALD)
    play(game_boy, "wait down")
    advance.run(130)
    assert (card(game_boy).presses, card(game_boy).clock) == (1, 0)
    assert clock_reading(advance) == NO_CLOCK


@pytest.mark.slow
def test_wall_time_never_reaches_a_running_clock(switch_on):
    cartridges = game_boy_program("", f"{LATCH} {COPY_REGISTERS}"), EMERALD
    consoles = [switch_on(cartridge, clock="running") for cartridge in cartridges]
    for console in consoles:
        console.run(100)
    states = [console.save_state() for console in consoles]
    time.sleep(1.1)
    assert [console.save_state() for console in consoles] == states
    for console, state in zip(consoles, states, strict=True):
        console.run(2)
        unbroken = digest(console)
        console.load_state(state)
        console.run(2)
        assert digest(console) == unbroken
    assert consoles[0].read(0xC000, 1) == b"\x01"
    assert clock_reading(consoles[1]).endswith("10 00 01")


@pytest.mark.parametrize("zone", ["UTC0", "CST-8", "NST3:30NDT"])
def test_the_gba_clock_counts_frames_from_a_fixed_date_in_any_zone(zone, time_zone, gba_core, switch_on):
    time_zone(zone)
    console = switch_on(EMERALD, clock="running", gba_core=gba_core)
    console.run(2)
    assert clock_reading(console) == "40 40 01 01 00 10 00 00"
    console.run(130)
    assert clock_reading(console) == "40 40 01 01 00 10 00 02"
    assert console.clock_warning is None


def test_the_gba_clock_answers_the_very_first_command(gba_core, switch_on):
    console = switch_on(clock_reader(once=True), clock="running", gba_core=gba_core)
    console.run(2)
    assert clock_reading(console) == "40 40 01 01 00 10 00 00"


def test_a_gba_game_resumed_in_the_middle_of_a_reading_reads_the_same(gba_core, switch_on):
    unbroken = switch_on(EMERALD, clock="running", gba_core=gba_core)
    unbroken.run(118)
    for _ in range(5):
        resumed = switch_on(EMERALD, clock="running", gba_core=gba_core)
        resumed.load_state(unbroken.save_state())
        unbroken.align()
        for console in (unbroken, resumed):
            console.run(1)
        assert digest(resumed) == digest(unbroken)
        resumed.close()


def test_a_gba_state_takes_the_clock_of_the_run_that_loads_it(gba_core, switch_on):
    running, stopped = (
        switch_on(EMERALD, clock=clock, gba_core=gba_core) for clock in ("running", "stopped")
    )
    for console in (running, stopped):
        console.run(70)
    states = running.save_state(), stopped.save_state()
    for console, state in zip((stopped, running), states, strict=True):
        console.load_state(state)
        console.run(2)
    assert clock_reading(running).endswith("10 00 01")
    assert clock_reading(stopped) == NO_CLOCK


@pytest.mark.parametrize(
    ("code", "data", "has_clock"),
    [
        (b"BPEF", b"", True),
        (b"AXVE", b"", True),
        (b"HACK", b"SIIRTC_V001", True),
        (b"BPRE", b"pokemon red version\0" + PIN_ADDRESSES, True),
        (b"HACK", b"pokemon emerald version\0" + PIN_ADDRESSES, True),
        (b"BPRE", b"pokemon red version\0", False),  # a translation, to which mGBA itself gives a clock
        (b"ELSE", PIN_ADDRESSES, False),  # the same pins drive rumble packs
    ],
)
def test_which_gba_cartridges_have_a_clock(code, data, has_clock, switch_on):
    cartridge = clock_reader(code, data)
    console = switch_on(cartridge, clock="running")
    console.run(2)
    assert cartridge.has_clock == has_clock
    assert clock_reading(console) == ("40 40 01 01 00 10 00 00" if has_clock else NO_CLOCK)


def test_a_core_that_cannot_run_the_clock_stops_it_and_names_one_that_can(switch_on, monkeypatch):
    monkeypatch.setattr(gba, "sys", type("sys", (), {"platform": "darwin"}))
    console = switch_on(EMERALD, clock="running")
    console.run(2)
    assert clock_reading(console) == NO_CLOCK
    assert "mGBA 0.10" in console.clock_warning and "gba_core" in console.clock_warning
    assert switch_on(EMERALD).clock_warning is switch_on(GBA, clock="running").clock_warning is None


@pytest.mark.parametrize("cartridge", [patched(GB, {headers.GB_TYPE: b"\x13"}), GBA], ids=["gb", "gba"])
def test_a_cartridge_without_a_clock_plays_the_same_under_both_settings(cartridge, switch_on):
    consoles = [switch_on(cartridge, clock=clock) for clock in ("running", "stopped")]
    for console in consoles:
        play(console, "down")
    assert not cartridge.has_clock
    assert consoles[0].save_state() == consoles[1].save_state()


@pytest.mark.slow
@pytest.mark.parametrize("speed", ["", "3e01 e04d 1000"], ids=["single speed", "double speed"])
def test_the_game_boy_clock_counts_frames(speed, switch_on):
    console = switch_on(game_boy_program(speed, f"{LATCH} {COPY_REGISTERS}"), clock="running")
    console.run(3700)
    console.run(1)
    assert console.read(0xC000, 5) == bytes([1, 1, 0, 0, 0])  # 61.9 s


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ((58, 59, 23, 255, 0), (1, 0, 0, 0, 1)),
        ((58, 59, 23, 255, 1), (1, 0, 0, 0, 0x80)),
        ((58, 59, 23, 255, 0x40), (58, 59, 23, 255, 0x40)),
    ],
    ids=["into day 256", "past day 511", "halted"],
)
def test_a_game_boy_game_sets_and_halts_its_clock(written, read, switch_on):
    program = game_boy_program(set_registers(*written), f"{LATCH} {COPY_REGISTERS}")
    console = switch_on(program, clock="running")
    while console.read(0xC001, 1) != bytes([59]):
        console.run(4)
    console.run(200)
    console.run(1)
    assert tuple(console.read(0xC000, 5)) == read


def test_a_game_boy_state_keeps_the_latched_time_and_loads_under_either_setting(switch_on):
    cartridge = game_boy_program(f"{set_registers(7, 8, 9)} {LATCH}", f"3e01 ea0060 {COPY_REGISTERS}")
    unbroken, resumed, stopped = (switch_on(cartridge, clock=c) for c in ("running", "running", "stopped"))
    unbroken.run(300)
    for console in (resumed, stopped):
        console.load_state(unbroken.save_state())
        console.run(2)
    assert (resumed.read(0xC000, 3), stopped.read(0xC000, 3)) == (bytes([7, 8, 9]), bytes(3))


def test_the_clock_in_another_programs_save_is_left_out(switch_on):
    footer = struct.pack("<10IQ", *[30, 5, 12, 100, 0] * 2, 1_700_000_000)
    console = switch_on(GB, save=bytes(8192) + footer, clock="running")
    play(console, "down")
    assert card(console).clock == 2
