"""Opens runs for reading. It imports no emulator, no litellm, and nothing that a run names."""

import os
from collections.abc import Iterable
from pathlib import Path

from harness.errors import BadInput
from harness.runlog import run as runlog
from harness.runlog.records import Json
from harness.runlog.summary import summarize

RunName = str | os.PathLike[str]


class Run(runlog.Run):
    """A run's folder. It also has `folder`, `manifest`, `player` and `events(*types)`."""

    def summary(self) -> Json:
        """What `vharness show --json` prints."""
        return summarize(self)

    def table(self, name: str) -> list[Json]:
        return table(name, self)


def open_run(run: RunName) -> Run:
    """A run's folder, or its name under logs/."""
    return Run(runlog.open_run(Path(run)).folder)


def import_runs(source: RunName, out: RunName, *, file: RunName | None = None) -> list[Run]:
    """As `vharness import` does."""
    from harness.importers import sources

    return [
        Run(run.folder)
        for run in sources.import_runs(Path(source), Path(out), file=Path(file) if file else None)
    ]


def table(name: str, *runs: RunName | Iterable[RunName]) -> list[Json]:
    """Flat rows of runs, turns, calls, notes, handoffs or milestones, over runs and folders of runs.

    With none named, all that is under logs/.
    """
    from harness.analysis.tables import rows_of

    return rows_of(name, (Run(folder) for folder in run_folders(runs or [runlog.LOGS])))


def paths_in(names: Iterable[RunName | Iterable[RunName]]) -> list[Path]:
    nested = ([name] if isinstance(name, str | os.PathLike) else name for name in names)
    return [Path(name).expanduser() for group in nested for name in group]


def run_folders(names: Iterable[RunName | Iterable[RunName]]) -> list[Path]:
    """Each once, however many of the names lead to it."""
    folders: dict[Path, Path] = {}
    for path in paths_in(names):
        found = runlog.find_run_folders(path) if path.is_dir() else [runlog.open_run(path).folder]
        if not found:
            raise BadInput(f"There is no run in {path}. Name a run's folder, or a folder of runs.")
        folders |= {folder.resolve(): folder for folder in found}
    return list(folders.values())
