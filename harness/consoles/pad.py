"""Turns a button into frames: hold it, let go, and wait until the picture comes to rest.

Frozen protocols depend on every frame counted here. A different rule needs a new `Timing` field whose
absence means this one.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial
from typing import TYPE_CHECKING

from PIL.Image import Image

from harness.consoles.base import Console
from harness.consoles.watchdog import pieces, watched

if TYPE_CHECKING:
    from numpy import uint64
    from numpy.typing import NDArray

    from harness.loop import Rules

# Squares of this many pixels are judged one by one: water and flowers each loop long before the screen does.
TILE = 8

WAIT = "wait"
DIRECTIONS = ("up", "down", "left", "right")
# A scene follows a blank screen, or any button but a direction that changes the picture. Scenes pause, for a
# jingle or between two lines, so one is over only after this many rests in a row.
SCENE_RESTS = 5
# A seed may ask for many minutes of idling, so each stretch of this many looks gets a press's time limit.
IDLE_LOOKS = 150


class Watch:
    """A judge of whether the screen is still moving, from its pixels alone.

    It remembers only what was shown since the button's release, because a game may type the same sentence
    again.
    """

    def __init__(self, pixels: bytes, size: tuple[int, int]) -> None:
        self.pixels = pixels
        self._width, self._height = size
        self._pixel_bytes = len(pixels) // (self._width * self._height)
        self.blank = self._is_blank()
        self._pictures = [self._tiled()]
        # For each place on the screen, the tiles seen there and how many pictures have been searched so far.
        self._shown: dict[tuple[int, int], tuple[set[bytes], int]] = {}
        self._swept = False  # whether most tiles changed at the last look

    def moved(self, pixels: bytes) -> bool:
        """Look at a frame. Return True if it is blank, flashes, or has a tile that is new to its place."""
        if pixels == self.pixels:
            self._swept = False
            return self.blank
        self.pixels = pixels
        picture = self._tiled()
        changed = (picture != self._pictures[-1]).any(axis=1).any(axis=2)
        rows, columns = changed.nonzero()
        swept = 2 * len(rows) > changed.size
        self.blank, flashing, self._swept = self._is_blank(), swept and self._swept, swept
        places = zip(rows.tolist(), columns.tolist(), strict=True)
        moving = self.blank or flashing or any(self._is_new(picture, *place) for place in places)
        if self.blank:  # forget the old scene, or fading back into it would pass for a loop
            self._pictures, self._shown = [], {}
        self._pictures.append(picture)
        return moving

    def _is_new(self, picture: "NDArray[uint64]", row: int, column: int) -> bool:
        shown, known = self._shown.get((row, column), (set(), 0))
        shown.update(earlier[row, :, column].tobytes() for earlier in self._pictures[known:])
        self._shown[row, column] = shown, len(self._pictures)
        return picture[row, :, column].tobytes() not in shown

    def _is_blank(self) -> bool:
        """Return True if every pixel equals the next."""
        return self.pixels.startswith(memoryview(self.pixels)[self._pixel_bytes :])

    def _tiled(self) -> "NDArray[uint64]":
        """Return the frame indexed by tile row, line within the tile, tile column, and eight-byte word."""
        import numpy  # late, since code that reads runs imports this module for Timing

        shape = (self._height // TILE, TILE, self._width // TILE, -1)
        return numpy.frombuffer(self.pixels, numpy.uint64).reshape(shape)


@dataclass(frozen=True)
class Timing:
    """The lengths, in frames, that a protocol gives to a press. There are about 60 frames a second."""

    boot_frames: int  # from power-on, before the first settle
    hold_frames: int
    wait_frames: int  # how long the `wait` button lasts
    look_every: int
    rest_frames: int  # a picture that shows nothing new for this long is at rest
    settle_limit: int  # the longest settle, counted from the release
    fixed_wait: int | None  # replaces the settle rule


def timing_of(rules: "Rules") -> Timing:
    """Return the timing that a protocol's rules set."""
    return Timing(**{field.name: getattr(rules, field.name) for field in fields(Timing)})


class Pad:
    """A controller that presses a console's buttons and waits for the picture to rest.

    It raises Stop if the emulator hangs, after which the console can only be closed.

    `on_look` is called every `look_every` frames, on another thread, and must leave the console as it is.
    `while_waiting`, if set, is called while a press is overdue, and may raise to give it up sooner.
    """

    def __init__(self, console: Console, timing: Timing, on_look: Callable[[], None] | None = None) -> None:
        self.buttons = (*console.buttons, WAIT)
        self.frames = 0
        self.console = console
        self.while_waiting: Callable[[], None] | None = None
        self._timing = timing
        self._on_look = on_look
        self._size = console.screen().size

    def power_on(self, idle_frames: int) -> None:
        """Run the boot frames and `idle_frames` more, then wait for the picture to rest."""
        for frames in pieces(self._timing.boot_frames + idle_frames, IDLE_LOOKS * self._timing.look_every):
            watched(partial(self._run, frames), self.while_waiting)
        watched(partial(self._settle, before=None), self.while_waiting)

    def press(self, button: str) -> None:
        """Hold a button, release it, and wait for the picture to rest."""
        if button not in self.buttons:
            raise ValueError(f"This console has no button {button!r}.")
        watched(partial(self._press, button), self.while_waiting)

    def screen(self) -> Image:
        """Return the last frame in RGB, at native size."""
        return self.console.screen()

    def _press(self, button: str) -> None:
        self.console.align()
        before = None if button in DIRECTIONS else self.console.pixels()
        if button == WAIT:
            self._run(self._timing.wait_frames)
        else:
            self._run(self._timing.hold_frames, button)
        self._settle(before)

    def _run(self, frames: int, held: str | None = None) -> None:
        # Each step draws its last frame, so the steps must be the same with or without a listener.
        for step in pieces(frames, self._timing.look_every):
            self.console.run(step, held)
            self.frames += step
            if self._on_look:
                self._on_look()

    def _settle(self, before: bytes | None) -> None:
        """Run until the picture rests. `before` is the picture before a press that may start a scene."""
        timing = self._timing
        if timing.fixed_wait is not None:
            self._run(timing.fixed_wait)
            return
        watch = Watch(self.console.pixels(), self._size)
        in_scene = False
        quiet = 0
        for step in pieces(timing.settle_limit, timing.look_every):
            self._run(step)
            quiet = 0 if watch.moved(self.console.pixels()) else quiet + step
            in_scene |= watch.blank or before not in (None, watch.pixels)
            if quiet >= timing.rest_frames * (SCENE_RESTS if in_scene else 1):
                return
