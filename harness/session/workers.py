"""Calls functions in other processes, so that `verify` can use every core.

The standard pool will not do. Its workers import the user's main script again, which may start a paid run.
They also import from the working folder, which may be a stranger's, and one crash fails every job.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

Submit = Callable[..., Future[Any]]


def core_count() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def worker_processes(count: int) -> Iterator[Submit]:
    """Yield a function that takes a function and its arguments, and returns the future of that call.

    The future's result is None if the call raised, or if its process died. Leaving the block ends them all.
    """
    processes: dict[int, subprocess.Popen[bytes]] = {}

    def call(job: bytes) -> Any:
        if (thread := threading.get_ident()) not in processes:
            command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
            processes[thread] = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        process = processes[thread]
        assert process.stdin and process.stdout
        with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
            process.stdin.write(job)
            process.stdin.flush()
            return pickle.load(process.stdout)
        _end(processes.pop(thread))
        return None

    threads = ThreadPoolExecutor(max(count, 1))
    try:
        yield lambda *job: threads.submit(call, pickle.dumps(job))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for process in list(processes.values()):
            process.kill()
        threads.shutdown()
        for process in processes.values():
            _end(process)


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:
        process.kill()


if __name__ == "__main__":
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever an emulator or a referee prints must not get among the results
    while True:  # until the parent closes the pipe
        function, *arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(function(*arguments), results)
        results.flush()
