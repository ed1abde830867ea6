"""Measures whether a run of 20,000 turns slows or grows, and how soon the commands answer."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from benchmarks.workload import MODEL, VHARNESS, Figure, Player, ratio, serving, single_presses
from harness.runlog.files import seconds
from harness.runlog.run import Run

EARLY, LATE = 2000, 20_000
QUIET: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def figures(folder: Path) -> Iterator[Figure]:
    """Play the long run, and yield its late speed and memory and the time to resume it."""
    run = folder / "long"
    memory = _play(run)
    ended = {event["turn"]: seconds(event) for event in Run(run).events("turn")}
    lap = len(single_presses())  # so that both spans hold the same presses
    early, late = (1000 * (ended[turn] - ended[turn - lap]) / lap for turn in (EARLY, LATE))
    yield ratio(f"Time a turn at turn {LATE:,}, against {EARLY:,}", late, early, "ms", 1.1)
    grown = ratio(f"Memory at turn {LATE:,}, against {EARLY:,}", memory[LATE], memory[EARLY], "MB", 1.1)
    yield Figure(
        grown.name, grown.measured, grown.baseline, "1.1 times, 500 MB", grown.holds and memory[LATE] < 500
    )

    fresh = median(_to_first_request("run", "--model", MODEL, "--out", folder / f"new-{i}") for i in range(3))
    resumed = median(_to_first_request("resume", run, "--max-turns", "none") for _ in range(3))
    yield _longer(f"`resume` of {LATE:,} turns, to its first request", resumed, fresh, 3)


def reader_figures(run: Path) -> Iterator[Figure]:
    """Yield how long the reading commands take on `run`, which has 2,000 turns."""
    python = _median_seconds(sys.executable, "-c", "pass")
    commands: dict[str, list[str | Path]] = {
        "--help": ["--help"],
        "show": ["show", run],
        "notes diff": ["notes", "diff", f"{run}@v1", run],
    }
    for name, arguments in commands.items():
        yield _longer(f"`{name}`", _median_seconds(VHARNESS, *arguments), python, 0.4)


def _play(run: Path) -> dict[int, float]:
    """Play the long run, and return the process's resident megabytes at the early and the late turn."""
    player = Player(single_presses())
    memory: dict[int, float] = {}

    def answer(seen: Any) -> Any:
        if player.played + 1 in (EARLY, LATE):
            memory[player.played + 1] = process.memory_info().rss / 1e6
        return player(seen)

    with serving(answer):
        process = psutil.Popen(
            [VHARNESS, "run", "--model", MODEL, "--max-turns", str(LATE), "--out", run], **QUIET
        )
        if process.wait():
            raise SystemExit(f"The long run stopped early. See `vharness show {run}`.")
    return memory


def _to_first_request(*arguments: str | Path) -> float:
    """Return the seconds from starting a command to its first request, at which it is killed."""
    arrivals = []

    def answer(seen: Any) -> None:
        arrivals.append(time.perf_counter())
        process.kill()

    with serving(answer):
        started = time.perf_counter()
        process = subprocess.Popen([VHARNESS, *arguments], **QUIET)
        process.wait()
    return arrivals[0] - started


def _median_seconds(*command: str | Path) -> float:
    def once() -> float:
        started = time.perf_counter()
        subprocess.run(command, check=True, **QUIET)
        return time.perf_counter() - started

    return median(once() for _ in range(9))


def _longer(name: str, measured: float, baseline: float, at_most: float) -> Figure:
    """Return a figure whose target is at most so many seconds over its baseline."""
    more = measured - baseline
    return Figure(
        name,
        f"{measured:.2f} s, {more:.2f} s more",
        f"{baseline:.2f} s",
        f"{at_most} s more",
        more <= at_most,
    )
