"""Finds run folders and opens them for reading, which is safe while a run is being played."""

import json
import os
import shlex
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, cast, overload

from harness.errors import BadInput, suggest
from harness.runlog import files, records
from harness.runlog.files import EVENT_TYPES, MANIFEST
from harness.runlog.records import Event, Manifest, PlayerKind
from harness.text import player_mark

if TYPE_CHECKING:
    from harness.runlog.frames import FrameStore


LOGS = Path("logs")
# What a run means if its config lacks these keys, as the first release's and imported ones do.
ABSENT_KEYS = {"clock": "stopped", **dict.fromkeys(("rom", "patch", "load", "game", "gba_core", "max_stall"))}
# Where a built-in game's cartridge holds the seed of its world: the last field of the engine's stamp.
_SEED_AT, _SEED_BYTES = 0x158, 32
# What a resume needs in order to get past each kind of stop.
_RESUME_FLAGS = {
    "max_turns": " --max-turns N",
    "max_cost": " --max-cost USD",
    "max_stall": " --max-stall N",
    "cost_unknown": " --max-cost none",
}


@dataclass(frozen=True)
class Player:
    """A description of who played a run, and of what they could know besides the screen."""

    name: str
    kind: PlayerKind
    yardstick: bool = False  # its protocol reads game memory
    inherited_memory: bool = False  # it was forked from a run that read game memory
    imported: bool = False

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        """Return the player that a run's manifest describes."""
        player, parent = manifest["player"], manifest["parent"]
        yardstick, inherited = manifest["protocol"]["yardstick"], parent and parent["read_memory"]
        return cls(player["name"], player["kind"], bool(yardstick), bool(inherited), "imported" in manifest)

    @property
    def is_model(self) -> bool:
        return self.kind == "model"

    @property
    def is_free(self) -> bool:
        """Return True if this kind of player is never billed."""
        return self.kind in ("scripted", "human")

    @property
    def knows_more_than_the_screen(self) -> bool:
        return self.yardstick or self.inherited_memory or self.name == "solver"

    @property
    def is_vision_only_model(self) -> bool:
        """Return True for a model that is known to have had the screen and nothing else."""
        return self.is_model and not self.knows_more_than_the_screen and not self.imported

    @property
    def marks(self) -> list[str]:
        """Return the reasons why this is not a vision-only model, in words to show beside its name."""
        marks = [
            player_mark(self.kind),
            self.imported and "imported",
            self.yardstick and "baseline, reads game memory",
            self.inherited_memory and "forked from a memory reader",
        ]
        return [mark for mark in marks if mark]


class Run:
    """A run folder, opened for reading."""

    def __init__(self, folder: str | Path, manifest: Manifest | None = None) -> None:
        self.folder = Path(folder)
        self.log = self.folder / files.EVENTS
        self.manifest = manifest or _read_manifest(self.folder / MANIFEST)
        self.player = Player.of(self.manifest)
        # The keys of its summary that an imported run's source does not tell, such as "turns".
        self.unknown = self.manifest["imported"]["unknown"] if "imported" in self.manifest else []

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    @cached_property
    def world_seed(self) -> int | None:
        """Return the seed of the world that was played.

        That is the config's seed, unless the run began in a built-in game that was already under way. There
        the config's seed only sets the idle frames, and the stored cartridge holds the world's.
        """
        rom, cartridge = self.manifest["rom"], self.folder / files.OWN_CARTRIDGE
        under_way = self.manifest["start"]["kind"] != "power-on" and rom["identity"] != rom["sha256"]
        if not (under_way and cartridge.is_file()) or cartridge.is_symlink():
            return cast(int | None, self.manifest.get("exported", self.manifest["config"])["seed"])
        with cartridge.open("rb") as file:
            file.seek(_SEED_AT)
            return int.from_bytes(file.read(_SEED_BYTES), "little")

    @property
    def arm(self) -> str | None:
        """Return the run's arm in words, such as "kimi-k3 · bounded-v1 · notes_budget=200", if in a suite."""
        if not (suite := self.manifest.get("suite")):
            return None
        swept = (f"{name}={value}" for name, value in suite.get("sweep", {}).items())
        protocol, edit = (suite.get(key, {}).get("name") for key in ("protocol", "edit"))
        return " · ".join(map(str, filter(None, [suite.get("player"), protocol, *swept, edit])))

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
        """Yield the logged events in order: all of them, or only those of the given types."""
        if unknown := next((kind for kind in types if kind not in EVENT_TYPES), None):
            raise BadInput(f"There is no event called {unknown}. {suggest(str(unknown), EVENT_TYPES)}")
        return (event for _, event in files.read_events(self.log, types=types or None))

    def turns_played(self) -> int:
        """Return the number of finished turns in the log."""
        return max((event["turn"] for event in self.events("turn")), default=0)

    def frames(self) -> "FrameStore":
        """Return the store of the run's screenshots."""
        from harness.runlog.frames import FrameStore

        return FrameStore(self.folder / files.FRAMES)

    def first_config(self) -> dict[str, Any]:
        """Return the config that the run started with, without its secrets."""
        return ABSENT_KEYS | self.manifest["config"]

    def config(self) -> dict[str, Any]:
        """Return the config as it stands now, with whatever a resume has changed, such as a cap."""
        config = self.first_config()
        for event in self.events("resume"):
            config |= event["config"]
        return config

    def is_playing(self) -> bool:
        """Return True if a writer holds the run's lock. This creates and changes nothing."""
        try:
            with files.open_limited(self.folder / files.LOCK) as lock:
                if sys.platform == "win32":
                    lock.read(1)
                else:
                    import fcntl

                    fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (OSError, BadInput) as error:
            return isinstance(error, PermissionError if sys.platform == "win32" else BlockingIOError)
        return False


