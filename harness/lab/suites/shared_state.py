"""The files through which a suite and its runs hear of each other, on one machine or on shared storage."""

import contextlib
import hashlib
import json
import shutil
import uuid
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path

from filelock import FileLock, Timeout
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_fixed

from harness.errors import BadInput
from harness.runlog.records import Json
from harness.runlog.summary import Totals

POSTED = tuple(field.name for field in fields(Totals))
# On NFS and on Windows, replacing a file while another process reads it can fail for an instant.
_retried = retry(
    retry=retry_if_exception_type(OSError), stop=stop_after_attempt(5), wait=wait_fixed(0.05), reraise=True
)


class SharedState:
    """All of it can be rebuilt from the runs, so it is safe to delete while no suite is playing."""

    def __init__(self, out: Path) -> None:
        self.out, self.folder = out, out / ".suite"
        self.starts = self.folder / "starts"
        self._posts, self._claims = self.folder / "posts", self.folder / "claims"
        self._lock, self._flag = self.folder / "lock", self.folder / "sitting"

    @contextlib.contextmanager
    def opened(self) -> Iterator[str]:
        """Yields the id of a new launch. Its runs play for as long as the flag holds that id."""
        lock = FileLock(self._lock, timeout=1)
        try:
            for folder in (self.starts, self._claims):
                folder.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise BadInput(f"Another suite is playing in {self.out}. Stop it, or let it finish.") from None
        except OSError as error:
            raise BadInput(f"Cannot write to {self.out}: {error.strerror}. Choose another --out.") from None
        try:
            shutil.rmtree(self._posts, ignore_errors=True)
            self._posts.mkdir(exist_ok=True)
            _replace(self._flag, launch := uuid.uuid4().hex)
            yield launch
        finally:
            self.request_stop()
            lock.release()

    def request_stop(self) -> None:
        self._flag.unlink(missing_ok=True)

    def is_active(self, launch: str) -> bool:
        """The lock tells of a suite that was killed before it could lower its flag."""
        try:
            if self._flag.read_text(encoding="utf-8") != launch:
                return False
            with FileLock(self._lock, timeout=0):
                return False
        except Timeout:
            return True
        except OSError:
            return False

    def claim(self, run: str) -> FileLock:
        """Held from before a run's folder exists until its process ends."""
        return FileLock(self._claims / _key(run))

    def post(self, run: str, totals: Json, milestone: str | None = None) -> None:
        record = {"run": run, "milestone": milestone} | {key: totals[key] for key in POSTED if key in totals}
        _replace(self._posts / f"{_key(run)}.json", json.dumps(record))

    @_retried
    def posts(self) -> dict[str, Json]:
        """What each run has played and spent so far."""
        records = (json.loads(path.read_bytes()) for path in self._posts.glob("*.json"))
        return {record["run"]: record for record in records}


def _key(run: str) -> str:
    return hashlib.sha256(run.encode()).hexdigest()[:24]


@_retried
def _replace(path: Path, text: str) -> None:
    partial = path.with_name(f"{uuid.uuid4().hex}.part")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)
