"""Reads a model's text for the memory checks: its words and sentences, quotes from it, and stated facts."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from harness.lab.notes.diff import folded, is_unspaced

_WORD = re.compile("[A-Za-z]+")
# A full stop after a digit numbers a list, and does not end a sentence.
_SENTENCE_END = re.compile(r"(?<!\d)[.!?](?=\s)|[;。\n]")
FULL_STOP = re.compile(r"(?<!\d)\.\s|。")
_LIST_ITEM = re.compile(r"\s*(?:[-*•+]|\d+[.)])\s")
# A remark this short, such as "That was wrong." or "Verified.", belongs to the sentence before it.
_AFTERTHOUGHT_CHARACTERS = 30

# A quote needs this many letters and digits, since a shorter one, such as "the", is found anywhere.
_SHORTEST_QUOTE = 8
_SHORTEST_UNSPACED_QUOTE = 4


class Word(NamedTuple):
    """A word in Latin letters, with its place in a passage."""

    text: str  # in capitals, as the games write them
    start: int
    end: int


class Passage:
    """A text that can give the line, sentence and heading around each of its Latin words."""

    def __init__(self, text: str) -> None:
        self.written = text.split("\n")  # the lines as they were written
        self.text = unicodedata.normalize("NFKC", text)  # full-width letters and marks become plain ones
        self.words = [Word(found[0].upper(), *found.span()) for found in _WORD.finditer(self.text)]
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", f"{self.text}\n"))]

    @cached_property
    def _sentence_starts(self) -> list[int]:
        return [0, *(found.end() for found in _SENTENCE_END.finditer(self.text)), len(self.text) + 1]

    def line_number(self, word: Word) -> int:
        """Return the number of the word's line, counted from 0."""
        return bisect_right(self._line_starts, word.start) - 1

    def line_span(self, word: Word) -> tuple[int, int]:
        """Return where the word's line starts and ends in `text`."""
        number = self.line_number(word)
        return self._line_starts[number], self._line_starts[number + 1] - 1

    def lines(self, first: Word, last: Word) -> str:
        """Return the lines from the first word's to the last word's, as they were written."""
        return "\n".join(self.written[self.line_number(first) : self.line_number(last) + 1]).strip()

    def before(self, word: Word) -> str:
        """Return up to 40 characters that come before the word on its line."""
        return self.text[max(self._line_starts[self.line_number(word)], word.start - 40) : word.start]

    def heading_above(self, word: Word) -> str:
        """Return the heading of the list that the word's line belongs to, or "" if it has none."""
        start = self.line_span(word)[0]
        is_item = _LIST_ITEM.match(self.text, start)
        for line in reversed(self.text[max(0, start - 2000) : start].splitlines()):
            if line.rstrip("*_ ").endswith(":") or line.startswith("#"):
                return FULL_STOP.split(line)[-1]
            if is_item and (_LIST_ITEM.match(line) or line[:1].isspace()):
                continue
            if is_item or not line.strip() or ":" in line:
                break
        return ""

    def label(self, word: Word) -> str:
        """Return the label that opens a list within the word's line, as in "Tried: this; that"."""
        return FULL_STOP.split(self.text[self.line_span(word)[0] : word.start])[-1].rpartition(":")[0]

    def sentences(self, first: Word, last: Word) -> str:
        """Return the sentences that hold the words, with a heading just above and a short remark after."""
        starts = self._sentence_starts
        opening, closing = bisect_right(starts, first.start) - 1, bisect_right(starts, last.start)
        if opening and self.text[starts[opening - 1] : starts[opening]].rstrip("*_ \r\n").endswith(":"):
            opening -= 1
        end = starts[closing]
        remark = starts[closing + 1] - end if closing + 1 < len(starts) else 0
        if remark <= _AFTERTHOUGHT_CHARACTERS and self.text[end - 1 : end] != "\n":
            end += remark
        return self.text[starts[opening] : end]


def bare(text: str) -> str:
    """Return the text's words and numbers alone, without differences of letter case or width."""
    return " ".join(re.findall(r"[^\W_]+", folded(text)))


def barred(text: str) -> str:
    """Put a bar before each line, so that no text can pass for a heading or an instruction of ours."""
    return "\n".join(f"| {line}" for line in text.splitlines() if line.strip())


def line_quoted(quote: str, text: str) -> str | None:
    """Return the lines of `text` that hold the quote, ignoring letter case, spacing and punctuation."""
    wanted = _letters(quote)
    lines = text.splitlines()
    stripped = [_letters(line) for line in lines]
    start = "".join(stripped).find(wanted)
    if not wanted or start < 0:
        return None
    if wanted in stripped:
        return lines[stripped.index(wanted)].strip()
    if len(wanted) < (_SHORTEST_UNSPACED_QUOTE if is_unspaced(wanted) else _SHORTEST_QUOTE):
        return None
    touched, offset = [], 0
    for line, letters in zip(lines, stripped, strict=True):
        if offset < start + len(wanted) and start < offset + len(letters):
            touched.append(line)
        offset += len(letters)
    return "\n".join(touched).strip()


def _letters(text: str) -> str:
    return bare(text).replace(" ", "")


class Told(NamedTuple):
    """One value that the game gave to a fact, and when."""

    value: str
    turn: int | None  # the first turn in which the player could write it down, or None if never
    true_from: int | None = None  # the first turn that began at or past the page that told it, seen or not


@dataclass(frozen=True)
class TrackedFact:
    """A fact that a built-in game told the player, with its values and the question on it."""

    id: str
    title: str
    kind: str
    told: tuple[Told, ...]  # each value replaces the one before
    on_screen: bool | None  # whether a screenshot sent to the player showed it; None without the frames
    needed_until: int | None  # the turn of its question, or in which it was declared spent
    outcome: str | None = None  # how its question was answered, if the run reached it
    asked_word: int | None = None  # counted from 1, if its question asks for only one word of the value
    unsaid: str | None = None  # the value that deleting the line implies, such as "done" for a letter
    marked: bool | None = None  # whether it was first told as "asked often"; None if the game has no marks
    mark_change_turn: int | None = None

    def marked_at(self, turn: int) -> bool | None:
        """Return whether the player had last been shown the fact as "asked often" by this turn."""
        changed = self.mark_change_turn is not None and self.mark_change_turn <= turn
        return not self.marked if changed else self.marked

    def value_at(self, turn: int) -> str:
        """Return the newest value that the player had been told by this turn, or else the first."""
        known = [told.value for told in self.told if told.turn is not None and told.turn <= turn]
        return known[-1] if known else self.told[0].value


class Mention(NamedTuple):
    """What one line of a notebook or handoff says about a fact."""

    value: str | None  # None where the line speaks of the fact, but what it says cannot be judged
    line: str
    tag: str | None = None
    beginning: str | None = None  # the first words of a value that was told, where the rest are left out


Mentions = Mapping[str, Sequence[Mention]]  # keyed by the fact's id


class Truth(NamedTuple):
    """A run's facts, with the function that finds what a text says about each of them."""

    facts: list[TrackedFact]
    mentions_in: Callable[[str], Mentions]
