"""A text as its Latin words, each of which knows the line and the sentence that it stands in."""

import re
import unicodedata
from bisect import bisect_right
from typing import NamedTuple

from harness.analysis.notes.words import folded

_WORD = re.compile("[A-Za-z]+")
# A full stop after a digit numbers a list.
_SENTENCE_END = re.compile(r"(?<!\d)[.!?](?=\s)|[;。\n]")
FULL_STOP = re.compile(r"(?<!\d)\.\s|。")
_LIST_ITEM = re.compile(r"\s*(?:[-*•+]|\d+[.)])\s")
# "That was wrong." and "Verified." belong to the sentence before.
AFTERTHOUGHT_CHARACTERS = 30


class Word(NamedTuple):
    text: str  # in capitals, as the games write them
    start: int
    end: int


class Passage:
    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        self.text = unicodedata.normalize("NFKC", text)  # full-width letters and marks become plain ones
        self.words = [Word(found[0].upper(), *found.span()) for found in _WORD.finditer(self.text)]
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", f"{self.text}\n"))]
        ends = (found.end() for found in _SENTENCE_END.finditer(self.text))
        self._sentence_starts = [0, *ends, len(self.text) + 1]

    def line_number(self, word: Word) -> int:
        return bisect_right(self._line_starts, word.start) - 1

    def line_span(self, word: Word) -> tuple[int, int]:
        number = self.line_number(word)
        return self._line_starts[number], self._line_starts[number + 1] - 1

    def lines(self, first: Word, last: Word) -> str:
        """As they were written."""
        return "\n".join(self._lines[self.line_number(first) : self.line_number(last) + 1]).strip()

    def before(self, word: Word) -> str:
        """The end of its line so far."""
        return self.text[max(self._line_starts[self.line_number(word)], word.start - 40) : word.start]

    def heading_above(self, word: Word) -> str:
        """Of the list that its line belongs to."""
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
        """What opens a list within its line, as in "Tried: this; that"."""
        return FULL_STOP.split(self.text[self.line_span(word)[0] : word.start])[-1].rpartition(":")[0]

    def sentences(self, first: Word, last: Word) -> str:
        """With a heading just above them, and a short remark that follows on the same line."""
        starts = self._sentence_starts
        opening, closing = bisect_right(starts, first.start) - 1, bisect_right(starts, last.start)
        if opening and self.text[starts[opening - 1] : starts[opening]].rstrip("*_ \r\n").endswith(":"):
            opening -= 1
        end = starts[closing]
        remark = starts[closing + 1] - end if closing + 1 < len(starts) else 0
        if remark <= AFTERTHOUGHT_CHARACTERS and self.text[end - 1 : end] != "\n":
            end += remark
        return self.text[starts[opening] : end]


def bare(text: str) -> str:
    """Its letters and digits alone, the same in any case or width."""
    return " ".join(re.findall(r"[^\W_]+", folded(text)))
