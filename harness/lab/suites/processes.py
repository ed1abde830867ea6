"""Where runs are played: on this machine, or on the workers of a Dask cluster."""

import contextlib
import json
import logging
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from filelock import FileLock, Timeout

from harness.errors import BadInput, HarnessError
from harness.lab.suites.jobs import Job
from harness.lab.suites.shared_state import SharedState
from harness.lab.suites.worker import check_jobs
from harness.runlog.records import Json
from harness.session.limits import GRACE_SECONDS
from harness.text import one_line

if TYPE_CHECKING:
    from harness.lab.suites.worker import MakeWebhook


# Both ends of the link to a run's own process. Each run has one, so that a crash takes no other with it.
#
# Stops travel as files. On Windows a signal between processes is a kill, and a thread that waits on
# standard input hangs the loading of numpy.

# Names a folder with a lock that the parent holds while it lives, and a file for each stop that it asks.
CONTROL = "VHARNESS_CONTROL"
PARENT_LOCK, STOP_SUFFIX = "parent", ".stop"
POLL_SECONDS = 0.2
EXIT_SECONDS = 5
# Those that this process started and that have not ended.
RUNNING: set["subprocess.Popen[bytes]"] = set()
_CONTROLS: set[Path] = set()


def ask_child(entry: str, request: str) -> Json:
    """Runs the module `entry`, which calls `serve`. The answer may hold `error`, `killed`, `warnings`."""
    with (
        tempfile.TemporaryDirectory(prefix="vharness-", ignore_cleanup_errors=True) as control,
        FileLock(Path(control, PARENT_LOCK)),
        # In a group of its own, so that Ctrl-C reaches only the suite, which stops its runs between calls.
        subprocess.Popen(
            [sys.executable, "-P", "-m", entry],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {CONTROL: control},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        ) as process,
    ):
        RUNNING.add(process)
        _CONTROLS.add(Path(control))
        try:
            output, _ = process.communicate(f"{request}\n".encode())
        finally:
            RUNNING.discard(process)
            _CONTROLS.discard(Path(control))
    try:
        said: Json = json.loads(output.splitlines()[-1])
    except (IndexError, ValueError):
        return {"killed": True, "error": f"Its process ended with status {process.returncode}."}
    return said


def signal_children() -> None:
    """The first time, each stores the reply in flight and stops. The second time, it drops that reply."""
    for control in list(_CONTROLS):
        with contextlib.suppress(OSError):  # it has just ended
            (control / f"{uuid.uuid4().hex}{STOP_SUFFIX}").touch()


def request_from_parent() -> bytes:
    """From then on, the parent's stops and its death reach this process as Ctrl-C would."""
    request = sys.stdin.buffer.readline()
    threading.Thread(target=_follow_parent, args=[Path(os.environ[CONTROL])], daemon=True).start()
    return request


def tell_parent(said: Json) -> None:
    with contextlib.suppress(OSError):
        print(f"\n{json.dumps(said)}", flush=True)


def serve(make_webhook: "MakeWebhook") -> None:
    tell_parent(answer(json.loads(request_from_parent()), make_webhook))


def answer(request: Json, make_webhook: "MakeWebhook") -> Json:
    """Plays one job in a launch of its suite. Without one, checks several."""
    from harness.config import load_env_files
    from harness.lab.suites.worker import play_job

    jobs = [Job.model_validate(job) for job in request["jobs"]]
    said: Json = {}
    try:
        with contextlib.suppress(OSError):  # every path is absolute; only a .env file is looked for there
            os.chdir(jobs[0].working_folder)
        load_env_files(Path(), jobs[0].suite_file.parent)
        if request["launch"]:
            play_job(jobs[0], request["launch"], make_webhook)
        else:
            said["warnings"] = check_jobs(jobs)
    except HarnessError as error:
        said["error"] = str(error)
    except Exception as error:  # its text might quote a key, and the answer may pass through a scheduler
        detail = f": {error.strerror} ({error.filename})" if isinstance(error, OSError) else ""
        said["error"] = one_line(f"Unexpected {type(error).__name__}{detail}.")
    return said


def _follow_parent(control: Path) -> None:
    stops, drop_at = 0, None
    while stops < 2:
        time.sleep(POLL_SECONDS)
        if drop_at is None and _parent_is_gone(control):
            drop_at = time.monotonic() + GRACE_SECONDS
        if drop_at is None:
            due = len(list(control.glob(f"*{STOP_SUFFIX}")))
        else:
            due = 1 + (time.monotonic() > drop_at)
        if due > stops:
            stops += 1
            _interrupt_main_thread()
    time.sleep(EXIT_SECONDS)
    os._exit(1)  # Windows cannot wake a thread that waits on a socket. The log resumes all the same


