"""Makes a report, prints it and writes its files. `report` and `suite` both end with this."""

import contextlib
import shlex
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import click
from rich.columns import Columns
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from harness.cli.display import cost_so_far
from harness.cli.options import aligned, print_json, print_table, tell
from harness.lab.reports import tables
from harness.lab.reports.outcomes import OUTCOMES
from harness.lab.reports.records import FAILED
from harness.lab.reports.report import make_report
from harness.lab.suites.forecast import (
    Estimate,
    Outlook,
    counts_repeats,
    estimate_runs,
    estimate_total,
    forecast_of,
    outlook_of,
    typical_cost,
)
from harness.lab.suites.jobs import Job
from harness.lab.suites.plan import TEMPLATE, Plan
from harness.lab.suites.runner import Dispatcher, Progress, check_without_keys, ending_of, play_plan
from harness.lab.suites.swarm import Swarm
from harness.lab.suites.worker import TOTAL_COST
from harness.runlog.records import Json
from harness.text import counted, dollars, duration, one_line, printable

# What a suite prints: its plan, its progress on standard error, and how it ended.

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
            report_on([_nearby(plan.out)], None)
        cost = _total_cost(plan.summaries.values())
        click.echo(f"{finished:,} of {counted(len(plan.jobs), 'run')} finished, cost {cost}.")
    if faults:
        tell(f"{counted(len(faults), 'run')} met a fault. The same command tries again where each stopped.")
    if dispatcher.stopped_by:
        tell(WHY_STOPPED[dispatcher.stopped_by])
        if finished and dispatcher.stopped_by != TOTAL_COST:
            tell(f"For what there is so far: vharness report {shlex.quote(str(_nearby(plan.out)))}")


# What a swarm prints: its plan and progress on standard error, and how it ended.

SWARM_ROWS_SHOWN = 12
COUNTS = ("Attempts", "Successes", "Stalls")


def announce_swarm(swarm: Swarm) -> None:
    rom, limits = swarm.manifest["rom"], swarm.limits
    lines = [
        ("Swarm", f"{counted(limits.explorers, 'explorer')} (scripted, not models), {limits.jobs} at a time"),
        ("Game", f"{rom['name']} ({rom['console']}), seed {swarm.config.seed}, until {swarm.goal}"),
        ("Protocol", f"{swarm.manifest['protocol']['label']}, a yardstick that reads game memory"),
        ("Watchdog", f"{counted(limits.patience, 'press', 'presses')} without a new tile"),
        ("Cap", f"{counted(limits.max_turns, 'turn')} in all, or {limits.max_minutes:g} min"),
        ("Folder", swarm.out),
    ]
    click.echo(aligned(lines), err=True)
    for warning in swarm.warnings:
        tell(f"Warning: {warning}")


