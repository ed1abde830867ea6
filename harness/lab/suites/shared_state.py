"""The files through which a suite and its runs hear of each other, on one machine or on shared storage."""

import contextlib
import json
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from harness.errors import BadInput
from harness.runlog.claim import claimed, refuse_used_folder
from harness.runlog.conversation import digest
from harness.runlog.files import LOCK
from harness.runlog.records import Json
from harness.runlog.summary import Totals

_POSTED = tuple(field.name for field in fields(Totals))
_Result = TypeVar("_Result")


class SharedState:
    """The `.suite` folder, which holds the stop flag, a lock for each run, and each run's latest totals.

    All of it can be rebuilt from the runs, so it is safe to delete while no suite is playing.
    """

    def __init__(self, out: Path) -> None:
        self.out, self.folder = out, out / ".suite"
        self.starts = self.folder / "starts"  # the states that the solver has played to
        self._posts, self._claims = self.folder / "posts", self.folder / "claims"
        self._lock, self._flag = out / LOCK, self.folder / "sitting"

    @contextlib.contextmanager
    def opened(self, is_new: bool = False) -> Iterator[str]:
        """Claim the folder, and yield the id of a new launch. Its runs play while the flag holds that id."""
        with claimed(self.out):
            if is_new:  # another command may have filled it since the suite was planned
                refuse_used_folder(self.out)
            shutil.rmtree(self._posts, ignore_errors=True)
            for folder in (self.starts, self._claims, self._posts):
                folder.mkdir(parents=True, exist_ok=True)
            _replace(self._flag, launch := uuid.uuid4().hex)
            try:
                yield launch
            finally:
                self.request_stop()

    def request_stop(self) -> None:
        """Ask every run to stop before its next call."""
        self._flag.unlink(missing_ok=True)

    def is_active(self, launch: str) -> bool:
        """Return True if this launch has not been stopped, and its suite is alive to hold the lock."""
        try:
            if self._flag.read_text(encoding="utf-8") != launch:
                return False
            with FileLock(self._lock, timeout=0):
                return False
        except OSError as error:
            return isinstance(error, Timeout)

    def require_shared(self, launch: str) -> None:
        """Raise BadInput unless this machine can write to the folder and sees the suite's lock on it."""
        if not (self.is_active(launch) and os.access(self.folder, os.W_OK)):
            raise BadInput(
                f"{self.out} is not shared with this machine, or file locks do not work there. Choose an "
                "--out that every worker can write at the same path, on a file system whose locks they share."
            )

    def claim(self, run: str) -> FileLock:
        """Return the lock that a process holds from before its run's folder exists until it ends."""
        return FileLock(self._claims / digest(run))

    def post(self, run: str, totals: Json, milestone: str | None = None, news: Sequence[str] = ()) -> None:
        """Publish a run's totals, latest milestone and news, for the total cap and the display."""
        record = {"run": run, "milestone": milestone, "news": news}
        record |= {key: totals[key] for key in _POSTED if key in totals}
        _replace(self._posts / f"{digest(run)}.json", json.dumps(record))

    def posts(self) -> dict[str, Json]:
        """Return what each run has played and spent so far, by its name."""
        records = (json.loads(_retried(path.read_bytes)) for path in self._posts.glob("*.json"))
        return {record["run"]: record for record in records}


def _replace(path: Path, text: str) -> None:
    partial = path.with_name(f"{uuid.uuid4().hex}.part")
    partial.write_text(text, encoding="utf-8")
    _retried(lambda: partial.replace(path))


def _retried(action: Callable[[], _Result]) -> _Result:
    """Try five times, since NFS and Windows may fail when one process replaces a file that another reads."""
    for _ in range(4):
        with contextlib.suppress(OSError):
            return action()
        time.sleep(0.05)
    return action()
