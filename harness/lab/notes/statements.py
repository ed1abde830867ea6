"""Cuts notes or a handoff into statements, gives each a role, and indexes them for the loss tracer.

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
from harness.lab.notes.vocabulary import HEDGES, TICKS, title_of

Role = Literal["lesson", "goal", "deed", "status", "plain"]

# The first role whose pattern matches is the statement's role.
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
    "deed": rf"^\[x\]|[{TICKS}☑]|\b(?:done|completed?|finished|already|got|received|obtained|fetched"
    r"|delivered|gave|won|beaten|defeated|caught|chose|solved)\b"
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
    f"|possible|{HEDGES}"
)
_PARTICLES = re.compile("[a-z]+n't|已经|需要|[的了已在去把要从给被是和]")

Terms = frozenset[str]
# A word written without spaces gives about this many terms.
TERMS_IN_A_WORD = 4

# A statement is looked up by this many of its rarest words, among this many recent statements for each.
KEYS, LATEST = 6, 60


class Statement(NamedTuple):
    """A sentence, or one item of a list, with its section, its role and its word stems."""

    text: str
    sentence: str  # longer than the text if the statement is one item of a list
    section: str
    role: Role
    terms: frozenset[str]  # without numbers, so that HP 12/20 and HP 9/20 are one statement
    context: frozenset[str]  # the terms of its sentence


def statements_of(text: str) -> list[Statement]:
    """Return the statements in a notebook or a handoff, in order."""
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
            elif found or not section:  # otherwise the label is only the line's subject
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
    """Return the stems of a text's words.

    In a script without spaces a word may be one character or two, so each character and each pair is a term.
    """
    terms: set[str] = set()
    for word in _TERM.finditer(_PARTICLES.sub(" ", _plain(text))):
        if characters := word[1]:
            terms.update(characters, map(add, characters, characters[1:]))
        elif not _GRAMMAR.fullmatch(word[0]):
            terms.add(_ENDING.sub("", word[0]))
    return frozenset(terms)


@lru_cache(maxsize=2**16)
def words_in(term: str) -> float:
    """Return the share of a word that one term counts as."""
    return 1 / TERMS_IN_A_WORD if is_unspaced(term) else 1


class Weights:
    """A measure of what statements have in common, in which rarer words count for more.

    A word that only one of the statements has weighs 1.
    """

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
        """Return the total weight of these terms."""
        return math.fsum(map(self._of_term.__getitem__, terms))

    def rarest_first(self, terms: Terms) -> list[str]:
        return sorted(terms, key=lambda term: (-self._of_term[term], term))

    def share(self, part: Terms, whole: Terms) -> float:
        """Return the share of the weight of `part` that is also in `whole`."""
        return self.of(part & whole) / self._total(part)

    def likeness(self, one: Terms, other: Terms) -> float:
        """Return the share of their weight that two sets of terms have in common."""
        return 2 * self.of(one & other) / (self._total(one) + self._total(other))


@dataclass(eq=False)
class IndexedStatement:
    """One statement, with the writings that had it and the channels that hold it now."""

    statement: Statement
    written_in: list[int] = field(default_factory=list)
    held_in: set[Channel] = field(default_factory=set)
    left_at: int = 0  # the last writing that replaced one that had it


class StatementIndex:
    """The statements that a run has written so far, looked up by their words.

    It takes in one writing at a time, and refers to each writing by its index in the history.
    """

    def __init__(self, writings: list[Version]) -> None:
        self.writings = writings
        self.statements = [list(dict.fromkeys(statements_of(writing.text))) for writing in writings]
        self.weights = Weights(chain.from_iterable(self.statements))
        self.channels: dict[Channel, list[IndexedStatement]] = {"notes": [], "handoff": []}
        self._wordings: dict[Statement, IndexedStatement] = {}
        self._holders: dict[str, dict[IndexedStatement, None]] = defaultdict(dict)

    def news_in(self, index: int) -> list[Statement]:
        """Return the statements of a writing that neither channel already holds word for word."""
        known = self._wordings
        return [each for each in self.statements[index] if each not in known or not known[each].held_in]

    def near(self, statement: Statement) -> list[IndexedStatement]:
        """Return the recent statements that share one of this statement's rarest words."""
        keys = list(filter(self._holders.get, self.weights.rarest_first(statement.terms)))
        words_before = accumulate(map(words_in, keys), initial=0.0)
        keys = [key for key, words in zip(keys, words_before, strict=False) if words < KEYS]
        return list({wording: None for key in keys for wording in self._holders[key]})

    def time_away(self, left: int, back: int) -> int:
        """Return the number of writings for which a statement was absent.

        It is 0 if the statement left the notes and is in the very next handoff, since it only moved.
        """
        cleared = any(self.writings[index].channel == "handoff" for index in range(left, back))
        return back - left if cleared or self.writings[back].channel == "notes" else 0

    def take_in(self, index: int) -> None:
        """Add the next writing, which replaces the last one of its channel."""
        channel = self.writings[index].channel
        for wording in self.channels[channel]:
            wording.held_in.discard(channel)
            wording.left_at = index
        self.channels[channel] = []
        for statement in self.statements[index]:
            wording = self._wordings.setdefault(statement, IndexedStatement(statement))
            wording.written_in.append(index)
            wording.held_in.add(channel)
            self.channels[channel].append(wording)
            for term in statement.context:
                holders = self._holders[term]
                holders[wording] = holders.pop(wording, None)  # moves it to the end
                if len(holders) > LATEST:
                    del holders[next(iter(holders))]
