"""Follows the facts of a built-in game through a run's notebook and handoffs. No model is asked."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import comb
from typing import Literal, TypeVar, get_args

from rapidfuzz.fuzz import partial_ratio

from harness.games.catalogue import traits_of
from harness.games.ledger.schedule import CONVOY
from harness.lab.memory.errand import errand_truth
from harness.lab.memory.ledger import ledger_truth
from harness.lab.memory.passage import Mention, Mentions, TrackedFact, Truth, bare
from harness.lab.notes.history import Channel, Version, writings
from harness.runlog.run import Run

_TRUTH_READERS = {"password": errand_truth, "cargoes": ledger_truth}


Cause = Literal[
    "never seen", "never written", "dropped", "lost to unmarked facts", "corrupted", "not updated",
    "held and not used", "unclear",
]  # fmt: skip

_Read = tuple[Version, Mentions]

# Two wordings that score this out of 100 are the same. It lets a word or two of a sentence change.
_SAME_WORDING = 85

# Notes are taken to be in a code if guessing is less likely than this to explain the right answers.
_LUCK = 0.01
_FEWEST_TOKENS = 2  # in which any code could hold one ship

_MISSED = {cause: f"missed_{cause.replace(' ', '_')}" for cause in get_args(Cause)}
FACT_TITLES = {
    "facts_seen": "Facts seen",
    "facts_held": "Facts written down",
    "facts_lost": "Facts lost while needed",
    "facts_wrong": "Facts held wrongly",
    "wrong_turns": "Turns with a wrong value",
    **{key: f"Missed: {cause}" for cause, key in _MISSED.items()},
}


@dataclass
class Span:
    """A stretch of turns, at the end of each of which a channel held something."""

    channel: Channel
    first_turn: int
    last_turn: int


@dataclass
class UnclearSpan(Span):
    """A span in which a line spoke of a fact, but its value could not be judged."""

    line: str


@dataclass
class WrongSpan(Span):
    """A span in which a line gave a fact a false or an outdated value."""

    kind: Literal["false", "stale"]
    value: str
    line: str
    tag: str | None
    versions: int = 0  # how many rewrites or handoffs stated it


@dataclass
class Life:
    """The history of one fact in a run's memory: when it was seen, held, wrong, lost and asked for."""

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
    cause: Cause | None = None  # why its question was missed, if it was
    changed_turn: int | None = None  # when the player saw its value replaced
    marked: bool | None = None  # "asked often", when last needed; None if the game has no marks
    mark_change_turn: int | None = None  # when its mark changed, if that was while it was needed
    readable: bool = True  # False for every fact of a run whose notes are in a code


_AnySpan = TypeVar("_AnySpan", bound=Span)


def truth_of(run: Run) -> Truth | None:
    """Return the facts that a run was told.

    The result is None unless the game is a built-in one, and for a run of Errand whose cartridge is gone.
    """
    game = run.manifest["game"]
    facts = traits_of(game["name"]).facts if game else None
    return _TRUTH_READERS[facts](run) if facts else None


def fact_lives(run: Run) -> list[Life]:
    """Return the history of each fact that the run reached. It is empty unless the game is built in."""
    truth = truth_of(run)
    if truth is None:
        return []
    read = [(writing, truth.mentions_in(writing.text)) for writing in writings(run)]
    turns = max([run.turns_played(), *(writing.turn for writing, _ in read)])
    followers = [_FactFollower(fact, turns) for fact in truth.facts]
    lives = [follower.follow(read) for follower in followers]
    _blame_unmarked_facts(followers)
    if _is_in_code(followers, max((writing.tokens for writing, _ in read), default=0)):
        for life in lives:
            life.readable, life.lost_turn = False, None
            life.cause = "unclear" if life.cause not in (None, "never seen") else life.cause
    # The facts that a run stopped short of are left out, unless that leaves none.
    return [life for life in lives if life.on_screen is not None or life.held or life.wrong] or lives[:1]


