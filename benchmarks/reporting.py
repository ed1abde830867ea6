"""Times `report` on four whole games of each Ledger, beside another install's on the first if one is named.

Run it from the checkout, on an idle machine: python -m benchmarks.reporting [OTHER/bin/vharness]
"""

import statistics
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.verifying import REPEATS, VHARNESS, seconds


def main(scratch: Path, other: str | None) -> None:
    for rom, protocol, rival in (("ledger", "bounded-v1", other), ("ledger-2", "bounded-v2", None)):
        for seed in range(4):
            settings = (f"--rom={rom}", f"--protocol={protocol}", f"--seed={seed}", "--model=scribe")
            seconds(rival or VHARNESS, "run", *settings, "--out", scratch / rom / str(seed))
        tools = {"this install": VHARNESS} | ({"the other install": rival} if rival else {})
        rounds = [[seconds(tool, "report", scratch / rom) for tool in tools.values()] for _ in range(REPEATS)]
        for name, times in zip(tools, zip(*rounds, strict=True), strict=True):
            print(f"{rom}, four runs, {name}: {statistics.median(times):.1f} s")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder), sys.argv[1] if sys.argv[1:] else None)
