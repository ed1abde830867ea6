"""Multiple-choice questions about the game, answered from the memory at each clearing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Literal, NamedTuple, get_args

import msgspec

from harness.config import Config
from harness.errors import BadInput, Stop
from harness.lab.memory import questions as wording
from harness.lab.memory.asking import (
    PROBES,
    Asker,
    Progress,
    Prompt,
    Record,
    Spending,
    Tell,
    by_reader,
    damaged,
)
from harness.lab.memory.passage import bare, line_quoted
from harness.lab.memory.questions import (
    CHANNELS_SHOWN,
    WORDS,
    Answer,
    Clearing,
    Question,
    clearings,
    read_answers,
    write_sheet,
)
from harness.lab.notes.history import Channel, Version, writings
from harness.runlog.records import Json
from harness.runlog.run import Run

# Joins the wrong answers that rest on a line into beliefs, and finds how long each stood.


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


# Grades the stored replies. It needs no key, and asks nothing.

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


# Asks each clearing's questions four times: with the notebook, the handoff, both and neither.

ANSWER_TOKENS, QUOTE_TOKENS = 4, 8


def probe_runs(
    runs: Sequence[Run], config: Config, *, tell: Tell, progress: Progress, dry_run: bool = False
) -> tuple[str, Stop | None]:
    """The reader's id in `probe_results`, and what stopped it early, if anything."""
    prompts = [prompt for run in runs for prompt in _prompts(run, tell)]
    if not prompts:
        raise BadInput("There is nothing to probe: that takes a scored game and at least one handoff.")
    asker = Asker(config, wording.VERSION, wording.FINGERPRINT, tell)
    try:
        with asker.opened(dict.fromkeys(prompt.store for prompt in prompts)):
            tell(asker.forecast(prompts))
            for done, prompt in enumerate(() if dry_run else prompts, 1):
                if not asker.stored(prompt):
                    asker.ask(prompt)
                    progress(done, len(prompts), asker.spending.known_usd)
    except Stop as stop:
        return asker.reader["id"], stop
    return asker.reader["id"], None


def _prompts(run: Run, tell: Tell) -> list[Prompt]:
    game = run.manifest["game"]
    if not game:
        tell(f"{run.folder} is unscored: no referee logged the answers. `notes trace --reader` needs none.")
        return []
    return [prompt for clearing in clearings(run) for prompt in _four_ways(run, game["name"], clearing)]


def _four_ways(run: Run, game: str, clearing: Clearing) -> Iterator[Prompt]:
    written = {channel: writing for channel, writing in clearing.memory.items() if writing.text.strip()}
    ways: dict[tuple[Channel, ...], list[str]] = {}
    for shown, channels in CHANNELS_SHOWN.items():
        ways.setdefault(tuple(channel for channel in channels if channel in written), []).append(shown)
    for channels, names in ways.items():
        memory: dict[Channel, Version] = {channel: written[channel] for channel in channels}
        text = write_sheet(game, {name: each.text for name, each in memory.items()}, clearing.questions)
        asked = Asked(
            clearing.turn, names, {name: each.name for name, each in memory.items()}, clearing.questions
        )
        reply_tokens = len(clearing.questions) * (ANSWER_TOKENS + QUOTE_TOKENS * bool(memory))
        yield Prompt(run.folder / PROBES, wording.WORDS["system"], text, asdict(asked), reply_tokens)
