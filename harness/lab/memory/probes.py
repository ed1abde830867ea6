"""Grades the stored replies to probes, and joins wrong answers into beliefs. It needs no key."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from operator import itemgetter
from typing import Literal, NamedTuple, get_args

import msgspec

from harness.lab.memory.passage import bare, line_quoted
from harness.lab.memory.sheet import CHANNELS_SHOWN, WORDS, Answer, ProbeQuestion, read_answers
from harness.lab.memory.store import PROBES, StoredLine, by_reader, cost_of_calls, damaged
from harness.lab.notes.history import Channel, Version, writings
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.runlog.summary import Summary

Outcome = Literal["right", "stale", "false", "unknown", "reader_error", "unreadable"]

PROBE_TITLES = {
    **{f"probes_right_{shown}": f"Probes right, shown {shown}" for shown in CHANNELS_SHOWN},
    "false_beliefs": "False beliefs",
    "stale_beliefs": "Stale beliefs",
}


class _WrongAnswer(NamedTuple):
    """A wrong answer, with the writing and the line that it quoted."""

    turn: int
    question: ProbeQuestion
    answer: Answer
    writing: Version
    line: str


@dataclass
class Belief:
    """A wrong answer that rested on a line of memory, with the turns for which that line stood."""

    question: str
    text: str
    answer: str
    truth: str
    kind: Literal["stale", "false"]
    line: str  # the line that it rested on, as first worded
    channels: list[Channel]
    entered_turn: int
    first_turn: int  # when it became wrong, which is after it entered if it was true at first
    last_turn: int
    turns: int = 0


@dataclass
class Asked:
    """What one probe asked. Its fields are stored with the reply."""

    turn: int
    shown: list[str]  # keys of CHANNELS_SHOWN; several if an empty channel made their requests the same
    memory: dict[Channel, str]  # the names of the writings in the request, such as v12 and h3
    questions: list[ProbeQuestion]


def probe_results(run: Run) -> list[Json]:
    """Return the graded probes of each reader that has probed the run, with the latest last."""
    groups = by_reader(run.folder / PROBES)
    written = writings(run) if groups else []
    results = [_result(run, records, written) for records in groups]
    return [result for result in results if result["answers"]]


def probe_measures(run: Run) -> dict[str, float] | None:
    """Return the latest reader's shares of right answers, from 0 to 1, and its counts of beliefs."""
    if not (results := probe_results(run)):
        return None
    by_channel, kinds = results[-1]["by_channel"], [belief["kind"] for belief in results[-1]["beliefs"]]
    asked = {shown: total for shown, counts in by_channel.items() if (total := sum(counts.values()))}
    shares = {f"probes_right_{shown}": by_channel[shown]["right"] / asked[shown] for shown in asked}
    return {**shares, "false_beliefs": kinds.count("false"), "stale_beliefs": kinds.count("stale")}


def _result(run: Run, records: list[StoredLine], written: list[Version]) -> Json:
    """Grade one reader's replies."""
    by_name = {writing.name: writing for writing in written}
    graded: list[Json] = []
    wrong: list[_WrongAnswer] = []
    for record in records:
        if record["type"] != "reply":
            continue
        try:
            asked = msgspec.convert(record["about"], Asked)
        except msgspec.ValidationError:
            raise damaged(run.folder / PROBES, f"the line with {record['key'][:16]}") from None
        memory = [by_name[name] for name in asked.memory.values() if name in by_name]
        answers = read_answers(record["text"], asked.questions)
        for question, answer in zip(asked.questions, answers, strict=True):
            outcome, sources = _grade(question, answer, memory)
            option, quote = answer or (None, "")
            row = {"question": question.id, "text": question.text, "truth": question.right}
            given = {"answer": option, "quote": quote or None, "outcome": outcome}
            graded += [{"turn": asked.turn, "shown": shown, **row, **given} for shown in asked.shown]
            if answer:
                wrong += [_WrongAnswer(asked.turn, question, answer, *source) for source in sources]
    graded.sort(key=itemgetter("turn"))
    by_turn = groupby(graded, key=itemgetter("turn"))
    return {
        "reader": records[0]["reader"],
        "by_channel": _by_channel(graded),
        "over_time": [{"turn": turn, **_by_channel(answers)} for turn, answers in by_turn],
        "beliefs": [asdict(belief) for belief in _beliefs(run, written, wrong)],
        "answers": graded,
        **cost_of_calls(records),
    }


def _grade(
    question: ProbeQuestion, answer: Answer | None, memory: list[Version]
) -> tuple[Outcome, list[tuple[Version, str]]]:
    """Return an answer's outcome and, if it shows a belief, each writing and line that holds its quote."""
    if answer is None:
        return "unreadable", []
    if answer.option == question.right:
        return "right", []
    if answer.option == WORDS["unknown"]:
        return "unknown", []
    sources = [(writing, line) for writing in memory if (line := line_quoted(answer.quote, writing.text))]
    if not sources or _quotes_the_truth(question, answer):
        return "reader_error", []
    return "stale" if answer.option in question.stale else "false", sources


def _quotes_the_truth(question: ProbeQuestion, answer: Answer) -> bool:
    """Return True if a wrong answer on a generated fact quotes the right word and not its own.

    Generated words have no synonyms, so the reader must have misread that line.
    """
    quote = f" {bare(answer.quote)} "
    has_right, has_chosen = (f" {bare(option)} " in quote for option in (question.right, answer.option))
    return question.id.startswith("fact:") and has_right and not has_chosen


def _by_channel(graded: Iterable[Json]) -> dict[str, dict[str, int]]:
    """Count each outcome for each way of showing the memory."""
    counts = Counter((each["shown"], each["outcome"]) for each in graded)
    return {
        shown: {outcome: counts[shown, outcome] for outcome in get_args(Outcome)} for shown in CHANNELS_SHOWN
    }


def _beliefs(run: Run, written: Sequence[Version], wrong: Sequence[_WrongAnswer]) -> list[Belief]:
    """Join wrong answers into beliefs. An answer is one belief while any line that it rested on stands."""
    if not wrong:
        return []
    summary = Summary.of(run)
    reached = {name: when["turn"] for name, when in summary.score.reached.items()}
    stretches = _Stretches(written, summary.totals.turns)
    pieces = []
    for each in wrong:
        entered, last = stretches.around(each.writing, each.answer.quote)
        last = max(last, each.turn)
        # A claim that something is done stops being false once the thing is done.
        came_true = reached.get(each.question.id.removeprefix("milestone:"), 0)
        pieces.append(_belief(each, entered, min(last, came_true - 1) if came_true > each.turn else last))
    return _joined(pieces)


class _Stretches:
    """A finder of the unbroken stretch of a channel's writings that hold a quote."""

    def __init__(self, written: Sequence[Version], last_turn: int) -> None:
        self._channels: dict[Channel, list[Version]] = {"notes": [], "handoff": []}
        for writing in written:
            self._channels[writing.channel].append(writing)
        self._last_turn = last_turn
        self._found: dict[tuple[Channel, str], range] = {}  # a line that stands is quoted again and again

    def around(self, writing: Version, quote: str) -> tuple[int, int]:
        """Return the first and last turns of the stretch that includes this writing."""
        channel = self._channels[writing.channel]
        at = bisect_left(channel, writing.number, key=lambda each: each.number)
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


def _belief(wrong: _WrongAnswer, entered: int, last: int) -> Belief:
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
    """Merge the beliefs that give the same answer to the same question in adjoining turns."""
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
