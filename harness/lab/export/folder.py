"""Writes a run as a folder to publish: a log with no local paths, a transcript, notes and tables."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

from harness.errors import HarnessError
from harness.lab.export.tables import write_tables
from harness.lab.export.transcript import NOTES, write_transcript
from harness.lab.memory.store import STORED_FILES
from harness.lab.notes.history import require_empty, versions, write_versions
from harness.runlog.conversation import frames_named, reply_digest
from harness.runlog.files import EVENTS, FRAMES, MANIFEST, OWN_CARTRIDGE, START_SAVE, START_STATE
from harness.runlog.records import Event, Json, Manifest
from harness.runlog.run import Run
from harness.runlog.summary import Summary
from harness.runlog.writer import now

# Matches the folders of a path within other text. Their names may hold a few spaces; a URL is left alone.
FOLDERS = re.compile(
    r"""(?:(?<![\w/\\.~\]])(?:file://|~\w*|\.\.?|[A-Za-z]:(?!//))?|(?<=\w/))
    (?:/(?!/)|\\{1,4})(?:[^\s/\\"]+(?:(?<![.,:;])\ (?![~.]|\w+:)[^\s/\\"]+){0,4}[/\\]+)+""",
    re.X,
)
ABSOLUTE = re.compile(r"(script:)?(?:[A-Za-z]:[/\\]|/|\\\\)")
# The stop that an export shows for a run that was still playing.
EXPORTED = {"reason": "exported", "message": "Copied while the run was being played."}


def export_folder(run: Run, folder: Path) -> None:
    """Write the copy into `folder`, which must be new or empty, and is left so if this fails."""
    require_empty(folder)
    existed = folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        _copy_run(run, folder)
        # The rest is made from the copy, which neither grows meanwhile nor holds a local path.
        copy = Run(folder)
        write_versions(versions(copy), folder / NOTES)
        write_transcript(copy, run.name)
        write_tables(copy, folder / "tables", run.name)
    except BaseException:
        for path in list(folder.iterdir()) if existed else [folder]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        raise


def _copy_run(run: Run, folder: Path) -> None:
    playing, scrubber, summary = run.is_playing(), Scrubber(run), Summary(run)
    manifest = scrubber.manifest(run.manifest)
    frames: set[str] = set()
    with (folder / EVENTS).open("wb") as log:
        for _, event in summary.read_on():
            log.write(_json_line(scrubber.event(event), separators=(",", ":")))
            frames.update(frames_named(event))
        if playing and not summary.stop:  # without a stop, the copy would look like a killed run
            log.write(_json_line({"type": "stop", "turn": summary.totals.turns, "time": now(), **EXPORTED}))

    if frames:
        (folder / FRAMES).mkdir()
    for path in map(run.frames().path, frames):
        if not path.is_file():
            raise HarnessError(f"The frame {path} is missing, so a copy would not verify. Restore it first.")
        shutil.copyfile(path, folder / FRAMES / path.name)
    started_from = [name for name in (OWN_CARTRIDGE, START_STATE, START_SAVE) if name in manifest["files"]]
    for name in started_from + [name for name in STORED_FILES if (run.folder / name).is_file()]:
        shutil.copyfile(run.folder / name, folder / name)
    (folder / ".gitattributes").write_bytes(b"# Hashes depend on these exact bytes.\n* -text\n")
    (folder / MANIFEST).write_bytes(_json_line(manifest, indent=2))


def _json_line(value: Json, **layout: Any) -> bytes:
    return f"{json.dumps(value, ensure_ascii=False, **layout)}\n".encode(errors="backslashreplace")


class Scrubber:
    """A filter that cuts each local path down to its last name."""

    def __init__(self, run: Run) -> None:
        self._known: dict[str, str] = {}
        for path in (run.folder.resolve(), run.folder.absolute()):
            self.setting(str(path))

    def setting(self, value: Any) -> Any:
        """Scrub a config value, in which a path stands alone, and remember each path for `text` to find."""
        if isinstance(value, dict):
            return {key: self.setting(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.setting(inner) for inner in value]
        if isinstance(value, str) and (start := ABSOLUTE.match(value)):
            prefix = start[1] or ""
            name = self._known[value.removeprefix(prefix)] = re.split(r"[/\\]", value.rstrip("/\\"))[-1]
            self._known.pop("/", None)
            return prefix + name
        return self.text(value)

    def text(self, value: Any) -> Any:
        """Scrub the paths within a message. A value that is not text is returned as it is."""
        if not isinstance(value, str):
            return value
        for path in sorted(self._known, key=len, reverse=True):
            value = value.replace(path, self._known[path])
        return FOLDERS.sub("", value)

    def manifest(self, manifest: Manifest) -> Json:
        """Return the manifest without local paths."""
        source = re.sub(r".*[/\\]", "", manifest["protocol"]["source"])
        self.setting(manifest["config_file"])
        return {
            **manifest,
            "config": self.setting(manifest["config"]),
            "config_file": None,
            "player": self.setting(manifest["player"]),
            "rom": self.setting(manifest["rom"]),
            "game": self.setting(manifest["game"]),
            "protocol": manifest["protocol"] | {"source": source},
        }

    def event(self, event: Event) -> Json:
        """Scrub an event, except for what the model wrote or was shown, on which request hashes depend."""
        match event["type"]:
            case "resume":
                return {**event, "config": self.setting(event["config"])}
            case "stop" | "warning" | "wait":
                return {key: self.text(value) for key, value in event.items()}
            case "reply":  # a local server may report its model, or a fault, by path
                cleaned = {**event, "receipt": self.setting(event["receipt"])}
                if cleaned != event and event.get("digest") == reply_digest(event):
                    cleaned["digest"] = reply_digest(cleaned)
                return cleaned
        return dict(event)
