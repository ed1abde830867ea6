"""Cuts notes or a handoff into statements, and tells each one's role from its label and its wording.

The word lists are English and Chinese, and know no game. In another language every statement is plain.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import accumulate, chain
from operator import add
from typing import Literal, NamedTuple

from harness.lab.notes.diff import UNSPACED, folded, is_unspaced
from harness.lab.notes.history import Channel, Version

# The shape that a model gave its notebook: sections, and how sure it says it is.

_TITLES = re.compile(
    r"""\#{1,6}\s+(.+?)[\s#]*
    | [=-]{2,}\s*(\w.*?)\s*[=-]{2,}
    | \*\*([^*]+?)[:：]?\*\*(?:[:：].*|(?<=[:：]\*\*).*)?
    | 【([^】]+)】.*
    | \[([^\]]{2,})\]""",
    re.X,
)
_SECTION_LABEL = re.compile(r"([^\W\d][\w /&'-]{0,23})(?::(?!\S)|：).*")
# Each tag, and the ways to write it. Denials come first, so that "not verified" is not also "verified".
_TAGS = {
    "unverified": r"\b(?:un|not (?:yet )?)(?:verified|confirmed|tested)\b"
    r"|[未待没]经?有?(?:验证|确认|证实|核实)",
    "disproved": r"\b(?:disprove[dn]|debunked|refuted)\b|已?证伪",
    "guess": r"\b(?:guess(?:ed)?|hypothesis|assumed|unsure|uncertain|maybe|probably|likely|possibly)\b"
    r"|猜测|推测|(?<!不)可能|也许|大概|不确定",
    "verified": r"\b(?:verified|confirmed|proven)\b|已经?(?:验证|确认|证实|核实)",
}
CONFIDENCE_TAG = re.compile("|".join(f"(?P<{name}>{form})" for name, form in _TAGS.items()), re.ASCII)


def title_of(line: str) -> str | None:
    """Of a line that is marked up as a heading."""
    line = line.strip()
    marked = _TITLES.fullmatch(line[:200])
    return next(filter(None, marked.groups())).strip(" :：") if marked else None


def sections(text: str) -> list[str]:
    """Its headings. A notebook without any has the labels that open its lines, as in `Goal: ...`."""
    lines = text.split("\n")
    titles = [title for line in lines if (title := title_of(line))]
    return titles or [label[1].strip() for line in lines if (label := _SECTION_LABEL.fullmatch(line))]


def confidence_tags(text: str) -> dict[str, int]:
    return dict(
        Counter(str(found.lastgroup) for found in CONFIDENCE_TAG.finditer(folded(text))).most_common()
    )


Role = Literal["lesson", "goal", "deed", "status", "plain"]

# The first that fits decides.
_HEADINGS: dict[Role, str] = {
    "lesson": r"lesson|learn|\btips?\b|dead.ends?|caution|warning|didn't|\bfail|mistake|knowledge|avoid"
    r"|教训|经验|心得|技巧|注意|警告|死路|失败|要点",
    "goal": r"goal|objective|\bplans?\b|\bnext\b|\bto.?do\b|\btasks?\b"
    r"|目标|计划|任务$|待办|未完成|下一步|接下来",
    "deed": r"\bdone\b|complete|milestone|beaten|progress$|完成|进度|里程碑",
    "status": r"location|place|position|team|party|items|inventory|money|moves|status|state|current"
    r"|activity|doing|happened|位置|地点|队伍|道具|物品|金钱|状态|当前",
}
_WORDINGS: dict[Role, str] = {
    "lesson": r"\b(?:don't|do not|never|avoid|can't|cannot|doesn't|does not|dead.ends?|block(?:s|ed)|one.way"
    r"|loops|fails|no effect|useless|impassable|beware)\b"
    r"|不要|别再|勿|不能|无法|不通|死路|死胡同|[走过进出上下]不[了去过来]|[挡堵]|避免|小心|无效|没用|单向|只能",
    "goal": r"^\[ \]|\b(?:needs? to|have to|not (?:yet|\w+ed|done))\b|需要|还没|未(?!验证|确认)|^[去要先]",
    "deed": r"^\[x\]|[✓✔✅☑]|\b(?:done|completed?|finished|already|got|received|obtained|fetched|delivered"
    r"|gave|won|beaten|defeated|caught|chose|solved)\b"
    r"|已(?!经?(?:验证|确认|证|知))|完成|得到|获得|[到入]手|击败",
}
_HEADING, _WORDING = (
    {role: re.compile(pattern, re.ASCII) for role, pattern in table.items()}
    for table in (_HEADINGS, _WORDINGS)
)
_BULLET = re.compile(r"^\s*(?:[-*•·>]+\s|[-•·](?=[^\W\d])|\d{1,2}[.)、](?!\d))\s*")
_LABEL = re.compile(
    r"(?!\[x\])[*【\[]*([^\W\d][\w /&'’-]{0,32})(?: ?[(（][^)）]{0,60}[)）])?"
    r"(?:\**(?::(?![/\d])|：)\**|[】\]][:：]?)\s*",
    re.I,
)
_HEADING_MARKS = ("#", "**", "【", "[")
_UNBRACKETED = r"(?![^(（]{0,200}[)）])"
_SENTENCE_END = re.compile(
    rf"(?:[;；。！？|]|(?<!\b(?:mr|dr|mt|st|lt))(?<!\bprof)(?:\.|[!?])\**\s){_UNBRACKETED}", re.I
)
_CLAUSE_END = re.compile(rf"(?:,\s|[，、]|→|->){_UNBRACKETED}")
LIST_ITEMS = 3
_TERM = re.compile(rf"([{UNSPACED}]+)|[^\W\d_{UNSPACED}]{{2,}}")
_ENDING = re.compile(r"(?<=...)(?:(?<=([bdgmnpt]))\1(?:ing|ed)|ing|ed|(?<!s)s|e|es)$")
_GRAMMAR = re.compile(
    "the|an|to|of|in|on|at|by|for|from|with|and|or|is|are|was|were|be|been|it|its|me|my|his|her|has|have|had"
    "|this|that|there|now|already|needs?|must|go|get|got|about|more|done|he|she|him|they|them|we|as|so|but|if"
    "|then|into|again|some|not|yet|after|before|will|should|can|just|via|when|where|which|while|do|all|any"
    "|possible|possibly|probably|likely|maybe"
)
_PARTICLES = re.compile("[a-z]+n't|已经|需要|[的了已在去把要从给被是和]")


class Statement(NamedTuple):
    text: str
    sentence: str  # the whole list, of which it may be one item
    section: str
    role: Role
    terms: frozenset[str]  # without numbers, so that HP 12/20 and HP 9/20 are one statement
    context: frozenset[str]  # the terms of its sentence


def statements_of(text: str) -> list[Statement]:
    found: list[Statement] = []
    heading = ""
    for written in text.split("\n"):
        line = _BULLET.sub("", written).strip()
        bare = line.lstrip("# ")
        label = _LABEL.match(bare)
        if label and (label.end() == len(bare) or written.startswith(_HEADING_MARKS)):
            heading = label[1]
        if not label and (title := title_of(line)):
            heading = title
        elif not label or label.end() < len(bare):
            found += _statements_in(bare, heading)
    return found


@lru_cache(maxsize=4096)  # most lines stand unchanged in many versions
def _statements_in(line: str, section: str) -> tuple[Statement, ...]:
    found: list[Statement] = []
    for sentence in map(str.strip, _SENTENCE_END.split(line)):
        body, beside_label = sentence, not found
        if label := _LABEL.match(sentence):
            if _role(_HEADING, label[1]):
                section, body, beside_label = label[1].strip(), sentence[label.end() :], True
            elif found or not section:  # or it is the subject of a line under a heading
                section = label[1].strip()
        context = _terms(body)
        found += (
            Statement(clause, sentence, section, _role_of(clause, section, beside_label), terms, context)
            for clause in _clauses(body)
            if (terms := _terms(clause))
        )
    return tuple(found)


def _clauses(sentence: str) -> Iterator[str]:
    items = _CLAUSE_END.split(sentence)
    return map(str.strip, items if len(items) >= LIST_ITEMS else [sentence])


def _role_of(clause: str, section: str, beside_label: bool) -> Role:
    filed, worded = _role(_HEADING, section), _role(_WORDING, clause)
    if worded == "lesson" and not beside_label:  # a paragraph may run on past what its label names
        return worded
    if worded == "deed" and filed in ("goal", "status"):
        return worded
    return filed or worded or "plain"


def _role(patterns: dict[Role, re.Pattern[str]], text: str) -> Role | None:
    plain = _plain(text)
    return next((role for role, pattern in patterns.items() if pattern.search(plain)), None)


def _plain(text: str) -> str:
    return folded(text).replace("’", "'").strip()


def _terms(text: str) -> frozenset[str]:
    """Stems of words. Where there are no spaces, each character and each pair: a word may be either."""
    terms: set[str] = set()
    for word in _TERM.finditer(_PARTICLES.sub(" ", _plain(text))):
        if characters := word[1]:
            terms.update(characters, map(add, characters, characters[1:]))
        elif not _GRAMMAR.fullmatch(word[0]):
            terms.add(_ENDING.sub("", word[0]))
    return frozenset(terms)


# How much two statements have in common, by words that count for more the rarer they are.

Terms = frozenset[str]
# A word written without spaces gives about this many terms.
TERMS_IN_A_WORD = 4


@lru_cache(maxsize=2**16)
def words_in(term: str) -> float:
    return 1 / TERMS_IN_A_WORD if is_unspaced(term) else 1


class Weights:
    """A word that only one of these statements has weighs 1."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        distinct = {statement.terms for statement in statements}
        counts = Counter(chain.from_iterable(distinct))
        most = math.log(1 + len(distinct))
        self._of_term = {
            term: math.log(1 + len(distinct) / count) / most * words_in(term)
            for term, count in counts.items()
        }
        self._total = cache(self.of)

    def of(self, terms: Terms) -> float:
        return math.fsum(map(self._of_term.__getitem__, terms))

    def rarest_first(self, terms: Terms) -> list[str]:
        return sorted(terms, key=lambda term: (-self._of_term[term], term))

    def share(self, part: Terms, whole: Terms) -> float:
        return self.of(part & whole) / self._total(part)

    def likeness(self, one: Terms, other: Terms) -> float:
        return 2 * self.of(one & other) / (self._total(one) + self._total(other))


