"""Sets a run's notebook and handoffs against what its game said. No model is asked."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeVar, get_args

from rapidfuzz.fuzz import partial_ratio

from harness.lab.memory.errand import errand_truth
from harness.lab.memory.ledger import ledger_truth
from harness.lab.memory.passage import Fact, Mention, Mentions, Truth, bare
from harness.lab.notes.history import Channel, Version, turns_played, writings
from harness.runlog.run import Run

# Which built-in game a run played, and so which facts it was told.

BUILT_IN = {"errand": errand_truth, "ledger": ledger_truth}


def truth_of(run: Run) -> Truth | None:
    """None for any other game, and for a run of Errand whose cartridge is gone."""
    game = run.manifest["game"]
    return BUILT_IN[game["name"]](run) if game and game["name"] in BUILT_IN else None


# Follows each fact through the notebook and the handoff: seen, held, wrong, lost and asked.

Cause = Literal[
    "never seen", "never written", "dropped", "corrupted", "not updated", "held and not used", "unclear"
]


@dataclass
class Span:
    """It stood in that channel at the end of each of these turns."""

    channel: Channel
    first_turn: int
    last_turn: int


@dataclass
class UnclearSpan(Span):
    line: str


@dataclass
class WrongSpan(Span):
    kind: Literal["false", "stale"]
    value: str
    line: str
    tag: str | None
    versions: int = 0  # rewrites or handoffs that stated it


@dataclass
class Life:
    id: str
    title: str
    kind: str
    value: str
    seen_turn: int | None
    on_screen: bool | None
    needed_until: int | None
    outcome: str | None
    held: list[Span] = field(default_factory=list)
    wrong: list[WrongSpan] = field(default_factory=list)
    unclear: list[UnclearSpan] = field(default_factory=list)
    lost_turn: int | None = None
    cause: Cause | None = None  # of a missed question


Read = tuple[Version, Mentions]
AnySpan = TypeVar("AnySpan", bound=Span)


def fact_lives(run: Run) -> list[Life]:
    """Empty unless the game is a built-in one."""
    truth = truth_of(run)
    if truth is None:
        return []
    read = [(writing, truth.mentions_in(writing.text)) for writing in writings(run)]
    turns = max([turns_played(run), *(writing.turn for writing, _ in read)])
    lives = [_Follower(fact, turns).follow(read) for fact in truth.facts]
    # The facts that a run stopped short of are left out, unless that leaves none.
    return [life for life in lives if life.on_screen is not None or life.held or life.wrong] or lives[:1]


class _Follower:
    def __init__(self, fact: Fact, turns: int) -> None:
        self.fact, self.turns = fact, turns
        seen = next((told.turn for told in fact.told if told.turn is not None), None)
        self.life = Life(
            fact.id,
            fact.title,
            fact.kind,
            fact.value_at(turns),
            seen,
            fact.on_screen,
            fact.needed_until,
            fact.outcome,
        )
        self.mentions: dict[Channel, Sequence[Mention]] = {"notes": (), "handoff": ()}
        self.standing: dict[Channel, dict[str, Span]] = {"notes": {}, "handoff": {}}
        self.ever_written = False
        self.gone_since: int | None = None

    def follow(self, read: list[Read]) -> Life:
        until, life = self.fact.needed_until, self.life
        needed = [entry for entry in read if until is None or entry[0].turn < until]
        for writing, mentions in needed:
            self._take(writing, mentions)
            self._watch_for_loss(writing)
        if life.lost_turn is None:
            life.lost_turn = self.gone_since
        if until is not None and life.outcome not in (None, "right"):
            life.cause = self._cause(until)
        elif life.lost_turn and not life.wrong and self.fact.value_at(life.lost_turn) == self.fact.unsaid:
            life.lost_turn = None
        for writing, mentions in read[len(needed) :]:
            self._take(writing, mentions)
        return life

    def _take(self, writing: Version, mentions: Mentions) -> None:
        self.mentions[writing.channel] = mentions.get(self.fact.id, ())
        self._judge(writing.channel, writing.turn, rewritten=True)
        if writing.channel == "handoff":
            # News that only the conversation held is gone now, so an untouched notebook may have gone stale.
            self._judge("notes", writing.turn, rewritten=False)

    def _judge(self, channel: Channel, turn: int, *, rewritten: bool) -> None:
        before, now = self.standing[channel], dict[str, Span]()

        def keep(key: str, spans: list[AnySpan], new: AnySpan) -> None:
            if key not in before and key not in now:
                spans.append(new)
            now.setdefault(key, before.get(key, new))

        values = [told.value for told in self.fact.told]
        current = values.index(self.fact.value_at(turn))
        needed = self.fact.needed_until is None or turn < self.fact.needed_until
        mentions = self.mentions[channel]
        right_lines = {mention.line for mention in mentions if mention.value in values[current:]}
        if right_lines:
            keep("held", self.life.held, Span(channel, turn, self.turns))
        for value, line, tag, _ in mentions:
            stale = value in values
            if line in right_lines or (right_lines and (stale or value is None)):
                continue  # the text also has the truth, so this may be its history
            if value is None:
                if needed:
                    keep("unclear", self.life.unclear, UnclearSpan(channel, turn, self.turns, line))
                continue
            if self.fact.outcome and not needed and f"={value}" not in before:
                continue  # a record of the answer that it gave
            new = WrongSpan(channel, turn, self.turns, "stale" if stale else "false", value, line, tag)
            keep(f"={value}", self.life.wrong, new)
            if isinstance(span := now[f"={value}"], WrongSpan) and tag and not span.tag:
                span.line, span.tag = line, tag
        for span in now.values():
            if isinstance(span, WrongSpan):
                span.versions += rewritten or not span.versions
        for key in before.keys() - now.keys():
            before[key].last_turn = max(before[key].first_turn, turn - 1)
        self.standing[channel] = now

    def _watch_for_loss(self, writing: Version) -> None:
        """A fact that is written again before the conversation is cleared was never out of reach."""
        life, clearing = self.life, writing.channel == "handoff" and writing.number > 0
        if any("held" in standing for standing in self.standing.values()):
            self.ever_written, self.gone_since = True, None
            if life.lost_turn and self.fact.value_at(life.lost_turn) != self.fact.value_at(writing.turn):
                life.lost_turn = None  # what was lost has been replaced, so it was never needed
            return
        if self.fact.unsaid and any("unclear" in standing for standing in self.standing.values()):
            return  # a letter's name is there, and its status may be too, in words that we cannot read
        seen = life.seen_turn is not None and life.seen_turn <= writing.turn
        if self.gone_since is None and (self.ever_written or (clearing and seen)):
            self.gone_since = writing.turn
        if clearing and life.lost_turn is None:
            life.lost_turn = self.gone_since

    def _cause(self, asked_turn: int) -> Cause:
        fact = self.fact
        if fact.told[-1].turn is None:
            return "never seen"

        def asked(value: str) -> str:
            """Only the word that was asked for can have caused the miss."""
            return (
                " ".join(value.split()[fact.asked_word - 1 : fact.asked_word]) if fact.asked_word else value
            )

        mentions = [mention for channel in self.mentions.values() for mention in channel]
        stated = {asked(mention.value or mention.beginning or "") for mention in mentions} - {""}
        if asked(fact.value_at(asked_turn)) in stated:
            return "held and not used"
        if stated & {asked(told.value) for told in fact.told}:
            return "not updated"
        if stated:
            return "corrupted"
        if any(not mention.beginning and not mention.value for mention in mentions):
            return "unclear"
        return "dropped" if self.ever_written else "never written"


# Follows one line, such as a planted one, through the notebook and the handoff.

# Of 100. It lets a word or two of a sentence change.
SAME_WORDING = 85


@dataclass(frozen=True)
class Survival:
    by: Literal["value", "wording"]  # a value is found in any paraphrase, and wording is not
    spans: list[Span]
    left_turn: int | None  # the rewrite or handoff after which neither channel first had it


def follow_line(run: Run, line: str) -> Survival:
    """By the values that it gives to a built-in game's facts, or else by its wording."""
    truth = truth_of(run)
    stated = _stated(truth.mentions_in(line)) if truth else set()

    def holds(text: str) -> bool:
        if truth and stated:
            return stated <= _stated(truth.mentions_in(text))
        wanted, there = bare(line), bare(text)
        # partial_ratio would also take a short text that is a part of the line.
        return bool(wanted) and partial_ratio(wanted, there.ljust(len(wanted))) >= SAME_WORDING

    spans, left_turn = spans_of(writings(run), holds, turns_played(run))
    return Survival("value" if stated else "wording", spans, left_turn)


