"""Shows a suite or a whatif: its plan and progress on standard error, and its forecast or how it ended."""

import contextlib
import shlex
import time
from collections.abc import Iterable
from pathlib import Path
from textwrap import indent

import click
from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from harness.cli.display import LiveStatus, confirm_errand, cost_so_far
from harness.cli.options import aligned, print_json, print_table
from harness.lab.reports.outcomes import OUTCOMES
from harness.lab.reports.records import FAILED
from harness.lab.suites.forecast import Estimate, estimate_runs, estimate_total, unit_of
from harness.lab.suites.jobs import Job, spent
from harness.lab.suites.plan import WHATIF_SUITE, Plan
from harness.lab.suites.runner import SuiteMonitor
from harness.lab.suites.worker import TOTAL_COST
from harness.runlog.records import Json
from harness.text import counted, dollars, duration, one_line, printable, tell

ROWS_SHOWN = 16
WHY_STOPPED = {
    TOTAL_COST: "Reached max_total_cost. To go on, raise it in the file or with --max-total-cost.",
    "interrupted": "Interrupted. The same command goes on from here.",
    "cluster_lost": "The scheduler no longer answers. The same command goes on from here.",
}


class SuiteTerminal(SuiteMonitor, contextlib.ExitStack):
    """The monitor that the commands use. Its live display lasts until the end of its `with` block."""

    _plan: Plan  # set once the files have been read

    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json, self._status, self._began = as_json, LiveStatus(plain_every=60), time.monotonic()

    def planned(self, plan: Plan) -> None:
        self._plan = plan
        for arm, memory in plan.memories().items() if plan.suite.path == WHATIF_SUITE else ():
            for channel, text in memory.items():
                click.secho(f"The {arm} arm's {channel}:", bold=True, err=self._as_json)
                click.echo(indent(printable(text) or "(empty)", "  ") + "\n", err=self._as_json)
        if plan.is_paid and plan.unfinished:
            self._status.say(f"Checking {counted(len(plan.arms), 'arm')}, which takes some seconds.")

    def ready(self, slots: int) -> None:
        plan = self._plan
        click.echo(_overview(plan, estimate_total(plan, estimate_runs(plan), slots), slots), err=True)
        self._warn()
        paid_games = (job.config["rom"] or job.scenario or job.fork for job in plan.arms if job.provider)
        if not (all(paid_games) or plan.summaries):
            confirm_errand()
        self.enter_context(self._status)

    def progress(self, playing: list[Job], posts: dict[str, Json]) -> None:
        plan, cap = self._plan, self._plan.max_total_cost
        parts = [
            _finished(plan),
            f"{len(playing)} playing",
            counted(len(plan.faults), "fault") if plan.faults else None,
            counted(sum(post["turns"] for post in posts.values()), "turn"),
            f"cost {_total_cost(posts.values())}" + ("" if cap is None else f" of {dollars(cap)}"),
            duration(time.monotonic() - self._began),
        ]
        headline = " · ".join(filter(None, parts))
        self._status.update(lambda: _panel(headline, playing, posts), headline)

    def ended(self, job: Job) -> None:
        if fault := self._plan.faults.get(job.name):
            self._status.say(f"{job.name}: {one_line(fault, 500)}", "red")
            return
        run = self._plan.summaries[job.name]
        how = f"{run['stop_reason']} at turn {run['turns']:,}"
        if run["stop_reason"] == FAILED:
            how = f"failed at turn {run['turns']:,}. {run['stop_message']}"
        cost = f", {cost_so_far(run)}" if job.provider else ""
        self._status.say(f"{job.name}: {how}{cost}", "green" if run["stop_reason"] == "goal" else "")

    def tell(self, message: str) -> None:
        self._status.say(message, "yellow")

    def print_forecast(self, record: Json) -> None:
        """Print what a dry run has found."""
        if self._as_json:
            print_json(record)
        else:
            rows = []
            for run in record["runs"]:
                rest = Estimate(**run["forecast"]) if run["forecast"] else Estimate(0, 0, 0, 0)
                figures = [f"{rest.turns:,}", dollars(rest.cost_usd), duration(rest.seconds)]
                rows.append([run["name"], run["status"], *figures])
            print_table(("Run", "Status", "Turns left", "Cost", "Time"), rows, ("Turns left", "Cost", "Time"))
            power = _power_lines(record, unit_of(self._plan))
            click.echo(f"\n{_overview(self._plan, Estimate(**record['forecast']), record['jobs'], power)}")
        self._warn()

    def print_ending(self, record: Json) -> int:
        """Print the report and what is left to do, and return the exit status."""
        plan, stopped_by = self._plan, record["stopped_by"]
        has_results, as_planned = len(plan.unfinished) < len(plan.jobs), stopped_by in (None, TOTAL_COST)
        if self._as_json:
            print_json(record)
        else:
            if has_results and as_planned:
                from harness.cli.report import report_on  # a dry run need not wait for its imports

                report_on([_nearby(plan.out)], None)
            click.echo(f"{_finished(plan)}, cost {_total_cost(plan.summaries.values())}.")
        if plan.faults:
            runs = counted(len(plan.faults), "run")
            tell(f"{runs} met a fault. The same command tries again where each stopped.")
        if stopped_by:
            tell(WHY_STOPPED[stopped_by])
        if has_results and not as_planned:
            tell(f"For what there is so far: vharness report {shlex.quote(str(_nearby(plan.out)))}")
        return 0 if as_planned and not plan.faults else 1

    def _warn(self) -> None:
        for notice in self._plan.notices:
            tell(f"Warning: {notice}")


