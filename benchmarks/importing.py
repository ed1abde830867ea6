"""The time and memory of importing the real 2,000-turn run, and of tracing it, as its log is repeated.

Run it from the checkout, with VHARNESS_TEST_DATA set: python -m benchmarks.importing
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.lab.importers.real_runs import FIRERED, HAVE_REAL_RUNS, WHERE, unpacked

VHARNESS = str(Path(sys.executable).with_name("vharness"))
REPEATS = (1, 4, 16)


def measure(title: str, *arguments: str | Path) -> None:
    process = subprocess.Popen([VHARNESS, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{title} failed.")
    print(f"{title}: {used.ru_utime + used.ru_stime:.1f} s of CPU, {used.ru_maxrss / 1024:.0f} MB")


def main(scratch: Path) -> None:
    source = unpacked(FIRERED, scratch)
    measure("import, 2,000 turns with pictures", "import", source, "--out", scratch / "whole")
    after_fresh_start = (source / "run.log").read_bytes().partition(b"\n")[2]
    for times in REPEATS:
        log, run = scratch / f"{times}.log", scratch / f"run-{times}"
        log.write_bytes(after_fresh_start * times)
        measure(f"import, {2000 * times:,} turns without", "import", log, "--out", run)
        measure(f"trace, {2000 * times:,} turns", "notes", "trace", run)


if __name__ == "__main__":
    if not HAVE_REAL_RUNS:
        raise SystemExit(f"First {WHERE}.")
    with TemporaryDirectory() as folder:
        main(Path(folder))
