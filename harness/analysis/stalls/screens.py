"""How much of a screenshot is new, for a game with no referee."""

from typing import TYPE_CHECKING, NamedTuple

from harness.errors import HarnessError

if TYPE_CHECKING:
    from harness.runlog.frames import FrameStore

# The size of a step in most games, so that known ground gives known blocks wherever it lies on screen.
BLOCK = 16
# A blinking arrow, a clock or a passer-by changes no more blocks than this.
FLICKER = 3
# What a new screen counts as when its picture is not at hand.
BLOCKS_IF_UNSEEN = 4


class Novelty(NamedTuple):
    new_blocks: int
    repeats: bool  # it was seen before, or is all but the same as the last


class Screens:
    def __init__(self, frames: "FrameStore | None") -> None:
        self._frames = frames
        self._seen: set[str] = set()
        self._blocks: set[int] = set()
        self._last: list[int] = []

    def is_new(self, frame: str) -> bool:
        """Asking makes it a known one."""
        known = frame in self._seen
        self._seen.add(frame)
        return not known

    def look_at(self, frame: str) -> Novelty:
        if not self.is_new(frame):
            return Novelty(0, True)
        blocks = self._blocks_of(frame)
        if not blocks:
            return Novelty(BLOCKS_IF_UNSEEN, False)
        changed = len(blocks) - sum(map(int.__eq__, blocks, self._last))
        new = set(blocks) - self._blocks
        self._blocks |= new
        self._last = blocks
        return Novelty(len(new), changed <= FLICKER)

    def _blocks_of(self, frame: str) -> list[int]:
        if self._frames is None:
            return []
        import numpy

        try:
            pixels = numpy.asarray(self._frames.get(frame).convert("RGB"))
        except HarnessError:
            return []
        rows, columns = pixels.shape[0] // BLOCK, pixels.shape[1] // BLOCK
        grid = pixels[: rows * BLOCK, : columns * BLOCK].reshape(rows, BLOCK, columns, BLOCK * 3)
        return [hash(block.tobytes()) for block in grid.swapaxes(1, 2).reshape(-1, BLOCK * BLOCK * 3)]
