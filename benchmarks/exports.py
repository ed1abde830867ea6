"""Measures the time and memory of exporting a long run as a page, and a short one as a GIF and an MP4.

Run it from the checkout: python -m benchmarks.exports [OTHER/bin/vharness]
Another install, if given, is timed in turn with this one.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.viewer import VHARNESS, generate_run

PAGE_TURNS, VIDEO_TURNS = 20_000, 30


def export_once(vharness: str, run: Path, target: Path) -> str:
    """Export a run, and return its times, its peak memory and the size of the file, in words."""
    started = time.perf_counter()
    command = [vharness, "export", str(run), str(target), "--force"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed.")
    seconds = f"{time.perf_counter() - started:.1f} s ({used.ru_utime + used.ru_stime:.1f} CPU s)"
    return (
        f"{seconds}, {used.ru_maxrss / 1000:.0f} MB of memory, a file of {target.stat().st_size / 1e6:.1f} MB"
    )


def main(scratch: Path, commands: list[str]) -> None:
    long, short = scratch / "long", scratch / "short"
    generate_run(long, PAGE_TURNS)
    playing = [VHARNESS, "run", "--max-turns", str(VIDEO_TURNS), "--out", str(short)]
    subprocess.run(playing, check=True, capture_output=True)
    for run, name in ((long, "run.html"), (short, "run.gif"), (short, "run.mp4")):
        for command in commands:
            print(f"{name} by {command}: {export_once(command, run, scratch / name)}", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder), [VHARNESS, *sys.argv[1:]])
