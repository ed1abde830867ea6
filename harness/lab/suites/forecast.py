"""Forecasts a suite before it plays: the dollars and hours that it should take, and what it could find.

Costs suppose that every run plays to its cap. Power is found by putting simulated experiments through
the report's own test.
"""

import bisect
import math
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from functools import cache
from statistics import NormalDist

import numpy

from harness.backends.hosted.cost import prices_for
from harness.backends.hosted.forecast import Forecast
from harness.config import Config
from harness.games.catalogue import GENERATED, identify
from harness.lab.reports import statistics
from harness.lab.reports.arms import grouped
from harness.lab.reports.design import contrasts_of
from harness.lab.suites.arms import cells_of
from harness.lab.suites.jobs import Job, spent
from harness.lab.suites.plan import Plan
from harness.lab.suites.spec import MAX_SEEDS
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.session.cartridges import cartridge_for
from harness.session.forecast import TYPICAL_PRICES, default_cap, forecast_under
from harness.session.players import is_hosted
from harness.text import counted

POWER, CORRECTIONS = 0.8, 8
# To stay quick, a simulation draws fewer arrangements than a report, and scales a large design down.
EXPERIMENTS, ARRANGEMENTS, MOST_SIMULATED = 500, 1024, 40
# Recall varies by 0.10 from the luck of some 44 questions, and by 0.07 more from run to run.
RECALL_SPREAD, RECALL_DIFFERENCE = 0.12, 0.15
MILESTONES_SPREAD = 2.0
# The pace that is assumed until an arm has played enough turns to show its own.
HOSTED_TURN_SECONDS, SCRIPTED_TURN_SECONDS, ENOUGH_TURNS = 30.0, 0.03, 20
START_SECONDS = 2.0
EXPLORED = "explored"
NEED_NO_REFEREE = (EXPLORED, "survival")


@dataclass(frozen=True)
class DesignShape:
    """The counts on which the statistical power of an experiment depends."""

    units: int  # worlds or seeds, or else the repeats of one
    paired: bool = True
    contrasts: int = 1
    pairs: int = 1  # how many pairs of arms a contrast averages
    repeats: int = 1  # within a unit
    interactions: bool = False

    def can_reach_verdict(self) -> bool:
        """Return True if the most one-sided result possible would be significant."""
        paired = statistics.least_paired_p(self.units, self.pairs)
        least_p = paired if self.paired else statistics.least_unpaired_p(self.units, self.units)
        return least_p * self.contrasts < statistics.ALPHA

    def power(self, effect: float, experiments: int = EXPERIMENTS) -> float:
        """Return the chance of finding a gap of `effect` standard deviations.

        Runs are taken to be normal, and repeats can average away only half of their variance.
        """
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
        """Return the least gap, in standard deviations, that is found four times in five."""
        # Power is nearly a normal curve of the effect, so each simulation corrects the last guess by that.
        z = NormalDist().inv_cdf
        critical = z(1 - statistics.ALPHA / 2 / self.contrasts)
        effect = 4 * math.sqrt((1 + 1 / self.repeats) / self.units / self.pairs)
        for _ in range(CORRECTIONS):
            power = min(max(self.power(effect), 0.3), 0.99)
            effect *= (critical + z(POWER)) / (critical + z(power))
            if abs(power - POWER) < 0.02:
                break
        return effect

    def units_needed(self, effect: float | None = None, experiments: int = EXPERIMENTS) -> int | None:
        """Return the units that it takes to find `effect`, or without one to reach any verdict at all."""

        def suffice(units: int) -> bool:
            shape = replace(self, units=units)
            return shape.can_reach_verdict() and (not effect or shape.power(effect, experiments) >= POWER)

        enough = next((units for units in (16, 64, 1024, MAX_SEEDS) if suffice(units)), None)
        return enough and 2 + bisect.bisect(range(2, enough), False, key=suffice)


@dataclass(frozen=True)
class PowerForecast:
    """What a suite could find, in the outcome's own unit. With one seed, `seeds` means repeats."""

    outcome: str
    contrasts: int
    can_reach_verdict: bool
    seeds_needed: int | None = None  # for any verdict
    spread: float | None = None  # assumed, between the runs of an arm
    least_difference: float | None = None  # that is found four times in five
    difference: float | None = None  # that is worth finding
    seeds_for_difference: int | None = None
    least_interaction: float | None = None  # a difference of two effects, each from half of the runs


