"""Ctrl-C and its kin, made into a stop between events."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

from harness.errors import Stop

# A reply on its way is being paid for. SLURM and Kubernetes allow 30 s before they kill.
GRACE_SECONDS = 20
SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def _interrupt_again() -> None:
    if sys.platform == "win32":  # where os.kill would end the process
        signal.raise_signal(signal.SIGINT)
    else:  # only a signal to the process wakes a main thread that waits on a socket
        os.kill(os.getpid(), signal.SIGINT)


class Interrupts:
    """The first signal asks for a stop. A second, or the end of the grace, abandons a call in flight."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self._received: str | None = None
        self._in_call = False
        self._timer: threading.Timer | None = None

    @contextmanager
    def caught(self) -> Iterator[None]:
        on_main_thread = threading.current_thread() is threading.main_thread()
        # nohup has asked for SIGHUP to be ignored.
        wanted = [
            s
            for s in SIGNALS
            if on_main_thread and (s.name, signal.getsignal(s)) != ("SIGHUP", signal.SIG_IGN)
        ]
        before = {number: signal.signal(number, self._handle) for number in wanted}
        try:
            yield
        finally:
            if self._timer:
                self._timer.cancel()
            for number, handler in before.items():
                signal.signal(number, handler)

    @contextmanager
    def in_call(self, waiting: bool = True) -> Iterator[None]:
        before, self._in_call = self._in_call, waiting
        try:
            yield
        finally:
            self._in_call = before

    def check(self) -> None:
        if self._received:
            raise Stop("interrupted", f"Interrupted by {self._received}.")

    def _handle(self, number: int, frame: FrameType | None) -> None:
        again, self._received = self._received, self._received or signal.Signals(number).name
        if self._in_call and again:
            raise KeyboardInterrupt  # not an Exception, so no client library catches it
        if self._in_call:
            self._timer = threading.Timer(GRACE_SECONDS, _interrupt_again)
            self._timer.daemon = True
            self._timer.start()
            self._tell(
                f"Waiting up to {GRACE_SECONDS} s for the reply being paid for. Ctrl-C again drops it."
            )
