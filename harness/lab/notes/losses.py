"""Finds what a run's memory lost: a wiped notebook, a finished goal set again, a lesson learned twice."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, Self, get_args

from harness.lab.notes.diff import folded
from harness.lab.notes.history import Channel, Version
from harness.lab.notes.statements import IndexedStatement, Statement, StatementIndex, Terms, Weights

Pattern = Literal["wiped", "revived", "relearned"]  # the most serious first

# Two lessons that have this share of their words in common are one lesson, reworded.
REWORDED = 0.55
# Any other statement counts as kept, or as back, only in a sentence with this share of its words.
COPIED, VERBATIM = 0.8, 0.95
LEAST_AWAY = 2
# Handoffs also hold passing remarks, so a lesson never noted must stand in several, and scores less.
LESSON_LEAST_HANDOFFS, ONLY_IN_HANDOFFS = 3, 0.7
# Shared words must weigh the first of these to identify a lesson, and the second for a full score.
LESSON_LEAST_WEIGHT, AMPLE_WEIGHT = 1.0, 1.5
LEAST_SCORE = 0.6

# A record of a deed ends a goal if it is written within this many writings of the goal leaving.
NEAR = 2
# A subject that has been a goal in more stretches than this is a place or a routine.
MOST_STRETCHES = 2
GOAL_LEAST_HANDOFFS = 4
# A handoff's goals are mostly the next few steps, which often resemble earlier ones.
IN_A_HANDOFF = 0.5
# A word that memory also uses for a place or a possession is weaker evidence that two goals are the same.
STILL_IN_USE = 0.55
GOAL_LEAST_WEIGHT, LEAST_EVIDENCE = 0.6, 0.27
# Any game asks for these chores again and again, so they are never revived goals.
_CHORE = re.compile(
    r"\b(?:heal|buy|train\b|grind|sav|exit|leav|enter|dialog)"
    r"|治疗|[回恢]复|补给|[购买]|练级|存档|^出|离开|进入|对话",
    re.ASCII,
)

# A wipe leaves no more than this share of the text, of a notebook with this many statements.
MOST_LEFT, LEAST_STATEMENTS = 0.25, 2
# A statement is kept if this share of its words remains, and a notebook is back if this share of it is.
KEPT, RESTORED = 0.6, 0.5
LOOK_AHEAD = 10  # how many writings are searched for a wiped notebook coming back


@dataclass
class Revival:
    """A goal that was set again after the record of its being met."""

    text: str
    version: int
    turn: int
    until_turn: int | None  # None if the goal still stands
    retired_turn: int | None  # when the goal had earlier left memory
    name: str = ""


@dataclass
class Finding:
    """One loss that the tracer reports, with the writings that show it."""

    kind: Literal["dropped", "returned"]  # "returned" is a goal that came back beside its record
    text: str
    section: str
    version: int  # with the channel, the writing that dropped the text or brought it back
    turn: int
    since_turn: int  # when dropped text was first written, or returned text had left
    back_turn: int | None
    revived: Revival | None
    score: float  # how sure the finding is, from 0 to 1
    pattern: Pattern = "relearned"
    channel: Channel = "notes"
    name: str = ""  # the name of that writing, such as v12 or h3
    last_in: str = ""  # the last writing that had the lesson or the record
    back_name: str | None = None
    back_text: str | None = None

    @classmethod
    def of(
        cls,
        pattern: Pattern,
        text: str,
        section: str,
        score: float,
        *,
        since: Version,
        last_in: Version,
        at: Version,
    ) -> Self:
        """Return a finding about text that stood from `since` to `last_in`, and was dropped by `at`."""
        where = (at.number, at.turn, since.turn)
        names = (at.channel, at.name, last_in.name)
        return cls("dropped", text, section, *where, None, None, round(score, 2), pattern, *names)

    def came_back(self, writing: Version, text: str) -> Self:
        """Record the writing and the words in which the lost text came back."""
        self.back_turn, self.back_name, self.back_text = writing.turn, writing.name, text
        return self


def find_losses(versions: list[Version]) -> list[Finding]:
    """Return the losses in a run's writings, which must be in the order written.

    The most serious patterns come first, and within each pattern the surest findings.
    """
    order = get_args(Pattern)
    found = sorted(
        _findings(StatementIndex(versions)), key=lambda each: (order.index(each.pattern), -each.score)
    )
    wipes = {finding.name for finding in found if finding.pattern == "wiped"}
    told: set[tuple[str | None, str | None]] = set()
    distinct = []
    for finding in found:
        goal = finding.revived
        ends = {
            (finding.name, finding.text),
            (goal.name, goal.text) if goal else (finding.back_name or finding.name, finding.back_text),
        }
        part_of_a_wipe = finding.pattern == "relearned" and finding.name in wipes
        if not part_of_a_wipe and not ends & told:
            distinct.append(finding)
        told |= ends
    return distinct


def _findings(past: StatementIndex) -> Iterator[Finding]:
    for index in range(len(past.writings)):
        found = [_wiped(index, past)]
        for statement in past.news_in(index):
            if statement.role == "goal":
                found.append(_revived(statement, index, past))
            elif statement.role in ("lesson", "plain"):
                found.append(_relearned(statement, index, past))
        yield from filter(None, found)
        past.take_in(index)


def _relearned(new: Statement, back: int, past: StatementIndex) -> Finding | None:
    """Return a finding if the statement is a lesson that had left both the notes and the handoff."""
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
    stood = len(written_in) >= (LESSON_LEAST_HANDOFFS if not noted else 1 if new.role == "lesson" else 2)
    if any(old.held_in for old in holders) or away < LEAST_AWAY or not stood:
        return None

    surest = max(sameness.values())
    score = surest * (1 - 0.5**away) * (1 if noted else ONLY_IN_HANDOFFS)
    last = max(alike, key=lambda old: (old.left_at, sameness.get(old, 0)))
    # Unless it came back word for word, the last statement to leave must be the lesson and not a remark.
    in_passing = last not in sameness and last.statement.role != "lesson" and surest < VERBATIM
    if score < LEAST_SCORE or in_passing:
        return None
    since, last_in, at = (writings[index] for index in (written_in[0], last.written_in[-1], last.left_at))
    lost = last.statement
    finding = Finding.of("relearned", lost.sentence, lost.section, score, since=since, last_in=last_in, at=at)
    return finding.came_back(writings[back], new.sentence)


def _is_changed_status(new: Statement, back: int, past: StatementIndex) -> bool:
    """Return True if the statement is the new value of a label that holds a single sentence."""
    before = [wording.statement for wording in past.channels[past.writings[back].channel]]
    values = (
        {each.sentence for each in statements if each.section == new.section}
        for statements in (before, past.statements[back])
    )
    return new.role == "plain" and bool(new.section) and all(len(sentences) == 1 for sentences in values)


def _sameness(old: Statement, new: Statement, weights: Weights) -> float:
    """Return how sure it is that two statements state the same lesson, from 0 to 1."""
    figures = [set(re.findall(r"\d+", statement.text)) for statement in (old, new)]
    if all(figures) and not set.intersection(*figures):  # different numbers mean a changed status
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
            and (weight := weights.of(one & other)) >= LESSON_LEAST_WEIGHT
        ),
        default=0,
    )


class _Evidence(NamedTuple):
    """The evidence that one record of a deed had ended a goal that is now set again."""

    evidence: float
    record: IndexedStatement
    retired_at: int


def _revived(new: Statement, back: int, past: StatementIndex) -> Finding | None:
    """Return a finding if the goal had been met and removed before it was set again."""
    writings, near = past.writings, past.near(new)
    if _CHORE.search(folded(new.text)) or past.weights.of(new.terms) < GOAL_LEAST_WEIGHT:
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
        text, section = record.statement.sentence, record.statement.section
        finding = Finding.of("revived", text, section, evidence, since=since, last_in=last_in, at=at)
    until = _standing_until(new, back, past)
    finding.revived = Revival(new.text, goal.number, goal.turn, until, writings[retired].turn, goal.name)
    return finding


def _goals_with(term: str, wordings: list[IndexedStatement]) -> list[IndexedStatement]:
    return [old for old in wordings if old.statement.role == "goal" and term in old.statement.terms]


def _were_put_away(goals: list[IndexedStatement], now: int, past: StatementIndex) -> bool:
    """Return True if these goals left memory some time ago, and were not a routine."""
    if not goals or any(goal.held_in or now - goal.left_at < NEAR for goal in goals):
        return False
    written = sorted({index for goal in goals for index in goal.written_in})
    stretches = 1 + sum(later - earlier > 2 * NEAR for earlier, later in pairwise(written))
    noted = any(past.writings[index].channel == "notes" for index in written)
    return (noted or len(written) >= GOAL_LEAST_HANDOFFS) and stretches <= MOST_STRETCHES


def _case(
    new: Statement,
    record: IndexedStatement,
    retired: dict[str, list[IndexedStatement]],
    in_use: Terms,
    weights: Weights,
) -> _Evidence | None:
    """Weigh the words that a new goal shares with a record, and with the goals that the record ended."""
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
    return _Evidence(evidence, record, max(old.left_at for old in earlier))


def _ended(goals: list[IndexedStatement], record: IndexedStatement) -> bool:
    """Return True if the record was first written while these goals stood, or just after."""
    first, left = min(goal.written_in[0] for goal in goals), max(goal.left_at for goal in goals)
    last = max(goal.written_in[-1] for goal in goals)
    return first < record.written_in[0] <= left + NEAR and record.written_in[-1] >= last


def _standing_until(goal: Statement, start: int, past: StatementIndex) -> int | None:
    """Return the turn at which the goal's channel no longer had a goal with its rarest word."""
    word, channel = past.weights.rarest_first(goal.terms)[0], past.writings[start].channel
    for index in range(start, len(past.writings)):
        stands = any(each.role == "goal" and word in each.terms for each in past.statements[index])
        if past.writings[index].channel == channel and not stands:
            return past.writings[index].turn
    return None


