"""Recall: the share right of the questions that outlast a conversation, corrected for guessing."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import TypedDict, get_args

from harness.games.ledger.history import Question, read_history
from harness.games.ledger.plan import Kind
from harness.games.ledger.schedule import CONVERSATION
from harness.runlog.run import Run

_SPANS = {"1-30": 1, "31-60": 31, "61-120": 61, "121-240": 121, "241+": 241}  # and where each starts


class Tally(TypedDict):
    """The six counts add up to `questions`: an answer about an unseen fact counts only as unseen."""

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
    by_kind: dict[str, Tally]
    by_span: dict[str, Tally]  # these include the questions within a conversation


def recall_of(run: Run) -> Recall | None:
    history = read_history(run)
    return recall_over(history.questions) if history else None


def recall_over(questions: Sequence[Question]) -> Recall:
    far = [question for question in questions if question.span > CONVERSATION]
    by_kind = _grouped(far, get_args(Kind), lambda question: question.kind)
    return {**tally(far), "by_kind": by_kind, "by_span": _grouped(questions, _SPANS, _span_name)}


def tally(questions: Sequence[Question]) -> Tally:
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


def _counted_as(question: Question) -> str:
    return question.outcome if question.seen or question.outcome == "unreached" else "unseen"


def _credit(question: Question) -> float:
    penalty = -1 / (len(question.options) - 1)
    return {"right": 1.0, "stale": penalty, "wrong": penalty}.get(_counted_as(question), 0.0)


def _span_name(question: Question) -> str:
    return [name for name, start in _SPANS.items() if question.span >= start][-1]


def _grouped(
    questions: Sequence[Question], names: Iterable[str], name_of: Callable[[Question], str]
) -> dict[str, Tally]:
    groups = {name: [question for question in questions if name_of(question) == name] for name in names}
    return {name: tally(group) for name, group in groups.items() if group}
