"""Checks and plays a plan, with or without anyone watching."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from harness.experiments.planning.estimate import forecast_of
from harness.experiments.planning.job import Json
from harness.experiments.planning.plan import Plan, make_plan
from harness.experiments.running.dispatch import Dispatcher, arms_to_check
from harness.experiments.running.play import check_jobs
from harness.experiments.running.pools import DaskPool, LocalPool, Pool, default_jobs
from harness.experiments.spec.suite import load_suite, overrides

# The program that each run's process executes.
RUN_PROCESS = "harness.cli._suite_run"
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
    if dry_run:
        return forecast_of(plan, check_without_keys(plan, jobs))
    return ending_of(play_plan(plan, jobs, cluster))


def check_without_keys(plan: Plan, jobs: int | None) -> int:
    """For a dry run. Returns the number of runs at once."""
    plan.notices += check_jobs(arms_to_check(plan), need_keys=False)
    return jobs or default_jobs(plan.jobs)


def ending_of(dispatcher: Dispatcher) -> Json:
    plan = dispatcher.plan
    runs = [plan.status_of(job, dispatcher.faults) for job in plan.jobs]
    return {"folder": str(plan.out), "stopped_by": dispatcher.stopped_by, "runs": runs}


def play_plan(
    plan: Plan, jobs: int | None = None, cluster: str | None = None, watch: Watch | None = None
) -> Dispatcher:
    """`watch` is entered after the checks and before anything is spent, with the number of runs at once."""
    size = jobs or default_jobs(plan.jobs)
    pool: Pool = DaskPool(RUN_PROCESS, cluster, jobs) if cluster else LocalPool(RUN_PROCESS, size)
    dispatcher = Dispatcher(plan, pool)
    with contextlib.closing(pool):
        if plan.unfinished:
            plan.notices += pool.check(arms_to_check(plan))
            with watch(dispatcher, pool.slots()) if watch else contextlib.nullcontext():
                dispatcher.play()
    plan.read_folder()
    return dispatcher
