"""Keeps a swarm of explorers going. They play in segments, a process each, so any number can share a core."""

import contextlib
import json
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from harness.backends.base import Backend
from harness.config import Config
from harness.errors import Stop
from harness.lab.suites.processes import ChildCall, LocalPool
from harness.lab.suites.worker import preload
from harness.loop import Reply, Request
from harness.runlog.claim import claimed, refuse_used_folder
from harness.runlog.files import BEGINNING, EVENTS, MANIFEST, read_events, write_whole
from harness.runlog.records import Event, Json
from harness.runlog.run import Run
from harness.runlog.stalls import StallDetector
from harness.runlog.summary import Score, Totals
from harness.session.fork import fork_run
from harness.session.limits import handling_signals
from harness.session.resume import resume_run
from harness.session.start import new_run
from harness.text import counted
from harness.yardsticks.explorer.atlas import Atlas
from harness.yardsticks.explorer.player import memory_in

# A segment ends just past a handoff, so that the next has few turns to replay from the checkpoint.
SEGMENT_TURNS = 501
FAULTS_IN_A_ROW = 3
POLL_SECONDS = 0.1
SHARED_MAP, SUMMARY = "map.json", "swarm.json"
WATCHDOG = "watchdog"  # the stop reason of an explorer that found no new tile for too long
PLANNED_STOPS = ("goal", "max_turns", "max_minutes")


@dataclass(frozen=True)
class SwarmLimits:
    """How large a swarm is, and when it gives up."""

    explorers: int
    jobs: int
    patience: int  # presses without a new tile
    max_turns: int  # of all explorers together
    max_minutes: float


@dataclass(frozen=True)
class Foothold:
    """A turn of an explorer's run from which another explorer can take over."""

    folder: Path
    turn: int
    milestones: int
    tiles: frozenset[tuple[str, int, int]]  # walked on, in this run and those that led to it

    @property
    def reach(self) -> tuple[int, int]:
        """A measure by which the further of two footholds is the greater."""
        return self.milestones, len(self.tiles)


class Attempt:
    """One explorer's run, as far as its log has been read."""

    def __init__(self, folder: Path, number: int, ladder: list[str], start: Foothold | None) -> None:
        self.folder, self.number, self.start = folder, number, start
        self.furthest: Foothold | None = None
        self.score, self.totals = Score(), Totals()
        self.allowed_turns = 0  # in all, by the end of the segment that it is playing
        self.tried: set[str] = set()
        self.ending: str | None = None
        self._ladder, self._tiles, self._position = ladder, set(start.tiles if start else ()), BEGINNING

    @property
    def goal(self) -> str | None:
        """The first milestone that this explorer lacks."""
        held = {*self.score.reached, *self.score.inherited}
        return next((name for name in self._ladder if name not in held), None)

    def catch_up(self) -> None:
        """Read what has been logged since the last call."""
        if not (self.folder / MANIFEST).exists():
            return
        kinds = ("start", "turn", "handoff")
        for position, event in read_events(self.folder / EVENTS, self._position, kinds):
            self._position = position
            self.add(event)

    def add(self, event: Event) -> None:
        """Take in one event of the log."""
        goal = self.goal
        self.score.add(event)
        self.totals.add(event)
        if event["type"] == "turn":
            self._tiles.update(tuple(tile) for tile in event.get("referee", {}).get("path", ()))
            self.tried.update(self.score.reached, [goal] if goal and goal not in self.score.inherited else [])
        elif event["type"] == "handoff":
            held = len(self.score.reached) + len(self.score.inherited)
            here = Foothold(self.folder, event["turn"], held, frozenset(self._tiles))
            # It must be strictly further, so that nobody takes over from deep inside a stall.
            if (best := self.furthest or self.start) is None or here.reach > best.reach:
                self.furthest = here

    def record(self) -> Json:
        """Return this run's entry in the swarm's summary."""
        return {
            "run": self.folder.name,
            "from": self.start and {"run": self.start.folder.name, "turn": self.start.turn},
            "turns": self.totals.turns,
            "presses": self.totals.presses,
            "place": self.score.place,
            "goal": self.goal,
            "earned": list(self.score.reached),
            "ending": self.ending,
        }


