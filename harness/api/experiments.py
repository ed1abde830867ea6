"""Plays suites, and pools finished runs."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness.api.reading import RunName, paths_in
from harness.runlog.records import Json
from harness.runlog.run import LOGS


def suite(file: str | os.PathLike[str], **options: Any) -> Json:
    """What `vharness suite --json` prints. Options are `out`, `jobs`, `cluster`, `dry_run` and suite keys."""
    from harness.experiments.running.runner import run_suite

    return run_suite(os.fspath(file), **options)


def whatif(run: RunName, turn: int, **options: Any) -> Json:
    """What `vharness whatif --json` prints. The edit is `drop`, `add`, `notes` or `handoff`."""
    from harness.experiments.running.runner import run_whatif

    return run_whatif(os.fspath(run), turn, **options)


def report(
    *runs: RunName | Iterable[RunName],
    out: str | os.PathLike[str] | None = None,
    milestone: str | None = None,
    cap: int | None = None,
    outcome: str | None = None,
    baseline: str | None = None,
) -> Json:
    """What `vharness report --json` prints. With `out`, also writes the page and the CSV files there."""
    from harness.reports.output.page import write_report
    from harness.reports.report import make_report

    made = make_report(paths_in(runs) or [LOGS], milestone, cap, outcome=outcome, baseline=baseline)
    if out is not None:
        write_report(made, Path(out).expanduser())
    return made
