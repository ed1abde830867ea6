"""Gives up on an emulator that never returns.

Both emulators can spin in native code, where Python hears no signal. So they play on a second thread while
the caller's waits. Nothing can end a spinning thread: it is left behind, and dies with the process.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import TypeVar

from harness.errors import Stop

LIMIT_SECONDS = 60.0
OVERDUE_SECONDS = 2.0  # longer than an ordinary press, which is never cut short
# Time is counted in these waits, so that a night on a sleeping laptop counts as one of them.
WAIT_SECONDS = 0.25


Result = TypeVar("Result")


class _Thread(threading.Thread):
    abandoned = False


def watched(work: Callable[[], Result], while_waiting: Callable[[], None] | None = None) -> Result:
    """Does the work, or raises Stop after the limit. Calls within the work share its limit.

    `while_waiting` is called on the caller's thread while the work is overdue, and may raise to abandon it.
    """
    if isinstance(outer := threading.current_thread(), _Thread):
        if outer.abandoned:
            raise _hung()
        return work()
    outcome: Future[Result] = Future()
    done = threading.Event()  # after Ctrl-C, join() can take a live thread for a dead one

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)
        done.set()

    thread = _Thread(target=run, name="emulator", daemon=True)
    try:
        thread.start()
        _wait_for(done, while_waiting)
    except BaseException:
        thread.abandoned = True
        done.wait(OVERDUE_SECONDS)  # work that is only slow ends at its next call
        raise
    return outcome.result()


def pieces(frames: int, longest: int) -> Iterator[int]:
    return (min(longest, frames - done) for done in range(0, frames, longest))


def _wait_for(done: threading.Event, while_waiting: Callable[[], None] | None) -> None:
    for waits in range(round(LIMIT_SECONDS / WAIT_SECONDS)):
        if done.wait(WAIT_SECONDS):
            return
        if while_waiting and waits * WAIT_SECONDS >= OVERDUE_SECONDS:
            while_waiting()
    raise _hung()


def _hung() -> Stop:
    return Stop(
        "emulator_hung",
        f"The emulator did not return within {LIMIT_SECONDS:g} s. The game has crashed, or the state that "
        "it started from is damaged or another ROM's. The same presses will hang it again: fork the run "
        "from an earlier turn, or start from another state.",
    )
