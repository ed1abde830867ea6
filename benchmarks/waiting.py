"""Times a run's exit after its last reply, and a suite's dry run, beside another install's if one is named.

Run it from the checkout, on an idle machine: python -m benchmarks.waiting [OTHER/bin/vharness]
"""

import os
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.verifying import REPEATS, seconds
from benchmarks.workload import MODEL, VHARNESS, Player, serving


def waits(tool: str, folder: Path) -> tuple[float, float]:
    """Return the seconds from a short run's last reply to its exit, and those of the dry run."""
    player, replied = Player([["a"]]), []

    def answer(seen: Any) -> Any:
        replied.append(time.perf_counter())
        return player(seen)

    with serving(answer):
        seconds(tool, "run", "--model", MODEL, "--max-turns=2", "--out", folder / "run")
        exiting = time.perf_counter() - replied[-1]
        return exiting, seconds(tool, "suite", "memory.yaml", "--dry-run", "--out", folder / "suite")


def main(scratch: Path, tools: list[str]) -> None:
    os.chdir(scratch)  # so that each install reads its own bundled suite
    rounds = [[waits(tool, scratch / f"{i}-{j}") for j, tool in enumerate(tools)] for i in range(REPEATS)]
    for tool, times in zip(tools, zip(*rounds, strict=True), strict=True):
        exiting, dry_run = map(statistics.median, zip(*times, strict=True))
        print(f"{tool}: {exiting:.2f} s from the last reply to exit, {dry_run:.1f} s for the dry run")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder), [VHARNESS, *sys.argv[1:]])
