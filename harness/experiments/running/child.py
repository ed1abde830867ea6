"""Both ends of the link to a run's own process. Each run has one, so that a crash takes no other with it.

Stops travel as files. On Windows a signal between processes is a kill, and a thread that waits on
standard input hangs the loading of numpy.
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from harness.errors import HarnessError
from harness.runlog.records import Json
from harness.session.interrupts import GRACE_SECONDS
from harness.text import one_line

if TYPE_CHECKING:
    from harness.experiments.running.play import MakeWebhook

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
    from harness.experiments.planning.job import Job
    from harness.experiments.running.play import check_jobs, play_job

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
