import time

import pytest

from harness.consoles import gba, watchdog
from harness.consoles.pad import Pad
from harness.errors import Stop
from harness.games.scorecard import TIMING
from tests.consoles.cards import GB, GBA, card, digest, play
from tests.consoles.programs import overflow_counter, timer_poller


@pytest.fixture
def short_limits(monkeypatch):
    for name, seconds in (("LIMIT_SECONDS", 0.2), ("WAIT_SECONDS", 0.02), ("OVERDUE_SECONDS", 0.05)):
        monkeypatch.setattr(watchdog, name, seconds)


def test_a_gba_game_that_reads_a_timer_just_after_a_load_plays_and_resumes(switch_on, monkeypatch):
    monkeypatch.setattr(gba, "FIRST_WAIT_SECONDS", 0.05)
    monkeypatch.setattr(watchdog, "WAIT_SECONDS", 0.03)
    unbroken, resumed = switch_on(timer_poller()), switch_on(timer_poller())
    unbroken.run(5)
    resumed.load_state(unbroken.save_state())
    before = unbroken.pixels()
    for console in (unbroken, resumed):
        console.align()
        console.run(3)
    assert resumed.save_state() == unbroken.save_state()
    assert unbroken.pixels() != before


def test_a_gba_timer_that_counts_overflows_counts_on_through_presses_and_a_resume(switch_on):
    def counts(console, align):
        found = []
        for _ in range(5):
            if align:
                console.align()
            console.run(10)
            found.append(int.from_bytes(console.read(0x02000000, 2), "little"))
        return found

    alone, pressed, resumed, released = (switch_on(overflow_counter()) for _ in range(4))
    released.keeps_timers = False
    assert counts(pressed, align=True) == counts(alone, align=False) == [9, 20, 31, 41, 52]
    resumed.load_state(pressed.save_state())
    assert counts(resumed, align=True) == counts(pressed, align=True)
    assert max(counts(released, align=True)) < 12


def test_a_frame_that_is_only_late_is_run_again_as_it_was(switch_on, monkeypatch):
    on_time, late = switch_on(GBA), switch_on(GBA)
    pads = [play(console, "start") for console in (on_time, late)]
    pads[0].press("start")
    run_first_frame, attempts = gba._run_timed_frame, []

    def late_at_first(core, machine, seconds):
        attempts.append(machine)
        return run_first_frame(core, machine, seconds) and len(attempts) > 1

    monkeypatch.setattr(gba, "_run_timed_frame", late_at_first)
    pads[1].press("start")
    assert len(attempts) == 2 and attempts[0] == attempts[1]
    assert (digest(late), card(late).saved) == (digest(on_time), 2)


def test_a_slow_press_is_stopped_and_plays_no_further(switch_on, short_limits):
    pad = Pad(switch_on(GB), TIMING, on_look=lambda: time.sleep(0.02))
    with pytest.raises(Stop, match=r"within 0\.2 s") as caught:
        pad.press("wait")
    time.sleep(0.1)
    frames = pad.frames
    time.sleep(0.1)
    assert caught.value.reason == "emulator_hung"
    assert frames == pad.frames < TIMING.wait_frames


def test_an_error_while_looking_reaches_the_caller(switch_on):
    with pytest.raises(ZeroDivisionError):
        Pad(switch_on(GB), TIMING, on_look=lambda: 1 / 0).press("a")
