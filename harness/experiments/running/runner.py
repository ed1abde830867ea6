"""Checks and plays a plan, with or without anyone watching."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path

from harness.experiments.planning.estimate import forecast_of
from harness.experiments.planning.plan import Plan, make_plan
from harness.experiments.planning.power import verdict_warnings
from harness.experiments.planning.whatif import edit_of, memories_of, plan_whatif
from harness.experiments.running.dispatch import Dispatcher, arms_to_check
from harness.experiments.running.play import check_jobs
from harness.experiments.running.pools import DaskPool, LocalPool, Pool, default_jobs
from harness.experiments.spec.suite import load_suite, overrides
from harness.reports.design import DESIGN_FILE
from harness.runlog.files import write_whole
from harness.runlog.records import Json
from harness.runlog.run import open_run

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
