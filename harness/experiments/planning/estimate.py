"""What the rest of a suite should take, in dollars and hours, if every run plays to its cap."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from functools import cache

from harness.backends.hosted.forecast import Forecast
from harness.experiments.planning.job import Job, spent
from harness.experiments.planning.plan import Plan
from harness.experiments.planning.power import outlook_of
from harness.experiments.planning.whatif import memories_of
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.session.cartridges import cartridge_for
from harness.session.forecasts import forecast_under
from harness.session.players import is_hosted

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
