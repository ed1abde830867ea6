"""Measures how much of each labelled stretch of the real runs, and of good play, is marked as a stall.

Run it from the checkout, with VHARNESS_TEST_DATA set: python -m benchmarks.stalls
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import harness
from harness.runlog.run import Run
from tests.lab.importers import real_runs
from tests.lab.importers.real_runs import (
    ERRAND,
    FIRERED,
    STUCK,
    find_stalls,
    real_run,
    share_stalled,
    stalls_without_referee,
)

# Model-labelled, from the logs and the pictures.
STRETCHES = {
    STUCK: [("stalled", 150, 3152), ("progress", 1, 100)],
    FIRERED: [("stalled", 850, 1100), ("progress", 1, 500), ("progress", 1350, 1600)],
}
GOOD_PLAYERS = {"solver": "errand", "scribe": "ledger"}
SEEDS = (3, 4)


def print_good_play(name: str, run: Run) -> None:
    counts = len(find_stalls(run)), len(stalls_without_referee(run))
    print(f"{name}: {counts[0]} stalls with the referee, {counts[1]} without")


def main(scratch: Path) -> None:
    for name, stretches in STRETCHES.items():
        run, began = real_run(name, scratch), time.process_time()
        stalls = find_stalls(run)
        print(
            f"{name}: {[(s.first_turn, s.last_turn) for s in stalls]} in {time.process_time() - began:.1f} s"
        )
        for label, first, last in stretches:
            print(f"  {label}, turns {first}-{last}: {share_stalled(stalls, first, last):.0%} marked")
    print_good_play(ERRAND, real_run(ERRAND, scratch))
    for player, rom in GOOD_PLAYERS.items():
        for seed in SEEDS:
            played = harness.run(model=player, rom=rom, seed=seed, out=scratch / f"{player}-{seed}")
            print_good_play(f"{player}, seed {seed}", played)


if __name__ == "__main__":
    if not real_runs.HAVE_REAL_RUNS:
        raise SystemExit(f"First {real_runs.WHERE}.")
    with TemporaryDirectory() as folder:
        main(Path(folder))
