"""Calls functions in child processes, one process a call, so that a crash takes no other run with it.

A fork server makes the slow imports once, and every child shares its memory. It is a fresh interpreter of
our own, because the one that multiprocessing keeps would run the user's main script again in each child,
import modules from the working folder, and refuse to serve a Dask worker.

Each child has a connection to its caller. Its call and its answer pass through that, and so do stops: a
message asks it to drop what it is doing, and the connection's end tells it that its caller has died.
Only the same user can connect, since multiprocessing puts the socket in a folder that is closed to others.
"""

import asyncio
import contextlib
import gc
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Client, Connection, Listener, wait
from typing import Any

from harness.environment import shell_variables
from harness.errors import BadInput, HarnessError
from harness.plugins import described
from harness.session.limits import GRACE_SECONDS

# Windows has no fork, and the system libraries of macOS crash after one. There each child is spawned.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
EXIT_SECONDS = 10  # how long a child that was told to stop has before it is killed
SIGNAL_GAP_SECONDS = 0.2
LONGEST_SOCKET_FOLDER = 60  # a socket's whole path may have only about 100 bytes

# A function that the fork server calls before it forks, to import what the children will need.
Preload = Callable[[], object]


@dataclass(frozen=True)
class Answer:
    """What came of a call in a child process."""

    value: Any = None
    error: str | None = None
    killed: bool = False  # the process ended without answering


class ChildCall:
    """A call that a child process is making. Like a future, it has `done` and `result`."""

    def __init__(self, link: Connection) -> None:
        self.link = link

    def done(self) -> bool:
        """Return True if the child has answered or ended."""
        return bool(wait([self.link], 0))

    def result(self) -> Answer:
        """Wait for the answer and return it. This can be called once."""
        with self.link, contextlib.suppress(EOFError, OSError):
            answer: Answer = self.link.recv()
            return answer
        return Answer(error="Its process was killed, or crashed.", killed=True)


class ForkServer:
    """A handle on the process that children are forked from. That is started when it is needed."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._address, self._lock = "", threading.Lock()

    def start(self, preload: bytes, call: bytes) -> ChildCall:
        """Start a pickled call in a new child, once the server has made the pickled `preload` call."""
        with self._lock:
            if not self._process or self._process.poll() is not None:
                self._launch()
            assert self._process and self._process.stdin
            try:
                link = Client(self._address)
                self._process.stdin.write(pickle.dumps(preload))
            except (ConnectionError, FileNotFoundError):
                # The server is ending, or its socket was deleted. That is told as the child's death would be.
                self._process.stdin.close()
                self._process, link = None, multiprocessing.Pipe()[0]
        with contextlib.suppress(OSError):  # the answer tells of a child that has already ended
            link.send_bytes(call)
        return ChildCall(link)

    def close(self) -> None:
        """Wait for the server and its children to end, and kill any that take too long."""
        if not (process := self._process):
            return
        process.terminate()
        try:
            process.communicate(timeout=EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()

    def _launch(self) -> None:
        # It is in a group of its own, so Ctrl-C reaches only the caller, which stops runs between calls.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve_forks; serve_forks()"],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # Each run reads its own .env files. The limit stops numpy starting threads, which a fork loses.
            env={"OPENBLAS_NUM_THREADS": "1", **shell_variables()},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert self._process.stdout
        self._address = os.fsdecode(self._process.stdout.readline().strip())
        if not self._address:
            raise HarnessError(f"No process could be started: `{sys.executable} -P` cannot import vharness.")


class LocalPool:
    """A pool of child processes on this machine. Whoever uses it keeps to its number of `slots`."""

    def __init__(self, size: int, preload: Preload) -> None:
        self._size, self._preload, self._server = size, pickled(preload), ForkServer()
        self._calls: list[ChildCall] = []

    def slots(self) -> int:
        """Return how many calls may be made at once."""
        return self._size

    def submit(self, function: Callable[..., object], *arguments: object) -> ChildCall:
        """Start `function(*arguments)` in a new process."""
        call = self._server.start(self._preload, pickled(function, *arguments))
        self._calls = [*(earlier for earlier in self._calls if not earlier.link.closed), call]
        return call

    def on_each_machine(self, function: Callable[..., Any], *arguments: object) -> list[Any]:
        """Return what the function returns on this one machine, in a list. Raise BadInput if it fails."""
        answer = self.submit(function, *arguments).result()
        if answer.error:
            raise BadInput(answer.error)
        return [answer.value]

    def close(self) -> None:
        """End this pool's children. Each logs its stop, but none waits for a reply that is on its way."""
        for call in self._calls:
            with contextlib.suppress(OSError):  # it has already ended
                call.link.send_bytes(b"stop")
        self._server.close()


def pickled(function: Callable[..., object], *arguments: object) -> bytes:
    """Return a call as bytes, which a process can pass on without importing the function."""
    return pickle.dumps((function, arguments))


def make_call(call: bytes) -> Answer:
    """Make a pickled call in this process, and put any exception into words that hold no key."""
    try:
        function, arguments = pickle.loads(call)
        return Answer(function(*arguments))
    except HarnessError as error:
        return Answer(error=str(error))
    except (Exception, SystemExit) as error:
        return Answer(error=f"Unexpected {described(error)}")


def serve_forks() -> None:
    """Be the fork server: start a child for each request on standard input, until the caller ends."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # on exit, multiprocessing waits for the children
    if sys.platform != "win32" and len(tempfile.gettempdir()) > LONGEST_SOCKET_FOLDER:
        tempfile.tempdir = "/tmp"
    context: Any = multiprocessing.get_context(START_METHOD)
    with Listener(backlog=1024) as listener, contextlib.suppress(EOFError):
        os.write(1, os.fsencode(f"{listener.address}\n"))
        os.dup2(2, 1)  # what a plug-in prints goes nowhere
        if START_METHOD == "fork":
            os.register_at_fork(after_in_child=listener.close)
        while True:
            preload = pickle.load(sys.stdin.buffer)
            if START_METHOD == "fork":
                make_call(preload)  # if it fails, the child meets the same fault and reports it
                gc.freeze()  # or a child's collector would write to every shared page
            with listener.accept() as link:
                try:
                    context.Process(target=_serve_call, args=[link]).start()
                except OSError as error:
                    link.send(Answer(error=f"No process could be started: {error.strerror}. Lower --jobs."))


def _serve_call(link: Connection) -> None:
    """Be a child: make the call that comes through the link, and send its answer back."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    asyncio.set_event_loop(asyncio.new_event_loop())  # or all children would share one that a preload made
    call = link.recv_bytes()
    threading.Thread(target=_follow_caller, args=[link], daemon=True).start()
    answer = make_call(call)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a plug-in's threads may still have work to finish
    link.send(answer)


def _follow_caller(link: Connection) -> None:
    """Stop this process when its caller asks or dies. To a run, a second signal means drop the call."""
    try:
        link.recv_bytes()
        pauses = [SIGNAL_GAP_SECONDS, EXIT_SECONDS]
    except (EOFError, OSError):
        pauses = [GRACE_SECONDS + EXIT_SECONDS]
    for seconds in pauses:
        if sys.platform == "win32":  # there, os.kill would end the process
            signal.raise_signal(signal.SIGTERM)
        else:  # only a signal to the process wakes a main thread that waits on a socket
            os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(seconds)
    os._exit(1)
