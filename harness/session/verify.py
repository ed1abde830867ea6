"""Replays whole runs, either to compare them with their logs or to score them with today's referee."""

import contextlib
from bisect import bisect
from collections.abc import Callable, Sequence
from concurrent.futures import as_completed
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from harness.errors import HarnessError
from harness.games.catalogue import is_picture_folder, picture_referee
from harness.games.referee import same_report
from harness.games.scorecard import scorecard
from harness.plugins import described
from harness.runlog.conversation import digest, frames_named
from harness.runlog.files import BEGINNING, OWN_CARTRIDGE, DamagedLog, Position
from harness.runlog.official import is_official
from harness.runlog.records import GameRecord, Json
from harness.runlog.run import Run
from harness.runlog.states import Checkpoints, StateFile
from harness.runlog.summary import Score
from harness.session.labels import LabelCheck
from harness.session.replay import Given, Replay, require_replayable
from harness.session.workers import core_count, worker_processes

# Work is measured in Game Boy presses. A turn costs about one more, and so many start another process.
GBA_PRESS, START_UP = 5, 250
# A replay passes over unanswered calls, so a checkpoint has these totals and a replay does not.
UNREPLAYED_TOTALS = dict.fromkeys(("unanswered_calls", "estimated_calls", "estimated_usd"))
# What reading a forged or damaged value can raise.
IMPOSSIBLE_VALUE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
OnTurn = Callable[[int], None] | None  # is given each turn's number as it is replayed
Moment = tuple[Position, StateFile | None]  # a place in the log, and the game and the loop at that place
START: Moment = (BEGINNING, None)


class Unchecked(HarnessError):
    """An error for a run in which nothing differs, but whose score or labels could not be checked."""

    exit_code = 3


@dataclass
class Verdict:
    """The outcome of verifying one run: a count of what agreed with its log, or else the problem."""

    run: str
    verified: bool = False
    status: int = 0  # as `verify` exits: 1 if it differs, 2 if it cannot be replayed, 3 if it is unchecked
    problem: str | None = None
    turn: int | None = None  # where the problem is, if it has a place
    line: int | None = None
    official: bool = False
    finished: bool = False  # its log ends with a stop
    turns: int = 0
    requests: int = 0
    frames: int = 0
    last_frame: str | None = None
    remarks: list[str] = field(default_factory=list)


def verify_run(
    run: Run,
    rom: str | Path | None = None,
    gba_core: Path | None = None,
    on_turn: OnTurn = None,
    *,
    cores: int = 0,
    **more: Any,
) -> Verdict:
    """Check a run's play, score and labels. Raise HarnessError unless all were checked and are true.

    `more` holds the other fields of `Given`. With no `cores`, a long run is spread over all of them.
    """
    require_replayable(run)
    given, labels = Given(rom, gba_core=gba_core, **more), LabelCheck(run)
    splits = _split_points(run, cores or core_count())
    with worker_processes(len(splits)) as submit:
        ends = [*(position.offset for position, _ in splits), None]
        ahead = [submit(_replay_part, run, given, *part) for part in zip(splits, ends[1:], strict=True)]
        reached, frames = _replay_part(run, given, START, ends[0], on_turn, labels)
        for split, end, future in zip(splits, ends[1:], ahead, strict=True):
            # Work that began at a checkpoint counts only if the replay so far has arrived at that very state.
            done = future.result() if _is_same_moment(reached, split) else None
            reached, seen = done or _replay_part(run, given, reached, end, on_turn)
            frames |= seen
    labels.check_log(until=reached[0])
    totals, stop = labels.summary.totals, labels.summary.stop
    if labels.unchecked:
        reasons = "; and ".join(sorted(labels.unchecked))
        raise Unchecked(f"{run.folder} is not verified. Its play agrees with its log, but {reasons}.")
    if not stop:
        labels.remarks.add("This run is unfinished: it is still playing, was killed, or has lost its end.")
    verdict = Verdict(str(run.folder), True, official=is_official(run), finished=bool(stop))
    verdict.turns, verdict.requests, verdict.frames = totals.turns, totals.calls, len(frames)
    verdict.last_frame, verdict.remarks = labels.summary.last_frame, sorted(labels.remarks)
    return verdict


def verdict_on(folder: Path, given: Given, on_turn: OnTurn = None, cores: int = 0) -> Verdict:
    """Verify a run, and return any failure as a verdict."""
    try:
        return verify_run(Run(folder), on_turn=on_turn, cores=cores, **asdict(given))
    except HarnessError as error:
        turn, line = getattr(error, "turn", None), getattr(error, "line", None)
        return Verdict(str(folder), False, error.exit_code, str(error), turn, line)
    except IMPOSSIBLE_VALUE as error:
        return Verdict(str(folder), False, 1, f"{folder} holds a value that no run can: {described(error)}")


