"""The runs and dollars that it takes to find 15 points of recall between two arms, four times in five.

python -m benchmarks.power [CONFIG]
"""

import sys

from harness.lab.suites.forecast import RECALL_DIFFERENCE, RECALL_SPREAD, DesignShape
from harness.lab.suites.runner import run_suite

EXPERIMENTS = 4000
TURNS = 250  # a game takes at least 238 at the default load
ARMS = ["bounded-v2", "handoff-only-v2"]

if __name__ == "__main__":
    config = sys.argv[1] if len(sys.argv) > 1 else "kimi-k3.yaml"
    keys = {"models": [config], "protocols": ARMS, "factors": None, "seeds": 1, "max_turns": TURNS}
    pair = run_suite("memory.yaml", out="logs/power-forecast", dry_run=True, **keys)["forecast"]
    print(f"{config}, {' against '.join(ARMS)}, {TURNS} turns a run, paired by world")
    for spread in (0.10, RECALL_SPREAD, 0.15, 0.20):
        worlds = DesignShape(2).units_needed(RECALL_DIFFERENCE / spread, EXPERIMENTS) or 0
        power = DesignShape(worlds).power(RECALL_DIFFERENCE / spread, EXPERIMENTS)
        dollars = (
            f"${worlds * pair['cost_usd']:,.0f}, or ${worlds * pair['uncached_cost_usd']:,.0f} with no cache"
        )
        print(f"  runs differ by {100 * spread:.0f} points: {2 * worlds} runs, power {power:.0%}, {dollars}")