def _read_manifest(path: Path) -> Manifest:
    try:
        with files.open_limited(path) as file:
            manifest: Manifest = json.load(file)
        newer = manifest["format"] > files.FORMAT
    except (ValueError, KeyError, TypeError, RecursionError):
        raise BadInput(f"{path} is damaged, or is not a vharness run's. Restore it from a copy.") from None
    if newer:
        raise BadInput(f"{path.parent} was written by a newer vharness. Upgrade to open it.")
    if fault := files.first_fault(Manifest, manifest):
        raise BadInput(f'{path} is damaged: it has no valid "{fault}". Restore it from a copy.')
    return manifest


def _folders_with(name: str | os.PathLike[str], file: str = "") -> list[Path]:
    """Return the folders that a name may mean, itself and the same under logs/, if they hold `file`."""
    given = Path(name).expanduser()
    # The methods of Path raise an error for an overlong name.
    return [folder for folder in (given, LOGS / given) if os.path.exists(f"{folder}/{file}")]  # noqa: PTH110


def is_run(name: str | os.PathLike[str]) -> bool:
    """Return True if `name` is a run's folder, or a run's name under logs/."""
    return bool(_folders_with(name, MANIFEST))


def open_run(name: str | os.PathLike[str]) -> Run:
    """Open a run by its folder or by its name under logs/. Raise BadInput if there is none."""
    for folder in _folders_with(name, MANIFEST):
        return Run(folder)
    nearby = [path.parent.name for path in LOGS.glob(f"*/{MANIFEST}")]
    hint = suggest(Path(name).name, nearby) if 0 < len(nearby) <= 5 else "`vharness runs` lists them."
    raise BadInput(f"There is no run at {name}: a run's folder holds {MANIFEST}. {hint}")


def find_folder(name: str | os.PathLike[str]) -> Path:
    """Return the folder with this path, or with this name under logs/. Raise BadInput if there is none."""
    return next(iter(_folders_with(name)), None) or open_run(name).folder


def find_run_folders(folder: Path) -> list[Path]:
    """Return the folder itself if it is a run, or else the runs at any depth beneath it, sorted by path.

    Hidden folders and folders that cannot be read are passed over.
    """
    found, searched = [], set()
    for parent, children, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        if MANIFEST in names:
            found.append(Path(parent))
        go_deeper = MANIFEST not in names and real not in searched  # a link may lead round in a circle
        children[:] = sorted(name for name in children if go_deeper and not name.startswith("."))
        searched.add(real)
    return found


def find_runs(names: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Return the folder of each run that the names lead to, once. With no names, look in logs/.

    A name is a run or a folder of runs, as a path or under logs/. Raise BadInput if one leads to no run.
    """
    found: dict[Path, Path] = {}
    for folder in [find_folder(name) for name in names] or [LOGS]:
        if not (runs := find_run_folders(folder)):
            raise BadInput(f"There are no runs in {folder}. Name a run, or a folder that holds runs.")
        for run in runs:
            found.setdefault(run.resolve(), run)
    return list(found.values())


def command_to_go_on(folder: str, reason: str = "killed", turn: int = 0) -> str | None:
    """Return the command that goes on from this kind of stop, or None if the run reached its goal."""
    if reason == "goal":
        return None
    if reason == "emulator_hung":  # a resume would make the same presses
        return f"vharness fork {shlex.quote(folder)} --turn {turn}"
    return f"vharness resume {shlex.quote(folder)}{_RESUME_FLAGS.get(reason, '')}"
