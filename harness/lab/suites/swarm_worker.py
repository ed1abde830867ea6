"""The process that plays one segment: it starts, forks or resumes a run, under the watchdog."""

from harness.errors import HarnessError, Stop
from harness.lab.suites.processes import request_from_parent, tell_parent
from harness.lab.suites.swarm import WATCHDOG, Segment, Sharing
from harness.runlog.files import MANIFEST
from harness.runlog.run import Run
from harness.runlog.stalls import StallDetector
from harness.session.fork import fork_run
from harness.session.players import PlayerOverride
from harness.session.playing import Session
from harness.session.resume import resume_run
from harness.session.start import new_run


def play_segment(segment: Segment) -> Stop:
    detector = StallDetector()

    def guard() -> None:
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
    # It is told the map, so it must not pass for a lone explorer in a report.
    player = PlayerOverride(name="explorer-in-swarm")
    if segment.fork:
        parent, turn = segment.fork
        return fork_run(Run(parent), turn, changes, out=segment.folder, player=player)
    return new_run(segment.config.model_copy(update=changes), out=segment.folder, player=player)


def main() -> None:
    segment = Segment.model_validate_json(request_from_parent())
    try:
        stop = play_segment(segment)
    except (HarnessError, OSError) as error:
        stop = Stop("error", str(error))
    tell_parent({"stop": stop.reason, "message": str(stop)})


if __name__ == "__main__":
    main()
