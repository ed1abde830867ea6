"""What a suite costs to start, and how many hosted runs one machine keeps going. It needs Linux.

python -m benchmarks.many_runs [--runs N] [--vharness PROGRAM]
"""

import contextlib
import json
import resource
import signal
import subprocess
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import psutil

from benchmarks.workload import MODEL, VHARNESS, Figure, Player, serving, solver_turns

SHORT_RUNS, SHORT_TURNS = 16, 3
MANY_RUNS, REPLY_SECONDS = 128, 5
MEASURED_SECONDS, START_SECONDS = 30, 300


def figures(folder: Path, runs: int = MANY_RUNS, program: str = VHARNESS) -> Iterator[Figure]:
    """Yield the figures for a short suite, and for `runs` at once beside one."""
    solver_turns()
    seconds, mebibytes = _short_suite(folder, program)
    name, holds = f"{SHORT_RUNS} hosted runs of {SHORT_TURNS} turns", seconds <= 25 and mebibytes <= 1300
    yield Figure(name, f"{seconds:.1f} CPU s, {mebibytes:,.0f} MiB", "", "25 s, 1,300 MiB", holds)
    (one, _), (many, mebibytes) = (_turns_a_minute(folder, count, program) for count in (1, runs))
    measured = f"{many:,.0f} turns a minute, {many / one:.1f} times, in {mebibytes / 1024:.1f} GiB"
    holds = many / one >= 100 and mebibytes <= 10_000 / 1.024**2
    name, baseline = f"{runs} runs at once, at {REPLY_SECONDS} s a reply", f"{one:.1f} turns a minute"
    yield Figure(name, measured, baseline, "100 times, in 10 GB", holds if runs == MANY_RUNS else None)


def _short_suite(folder: Path, program: str) -> tuple[float, float]:
    """Return a suite's CPU seconds, and its memory while every run waits for its last reply."""
    sizes: list[float] = []
    last_turn = threading.Barrier(SHORT_RUNS, lambda: sizes.append(_mebibytes(suite)), START_SECONDS)

    def answer(seen: Any) -> Any:
        if seen.turn == SHORT_TURNS:
            last_turn.wait()
        return _reply(seen)

    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with serving(answer), _suite(folder / "short", SHORT_RUNS, SHORT_TURNS, program) as suite:
        if suite.wait():
            raise SystemExit("The suite failed.")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, sizes[0]


def _turns_a_minute(folder: Path, runs: int, program: str) -> tuple[float, float]:
    """Return the turns a minute of all runs together once each has begun, and their memory at the end."""
    requests: list[tuple[float, int]] = []  # when each came, and its turn

    def answer(seen: Any) -> Any:
        requests.append((time.monotonic(), seen.turn))
        return replace(_reply(seen), delay=REPLY_SECONDS)

    with serving(answer), _suite(folder / f"many-{runs}", runs, 999, program) as suite:
        deadline = time.monotonic() + START_SECONDS
        while sum(turn == 2 for _, turn in requests) < runs:
            if suite.poll() is not None or time.monotonic() > deadline:
                raise SystemExit("The runs did not all start.")
            time.sleep(0.2)
        started = time.monotonic()
        time.sleep(MEASURED_SECONDS)
        # Each run makes one request a turn, so `runs` requests later every run has played a turn more.
        times = [at for at, _ in requests if at >= started]
        mebibytes = _mebibytes(suite)
    if len(times) <= runs:
        return 60 * len(times) / MEASURED_SECONDS, mebibytes
    rounds = [later - earlier for earlier, later in zip(times, times[runs:], strict=False)]
    return 60 * runs * len(rounds) / sum(rounds), mebibytes


def _reply(seen: Any) -> Any:
    player = Player(solver_turns())
    player.played = seen.turn - 1
    return player(seen)


@contextlib.contextmanager
def _suite(out: Path, runs: int, turns: int, program: str) -> Iterator["subprocess.Popen[bytes]"]:
    """Play all the runs at once within the block, and then interrupt any that are left."""
    keys = {"models": [{"model": MODEL}], "seeds": runs, "max_turns": turns, "max_per_provider": runs}
    (file := out.with_suffix(".yaml")).write_text(json.dumps(keys))
    command = [program, "suite", str(file), "--out", str(out), "--jobs", str(runs), "--json"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as suite:
        try:
            yield suite
        finally:
            suite.send_signal(signal.SIGINT)


def _mebibytes(suite: "subprocess.Popen[bytes]") -> float:
    """Return the proportional set size of a suite and all its processes, so shared pages count once."""
    top = psutil.Process(suite.pid)
    family = (one for one in (top, *top.children(recursive=True)) if one.status() != psutil.STATUS_ZOMBIE)
    return float(sum(one.memory_full_info().pss for one in family) / 2**20)


@click.command()
@click.option("--runs", default=MANY_RUNS, help="How many to play at once.")
@click.option("--vharness", "program", default=VHARNESS, help="Another install's command, to compare with.")
def main(runs: int, program: str) -> None:
    """Print the figures. Use an idle machine."""
    with TemporaryDirectory() as folder:
        for figure in figures(Path(folder), runs, program):
            click.echo(f"{figure.name}: {figure.measured}")


if __name__ == "__main__":
    main()