def shape_of(plan: Plan) -> DesignShape | None:
    """Return the shape of the plan's experiment, or None if no arms are compared."""
    grid, job = plan.suite.grid, plan.arms[0]
    contrasts = contrasts_of(cells_of(_by_referee(plan)[0]), grid.design)
    if not contrasts or not (_referee_of(job) or _outcome_of(plan) in NEED_NO_REFEREE) or _lacks_prices(plan):
        return None
    pairs, seeds = min(len(contrast.pairs) for contrast in contrasts), len(plan.suite.seeds)
    one_start = job.fork or job.config["state"] or (job.scenario and job.scenario.start.run)
    has_worlds = job.rom in GENERATED and not one_start
    interactions = any(contrast.kind == "interaction" for contrast in contrasts)
    if unit_of(plan) == "repeat":
        return DesignShape(grid.repeats, pairs > 1, len(contrasts), pairs, 1, interactions)
    return DesignShape(seeds, has_worlds or pairs > 1, len(contrasts), pairs, grid.repeats, interactions)


def _outcome_of(plan: Plan) -> str:
    """Return the outcome that the suite declares, or else the one that its report will take."""
    return plan.arms[0].outcome if plan.suite.grid.outcome or _referee_of(plan.arms[0]) else EXPLORED


def _referee_of(job: Job) -> str | None:
    if job.fork:
        stored = Run(job.fork.run).manifest["game"]
        return stored["name"] if stored else None
    config = job.full_config()
    game = identify(cartridge_for(config), config.game)
    return game.adapter.name if game else None


def _lacks_prices(plan: Plan) -> bool:
    """Return True if the suite compares dollars, and a price is unknown or every arm is free."""
    if plan.suite.grid.outcome != "dollars":
        return False
    prices = [prices_for(job.full_config()) for job in plan.arms if is_hosted(job.config["model"])]
    own_players = any(job.provider and not is_hosted(job.config["model"]) for job in plan.jobs)
    return None in prices or not (own_players or any(each and each.input + each.output for each in prices))


def _by_referee(plan: Plan) -> list[list[Job]]:
    """Group the arms by referee, since a report compares swept games only where one referee scores them."""
    sweep = plan.suite.grid.sweep
    return grouped(plan.arms, lambda job: "rom" in sweep and "game" not in sweep and _referee_of(job))


def unit_of(plan: Plan) -> str:
    """Return "repeat" if the suite plays one seed many times, and otherwise "seed"."""
    grid = plan.suite.grid
    return "repeat" if len(plan.suite.seeds) == 1 and (grid.repeats > 1 or grid.fork) else "seed"


def verdict_warnings(plan: Plan) -> list[str]:
    """Return a warning for each thing that would keep the suite's report from a fair verdict."""
    warnings = [
        f"{' and '.join(job.arm for job in same)} have the same settings, so they can differ only by chance."
        for same in grouped(plan.arms, lambda job: [job.labels["settings"], job.config | {"protocol": None}])
        if len(same) > 1
    ]
    grid = plan.suite.grid
    if "max_turns" in grid.sweep and _outcome_of(plan) not in ("milestones", "recall", EXPLORED):
        warnings.append("Arms are compared at the lowest max_turns. To sweep it, add `outcome: milestones`.")
    return warnings + _why_no_verdict(plan)


def _why_no_verdict(plan: Plan) -> list[str]:
    shape = shape_of(plan)
    if not shape:
        why = "no two arms differ in just one thing. Declare `compare`"
        if len(_by_referee(plan)) > 1:
            why = "games with different referees are not compared"
        elif not _referee_of(plan.arms[0]) and _outcome_of(plan) not in NEED_NO_REFEREE:
            why = "its game has no referee. Leave out `outcome` to compare exploration"
        elif _lacks_prices(plan):
            why = "it compares dollars, and a price is unknown or every arm is free. Set `prices`"
        return [f"This suite cannot reach a verdict: {why}."] * (len(cells_of(plan.arms)) > 1)
    if shape.can_reach_verdict():
        return []
    noun, needed = unit_of(plan), shape.units_needed()
    fixes = [f"Play {needed} {noun}s or more"] * bool(needed)
    fixes += ["declare fewer contrasts with `baseline` or `compare`"] * (shape.contrasts > 1)
    return [
        f"This suite cannot reach a verdict: with {counted(shape.units, noun)} and "
        f"{counted(shape.contrasts, 'contrast')}, any result could be chance. {', or '.join(fixes)}."
    ]


