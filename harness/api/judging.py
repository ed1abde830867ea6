"""Sets a finished run against the truth: its score, and its memory."""

import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from harness.api.reading import Run, RunName, open_run, run_folders
from harness.errors import BadInput, Stop
from harness.runlog.records import Json
from harness.text import printable

TELL_EVERY = 500  # turns of a replay


def _tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def score(
    run: RunName,
    *,
    replay: bool = False,
    game: str | None = None,
    rom: RunName | None = None,
    patch: RunName | None = None,
    gba_core: RunName | None = None,
) -> Json:
    """What `vharness score --json` prints. `game` and `rom` imply a replay."""
    from harness.backends import solver
    from harness.games.par import par_of
    from harness.games.scorecard import logged_scorecard

    def on_turn(turn: int) -> None:
        if turn % TELL_EVERY == 0:
            _tell(f"{turn:,} turns replayed so far.")

    opened = open_run(run)
    if replay or game or rom:
        from harness.session.rescore import rescore_run

        files = {name: Path(path) for name, path in (("patch", patch), ("gba_core", gba_core)) if path}
        card = rescore_run(opened, game, os.fspath(rom) if rom else None, on_turn, **files)
    else:
        card = logged_scorecard(opened)
    return card | par_of(opened, solver.par, _tell)


def memory(
    *runs: RunName | Iterable[RunName],
    probe: str | os.PathLike[str] | None = None,
    max_cost: float | str | None = None,
    dry_run: bool = False,
    progress: Callable[[int, int, float], None] = lambda done, total, spent: None,
    on_stop: Callable[[Stop], None] = lambda stop: _tell(f"Stopped ({stop.reason}): {stop}"),
) -> Json:
    """What `vharness memory --json` prints. `probe` is the config of a model to ask."""
    from harness.inquiry.memory import memory_report

    if probe is None and (max_cost is not None or dry_run):
        raise BadInput("--max-cost and --dry-run go with --probe CONFIG. Without it, nothing is paid for.")
    opened = [Run(folder) for folder in run_folders(runs)]
    reader = stop = None
    if probe is not None:
        from harness.inquiry.asking import reader_config
        from harness.inquiry.probes.probing import probe_runs

        config = reader_config(Path(probe), max_cost)
        reader, stop = probe_runs(opened, config, tell=_tell, progress=progress, dry_run=dry_run)
    if stop:
        on_stop(stop)
    return memory_report(opened, reader) | {"stop_reason": stop and stop.reason}
