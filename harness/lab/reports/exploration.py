"""Measures a run by its screenshots alone, so that runs of a game with no referee can be compared."""

from dataclasses import dataclass

from harness.runlog.run import Run
from harness.runlog.stalls import Stall, StallDetector


@dataclass(frozen=True)
class Exploration:
    """A record of the new screen content that a run found, and of where it found next to none."""

    new_blocks: dict[int, int]  # by turn: the blocks of the screen seen for the first time up to then
    stalls: list[Stall]

    def explored(self, cap: int) -> int:
        """Return how many different blocks of the screen the run had seen by turn `cap`."""
        return max((count for turn, count in self.new_blocks.items() if turn <= cap), default=0)

    def stalled_share(self, cap: int) -> float:
        """Return the share of the turns played up to `cap` that lay within a stall."""
        played = min(cap, max(self.new_blocks, default=0))
        stalled = sum(max(0, min(stall.last_turn, played) - stall.first_turn + 1) for stall in self.stalls)
        return stalled / max(played, 1)


def exploration_of(run: Run) -> Exploration | None:
    """Return the run's exploration, ignoring any referee. Return None if it has lost or lacks pictures."""
    frames, new_blocks, unseen = run.frames(), {}, 0
    detector = StallDetector(frames)
    for event in run.events("turn"):
        if event["frame"] and not frames.has(event["frame"]):
            return None
        unseen += not event["frame"]
        detector.add(event | {"referee": {}})
        new_blocks[event["turn"]] = detector.new_blocks
    # The screen after an imported run's last turn is seldom known.
    return None if unseen > 1 else Exploration(new_blocks, detector.stalls)
