"""What `vharness memory` reports: each fact's life, and the probes that are stored."""

from collections.abc import Sequence
from dataclasses import asdict

from harness.lab.memory.facts import FACT_TITLES, fact_lives
from harness.lab.memory.facts import measures_of as measures_of
from harness.lab.memory.probes import probe_results
from harness.runlog.records import Json
from harness.runlog.run import Run

TITLES = FACT_TITLES


def memory_report(runs: Sequence[Run], reader_id: str | None = None) -> Json:
    """Flat lists of `runs`, `facts` and `probes`, whose entries each name their `run`."""
    report: Json = {"runs": [], "facts": [], "probes": []}
    for run in runs:
        lives, game, named = fact_lives(run), run.manifest["game"], {"run": str(run.folder)}
        about = {"game": game and game["name"], "player": run.player.name, "marks": run.player.marks}
        report["runs"].append({**named, **about, "measures": measures_of(lives)})
        report["facts"] += [named | asdict(life) for life in lives]
        results = probe_results(run)
        report["probes"] += [
            named | each for each in results if not reader_id or each["reader"]["id"] in reader_id
        ]
    return report
