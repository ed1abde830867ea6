"""What a suite prints: its plan, its progress on standard error, and how it ended."""

import contextlib
import shlex
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import click
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from harness.cli._display import cost_so_far
from harness.cli._options import aligned, print_json, print_table, tell
from harness.experiments.planning.estimate import (
    Estimate,
    estimate_runs,
    estimate_total,
    forecast_of,
    typical_cost,
)
from harness.experiments.planning.job import Job
from harness.experiments.planning.plan import Plan
from harness.experiments.planning.power import Outlook, counts_repeats, outlook_of
from harness.experiments.planning.whatif import TEMPLATE
from harness.experiments.running.dispatch import Dispatcher, Progress
from harness.experiments.running.play import TOTAL_COST
from harness.experiments.running.runner import check_without_keys, ending_of, play_plan
from harness.reports.failure import FAILED
from harness.reports.outcomes import OUTCOMES
from harness.runlog.records import Json
from harness.text import counted, dollars, duration, one_line, printable

ROWS_SHOWN = 16
PLAIN_EVERY_SECONDS = 60
WHY_STOPPED = {
    TOTAL_COST: "Reached max_total_cost. To go on, raise it in the file or with --max-total-cost.",
    "interrupted": "Interrupted. The same command goes on from here.",
    "cluster_lost": "The scheduler no longer answers. The same command goes on from here.",
}


def carry_out(plan: Plan, jobs: int | None, cluster: str | None, *, dry_run: bool, as_json: bool) -> None:
    if dry_run:
        print_dry_run(plan, check_without_keys(plan, jobs), as_json)
        return
    dispatcher = play_plan(plan, jobs, cluster, _watch)
    print_ending(dispatcher, as_json)
    sys.exit(1 if dispatcher.faults or dispatcher.stopped_by not in (None, TOTAL_COST) else 0)


def _watch(dispatcher: Dispatcher, slots: int) -> contextlib.AbstractContextManager[None]:
    announce(dispatcher.plan, slots)
    return following(dispatcher)


def announce(plan: Plan, slots: int) -> None:
    click.echo(_overview(plan, estimate_total(plan, estimate_runs(plan), slots), slots), err=True)
    _warn(plan)
    unnamed = any(
        job.provider and not job.config["rom"] and not (job.scenario or job.fork) for job in plan.jobs
    )
    if unnamed and not plan.summaries and sys.stdin.isatty() and sys.stderr.isatty():
        question = "No ROM was named. Spend on Errand, the built-in game? (--rom errand skips this question)"
        click.confirm(question, abort=True, err=True)


def print_dry_run(plan: Plan, slots: int, as_json: bool) -> None:
    if as_json:
        print_json(forecast_of(plan, slots))
    else:
        estimates, rows = estimate_runs(plan), []
        for job in plan.jobs:
            rest = estimates.get(job.name, Estimate(0, 0, 0, 0))
            figures = [f"{rest.turns:,}", dollars(rest.cost_usd), duration(rest.seconds)]
            rows.append([job.name, plan.status_of(job, {})["status"], *figures])
        print_table(("Run", "Status", "Turns left", "Cost", "Time"), rows, ("Turns left", "Cost", "Time"))
        outlook = _outlook(plan, outlook_of(plan, typical_cost(estimates)))
        click.echo(f"\n{_overview(plan, estimate_total(plan, estimates, slots), slots, outlook)}")
    _warn(plan)


def _warn(plan: Plan) -> None:
    for notice in plan.notices:
        tell(f"Warning: {notice}")


def _outlook(plan: Plan, outlook: Outlook) -> list[tuple[str, str]]:
    if not outlook.contrasts:
        return [("Verdict", "none can be reached, since no arms are compared")]
    outcome, noun = OUTCOMES[outlook.outcome], "repeat" if counts_repeats(plan) else "seed"

    def enough(count: int | None) -> str:
        return counted(count, noun) if count else f"more {noun}s than a suite can have"

    tested = f"{counted(outlook.contrasts, 'contrast')} of {outcome.name}"
    verdict = "can" if outlook.can_reach_verdict else "cannot"
    lines = [("Verdict", f"{verdict} be reached on {tested}: that takes {enough(outlook.seeds_needed)}")]
    if outlook.spread and outlook.difference:
        least = (
            f"a difference of {outcome.amount(outlook.least_difference)}; "
            if outlook.least_difference
            else ""
        )
        wanted = f"{outcome.amount(outlook.difference)} would take {enough(outlook.seeds_for_difference)}"
        lines += [
            ("Finds", f"{least}{wanted}"),
            (
                "",
                f"(four times in five, if the spread between runs is {outcome.amount(outlook.spread)})",
            ),
        ]
    if outlook.least_interaction:
        twice = outcome.amount(outlook.least_interaction)
        lines.append(("", f"That is for a main effect. An interaction must be about twice as large: {twice}"))
    return lines


