"""Sixteen runs at once against a server that takes 5 s a reply, beside one run."""

import json
import signal
import subprocess
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.workload import MODEL, VHARNESS, Figure, Player, serving, solver_turns
from harness.runlog.files import seconds
from harness.runlog.run import Run, find_run_folders

RUNS = 16
REPLY_SECONDS = 5
MEASURED_SECONDS = 60
START_SECONDS = 300


def figures(folder: Path) -> Iterator[Figure]:
    one, many = (_turns_a_minute(folder, runs) for runs in (1, RUNS))
    measured = f"{many:.0f} turns a minute, {many / one:.1f} times"
    yield Figure(f"{RUNS} runs at once", measured, f"{one:.1f} turns a minute", "14 times", many / one >= 14)


def _turns_a_minute(folder: Path, runs: int) -> float:
    def answer(seen: Any) -> Any:
        player = Player(solver_turns())
        player.played = seen.turn - 1
        return replace(player(seen), delay=REPLY_SECONDS)

    suite, out = folder / f"many-{runs}.yaml", folder / f"many-{runs}"
    suite.write_text(
        json.dumps({"models": [{"model": MODEL}], "seeds": runs, "max_turns": 999, "max_per_provider": runs})
    )
    solver_turns()
    with serving(answer):
        command = [VHARNESS, "suite", str(suite), "--out", str(out), "--jobs", str(runs)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            deadline = time.monotonic() + START_SECONDS
            while (
                sum(map(bool, _turn_times(out))) < runs
                and process.poll() is None
                and time.monotonic() < deadline
            ):
                time.sleep(1)
            started = time.time()
            time.sleep(MEASURED_SECONDS)
            process.send_signal(signal.SIGINT)
    spans = [[t for t in times if started <= t <= started + MEASURED_SECONDS] for times in _turn_times(out)]
    return sum(60 * (len(span) - 1) / (span[-1] - span[0]) for span in spans if len(span) > 1)


def _turn_times(out: Path) -> list[list[float]]:
    return [[seconds(event) for event in Run(run).events("turn")] for run in find_run_folders(out)]
