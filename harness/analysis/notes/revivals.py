"""Tells whether a goal had been met and put away before it was set again."""

import math
import re
from itertools import pairwise
from typing import NamedTuple

from harness.analysis.notes.findings import Finding, Revival
from harness.analysis.notes.past import Past, Wording
from harness.analysis.notes.statements import Statement
from harness.analysis.notes.weights import Terms, Weights
from harness.analysis.notes.words import folded

# Counted in writings. A record written this near the end of a goal is what ended it.
NEAR = 2
# A subject that has been a goal in more stretches than this is a place or a routine.
MOST_STRETCHES = 2
LEAST_HANDOFFS = 4
# A handoff's goals are mostly the next few steps, which often resemble earlier ones.
IN_A_HANDOFF = 0.5
# A subject that memory also has as a place or a possession is often a goal's setting, and not its point.
STILL_IN_USE = 0.55
LEAST_WEIGHT, LEAST_EVIDENCE = 0.6, 0.27
# What any game asks for again and again.
_CHORE = re.compile(
    r"\b(?:heal|buy|train\b|grind|sav|exit|leav|enter|dialog)"
    r"|治疗|[回恢]复|补给|[购买]|练级|存档|^出|离开|进入|对话",
    re.ASCII,
)


class _Case(NamedTuple):
    evidence: float
    record: Wording
    retired_at: int


def revived(new: Statement, back: int, past: Past) -> Finding | None:
    writings, near = past.writings, past.near(new)
    if _CHORE.search(folded(new.text)) or past.weights.of(new.terms) < LEAST_WEIGHT:
        return None
    retired_goals = {
        term: goals for term in new.terms if _were_put_away(goals := _goals_with(term, near), back, past)
    }
    records = [old for old in near if old.statement.role == "deed"]
    beside = [*past.statements[back], *(old.statement for old in near if old.held_in)]
    in_use = frozenset(term for each in beside if each.role not in ("goal", "deed") for term in each.terms)
    cases = [case for record in records if (case := _case(new, record, retired_goals, in_use, past.weights))]
    if not cases:
        return None
    evidence, record, retired = max(cases, key=lambda case: case.evidence)
    goal = writings[back]
    evidence *= IN_A_HANDOFF if goal.channel == "handoff" else 1
    if evidence < LEAST_EVIDENCE:
        return None

    since, last_in, at = (writings[i] for i in (record.written_in[0], record.written_in[-1], record.left_at))
    if record.held_in:
        finding = Finding.of(
            "revived", new.text, new.section, evidence, since=writings[retired], last_in=last_in, at=goal
        )
        finding.kind = "returned"
    else:
        finding = Finding.of(
            "revived",
            record.statement.sentence,
            record.statement.section,
            evidence,
            since=since,
            last_in=last_in,
            at=at,
        )
    until = _standing_until(new, back, past)
    finding.revived = Revival(new.text, goal.number, goal.turn, until, writings[retired].turn, goal.name)
    return finding


def _goals_with(term: str, wordings: list[Wording]) -> list[Wording]:
    return [old for old in wordings if old.statement.role == "goal" and term in old.statement.terms]


def _were_put_away(goals: list[Wording], now: int, past: Past) -> bool:
    if not goals or any(goal.held_in or now - goal.left_at < NEAR for goal in goals):
        return False
    written = sorted({index for goal in goals for index in goal.written_in})
    stretches = 1 + sum(later - earlier > 2 * NEAR for earlier, later in pairwise(written))
    noted = any(past.writings[index].channel == "notes" for index in written)
    return (noted or len(written) >= LEAST_HANDOFFS) and stretches <= MOST_STRETCHES


def _case(
    new: Statement, record: Wording, retired: dict[str, list[Wording]], in_use: Terms, weights: Weights
) -> _Case | None:
    """Its subject is the words that it shares with the record, and with the goals that the record ended."""
    subject = frozenset(
        term for term in record.statement.terms & set(retired) if _ended(retired[term], record)
    )
    if not subject:
        return None
    rarest = weights.rarest_first(subject)[0]
    earlier = retired[rarest]
    same_goal = max(weights.likeness(new.terms, old.statement.terms) for old in earlier)
    same_subject = max(weights.share(terms, subject) for terms in (new.terms, record.statement.terms))
    evidence = math.sqrt(same_goal * same_subject) * (STILL_IN_USE if rarest in in_use else 1)
    return _Case(evidence, record, max(old.left_at for old in earlier))


def _ended(goals: list[Wording], record: Wording) -> bool:
    first, left = min(goal.written_in[0] for goal in goals), max(goal.left_at for goal in goals)
    last = max(goal.written_in[-1] for goal in goals)
    return first < record.written_in[0] <= left + NEAR and record.written_in[-1] >= last


def _standing_until(goal: Statement, start: int, past: Past) -> int | None:
    """The turn at which its channel no longer had a goal on its rarest word."""
    word, channel = past.weights.rarest_first(goal.terms)[0], past.writings[start].channel
    for index in range(start, len(past.writings)):
        stands = any(each.role == "goal" and word in each.terms for each in past.statements[index])
        if past.writings[index].channel == channel and not stands:
            return past.writings[index].turn
    return None
