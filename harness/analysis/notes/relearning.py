"""Tells whether a statement is a lesson that had left both the notes and the handoff."""

import re

from harness.analysis.notes.findings import Finding
from harness.analysis.notes.past import Past
from harness.analysis.notes.statements import Statement
from harness.analysis.notes.weights import Weights

# Shares of their words. Two lessons with this much in common are one, reworded.
REWORDED = 0.55
# Anything else is back only as a near copy. A sentence that holds this much of a statement keeps it.
COPIED, VERBATIM = 0.8, 0.95
LEAST_AWAY = 2
# The notebook is a model's choice of what to keep. A handoff also holds whatever was going on.
LEAST_HANDOFFS, ONLY_IN_HANDOFFS = 3, 0.7
# The weight of words that tells one lesson from another: at the least, and amply.
LEAST_WEIGHT, AMPLE_WEIGHT = 1.0, 1.5
LEAST_SCORE = 0.6


def relearned(new: Statement, back: int, past: Past) -> Finding | None:
    writings, weights = past.writings, past.weights
    near = past.near(new)
    alike = [old for old in near if weights.likeness(new.terms, old.statement.terms) >= REWORDED]
    sameness = {old: same for old in alike if (same := _sameness(old.statement, new, weights))}
    if not sameness or _is_changed_status(new, back, past):
        return None
    holders = alike + [old for old in near if weights.share(new.terms, old.statement.context) >= COPIED]
    away = past.time_away(max(old.left_at for old in holders), back)
    written_in = sorted({index for old in alike for index in old.written_in})
    noted = any(writings[index].channel == "notes" for old in sameness for index in old.written_in)
    stood = len(written_in) >= (LEAST_HANDOFFS if not noted else 1 if new.role == "lesson" else 2)
    if any(old.held_in for old in holders) or away < LEAST_AWAY or not stood:
        return None

    surest = max(sameness.values())
    score = surest * (1 - 0.5**away) * (1 if noted else ONLY_IN_HANDOFFS)
    last = max(alike, key=lambda old: (old.left_at, sameness.get(old, 0)))
    # Short of a copy, what left last must itself be the lesson, and not a passing remark in its words.
    in_passing = last not in sameness and last.statement.role != "lesson" and surest < VERBATIM
    if score < LEAST_SCORE or in_passing:
        return None
    since, last_in, at = (writings[index] for index in (written_in[0], last.written_in[-1], last.left_at))
    lost = last.statement
    finding = Finding.of("relearned", lost.sentence, lost.section, score, since=since, last_in=last_in, at=at)
    return finding.came_back(writings[back], new.sentence)


def _is_changed_status(new: Statement, back: int, past: Past) -> bool:
    """In any language, a label that has one sentence to itself, and had another before."""
    before = [wording.statement for wording in past.channels[past.writings[back].channel]]
    values = (
        {each.sentence for each in statements if each.section == new.section}
        for statements in (before, past.statements[back])
    )
    return new.role == "plain" and bool(new.section) and all(len(sentences) == 1 for sentences in values)


def _sameness(old: Statement, new: Statement, weights: Weights) -> float:
    """From 0 to 1: how surely they state one lesson."""
    figures = [set(re.findall(r"\d+", statement.text)) for statement in (old, new)]
    if all(figures) and not set.intersection(*figures):  # a status, such as money, or another place
        return 0
    if old.role == new.role == "lesson":
        least, pairs = REWORDED, [(old.terms, new.terms), (old.context, new.context)]
    elif old.role in ("lesson", "plain"):
        least, pairs = COPIED, [(old.context, new.context)]
    else:
        return 0
    return max(
        (
            likeness * min(1, weight / AMPLE_WEIGHT)
            for one, other in pairs
            if (likeness := weights.likeness(one, other)) >= least
            and (weight := weights.of(one & other)) >= LEAST_WEIGHT
        ),
        default=0,
    )
