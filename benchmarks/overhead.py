"""Measures what the harness adds to a turn, to a replay and to the disk."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import bare
from benchmarks.workload import MODEL, Figure, Player, Turns, ratio, serving, single_presses, solver_turns
from harness.backends.hosted.http import install_client
from harness.config import Config
from harness.runlog.run import Run
from harness.session.start import new_run
from harness.session.verify import verify_run

REPEATS = 3
SINGLE_PRESS_TURNS = 300
GBA_TURNS = 61


class Round(NamedTuple):
    """The seconds that one workload took in the harness, and in its libraries alone."""

    play: float
    verify: float
    litellm: float
    emulator: float  # drawing every frame
    lazy_emulator: float  # drawing only those that the harness looks at


def figures(folder: Path, gba_rom: str) -> Iterator[Figure]:
    """Yield the time and the bytes that a turn costs, beside the bare emulator and litellm."""
    workloads = {
        "Errand": ("errand", solver_turns()),
        "Errand, one press a turn": ("errand", single_presses()[:SINGLE_PRESS_TURNS]),
        "GBA": (gba_rom, solver_turns()[:GBA_TURNS]),
    }
    for label, (rom, turns) in workloads.items():
        # Interleaved, so that a slow spell of the machine falls on both sides.
        rounds = [_round(folder / f"{label} {i}", rom, turns) for i in range(REPEATS)]
        ms = Round(*(1000 * median(times) / len(turns) for times in zip(*rounds, strict=True)))
        yield ratio(f"Time a turn: {label}", ms.play, ms.emulator + ms.litellm, "ms", 1.3)
        if label == "Errand":
            yield ratio(
                "The same, against the lazy floor", ms.play, ms.lazy_emulator + ms.litellm, "ms", None
            )
        if "one press" not in label:
            yield ratio(f"`verify` a turn: {label}", ms.verify, ms.emulator, "ms", 1.5)
        if label == "Errand":
            yield ratio("The same, against the lazy floor", ms.verify, ms.lazy_emulator, "ms", None)
    size = _bytes_beyond_replies(Run(folder / "Errand 0")) / len(solver_turns())
    yield Figure("File bytes a turn beyond the replies", f"{size / 1000:.1f} kB", "", "6 kB", size < 6000)


def _round(folder: Path, rom: str, turns: Turns) -> Round:
    """Play and verify a workload once, and time the same work without the harness."""
    install_client.cache_clear()
    with serving(Player(turns), keep=True) as served:
        with new_run(Config(model=MODEL, rom=rom, max_turns=len(turns)), out=folder) as session:
            started = time.perf_counter()
            session.play()
            play = time.perf_counter() - started - served.seconds
        bodies = [seen.body for seen in served.server.requests]
        served.server.play(Player(turns))
        served.seconds = 0
        litellm = bare.litellm_seconds(MODEL, bodies) - served.seconds
    cartridge, steps = bare.steps_of(Run(folder))
    lazy = bare.emulator_seconds(cartridge, steps)
    full = (
        lazy
        if cartridge.console == "gba"
        else bare.emulator_seconds(cartridge, bare.drawing_every_frame(steps))
    )
    started = time.perf_counter()
    verify_run(Run(folder))
    return Round(play, time.perf_counter() - started, litellm, full, lazy)


def _bytes_beyond_replies(run: Run) -> int:
    replies = sum(
        len(reply["text"] + reply["reasoning"] + "".join(call["arguments"] for call in reply["calls"]))
        for reply in run.events("reply")
    )
    return sum(path.stat().st_size for path in run.folder.rglob("*") if path.is_file()) - replies
