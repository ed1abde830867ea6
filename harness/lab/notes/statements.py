"""Cuts notes or a handoff into statements, and says which are plainly lessons, goals or records of a deed.

The word lists are English and Chinese. A statement that they do not recognise has no role.
"""

import re
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from harness.lab.notes.diff import UNSPACED, folded
from harness.lab.notes.vocabulary import BULLET, HEDGES, LABEL, TICKS, is_title, title_of

Role = Literal["lesson", "goal", "done"]
Words = frozenset[str]

# A statement takes the role of the heading or label that it is filed under.
_HEADINGS: dict[Role, str] = {
    "lesson": r"lesson|learn(?:ings?|ed|t)\b|\btips?\b|dead.ends?|caution|warning|mistakes|^avoid$"
    r"|教训|经验|心得|技巧|注意|警告|死路",
    "goal": r"goal|objective|\bplans?\b|\bnext\b|\bto.?do\b|\btasks?$"
    r"|目标|计划|任务$|待办|未完成|下一步|接下来",
    "done": r"^(?:done|completed|finished|milestones?)\b|^已?完成|里程碑",
}
_WARNING = re.compile(
    r"(?:^|[,:(—] ?| - )(?:don't|do not|always|avoid|beware)\b(?! know| have)|\bnever\b(?! \w+ed\b)"
    r"|\b(?:dead.ends?|one-way)\b|不要|别再|勿|死路|死胡同|避免|单向",
    re.ASCII,
)
_INTENT = re.compile(r"^(?:\[ \]|(?:i |we )?(?:still )?(?:need|have) to\b|需要)")
_DONE = re.compile(
    rf"\[x\]|[{TICKS}☑]|\b(?:done|completed|complete(?! \w)|finished|got|received|obtained|fetched|delivered"
    r"|gave|given|won|beaten|defeated|solved)\b|已?完成|已?交给|已?获得|已?得到|已?拿到|[到入]手|已?击败|已[交送取拿]",
    re.ASCII,
)
# A negation, a plan, a condition or a doubt records nothing. Some words do so only before the mark.
_IN_DOUBT = rf"\b(?:if|once|when|until|unless|but|yet|{HEDGES})\b|\?|[若后吗]|如果|可能"
_UNSETTLED_BEFORE = re.compile(
    r"\b(?:no|not|never|none|nothing|\w+n't|cannot|without|almost|nearly|partly|partially|half|after|before|will"
    r"|would|should|must|may|might|needs?|be|being|get|try|ensure|check|whether|seems?|appears?)\b"
    rf"|\[ \]|[未没不还待需要]|{_IN_DOUBT}",
    re.ASCII,
)
_UNSETTLED_AFTER = re.compile(rf"^[ :=]*(?:no|not|none|nothing|false)\b|{_IN_DOUBT}", re.ASCII)
_UNBRACKETED = r"(?![^(（]{0,200}[)）])"
_SENTENCE_END = re.compile(
    rf"(?:[;；。！|]|(?<=？)|(?<!\b(?:mr|dr|mt|st|lt))(?<!\bprof)(?:[.!]|(?<=\?))\**\s){_UNBRACKETED}", re.I
)
_ITEM_END = re.compile(rf"(?:,\s|[，、]){_UNBRACKETED}")
LEAST_LIST_ITEMS = 3  # a sentence with a single comma is not a list

_WORD = re.compile(rf"([{UNSPACED}]+)|\d+|[^\W\d_{UNSPACED}]+")
_ENDING = re.compile(r"(?<=...)(?:(?<=([bdgmnpt]))\1(?:ing|ed)|ing|ed|(?<!s)s|e|es)$")
_GRAMMAR = re.compile(
    r"\b(?:\w+n't|a|an|the|to|of|in|on|at|by|for|from|with|and|or|is|are|was|were|be|been|it|its|me|my|his|her"
    "|has|have|had|this|that|there|now|already|needs?|must|go|get|i|you|he|she|him|they|them|we|our|as|so|but"
    "|if|then|into|again|some|do|not|never|avoid|will|should|can|just|via|all|any|when|where|which|while"
    r"|possible)\b|'s\b"
    "|已经|需要|不要|[的了已在去把要从给被是和再]",
    re.ASCII,
)


class Statement(NamedTuple):
    """A sentence, or one item of a list, with its role and the stems of its words."""

    text: str
    sentence: str  # longer than the text if the statement is one item of a list
    role: Role | None
    words: Words
    sentence_words: Words


def statements_of(text: str) -> list[Statement]:
    """Return the statements in a notebook or a handoff, in order."""
    found: list[Statement] = []
    heading: Role | None = None
    for written in text.split("\n"):
        heading, statements = _read_line(written, heading)
        found += statements
    return found


@lru_cache(maxsize=4096)  # most lines stand unchanged in many versions
def _read_line(written: str, heading: Role | None) -> tuple[Role | None, tuple[Statement, ...]]:
    """Return the role of the heading that is in force after a line, and the line's statements."""
    line = BULLET.sub("", written).strip()
    label, alone = LABEL.match(line), is_title(line)
    if name := title_of(written) or (label and alone and label[1]):
        heading = _role_of_heading(name)
    return heading, () if alone else _statements_in(line.lstrip("# "), heading)


def _statements_in(line: str, filed: Role | None) -> tuple[Statement, ...]:
    found: list[Statement] = []
    for sentence in map(str.strip, _SENTENCE_END.split(line)):
        body = sentence
        if label := LABEL.match(sentence):
            if role := _role_of_heading(label[1]):
                filed, body = role, sentence[label.end() :]
            elif found:  # at the start of a line, such a label is only the line's subject
                filed = None
        items = _ITEM_END.split(body)
        settled, sentence_words = _is_settled(_plain(body)), words_of(body)
        for item in map(str.strip, items if len(items) >= LEAST_LIST_ITEMS else [body]):
            role, words = _role(_plain(item), filed, settled), words_of(item)
            found += [Statement(item, sentence, role, words, sentence_words)] if words else []
    return tuple(found)


def _is_settled(sentence: str) -> bool:
    """Return True if nothing in the sentence takes back a mark of being done."""
    *before, after = _DONE.split(sentence)
    return not (_UNSETTLED_BEFORE.search(" ".join(before or [after])) or _UNSETTLED_AFTER.search(after))


def _role(item: str, filed: Role | None, settled: bool) -> Role | None:
    if settled and (filed == "done" or _DONE.search(item)):
        return "done"
    if filed == "goal" or (filed != "lesson" and _INTENT.search(item)):
        return "goal"
    return "lesson" if filed == "lesson" or _WARNING.search(item) else None


def _role_of_heading(name: str) -> Role | None:
    return next((role for role, form in _HEADINGS.items() if re.search(form, _plain(name), re.ASCII)), None)


def _plain(text: str) -> str:
    return folded(text).replace("’", "'").replace("*", "").strip()


def words_of(text: str) -> Words:
    """Return the stems of a text's words and its numbers, without grammar words or marks of being done.

    In a script without spaces, each pair of neighbouring characters counts as a word.
    """
    words: set[str] = set()
    for word in _WORD.finditer(_GRAMMAR.sub(" ", _DONE.sub(" ", _plain(text)))):
        words.update(
            map("".join, pairwise(word[1])) if len(word[1] or "") > 1 else [_ENDING.sub("", word[0])]
        )
    return frozenset(words)
