"""Cuts notes or a handoff into statements, and tells each one's role from its label and its wording.

The word lists are English and Chinese, and know no game. In another language every statement is plain.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from operator import add
from typing import Literal, NamedTuple

from harness.analysis.notes.outline import title_of
from harness.analysis.notes.words import UNSPACED, folded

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
