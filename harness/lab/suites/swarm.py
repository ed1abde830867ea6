"""Keeps the explorers going. They play in segments, a process each, so any number can share a core."""

import contextlib
import json
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import BaseModel

from harness.backends.base import Backend
from harness.config import Config
from harness.errors import BadInput, Stop
from harness.lab.suites.processes import RUNNING, ask_child, signal_children
from harness.loop import Reply, Request
from harness.runlog.files import BEGINNING, EVENTS, MANIFEST, read_events, write_whole
from harness.runlog.records import Event, Json
from harness.runlog.summary import Score
from harness.session.start import new_run
from harness.text import counted
from harness.yardsticks.explorer.atlas import Atlas
from harness.yardsticks.explorer.player import memory_in

# One run of a swarm, as its log tells it.


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    turn: int
    milestones: int
    tiles: frozenset[tuple[str, int, int]]  # walked on, in this run and those that led to it

    @property
    def reach(self) -> tuple[int, int]:
        return self.milestones, len(self.tiles)


class Attempt:
    def __init__(self, folder: Path, number: int, ladder: list[str], start: Checkpoint | None) -> None:
        self.folder, self.number, self.start = folder, number, start
        self.furthest: Checkpoint | None = None
        self.score = Score()
        self.turns = self.presses = 0
        self.allowed_turns = 0  # in all, by the end of the segment that it is playing
        self.tried: set[str] = set()
        self.ending: str | None = None
        self._ladder = ladder
        self._tiles = set(start.tiles if start else ())
        self._position = BEGINNING

    @property
    def goal(self) -> str | None:
        """The first milestone that it lacks."""
        held = {*self.score.reached, *self.score.inherited}
        return next((name for name in self._ladder if name not in held), None)

    def catch_up(self) -> None:
        if not (self.folder / MANIFEST).exists():
            return
        for position, event in read_events(
            self.folder / EVENTS, self._position, ("start", "turn", "handoff")
        ):
            self._position = position
            self.add(event)

    def record(self) -> dict[str, Any]:
        return {
            "run": self.folder.name,
            "from": self.start and {"run": self.start.folder.name, "turn": self.start.turn},
            "turns": self.turns,
            "presses": self.presses,
            "place": self.score.place,
            "goal": self.goal,
            "earned": list(self.score.reached),
            "ending": self.ending,
        }

    def add(self, event: Event) -> None:
        goal = self.goal
        self.score.add(event)
        if event["type"] == "turn":
            self.turns, self.presses = event["turn"], self.presses + len(event["buttons"])
            self._tiles.update(tuple(tile) for tile in event.get("referee", {}).get("path", ()))
            self.tried.update(self.score.reached, [goal] if goal and goal not in self.score.inherited else [])
        elif event["type"] == "handoff":
            held = len(self.score.reached) + len(self.score.inherited)
            here = Checkpoint(self.folder, event["turn"], held, frozenset(self._tiles))
            # Strictly further, so that nobody takes over from deep inside a stall.
            if (best := self.furthest or self.start) is None or here.reach > best.reach:
                self.furthest = here


# What a swarm tells the process that plays one segment of one explorer.

WATCHDOG = "watchdog"  # the stop reason of a run that it ended


class Segment(BaseModel):
    config: Config
    folder: Path  # the run's own, which is resumed if it exists
    shared_map: Path
    temperament: int
    until_turn: int
    patience: int  # presses without progress
    fork: tuple[Path, int] | None  # the run and turn to start from


# The swarm's common map. It enters a run only in a handoff, which is logged, so the run still verifies.


class Sharing:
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


WORKER = "harness.lab.suites.swarm_worker"
# Just past a handoff, so that the next segment has few turns to replay from the checkpoint.
SEGMENT_TURNS = 501
FAULTS_IN_A_ROW = 3
POLL_SECONDS = 0.25
GRACE_SECONDS = 10
SHARED_MAP, SUMMARY = "map.json", "swarm.json"
PLANNED_STOPS = ("goal", "max_turns", "max_minutes")


@dataclass(frozen=True)
class Limits:
    explorers: int
    jobs: int
    patience: int
    max_turns: int  # of all explorers together
    max_minutes: float