def verify_runs(
    folders: Sequence[Path], given: Given, on_progress: Callable[[int, int], None] = lambda done, total: None
) -> list[Verdict]:
    """Return the verdict on each run, in order, using every core. `on_progress` is given a count of runs."""
    on_progress(0, len(folders))
    if len(folders) == 1:
        return [verdict_on(folders[0], given)]
    with worker_processes(core_count()) as submit:
        cores = max(1, core_count() // max(1, len(folders)))
        futures = [submit(verdict_on, folder, given, None, cores) for folder in folders]
        for done, _ in enumerate(as_completed(futures), 1):
            on_progress(done, len(folders))
    return [
        future.result() or Verdict(str(folder), False, 1, f"The replay of {folder} crashed. Verify it alone.")
        for folder, future in zip(folders, futures, strict=True)
    ]


def _split_points(run: Run, cores: int) -> list[Moment]:
    """Return the checkpoints that share a run's work evenly among the cores, if that would save time."""
    work, press = [0], GBA_PRESS if run.manifest["rom"]["console"] == "gba" else 1
    with contextlib.suppress(DamagedLog):  # the replay will name the first fault
        for event in run.events("turn"):
            work.append(work[-1] + 1 + press * len(event["buttons"]))
    parts = min(cores, work[-1] // (2 * START_UP))
    shares = [(work[-1] - START_UP) * part / parts + START_UP for part in range(1, parts)]
    # The latest checkpoint before a turn lies half a conversation before it, on average.
    late = run.manifest["protocol"]["mapping"]["handoff_every"] // 2
    checkpoints = Checkpoints(run.folder)
    found = dict(checkpoints.latest(bisect(work, share) + late) for share in shares)
    return [(position, found[position]) for position in sorted(found) if found[position]]


def _is_same_moment(*moments: Moment) -> bool:
    def contents(position: Position, state: StateFile | None) -> object:
        about = state.about if state else {}
        totals = isinstance(about.get("totals"), dict) and about["totals"] | UNREPLAYED_TOTALS
        return position, state and state.console, digest([about.get("state"), about.get("referee"), totals])

    return len({contents(*moment) for moment in moments}) == 1


def _replay_part(
    run: Run,
    given: Given,
    start: Moment,
    end: int | None,
    on_turn: OnTurn = None,
    labels: LabelCheck | None = None,
) -> tuple[Moment, set[str]]:
    """Compare the log with its replay, as far as the first handoff that ends at or after the offset `end`.

    Return the moment reached, and the frames that were checked. `labels` first checks the manifest.
    """
    game, exported = run.manifest["game"], run.manifest.get("exported")
    # A referee from outside is loaded only if the user names it. Any other is today's, whatever the run says.
    referee = "none" if not game else (given.game or "none") if "source" in game else None
    replay = Replay.for_reading(run, **asdict(given) | {"game": referee})
    left_out, checked = bool(exported and not exported["frames"]), set[str]()
    with contextlib.closing(replay.loop) as loop:
        if labels:
            labels.check_manifest(loop)
        if labels and given.entry and run.manifest["rom"]["stored"]:
            (run.folder / OWN_CARTRIDGE).write_bytes(loop.cartridge.data)
        loop.frames.writable = given.entry and left_out
        if checkpoint := start[1]:
            loop.restore(checkpoint)
            replay.position = start[0]
        for logged, replayed in replay:
            for frame in set(frames_named(logged)) - checked:
                if not (left_out and replayed and not loop.frames.has(frame)):
                    try:
                        loop.frames.load(frame)
                    except HarnessError as error:
                        raise replay.mismatch(str(error).rstrip(".")) from None
                checked.add(frame)
            if logged["type"] == "turn" and replayed and replayed["type"] == "turn":
                scored = loop.game or not game
                if scored and not same_report(logged.get("referee"), replayed.get("referee"), game):
                    raise replay.mismatch(_disagreement(game, loop.game.record() if loop.game else None))
                if on_turn:
                    on_turn(logged["turn"])
            # The first release gave a fault's stop the number of the turn that it cut short.
            cut_short = replay.mid_turn and logged.get("reason") in ("error", "disk_full")
            if logged["type"] in ("stop", "resume") and logged["turn"] > loop.state.turn + cut_short:
                raise replay.mismatch(f"the log holds only {loop.state.turn} turns before this event")
            if logged["type"] == "handoff" and end is not None and replay.position.offset >= end:
                break
        return (replay.position, loop.checkpoint()), checked


def _disagreement(then: GameRecord | None, now: GameRecord | None) -> str:
    """Return the words for a turn that the referee scores otherwise than the log does."""
    words = "today's referee disagrees about the position or the milestones"
    if then and now and then.get("source", {}).get("sha256") != now.get("source", {}).get("sha256"):
        return f"{words}. What --game names is not the referee that this run began with, or has been edited"
    return words


def rescore(
    run: Run, game: str | None = None, rom: str | Path | None = None, on_turn: OnTurn = None, **files: Any
) -> tuple[GameRecord | None, Score]:
    """Return today's referee, or the one that `game` names, and its score of the run. Nothing is written."""
    if game and is_picture_folder(game):  # the stored frames are all that it needs
        known, pictures = picture_referee(game)
        return known.record(), pictures.score(run, on_turn)
    replay, score = Replay.for_reading(run, rom, game=game, **files), Score()
    with contextlib.closing(replay.loop) as loop:
        for logged, replayed in replay if loop.game else ():
            if logged["type"] == "start":
                score.add(logged)  # it holds what a fork inherited
            elif logged["type"] == "turn" and replayed:
                score.add(replayed)
                if on_turn:
                    on_turn(logged["turn"])
    return loop.game.record() if loop.game else None, score


def rescore_run(run: Run, *arguments: Any, **files: Any) -> Json:
    """Return the scorecard that `rescore` leads to, given the same arguments."""
    game, score = rescore(run, *arguments, **files)
    card = scorecard(run, game, score, replayed=True)
    if not game and "source" in (run.manifest["game"] or {}):
        card["warnings"] = ["Its referee is from outside vharness, and is run only if --game names it."]
    return card
