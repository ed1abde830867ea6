"""Both ends of the pipe to a run's own process. Each run has one, so that a crash takes no other with it."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.errors import HarnessError
from harness.text import one_line

if TYPE_CHECKING:
    from harness.experiments.running.play import MakeWebhook

Json = dict[str, Any]
# Those that this process started and that have not ended.
RUNNING: set["subprocess.Popen[bytes]"] = set()


def ask_child(entry: str, request: str) -> Json:
    """Runs the module `entry`, which calls `serve`. The answer may hold `error`, `killed`, `warnings`."""
    # In a session of its own, so that Ctrl-C reaches only the suite, which stops its runs between calls.
    with subprocess.Popen(
        [sys.executable, "-P", "-m", entry],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        assert process.stdin and process.stdout
        RUNNING.add(process)
        try:
            with contextlib.suppress(BrokenPipeError):
                process.stdin.write(f"{request}\n".encode())
                process.stdin.flush()
            output = process.stdout.read()
            process.wait()
        finally:
            RUNNING.discard(process)
    try:
        said: Json = json.loads(output.splitlines()[-1])
    except (IndexError, ValueError):
        return {"killed": True, "error": f"Its process ended with status {process.returncode}."}
    return said


def signal_children() -> None:
    for process in list(RUNNING):
        process.terminate()


def serve(make_webhook: "MakeWebhook") -> None:
    request = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_follow_parent, daemon=True).start()
    said = answer(request, make_webhook)
    with contextlib.suppress(OSError):
        print(f"\n{json.dumps(said)}", flush=True)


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


def _follow_parent() -> None:
    """The pipe closes however the parent ends. A run then stores the reply in flight, if it comes soon."""
    while os.read(sys.stdin.fileno(), 1):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
