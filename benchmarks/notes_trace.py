"""Hits and false alarms of `notes trace` on real notes, as they are and with losses planted in them.

Run it from the checkout, with VHARNESS_TEST_DATA set: python -m benchmarks.notes_trace
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import planting
from benchmarks.planting import GOALS, LESSONS, Plant
from harness.lab.notes.history import Version, writings
from harness.lab.notes.losses import Finding, find_losses
from tests.lab.importers.real_runs import HAVE_REAL_RUNS, WHERE, real_run, real_summaries

FIRST = 3
NO_LOSS = "A lesson moved to the handoffs, which is no loss"


def plants(name: str, real: list[Version]) -> Iterator[tuple[str, str, Plant]]:
    """Yield each planted loss with its row in the table, and the pattern that it should be found as."""
    kinds: dict[str, Callable[[list[Version], str], Iterator[Plant]]] = {
        "A lesson, back after `Lesson:`": partial(planting.relearned, label="Lesson:"),
        "A lesson, back with no label": planting.relearned,
        NO_LOSS: planting.moved,
    }
    for row, plant_in in kinds.items():
        yield from ((row, "relearned", plant) for lesson in LESSONS[name] for plant in plant_in(real, lesson))
    for goal in GOALS[name]:
        yield from (
            ("A goal, back after its record was dropped", "revived", plant)
            for plant in planting.revived(real, *goal)
        )
    yield from (("A wiped notebook", "wiped", plant) for plant in planting.wiped(real))


def is_about(finding: Finding, plant: Plant) -> bool:
    said = "\n".join([finding.text, finding.back_text or "", finding.revived.text if finding.revived else ""])
    ended = finding.revived.turn if finding.revived else finding.back_turn or finding.turn
    in_time = finding.turn <= plant.last_turn and ended >= plant.first_turn
    return in_time and bool(re.search(plant.pattern, said, re.I))


def main() -> None:
    with TemporaryDirectory() as scratch:
        runs = {name: writings(real_run(name, Path(scratch))) for name in LESSONS}
        others = [real_run("ledger-bounded", Path(scratch)), *real_summaries(Path(scratch))]
        for run in others:
            print(f"{run.folder.name}: {len(find_losses(writings(run)))} findings")
    print("\n# Notes and handoffs")
    measure(runs)
    print("\n# Notes alone, as a folder or a git history has them")
    measure({name: [each for each in run if each.channel == "notes"] for name, run in runs.items()})


def measure(runs: dict[str, list[Version]]) -> None:
    tallies: dict[str, Counter[str]] = {}
    for name, real in runs.items():
        as_it_is = find_losses(real)
        print(f"{name}, with nothing planted: {len(as_it_is)} findings")
        for finding in as_it_is:
            print(f"  {finding.pattern}, {finding.last_in} to {finding.back_name}: {finding.text[:90]}")
        known = {(finding.last_in, finding.back_name) for finding in as_it_is}
        for row, pattern, plant in plants(name, real):
            found = find_losses(plant.writings)
            hits = [each for each in found if each.pattern == pattern and is_about(each, plant)]
            tally = tallies.setdefault(row, Counter())
            tally["planted"] += 1
            tally["found"] += bool(hits)
            tally["first"] += any(each in hits for each in found[:FIRST])
            tally["false"] += sum(
                each not in hits and (each.last_in, each.back_name) not in known for each in found
            )
    print(f"\n| Planted | Cases | In the first {FIRST} | Found | Other new findings |\n{'| --- ' * 5}|")
    for row, tally in tallies.items():
        print(f"| {row} | {tally['planted']} | {tally['first']} | {tally['found']} | {tally['false']} |")


if __name__ == "__main__":
    if not HAVE_REAL_RUNS:
        raise SystemExit(f"First {WHERE}.")
    main()
