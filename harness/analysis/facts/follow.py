"""Follows one line, such as a planted one, through the notebook and the handoff."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from rapidfuzz.fuzz import partial_ratio

from harness.analysis.facts.games import truth_of
from harness.analysis.facts.lives import Span
from harness.analysis.facts.passage import bare
from harness.analysis.facts.truth import Mentions
from harness.analysis.notes.history import Channel, Version, turns_played, writings
from harness.runlog.run import Run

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
