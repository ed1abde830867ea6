"""Joins the wrong answers that rest on a line into beliefs, and finds how long each stood."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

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
    stretches = _Stretches(written, last_turn)
    pieces = []
    for each in wrong:
        entered, last = stretches.around(each.writing, each.answer.quote)
        last = max(last, each.turn)
        # To say too early that something is done stops being false once it is.
        came_true = reached.get(each.question.id.removeprefix("milestone:"), 0)
        pieces.append(_belief(each, entered, min(last, came_true - 1) if came_true > each.turn else last))
    return _joined(pieces)


class _Stretches:
    """The unbroken stretch of a channel's writings that hold some words."""

    def __init__(self, written: Sequence[Version], last_turn: int) -> None:
        self._channels = {
            name: [each for each in written if each.channel == name] for name in get_args(Channel)
        }
        self._places = {
            each.name: at for channel in self._channels.values() for at, each in enumerate(channel)
        }
        self._last_turn = last_turn
        self._found: dict[tuple[Channel, str], range] = {}  # a line that stands is quoted again and again

    def around(self, writing: Version, quote: str) -> tuple[int, int]:
        """Its first and last turns."""
        channel, at = self._channels[writing.channel], self._places[writing.name]
        stretch = self._found.get((writing.channel, quote), range(0))
        if at not in stretch:
            start, stop = at, at + 1
            while start and line_quoted(quote, channel[start - 1].text):
                start -= 1
            while stop < len(channel) and line_quoted(quote, channel[stop].text):
                stop += 1
            stretch = self._found[writing.channel, quote] = range(start, stop)
        replaced = stretch.stop < len(channel)
        return channel[stretch.start].turn, channel[stretch.stop].turn - 1 if replaced else self._last_turn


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