class Swarm:
    """Checks everything, and writes nothing until `play`."""

    def __init__(self, config: Config, out: Path, limits: Limits) -> None:
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise BadInput(f"{out} is in use. --out takes a new or empty folder, which will hold the runs.")
        self.config, self.out, self.limits = config, out, limits
        with new_run(config, out=out) as trial:
            self.manifest, self.warnings, self.goal = trial.manifest, trial.warnings, trial.goal
        assert self.manifest["game"], "an explorer does not start without a referee"
        self.game, self.ladder = self.manifest["game"]["name"], list(self.manifest["game"]["ladder"])
        self.attempts: list[Attempt] = []
        self.playing: dict[Future[Json], Attempt] = {}
        self._waiting: deque[Attempt] = deque()
        self._faults = 0
        self._began = time.monotonic()

    @property
    def turns(self) -> int:
        return sum(attempt.turns for attempt in self.attempts)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def play(self, on_progress: Callable[[], None], tell: Callable[[str], None]) -> Json:
        """Until the first explorer reaches the goal, a limit is reached, or Ctrl-C. Returns the summary."""
        try:
            self.out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(f"Cannot write to {self.out}: {error.strerror}. Choose another --out.") from None
        for _ in range(self.limits.explorers):
            self._add_explorer()
        with ThreadPoolExecutor(self.limits.jobs) as threads:
            try:
                while True:
                    self._begin_segments(threads)
                    self._gather(tell)
                    on_progress()
            except Stop as reason:
                stop = reason
            except KeyboardInterrupt:
                stop = Stop("interrupted", "Interrupted.")
            finally:
                self._stop_all()
        summary = self._summary(stop)
        write_whole(self.out / SUMMARY, json.dumps(summary, indent=2).encode())
        return summary

    def goals(self) -> list[Json]:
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
        checkpoints = [attempt.furthest for attempt in self.attempts if attempt.furthest]
        start = max(checkpoints, key=lambda checkpoint: checkpoint.reach, default=None)
        number = len(self.attempts) + 1
        attempt = Attempt(self.out.absolute() / f"explorer-{number:03}", number, self.ladder, start)
        self.attempts.append(attempt)
        self._waiting.append(attempt)
        return attempt

    def _begin_segments(self, threads: ThreadPoolExecutor) -> None:
        limits = self.limits
        if self.turns >= limits.max_turns and not self.playing:
            raise Stop("max_turns", f"Reached the cap of {counted(limits.max_turns, 'turn')} in all.")
        if self.seconds >= 60 * limits.max_minutes:
            raise Stop("max_minutes", f"Reached the cap of {limits.max_minutes:g} min.")
        fair_share = -(-limits.max_turns // limits.explorers)
        while self._waiting and len(self.playing) < limits.jobs:
            promised = sum(attempt.allowed_turns - attempt.turns for attempt in self.playing.values())
            turns = min(SEGMENT_TURNS, fair_share, limits.max_turns - self.turns - promised)
            if turns <= 0:
                return
            attempt = self._waiting.popleft()
            attempt.allowed_turns = attempt.turns + turns
            segment = Segment(
                config=self.config,
                folder=attempt.folder,
                shared_map=self.out.absolute() / SHARED_MAP,
                temperament=attempt.number,
                until_turn=attempt.allowed_turns,
                patience=limits.patience,
                fork=(attempt.start.folder, attempt.start.turn) if attempt.start else None,
            )
            self.playing[threads.submit(ask_child, WORKER, segment.model_dump_json())] = attempt

    def _gather(self, tell: Callable[[str], None]) -> None:
        over, _ = wait(self.playing, POLL_SECONDS, FIRST_COMPLETED)
        for attempt in self.playing.values():
            attempt.catch_up()
        for segment in over:
            attempt, answer = self.playing.pop(segment), segment.result()
            reason, name = answer.get("stop", "killed"), attempt.folder.name
            message = answer.get("message") or answer["error"]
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

    def _stop_all(self) -> None:
        """Each stops between turns. A further Ctrl-C must not leave any behind, so it only ends the grace."""
        deadline = time.monotonic() + GRACE_SECONDS
        while not all(segment.done() for segment in self.playing):
            try:
                signal_children()
                for process in list(RUNNING) if time.monotonic() > deadline else ():
                    process.kill()
                wait(self.playing, POLL_SECONDS)
            except KeyboardInterrupt:
                deadline = 0
        for attempt in self.playing.values():
            attempt.catch_up()
            if self.goal in attempt.score.reached:
                attempt.ending = "goal"
        self.playing.clear()

    def _summary(self, stop: Stop) -> Json:
        return {
            "folder": str(self.out),
            "game": self.game,
            "seed": self.config.seed,
            "protocol": self.manifest["protocol"]["label"],
            "stop_reason": stop.reason,
            "stop_message": str(stop),
            "turns": self.turns,
            "presses": sum(attempt.presses for attempt in self.attempts),
            "seconds": round(self.seconds, 1),
            "goals": self.goals(),
            "runs": [attempt.record() for attempt in self.attempts if attempt.turns or attempt.ending],
        }
