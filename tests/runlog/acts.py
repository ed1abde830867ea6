"""Writes a script that acts out three stalls on Errand, by playing it once on a console of its own."""

import json
from dataclasses import dataclass
from itertools import cycle

from harness.backends.solver.pilot import Pilot
from tests.games.errand.play import TIMING, reading

DOORMAT_NOTES = "The white box is a chest. Keep pressing A. \x1b[31m[bold]"


@dataclass
class Act:
    first_turn: int
    last_turn: int
    place: tuple  # where the player stood as it began


class Actor:
    """Keeps its own account of the last turn with a new tile or milestone, to hold the detector against."""

    def __init__(self, pilot):
        self.pilot, self.lines, self.seen, self.last_new = pilot, [], set(), 0
        self._press, pilot.pad.press = pilot.pad.press, self._pressed
        self._turn = []
        self.presses_a_turn = 1

    @property
    def place(self):
        state = self.pilot.state
        return state and (state.map, state.tile)

    def _pressed(self, button):
        self._press(button)
        self._turn.append(button)
        now = {self.place, *reading(self.pilot).milestones}
        if not now <= self.seen:
            self.seen |= now
            self.last_new = len(self.lines) + 1
        if len(self._turn) == self.presses_a_turn:
            self.end_turn()

    def end_turn(self):
        if self._turn:
            self.lines.append({"buttons": self._turn})
            self._turn = []

    def act(self, presses_a_turn, turns, move, notes):
        """Repeats `move` until that many turns have brought nothing new, and then plays on until one does."""
        self.presses_a_turn, opening, place = presses_a_turn, len(self.lines), self.place
        while len(self.lines) - max(self.last_new, opening) < turns:
            move()
        self.end_turn()
        self.lines[opening - 1]["notes"] = notes
        self.presses_a_turn, last_new = 1, self.last_new
        while self.last_new == last_new:
            self.pilot.press_next()
        return Act(last_new + 1, self.last_new - 1, place)


def write_script(path, seed):
    """Returns the doormat's, the door's and the walk's turns."""
    with Pilot.switch_on(seed, TIMING) as scout:
        way_out = scout.play_to("left_home")
    with Pilot.switch_on(seed, TIMING) as pilot:
        actor, press = Actor(pilot), lambda button: pilot.pad.press(button)
        for button in way_out[:-1]:
            press(button)
        doormat = actor.act(3, 20, lambda: press("a"), DOORMAT_NOTES)

        outside = actor.place
        door = actor.act(
            3,
            20,
            lambda: press("up" if actor.place == outside else "down"),
            "The way on is through this door.",
        )

        pilot.play_to("starter")
        pilot.finish_talk()
        far_ends = cycle([doormat.place, actor.place])
        walk = actor.act(7, 17, lambda: pilot.walk_to(next(far_ends)), "Goal: choose a companion.")
    path.write_text("".join(json.dumps(line) + "\n" for line in actor.lines))
    return doormat, door, walk
