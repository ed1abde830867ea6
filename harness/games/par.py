"""Errand's par: the presses that the solver takes from power-on, under the frozen protocols' timing."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from harness.consoles.pad import Timing, timing_of
from harness.games.errand import IDENTITY
from harness.protocols import load_protocol
from harness.runlog.run import Run

TIMING = timing_of(load_protocol("blank-page-v1").rules)
# For the first seeds, since finding a par takes a whole game. To be redone when Errand or the solver changes.
KNOWN = (875, 866, 861, 858, 870, 851, 861, 861, 859, 867)


def par_of(run: Run, solve: Callable[[int, Timing], int], tell: Callable[[str], None]) -> dict[str, Any]:
    """`par` is None unless the run is on this version of Errand."""
    manifest = run.manifest
    if manifest["rom"]["identity"] != IDENTITY:
        return {"par": None, "par_comparable": False}
    seed, rules = manifest["config"]["seed"], manifest["protocol"]["mapping"]
    if seed < len(KNOWN):
        par = KNOWN[seed]
    else:
        tell(f"Letting the solver play seed {seed} to find its par, which takes some seconds.")
        par = solve(seed, TIMING)
    same_timing = all(rules.get(name) == value for name, value in asdict(TIMING).items())
    return {"par": par, "par_comparable": same_timing and manifest["start"]["kind"] == "power-on"}
