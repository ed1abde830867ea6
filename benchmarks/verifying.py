"""Times `verify` of one long run on one core and on all of them, beside another install's if one is named.

Run it from the checkout, on an idle machine: python -m benchmarks.verifying [OTHER/bin/vharness]
"""

import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

VHARNESS = str(Path(sys.executable).with_name("vharness"))
GAMES = {"errand": 600, "testcard-gba": 150}  # turns of five presses each
REPEATS = 3


def seconds(*command: str | Path) -> float:
    began = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began


def main(scratch: Path, other: str | None) -> None:
    for rom, turns in GAMES.items():
        run, bare = scratch / rom, scratch / f"{rom}-without-checkpoints"
        seconds(
            other or VHARNESS, "run", "--model=random", f"--rom={rom}", f"--max-turns={turns}", "--out", run
        )
        shutil.copytree(run, bare, ignore=shutil.ignore_patterns("checkpoints"))
        jobs = {"every core": (VHARNESS, run), "one core": (VHARNESS, bare)}
        jobs |= {"the other install": (other, run)} if other else {}
        rounds = [[seconds(tool, "verify", folder) for tool, folder in jobs.values()] for _ in range(REPEATS)]
        medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
        for name, median in zip(jobs, medians, strict=True):
            print(f"{rom}, {turns:,} turns, {name}: {median:.1f} s ({median / medians[0]:.2f} times)")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder), sys.argv[1] if sys.argv[1:] else None)
