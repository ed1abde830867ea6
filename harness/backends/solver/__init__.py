"""A keyless player of Errand that knows the world. It is a demonstration and a par, not a model."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harness.backends.base import Backend, Setup
    from harness.consoles.pad import Timing


def make(setup: Setup) -> Backend:
    from harness.backends.solver.backend import Solver

    return Solver(setup)


@cache
def par(seed: int, timing: Timing) -> int:
    """The presses that the solver takes from power-on to the badge. It plays the game to find out."""
    from harness.backends.solver.pilot import Pilot

    with Pilot.switch_on(seed, timing) as pilot:
        return len(pilot.play_to("badge"))
