"""What the rest of a suite should take, in dollars and hours, if every run plays to its cap."""

import bisect
import math
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from functools import cache

import numpy

from harness.backends.hosted.cost import prices_for
from harness.backends.hosted.forecast import Forecast
from harness.games.catalogue import GENERATED, identify
from harness.lab.reports import statistics
from harness.lab.reports.arms import grouped
from harness.lab.reports.design import contrasts_of
from harness.lab.suites.arms import cells_of, outcome_of
from harness.lab.suites.jobs import Job, spent
from harness.lab.suites.plan import Plan, memories_of
from harness.lab.suites.spec import MAX_SEEDS
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.session.check import forecast_under
from harness.session.origin import cartridge_for
from harness.session.players import is_hosted
from harness.text import counted

# What a plan could show, found by putting simulated experiments through the report's own test.

POWER = 0.8
# Fewer arrangements than a report draws, and past this many units a design is scaled down, to stay quick.
EXPERIMENTS, ARRANGEMENTS, MOST_SIMULATED = 500, 4096, 40
# A run's recall: 0.10 from the luck of some 44 questions, and 0.07 more from run to run.
RECALL_SPREAD, RECALL_DIFFERENCE = 0.12, 0.15
MILESTONES_SPREAD = 2.0


@dataclass(frozen=True)
class Layout:
    """A design, as far as its power depends on it."""

    units: int  # worlds or seeds, or else the repeats of one
    paired: bool = True
    contrasts: int = 1
    pairs: int = 1  # of arms, that a contrast averages
    repeats: int = 1  # within a unit
    interactions: bool = False

    def can_reach_verdict(self) -> bool:
        paired = statistics.least_paired_p(self.units, self.pairs)
        least_p = paired if self.paired else statistics.least_unpaired_p(self.units, self.units)
        return least_p * self.contrasts < statistics.ALPHA

    def power(self, effect: float, experiments: int = EXPERIMENTS) -> float:
        """For a gap of `effect` spreads. Runs are normal, and repeats average away half their variance."""
        units = min(self.units, MOST_SIMULATED)
        effect *= math.sqrt(self.units / units / (0.5 + 0.5 / self.repeats))
        first, second = numpy.random.default_rng(0).normal(size=(2, experiments, units, self.pairs))
        arrangements = min(max(ARRANGEMENTS, 100 * self.contrasts), statistics.ARRANGEMENTS)
        if self.paired:
            p = statistics.paired_p(first + effect - second, arrangements)
        else:
            p = statistics.unpaired_p(first[..., 0] + effect, second[..., 0], arrangements)
        return float((p * self.contrasts < statistics.ALPHA).mean())

    def least_effect(self) -> float:
        steps = numpy.geomspace(0.02, 20, 255)
        return float(steps[bisect.bisect(steps[:-1], False, key=lambda effect: self.power(effect) >= POWER)])

    def units_needed(self, effect: float | None = None, experiments: int = EXPERIMENTS) -> int | None:
        """To reach a verdict at all, or else to find that effect."""

        def suffice(units: int) -> bool:
            layout = replace(self, units=units)
            return layout.can_reach_verdict() and (not effect or layout.power(effect, experiments) >= POWER)

        enough = next((units for units in (16, 64, 1024, MAX_SEEDS) if suffice(units)), None)
        return enough and 2 + bisect.bisect(range(2, enough), False, key=suffice)


@dataclass(frozen=True)
class Outlook:
    """Amounts are in the outcome's own unit. With one seed, the counts of seeds are of repeats."""

    outcome: str
    contrasts: int
    can_reach_verdict: bool
    seeds_needed: int | None = None  # for any verdict
    spread: float | None = None  # assumed, between the runs of an arm
    least_difference: float | None = None  # that is found four times in five
    difference: float | None = None  # that is worth finding
    seeds_for_difference: int | None = None
    least_interaction: float | None = None  # a difference of two effects, each from half of the runs


