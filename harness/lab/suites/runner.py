"""Checks and plays a plan, with or without anyone watching."""

import contextlib
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.lab.reports.design import DESIGN_FILE
from harness.lab.suites.forecast import forecast_of, verdict_warnings
from harness.lab.suites.jobs import Job, spent
from harness.lab.suites.plan import Plan, edit_of, make_plan, memories_of, plan_whatif
from harness.lab.suites.processes import DaskPool, LocalPool, Pool, Task, default_jobs
from harness.lab.suites.shared_state import SharedState
from harness.lab.suites.suite import load_suite, overrides
from harness.lab.suites.worker import TOTAL_COST, check_jobs
from harness.runlog.files import write_whole
from harness.runlog.records import Json
from harness.runlog.run import open_run
from harness.session.limits import SIGNALS
from harness.text import counted

# Plays a plan: decides which run starts next, and gathers how each one ended.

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


# The program that each run's process executes.
RUN_PROCESS = "harness.lab.suites.run_process"
Watch = Callable[[Dispatcher, int], contextlib.AbstractContextManager[object]]


def run_suite(
    file: str | Path,
    *,
    out: str | Path | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    dry_run: bool = False,
    **keys: object,
) -> Json:
    """What `vharness suite --json` prints. `keys` override the file's, and one of None removes its key."""
    plan = make_plan(load_suite(str(file), overrides(keys)), Path(out) if out else None)
    return _carry_out(plan, jobs, cluster, dry_run)


def run_whatif(
    run: str | Path,
    turn: int,
    *,
    drop: str | Sequence[str] = (),
    add: str | Sequence[str] = (),
    notes: str | Path | None = None,
    handoff: str | Path | None = None,
    out: str | Path | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    dry_run: bool = False,
    **keys: object,
) -> Json:
    """What `vharness whatif --json` prints. `notes` and `handoff` are files, and `keys` are a suite's."""
    lines = [[text] if isinstance(text, str) else text for text in (drop, add)]
    edit = edit_of(lines[0], lines[1], Path(notes) if notes else None, Path(handoff) if handoff else None)
    plan = plan_whatif(open_run(run), turn, edit, overrides(keys), Path(out) if out else None)
    return _carry_out(plan, jobs, cluster, dry_run)


def _carry_out(plan: Plan, jobs: int | None, cluster: str | None, dry_run: bool) -> Json:
    if dry_run:
        return forecast_of(plan, check_without_keys(plan, jobs))
    return ending_of(play_plan(plan, jobs, cluster))


def check_without_keys(plan: Plan, jobs: int | None) -> int:
    """For a dry run. Returns the number of runs at once."""
    plan.notices += check_jobs(arms_to_check(plan), need_keys=False) + verdict_warnings(plan)
    return jobs or default_jobs(plan.jobs)


def ending_of(dispatcher: Dispatcher) -> Json:
    plan = dispatcher.plan
    runs = [plan.status_of(job, dispatcher.faults) for job in plan.jobs]
    ending = {"folder": str(plan.out), "stopped_by": dispatcher.stopped_by, "runs": runs}
    return ending | {"warnings": plan.notices, "memories": memories_of(plan)}


def play_plan(
    plan: Plan, jobs: int | None = None, cluster: str | None = None, watch: Watch | None = None
) -> Dispatcher:
    """`watch` is entered after the checks and before anything is spent, with the number of runs at once."""
    size = jobs or default_jobs(plan.jobs)
    pool: Pool = DaskPool(RUN_PROCESS, cluster, jobs) if cluster else LocalPool(RUN_PROCESS, size)
    dispatcher = Dispatcher(plan, pool)
    with contextlib.closing(pool):
        if plan.unfinished:
            plan.notices += pool.check(arms_to_check(plan)) + verdict_warnings(plan)
            with watch(dispatcher, pool.slots()) if watch else contextlib.nullcontext():
                dispatcher.play()
    plan.read_folder()
    if plan.summaries:
        write_whole(
            plan.out / DESIGN_FILE, plan.suite.grid.design.model_dump_json(exclude_defaults=True).encode()
        )
    return dispatcher
