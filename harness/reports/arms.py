"""Sorts comparable runs into arms, and describes each arm."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import PureWindowsPath
from statistics import fmean
from typing import TypeVar

from harness.reports import statistics
from harness.reports.records import Json, Record
from harness.runlog.conversation import digest

Item = TypeVar("Item")
# A measure's name in a report, in a milestone's record, and in a run's summary.
MEASURES = {
    "turns": ("turn", "turns"),
    "presses": ("presses", "presses"),
    "cost_usd": ("cost_usd", "cost_usd"),
}
NOTES_FIGURES = {
    "rewrites": "Rewrites",
    "refusals": "Refused for size",
    "mean_tokens": "Mean size, tokens",
    "mean_chars": "Mean size, characters",
    "final_tokens": "Final size, tokens",
    "mean_turns_between": "Turns between rewrites",
    "mean_sections": "Sections",
    "rewrites_with_tags": "Rewrites that grade a claim",
}


@dataclass
class Arm:
    factors: dict[str, str]  # two arms are compared when just one of these differs
    runs: list[Record]  # those that count
    apart: list[Record]
    label: str = ""

    @property
    def first(self) -> Record:
        return (self.runs or self.apart)[0]


def grouped(items: Iterable[Item], key: Callable[[Item], object]) -> list[list[Item]]:
    groups: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        groups[digest(key(item))].append(item)
    return list(groups.values())


def marks(record: Record) -> list[str]:
    """What keeps a player from being a vision-only model."""
    kind = record.manifest["player"]["kind"]
    reads_memory = record.manifest["protocol"]["yardstick"] or record.manifest["player"]["name"] == "solver"
    parent = record.manifest["parent"] or {}
    was_helped = not reads_memory and parent.get("read_memory")
    found = {kind: kind != "model", "reads memory": reads_memory, "forked from a memory reader": was_helped}
    return [mark for mark, applies in found.items() if applies]


def protocol_name(record: Record) -> str:
    protocol = record.manifest["protocol"]
    if protocol["label"] != "unfrozen":
        return str(protocol["label"])
    file = PureWindowsPath(protocol["source"] or "")  # which reads either kind of slash
    stem = f"{file.stem}, " if file.suffix in (".yaml", ".yml") else ""
    return f"{stem}unfrozen {protocol['fingerprint'][:8]}"


def sort_into_arms(records: Sequence[Record], counts: Callable[[Record], bool]) -> list[Arm]:
    arms = []
    for alike in grouped(records, _player):
        # A suite that gave one model two names meant two players, such as two servers.
        by_suite = grouped(filter(_suite_name, alike), lambda record: record.manifest["suite"]["name"])
        twins = any(len(set(map(_suite_name, runs))) > 1 for runs in by_suite)
        for same in grouped(alike, _suite_name) if twins else [alike]:
            player = digest([_player(same[0]), twins and _suite_name(same[0])])
            for runs in grouped(same, lambda record: [_rules(record), record.given_notes]):
                factors = {
                    "player": player,
                    "protocol": _rules(runs[0]),
                    "opening notes": runs[0].given_notes or "",
                }
                runs.sort(key=lambda record: (record.summary["seed"], record.folder))
                arms.append(Arm(factors, [*filter(counts, runs)], [run for run in runs if not counts(run)]))
    _name(arms)
    return sorted(arms, key=lambda arm: arm.label)


def _rules(record: Record) -> str:
    """An edit to the loop's code changes the rehearsal, though not the fingerprint."""
    return f"{record.summary['fingerprint']} {record.summary['rehearsal']}"


def _player(record: Record) -> object:
    suite, model = record.manifest.get("suite"), record.manifest["config"]["model"]
    return [suite["settings"]["model"] if suite else model, record.manifest["player"]["name"], record.params]


def _suite_name(record: Record) -> str | None:
    return str(record.manifest["suite"]["player"]) if "suite" in record.manifest else None


def _name(arms: list[Arm]) -> None:
    """By what tells them apart."""
    varied = {factor for factor in arms[0].factors if len({arm.factors[factor] for arm in arms}) > 1}
    used: Counter[str] = Counter()
    for arm in arms:
        record, names = arm.first, {_suite_name(run) for run in arm.runs + arm.apart}
        parts = [(len(names) == 1 and names.pop()) or record.summary["model"]]
        namesakes = [
            other.first.params for other in arms if other.first.summary["model"] == record.summary["model"]
        ]
        for key in sorted({key for params in namesakes for key in params}):
            if any(params.get(key) != record.params.get(key) for params in namesakes):
                parts.append(f"{key}={record.params.get(key, 'default')}")
        if "protocol" in varied:
            parts.append(protocol_name(record))
        if "opening notes" in varied:
            parts.append(f"notes {record.given_notes[:6]}" if record.given_notes else "no notes given")
        used[name := " · ".join(parts)] += 1
        arm.label = name + (f" ({used[name]})" if used[name] > 1 else "")
        if marked := marks(record):
            arm.label += f" [{', '.join(marked)}]"


def describe(arm: Arm, milestones: Sequence[str]) -> Json:
    summaries, record = [run.summary for run in arm.runs], arm.first
    costs = [run.summary["cost_usd"] for run in arm.runs + arm.apart]  # the bill, whatever counts
    return {
        "label": arm.label,
        "model": record.summary["model"],
        "player": record.summary["player"],
        "vision_only_model": not marks(record),
        "protocol": protocol_name(record),
        "fingerprint": record.summary["fingerprint"],
        "params": record.params,
        "runs": len(arm.runs),
        "runs_apart": len(arm.apart),
        "failed": sum(bool(run.failure) for run in arm.runs),
        "max_turns": sorted({run.cap for run in arm.runs if run.cap}),
        "cost_usd": None if None in costs else sum(costs),
        "served_models": dict(Counter(name for summary in summaries for name in summary["served_models"])),
        "starters": dict(Counter(filter(None, (summary["facts"].get("starter") for summary in summaries)))),
        "forced_handoffs": sum(summary["forced_handoffs"] for summary in summaries),
        "milestones": [row for name in milestones if (row := _milestone_row(arm.runs, name))],
        "notes": {key: _mean(run.notes[key] for run in arm.runs) for key in NOTES_FIGURES},
    }


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _milestone_row(runs: Sequence[Record], name: str) -> Json | None:
    runs = [run for run in runs if not run.ends_before(name) and name not in run.summary["inherited"]]
    if not runs:
        return None
    reached = sum(name in run.reached for run in runs)
    row = {"id": name, "runs": len(runs), "reached": reached}
    row["share"] = asdict(statistics.share(reached, len(runs)))
    for measure in MEASURES:
        sample = observations(runs, name, measure)
        row[measure] = sample and asdict(statistics.median(*sample))
    return row


def observations(runs: Sequence[Record], name: str, measure: str) -> tuple[list[float], list[float]] | None:
    """When runs got there, and how far the others went. None if any of that is unknown."""
    at_milestone, at_end = MEASURES[measure]
    reached = [run.reached[name][at_milestone] for run in runs if name in run.reached]
    short = [run for run in runs if name not in run.reached]
    ends = [run.summary[at_end] for run in short]
    if None in reached + ends:
        return None
    # A failed run will never get there, so it stays among those on their way for as long as any other.
    furthest = max(reached + ends + [run.cap or 0 for run in short if measure == "turns"])
    return reached, [furthest if run.failure else end for run, end in zip(short, ends, strict=True)]
