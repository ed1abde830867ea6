"""The process that plays one shift: it starts, forks or resumes a run, under the watchdog."""

import contextlib
import json
import os
import sys
import threading

from harness.analysis.stalls.detector import StallDetector
from harness.errors import HarnessError, Stop
from harness.experiments.swarm.orders import WATCHDOG, Orders
from harness.experiments.swarm.sharing import Sharing
from harness.runlog.files import MANIFEST
from harness.runlog.run import Run
from harness.session.fork import fork_run
from harness.session.live import Session
from harness.session.resume import resume_run
from harness.session.start import new_run


def play_shift(orders: Orders, orphaned: threading.Event) -> Stop:
    detector = StallDetector()

    def guard() -> None:
        if orphaned.is_set():
            raise Stop("interrupted", "The swarm has gone.")
        if (presses := detector.presses_without_progress) >= orders.patience:
            raise Stop(WATCHDOG, f"The watchdog ended it after {presses:,} presses without a new tile.")

    with _open_session(orders, detector) as session:
        session.backend = Sharing(session.backend, orders.shared_map)
        return session.play(detector.add, guard)


def _open_session(orders: Orders, detector: StallDetector) -> Session:
    if (orders.folder / MANIFEST).exists():
        run = Run(orders.folder)
        for event in run.events("turn"):
            detector.add(event)
        return resume_run(run, {"max_turns": orders.until_turn})
    changes = {"max_turns": orders.until_turn, "params": {"temperament": orders.temperament}}
    if orders.fork:
        parent, turn = orders.fork
        session = fork_run(Run(parent), turn, changes, out=orders.folder)
    else:
        session = new_run(orders.config.model_copy(update=changes), out=orders.folder)
    # It is told the map, so it must not pass for a lone explorer in a report.
    session.manifest["player"]["name"] = "explorer-in-swarm"
    return session


def main() -> None:
    orders, orphaned = Orders.model_validate_json(sys.stdin.buffer.readline()), threading.Event()

    def await_end_of_pipe() -> None:
        os.read(sys.stdin.fileno(), 1)  # nothing more is sent, and it closes however the swarm ends
        orphaned.set()

    threading.Thread(target=await_end_of_pipe, daemon=True).start()
    try:
        stop = play_shift(orders, orphaned)
    except (HarnessError, OSError) as error:
        stop = Stop("error", str(error))
    with contextlib.suppress(OSError):
        print(f"\n{json.dumps({'stop': stop.reason, 'message': str(stop)})}", flush=True)


if __name__ == "__main__":
    main()
