"""The process that plays one segment: it starts, forks or resumes a run, under the watchdog."""

import contextlib
import json
import os
import sys
import threading

from harness.analysis.stalls.detector import StallDetector
from harness.errors import HarnessError, Stop
from harness.experiments.swarm.segment import WATCHDOG, Segment
from harness.experiments.swarm.sharing import Sharing
from harness.runlog.files import MANIFEST
from harness.runlog.run import Run
from harness.session.fork import fork_run
from harness.session.playing import Session
from harness.session.resume import resume_run
from harness.session.start import new_run


def play_segment(segment: Segment, orphaned: threading.Event) -> Stop:
    detector = StallDetector()

    def guard() -> None:
        if orphaned.is_set():
            raise Stop("interrupted", "The swarm has gone.")
        if (presses := detector.presses_without_progress) >= segment.patience:
            raise Stop(WATCHDOG, f"The watchdog ended it after {presses:,} presses without a new tile.")

    with _open_session(segment, detector) as session:
        session.backend = Sharing(session.backend, segment.shared_map)
        return session.play(detector.add, guard)


def _open_session(segment: Segment, detector: StallDetector) -> Session:
    if (segment.folder / MANIFEST).exists():
        run = Run(segment.folder)
        for event in run.events("turn"):
            detector.add(event)
        return resume_run(run, {"max_turns": segment.until_turn})
    changes = {"max_turns": segment.until_turn, "params": {"temperament": segment.temperament}}
    if segment.fork:
        parent, turn = segment.fork
        session = fork_run(Run(parent), turn, changes, out=segment.folder)
    else:
        session = new_run(segment.config.model_copy(update=changes), out=segment.folder)
    # It is told the map, so it must not pass for a lone explorer in a report.
    session.manifest["player"]["name"] = "explorer-in-swarm"
    return session


def main() -> None:
    segment, orphaned = Segment.model_validate_json(sys.stdin.buffer.readline()), threading.Event()

    def await_end_of_pipe() -> None:
        os.read(sys.stdin.fileno(), 1)  # nothing more is sent, and it closes however the swarm ends
        orphaned.set()

    threading.Thread(target=await_end_of_pipe, daemon=True).start()
    try:
        stop = play_segment(segment, orphaned)
    except (HarnessError, OSError) as error:
        stop = Stop("error", str(error))
    with contextlib.suppress(OSError):
        print(f"\n{json.dumps({'stop': stop.reason, 'message': str(stop)})}", flush=True)


if __name__ == "__main__":
    main()
