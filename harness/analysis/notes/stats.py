"""How a run used its notebook, in figures that can stand beside another run's."""

from collections import Counter
from itertools import pairwise
from statistics import fmean, median
from typing import Any

from harness.analysis.notes.history import Version, is_refused_rewrite
from harness.analysis.notes.outline import confidence_tags, sections
from harness.runlog.run import Run
from harness.runlog.totals import Totals


def notes_stats(run: Run) -> dict[str, Any]:
    """Means are over the player's own rewrites: notes that the run was given are not among them."""
    totals, refusals = Totals(), 0
    known: list[Version] = []
    for event in run.events("notes", "result", "reply", "turn"):
        totals.add(event)
        refusals += is_refused_rewrite(event)
        if event["type"] == "notes":
            known.append(Version.of(event))

    written = [version for version in known if version.turn]
    final = known[-1] if known else Version(0, 0, "", "", 0)
    gaps = [later.turn - earlier.turn for earlier, later in pairwise(written)]
    tags = [confidence_tags(version.text) for version in written]
    player, protocol = run.manifest["player"], run.manifest["protocol"]
    helped = bool(run.manifest["parent"] and run.manifest["parent"]["read_memory"])
    return {
        "run": str(run.folder),
        "model": player["name"],
        "player": player["kind"],
        "yardstick": protocol["yardstick"],
        "forked_from_memory_reader": helped,
        "vision_only_model": player["kind"] == "model" and not protocol["yardstick"] and not helped,
        "protocol": protocol["label"],
        "fingerprint": protocol["fingerprint"],
        "rom": run.manifest["rom"]["name"],
        "turns": totals.turns,
        "given_notes": len(written) < len(known),
        "rewrites": len(written),
        "refusals": refusals,
        "mean_chars": _mean([len(version.text) for version in written]),
        "final_chars": len(final.text),
        "mean_tokens": _mean([version.tokens for version in written]),
        "final_tokens": final.tokens,
        "mean_turns_between": _mean(gaps),
        "median_turns_between": median(gaps) if gaps else None,
        "most_turns_between": max(gaps, default=None),
        "mean_sections": _mean([len(sections(version.text)) for version in written]),
        "final_sections": sections(final.text),
        "rewrites_with_tags": sum(map(bool, tags)),
        "tags": dict(Counter(tag for found in tags for tag in found).most_common()),
        "final_tags": confidence_tags(final.text),
        "cost_usd": totals.cost_usd,
        "known_cost_usd": totals.known_cost_usd,
        "sizes": [
            {
                "version": version.number,
                "turn": version.turn,
                "chars": len(version.text),
                "tokens": version.tokens,
            }
            for version in known
        ],
    }


def _mean(values: list[int]) -> float | None:
    return round(fmean(values), 1) if values else None
