"""Calls functions in child processes, one process a call, so that a crash takes no other run with it."""

import contextlib
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

from harness.errors import HarnessError
from harness.plugins import described
from harness.secrets import Secrets
from harness.session.limits import GRACE_SECONDS

POLL_SECONDS = 0.2
EXIT_SECONDS = 10  # how long a child that was told to stop has before it is killed
# The child notes its parent before the slow imports, during which the parent might die.
CHILD_PROGRAM = f"import os; parent = os.getppid(); from {__name__} import serve; serve(parent)"


@dataclass(frozen=True)
class Answer:
    """What came of a call in a child process."""

    value: Any = None  # what the function returned, which must be JSON
    error: str | None = None
    killed: bool = False  # the process ended without answering


class LocalPool:
    """A pool that makes up to `size` calls at once on this machine, and stops only its own children."""

    def __init__(self, size: int) -> None:
        self._size, self._threads = size, ThreadPoolExecutor(size)
        self._children: list[subprocess.Popen[bytes]] = []
        self._calls: list[Future[Answer]] = []

    def slots(self) -> int:
        """Return how many calls can be made at once."""
        return self._size

    def submit(self, function: Callable[..., object], *arguments: object) -> Future[Answer]:
        """Start `function(*arguments)` in a new process."""
        call = self._threads.submit(call_in_child, pickle.dumps((function, arguments)), self._children)
        self._calls = [*(earlier for earlier in self._calls if not earlier.done()), call]
        return call

    def on_each_machine(self, function: Callable[..., Any], *arguments: object) -> list[Any]:
        """Return what the function returns here, in this process."""
        return [function(*arguments)]

    def close(self) -> None:
        """End every child. Each logs its stop, but none waits for a reply that is on its way."""
        # To a run, the first signal means stop, and the second means drop the call in flight.
        for seconds in (POLL_SECONDS, POLL_SECONDS, EXIT_SECONDS):
            for child in list(self._children):
                child.terminate()
            wait(self._calls, seconds)
        for child in list(self._children):
            child.kill()
        self._threads.shutdown()


def call_in_child(call: bytes, children: list[subprocess.Popen[bytes]]) -> Answer:
    """Make a pickled call in a new process, which is listed in `children` while it lives."""
    # The child is in a group of its own, so Ctrl-C reaches only the parent, which stops runs between calls.
    with subprocess.Popen(
        [sys.executable, "-P", "-c", CHILD_PROGRAM],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    ) as child:
        children.append(child)
        output, _ = child.communicate(call)
        children.remove(child)
    try:
        return Answer(**json.loads(output.splitlines()[-1]))  # a plug-in may have printed the other lines
    except (IndexError, TypeError, ValueError):
        return Answer(error=f"Its process ended with status {child.returncode}.", killed=True)


def serve(parent: int) -> None:
    """Be the child: make the call that comes on standard input, and print its answer."""
    threading.Thread(target=_stop_when_orphaned, args=[parent], daemon=True).start()
    answer = make_call(sys.stdin.buffer.read())
    with contextlib.suppress(OSError):
        print(f"\n{json.dumps(vars(answer))}", flush=True)


def make_call(call: bytes) -> Answer:
    """Make a pickled call in this process, and put any exception into words."""
    try:
        function, arguments = pickle.loads(call)
        return Answer(function(*arguments))
    except HarnessError as error:
        return Answer(error=str(error))
    except Exception as error:
        secrets = Secrets()
        secrets.add_environment()
        return Answer(error=f"Unexpected {described(error, secrets.hide)}")


def _stop_when_orphaned(parent: int) -> None:
    """Once the parent has died, stop as Ctrl-C would, which leaves time for the reply being paid for."""
    while os.getppid() == parent:
        time.sleep(POLL_SECONDS)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS + EXIT_SECONDS)
    os._exit(1)
