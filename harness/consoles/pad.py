"""Turns a button into frames: hold it, let go, and wait until the picture comes to rest.

Frozen protocols depend on every frame counted here. A different rule needs a new `Timing` field whose
absence means this one.
"""

from collections.abc import Callable
from dataclasses import dataclass

from PIL.Image import Image

from harness.consoles.base import Console

WAIT = "wait"
DIRECTIONS = ("up", "down", "left", "right")
# A scene follows a blank screen, or any button but a direction that changes the picture. Scenes pause, for a
# jingle or between two lines, so one is over only after this many rests in a row.
SCENE_RESTS = 5
# Squares of this many pixels are judged one by one: water and flowers each loop long before the whole does.
TILE = 8


@dataclass(frozen=True)
class Timing:
    """All in frames, of which there are about 60 a second."""

    boot_frames: int  # from power-on, before the first settle
    hold_frames: int
    wait_frames: int  # how long the `wait` button lasts
    look_every: int
    rest_frames: int  # a picture that shows nothing new for this long is at rest
    settle_limit: int  # the longest settle, counted from the release
    fixed_wait: int | None  # replaces the settle rule


class Pad:
    """`on_look` is called every `look_every` frames, and must leave the console as it is."""

    def __init__(self, console: Console, timing: Timing, on_look: Callable[[], None] | None = None) -> None:
        self.buttons = (*console.buttons, WAIT)
        self.frames = 0
        self._console = console
        self._timing = timing
        self._on_look = on_look

    def power_on(self, idle_frames: int) -> None:
        self._run(self._timing.boot_frames + idle_frames)
        self._settle(before=None)

    def press(self, button: str) -> None:
        if button not in self.buttons:
            raise ValueError(f"This console has no button {button!r}.")
        before = None if button in DIRECTIONS else self._console.pixels()
        if button == WAIT:
            self._run(self._timing.wait_frames)
        else:
            self._run(self._timing.hold_frames, button)
        self._settle(before)

    def screen(self) -> Image:
        return self._console.screen()

    def _run(self, frames: int, held: str | None = None) -> None:
        # The same steps with or without a listener, since each step draws its last frame.
        for done in range(0, frames, self._timing.look_every):
            step = min(self._timing.look_every, frames - done)
            self._console.run(step, held)
            self.frames += step
            if self._on_look:
                self._on_look()

    def _settle(self, before: bytes | None) -> None:
        """`before` is the picture before a press that may start a scene."""
        timing = self._timing
        if timing.fixed_wait is not None:
            self._run(timing.fixed_wait)
            return
        watch = _Watch(self._console)
        in_scene = False
        quiet = 0
        for waited in range(0, timing.settle_limit, timing.look_every):
            step = min(timing.look_every, timing.settle_limit - waited)
            self._run(step)
            quiet = 0 if watch.moved() else quiet + step
            in_scene |= watch.blank or before not in (None, watch.pixels)
            if quiet >= timing.rest_frames * (SCENE_RESTS if in_scene else 1):
                return


class _Watch:
    """What the screen has shown since the release, and not before it: a sentence may be retyped."""

    def __init__(self, console: Console) -> None:
        screen = console.screen()
        self.pixels = console.pixels()
        self.blank = _is_blank(screen)
        self._console = console
        self._tiles = _tiles(screen)
        self._seen = set(self._tiles)
        self._swept = False  # whether most tiles changed at the last look

    def moved(self) -> bool:
        """Looks again. The game is moving if the screen is blank, flashes, or has a tile new to its place."""
        pixels = self._console.pixels()
        if pixels == self.pixels:
            self._swept = False
            return self.blank
        screen = self._console.screen()
        tiles = _tiles(screen)
        new = not tiles <= self._seen
        swept = 2 * len(tiles - self._tiles) > len(tiles)
        flashing = swept and self._swept
        self.pixels, self.blank, self._tiles, self._swept = pixels, _is_blank(screen), tiles, swept
        if self.blank:
            self._seen.clear()  # or fading back into the same room would pass for a loop
        self._seen |= tiles
        return self.blank or flashing or new


def _is_blank(screen: Image) -> bool:
    return screen.getcolors(maxcolors=1) is not None


def _tiles(screen: Image) -> set[tuple[int, bytes]]:
    """Each tile's place, with its pixels."""
    import numpy

    rows = numpy.frombuffer(screen.tobytes(), f"V{3 * TILE}").reshape(-1, TILE, screen.width // TILE)
    return set(enumerate(rows.swapaxes(1, 2).ravel().view(f"V{3 * TILE * TILE}").tolist()))
