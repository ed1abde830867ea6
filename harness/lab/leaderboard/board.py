"""Ranks the entries that stand, with a report's statistics."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from harness.games.labels import Labels
from harness.games.ledger.recall import recall_over
from harness.lab.export.scrubber import Scrubber
from harness.lab.leaderboard.entries import Entry, Terms
from harness.lab.notes.history import versions
from harness.lab.reports.arms import Arm
from harness.lab.reports.comparison import compare
from harness.lab.reports.design import PLAYER, Design, Level
from harness.lab.reports.outcomes import OUTCOMES, Measure
from harness.lab.reports.records import RunRecord
from harness.lab.reports.report import describe_arm, describe_run
from harness.runlog.records import Json

PROGRESS_STEPS = 100
# The figures of each run that a board publishes.
RUN_KEYS = (
    *("arm", "seed", "repeat", "outcome", "arrived", "unreached", "milestones"),
    *("turns", "stop_reason", "cost_usd", "cost_is_upper_bound"),
)
# The outcomes that grow as a run goes on. Progress towards any other is shown in milestones.
GROWING = ("recall", "explored")


def _ranked(measure: Measure, entries: Sequence[Entry]) -> list[tuple[Entry, Arm]]:
    """Return each player of the entries that stand, best first, as an arm with a label of its own."""
    players = [(entry, arm) for entry in entries if not entry.refusal for arm in entry.arms]
    models, used = [Labels.of(arm.first.run).player for _, arm in players], Counter[str]()
    for model, (entry, arm) in zip(models, players, strict=True):
        used[label := model + (f" ({entry.name})" if models.count(model) > 1 else "")] += 1
        arm.label = arm.name = label + (f" ({used[label]})" if used[label] > 1 else "")
    return sorted(players, key=lambda player: _order(measure, player[1]))


def _order(measure: Measure, arm: Arm) -> tuple[int, float]:
    """Return a key that sorts the best arm first. On dollars arrivals come first, as failing is cheap."""
    arrivals = sum(run.arrived(measure.milestone, measure.cap) for run in arm.runs)
    sign = -1 if measure.outcome.higher_is_better else 1
    return -arrivals if measure.outcome.name == "dollars" else 0, sign * _mean(measure, arm)


def make_board(terms: Terms, entries: Sequence[Entry]) -> tuple[Json, list[Arm]]:
    """Return what `vharness leaderboard --json` prints, and the arm of each of its standings."""
    measure, players = terms.measure, _ranked(terms.measure, entries)
    models = [(entry, arm) for entry, arm in players if arm.first.player.is_model]
    keys = [_order(measure, arm) for _, arm in models]
    standings = [_standing(measure, entry, arm) for entry, arm in models]
    references = {arm.label: _mean(measure, arm) for _, arm in players if not arm.first.player.is_model}
    for standing in standings[:1]:  # every entry plays the same seeds, so has the same scribes
        references |= standing["references"] or {}
    for place, (_, arm) in enumerate(models):
        below = _against(measure, arm, models[place + 1][1]) if models[place + 1 :] else None
        rank = keys.index(keys[place]) + 1
        standings[place] |= {
            "rank": rank,
            "number": place + 1,
            "references": references,
            "against_next": below,
        }
    about = {key: getattr(terms.event, key) for key in ("name", "description", "protocol", "seeds")}
    board = {
        "event": about
        | {"outcome": measure.outcome.name, "cap": measure.cap, "milestone": measure.milestone},
        "standings": standings,
        "references": references,
        "refused": [{"entry": entry.name, "why": entry.refusal} for entry in entries if entry.refusal],
    }
    return board, [arm for _, arm in models]


def _mean(measure: Measure, arm: Arm) -> float:
    """Return the arm's mean outcome, rounded so that equal results tie."""
    values = (measure.of(run) for run in arm.runs)
    return round(fmean(value.number for value in values if value), 12)


def _standing(measure: Measure, entry: Entry, arm: Arm) -> Json:
    """Return an arm's figures in a report, with its entry, its progress and each run's final notebook."""
    played = []
    for record in arm.runs:
        notebook = "".join(version.text for version in versions(record.run)[-1:])
        name = record.run.folder.relative_to(entry.folder).as_posix()
        row = describe_run(record, arm, measure)
        played.append({"run": name, **{key: row[key] for key in RUN_KEYS}, "notebook": notebook})
    last = max(run.turns for run in arm.runs)
    turns = sorted({round(last * step / PROGRESS_STEPS) for step in range(PROGRESS_STEPS + 1)})
    figures = describe_arm(arm, list(arm.first.ladder), measure)
    scrubber = Scrubber(arm.first.run)  # an entry that is a folder has not been through an export
    return figures | {
        "params": scrubber.setting(figures["params"], "params"),
        "served_models": {scrubber.setting(name): runs for name, runs in figures["served_models"].items()},
        "model": Labels.of(arm.first.run).player,
        "entry": entry.name,
        "progress": [[turn, fmean(_progress(run, measure, turn) for run in arm.runs)] for turn in turns],
        "played": played,
    }


def _progress(run: RunRecord, measure: Measure, turn: int) -> float:
    """Return the points of recall, the blocks or the milestones that a run had earned by a turn."""
    if measure.outcome.name == "recall" and run.history:
        so_far = [
            one if one.turn is not None and one.turn <= turn else replace(one, outcome="unreached")
            for one in run.history.questions
        ]
        return measure.outcome.scale * recall_over(so_far)["recall"]
    outcome = measure.outcome if measure.outcome.name in GROWING else OUTCOMES["milestones"]
    value = outcome.value_of(run, measure.milestone, turn)
    return value.number if value else 0


def _against(measure: Measure, arm: Arm, below: Arm) -> Json:
    """Test two neighbours on their own, so that a third entry cannot change the verdict on them."""
    pair = [replace(one, cell={PLAYER: Level(one.label, one.label)}) for one in (arm, below)]
    return compare(pair, measure, Design())[0]
