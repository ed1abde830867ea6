"""Joins the wrong answers that rest on a line into beliefs, and finds how long each stood."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from harness.analysis.notes.history import Channel, Version
from harness.inquiry.probes.sheet import Answer, Question
from harness.inquiry.quoting import line_quoted
from harness.runlog.run import Run


class WrongAnswer(NamedTuple):
    turn: int
    question: Question
    answer: Answer
    writing: Version
    line: str


@dataclass
class Belief:
    question: str
    text: str
    answer: str
    truth: str
    kind: Literal["stale", "false"]
    line: str  # in its first wording
    channels: list[Channel]
    entered_turn: int
    first_turn: int  # from which it was wrong: later than it entered, if it was true then
    last_turn: int
    turns: int = 0


def beliefs(run: Run, written: Sequence[Version], wrong: Sequence[WrongAnswer]) -> list[Belief]:
    """The same answer is one belief for as long as some line that it rested on stands, in any wording."""
    if not wrong:
        return []
    last_turn, reached = 0, dict[str, int]()
    for event in run.events("turn"):
        last_turn = event["turn"]
        reached |= dict.fromkeys(event.get("referee", {}).get("milestones", ()), last_turn)
    channels = {name: [each for each in written if each.channel == name] for name in ("notes", "handoff")}
    pieces = []
    for each in wrong:
        entered, last = _stood(each, channels[each.writing.channel], last_turn)
        # To say too early that something is done stops being false once it is.
        came_true = reached.get(each.question.id.removeprefix("milestone:"), 0)
        pieces.append(_belief(each, entered, min(last, came_true - 1) if came_true > each.turn else last))
    return _joined(pieces)


def _stood(wrong: WrongAnswer, channel: list[Version], last_turn: int) -> tuple[int, int]:
    """The unbroken stretch of its channel's writings that hold the quoted words."""
    first = last = channel.index(wrong.writing)
    while first and line_quoted(wrong.answer.quote, channel[first - 1].text):
        first -= 1
    while last + 1 < len(channel) and line_quoted(wrong.answer.quote, channel[last + 1].text):
        last += 1
    end = channel[last + 1].turn - 1 if last + 1 < len(channel) else last_turn
    return channel[first].turn, max(end, wrong.turn)


def _belief(wrong: WrongAnswer, entered: int, last: int) -> Belief:
    question, option = wrong.question, wrong.answer.option
    return Belief(
        question=question.id,
        text=question.text,
        answer=option,
        truth=question.right,
        kind="stale" if option in question.stale else "false",
        line=wrong.line,
        channels=[wrong.writing.channel],
        entered_turn=entered,
        first_turn=max(entered, question.stale.get(option, 0)),
        last_turn=last,
    )


def _joined(pieces: Iterable[Belief]) -> list[Belief]:
    joined: list[Belief] = []
    latest: dict[tuple[str, str], Belief] = {}
    for piece in sorted(pieces, key=lambda piece: (piece.first_turn, piece.entered_turn)):
        belief = latest.get((piece.question, piece.answer))
        if belief is None or piece.first_turn > belief.last_turn + 1:
            joined.append(belief := piece)
            latest[piece.question, piece.answer] = piece
        belief.channels = list(dict.fromkeys([*belief.channels, *piece.channels]))
        belief.last_turn = max(belief.last_turn, piece.last_turn)
        belief.turns = belief.last_turn - belief.first_turn + 1
    return joined