@contextlib.contextmanager
def shown(swarm: Swarm) -> Iterator[tuple[Callable[[], None], Callable[[str], None]]]:
    """Yields what to call on progress, and with news. A terminal gets live tables, and a pipe gets lines."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _Lines(swarm), tell
        return
    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
        yield (
            lambda: live.update(_tables(swarm), refresh=True),
            lambda news: console.print(Text(printable(news))),
        )


def report_swarm(summary: Json) -> None:
    print_table(("Goal", *COUNTS), map(_goal_row, _tried(summary["goals"])), COUNTS)
    played = f"{counted(summary['turns'], 'turn')}, {counted(summary['presses'], 'press', 'presses')}"
    click.echo(printable(f"\nStopped ({summary['stop_reason']}): {summary['stop_message']}"))
    runs = counted(len(summary["runs"]), "run")
    click.echo(printable(f"{summary['folder']}: {runs}, {played}, {duration(summary['seconds'])}"))
    if summary["turns"]:
        folder = shlex.quote(summary["folder"])
        tell(f"To look: vharness view {folder}, or vharness stalls {folder}")


class _Lines:
    """One line for each new furthest goal, and otherwise one a minute."""

    def __init__(self, swarm: Swarm) -> None:
        self._swarm = swarm
        self._said = (0, 0)

    def __call__(self) -> None:
        tried = _tried(self._swarm.goals())
        moment = len(tried), int(self._swarm.seconds // PLAIN_EVERY_SECONDS)
        if tried and moment != self._said:
            self._said = moment
            scores = ", ".join(
                f"{goal['goal']} {goal['successes']}/{goal['attempts']}" for goal in tried[-4:]
            )
            tell(f"{_heading(self._swarm)}; successes of attempts: {scores}")


def _tried(goals: list[Json]) -> list[Json]:
    return [goal for goal in goals if goal["attempts"]]


def _goal_row(goal: Json) -> list[str]:
    return [goal["goal"], *(str(goal[name.lower()]) for name in COUNTS)]


def _heading(swarm: Swarm) -> str:
    return f"{duration(swarm.seconds)}, {counted(swarm.turns, 'turn')}"


def _tables(swarm: Swarm) -> RenderableType:
    goals = Table("Goal", *(Column(name, justify="right") for name in COUNTS), box=None, pad_edge=False)
    for goal in _tried(swarm.goals())[-SWARM_ROWS_SHOWN:]:
        goals.add_row(*_goal_row(goal))
    explorers = Table("Run", Column("Turns", justify="right"), "Place", box=None, pad_edge=False)
    for attempt in [attempt for attempt in swarm.attempts if not attempt.ending][:SWARM_ROWS_SHOWN]:
        place = Text(one_line(attempt.score.place or "", 20))
        style = None if attempt in swarm.playing.values() else "dim"
        explorers.add_row(f"{attempt.number:03}", f"{attempt.turns:,}", place, style=style)
    return Group(Text(_heading(swarm)), Columns([goals, explorers], padding=(0, 4)))


def report_on(
    folders: Sequence[Path],
    out: Path | None,
    *,
    milestone: str | None = None,
    cap: int | None = None,
    as_json: bool = False,
    outcome: str | None = None,
    baseline: str | None = None,
) -> None:
    report = make_report(folders, milestone, cap, outcome=outcome, baseline=baseline)
    if as_json:
        print_json(report)
    else:
        _print_report(report)
    if out or not as_json:
        from harness.lab.reports.page import PAGE, default_folder, write_report

        out = out or default_folder(folders)
        write_report(report, out)
        tell(f"Plots: {out / PAGE}, with CSV files beside it.")


def _say(text: str, *, bold: bool = False) -> None:
    text = printable(text)
    if sys.stdout.isatty():
        text = textwrap.fill(text, min(shutil.get_terminal_size().columns, 110), break_on_hyphens=False)
    click.secho(text, bold=bold or None)


def _print_report(report: Json) -> None:
    groups = report["groups"]
    for group in groups:
        _say((f"{group['number']}. " if len(groups) > 1 else "") + group["title"], bold=True)
        for line in group["not_pooled"]:
            _say(line)
        if group["arms"]:
            _print_group(group)
        else:
            _say(tables.NO_RUNS)
        click.echo()
    if report["apart"]:
        _say("Listed apart, and counted in no figure", bold=True)
        print_table(*tables.apart_table(report))
        click.echo()
    if arms := [arm for group in groups for arm in group["arms"]]:
        _say(tables.KEY + ("" if all(arm["vision_only_model"] for arm in arms) else f" {tables.MARKS}"))


def _print_group(group: Json) -> None:
    _say(tables.conditions(group))
    click.echo()
    print_table(*tables.milestone_table(group))
    for title, table in tables.further_tables(group).items():
        click.echo()
        _say(title, bold=True)
        print_table(*table)
    click.echo()
    _say(tables.measure(group), bold=True)
    print_table(*tables.arm_table(group))
    for comparison in group["comparisons"]:
        click.echo()
        _say(" ".join([comparison["words"], *comparison["cautions"]]))
    for line in group["cautions"]:
        _say(f"Note: {line}")
