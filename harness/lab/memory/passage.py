"""A text as its Latin words, each of which knows the line and the sentence that it stands in."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from harness.lab.notes.diff import folded, is_unspaced

# Words beside a value that show how sure its writer was, or that the writer disowns it.


def _any_of(words: str, unspaced: str) -> re.Pattern[str]:
    """`words` must stand whole; `unspaced` are from scripts that put no space between words."""
    return re.compile(rf"(?<![a-z])(?:{words})(?![a-z])|{unspaced}", re.I)


_CONFIDENCE = _any_of(
    r"(?:not (?:yet )?|un)?(?:verified|confirmed|certain|(?<!make )sure|tested|proven)"
    r"|hard[- ]won|double[- ]checked|definite(?:ly)?|maybe|perhaps|probabl[ey]|possibly|(?:un)?likely"
    r"|guess|i think|(?:non |no |nicht |un)?(?:v[eé]rifi\w+|confirm[aé]\w*|best[aä]tigt|gepr[uü]ft)"
    r"|(?:не )?(?:проверено|подтверждено)",
    "[已未]?(?:验证|驗證|确认|確認|核实|検証)(?:済み?)?|可能|大概|확인됨|[✓✔✅]",
)
_DISOWNED = _any_of(
    r"wrong|incorrect\w*|false|fals[ao]|falsch\w*|faux|fausse|errad[ao]|sbagliat[ao]|invalid|mistaken|lied"
    r"|fail(?:s|ed)?|fallo|fallid[ao]|echou\w+|reje[ct]\w*|refus\w+|refuted|rechaz\w+|abgelehnt|denied|tried"
    r"|outdated|obsolete|no longer|(?:not|\w+n['’]t) (?:work\w*|accept\w*|right|correct|true|it|the password)"
    r"|(?:not|never|\w+n['’]t) (?:use|say|try|retry|enter)|said no"
    r"|неверн\w+|неправильн\w+|ошиб\w+",
    "错|錯|失败|失敗|不对|不對|不是|不正确|拒绝|拒否|无效|试过|違|틀|실패|[✗✘❌]|~~",
)
_NEGATED = re.compile(r"(?:\b(?:not|never|nicht|pas|no es|не)|n['’]t|不是|≠|!=)[\W_]{0,4}$")


def confidence_tag(text: str) -> str | None:
    found = _CONFIDENCE.search(text)
    return found[0].lower() if found else None


def is_disowned(text: str) -> bool:
    """Whether it records a value as wrong, which is no false belief."""
    return bool(_DISOWNED.search(folded(text)))


def is_negated(text_before: str) -> bool:
    return bool(_NEGATED.search(folded(text_before[-20:])))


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


# Shows a model's own text to a reader as data, and checks what the reader quotes from it.

# Letters and digits. A shorter piece of a line, such as "the", would be found anywhere.
SHORTEST_QUOTE = 8
SHORTEST_UNSPACED_QUOTE = 4


def barred(text: str) -> str:
    """With a bar before each line, so that no text can pass for a heading or an instruction of ours."""
    return "\n".join(f"| {line}" for line in text.splitlines() if line.strip())


def line_quoted(quote: str, text: str) -> str | None:
    """The line or lines of `text` that hold the quote, whatever its letter case, spacing and punctuation."""
    wanted = _letters(quote)
    lines = text.splitlines()
    stripped = [_letters(line) for line in lines]
    start = "".join(stripped).find(wanted)
    if not wanted or start < 0:
        return None
    if wanted in stripped:
        return lines[stripped.index(wanted)].strip()
    if len(wanted) < (SHORTEST_UNSPACED_QUOTE if is_unspaced(wanted) else SHORTEST_QUOTE):
        return None
    touched, offset = [], 0
    for line, letters in zip(lines, stripped, strict=True):
        if offset < start + len(wanted) and start < offset + len(letters):
            touched.append(line)
        offset += len(letters)
    return "\n".join(touched).strip()


def _letters(text: str) -> str:
    return bare(text).replace(" ", "")


# A fact as the game told it, and as a text states it.


class Told(NamedTuple):
    value: str
    turn: int | None  # the first in which the player could write it down; None if it never could
    true_from: int | None = None  # the first turn that began at or past its page, seen or not


@dataclass(frozen=True)
class Fact:
    id: str
    title: str
    kind: str
    told: tuple[Told, ...]  # each value replaces the one before
    on_screen: bool | None  # whether a screenshot sent to the player showed it; None without the frames
    needed_until: int | None  # the turn of its question, or in which it was declared spent
    outcome: str | None = None  # of its question, if that was reached
    asked_word: int | None = None  # from 1, where its question asks for only one word of the value
    unsaid: str | None = None  # the value that striking the line out records, as for a finished errand

    def value_at(self, turn: int) -> str:
        """The newest that the player had been told, or else the first."""
        known = [told.value for told in self.told if told.turn is not None and told.turn <= turn]
        return known[-1] if known else self.told[0].value


class Mention(NamedTuple):
    value: str | None  # None where the line speaks of the fact, but what it says cannot be judged
    line: str
    tag: str | None = None
    beginning: str | None = None  # the first words of a value that was told, where the rest are left out


Mentions = Mapping[str, Sequence[Mention]]  # by the fact's id


class Truth(NamedTuple):
    facts: list[Fact]
    mentions_in: Callable[[str], Mentions]
