"""Measures the settle rule: how many screenshots are stale, and how many frames a press takes.

After each seeded press, a second console takes over the state and runs on untouched. The screenshot is
stale unless that console shows the very same picture again between 2 and 6 seconds later. So a scene that
moves on by itself counts as stale, even where no rule could have known that it would.
"""

import argparse
import random
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from harness.consoles import open_console
from harness.consoles.base import Console
from harness.consoles.cartridge import Cartridge, load_cartridge
from harness.consoles.pad import Pad, Timing
from harness.errors import BadInput
from harness.games.scorecard import TIMING

# Roughly what a player of a turn-based game presses.
WEIGHTS = {"a": 6, "up": 3, "down": 3, "left": 3, "right": 3, "b": 1, "start": 1}
SKIPPED_FRAMES = 120
WATCHED_FRAMES = 240


def is_stale(console: Console, future: Console) -> bool:
    future.load_state(console.save_state())
    future.run(SKIPPED_FRAMES)
    for _ in range(WATCHED_FRAMES):
        if future.pixels() == console.pixels():
            return False
        future.run(1)
    return True


def measure(cartridge: Cartridge, timing: Timing, presses: int, seed: int) -> Counter[str]:
    """Totals of `frames`, of `stale` screenshots and of presses that ran to the `limit`."""
    totals: Counter[str] = Counter()
    with closing(open_console(cartridge)) as console, closing(open_console(cartridge)) as future:
        pad = Pad(console, timing)
        pad.power_on(0)
        for button in random.Random(seed).choices(list(WEIGHTS), list(WEIGHTS.values()), k=presses):
            before = pad.frames
            pad.press(button)
            frames = pad.frames - before
            totals["frames"] += frames
            totals["limit"] += frames == timing.hold_frames + timing.settle_limit
            totals["stale"] += is_stale(console, future)
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roms", nargs="+", type=Path)
    parser.add_argument("--presses", type=int, default=300, help="on each ROM")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fixed-wait", type=int, help="measure this wait instead of the settle rule")
    options = parser.parse_args()
    if options.presses < 1:
        parser.error("--presses must be at least 1")
    try:
        cartridges = [load_cartridge(path) for path in options.roms]
    except BadInput as error:
        parser.error(str(error))
    timing = replace(TIMING, fixed_wait=options.fixed_wait)

    def report(name: str, totals: Counter[str], presses: int) -> None:
        stale, frames = totals["stale"] / presses, totals["frames"] / presses
        print(f"{name:24} {stale:6.1%} stale {frames:6.1f} frames a press {totals['limit']:4} at the limit")

    overall: Counter[str] = Counter()
    for cartridge in cartridges:
        totals = measure(cartridge, timing, options.presses, options.seed)
        report(cartridge.name, totals, options.presses)
        overall += totals
    report("all", overall, options.presses * len(cartridges))


if __name__ == "__main__":
    main()
