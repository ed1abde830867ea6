"""Turns a button into frames: hold it, let go, and wait until the picture comes to rest.

Frozen protocols depend on every frame counted here. A different rule needs a new `Timing` field whose
absence means this one.
"""

from collections.abc import Callable
from dataclasses import dataclass

from PIL.Image import Image

from harness.consoles.base import Console

WAIT = "wait"
# A picture that keeps moving through what it has already shown must do so for this many rests.
LOOP_RESTS = 4
# Squares of this many pixels are judged one by one: water and flowers each loop long before the whole does.
TILE = 8


@dataclass(frozen=True)
class Timing:
    """All in frames, of which there are about 60 a second."""

    boot_frames: int  # from power-on, before the first settle
    hold_frames: int
    wait_frames: int  # how long the `wait` button lasts
    look_every: int
    rest_frames: int  # a picture unchanged for this long is at rest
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
        self._settle()

    def press(self, button: str) -> None:
        if button not in self.buttons:
            raise ValueError(f"This console has no button {button!r}.")
        if button == WAIT:
            self._run(self._timing.wait_frames)
        else:
            self._run(self._timing.hold_frames, button)
        self._settle()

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

    def _settle(self) -> None:
        timing = self._timing
        if timing.fixed_wait is not None:
            self._run(timing.fixed_wait)
            return
        watch = _Watch(self._console)
        for waited in range(0, timing.settle_limit, timing.look_every):
            step = min(timing.look_every, timing.settle_limit - waited)
            self._run(step)
            watch.look(step)
            if watch.still_for >= timing.rest_frames or watch.familiar_for >= LOOP_RESTS * timing.rest_frames:
                return


class _Watch:
    """For how many frames the picture has not changed, and for how many it has shown nothing new."""

    def __init__(self, console: Console) -> None:
        self.still_for = 0
        self.familiar_for = 0
        self._console = console
        self._pixels = console.pixels()
        self._seen: set[tuple[int, bytes]] = set()
        self._blank = False
        self._take_in()

    def look(self, frames_passed: int) -> None:
        pixels = self._console.pixels()
        changed = pixels != self._pixels
        self._pixels = pixels
        new = changed and self._take_in()
        self.still_for = 0 if self._blank or changed else self.still_for + frames_passed
        self.familiar_for = 0 if self._blank or new else self.familiar_for + frames_passed

    def _take_in(self) -> bool:
        """Remembers the screen, and says whether any tile of it is new in its place."""
        screen = self._console.screen()
        self._blank = screen.getcolors(maxcolors=1) is not None
        if self._blank:
            # A scene is changing. Forget the old one, or fading back into it would pass for a loop.
            self._seen.clear()
            return False
        known = len(self._seen)
        self._seen.update(enumerate(_tiles(screen)))
        return len(self._seen) > known


def _tiles(screen: Image) -> list[bytes]:
    import numpy

    rows = numpy.frombuffer(screen.tobytes(), f"V{3 * TILE}").reshape(-1, TILE, screen.width // TILE)
    tiles: list[bytes] = rows.swapaxes(1, 2).ravel().view(f"V{3 * TILE * TILE}").tolist()
    return tiles
