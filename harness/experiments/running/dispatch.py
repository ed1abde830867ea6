"""Plays a plan: decides which run starts next, and gathers how each one ended."""

import contextlib
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from harness.experiments.planning.job import Job, spent
from harness.experiments.planning.plan import Plan
from harness.experiments.running.play import TOTAL_COST
from harness.experiments.running.pools import Pool, Task
from harness.experiments.running.shared_state import SharedState
from harness.runlog.records import Json
from harness.session.interrupts import SIGNALS
from harness.text import counted

POLL_SECONDS = 0.1
# For a run whose process was ended from outside, as when a worker's time is up.
RESTARTS = 2


@dataclass(frozen=True)
class Progress:
    running: list[Job]
    waiting: int
    posts: dict[str, Json]


def arms_to_check(plan: Plan) -> list[Job]:
    """One job for each arm with work left: that of its highest seed, the only one that can be too high."""
    by_seed = sorted(plan.unfinished, key=lambda job: job.config["seed"])
    return list({job.arm: job for job in by_seed}.values())


class Dispatcher:
    def __init__(self, plan: Plan, pool: Pool) -> None:
        self.plan, self._pool, self._shared = plan, pool, SharedState(plan.out)
        self.faults: dict[str, str] = {}
        self.stopped_by: str | None = None  # "interrupted", "cluster_lost" or TOTAL_COST
        self.on_progress: Callable[[Progress], None] = lambda progress: None
        self.on_end: Callable[[Job], None] = lambda job: None
        self.on_notice: Callable[[str], None] = lambda message: None
        self._waiting: list[Job] = []
        self._running: dict[str, tuple[Job, Task]] = {}
        self._restarts: Counter[str] = Counter()
        self._signals = 0

    def play(self) -> None:
        with self._shared.opened() as launch, self._signals_counted():
            self._pool.require_storage(self.plan.out, launch)
            self.plan.read_folder()  # again, now that no other suite can add to it
            for name, summary in self.plan.summaries.items():
                self._shared.post(name, summary)
            self._waiting = self.plan.unfinished
            while self._running or (self._waiting and not self.stopped_by):
                if self._signals > 1:
                    break
                self._step(launch)
                time.sleep(POLL_SECONDS)

    def _step(self, launch: str) -> None:
        if self._signals and self.stopped_by != "interrupted":
            self.stopped_by = "interrupted"
            self._shared.request_stop()
            runs = counted(len(self._running), "run")
            self.on_notice(
                f"Stopping {runs} once the replies being paid for are in. Ctrl-C again drops them."
            )
        for job, task in [pair for pair in self._running.values() if pair[1].done()]:
            self._gather(job, task)
        posts = self._shared.posts()
        cap = self.plan.suite.grid.max_total_cost
        is_spent = cap is not None and sum(map(spent, posts.values())) >= cap
        if is_spent and any(job.provider for job in self._waiting):
            self.stopped_by = self.stopped_by or TOTAL_COST
        try:
            while not self.stopped_by and (next_job := self._next()):
                self._waiting.remove(next_job)
                self._running[next_job.name] = next_job, self._pool.submit(next_job, launch)
        except OSError:
            self.stopped_by = "cluster_lost"
            self._shared.request_stop()
        self.on_progress(Progress([job for job, _ in self._running.values()], len(self._waiting), posts))

    def _next(self) -> Job | None:
        """No run starts while one of an earlier seed waits, so a stop leaves the arms balanced."""
        if not self._waiting or len(self._running) >= self._pool.slots():
            return None
        busy = Counter(job.provider for job, _ in self._running.values())
        for job in self._waiting:
            if (job.config["seed"], job.repeat) != (self._waiting[0].config["seed"], self._waiting[0].repeat):
                break
            if not job.provider or busy[job.provider] < self.plan.suite.grid.max_per_provider:
                return job
        return None

    def _gather(self, job: Job, task: Task) -> None:
        del self._running[job.name]
        try:
            answer = task.result()
        except Exception as error:
            answer = {"killed": True, "error": f"The task was lost ({type(error).__name__})."}
        self.plan.read_run(job.name)
        summary = self.plan.summaries.get(job.name, {})
        if summary and summary["status"] != "playing":
            self._shared.post(job.name, summary)
        reason = None if "error" in answer else summary.get("stop_reason")
        if reason == TOTAL_COST:
            self.stopped_by = self.stopped_by or TOTAL_COST
        elif not self.plan.is_finished(job):
            was_ended = answer.get("killed") or reason == "interrupted" or not (summary or answer)
            if was_ended and self.stopped_by:
                return
            if was_ended and self._restarts[job.name] < RESTARTS:
                self._restarts[job.name] += 1
                self._waiting.insert(0, job)
                self.on_notice(f"{job.name} was ended from outside, and will be resumed.")
                return
            message = answer.get("error") or self.plan.damaged.get(job.name) or summary.get("stop_message")
            self.faults[job.name] = message or "It ended without a word."
        self.on_end(job)

    @contextlib.contextmanager
    def _signals_counted(self) -> Iterator[None]:
        def count(*_: object) -> None:
            self._signals += 1

        # nohup has asked for SIGHUP to be ignored.
        wanted = [s for s in SIGNALS if (s.name, signal.getsignal(s)) != ("SIGHUP", signal.SIG_IGN)]
        on_main_thread = threading.current_thread() is threading.main_thread()
        before = {number: signal.signal(number, count) for number in wanted if on_main_thread}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
