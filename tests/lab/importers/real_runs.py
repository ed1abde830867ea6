"""Opens the real runs in $VHARNESS_TEST_DATA/runs as run folders."""

import os
import shutil
from pathlib import Path

from harness.lab.importers.sources import import_runs
from harness.runlog.run import Run, is_run
from harness.runlog.stalls import StallDetector

FIRERED, STUCK, ERRAND = "fable5-firered", "local-qwen3.6-stuck", "errand-checklist"
HAVE_REAL_RUNS = bool(os.environ.get("VHARNESS_TEST_DATA"))
WHERE = "set VHARNESS_TEST_DATA to the folder that holds runs/"


def unpacked(name, scratch):
    archive = Path(os.environ["VHARNESS_TEST_DATA"]) / "runs" / f"{name}.tar.xz"
    shutil.unpack_archive(archive, scratch / "sources", filter="data")
    return scratch / "sources" / name


def real_run(name, scratch):
    source = unpacked(name, scratch)
    return Run(source) if is_run(source) else import_runs(source, scratch / name)[0]


def real_summaries(scratch):
    """Import each day of the summaries in prose that Wingston published."""
    archive = Path(os.environ["VHARNESS_TEST_DATA"]) / "notes" / "gemini-firered.tar.xz"
    shutil.unpack_archive(archive, scratch / "summaries", filter="data")
    return [import_runs(day, scratch / day.name)[0] for day in sorted((scratch / "summaries").iterdir())]


def share_stalled(stalls, first, last):
    turns = range(first, last + 1)
    return sum(any(s.first_turn <= turn <= s.last_turn for s in stalls) for turn in turns) / len(turns)


def stalls_without_referee(run):
    detector = StallDetector(run.frames())
    for event in run.events("turn"):
        detector.add({key: value for key, value in event.items() if key != "referee"})
    return detector.stalls


def find_stalls(run):
    detector = StallDetector(run.frames())
    for event in run.events("turn"):
        detector.add(event)
    return detector.stalls
