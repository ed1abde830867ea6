"""Checks and plays a suite or a whatif. The commands and `import harness` both come through here."""

import contextlib
import json
import os
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from harness.config import overrides
from harness.environment import env_files_for_this_call
from harness.errors import BadInput
from harness.lab.reports.design import DESIGN_FILE
from harness.lab.suites.cluster import DaskPool
from harness.lab.suites.forecast import forecast_of, set_default_cap, verdict_warnings
from harness.lab.suites.jobs import Job, spent
from harness.lab.suites.plan import Plan, edit_of, plan_suite, plan_whatif
from harness.lab.suites.processes import Answer, ChildCall, LocalPool
from harness.lab.suites.shared_state import SharedState
from harness.lab.suites.spec import Grid
from harness.lab.suites.worker import TOTAL_COST, check_jobs, play_job, preload
from harness.runlog.files import write_whole
from harness.runlog.records import Json
from harness.runlog.run import Run, open_run
from harness.secrets import holds_secret
from harness.session.approval import consent, needs_to_play, needs_to_replay, require
from harness.session.limits import handling_signals
from harness.session.players import is_hosted
from harness.session.replay import protocol_of
from harness.session.stored_config import inherited_config
from harness.text import counted, tell

POLL_SECONDS = 0.1
# How often a run is resumed after its process was ended from outside, as when a worker's time is up.
RESTARTS = 2


class SuiteMonitor:
    """A listener to a suite that shows only its news. The commands override its methods."""

    def planned(self, plan: Plan) -> None:
        """Hear that the files have been read and approved, and that the arms will now be checked."""

    def ready(self, slots: int) -> None:
        """Hear that all is checked and nothing is spent yet, and how many runs will play at once."""

    def progress(self, playing: list[Job], posts: dict[str, Json]) -> None:
        """Hear, several times a second, which runs are playing and what every run has used."""

    def ended(self, job: Job) -> None:
        """Hear that a run has ended. The plan has its summary or its fault."""

    def tell(self, message: str) -> None:
        """Hear a piece of news for the user."""
        tell(message)


def run_suite(file: str | Path, **options: Any) -> Json:
    """Play a suite, and return what `vharness suite --json` prints.

    The options are `out`, `jobs`, `cluster`, `dry_run`, `trust`, `monitor`, and suite keys that override
    the file's. A suite key of None removes the file's.
    """
    return _carry_out(partial(plan_suite, str(file)), **options)


def run_whatif(
    run: str | Path,
    turn: int,
    *,
    drop: str | Sequence[str] = (),
    add: str | Sequence[str] = (),
    notes: str | Path | None = None,
    handoff: str | Path | None = None,
    fresh: bool = False,
    **options: Any,
) -> Json:
    """Play on from a turn with an edit of its memory and without, and return what `whatif --json` prints.

    `notes` and `handoff` name files. `fresh` allows a turn that no handoff follows. The other options are
    those of `run_suite`.
    """
    edit = edit_of({"drop": drop, "add": add}, {"notes": notes, "handoff": handoff})
    return _carry_out(partial(plan_whatif, open_run(run), turn, fresh, edit), **options)


def _carry_out(
    make_plan: Callable[[Json, Path | None], Plan],
    *,
    out: str | Path | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    dry_run: bool = False,
    trust: bool = False,
    monitor: SuiteMonitor | None = None,
    **keys: object,
) -> Json:
    plain = json.loads(json.dumps(keys, default=os.fspath))  # a list of models may hold a Path
    flags = dict.fromkeys(keys) | overrides(plain, Grid.model_fields, "suite")
    plan, monitor = make_plan(flags, Path(out) if out else None), monitor or SuiteMonitor()
    if cluster and holds_secret({key: flags[key] for key in flags if key not in ("edits", "description")}):
        raise BadInput("A secret in a keyword would pass through the scheduler. Put it in a config file.")
    approved = _approve(plan, trust)
    if not plan.cap_is_chosen:
        set_default_cap(plan)
    for job in plan.jobs:
        job.approved, job.max_total_cost = approved, plan.max_total_cost
    monitor.planned(plan)
    # A hosted run mostly waits, and a scripted one needs a core.
    size = jobs or (6 if plan.is_paid else min(os.cpu_count() or 1, 8))
    # An arm's highest seed is the only one that can be too high, so that job is checked.
    to_check = list({job.arm: job for job in sorted(plan.unfinished, key=lambda job: job.seed)}.values())
    if dry_run:
        plan.notices += check_jobs(to_check, dry_run=True) + verdict_warnings(plan)
        return forecast_of(plan, size)
    hosted = any(is_hosted(job.config["model"]) for job in to_check)
    imports = partial(preload, hosted, tuple({job.protocol.rules.tokenizer for job in to_check}))
    pool = DaskPool(cluster, jobs, imports) if cluster else LocalPool(size, imports)
    dispatcher = Dispatcher(plan, pool, monitor)
    with contextlib.closing(pool):
        if to_check:
            warnings = [one for found in pool.on_each_machine(check_jobs, to_check) for one in found]
            plan.notices += [*dict.fromkeys(warnings), *verdict_warnings(plan)]
            monitor.ready(pool.slots())
            dispatcher.play()
    plan.read_folder()
    if plan.summaries:
        design = plan.suite.grid.design.model_dump_json(exclude_defaults=True)
        write_whole(plan.out / DESIGN_FILE, design.encode())
    return plan.record() | {"stopped_by": dispatcher.stopped_by}


