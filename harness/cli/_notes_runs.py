"""Reads the runs that a `notes` command was given, singly or in folders."""

from collections.abc import Callable, Sequence

from harness.analysis.notes.history import is_run
from harness.analysis.notes.unknowns import without_stand_ins
from harness.cli import _options as options
from harness.errors import BadInput, HarnessError
from harness.runlog.records import Json
from harness.runlog.run import Run, open_run


def read_each(names: Sequence[str], read: Callable[[Run], Json]) -> dict[Run, Json]:
    """If any name is a folder of runs, each record gains its `arm`, and a damaged run is passed over."""
    if all(map(is_run, names)):
        return {run: without_stand_ins(run, read(run)) for run in map(open_run, names)}
    from harness.api.reading import run_folders
    from harness.reports.arms import arm_labels

    records: dict[Run, Json] = {}
    for folder in run_folders(names):
        try:
            run = Run(folder)
            records[run] = without_stand_ins(run, read(run))
        except HarnessError as error:
            options.tell(f"Warning: {error}")
    if not records:
        raise BadInput("No run could be read.")
    labels = arm_labels(list(records))
    return {run: record | {"arm": labels[run.folder]} for run, record in records.items()}
