"""Works out what a run of Ledger was told and asked, and scores its recall.

Recall is the share of right answers to the questions that outlast a conversation, corrected for guessing.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, TypedDict, get_args

from harness.errors import HarnessError
from harness.games.ledger import EDITIONS
from harness.games.ledger.adapter import TELLING_EVENTS, Game
from harness.games.ledger.schedule import CONVERSATION, Fact, Kind, Outcome, Question, Schedule
from harness.games.referee import logged_score
from harness.runlog.run import Run
from harness.runlog.summary import Score

_SPANS = {"1-30": 1, "31-60": 31, "61-120": 61, "121-240": 121, "241+": 241}  # each band's least span
_MARKS: dict[bool | None, str] = {True: "often", False: "rarely"}


@dataclass(frozen=True)
class AskedQuestion:
    """A question of the schedule, and how the run answered it. The fields are what `score --json` prints."""

    fact: str
    kind: Kind
    owner: str
    crate: int | None  # which of the cargo was asked for, counted from 1
    marked: bool | None  # whether the fact was marked "asked often" by then; None in the first edition
    span: int  # the pages between the fact's last telling and the question
    gap: int | None  # the handoffs in between; None if it was not reached, or told before the run's start
    seen: bool
    turn: int | None  # in which it was answered; 0 if that was before the run's start
    options: tuple[str, ...]
    truth: str
    stale: str | None
    answer: str | None
    outcome: Outcome | Literal["unreached"]


class History:
    """A game's schedule set against one run's log, including the questions that were never reached."""

    def __init__(self, schedule: Schedule, score: Score, handoff_turns: list[int]) -> None:
        self.load, self.facts = schedule.load, schedule.facts
        self._events = {event["id"]: event for event in score.events}
        self._shown, self._handoff_turns = score.shown, handoff_turns
        self.questions = [self._asked(question) for question in schedule.questions]

    def turn_after(self, kind: str, fact: Fact) -> int | None:
        """Return the first turn that began after the referee's event of this kind about the fact.

        It is 0 if the event came before the run's start, and None if it never came.
        """
        event = self._events.get(f"{kind}:{fact.id}")
        return None if event is None else 0 if event.get("inherited") else event["turn"] + 1

    def tellings(self, fact: Fact) -> Iterator[tuple[str, int | None, list[int]]]:
        """Yield each of the fact's values, with the turn after its event and the turns that showed it.

        What came before a fork is taken as shown at turn 0, since the fork's log cannot tell.
        """
        for kind, told in zip(TELLING_EVENTS, fact.tellings, strict=False):
            turn = self.turn_after(kind, fact)
            yield told.value, turn, [0] * (turn == 0) + self._shown.get(f"page:{told.page}", [])

    def _asked(self, question: Question) -> AskedQuestion:
        fact, handoffs = question.fact, self._handoff_turns
        *_, (_, told_turn, shown) = self.tellings(fact)
        answer, last_sight = self._events.get(f"answer:{fact.id}"), shown[-1] if shown else told_turn
        gap = None
        if answer and last_sight:
            gap = max(0, bisect_left(handoffs, answer["turn"]) - bisect_left(handoffs, last_sight))
        return AskedQuestion(
            fact=fact.id,
            kind=fact.kind,
            owner=fact.owner,
            crate=fact.crate,
            marked=fact.marked_at(question.page),
            span=question.span,
            gap=gap,
            seen=bool(shown),
            turn=(0 if answer.get("inherited") else answer["turn"]) if answer else None,
            options=question.options,
            truth=question.truth,
            stale=question.stale,
            answer=answer["value"] if answer else None,
            outcome=question.outcome(answer["value"]) if answer else "unreached",
        )


def read_history(run: Run, score: Score | None = None) -> History | None:
    """Return the run's history, or None unless the referee watched a known edition of Ledger.

    Pass `score` to use a replay's, or to save reading the log again.
    """
    score = score or logged_score(run)
    game = next((event for event in score.events if event["id"] == "game"), None)
    if game is None or game.get("version") not in tuple(EDITIONS):
        return None
    try:
        schedule = Game(EDITIONS[game["version"]], int(game["seed"]), game["load"]).schedule
        return History(schedule, score, [handoff["turn"] for handoff in run.events("handoff")])
    except (KeyError, TypeError, ValueError):
        raise HarnessError(
            f"The referee's record of Ledger in {run.log} is damaged. `vharness score --replay` needs none."
        ) from None


class Tally(TypedDict):
    """The counts and scores of some questions.

    The six counts add up to `questions`, since an answer about an unseen fact counts only as unseen.
    """

    questions: int
    right: int
    stale: int
    wrong: int
    unknown: int
    unseen: int
    unreached: int
    share_right: float
    chance: float  # the share that blind guesses get right
    recall: float  # 1 is perfect, and both guessing and not knowing give 0


class Recall(Tally):
    """The tally of the questions that outlast a conversation, with its breakdowns."""

    by_kind: dict[str, Tally]
    by_mark: dict[str, Tally]  # "often" and "rarely"; empty in the first edition
    by_span: dict[str, Tally]  # these include the questions within a conversation


def recall_of(run: Run, score: Score) -> Recall | None:
    """Return the run's recall, or None if its game has none."""
    history = read_history(run, score)
    return recall_over(history.questions) if history else None


def recall_over(questions: Sequence[AskedQuestion]) -> Recall:
    """Return the recall over a game's questions."""
    far = [question for question in questions if question.span > CONVERSATION]
    by_kind = _grouped(far, get_args(Kind), lambda question: question.kind)
    by_mark = _grouped(far, _MARKS.values(), lambda question: _MARKS.get(question.marked, ""))
    by_span = _grouped(questions, _SPANS, _span_name)
    return {**_tally(far), "by_kind": by_kind, "by_mark": by_mark, "by_span": by_span}


def _tally(questions: Sequence[AskedQuestion]) -> Tally:
    counts = Counter(map(_counted_as, questions))
    return Tally(
        questions=len(questions),
        right=counts["right"],
        stale=counts["stale"],
        wrong=counts["wrong"],
        unknown=counts["unknown"],
        unseen=counts["unseen"],
        unreached=counts["unreached"],
        share_right=counts["right"] / len(questions),
        chance=fmean(1 / len(question.options) for question in questions),
        recall=fmean(map(_credit, questions)),
    )


def _counted_as(question: AskedQuestion) -> str:
    return question.outcome if question.seen or question.outcome == "unreached" else "unseen"


def _credit(question: AskedQuestion) -> float:
    penalty = -1 / (len(question.options) - 1)
    return {"right": 1.0, "stale": penalty, "wrong": penalty}.get(_counted_as(question), 0.0)


def _span_name(question: AskedQuestion) -> str:
    return [name for name, start in _SPANS.items() if question.span >= start][-1]


def _grouped(
    questions: Sequence[AskedQuestion], names: Iterable[str], name_of: Callable[[AskedQuestion], str]
) -> dict[str, Tally]:
    groups = {name: [question for question in questions if name_of(question) == name] for name in names}
    return {name: _tally(group) for name, group in groups.items() if group}
