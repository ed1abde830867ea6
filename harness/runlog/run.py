"""A run folder, opened for reading. Safe while the run is being played."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from harness.errors import BadInput, suggest
from harness.runlog import records
from harness.runlog.events import EVENT_TYPES, first_fault, read_events
from harness.runlog.files import EVENTS, FORMAT, FRAMES, LOCK, MANIFEST
from harness.runlog.player import Player
from harness.runlog.records import Event

if TYPE_CHECKING:
    from harness.runlog.frames import FrameStore

LOGS = Path("logs")
# What a run means if its config lacks these keys, as the first release's and imported ones do.
ABSENT_KEYS = {"clock": "stopped", **dict.fromkeys(("rom", "patch", "load", "game", "gba_core", "max_stall"))}


class Run:
    def __init__(self, folder: str | Path, manifest: records.Manifest | None = None) -> None:
        self.folder = Path(folder)
        self.log = self.folder / EVENTS
        self.manifest = manifest or _read_manifest(self.folder / MANIFEST)
        self.player = Player.of(self.manifest)

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    @overload
    def events(self, kind: Literal["start"], /) -> Iterator[records.StartEvent]: ...
    @overload
    def events(self, kind: Literal["reply"], /) -> Iterator[records.ReplyEvent]: ...
    @overload
    def events(self, kind: Literal["notes"], /) -> Iterator[records.NotesEvent]: ...
    @overload
    def events(self, kind: Literal["turn"], /) -> Iterator[records.TurnEvent]: ...
    @overload
    def events(self, kind: Literal["handoff"], /) -> Iterator[records.HandoffEvent]: ...
    @overload
    def events(self, kind: Literal["resume"], /) -> Iterator[records.ResumeEvent]: ...
    @overload
    def events(self, *types: str) -> Iterator[Event]: ...
    def events(self, *types: str) -> Iterator[Event]:
        """All of them, or only these types."""
        if unknown := next((kind for kind in types if kind not in EVENT_TYPES), None):
            raise BadInput(f"There is no event called {unknown}. {suggest(str(unknown), EVENT_TYPES)}")
        return (event for _, event in read_events(self.log, types=types or None))

    def frames(self) -> "FrameStore":
        from harness.runlog.frames import FrameStore

        return FrameStore(self.folder / FRAMES)

    def first_config(self) -> dict[str, Any]:
        return ABSENT_KEYS | self.manifest["config"]

    def config(self) -> dict[str, Any]:
        """As it stands now: a resume may have raised a cap."""
        config = self.first_config()
        for event in self.events("resume"):
            config |= event["config"]
        return config

    def is_playing(self) -> bool:
        """Whether a writer holds the lock. Creates and changes nothing."""
        try:
            with (self.folder / LOCK).open("rb") as lock:
                if sys.platform == "win32":
                    lock.read(1)
                else:
                    import fcntl

                    fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, PermissionError if sys.platform == "win32" else BlockingIOError)
        return False


def _read_manifest(path: Path) -> records.Manifest:
    try:
        manifest: records.Manifest = json.loads(path.read_bytes())
        newer = manifest["format"] > FORMAT
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise BadInput(f"{path} is damaged, or is not a vharness run's. Restore it from a copy.") from None
    if newer:
        raise BadInput(f"{path.parent} was written by a newer vharness. Upgrade to open it.")
    if fault := first_fault(records.Manifest, manifest):
        raise BadInput(f'{path} is damaged: it has no valid "{fault}". Restore it from a copy.')
    return manifest


def open_run(name: str | Path) -> Run:
    """A run's folder, or its name under logs/."""
    given = Path(name).expanduser()
    for folder in (given, LOGS / given):
        if (folder / MANIFEST).is_file():
            return Run(folder)
    nearby = [path.parent.name for path in LOGS.glob(f"*/{MANIFEST}")]
    hint = suggest(given.name, nearby) if 0 < len(nearby) <= 5 else "`vharness runs` lists them."
    raise BadInput(f"There is no run at {name}: a run's folder holds {MANIFEST}. {hint}")


def find_run_folders(folder: Path, depth: int = 4) -> list[Path]:
    """The folder itself if it is a run, or else the runs beneath it."""
    if (folder / MANIFEST).is_file():
        return [folder]
    try:
        children = sorted(
            path for path in folder.iterdir() if path.is_dir() and not path.name.startswith(".")
        )
    except OSError:
        return []
    return [run for child in children for run in find_run_folders(child, depth - 1)] if depth else []
