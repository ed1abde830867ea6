"""A copy of a run that is fit to commit: the log without local paths, a transcript, notes and tables."""

import json
import shutil
from pathlib import Path
from typing import Any

from harness.analysis.notes.files import require_empty, write_versions
from harness.analysis.notes.history import versions
from harness.analysis.tables import write_tables
from harness.errors import HarnessError
from harness.inquiry.store import STORED_FILES
from harness.runlog.conversation import frames_named
from harness.runlog.files import EVENTS, FRAMES, MANIFEST, OWN_CARTRIDGE, START_SAVE, START_STATE
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.runlog.writer import now
from harness.viewer.scrubbing import Scrubber
from harness.viewer.transcript import NOTES, write_transcript

TABLES = "tables"


def export_folder(run: Run, folder: Path) -> None:
    """`folder` must be new or empty, and is left so if this fails."""
    require_empty(folder)
    existed = folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        _copy_run(run, folder)
        # From the copy, which neither grows meanwhile nor holds a path.
        copy = Run(folder)
        write_versions(versions(copy), folder / NOTES)
        write_transcript(copy, run.name)
        write_tables(copy, folder / TABLES, run.name)
    except BaseException:
        for path in list(folder.iterdir()) if existed else [folder]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        raise


def _copy_run(run: Run, folder: Path) -> None:
    playing, scrubber = run.is_playing(), Scrubber(run)
    manifest = scrubber.manifest(run.manifest)
    frames: set[str] = set()
    with (folder / EVENTS).open("wb") as log:
        turns, stopped = 0, False
        for event in run.events():
            log.write(_json_line(scrubber.event(event), separators=(",", ":")))
            frames.update(frames_named(event))
            turns = event["turn"] if event["type"] == "turn" else turns
            stopped = event["type"] == "stop"
        if playing and not stopped:  # or else the copy would pass for a killed run
            stop = {"type": "stop", "turn": turns, "time": now(), "reason": "exported"}
            log.write(_json_line(stop | {"message": "Copied while the run was being played."}))

    if frames:
        (folder / FRAMES).mkdir()
    for path in map(run.frames().path, frames):
        if not path.is_file():
            raise HarnessError(f"The frame {path} is missing, so a copy would not verify. Restore it first.")
        shutil.copyfile(path, folder / FRAMES / path.name)
    for name in (OWN_CARTRIDGE, START_STATE, START_SAVE):
        if name in manifest["files"]:
            shutil.copyfile(run.folder / name, folder / name)
    for name in STORED_FILES:
        if (run.folder / name).is_file():
            shutil.copyfile(run.folder / name, folder / name)
    (folder / ".gitattributes").write_bytes(b"# Hashes depend on these exact bytes.\n* -text\n")
    (folder / MANIFEST).write_bytes(_json_line(manifest, indent=2))


def _json_line(value: Json, **layout: Any) -> bytes:
    return f"{json.dumps(value, ensure_ascii=False, **layout)}\n".encode(errors="backslashreplace")