def _power_lines(power: Json, unit: str) -> list[tuple[str, str]]:
    """Return the lines that say what the suite could find. `unit` is "seed" or "repeat"."""
    if not power["contrasts"]:
        return [("Verdict", "none can be reached, since no arms are compared")]
    amount = OUTCOMES[power["outcome"]].amount

    def enough(key: str) -> str:
        return counted(power[key], unit) if power[key] else f"more {unit}s than a suite can have"

    tested = f"{counted(power['contrasts'], 'contrast')} of {power['outcome']}"
    verdict = "can" if power["can_reach_verdict"] else "cannot"
    lines = [("Verdict", f"{verdict} be reached on {tested}: that takes {enough('seeds_needed')}")]
    if power["spread"] and power["difference"]:
        least = f"a difference of {amount(power['least_difference'])}; " if power["least_difference"] else ""
        lines += [
            ("Finds", f"{least}{amount(power['difference'])} would take {enough('seeds_for_difference')}"),
            ("", f"(four times in five, if the spread between runs is {amount(power['spread'])})"),
        ]
    if power["least_interaction"]:
        twice = amount(power["least_interaction"])
        lines.append(("", f"That is for a main effect. An interaction must be about twice as large: {twice}"))
    return lines


def _overview(plan: Plan, rest: Estimate, slots: int, power: Iterable[tuple[str, str]] = ()) -> str:
    """Return what the suite will play, and what that should cost and take."""
    suite, cap, is_paid = plan.suite, plan.max_total_cost, plan.is_paid
    if rest.cost_usd is None:
        cost = "unknown: a model has no known price. Set `prices` in its config."
    else:
        cost = (
            f"about {dollars(rest.cost_usd)} with short replies, "
            f"or {dollars(rest.uncached_cost_usd)} if the cache never hits"
        )
    falls_short = cap is not None and sum(map(spent, plan.summaries.values())) + (rest.cost_usd or 0) > cap
    repeats = f" × {suite.grid.repeats:,} repeats" if suite.grid.repeats > 1 else ""
    runs = f"{counted(len(plan.arms), 'arm')} × {counted(len(suite.seeds), 'seed')}{repeats}"
    beware = "the forecast is above the cap, so later seeds may not be played"
    by_default = "" if plan.cap_is_chosen else ", by default; --max-total-cost sets another, or none"
    at_once = f"{slots} at once" + (f", {suite.grid.max_per_provider} a provider" if is_paid else "")
    lines = [
        ("Suite", "whatif" if suite.path == WHATIF_SUITE else suite.path),
        ("Game", ", ".join(dict.fromkeys(Path(job.rom).name for job in plan.arms))),
        ("Runs", f"{runs}; {len(plan.jobs) - len(plan.unfinished):,} finished"),
        ("Turns", f"up to {rest.turns:,} more; the forecasts assume them all"),
        ("Cost", cost if is_paid else "free"),
        ("Time", f"about {duration(rest.seconds)}, with {at_once}"),
        ("Spent", _total_cost(plan.summaries.values()) if is_paid and plan.summaries else None),
        ("Cap", None if not is_paid else "none" if cap is None else f"{dollars(cap)} in all{by_default}"),
        ("Beware", beware if falls_short else None),
        *power,
        ("Folder", _nearby(plan.out)),
    ]
    return aligned(lines)


def _nearby(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _total_cost(runs: Iterable[Json]) -> str:
    runs = list(runs)
    return cost_so_far({key: sum(run[key] for run in runs) for key in ("known_cost_usd", "unpriced_calls")})


def _finished(plan: Plan) -> str:
    return f"{len(plan.jobs) - len(plan.unfinished):,} of {counted(len(plan.jobs), 'run')} finished"


def _panel(headline: str, playing: list[Job], posts: dict[str, Json]) -> RenderableType:
    table = Table.grid(padding=(0, 2))
    for job in playing[:ROWS_SHOWN]:
        post, cap = posts.get(job.name), job.config["max_turns"]
        turns = post["turns"] if post else 0
        table.add_row(
            Text(printable(job.name), no_wrap=True),
            ProgressBar(cap, turns, width=16),
            Text(f"{turns:,}/{cap:,}" if post else "starting"),
            Text(cost_so_far(post) if post and job.provider else ""),
            Text(one_line((post and post["milestone"]) or ""), "dim"),
        )
    return Group(Text(headline, "bold"), table)
