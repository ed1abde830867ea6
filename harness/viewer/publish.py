"""A copy of a run that is fit to commit: the log without local paths, a transcript, and the notes."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

from harness.analysis.notes.files import require_empty, write_versions
from harness.analysis.notes.history import versions
from harness.errors import HarnessError
from harness.runlog.conversation import frames_named, reply_digest
from harness.runlog.events import Event
from harness.runlog.files import EVENTS, FRAMES, MANIFEST, OWN_CARTRIDGE, START_SAVE, START_STATE
from harness.runlog.run import Run
from harness.runlog.writer import now
from harness.viewer.transcript import NOTES, write_transcript

# The folders of a path within other text. Their names may hold a few spaces; a URL is left alone.
FOLDERS = re.compile(
    r"""(?:(?<![\w/\\.~\]])(?:file://|~\w*|\.\.?|[A-Za-z]:(?!//))?|(?<=\w/))
    (?:/(?!/)|\\{1,4})(?:[^\s/\\"]+(?:(?<![.,:;])\ (?![~.]|\w+:)[^\s/\\"]+){0,4}[/\\]+)+""",
    re.X,
)
ABSOLUTE = re.compile(r"(script:)?(?:[A-Za-z]:[/\\]|/|\\\\)")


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
    except BaseException:
        for path in list(folder.iterdir()) if existed else [folder]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        raise


class _Scrubber:
    """Cuts each local path down to its last name."""

    def __init__(self, run: Run) -> None:
        self._known: dict[str, str] = {}
        for path in (run.folder.resolve(), run.folder.absolute()):
            self.setting(str(path))

    def setting(self, value: Any) -> Any:
        """Here a path stands alone, so it is found whatever it holds, and is then known in messages too."""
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
        if not isinstance(value, str):
            return value
        for path in sorted(self._known, key=len, reverse=True):
            value = value.replace(path, self._known[path])
        return FOLDERS.sub("", value)

    def manifest(self, manifest: Event) -> Event:
        source = re.sub(r".*[/\\]", "", manifest["protocol"]["source"])
        self.setting(manifest["config_file"])
        return manifest | {
            "config": self.setting(manifest["config"]),
            "config_file": None,
            "player": self.setting(manifest["player"]),
            "rom": manifest["rom"] | {"name": self.setting(manifest["rom"]["name"])},
            "protocol": manifest["protocol"] | {"source": source},
        }

    def event(self, event: Event) -> Event:
        """What the model wrote or was shown stays as it is: every request's hash depends on it."""
        match event["type"]:
            case "resume":
                return event | {"config": self.setting(event["config"])}
            case "stop" | "warning" | "wait":
                return {key: self.text(value) for key, value in event.items()}
            case "reply":  # a local server may report its model, or a fault, by path
                cleaned = event | {"receipt": self.setting(event["receipt"])}
                if cleaned != event and event.get("digest") == reply_digest(event):
                    cleaned["digest"] = reply_digest(cleaned)
                return cleaned
        return event


def _copy_run(run: Run, folder: Path) -> None:
    playing, scrubber = run.is_playing(), _Scrubber(run)
    manifest = scrubber.manifest(run.manifest)
    frames: set[str] = set()
    with (folder / EVENTS).open("wb") as log:
        event: Event = {}
        turns = 0
        for event in run.events():
            log.write(_json_line(scrubber.event(event), separators=(",", ":")))
            frames.update(frames_named(event))
            turns = event["turn"] if event["type"] == "turn" else turns
        if playing and event.get("type") != "stop":  # or else the copy would pass for a killed run
            stop = {"type": "stop", "turn": turns, "time": now(), "reason": "exported"}
            log.write(_json_line(stop | {"message": "Copied while the run was being played."}))

    (folder / FRAMES).mkdir()
    for path in map(run.frames().path, frames):
        if not path.is_file():
            raise HarnessError(f"The frame {path} is missing, so a copy would not verify. Restore it first.")
        shutil.copyfile(path, folder / FRAMES / path.name)
    for name in (OWN_CARTRIDGE, START_STATE, START_SAVE):
        if name in manifest["files"]:
            shutil.copyfile(run.folder / name, folder / name)
    (folder / ".gitattributes").write_bytes(b"# Hashes depend on these exact bytes.\n* -text\n")
    (folder / MANIFEST).write_bytes(_json_line(manifest, indent=2))


def _json_line(value: Event, **layout: Any) -> bytes:
    return f"{json.dumps(value, ensure_ascii=False, **layout)}\n".encode(errors="backslashreplace")