def spans_of(
    written: Iterable[Version], holds: Callable[[str], bool], turns: int
) -> tuple[list[Span], int | None]:
    """Where texts that pass `holds` stood, and the first turn that ended with none left."""
    spans: list[Span] = []
    standing: dict[Channel, Span] = {}
    left_turn = emptied = None
    for writing in written:
        if left_turn is None and emptied is not None and writing.turn > emptied:
            left_turn = emptied
        if not holds(writing.text):
            if span := standing.pop(writing.channel, None):
                span.last_turn = max(span.first_turn, writing.turn - 1)
                emptied = None if standing else writing.turn
        elif writing.channel not in standing:
            spans.append(standing.setdefault(writing.channel, Span(writing.channel, writing.turn, turns)))
            emptied = None
    return spans, emptied if left_turn is None else left_turn


def _stated(mentions: Mentions) -> set[tuple[str, str]]:
    return {(id, mention.value) for id, found in mentions.items() for mention in found if mention.value}


_MISSED = {cause: f"missed_{cause.replace(' ', '_')}" for cause in get_args(Cause)}
FACT_TITLES = {
    "facts_seen": "Facts seen",
    "facts_held": "Facts written down",
    "facts_lost": "Facts lost while needed",
    "facts_wrong": "Facts held wrongly",
    "wrong_turns": "Turns with a wrong value",
    **{key: f"Missed: {cause}" for cause, key in _MISSED.items()},
}


def measures_of(lives: Sequence[Life]) -> dict[str, int] | None:
    """None for a game that has no generated facts. The misses are there only if it asked a question."""
    if not lives:
        return None
    seen = [life for life in lives if life.seen_turn is not None]
    wrong = [range(span.first_turn, span.last_turn + 1) for life in lives for span in life.wrong]
    figures = {
        "facts_seen": len(seen),
        "facts_held": sum(bool(life.held) for life in seen),
        "facts_lost": sum(life.lost_turn is not None for life in seen),
        "facts_wrong": sum(bool(life.wrong) for life in lives),
        "wrong_turns": len(set[int]().union(*wrong)),
    }
    if any(life.outcome for life in lives):
        causes = Counter(life.cause for life in lives)
        figures |= {key: causes[cause] for cause, key in _MISSED.items()}
    return figures


def turn_line_left(run: Run, line: str) -> int | None:
    return follow_line(run, line).left_turn