def _wiped(index: int, past: StatementIndex) -> Finding | None:
    """Return a finding if a rewrite all but emptied the notebook. Text still in the handoff is not lost."""
    writings, weights, notebook = past.writings, past.weights, past.channels["notes"]
    if writings[index].channel != "notes" or len(notebook) < LEAST_STATEMENTS:
        return None
    before = writings[notebook[0].written_in[-1]]
    if len(writings[index].text.strip()) > MOST_LEFT * len(before.text):
        return None

    def is_in(statement: Statement, others: list[Statement]) -> bool:
        return any(weights.share(statement.terms, other.context) >= KEPT for other in others)

    held = past.statements[index] + [wording.statement for wording in past.channels["handoff"]]
    later = range(index + 1, min(index + 1 + LOOK_AHEAD, len(writings)))
    if later and (writings[later[0]].channel, writings[later[0]].turn) == ("handoff", writings[index].turn):
        held += past.statements[later[0]]
    lost = [wording for wording in notebook if not is_in(wording.statement, held)]
    if not lost:
        return None

    since = writings[min(wording.written_in[0] for wording in lost)]
    share = len(lost) / len(notebook)
    finding = Finding.of("wiped", before.text, "", share, since=since, last_in=before, at=writings[index])
    for again in later:
        back = sum(is_in(wording.statement, past.statements[again]) for wording in notebook)
        if writings[again].channel == "notes" and back >= RESTORED * len(notebook):
            return finding.came_back(writings[again], writings[again].text)
    return finding
