"""Measures the explorer on Errand, through the ordinary loop: turns to the badge, and presses against par.

It was tuned on seeds 0 to 9, so the default is ten others.
"""

import argparse
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness.backends.solver.backend import par
from harness.config import Config
from harness.games.scorecard import par_of
from harness.runlog.run import Run
from harness.session.start import new_run


@dataclass(frozen=True)
class Game:
    seed: int
    stop: str
    turns: int
    presses: int
    par: int
    cpu_seconds: float
    folder_bytes: int


def play(seed: int, max_turns: int) -> Game:
    with tempfile.TemporaryDirectory() as scratch:
        folder, began = Path(scratch) / "run", time.process_time()
        with new_run(Config(model="explorer", seed=seed, max_turns=max_turns), out=folder) as session:
            stop, totals = session.play(), session.loop.totals
        cpu_seconds = time.process_time() - began
        size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        seed_par = par_of(Run(folder), par, lambda _: None)["par"]
    return Game(seed, stop.reason, totals.turns, totals.presses, seed_par, cpu_seconds, size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(100, 110))
    parser.add_argument("--max-turns", type=int, default=8000)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()

    print("| Seed | Stop | Turns | Presses | Par | Times par | CPU ms a turn | Folder MB |")
    print("| --- " * 8 + "|")
    finished = []
    with ProcessPoolExecutor(options.jobs) as pool:
        for game in pool.map(partial(play, max_turns=options.max_turns), options.seeds):
            print(
                f"| {game.seed} | {game.stop} | {game.turns:,} | {game.presses:,} | {game.par} "
                f"| {game.presses / game.par:.1f} | {1000 * game.cpu_seconds / game.turns:.0f} "
                f"| {game.folder_bytes / 1e6:.0f} |",
                flush=True,
            )
            finished += [game] * (game.stop == "goal")
    print(f"\nFinished {len(finished)} of {len(options.seeds)} within {options.max_turns:,} turns.")
    if finished:
        turns = statistics.median(game.turns for game in finished)
        ratio = statistics.median(game.presses / game.par for game in finished)
        print(f"Their medians: {turns:,.0f} turns, and {ratio:.1f} times par.")


if __name__ == "__main__":
    main()