def _parent_is_gone(control: Path) -> bool:
    try:
        with FileLock(control / PARENT_LOCK, timeout=0):
            pass
    except Timeout:
        return False
    shutil.rmtree(control, ignore_errors=True)
    return True


def _interrupt_main_thread() -> None:
    if hasattr(signal, "pthread_kill"):
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    else:
        signal.raise_signal(signal.SIGTERM)


CONNECT_SECONDS = 15
FIRST_WORKER_SECONDS = 60
CHECK_SECONDS = 300


class Task(Protocol):
    def done(self) -> bool: ...
    def result(self) -> Json: ...


class Pool(Protocol):
    def slots(self) -> int: ...
    def check(self, jobs: Sequence[Job]) -> list[str]: ...
    def require_storage(self, out: Path, launch: str) -> None: ...
    def submit(self, job: Job, launch: str) -> Task: ...
    def close(self) -> None:
        """Does not wait for a call in flight."""


def default_jobs(jobs: Sequence[Job]) -> int:
    """A hosted run mostly waits, and a scripted one needs a core."""
    return 6 if any(job.provider for job in jobs) else min(os.cpu_count() or 1, 8)


def _request(jobs: Sequence[Job], launch: str | None) -> str:
    return json.dumps({"jobs": [job.model_dump(mode="json") for job in jobs], "launch": launch})


class LocalPool:
    def __init__(self, entry: str, size: int) -> None:
        self._entry, self._size = entry, size
        self._threads = ThreadPoolExecutor(size)

    def slots(self) -> int:
        return self._size

    def check(self, jobs: Sequence[Job]) -> list[str]:
        return check_jobs(jobs)

    def require_storage(self, out: Path, launch: str) -> None:
        if not SharedState(out).is_active(launch):
            raise BadInput(f"File locks do not work in {out}. Choose another --out.")

    def submit(self, job: Job, launch: str) -> Task:
        return self._threads.submit(ask_child, self._entry, _request([job], launch))

    def close(self) -> None:
        signal_children()
        signal_children()
        self._threads.shutdown()


class DaskPool:
    """Dask may run a task again at any time and never stops one, so a task is only "start or resume"."""

    def __init__(self, entry: str, address: str, limit: int | None) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise BadInput("--cluster needs Dask. Install the extra: vharness[cluster].") from None
        for name in ("distributed", "distributed.client"):  # faults are reported in a line, not a traceback
            logging.getLogger(name).setLevel(logging.CRITICAL)
        self._entry, self._limit = entry, limit
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError):
            raise BadInput(
                f"No Dask scheduler answers at {address}. Give the address that `dask scheduler` printed, "
                "such as tcp://10.0.0.5:8786."
            ) from None
        try:
            self._client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except TimeoutError:
            self.close()
            raise BadInput(f"The cluster has no worker. Start one with `dask worker {address}`.") from None

    def slots(self) -> int:
        if self._client.status != "running":
            raise ConnectionError("The scheduler has gone.")
        threads = sum(self._client.nthreads().values())
        return int(min(threads, self._limit or threads))

    def check(self, jobs: Sequence[Job]) -> list[str]:
        warnings: list[str] = []
        for worker, answer in self._on_every_worker(ask_child, self._entry, _request(jobs, None)).items():
            if "error" in answer:
                raise BadInput(f"On the worker {worker}: {answer['error']}")
            warnings += answer["warnings"]
        return list(dict.fromkeys(warnings))

    def require_storage(self, out: Path, launch: str) -> None:
        for worker, shares in self._on_every_worker(shares_storage, str(out), launch).items():
            if not shares:
                raise BadInput(
                    f"The worker {worker} does not share {out} with this machine. Choose an --out that "
                    "every worker can write at the same path, on a file system whose locks they share."
                )

    def submit(self, job: Job, launch: str) -> Task:
        key = f"vharness-{job.name}-{uuid.uuid4().hex[:8]}"
        task: Task = self._client.submit(ask_child, self._entry, _request([job], launch), key=key)
        return task

    def close(self) -> None:
        self._client.close()

    def _on_every_worker(self, function: Any, *arguments: str) -> dict[str, Any]:
        submit, answers = self._client.submit, {}
        tasks = {at: submit(function, *arguments, workers=[at], pure=False) for at in self._client.nthreads()}
        for worker, task in tasks.items():
            try:
                answers[worker] = task.result(timeout=CHECK_SECONDS)
            except Exception as error:
                raise BadInput(
                    f"The worker {worker} could not check the suite ({type(error).__name__}). It needs a "
                    "free thread, and it and the scheduler need the same vharness as this machine."
                ) from None
        return answers


def shares_storage(out: str, launch: str) -> bool:
    shared = SharedState(Path(out))
    return shared.is_active(launch) and os.access(shared.folder, os.W_OK)