class MapSharer:
    """A backend that adds the swarm's common map to an explorer's handoffs.

    Handoffs are logged, so the run still verifies.
    """

    def __init__(self, explorer: Backend, shared_map: Path) -> None:
        self._explorer, self._path = explorer, shared_map
        self._lock = FileLock(shared_map.with_name(f".{shared_map.name}.lock"))

    def reply(self, request: Request) -> Reply:
        reply = self._explorer.reply(request)
        if request.purpose != "handoff":
            return reply
        memory = memory_in(reply.text)
        with self._lock:
            # If it is missing or damaged, each explorer puts back all that it knows.
            with contextlib.suppress(FileNotFoundError, ValueError):
                memory.hear_of(Atlas.model_validate_json(self._path.read_bytes()))
            write_whole(self._path, memory.atlas.model_dump_json().encode())
        return replace(reply, text=memory.model_dump_json())


def play_segment(config: Config, attempt: Attempt, patience: int) -> tuple[str, str]:
    """Start, fork or resume an explorer's run, in a child process. Return its stop's reason and message."""
    detector, folder, start = StallDetector(), attempt.folder, attempt.start
    changes = {"max_turns": attempt.allowed_turns, "params": {"temperament": attempt.number}}
    if (folder / MANIFEST).exists():
        for event in (run := Run(folder)).events("turn"):
            detector.add(event)
        session = resume_run(run, {"max_turns": attempt.allowed_turns})
    elif start:
        session = fork_run(Run(start.folder), start.turn, changes, out=folder)
    else:
        session = new_run(config.model_copy(update=changes), out=folder)

    def guard() -> None:
        if (presses := detector.presses_without_progress) >= patience:
            raise Stop(WATCHDOG, f"The watchdog ended it after {presses:,} presses without a new tile.")

    with session:
        # It is told the map, so it must not pass for a lone explorer in a report.
        session.manifest["player"]["name"] = "explorer-in-swarm"
        session.caller.backend = MapSharer(session.caller.backend, folder.with_name(SHARED_MAP))
        stop = session.play(detector.add, guard)
    return stop.reason, str(stop)


