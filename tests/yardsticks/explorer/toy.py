"""A world drawn in text, which the explorer plays through readings alone.

`#` is a wall, `_` a ledge, `=` a counter and `@` the start. A capital letter is somebody who stands still.
"""

from collections import Counter

from harness.games.reading import STEPS, Reading
from harness.yardsticks.explorer.memory import ExplorerMemory
from harness.yardsticks.explorer.player import decide, memory_in


def turn(memory, now, temperament=0):
    memory.see(now)
    buttons = decide(memory, now, temperament, 20).buttons
    memory.did(now, buttons)
    return buttons


class Toy:
    def __init__(self, drawing, on_talk=lambda toy, name: None):
        self.cells = {(x, y): c for y, row in enumerate(drawing.split()) for x, c in enumerate(row)}
        self.people = {tile: c for tile, c in self.cells.items() if c.isupper()}
        (self.at,) = (tile for tile, c in self.cells.items() if c == "@")
        self.facing, self.text, self.milestones = "down", "", set()
        self.on_talk, self.memory = on_talk, ExplorerMemory()
        self.visited, self.talks, self.pushes = {self.at}, [], Counter()

    def reading(self):
        x, y = self.at
        near = tuple(tile for tile in self.people if max(abs(tile[0] - x), abs(tile[1] - y)) <= 4)
        mode, earned = "text" if self.text else "world", frozenset(self.milestones)
        return Reading("toy", "Toyland", x, y, self.facing, mode, near, milestones=earned, text=self.text)

    def ahead(self, steps=1):
        right, down = STEPS[self.facing]
        return self.at[0] + steps * right, self.at[1] + steps * down

    def leave(self, name):
        self.people = {tile: other for tile, other in self.people.items() if other != name}

    def press(self, button):
        if self.text:
            self.text = "" if button in ("a", "b") else self.text
        elif button == "a":
            across = self.cells[self.ahead()] == "="
            if name := self.people.get(self.ahead(1 + across)):
                self.text = "Good day."
                self.talks.append(name)
                self.on_talk(self, name)
        elif button in STEPS:
            self.facing = button
            if self.cells[self.ahead()] == "_" and button == "down":
                self.at = self.ahead(2)
            elif self.ahead() in self.people or self.cells[self.ahead()] in "#_=":
                self.pushes[self.ahead()] += 1
            else:
                self.at = self.ahead()
            self.visited.add(self.at)

    def play_until(self, done, turns=600, temperament=0):
        """Play until `done()`, with a handoff on every turn, so that nothing can be kept anywhere else."""
        for _ in range(turns):
            if done():
                return
            self.memory = memory_in(self.memory.model_dump_json())
            for button in turn(self.memory, self.reading(), temperament):
                self.press(button)
        raise AssertionError(f"It is still at {self.at} after {turns} turns.")

    def play_to(self, mark, **how):
        self.play_until(lambda: self.cells[self.at] == mark, **how)