def _approve(plan: Plan, trust: bool) -> list[str]:
    """Have the user approve, at one asking, all that any run of the plan needs. Return the approvals."""
    players = plan.suite.players
    needs = [*plan.suite.needs, *(need for player in players for need in player.needs)]
    for arm in plan.arms:
        with env_files_for_this_call():
            needs += needs_to_play(arm.full_config(), arm.config_file, arm.protocol)
        if source := (arm.fork and arm.fork.run) or (arm.scenario and arm.scenario.start.run):
            needs += needs_to_replay(inherited_config(Run(source)), protocol_of(Run(source)))
    # A run that goes on keeps a core or a referee that its config no longer names.
    for job in plan.unfinished:
        if job.name in plan.summaries:
            needs += needs_to_replay(Run(job.folder).config(), protocol_of(Run(job.folder)))
    with consent(trust, (value for player in players for value in player.named)):
        return require(needs)


class Dispatcher:
    """A loop that decides which run of a plan starts next, and gathers how each one ended."""

    def __init__(self, plan: Plan, pool: LocalPool | DaskPool, monitor: SuiteMonitor) -> None:
        self.stopped_by: str | None = None  # "interrupted", "cluster_lost" or TOTAL_COST
        self._plan, self._pool, self._monitor, self._shared = plan, pool, monitor, SharedState(plan.out)
        self._waiting: list[Job] = []
        self._playing: dict[ChildCall, Job] = {}
        self._restarts: Counter[str] = Counter()
        self._told: set[tuple[str, str]] = set()

    def play(self) -> None:
        """Play until every run has ended. One Ctrl-C stops the runs, and a second returns at once."""
        signals: list[int] = []
        with (
            self._shared.opened(self._plan.is_new) as launch,
            handling_signals(lambda number, _: signals.append(number)),
        ):
            self._pool.on_each_machine(self._shared.require_shared, launch)
            self._plan.read_folder()  # again, now that no other suite can add to it
            for name, summary in self._plan.summaries.items():
                self._shared.post(name, summary)
            self._waiting = self._plan.unfinished
            while len(signals) < 2 and (self._playing or (self._waiting and not self.stopped_by)):
                if signals and self.stopped_by != "interrupted":
                    self.stopped_by = "interrupted"
                    self._shared.request_stop()
                    runs = counted(len(self._playing), "run")
                    self._monitor.tell(
                        f"Stopping {runs} once the replies being paid for are in. Ctrl-C again drops them."
                    )
                self._step(launch)
                time.sleep(POLL_SECONDS * (1 + len(self._playing) / 32))  # a step reads each run's totals

    def _step(self, launch: str) -> None:
        ended = [call for call in self._playing if call.done()]
        posts, cap = self._shared.posts(), self._plan.max_total_cost
        self._pass_on_news(posts)
        for call in ended:
            self._gather(self._playing.pop(call), call)
        is_spent = cap is not None and sum(map(spent, posts.values())) >= cap
        if is_spent and any(job.provider for job in self._waiting):
            self.stopped_by = self.stopped_by or TOTAL_COST
        try:
            while not self.stopped_by and (job := self._next()):
                self._waiting.remove(job)
                self._playing[self._pool.submit(play_job, job, launch)] = job
        except OSError:
            self.stopped_by = "cluster_lost"
            self._shared.request_stop()
        self._monitor.progress(list(self._playing.values()), posts)

    def _pass_on_news(self, posts: dict[str, Json]) -> None:
        """Tell of the runs' warnings and new forecasts. A kind, known by its start, is told once an arm."""
        for job in self._playing.values():
            for news in posts.get(job.name, {}).get("news", ()):
                if (kind := (job.arm, news[:12])) not in self._told:
                    self._told.add(kind)
                    self._monitor.tell(f"{job.name}: {news}")

    def _next(self) -> Job | None:
        """Return the job to start now. None passes an earlier seed, so a stop leaves the arms balanced."""
        if not self._waiting or len(self._playing) >= self._pool.slots():
            return None
        busy, first = Counter(job.provider for job in self._playing.values()), self._waiting[0]
        for job in self._waiting:
            if (job.seed, job.repeat) != (first.seed, first.repeat):
                break
            if not job.provider or busy[job.provider] < self._plan.suite.grid.max_per_provider:
                return job
        return None

    def _gather(self, job: Job, call: ChildCall) -> None:
        """Record how a run ended, or queue it again if it was ended from outside."""
        try:
            answer = call.result()
        except Exception as error:
            answer = Answer(error=f"The task was lost ({type(error).__name__}).", killed=True)
        plan = self._plan
        plan.read_run(job.name)
        summary = plan.summaries.get(job.name, {})
        if summary and summary["status"] != "playing":
            self._shared.post(job.name, summary)
        reason = None if answer.error else summary.get("stop_reason")
        if reason == TOTAL_COST:
            self.stopped_by = self.stopped_by or TOTAL_COST
        elif not plan.is_finished(job):
            was_ended = answer.killed or reason == "interrupted" or not (summary or answer.error)
            if was_ended and self.stopped_by:
                return
            if was_ended and self._restarts[job.name] < RESTARTS:
                self._restarts[job.name] += 1
                self._waiting.insert(0, job)
                self._monitor.tell(f"{job.name} was ended from outside, and will be resumed.")
                return
            message = answer.error or plan.damaged.get(job.name) or summary.get("stop_message")
            plan.faults[job.name] = message or "It ended without a word."
        self._monitor.ended(job)
