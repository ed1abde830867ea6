"""How often `notes trace` ranks a planted loss among its first five, and how quick the notes commands are.

The notebooks are generated (tests/notes/churn.py), and no model wrote them.
Run it from the checkout: python -m benchmarks.notes_trace
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path
from statistics import median
from typing import Any

from harness.analysis.notes.history import Version
from harness.analysis.notes.losses import find_losses
from tests.notes.churn import FIRST_REPORTING_SEED, TURNS, generate

VHARNESS = str(Path(sys.executable).with_name("vharness"))


def findings_of(story: Any) -> list[dict[str, Any]]:
    versions = [Version(i, turn, "", text, 0) for i, (turn, text) in enumerate(story.notes.items(), 1)]
    return [asdict(finding) for finding in find_losses(versions, TURNS)]


def rank(story: Any, findings: list[dict[str, Any]]) -> float:
    return next((i for i, finding in enumerate(findings, 1) if story.is_the_loss(finding)), float("inf"))


def report(label: str, ranks: list[float]) -> None:
    first, five = sum(r == 1 for r in ranks), sum(r <= 5 for r in ranks)
    print(f"{label:<46} first: {first:>3}   first five: {five:>3}   of {len(ranks)}")


def measure_ranking(seeds: range) -> None:
    stories = [generate(seed) for seed in seeds]
    found = [findings_of(story) for story in stories]
    ranks = list(map(rank, stories, found))
    print(f"Generated data, seeds {seeds[0]} to {seeds[-1]}, median {median(map(len, found))} findings a run")
    report("The first 20 seeds", ranks[:20])
    report("All seeds", ranks)
    crossing = [r for r, story in zip(ranks, stories, strict=True) if story.revived_in_other_language]
    report("  where the goal returns in the other language", crossing)
    by_age = [sorted(findings, key=lambda f: f["since_turn"] - f["turn"]) for findings in found]
    report("Baseline: the same findings, longest-lived first", list(map(rank, stories, by_age)))
    quiet = [generate(seed, revive=False) for seed in seeds[:20]]
    report("The line is lost, but no goal returns", [rank(story, findings_of(story)) for story in quiet])


def seconds(*command: str) -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start

    return median(once() for _ in range(7))


def measure_speed(seed: int, folder: Path) -> None:
    story, run = generate(seed), str(folder / "run")
    (folder / "script.jsonl").write_text(story.script())
    (folder / "quick.yaml").write_text("extends: blank-page-v1\nfixed_wait: 1\n")
    options = ["--rom", "testcard-gb", "--protocol", "quick.yaml", "--model", "script:script.jsonl"]
    play = [VHARNESS, "run", *options, "--max-turns", str(TURNS), "--out", run]
    subprocess.run(play, check=True, capture_output=True, cwd=folder)
    traced = json.loads(subprocess.check_output([VHARNESS, "notes", "trace", run, "--json"]))
    print(f"Seed {seed}, {TURNS:,} turns: the loss has rank {rank(story, traced['findings'])}")
    bare = seconds(sys.executable, "-c", "pass")
    for name, *arguments in (("diff", f"{run}@v1", run), ("log", run), ("trace", run), ("stats", run)):
        print(
            f"notes {name:<6} {seconds(VHARNESS, 'notes', name, *arguments) - bare:.2f} s over python -c pass"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=FIRST_REPORTING_SEED)
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--speed", action="store_true", help="time the commands on a real run instead")
    arguments = parser.parse_args()
    if arguments.speed:
        with tempfile.TemporaryDirectory() as folder:
            measure_speed(arguments.first_seed, Path(folder))
    else:
        measure_ranking(range(arguments.first_seed, arguments.first_seed + arguments.seeds))


if __name__ == "__main__":
    main()
