"""What the harness adds to a turn, to a replay and to the disk."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import bare
from benchmarks.workload import MODEL, Figure, Player, Turns, ratio, serving, single_presses, solver_turns
from harness.backends.hosted.tap import install_tap
from harness.config import Config
from harness.runlog.run import Run
from harness.session.start import new_run
from harness.session.verify import verify_run

REPEATS = 3
SINGLE_PRESS_TURNS = 300
GBA_TURNS = 31


def figures(folder: Path, gba_rom: str) -> Iterator[Figure]:
    single = single_presses()[:SINGLE_PRESS_TURNS]
    gba_name = Path(gba_rom).stem
    for number, (label, rom, turns) in enumerate(
        [
            ("Errand", "errand", solver_turns()),
            ("Errand, one press a turn", "errand", single),
            (f"GBA ({gba_name})", gba_rom, solver_turns()[:GBA_TURNS]),
        ]
    ):
        # Interleaved, so that a slow spell of the machine falls on both sides.
        rounds = [_round(folder / f"overhead-{number}-{i}", rom, turns) for i in range(REPEATS)]
        play, floor, replay, emulator = (
            1000 * median(times) / len(turns) for times in zip(*rounds, strict=True)
        )
        yield ratio(f"Time a turn: {label}", play, floor, "ms", 1.3)
        if turns is not single:
            yield ratio(f"`verify` a turn: {label}", replay, emulator, "ms", 1.5)
    size = _bytes_beyond_replies(Run(folder / "overhead-0-0")) / len(solver_turns())
    yield Figure(
        "File bytes a turn beyond the replies: Errand", f"{size / 1000:.1f} kB", "", "6 kB", size < 6000
    )


def _round(folder: Path, rom: str, turns: Turns) -> tuple[float, float, float, float]:
    """Seconds to play, for the bare emulator and litellm, to verify, and for the bare emulator alone."""
    install_tap.cache_clear()
    with serving(Player(turns), keep=True) as served:
        with new_run(Config(model=MODEL, rom=rom, max_turns=len(turns)), out=folder) as session:
            started = time.perf_counter()
            session.play()
            play = time.perf_counter() - started - served.seconds
        bodies = [seen.body for seen in served.server.requests]
        served.server.play(Player(turns))
        served.seconds = 0
        litellm = bare.litellm_seconds(MODEL, bodies) - served.seconds
    emulator = bare.emulator_seconds(*bare.steps_of(Run(folder)))
    started = time.perf_counter()
    verify_run(Run(folder))
    return play, emulator + litellm, time.perf_counter() - started, emulator


def _bytes_beyond_replies(run: Run) -> int:
    replies = sum(
        len(reply["text"] + reply["reasoning"] + "".join(call["arguments"] for call in reply["calls"]))
        for reply in run.events("reply")
    )
    return sum(path.stat().st_size for path in run.folder.rglob("*") if path.is_file()) - replies