class Swarm:
    """A swarm that is ready to play. Making one checks its settings, and writes nothing."""

    def __init__(self, config: Config, out: Path, limits: SwarmLimits) -> None:
        self.config, self.out, self.limits = config, out, limits
        with new_run(config, out=out) as trial:
            self.manifest, self.warnings, self.goal = trial.manifest, trial.warnings, trial.goal
        assert self.manifest["game"], "an explorer does not start without a referee"
        self.game, self.ladder = self.manifest["game"]["name"], list(self.manifest["game"]["ladder"])
        self.attempts: list[Attempt] = []
        self.playing: dict[ChildCall, Attempt] = {}
        self._waiting: deque[Attempt] = deque()
        self._faults, self._began = 0, time.monotonic()

    @property
    def turns(self) -> int:
        """The turns that all explorers have played together."""
        return sum(attempt.totals.turns for attempt in self.attempts)

    @property
    def seconds(self) -> float:
        """The time since the swarm was made."""
        return time.monotonic() - self._began

    def play(self, on_progress: Callable[[], None], tell: Callable[[str], None]) -> Json:
        """Play until an explorer reaches the goal, a limit is met or a signal comes. Return the summary."""
        with claimed(self.out):
            refuse_used_folder(self.out)  # another command may have filled it since the check
            summary = self._summary(self._play_until_stopped(on_progress, tell))
            write_whole(self.out / SUMMARY, json.dumps(summary, indent=2).encode())
        return summary

    def _play_until_stopped(self, on_progress: Callable[[], None], tell: Callable[[str], None]) -> Stop:
        for _ in range(self.limits.explorers):
            self._add_explorer()
        signals: list[int] = []
        pool = LocalPool(self.limits.jobs, preload)
        with handling_signals(lambda number, _: signals.append(number)), contextlib.closing(pool):
            try:
                while not signals:
                    self._begin_segments(pool)
                    time.sleep(POLL_SECONDS)
                    self._gather(tell)
                    on_progress()
                stop = Stop("interrupted", "Interrupted.")
            except Stop as reason:
                stop = reason
        for attempt in self.playing.values():
            attempt.catch_up()
            if self.goal in attempt.score.reached:
                attempt.ending = "goal"
        return stop

    def goals(self) -> list[Json]:
        """Return, for each milestone, how many explorers tried for it, earned it and stalled before it."""
        return [
            {
                "goal": name,
                "attempts": sum(name in attempt.tried for attempt in self.attempts),
                "successes": sum(name in attempt.score.reached for attempt in self.attempts),
                "stalls": sum(
                    attempt.ending == WATCHDOG and attempt.goal == name for attempt in self.attempts
                ),
            }
            for name in self.ladder
        ]

    def _add_explorer(self) -> Attempt:
        """Queue a new explorer, which starts from the furthest foothold so far."""
        footholds = [attempt.furthest for attempt in self.attempts if attempt.furthest]
        start = max(footholds, key=lambda foothold: foothold.reach, default=None)
        number = len(self.attempts) + 1
        attempt = Attempt(self.out.absolute() / f"explorer-{number:03}", number, self.ladder, start)
        self.attempts.append(attempt)
        self._waiting.append(attempt)
        return attempt

    def _begin_segments(self, pool: LocalPool) -> None:
        limits = self.limits
        if self.turns >= limits.max_turns and not self.playing:
            raise Stop("max_turns", f"Reached the cap of {counted(limits.max_turns, 'turn')} in all.")
        if self.seconds >= 60 * limits.max_minutes:
            raise Stop("max_minutes", f"Reached the cap of {limits.max_minutes:g} min.")
        fair_share = -(-limits.max_turns // limits.explorers)
        while self._waiting and len(self.playing) < limits.jobs:
            promised = sum(one.allowed_turns - one.totals.turns for one in self.playing.values())
            turns = min(SEGMENT_TURNS, fair_share, limits.max_turns - self.turns - promised)
            if turns <= 0:
                return
            attempt = self._waiting.popleft()
            attempt.allowed_turns = attempt.totals.turns + turns
            self.playing[pool.submit(play_segment, self.config, attempt, limits.patience)] = attempt

    def _gather(self, tell: Callable[[str], None]) -> None:
        """Read the logs, queue each explorer whose segment has ended, and replace each that has stopped."""
        over = [segment for segment in self.playing if segment.done()]
        for attempt in self.playing.values():
            attempt.catch_up()
        for segment in over:
            attempt, answer = self.playing.pop(segment), segment.result()
            reason, message = answer.value or ("killed" if answer.killed else "error", answer.error)
            name = attempt.folder.name
            self._faults = 0 if reason in ("max_turns", "goal", WATCHDOG) else self._faults + 1
            if reason == "max_turns":
                self._waiting.append(attempt)
                continue
            attempt.ending = reason
            if reason == "goal":
                raise Stop("goal", f"{name} reached the goal, {self.goal}.")
            if self._faults >= FAULTS_IN_A_ROW:
                raise Stop(
                    "error", f"{FAULTS_IN_A_ROW} explorers in a row failed. The last, {name}: {message}"
                )
            heir = self._add_explorer()
            start = f"{heir.start.folder.name}, turn {heir.start.turn:,}" if heir.start else "the start"
            tell(f"{name}: {message} {heir.folder.name} takes over from {start}.")

    def _summary(self, stop: Stop) -> Json:
        return {
            "folder": str(self.out),
            "game": self.game,
            "seed": self.config.seed,
            "protocol": self.manifest["protocol"]["label"],
            "stop_reason": stop.reason,
            "stop_message": str(stop),
            "turns": self.turns,
            "presses": sum(attempt.totals.presses for attempt in self.attempts),
            "seconds": round(self.seconds, 1),
            "goals": self.goals(),
            "runs": [one.record() for one in self.attempts if one.totals.turns or one.ending],
        }
