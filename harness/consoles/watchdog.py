"""Gives up on an emulator that never returns.

Both emulators can spin in native code, where Python hears no signal. So they play on a second thread while
the caller's waits. Nothing can end a spinning thread: it is left behind, and dies with the process.
"""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from harness.errors import Stop

LIMIT_SECONDS = 60.0
OVERDUE_SECONDS = 2.0  # longer than an ordinary press, which is never cut short
# Time is counted in waits of this length, not by the clock, so that a laptop's sleep is not taken for a hang.
WAIT_SECONDS = 0.25


Result = TypeVar("Result")


class _Worker(threading.Thread):
    """A thread that does emulator work, one job at a time, until it is abandoned."""

    def __init__(self) -> None:
        super().__init__(name="emulator", daemon=True)
        self.jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = SimpleQueue()
        self.abandoned = False
        self.alarm: tuple[float, Callable[[], None]] | None = None
        self.alarm_lock = threading.Lock()
        self.start()

    def run(self) -> None:
        while not self.abandoned:
            self._do(*self.jobs.get())

    def _do(self, work: Callable[[], Result], outcome: Future[Result]) -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    def waits(self, outcome: Future[Any], seconds: float) -> Iterator[float]:
        """Wait on the caller's thread until the work is done, yielding the seconds waited every so often."""
        for count in range(round(seconds / WAIT_SECONDS)):
            if wait([outcome], WAIT_SECONDS).done:
                return
            with self.alarm_lock:
                if self.alarm and time.monotonic() >= self.alarm[0]:
                    self.alarm[1]()
            yield count * WAIT_SECONDS


# Threads are reused, since starting one would add a tenth to the time of a short press.
_idle: list[_Worker] = []


def watched(work: Callable[[], Result], while_waiting: Callable[[], None] | None = None) -> Result:
    """Do the work and return its result, or raise Stop at the time limit. Nested calls share one limit.

    `while_waiting` is called on the caller's thread while the work is overdue, and may raise to abandon it.
    """
    if isinstance(outer := threading.current_thread(), _Worker):
        if outer.abandoned:
            raise _hung()
        return work()
    outcome: Future[Result] = Future()
    worker = _idle_worker()
    try:
        worker.jobs.put((work, outcome))
        for waited in worker.waits(outcome, LIMIT_SECONDS):
            if while_waiting and waited >= OVERDUE_SECONDS:
                while_waiting()
        if not outcome.done():
            raise _hung()
    except BaseException:
        worker.abandoned = True
        list(worker.waits(outcome, OVERDUE_SECONDS))  # work that is only slow ends at its next call
        raise
    _idle.append(worker)
    return outcome.result()


@contextmanager
def alarm(seconds: float, ring: Callable[[], None]) -> Iterator[None]:
    """Have the waiting thread keep calling `ring` once a block inside `watched` has lasted `seconds`."""
    worker = threading.current_thread()
    assert isinstance(worker, _Worker)
    worker.alarm = time.monotonic() + seconds, ring
    try:
        yield
    finally:
        with worker.alarm_lock:
            worker.alarm = None


def pieces(frames: int, longest: int) -> Iterator[int]:
    """Split a count of frames into steps of at most `longest`."""
    return (min(longest, frames - done) for done in range(0, frames, longest))


def _idle_worker() -> _Worker:
    with suppress(IndexError):
        if (worker := _idle.pop()).is_alive():  # a forked process has none of its parent's threads
            return worker
    return _Worker()


def _hung() -> Stop:
    return Stop(
        "emulator_hung",
        f"The emulator did not return within {LIMIT_SECONDS:g} s. The game has crashed, or the state that "
        "it started from is damaged or another ROM's. The same presses will hang it again: fork the run "
        "from an earlier turn, or start from another state.",
    )
