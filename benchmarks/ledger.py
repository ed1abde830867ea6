"""Checks that Ledger's recall measures memory: prints the table in docs/ledger.md.

Every row but the last is played through the ordinary loop and emulator. It takes about 30 CPU-minutes.
"""

import argparse
import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean, stdev

from harness.config import Config
from harness.games.ledger import DEFAULT_LOAD, FACT_TOKENS
from harness.games.ledger.recall import Recall, recall_of
from harness.games.ledger.schedule import make_schedule
from harness.runlog.run import Run
from harness.session.start import new_run
from tests.games.ledger.guesses import RULES, recall_by_rule

RULE_SEEDS = 500


@dataclass(frozen=True)
class Row:
    protocol: str
    load: int
    params: dict[str, object] = field(default_factory=dict)
    notes_budget: int | None = None
    model: str = "scribe"


ROWS = (
    Row("bounded-v1", 20),
    Row("no-memory-v1", 20),
    *(Row("notes-only-v1", 100, notes_budget=budget) for budget in (250, 500, 1000, 2000)),
    Row("handoff-only-v1", DEFAULT_LOAD),
    Row("bounded-v1", 20, {"stubborn": True}),
    Row("bounded-v1", 20, {"owners": False}),
    Row("bounded-v1", 20, model="random"),
)


def play(row: Row, seed: int) -> Recall:
    with tempfile.TemporaryDirectory() as scratch:
        protocol, folder = row.protocol, Path(scratch, "run")
        if budget := row.notes_budget:
            protocol = str(Path(scratch, "budget.yaml"))
            rules = {"extends": row.protocol, "notes_budget": budget, "notes_limit": budget * 5 // 4}
            Path(protocol).write_text(json.dumps(rules))
        game = {"rom": "ledger", "load": row.load, "seed": seed, "max_turns": 400}
        config = Config.model_validate(
            {"model": row.model, "params": row.params, "protocol": protocol, **game}
        )
        with new_run(config, out=folder) as session:
            session.play()
        recall = recall_of(Run(folder))
        assert recall
        return recall


def describe(row: Row, runs: list[Recall]) -> str:
    recalls = [run["recall"] for run in runs]
    kinds = ", ".join(
        f"{kind} {sum(run['by_kind'][kind]['right'] for run in runs)}"
        f"/{sum(run['by_kind'][kind]['stale'] for run in runs)}"
        f"/{sum(run['by_kind'][kind]['questions'] for run in runs)}"
        for kind in runs[0]["by_kind"]
    )
    fits = f"{min(1, row.notes_budget / FACT_TOKENS / row.load):.0%}" if row.notes_budget else ""
    setting = f"{row.model} {row.params or ''} | {row.protocol} {row.notes_budget or ''} | {row.load}"
    return f"| {setting} | {fmean(recalls):.1%} | {stdev(recalls):.1%} | {fits} | {kinds} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()

    print("| Player | Protocol | Load | Recall | SD of runs | Load that fits | Right/stale/asked |")
    print("| --- " * 7 + "|")
    with ProcessPoolExecutor(options.jobs) as pool:
        for row in ROWS:
            print(describe(row, list(pool.map(partial(play, row), range(options.seeds)))), flush=True)
    for load in (20, DEFAULT_LOAD):
        games = [make_schedule(seed, load) for seed in range(RULE_SEEDS)]
        for name, rule in RULES.items():
            recalls = [recall_by_rule(rule, game) for game in games]
            figures = f"{fmean(recalls):.1%} | {stdev(recalls):.1%}"
            print(f"| {name} | {RULE_SEEDS} schedules | {load} | {figures} | | |")


if __name__ == "__main__":
    main()
