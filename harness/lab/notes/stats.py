"""Measures how a run used its notebook and its handoffs, and sums up many runs by arm."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import pairwise
from statistics import fmean, median
from typing import get_args

from harness.lab.notes.contents import contents_of
from harness.lab.notes.history import Version, writings_in
from harness.lab.notes.losses import Pattern
from harness.lab.notes.vocabulary import confidence_tags, sections
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.runlog.summary import Summary

# If an imported run does not know one of these keys of its summary, the figures listed are unknown too.
_RESTING_ON = {
    "turns": ("rewrites_per_1000_turns", "mean_turns_between", "median_turns_between", "most_turns_between"),
    "handoffs": ("written_handoffs", "final_handoff_chars", "final_handoff_tokens"),
    "refused_calls": ("refusals",),
}
_NOTHING = Version(0, 0, "", "", 0)

# These figures do not grow with a run's length, so runs and arms are compared by their ratios.
COMPARED = {
    "rewrites_per_1000_turns": "Rewrites per 1,000 turns",
    "mean_tokens": "Notebook size",
    "mean_sections": "Sections",
    "tagged_share": "Share of rewrites with tags",
    "mean_handoff_tokens": "Handoff size",
}
_AVERAGED = ("turns", "rewrites", "refusals", "final_tokens", "mean_turns_between", "written_handoffs")


def notes_stats(run: Run) -> Json:
    """Return what `notes stats` prints for one run: its figures, sections, tagged lines and lasting lines.

    The means cover only what the player wrote, and not notes or a handoff that the run was given.
    """
    summary = Summary(run)
    writings = list(writings_in((event for _, event in summary.read_on()), run))
    return stats_of(summary, writings) | contents_of(writings, summary.totals.turns)


def stats_of(summary: Summary, writings: list[Version]) -> Json:
    """Return the figures of `notes_stats` alone, for a caller that has already read the log."""
    run, totals, protocol = summary.run, summary.totals, summary.run.manifest["protocol"]
    figures: Json = {
        "run": str(run.folder),
        "model": run.player.name,
        "player": run.player.kind,
        "yardstick": protocol["yardstick"],
        "forked_from_memory_reader": run.player.inherited_memory,
        "imported": run.player.imported,
        "vision_only_model": run.player.is_vision_only_model,
        "marks": run.player.marks,
        "protocol": protocol["label"],
        "fingerprint": protocol["fingerprint"],
        "rom": run.manifest["rom"]["name"],
        "turns": totals.turns,
        "refusals": summary.notes_refusals,
        **_notebook([writing for writing in writings if writing.channel == "notes"]),
        **_handoffs([writing for writing in writings if writing.channel == "handoff"]),
        "cost_usd": totals.cost_usd,
        "known_cost_usd": totals.known_cost_usd,
    }
    figures["rewrites_per_1000_turns"] = _share(1000 * figures["rewrites"], totals.turns)
    unknown = {figure for key in run.unknown for figure in (key, *_RESTING_ON.get(key, ()))}
    return figures | dict.fromkeys(unknown & set(figures))


def _notebook(versions: list[Version]) -> Json:
    written = [version for version in versions if version.turn]
    final = versions[-1] if versions else _NOTHING
    gaps = [later.turn - earlier.turn for earlier, later in pairwise(written)]
    tags = [confidence_tags(version.text) for version in written]
    return {
        "given_notes": len(written) < len(versions),
        "rewrites": len(written),
        "mean_chars": _mean(len(version.text) for version in written),
        "final_chars": len(final.text),
        "mean_tokens": _mean(version.tokens for version in written),
        "final_tokens": final.tokens,
        "mean_turns_between": _mean(gaps),
        "median_turns_between": median(gaps) if gaps else None,
        "most_turns_between": max(gaps, default=None),
        "mean_sections": _mean(len(sections(version.text)) for version in written),
        "final_sections": sections(final.text),
        "rewrites_with_tags": sum(map(bool, tags)),
        "tagged_share": _share(sum(map(bool, tags)), len(written)),
        "tags": dict(Counter(tag for found in tags for tag in found).most_common()),
        "final_tags": confidence_tags(final.text),
        "sizes": [_size(version) for version in versions],
    }


def _handoffs(handoffs: list[Version]) -> Json:
    """Return the figures on handoffs. One with no text is counted, but is left out of the means."""
    own = [handoff for handoff in handoffs if handoff.number]
    written = [handoff for handoff in own if handoff.text]
    final = handoffs[-1] if handoffs else _NOTHING
    return {
        "handoffs": len(own),
        "written_handoffs": len(written),
        "mean_handoff_chars": _mean(len(handoff.text) for handoff in written),
        "final_handoff_chars": len(final.text),
        "mean_handoff_tokens": _mean(handoff.tokens for handoff in written),
        "final_handoff_tokens": final.tokens,
        "handoff_sizes": [_size(handoff) for handoff in handoffs],
    }


def _size(writing: Version) -> Json:
    record = writing.record()
    return {key: record[key] for key in ("version", "turn", "chars", "tokens")}


def _mean(values: Iterable[float | None], digits: int = 1) -> float | None:
    """Return the mean of the values that are known, or None if none is."""
    known = [value for value in values if value is not None]
    return round(fmean(known), digits) if known else None


def _share(part: float | None, whole: float | None) -> float | None:
    return round(part / whole, 2) if whole and part is not None else None


def with_ratios(records: list[Json]) -> list[Json]:
    """Return the records of runs or arms, each with the `ratios` of its figures to the first record's."""
    first = records[0]
    return [each | {"ratios": {key: _share(each[key], first[key]) for key in COMPARED}} for each in records]


def by_arm(runs: list[Json], sum_up: Callable[[list[Json]], Json]) -> list[Json]:
    """Group the records of runs by their `arm` key, and sum up each group with `sum_up`."""
    arms: dict[str, list[Json]] = defaultdict(list)
    for run in runs:
        arms[run["arm"]].append(run)
    return [{"arm": arm, "runs": len(arms[arm]), **sum_up(arms[arm])} for arm in sorted(arms)]


def mean_stats(runs: list[Json]) -> Json:
    """Average the statistics of several runs. Each run counts once, however long it is."""
    means = {key: _mean(run[key] for run in runs) for key in (*_AVERAGED, *COMPARED)}
    return means | {"tagged_share": _mean((run["tagged_share"] for run in runs), digits=2)}


def total_losses(runs: list[Json]) -> Json:
    """Count the losses that the tracer found in several runs, by pattern and per 1,000 turns."""
    patterns = Counter(finding["pattern"] for run in runs for finding in run["findings"])
    lengths = [run["turns"] for run in runs]
    turns = None if None in lengths else sum(lengths)
    return {
        "turns": turns,
        "runs_with_findings": sum(bool(run["findings"]) for run in runs),
        "found": patterns.total(),
        **{pattern: patterns[pattern] for pattern in get_args(Pattern)},
        "per_1000_turns": _share(1000 * patterns.total(), turns),
    }


def total_mentions(runs: list[Json]) -> Json:
    """Count the runs whose notes or handoff ever held a traced text, and those that still do."""
    channels = [{change["channel"] for change in run["changes"]} for run in runs]
    return {
        "ever_in_notes": sum("notes" in each for each in channels),
        "ever_in_handoff": sum("handoff" in each for each in channels),
        "present": sum(run["present"] for run in runs),
    }
