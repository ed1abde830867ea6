"""A run folder, opened for reading. Safe while the run is being played."""

import json
import shlex
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, overload

from harness.errors import BadInput, suggest
from harness.runlog import records
from harness.runlog.files import EVENT_TYPES, EVENTS, FORMAT, FRAMES, LOCK, MANIFEST, first_fault, read_events
from harness.runlog.records import Event, Manifest, PlayerKind
from harness.text import player_mark

if TYPE_CHECKING:
    from harness.runlog.frames import FrameStore


# The command that goes on from each kind of stop.

RESUME_FLAGS = {
    "max_turns": " --max-turns N",
    "max_cost": " --max-cost USD",
    "max_stall": " --max-stall N",
    "cost_unknown": " --max-cost none",
}


def command_to_go_on(folder: str, reason: str = "killed", turn: int = 0) -> str | None:
    if reason == "goal":
        return None
    if reason == "emulator_hung":  # a resume would make the same presses
        return f"vharness fork {shlex.quote(folder)} --turn {turn}"
    return f"vharness resume {shlex.quote(folder)}{RESUME_FLAGS.get(reason, '')}"


# What kind of player a run had. Everything that asks, asks here.


@dataclass(frozen=True)
class Player:
    name: str
    kind: PlayerKind
    yardstick: bool = False  # its protocol reads game memory
    inherited_memory: bool = False  # a run that it descends from did
    imported: bool = False

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        player, parent = manifest["player"], manifest["parent"]
        yardstick, inherited = manifest["protocol"]["yardstick"], parent and parent["read_memory"]
        return cls(player["name"], player["kind"], bool(yardstick), bool(inherited), "imported" in manifest)

    @property
    def is_model(self) -> bool:
        return self.kind == "model"

    @property
    def is_free(self) -> bool:
        return self.kind in ("scripted", "human")

    @property
    def knows_more_than_the_screen(self) -> bool:
        return self.yardstick or self.inherited_memory or self.name == "solver"

    @property
    def is_vision_only_model(self) -> bool:
        """A model that is known to have had the screen and nothing else."""
        return self.is_model and not self.knows_more_than_the_screen and not self.imported

    @property
    def marks(self) -> list[str]:
        """Why it is not that, in words to show beside its name."""
        marks = [
            player_mark(self.kind),
            self.imported and "imported",
            self.yardstick and "yardstick, reads game memory",
            self.inherited_memory and "forked from a memory reader",
        ]
        return [mark for mark in marks if mark]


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