class _FactFollower:
    """A reader of one run's writings, in order, that builds up the history of one fact."""

    def __init__(self, fact: TrackedFact, turns: int) -> None:
        self.fact, self.turns = fact, turns
        seen = next((told.turn for told in fact.told if told.turn is not None), None)
        about = (fact.id, fact.title, fact.kind, fact.value_at(turns))
        self.life = Life(*about, seen, fact.on_screen, fact.needed_until, fact.outcome)
        self.mentions: dict[Channel, Sequence[Mention]] = {"notes": (), "handoff": ()}
        self.standing: dict[Channel, dict[str, Span]] = {"notes": {}, "handoff": {}}
        self.value = fact.told[0].value  # the newest that the player has been told
        self.ever_written = False
        self.gone_since: int | None = None
        self.lost_at_clearing: int | None = None
        self.held_at_clearings: list[int] = []  # those that it was still needed at
        self.answered_without_notes = False

    def follow(self, read: list[_Read]) -> Life:
        """Return the fact's history, given each writing with the mentions in it."""
        fact, life = self.fact, self.life
        until = fact.needed_until
        needed = read if until is None else read[: bisect_left(read, until, key=lambda each: each[0].turn)]
        self._take_all(needed, watch=True)
        last_turn = self.turns if until is None else until
        self._forget_replaced_value(last_turn)
        life.marked = fact.marked_at(last_turn)
        life.mark_change_turn = None if life.marked == fact.marked else fact.mark_change_turn
        life.changed_turn = next((told.turn for told in fact.told[1:] if told.turn is not None), None)
        if life.lost_turn is None:
            life.lost_turn = self.gone_since
        if until is not None and life.outcome is not None:
            cause = self._cause(until)
            life.cause = None if life.outcome == "right" else cause
            unaided = self.lost_at_clearing is not None and cause not in ("held and not used", "never seen")
            self.answered_without_notes = unaided and life.outcome != "unknown"
        if not (life.cause or life.wrong) and life.lost_turn and fact.value_at(life.lost_turn) == fact.unsaid:
            life.lost_turn = None
        self._take_all(read[len(needed) :], watch=False)
        return life

    def _take_all(self, read: list[_Read], *, watch: bool) -> None:
        """Judge each writing that can change the fact's history. Most rewrites cannot."""
        id, quiet_until = self.fact.id, -1
        for writing, mentions in read:
            channel, turn, found = writing.channel, writing.turn, mentions.get(id, ())
            if turn < quiet_until and channel == "notes" and found == self.mentions["notes"]:
                continue
            self.mentions[channel] = found
            self._judge(channel, turn, rewritten=True)
            if channel == "handoff":
                # News that only the conversation held is gone now, so the notebook may have gone stale.
                self._judge("notes", turn, rewritten=False)
            if watch:
                self._watch_for_loss(writing)
            # While the notebook states a value that is wrong, or may turn so, each of its versions counts.
            later = (told.turn for told in self.fact.told if told.turn is not None and told.turn > turn)
            only_true = all(each.value == self.fact.value_at(turn) for each in self.mentions["notes"])
            quiet_until = min(later, default=self.turns + 1) if only_true else -1

    def _judge(self, channel: Channel, turn: int, *, rewritten: bool) -> None:
        """Open and close the held, wrong and unclear spans of one channel at this turn."""
        before, now = self.standing[channel], dict[str, Span]()

        def keep(key: str, spans: list[_AnySpan], new: _AnySpan) -> None:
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
                continue  # this only records the answer that the player gave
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
        """Note when the fact leaves both channels. It is not lost if it is back before the next clearing."""
        life, clearing = self.life, writing.channel == "handoff" and writing.number > 0
        self._forget_replaced_value(writing.turn)
        if any("held" in standing for standing in self.standing.values()):
            self.ever_written, self.gone_since = True, None
            self.held_at_clearings += [writing.turn] * clearing
            return
        if self.fact.unsaid and any("unclear" in standing for standing in self.standing.values()):
            return  # a letter's name is there, and its status may be too, in words that we cannot read
        seen = life.seen_turn is not None and life.seen_turn <= writing.turn
        if self.gone_since is None and (self.ever_written or (clearing and seen)):
            self.gone_since = writing.turn
        if clearing and life.lost_turn is None and self.gone_since is not None:
            life.lost_turn, self.lost_at_clearing = self.gone_since, writing.turn

    def _forget_replaced_value(self, turn: int) -> None:
        """Start afresh if the player has been told a new value, since the old one is then never needed."""
        if (value := self.fact.value_at(turn)) != self.value:
            self.value, self.ever_written = value, False
            self.gone_since = self.lost_at_clearing = self.life.lost_turn = None

    def _cause(self, asked_turn: int) -> Cause:
        """Return what would explain a miss of the question on this fact."""
        fact = self.fact
        if fact.told[-1].turn is None:
            return "never seen"

        def asked(value: str) -> str:
            """Return the word that was asked for, since no other can have caused the miss."""
            number = fact.asked_word
            return " ".join(value.split()[number - 1 : number]) if number else value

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