def layout_of(plan: Plan) -> Layout | None:
    """None if no arms are compared."""
    grid, job = plan.suite.grid, plan.jobs[0]
    contrasts = contrasts_of(cells_of(_by_referee(plan)[0]), grid.design)
    if not contrasts or not _referee_of(job) or _lacks_prices(plan):
        return None
    pairs, seeds = min(len(contrast.pairs) for contrast in contrasts), len(plan.suite.seeds)
    one_start = job.fork or job.config["state"] or (job.scenario and job.scenario.start.run)
    has_worlds = (job.config["rom"] or "errand") in GENERATED and not one_start
    interactions = any(contrast.kind == "interaction" for contrast in contrasts)
    if counts_repeats(plan):
        return Layout(grid.repeats, pairs > 1, len(contrasts), pairs, 1, interactions)
    return Layout(seeds, has_worlds or pairs > 1, len(contrasts), pairs, grid.repeats, interactions)


def _referee_of(job: Job) -> str | None:
    if job.fork:
        stored = Run(job.fork.run).manifest["game"]
        return stored["name"] if stored else None
    config = job.full_config()
    game = identify(cartridge_for(config), config.game)
    return game.adapter.name if game else None


def _lacks_prices(plan: Plan) -> bool:
    """To compare dollars: a price is unknown, or every arm is free."""
    if plan.suite.grid.outcome != "dollars":
        return False
    prices = [prices_for(job.full_config()) for job in _arms(plan) if is_hosted(job.config["model"])]
    own_players = any(job.provider and not is_hosted(job.config["model"]) for job in plan.jobs)
    return None in prices or not (own_players or any(each and each.input + each.output for each in prices))


def _arms(plan: Plan) -> list[Job]:
    return list({job.arm: job for job in plan.jobs}.values())


def _by_referee(plan: Plan) -> list[list[Job]]:
    """A report compares swept games only where one referee scores them."""
    sweep = plan.suite.grid.sweep
    return grouped(_arms(plan), lambda job: "rom" in sweep and "game" not in sweep and _referee_of(job))


def counts_repeats(plan: Plan) -> bool:
    return len(plan.suite.seeds) == 1 and (plan.suite.grid.repeats > 1 or bool(plan.suite.grid.fork))


def verdict_warnings(plan: Plan) -> list[str]:
    warnings = [
        f"{' and '.join(job.arm for job in same)} have the same settings, so they can differ only by chance."
        for same in grouped(_arms(plan), lambda job: [job.settings, job.config | {"protocol": None}])
        if len(same) > 1
    ]
    grid = plan.suite.grid
    if "max_turns" in grid.sweep and outcome_of(grid, plan.jobs[0]) not in ("milestones", "recall"):
        warnings.append("Arms are compared at the lowest max_turns. To sweep it, add `outcome: milestones`.")
    return warnings + _why_no_verdict(plan)


def _why_no_verdict(plan: Plan) -> list[str]:
    layout = layout_of(plan)
    if not layout:
        why = "no two arms differ in just one thing. Declare `compare`"
        if len(_by_referee(plan)) > 1:
            why = "games with different referees are not compared"
        elif not _referee_of(plan.jobs[0]):
            why = "its game has no referee"
        elif _lacks_prices(plan):
            why = "it compares dollars, and a price is unknown or every arm is free. Set `prices`"
        return [f"This suite cannot reach a verdict: {why}."] * (len(cells_of(plan.jobs)) > 1)
    if layout.can_reach_verdict():
        return []
    noun, needed = "repeat" if counts_repeats(plan) else "seed", layout.units_needed()
    mends = [f"Play {needed} {noun}s or more"] * bool(needed)
    mends += ["declare fewer contrasts with `baseline` or `compare`"] * (layout.contrasts > 1)
    return [
        f"This suite cannot reach a verdict: with {counted(layout.units, noun)} and "
        f"{counted(layout.contrasts, 'contrast')}, any result could be chance. {', or '.join(mends)}."
    ]


def outlook_of(plan: Plan, run_cost: float | None) -> Outlook:
    grid, layout = plan.suite.grid, layout_of(plan)
    outcome = outcome_of(grid, plan.jobs[0])
    if not layout:
        return Outlook(outcome, 0, False)
    usual = {"recall": RECALL_SPREAD, "milestones": MILESTONES_SPREAD, "dollars": run_cost and run_cost / 4}
    spread = grid.spread or usual.get(outcome, max(job.config["max_turns"] for job in plan.jobs) / 4)
    outlook = Outlook(outcome, layout.contrasts, layout.can_reach_verdict(), layout.units_needed())
    if not spread:
        return outlook
    difference = grid.difference or (RECALL_DIFFERENCE if outcome == "recall" else spread)
    least = spread * layout.least_effect() if outlook.can_reach_verdict else None
    return replace(
        outlook,
        spread=spread,
        least_difference=least,
        least_interaction=2 * least if least and layout.interactions else None,
        difference=difference,
        seeds_for_difference=layout.units_needed(difference / spread),
    )


