"""What `vharness memory` reports: each fact's life, and the probes that are stored."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import get_args

from harness.lab.memory.facts import Cause, Life, fact_lives
from harness.lab.memory.probes import probe_results
from harness.runlog.records import Json
from harness.runlog.run import Run

# A run's memory in a few figures, which reports average by arm.

_MISSED = {cause: f"missed_{cause.replace(' ', '_')}" for cause in get_args(Cause)}
TITLES = {
    "facts_seen": "Facts seen",
    "facts_held": "Facts written down",
    "facts_lost": "Facts lost while needed",
    "facts_wrong": "Facts held wrongly",
    "wrong_turns": "Turns with a wrong value",
    **{key: f"Missed: {cause}" for cause, key in _MISSED.items()},
}


def measures_of(lives: Sequence[Life]) -> dict[str, int] | None:
    """None for a game that has no generated facts. The misses are there only if it asked a question."""
    if not lives:
        return None
    seen = [life for life in lives if life.seen_turn is not None]
    wrong = [range(span.first_turn, span.last_turn + 1) for life in lives for span in life.wrong]
    figures = {
        "facts_seen": len(seen),
        "facts_held": sum(bool(life.held) for life in seen),
        "facts_lost": sum(life.lost_turn is not None for life in seen),
        "facts_wrong": sum(bool(life.wrong) for life in lives),
        "wrong_turns": len(set[int]().union(*wrong)),
    }
    if any(life.outcome for life in lives):
        causes = Counter(life.cause for life in lives)
        figures |= {key: causes[cause] for cause, key in _MISSED.items()}
    return figures


def memory_report(runs: Sequence[Run], reader_id: str | None = None) -> Json:
    """Flat lists of `runs`, `facts` and `probes`, whose entries each name their `run`."""
    report: Json = {"runs": [], "facts": [], "probes": []}
    for run in runs:
        lives, game, named = fact_lives(run), run.manifest["game"], {"run": str(run.folder)}
        about = {"game": game and game["name"], "player": run.player.name, "marks": run.player.marks}
        report["runs"].append({**named, **about, "measures": measures_of(lives)})
        report["facts"] += [named | asdict(life) for life in lives]
        results = probe_results(run)
        report["probes"] += [named | each for each in results if reader_id in (None, each["reader"]["id"])]
    return report
