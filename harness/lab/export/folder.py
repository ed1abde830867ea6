"""Writes a run as a folder to publish: a log with nothing private, a transcript, notes and tables."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from harness.errors import HarnessError
from harness.lab.export.scrubber import EXPORTED, Scrubber
from harness.lab.export.tables import write_tables
from harness.lab.export.transcript import NOTES, write_transcript
from harness.lab.memory.store import STORED_FILES
from harness.lab.notes.history import versions, write_versions
from harness.runlog.claim import whole_folder
from harness.runlog.conversation import frames_named
from harness.runlog.files import (
    EVENTS,
    FRAMES,
    MANIFEST,
    MAX_LOG_BYTES,
    OWN_CARTRIDGE,
    START_SAVE,
    START_STATE,
    open_limited,
)
from harness.runlog.records import ExportRecord, Json
from harness.runlog.run import Run
from harness.runlog.states import MAX_STATE_BYTES
from harness.runlog.summary import Summary
from harness.runlog.writer import now

LONG_LOG_BYTES = 5_000_000  # the export of a longer log takes over two seconds


def export_folder(run: Run, folder: Path, tell: Callable[[str], None]) -> None:
    """Write the copy into `folder`, which must be new or empty. It appears whole or not at all."""
    with whole_folder(folder) as staging:

        def create(name: str) -> IO[bytes]:
            (staging / name).parent.mkdir(exist_ok=True)
            return (staging / name).open("wb")

        if is_long := run.log.stat().st_size > LONG_LOG_BYTES:
            tell("Copying the log and the screenshots.")
        copy_run(run, create, whole=True)
        if is_long:
            tell("Writing the notes, the transcript and the tables.")
        (staging / ".gitattributes").write_bytes(b"# Hashes depend on these exact bytes.\n* -text\n")
        # The rest is made from the copy, which neither grows meanwhile nor holds anything private.
        copy = Run(staging)
        write_versions(versions(copy), staging / NOTES)
        write_transcript(copy, run.name)
        write_tables(copy, staging / "tables", run.name)


def copy_run(run: Run, create: Callable[[str], IO[bytes]], *, whole: bool) -> None:
    """Copy a run without anything private. Unless `whole`, leave out what a replay rebuilds.

    `create` opens a new file of the copy, given its path within the run's folder.
    """
    playing, scrubber, summary = run.is_playing(), Scrubber(run), Summary(run)
    manifest, lines = scrubber.manifest(run.manifest), 0
    frames: set[str] = set()
    with create(EVENTS) as log:
        for _, event in summary.read_on():
            log.write(_json_line(scrubber.event(event), separators=(",", ":")))
            frames.update(frames_named(event) if whole or event["type"] == "start" else ())
            lines += 1
        if playing and not summary.stop:  # without a stop, the copy would look like a killed run
            log.write(_json_line({"type": "stop", "turn": summary.totals.turns, "time": now(), **EXPORTED}))
            lines += 1

    needed = [START_STATE, START_SAVE, *[OWN_CARTRIDGE] * whole]
    names = [name for name in needed if name in manifest["files"]]
    names += [name for name in STORED_FILES if (run.folder / name).is_file()]
    for name in names + sorted(f"{FRAMES}/{run.frames().path(frame).name}" for frame in frames):
        path = run.folder / name
        if not path.is_file() or path.is_symlink():  # a link could lead to any file of the user's
            raise HarnessError(f"{path} is missing or is a link, so a copy would not verify. Restore it.")
        limit = MAX_LOG_BYTES if name in STORED_FILES else MAX_STATE_BYTES
        with open_limited(path, limit) as source, create(name) as copy:
            shutil.copyfileobj(source, copy)
    earlier = run.manifest.get("exported")  # a copy of a copy that lost its end must still fail
    end = max((lines, summary.totals.turns), (earlier["lines"], earlier["turns"]) if earlier else (0, 0))
    manifest["exported"] = ExportRecord(lines=end[0], turns=end[1], seed=run.world_seed, frames=whole)
    with create(MANIFEST) as file:
        file.write(_json_line(manifest, indent=2))


def _json_line(value: Json, **layout: Any) -> bytes:
    return f"{json.dumps(value, ensure_ascii=False, **layout)}\n".encode(errors="backslashreplace")
