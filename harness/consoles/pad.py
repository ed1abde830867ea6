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
# Novelty is judged in this many horizontal strips, each on its own.
STRIPS = 16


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
        watch = _Watch(self._console.pixels())
        for waited in range(0, timing.settle_limit, timing.look_every):
            step = min(timing.look_every, timing.settle_limit - waited)
            self._run(step)
            watch.look(self._console.pixels(), step)
            if watch.still_for >= timing.rest_frames or watch.familiar_for >= LOOP_RESTS * timing.rest_frames:
                return


class _Watch:
    """For how many frames the picture has not changed, and for how many it has shown nothing new."""

    def __init__(self, pixels: bytes) -> None:
        self.still_for = 0
        self.familiar_for = 0
        self._last = pixels
        self._seen = _parts(pixels)

    def look(self, pixels: bytes, frames_passed: int) -> None:
        if _is_blank(pixels):
            # A scene is changing. Forget the old one, or fading back into it would pass for a loop.
            self.still_for = self.familiar_for = 0
            self._seen.clear()
        elif pixels == self._last:
            self.still_for += frames_passed
            self.familiar_for += frames_passed
        else:
            parts = _parts(pixels)
            self.still_for = 0
            self.familiar_for = self.familiar_for + frames_passed if parts <= self._seen else 0
            self._seen |= parts
        self._last = pixels


def _is_blank(pixels: bytes) -> bool:
    return pixels == pixels[:4] * (len(pixels) // 4)


def _parts(pixels: bytes) -> set[tuple[int, bytes]]:
    size = len(pixels) // STRIPS
    return {(start, pixels[start : start + size]) for start in range(0, len(pixels), size)}
