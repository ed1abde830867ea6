import random

import pytest
from PIL import Image

from harness.runlog.frames import FrameStore
from harness.runlog.stalls import StallDetector
from tests.runlog.logs import Log


def detector_of(log, frames=None):
    detector = StallDetector(frames)
    for event in log.events:
        detector.add(event)
    return detector


def found(log, frames=None):
    return [
        (stall.kind, stall.first_turn, stall.last_turn, stall.ongoing)
        for stall in detector_of(log, frames).stalls
    ]


@pytest.mark.parametrize(("presses_a_turn", "turns"), [(0, 50), (1, 50), (2, 25), (20, 15)])
def test_standing_still_takes_both_enough_turns_and_enough_presses(presses_a_turn, turns):
    log = Log().walk([0]).mash(turns - 1, "a " * presses_a_turn)
    assert found(log) == []
    assert found(log.mash(1, "a " * presses_a_turn)) == [("stuck", 2, turns + 1, True)]


def test_new_ground_or_a_milestone_ends_a_stall_and_one_new_tile_does_not():
    log = Log().walk([0]).mash(20).notes(1, "Other events change nothing.")
    assert detector_of(log).presses_without_progress == 80
    assert detector_of(log.walk([1])).presses_without_progress == 0
    assert detector_of(log.mash(20)).stalled_turns == 41
    log.walk(range(2, 9)).mash(20).turn("a", milestones=["parcel"])
    assert found(log) == [("stuck", 2, 42, False), ("stuck", 50, 69, False)]
    assert detector_of(log).stalled_turns == 0


def test_a_trickle_of_new_tiles_hides_no_stall():
    log = Log().walk([0])
    for x in range(1, 20):
        log.mash(6).walk([x])
    assert found(log.mash(6)) == [("backtrack", 2, log.turns, True)]


def test_pages_never_shown_before_are_progress_on_one_tile():
    log = Log().walk([0])
    for page in range(60):
        log.turn("a a a a", showing=[f"page:{page}"])
    assert found(log) == []
    for _ in range(20):
        log.turn("b b b b", showing=["page:59"])
    assert found(log) == [("stuck", 62, 81, True)]


@pytest.mark.parametrize("presses_a_turn", [1, 20])
def test_one_walk_back_is_left_alone_and_pacing_is_not(presses_a_turn):
    log = Log().walk(range(250), presses_a_turn)
    outward = log.turns
    assert found(log.walk(range(248, -1, -1), presses_a_turn)) == []
    assert found(log.walk(range(1, 100), presses_a_turn)) == [("backtrack", outward + 1, log.turns, True)]


@pytest.mark.parametrize("presses_a_turn", [1, 20])
def test_a_battle_is_a_stall_only_once_its_screens_repeat(presses_a_turn):
    log = Log().walk([0])
    for blow in range(200):
        log.turn("a " * presses_a_turn, mode="battle", screen=f"blow {blow}")
    assert found(log) == []
    assert detector_of(log).presses_without_progress == 200 * presses_a_turn
    for _ in range(50):
        log.turn("b " * presses_a_turn, mode="battle", screen="blow 199")
    assert found(log) == [("stuck", 2, 251, True)]


def test_people_walking_past_do_not_hide_a_stall():
    log = Log().walk([0])
    for moment in range(20):
        log.turn("up up up", screen=f"moment {moment}")
    assert found(log) == [("stuck", 2, 21, True)]


@pytest.mark.parametrize("ends_inside", [True, False])
def test_a_door_has_one_name_whichever_side_turns_end_on(ends_inside):
    sides = [("town", 4, 5), ("lodge", 2, 7)][:: 1 if ends_inside else -1]
    log = Log()
    for _ in range(30):
        log.turn("up down", sides)
    [stall] = detector_of(log).stalls
    assert (stall.kind, stall.map, stall.x, stall.y) == ("door", "lodge", 2, 7)
    assert (stall.buttons, stall.repeats) == (("up", "down"), 29)


def test_without_a_referee_or_pictures_whole_screens_are_counted():
    log = Log(scored=False)
    for number in range(100):
        log.turn("a a a a", screen=f"scene {number}")
    assert found(log) == []
    for number in range(20):
        log.turn("a a a a", screen=f"scene {number % 2}")
    assert found(log.turn("b", screen="one more")) == [("screen", 101, 120, True)]
    assert detector_of(log).stalls[0].map is None


def test_without_a_referee_reading_page_after_page_is_no_stall(tmp_path):
    frames, log = FrameStore(tmp_path, writable=True), Log(scored=False)
    for turn in range(300):
        page = turn if turn % 12 else 0  # the same walk between two clerks
        picture, letters = Image.new("L", (160, 16)), random.Random(page)
        for block in range(10):
            picture.putpixel((16 * block, 0), letters.randrange(26))
        log.turn("a a a a").events[-1]["frame"] = frames.keep(picture.convert("RGB"))
    assert found(log, frames) == []


def test_without_a_referee_a_clock_hides_no_stall_and_one_new_scene_ends_none(tmp_path):
    frames, log = FrameStore(tmp_path, writable=True), Log(scored=False)

    def show(scene, clock=0):
        picture = Image.new("RGB", (160, 144))
        for block in range(1, 90):
            picture.putpixel((block % 10 * 16, block // 10 * 16), (scene, block, 1))
        picture.putpixel((0, 0), (clock, 0, 0))
        log.turn("a a a a").events[-1]["frame"] = frames.keep(picture)

    for scene in range(10):
        show(scene)
    for second in range(60):
        show(9, clock=second)
    show(10)
    for second in range(60, 90):
        show(10, clock=second)
    assert found(log, frames) == [("screen", 11, 101, True)]
    for scene in range(11, 15):
        show(scene)
    assert found(log, frames) == [("screen", 11, 101, False)]