def _overview(plan: Plan, rest: Estimate, slots: int, outlook: Iterable[tuple[str, str]] = ()) -> str:
    suite, cap = plan.suite, plan.suite.grid.max_total_cost
    arms, finished = len({job.arm for job in plan.jobs}), len(plan.jobs) - len(plan.unfinished)
    is_paid = any(job.provider for job in plan.jobs)
    if rest.cost_usd is None:
        cost = "unknown: a model has no known price. Set `prices` in its config."
    else:
        cost = (
            f"about {dollars(rest.cost_usd)} with short replies, "
            f"or {dollars(rest.uncached_cost_usd)} if the cache never hits"
        )
    falls_short = cap is not None and plan.spent + (rest.cost_usd or 0) > cap
    repeats = f" × {suite.grid.repeats:,} repeats" if suite.grid.repeats > 1 else ""
    at_once = f"{slots} at once" + (f", {suite.grid.max_per_provider} a provider" if is_paid else "")
    lines = [
        ("Suite", "whatif" if suite.path == TEMPLATE else suite.path),
        ("Game", ", ".join(dict.fromkeys(Path(job.config["rom"] or "errand").name for job in plan.jobs))),
        (
            "Runs",
            f"{counted(arms, 'arm')} × {counted(len(suite.seeds), 'seed')}{repeats}; {finished:,} finished",
        ),
        ("Turns", f"up to {rest.turns:,} more; the forecasts assume them all"),
        ("Cost", cost if is_paid else "free"),
        ("Time", f"about {duration(rest.seconds)}, with {at_once}"),
        ("Spent", _total_cost(plan.summaries.values()) if is_paid and plan.summaries else None),
        ("Cap", None if not is_paid else "none" if cap is None else f"{dollars(cap)} in all"),
        (
            "Beware",
            "the forecast is above the cap, so later seeds may not be played" if falls_short else None,
        ),
        *outlook,
        ("Folder", _nearby(plan.out)),
    ]
    return aligned(lines)


def _nearby(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _total_cost(runs: Iterable[Json]) -> str:
    runs = list(runs)
    return cost_so_far({key: sum(run[key] for run in runs) for key in ("known_cost_usd", "unpriced_calls")})


class _Follower:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher, self._plan = dispatcher, dispatcher.plan
        self._progress = Progress([], 0, {})
        self._began = self._last_told = time.monotonic()
        console = Console(stderr=True)
        self.live = Live(console=console, transient=True) if sys.stderr.isatty() else None

    def on_progress(self, progress: Progress) -> None:
        self._progress = progress
        if self.live:
            self.live.update(self._panel())
        elif time.monotonic() - self._last_told > PLAIN_EVERY_SECONDS:
            self.say(self._headline())

    def on_end(self, job: Job) -> None:
        if fault := self._dispatcher.faults.get(job.name):
            self.say(f"{job.name}: {one_line(fault, 500)}", "red")
            return
        run = self._plan.summaries[job.name]
        how = f"{run['stop_reason']} at turn {run['turns']:,}"
        if run["stop_reason"] == FAILED:
            how = f"failed at turn {run['turns']:,}. {run['stop_message']}"
        cost = f", {cost_so_far(run)}" if job.provider else ""
        self.say(f"{job.name}: {how}{cost}", "green" if run["stop_reason"] == "goal" else "")

    def say(self, line: str, style: str = "yellow") -> None:
        self._last_told = time.monotonic()
        with contextlib.suppress(OSError, RuntimeError):  # a lost terminal is no reason to end paid runs
            if self.live:
                self.live.console.print(Text(printable(line), style))
            else:
                tell(line)

    def _headline(self) -> str:
        progress, plan, cap = self._progress, self._plan, self._plan.suite.grid.max_total_cost
        parts = [
            f"{len(plan.jobs) - len(plan.unfinished):,} of {counted(len(plan.jobs), 'run')} finished",
            f"{len(progress.running)} playing",
            self._dispatcher.faults and counted(len(self._dispatcher.faults), "fault"),
            counted(sum(post["turns"] for post in progress.posts.values()), "turn"),
            f"cost {_total_cost(progress.posts.values())}" + ("" if cap is None else f" of {dollars(cap)}"),
            duration(time.monotonic() - self._began),
        ]
        return " · ".join(str(part) for part in parts if part)

    def _panel(self) -> RenderableType:
        table = Table.grid(padding=(0, 2))
        for job in self._progress.running[:ROWS_SHOWN]:
            post, cap = self._progress.posts.get(job.name), job.config["max_turns"]
            turns = post["turns"] if post else 0
            table.add_row(
                Text(printable(job.name), no_wrap=True),
                ProgressBar(cap, turns, width=16),
                Text(f"{turns:,}/{cap:,}" if post else "starting"),
                Text(cost_so_far(post) if post and job.provider else ""),
                Text(one_line((post and post["milestone"]) or ""), "dim"),
            )
        return Group(Text(self._headline(), "bold"), table)


@contextlib.contextmanager
def following(dispatcher: Dispatcher) -> Iterator[None]:
    follower = _Follower(dispatcher)
    dispatcher.on_progress, dispatcher.on_end = follower.on_progress, follower.on_end
    dispatcher.on_notice = follower.say
    if follower.live:
        follower.live.start()
    try:
        yield
    finally:
        if follower.live:
            with contextlib.suppress(OSError):
                follower.live.stop()


def print_ending(dispatcher: Dispatcher, as_json: bool) -> None:
    plan, faults = dispatcher.plan, dispatcher.faults
    finished = len(plan.jobs) - len(plan.unfinished)
    if as_json:
        print_json(ending_of(dispatcher))
    else:
        if finished and dispatcher.stopped_by in (None, TOTAL_COST):
            from harness.cli._report_text import report_on

            report_on([_nearby(plan.out)], None)
        cost = _total_cost(plan.summaries.values())
        click.echo(f"{finished:,} of {counted(len(plan.jobs), 'run')} finished, cost {cost}.")
    if faults:
        tell(f"{counted(len(faults), 'run')} met a fault. The same command tries again where each stopped.")
    if dispatcher.stopped_by:
        tell(WHY_STOPPED[dispatcher.stopped_by])
        if finished and dispatcher.stopped_by != TOTAL_COST:
            tell(f"For what there is so far: vharness report {shlex.quote(str(_nearby(plan.out)))}")