def _power_of(plan: Plan, run_cost: float | None) -> PowerForecast:
    grid, shape = plan.suite.grid, shape_of(plan)
    outcome = _outcome_of(plan)
    if not shape:
        return PowerForecast(outcome, 0, False)
    usual = {"recall": RECALL_SPREAD, "milestones": MILESTONES_SPREAD, "dollars": run_cost and run_cost / 4}
    usual |= dict.fromkeys(("turns", "survival"), max(job.config["max_turns"] for job in plan.arms) / 4)
    spread = grid.spread or usual.get(outcome)
    power = PowerForecast(outcome, shape.contrasts, shape.can_reach_verdict(), shape.units_needed())
    if not spread:
        return power
    difference = grid.difference or (RECALL_DIFFERENCE if outcome == "recall" else spread)
    least = spread * shape.least_effect() if power.can_reach_verdict else None
    return replace(
        power,
        spread=spread,
        least_difference=least,
        least_interaction=2 * least if least and shape.interactions else None,
        difference=difference,
        seeds_for_difference=shape.units_needed(difference / spread),
    )


@dataclass(frozen=True)
class Estimate:
    """What is left to play of one run or of a whole suite, and what that should take."""

    turns: int
    cost_usd: float | None  # with short replies and a cache that hits; None without a price
    uncached_cost_usd: float | None
    seconds: float


def forecast_of(plan: Plan, slots: int) -> Json:
    """Return what `--dry-run --json` prints, for `slots` runs at once."""
    estimates, record = estimate_runs(plan), plan.record()
    for run in record["runs"]:
        run["forecast"] = asdict(estimates[run["name"]]) if run["name"] in estimates else None
    dearest = max((run.cost_usd for run in estimates.values() if run.cost_usd), default=None)
    total = asdict(estimate_total(plan, estimates, slots))
    return record | {"forecast": total, "jobs": slots, **asdict(_power_of(plan, dearest))}


def estimate_runs(plan: Plan) -> dict[str, Estimate]:
    """Return an estimate for each unfinished run, by its name."""
    arms = {arm.arm: arm for arm in plan.arms}

    @cache
    def bill(arm: str, turns: int) -> Forecast | None:
        config = (job := arms[arm]).full_config()
        if not job.provider:
            return Forecast(0.0, 0.0)
        return _forecast(job, config, turns) if is_hosted(config.model) else None

    paces = {arm: _seconds_a_turn(plan, job) for arm, job in arms.items()}
    estimates = {}
    for job in plan.unfinished:
        summary, cap = plan.summaries.get(job.name, {}), job.config["max_cost"]
        turns = max(0, job.config["max_turns"] - summary.get("turns", 0))
        known, left = bill(job.arm, turns), math.inf if cap is None else max(0, cap - spent(summary))
        costs = (min(known.cached_usd, left), min(known.uncached_usd, left)) if known else (None, None)
        estimates[job.name] = Estimate(turns, costs[0], costs[1], START_SECONDS + turns * paces[job.arm])
    return estimates


def estimate_total(plan: Plan, runs: dict[str, Estimate], slots: int) -> Estimate:
    """Return the estimate for all of these runs, with `slots` of them playing at once."""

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


def set_default_cap(plan: Plan) -> None:
    """Cap a suite for which the user has neither set nor lifted a cap, if it could spend without limit.

    The cap is the forecast for all its turns with no cache hit. It does not grow when the suite is resumed.
    """
    allowed: dict[str, float] = {}
    unpriced, is_unbounded = set(), False
    for arm in (arm for arm in plan.arms if arm.provider):
        config, turns = arm.full_config(), arm.config["max_turns"]
        bill = _forecast(arm, config, turns) if is_hosted(config.model) else None
        if not (bill and bill.uncached_usd):
            unpriced.add(arm.arm)
        bill = bill or _forecast(arm, config.model_copy(update={"prices": TYPICAL_PRICES}), turns)
        assert bill
        allowed[arm.arm] = bill.uncached_usd if config.max_cost is None else config.max_cost
        is_unbounded |= config.max_cost is None and bill.uncached_usd > 0
    if is_unbounded:
        others = plan.summaries.keys() - {job.name for job in plan.jobs}
        usd = [
            *(allowed.get(job.arm, 0) for job in plan.jobs),
            *(spent(plan.summaries[name]) for name in others),
        ]
        plan.max_total_cost = default_cap(sum(usd))
        for job in plan.jobs:
            job.needs_costs = job.arm not in unpriced


def _forecast(job: Job, config: Config, turns: int) -> Forecast | None:
    console = Run(job.fork.run).manifest["rom"]["console"] if job.fork else cartridge_for(config).console
    return forecast_under(job.protocol, config, (240, 160) if console == "gba" else (160, 144), turns)


def _seconds_a_turn(plan: Plan, job: Job) -> float:
    played = [run for name, run in plan.summaries.items() if name.startswith(f"{job.arm}/")]
    if (turns := sum(run["turns"] for run in played)) >= ENOUGH_TURNS:
        return float(sum(run["playing_seconds"] for run in played) / turns)
    return HOSTED_TURN_SECONDS if job.provider else SCRIPTED_TURN_SECONDS