# Every statement that a run has written so far, looked up by its words.

# A statement is looked up by its rarest words, among the latest to be written with each.
KEYS, LATEST = 6, 60


@dataclass(eq=False)
class Wording:
    """One statement, and the writings that had it."""

    statement: Statement
    written_in: list[int] = field(default_factory=list)
    held_in: set[Channel] = field(default_factory=set)
    left_at: int = 0  # the last writing that replaced one that had it


class Past:
    """Takes in one writing at a time. Each is known by its place in the history."""

    def __init__(self, writings: list[Version]) -> None:
        self.writings = writings
        self.statements = [list(dict.fromkeys(statements_of(writing.text))) for writing in writings]
        self.weights = Weights(chain.from_iterable(self.statements))
        self.channels: dict[Channel, list[Wording]] = {"notes": [], "handoff": []}
        self._wordings: dict[Statement, Wording] = {}
        self._holders: dict[str, dict[Wording, None]] = defaultdict(dict)

    def news_in(self, index: int) -> list[Statement]:
        """What neither channel holds word for word."""
        known = self._wordings
        return [each for each in self.statements[index] if each not in known or not known[each].held_in]

    def near(self, statement: Statement) -> list[Wording]:
        keys = list(filter(self._holders.get, self.weights.rarest_first(statement.terms)))
        words_before = accumulate(map(words_in, keys), initial=0.0)
        keys = [key for key, words in zip(keys, words_before, strict=False) if words < KEYS]
        return list({wording: None for key in keys for wording in self._holders[key]})

    def time_away(self, left: int, back: int) -> int:
        """In writings. What leaves the notes and is in the very next handoff has only moved."""
        cleared = any(self.writings[index].channel == "handoff" for index in range(left, back))
        return back - left if cleared or self.writings[back].channel == "notes" else 0

    def take_in(self, index: int) -> None:
        channel = self.writings[index].channel
        for wording in self.channels[channel]:
            wording.held_in.discard(channel)
            wording.left_at = index
        self.channels[channel] = []
        for statement in self.statements[index]:
            wording = self._wordings.setdefault(statement, Wording(statement))
            wording.written_in.append(index)
            wording.held_in.add(channel)
            self.channels[channel].append(wording)
            for term in statement.context:
                holders = self._holders[term]
                holders[wording] = holders.pop(wording, None)  # now the latest
                if len(holders) > LATEST:
                    del holders[next(iter(holders))]