# Until the arm has played enough turns to show its own pace.
HOSTED_TURN_SECONDS, SCRIPTED_TURN_SECONDS, ENOUGH_TURNS = 30.0, 0.03, 20
START_SECONDS = 2.0


@dataclass(frozen=True)
class Estimate:
    turns: int
    cost_usd: float | None  # with short replies and a cache that hits; None without a price
    uncached_cost_usd: float | None
    seconds: float


def forecast_of(plan: Plan, slots: int) -> Json:
    """What `--dry-run --json` prints."""
    estimates = estimate_runs(plan)
    left = {name: asdict(estimate) for name, estimate in estimates.items()}
    return {
        "folder": str(plan.out),
        "runs": [plan.status_of(job, {}) | {"forecast": left.get(job.name)} for job in plan.jobs],
        "forecast": asdict(estimate_total(plan, estimates, slots)),
        "jobs": slots,
        **asdict(outlook_of(plan, typical_cost(estimates))),
        "warnings": plan.notices,
        "memories": memories_of(plan),
    }


def typical_cost(runs: dict[str, Estimate]) -> float | None:
    return max((run.cost_usd for run in runs.values() if run.cost_usd), default=None)


def estimate_runs(plan: Plan) -> dict[str, Estimate]:
    """For each unfinished run."""
    arms = {job.arm: job for job in plan.jobs}

    @cache
    def bill(arm: str, turns: int) -> Forecast | None:
        return _forecast(arms[arm], turns) if arms[arm].provider else Forecast(0.0, 0.0)

    paces = {arm: _pace(plan, job) for arm, job in arms.items()}
    estimates = {}
    for job in plan.unfinished:
        summary, cap = plan.summaries.get(job.name), job.config["max_cost"]
        turns = max(0, job.config["max_turns"] - (summary["turns"] if summary else 0))
        costs: list[float | None] = [None, None]
        if known := bill(job.arm, turns):
            left = float("inf") if cap is None else max(0, cap - (spent(summary) if summary else 0))
            costs = [min(known.cached_usd, left), min(known.uncached_usd, left)]
        estimates[job.name] = Estimate(turns, costs[0], costs[1], START_SECONDS + turns * paces[job.arm])
    return estimates


def estimate_total(plan: Plan, runs: dict[str, Estimate], slots: int) -> Estimate:
    def total(costs: list[float | None]) -> float | None:
        return None if None in costs else sum(filter(None, costs), 0.0)

    # Each run takes the slot that is free first, in the pool and at its provider.
    pool = [0.0] * max(1, min(slots, len(runs)))
    limit = min(plan.suite.grid.max_per_provider, len(pool))
    providers: dict[str, list[float]] = defaultdict(lambda: [0.0] * limit)
    for job in plan.unfinished:
        queues = [pool, providers[job.provider]] if job.provider else [pool]
        end = max(map(min, queues)) + runs[job.name].seconds
        for queue in queues:
            queue[queue.index(min(queue))] = end
    return Estimate(
        sum(run.turns for run in runs.values()),
        total([run.cost_usd for run in runs.values()]),
        total([run.uncached_cost_usd for run in runs.values()]),
        max(pool),
    )


def _forecast(job: Job, turns: int) -> Forecast | None:
    if not is_hosted((config := job.full_config()).model):
        return None
    console = Run(job.fork.run).manifest["rom"]["console"] if job.fork else cartridge_for(config).console
    return forecast_under(job.protocol, config, (240, 160) if console == "gba" else (160, 144), turns)


def _pace(plan: Plan, job: Job) -> float:
    played = [run for name, run in plan.summaries.items() if name.startswith(f"{job.arm}/")]
    if (turns := sum(run["turns"] for run in played)) >= ENOUGH_TURNS:
        return float(sum(run["playing_seconds"] for run in played) / turns)
    return HOSTED_TURN_SECONDS if job.provider else SCRIPTED_TURN_SECONDS
