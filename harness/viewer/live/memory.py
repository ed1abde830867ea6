"""What became of a run's memory. Each part reads the whole log, so a page asks for these last."""

from dataclasses import asdict
from functools import lru_cache

from harness.analysis.facts.lives import fact_lives
from harness.analysis.notes.trace import trace_losses
from harness.inquiry.probes.results import probe_results
from harness.runlog.records import Json
from harness.viewer.live.index import RunIndex
from harness.viewer.live.turns import handoffs_from


def memory_view(index: RunIndex) -> Json:
    """A damaged run's is left out, since its readers would stop at the damage. The latest probes count."""
    if index.damage:
        return {"facts": [], "findings": [], "beliefs": [], "unread": True}
    readers = probe_results(index.run)
    probes = {"probed": bool(readers), "beliefs": readers[-1]["beliefs"] if readers else []}
    return _read_from_log(index, index.end.offset) | probes


def writings(index: RunIndex, notes_known: int, handoffs_known: int) -> Json:
    """The versions and handoffs that the page does not have yet, for its search."""
    notes = [index.notes(place) for place in range(notes_known, len(index.rewrites))]
    return {"notes": notes, "handoffs": list(handoffs_from(index, handoffs_known))}


@lru_cache(maxsize=4)
def _read_from_log(index: RunIndex, revision: int) -> Json:
    turns = index.turns  # first, since the log may grow meanwhile
    facts = [asdict(life) for life in fact_lives(index.run)]
    return {"turns": turns, "facts": facts, "findings": trace_losses(index.run)["findings"]}