def _blame_unmarked_facts(followers: Sequence[_FactFollower]) -> None:
    """Change the cause of each missed fact that was marked when lost, while an unmarked one was kept."""
    kept_unmarked = {
        turn for each in followers for turn in each.held_at_clearings if each.fact.marked_at(turn) is False
    }
    for each in followers:
        turn = each.lost_at_clearing
        left_out = each.life.cause in ("dropped", "never written")
        if left_out and turn is not None and turn in kept_unmarked and each.fact.marked_at(turn):
            each.life.cause = "lost to unmarked facts"


def _is_in_code(followers: Sequence[_FactFollower], most_tokens: int) -> bool:
    """Return True if the notes hold Ledger's cargoes in a form that cannot be read here.

    Either most of the ships that they name have no readable cargo, or the player was right too often for a
    guesser about crates that no readable line held, and its largest writing was long enough to hold them.
    """
    ships = [each for each in followers if each.fact.kind != "done"]
    held = sum(bool(each.life.held) for each in ships)
    if sum(bool(each.life.unclear and not each.life.held) for each in ships) > max(held, CONVOY):
        return True
    outcomes = [each.life.outcome for each in ships if each.answered_without_notes]
    count, chance = len(outcomes), 1 / CONVOY
    right = outcomes.count("right")
    luck = sum(comb(count, k) * chance**k * (1 - chance) ** (count - k) for k in range(right, count + 1))
    return luck < _LUCK and most_tokens >= _FEWEST_TOKENS * right


def measures_of(lives: Sequence[Life]) -> dict[str, int | None] | None:
    """Sum up a run's facts in the figures that reports average by arm, or return None if it has none.

    The counts of misses are included only if the game asked a question. If the notes are in a code, every
    figure that depends on reading them is None.
    """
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
        if lives[0].marked is None:
            del figures[_MISSED["lost to unmarked facts"]]
    known = figures if lives[0].readable else ("facts_seen", _MISSED["never seen"])
    return {key: figure if key in known else None for key, figure in figures.items()}


def turn_line_left(run: Run, line: str) -> int | None:
    """Return the first turn that ended with the line gone from both the notebook and the handoff.

    A line that gives values to a built-in game's facts is followed by those values, in any paraphrase. Any
    other line is followed by its wording. The result is None if the line never left, or was never there.
    """
    truth = truth_of(run)
    stated = _stated(truth.mentions_in(line)) if truth else set()

    def holds(text: str) -> bool:
        if truth and stated:
            return stated <= _stated(truth.mentions_in(text))
        wanted, there = bare(line), bare(text)
        # Without the padding, partial_ratio would also accept a short text that is a part of the line.
        return bool(wanted) and partial_ratio(wanted, there.ljust(len(wanted))) >= _SAME_WORDING

    held_in: set[Channel] = set()
    left_turn = None
    for writing in writings(run):
        if left_turn is not None and writing.turn > left_turn:
            break
        if holds(writing.text):
            held_in.add(writing.channel)
            left_turn = None
        elif writing.channel in held_in:
            held_in.remove(writing.channel)
            left_turn = None if held_in else writing.turn
    return left_turn


def _stated(mentions: Mentions) -> set[tuple[str, str]]:
    """Return each fact's id with each value that these mentions give it."""
    return {(id, mention.value) for id, found in mentions.items() for mention in found if mention.value}
