from dataclasses import replace

import pytest
from PIL import Image

from harness.consoles.pad import Pad
from harness.games.scorecard import TIMING
from harness.session.check import contact_sheet
from tests.consoles.cards import GB, GBA, GBC, both_cards, card, digest, frames_for, play


class Film:
    """A console whose picture depends on the frame number alone."""

    buttons = ("a", "up")

    def __init__(self, picture_at):
        self.picture_at = picture_at
        self.frame = 0

    def align(self):
        pass

    def run(self, frames, held=None):
        self.frame += frames

    def screen(self):
        return self.picture_at(self.frame)

    def pixels(self):
        return self.screen().tobytes()


def picture(shade=0, *marks):
    """Four by two tiles of one shade, each with a dot, and a mark in each of the first tiles."""
    image = Image.new("RGB", (32, 16), (shade, shade, shade))
    for tile in range(8):
        image.putpixel((tile % 4 * 8, tile // 4 * 8), (255, 0, marks[tile] if tile < len(marks) else 0))
    return image


def fade_out_and_back(frame):
    steps = [0, 1, 2, 3, 4, 5, None, 5, 4, 3, 2, 1, 0]
    shade = steps[min(frame // 24, len(steps) - 1)]
    return Image.new("RGB", (32, 16)) if shade is None else picture(shade)


# Frozen protocols rest on these numbers: none of them may ever change.
FILMS = {
    "nothing happens": (lambda f: picture(), "a", 28),
    "a step": (lambda f: picture(0, min(f, 22)), "up", 40),
    "text, then patience": (lambda f: picture(0, min(f, 40)), "a", 120),
    "a pause between lines": (lambda f: picture(0, 0 if f == 0 else 1 if f < 80 else 2), "a", 160),
    "a blinking arrow": (lambda f: picture(0, f // 8 % 2), "up", 32),
    "two loops of unlike length": (lambda f: picture(0, f // 16 % 8, f // 16 % 5), "up", 128),
    "a flashing screen": (lambda f: picture(f // 4 % 2 if f < 100 else 0), "up", 112),
    "a fade back into the same room": (fade_out_and_back, "a", 368),
    "a door": (lambda f: Image.new("RGB", (32, 16)) if 8 < f < 70 else picture(), "up", 152),
    "blank for ever": (lambda f: Image.new("RGB", (32, 16)), "up", 612),
    "never at rest": (lambda f: picture(0, f // 4), "up", 612),
    "waiting": (lambda f: picture(), "wait", 76),
}


@pytest.mark.parametrize("film", FILMS)
def test_the_settle_rule_to_the_frame(film):
    picture_at, button, frames = FILMS[film]
    console = Film(picture_at)
    assert frames_for(Pad(console, TIMING), button) == console.frame == frames


def test_a_fixed_wait_ignores_the_picture_and_still_looks():
    console, looks = Film(lambda f: picture(0, f)), []
    pad = Pad(console, replace(TIMING, hold_frames=5, fixed_wait=10), lambda: looks.append(console.frame))
    pad.press("a")
    assert looks == [4, 5, 9, 13, 15]


def test_an_unknown_button_runs_nothing():
    console = Film(picture)
    with pytest.raises(ValueError, match="no button 'l'"):
        Pad(console, TIMING).press("l")
    assert console.frame == 0


@pytest.mark.parametrize("cartridge", [GB, GBC], ids=["gb", "gbc"])
def test_the_boot_logo_is_over_by_boot_frames(cartridge, switch_on):
    console = switch_on(cartridge)
    console.run(TIMING.boot_frames)
    assert card(console).room == 1


def test_a_game_that_reads_the_pad_every_fourth_frame_counts_each_press(switch_on):
    console = switch_on(GB)
    pad = play(console)
    for phase in range(1, 5):
        console.run(1)
        for _ in range(3):
            pad.press("a")
        assert card(console).a_count == 3 * phase


@both_cards
def test_a_blank_screen_is_waited_out_and_a_storm_is_not(cartridge, switch_on):
    console = switch_on(cartridge)
    pad = play(console, "b")
    shown = pad.screen()
    console.run(100)
    assert card(console).room == 2
    assert shown == console.screen()
    assert frames_for(pad, "select") == TIMING.hold_frames + TIMING.settle_limit


@both_cards
def test_the_last_frame_shows_the_order_of_presses(cartridge, switch_on):
    first, second = (play(switch_on(cartridge), order) for order in ("up down start", "down up start"))
    assert first.screen() != second.screen()


@both_cards
def test_looking_and_reading_change_nothing(cartridge, switch_on):
    watched, alone, looks = switch_on(cartridge), switch_on(cartridge), []
    pad = play(watched, "start left wait", on_look=lambda: looks.append(digest(watched)))
    assert play(alone, "start left wait").frames == pad.frames == TIMING.look_every * len(looks)
    assert digest(alone) == looks[-1]


@pytest.mark.parametrize("scenery", ["", "r"], ids=["still", "animated"])
def test_firered_timing_takes_one_step_a_press(scenery, switch_on):
    console = switch_on(GBA)
    pad = play(console, scenery)
    for steps, direction in enumerate(["down", "down", "left", "up", "right", "right", "left"], 1):
        assert frames_for(pad, direction) < 200
        assert card(console).steps == steps
        assert card(console).x % 16 == card(console).y % 16 == 0


def test_a_shorter_hold_only_turns_the_walker(switch_on):
    console = switch_on(GBA)
    play(console, "left", replace(TIMING, hold_frames=8))
    assert card(console).steps == 0


@pytest.mark.parametrize("button", ["a", "l"], ids=["long", "slow"])
def test_text_over_animated_tiles_is_never_shown_mid_sentence(button, switch_on):
    console, typing = switch_on(GBA), []
    pad = play(console, on_look=lambda: typing.append(card(console).typing))
    for _ in range(4):
        console.run(5)  # another phase of the animation
        typing.clear()
        assert frames_for(pad, button) < TIMING.settle_limit
        assert typing[0] and not any(typing[-2:])


def test_a_contact_sheet_holds_every_shot_under_its_label():
    shots = [(f"{n}. start", Image.new("RGB", (160, 144), (n, 200, 0))) for n in range(8)]
    sheet = contact_sheet(shots)
    counts = {colour: count for count, colour in sheet.getcolors(10000)}
    assert all(counts[n, 200, 0] == 320 * 288 for n in range(8))
    assert sheet != contact_sheet([("other", shots[0][1]), *shots[1:]])
