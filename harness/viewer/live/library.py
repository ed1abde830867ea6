"""The runs that may be shown. A request names one of them, and never a path."""

import math
import os
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from harness.errors import HarnessError
from harness.runlog.files import EVENTS, MANIFEST
from harness.runlog.run import Run, find_run_folders
from harness.text import printable
from harness.viewer.live.index import FAULTS, RunIndex, own_file


class NoSuchRun(HarnessError):
    pass


def name_of(folder: Path) -> str:
    return printable(Path(os.path.normpath(folder.absolute())).name)


class Library:
    def __init__(self, roots: Sequence[Path]) -> None:
        self.roots = [root.absolute() for root in roots]
        self._names: dict[Path, str] = {}  # kept for good, so that a link never comes to mean another run
        self._folders: dict[str, Path] = {}
        self._indexes: dict[str, tuple[int, RunIndex]] = {}
        self._last_asked = -math.inf
        self._lock = threading.Lock()

    def scan(self) -> list[str]:
        """The names of the runs that are there now."""
        found = [(root, folder) for root in self.roots for folder in find_run_folders(root)]
        with self._lock:
            self._folders = {self._name(root, folder): folder for root, folder in found}
            self._indexes = {name: kept for name, kept in self._indexes.items() if name in self._folders}
            return list(self._folders)

    def folder(self, name: str) -> Path:
        if name not in self._folders:
            self.scan()
        folder = self._folders.get(name)
        if folder is None:
            raise NoSuchRun(f"There is no run called {name} here yet.")
        return folder

    def name_now(self, name: str, run_id: str | None) -> str:
        """What a link's run is called here. Names depend on the folders served, and copies share an id."""
        if not run_id or self._has_id(name, run_id):
            return name
        for other in sorted(self.scan(), key=lambda other: other != name):
            if self._has_id(other, run_id):
                return other
        raise NoSuchRun(f"The run that this link calls {name} is not in the folders that this viewer shows.")

    def is_open(self, name: str) -> bool:
        return name in self._indexes

    def open(self, name: str) -> RunIndex:
        """Up to date with its log."""
        self._last_asked = time.monotonic()
        folder = self.folder(name)
        written = own_file(folder, MANIFEST).stat().st_mtime_ns
        size = own_file(folder, EVENTS).stat().st_size
        with self._lock:
            known, index = self._indexes.get(name, (None, None))
            # The folder may have been emptied and used again, or restored from a copy.
            if index is None or known != written or _was_cut(index, size):
                index = RunIndex(name, folder)
                self._indexes[name] = written, index
        index.refresh()
        return index

    def followed_within(self, seconds: float) -> bool:
        return time.monotonic() - self._last_asked < seconds

    def _has_id(self, name: str, run_id: str) -> bool:
        with suppress(*FAULTS):
            if self.is_open(name):
                return self.open(name).run.manifest["id"] == run_id
            return Run(own_file(self._folders[name], MANIFEST).parent).manifest["id"] == run_id
        return False

    def _name(self, root: Path, folder: Path) -> str:
        real = folder.resolve()
        if real not in self._names:
            plain = name_of(root) if folder == root else printable(folder.relative_to(root).as_posix())
            choices = (plain if n == 1 else f"{plain} ({n})" for n in count(1))
            self._names[real] = next(name for name in choices if name not in self._names.values())
        return self._names[real]


def _was_cut(index: RunIndex, size: int) -> bool:
    """The size is taken again, as another thread may have read on since."""
    return size < index.end.offset and index.run.log.stat().st_size < index.end.offset
