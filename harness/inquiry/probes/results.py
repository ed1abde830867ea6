"""Grades the stored replies. It needs no key, and asks nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Literal, get_args

import msgspec

from harness.analysis.facts.passage import bare
from harness.analysis.notes.history import Channel, Version, writings
from harness.inquiry.probes.beliefs import WrongAnswer, beliefs
from harness.inquiry.probes.sheet import CHANNELS_SHOWN, Answer, Question, read_answers
from harness.inquiry.probes.wording import WORDS
from harness.inquiry.quoting import line_quoted
from harness.inquiry.store import PROBES, Record, Spending, by_reader, damaged
from harness.runlog.records import Json
from harness.runlog.run import Run

Outcome = Literal["right", "stale", "false", "unknown", "reader_error", "unreadable"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


@dataclass
class Asked:
    """What is stored with a reply."""

    turn: int
    shown: list[str]  # more than one where an empty channel made their requests the same
    memory: dict[Channel, str]  # the names of the writings in the request, such as v12 and h3
    questions: list[Question]


@dataclass
class Graded:
    turn: int
    shown: str
    question: str
    text: str
    truth: str
    answer: str | None
    quote: str | None
    outcome: Outcome


PROBE_TITLES = {
    **{f"probes_right_{shown}": f"Probes right, shown {shown}" for shown in CHANNELS_SHOWN},
    "false_beliefs": "False beliefs",
    "stale_beliefs": "Stale beliefs",
}


def probe_results(run: Run) -> list[Json]:
    """One for each reader that has probed the run, the latest last."""
    groups = by_reader(run.folder / PROBES)
    written = writings(run) if groups else []
    results = [_result(run, records, written) for records in groups]
    return [result for result in results if result["answers"]]


def probe_measures(run: Run) -> dict[str, float] | None:
    """By the latest reader: the shares right, from 0 to 1, and the counts of beliefs."""
    if not (results := probe_results(run)):
        return None
    by_channel, kinds = results[-1]["by_channel"], [belief["kind"] for belief in results[-1]["beliefs"]]
    asked = {shown: total for shown, counts in by_channel.items() if (total := sum(counts.values()))}
    shares = {f"probes_right_{shown}": by_channel[shown]["right"] / asked[shown] for shown in asked}
    return {**shares, "false_beliefs": kinds.count("false"), "stale_beliefs": kinds.count("stale")}


def _result(run: Run, records: list[Record], written: list[Version]) -> Json:
    by_name = {writing.name: writing for writing in written}
    graded: list[Graded] = []
    wrong: list[WrongAnswer] = []
    for asked, reply in _replies(run, records):
        memory = [by_name[name] for name in asked.memory.values() if name in by_name]
        for question, answer in zip(asked.questions, read_answers(reply, asked.questions), strict=True):
            outcome, sources = _grade(question, answer, memory)
            option, quote = answer or (None, "")
            row = (question.id, question.text, question.right, option, quote or None, outcome)
            graded += [Graded(asked.turn, shown, *row) for shown in asked.shown]
            if answer:
                wrong += [WrongAnswer(asked.turn, question, answer, *source) for source in sources]
    graded.sort(key=lambda each: each.turn)
    by_turn: dict[int, list[Graded]] = {}
    for each in graded:
        by_turn.setdefault(each.turn, []).append(each)
    return {
        "reader": records[0]["reader"],
        "by_channel": _by_channel(graded),
        "over_time": [{"turn": turn, **_by_channel(answers)} for turn, answers in by_turn.items()],
        "beliefs": [asdict(belief) for belief in beliefs(run, written, wrong)],
        "answers": [asdict(each) for each in graded],
        **Spending().take(records).record(),
    }


def _replies(run: Run, records: Iterable[Record]) -> Iterator[tuple[Asked, str]]:
    for record in records:
        if record["type"] == "reply":
            try:
                yield msgspec.convert(record["about"], Asked), record["text"]
            except msgspec.ValidationError:
                raise damaged(run.folder / PROBES, f"the line with {record['key'][:16]}") from None


def _grade(
    question: Question, answer: Answer | None, memory: list[Version]
) -> tuple[Outcome, list[tuple[Version, str]]]:
    """And, for a belief, each writing and line in which its quote stands."""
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


def _quotes_the_truth(question: Question, answer: Answer) -> bool:
    """Generated words have no synonyms, so a quote with the right ones alone was misread."""
    quote = f" {bare(answer.quote)} "
    has_right, has_chosen = (f" {bare(option)} " in quote for option in (question.right, answer.option))
    return question.id.startswith("fact:") and has_right and not has_chosen


def _by_channel(graded: Iterable[Graded]) -> dict[str, dict[str, int]]:
    counts = Counter((each.shown, each.outcome) for each in graded)
    return {shown: {outcome: counts[shown, outcome] for outcome in OUTCOMES} for shown in CHANNELS_SHOWN}
