"""Errand at any point of its story, for tests that script a player."""

from contextlib import contextmanager
from dataclasses import fields
from functools import cache

from harness.backends.solver.pilot import Pilot
from harness.consoles.pad import Timing
from harness.games.errand.adapter import Errand
from prompts import WORKING

TIMING = Timing(**{field.name: getattr(WORKING, field.name) for field in fields(Timing)})
LADDER = list(Errand.ladder)
SEED = 1


@cache
def _state_after(milestone):
    index = LADDER.index(milestone)
    with game_after(LADDER[index - 1] if index else None) as pilot:
        pilot.play_to(milestone)
        if milestone != Errand.goal:
            pilot.finish_talk()
        return pilot.console.save_state()


@contextmanager
def game_after(milestone):
    """A pilot who is free to walk, just after that milestone; or at the title screen, for None."""
    state = milestone and _state_after(milestone)
    with Pilot.switch_on(SEED, TIMING) as pilot:
        if state:
            pilot.console.load_state(state)
        yield pilot


def reading(pilot):
    return Errand().read(pilot.console.read)


def press(pilot, *buttons):
    for button in buttons:
        pilot.pad.press(button)
    return reading(pilot)


def choose(pilot, option):
    menu = reading(pilot)
    return press(pilot, *["down"] * ((menu.options.index(option) - menu.cursor) % len(menu.options)), "a")


def hear_out(pilot):
    """The words of every page, up to a menu or the end."""
    pages = []
    while (now := reading(pilot)).text and not now.options:
        pages.append(now.text)
        pilot.pad.press("a")
    return " ".join(pages)


def toss(pilot, item):
    press(pilot, "start")
    for option in ("BAG", item, "TOSS", "YES"):
        choose(pilot, option)
    hear_out(pilot)
