"""How well `explored` ranks Errand runs whose milestones are known: python -m benchmarks.exploration [SEEDS]

Each player presses what the solver would with some chance, and otherwise a random button. The referee's
milestones are set against the new blocks of the screen, which are counted with no referee.
"""

import itertools
import random
import sys
from pathlib import Path

from scipy import stats

from harness.backends.solver.pilot import Pilot
from harness.games.errand.adapter import Errand
from harness.games.referee import Record, Referee
from harness.games.scorecard import TIMING
from harness.runlog.frames import FrameStore
from harness.runlog.stalls import StallDetector

SKILLS = (0, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 1)
TURNS, PRESSES_A_TURN = 150, 5
BUTTONS = ("up", "down", "left", "right", "a", "b", "start")


def play(seed: int, skill: float) -> tuple[int, int]:
    """Return the milestones that one run earned, and the blocks that it explored."""
    chance, frames = random.Random(f"{seed} {skill}"), FrameStore(Path("never written"))
    detector = StallDetector(frames)
    with Pilot.switch_on(seed, TIMING) as pilot:
        referee = Referee(Errand(), pilot.console.read, Record(), lambda: 0)
        for turn in range(1, TURNS + 1):
            for _ in range(PRESSES_A_TURN):
                pilot.press_next() if chance.random() < skill else pilot.pad.press(chance.choice(BUTTONS))
                referee.look()
            frame = frames.keep(pilot.pad.screen())
            detector.add({"type": "turn", "turn": turn, "buttons": [], "frame": frame, "totals": {}})
    return len(referee.record.latched), detector.new_blocks


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
    worlds = [[play(seed, skill) for skill in SKILLS] for seed in seeds]
    for seed, runs in zip(seeds, worlds, strict=True):
        print(f"Seed {seed}, milestones/blocks by skill:", *(f"{earned}/{blocks}" for earned, blocks in runs))
    pairs = [(a, b) for runs in worlds for a, b in itertools.combinations(sorted(runs), 2) if a[0] < b[0]]
    right = sum(a[1] < b[1] for a, b in pairs)
    print(f"Pairs on one world, with different milestones, in the right order: {right} of {len(pairs)}")
    print(
        f"Spearman's correlation over all runs: {stats.spearmanr([*itertools.chain(*worlds)]).statistic:.2f}"
    )
