"""Cuts notes or a handoff into statements, and says which are plainly lessons, goals or records of a deed.

The word lists are English and Chinese. A statement that they do not recognise has no role.
"""

import re
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from harness.lab.notes.diff import UNSPACED, folded
from harness.lab.notes.vocabulary import (
    BULLET,
    CACHED_LINES,
    HEDGES,
    LABEL,
    TICKS,
    UNABBREVIATED,
    is_title,
    title_of,
)

Role = Literal["lesson", "goal", "done"]
Words = frozenset[str]

# A statement takes the role of the heading or label that it is filed under.
_HEADINGS: dict[Role, str] = {
    "lesson": r"lesson|learn(?:ings?|ed|t)$|\btips?\b|dead.ends?|caution|careful$|warning|mistakes"
    r"|pitfall|gotcha|^(?:avoid|remember|rules?|mechanics|controls)$|教训|经验|心得|技巧|注意|警告|死路",
    "goal": r"goal|objective|\bplans?\b|\bnext\b|\bto.?do\b|\b(?:task|quest)s?$"
    r"|目标|计划|任务$|待办|未完成|下一步|接下来",
    "done": r"^(?:done|completed|finished|milestones?)\b|^已?完成|里程碑",
}
_WARNING = re.compile(
    r"(?:^|[,:(—] ?| - )(?:don't|do not|always|avoid|beware)\b(?! know| have)|\bnever\b(?! \w+ed\b)"
    r"|\b(?:dead.ends?|one-way|(?:does|leads) (?:nothing|nowhere)|does ?n[o']t work)\b"
    r"|\bcan[no']+t .{1,60} without\b|⚠|不要|别再|勿|死路|死胡同|避免|单向",
    re.ASCII,
)
_INTENT = re.compile(
    r"^(?:\[ \]|(?:i |we )?(?:still )?(?:need|have) to\b|(?:take|bring|deliver|get|fetch|find|defeat) |需要)"
)
_STATUS = re.compile(r"\b[hp]p\b")  # a warning of low health comes and goes rightly
GAINED = (
    r"\b(?:got(?! to )|received|obtained|fetched|acquired|earned|chosen)\b"
    "|已?(?:获得|得到|拿到)|[到入]手|已[取拿]"
)
_NEGATION = re.compile(r"\b(?:not?|never|avoid|cannot|\w+n't)\b|[不别勿]|避免", re.ASCII)
_DONE = re.compile(
    rf"\[x\]|~~|[{TICKS}☑]|{GAINED}|\b(?:done|completed|complete(?! \w)|finished|achieved|accomplished|solved"
    r"|delivered|gave|given(?! \w)|rescued|won(?= \w)"
    r"|(?:beaten|defeated|(?:just|already|i) beat)(?! (?:by|me|us|my)\b))\b|已?完成|已?交给|已?击败|已[交送]",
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
_SENTENCE_END = re.compile(rf"(?:[;；。！|]|(?<=？)|{UNABBREVIATED}(?:[.!]|(?<=\?))\**\s){_UNBRACKETED}")
_ITEM_END = re.compile(rf"(?:,\s|[，、]){_UNBRACKETED}")
_PHRASE_END = re.compile(r"[,:()—、]| - | (?=(?:to|from|in|at|on|with) )|(?<=给)")
_ANY_DEED = frozenset({"errand", "quest", "task", "mission", "goal"})
LEAST_LIST_ITEMS = 3  # a single comma makes no list, except of goals or of things done
# A label may also end in a dash or an arrow, or be a key in JSON.
_LOOSE_LABEL = re.compile(r'[{"*]*(\w+)(?:": *[\["]*|\** (?:-+>?|[—→]) )')

_WORD = re.compile(rf"([{UNSPACED}]+)|\d+|[^\W\d_{UNSPACED}]+")
_ENDING = re.compile(r"(?<=...)(?:(?<=([bdgmnpt]))\1(?:ing|ed)|ing|ed|(?<!s)s|e|es)$")
_SYNONYMS = {"take": "bring", "deliver": "bring", "give": "bring", "fetch": "get", "obtain": "get"}
_SYNONYMS |= {"defeat": "beat", "speak": "talk"}
_GRAMMAR = re.compile(
    r"\b(?:\w+n't|cannot|a|an|the|to|of|in|on|at|by|for|from|with|and|or|is|are|was|were|be|been|it|its|me|my"
    "|his|her|has|have|had|this|that|there|now|already|needs?|must|go|i|you|he|she|him|they|them|we|our"
    "|as|so|but|if|then|into|again|some|do|not|never|avoid|will|should|can|just|via|all|any|when|where|which"
    r"|while|possible)\b|'s\b"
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
    negated: bool


def statements_of(text: str) -> list[Statement]:
    """Return the statements in a notebook or a handoff, in order."""
    found: list[Statement] = []
    heading: Role | None = None
    for written in text.split("\n"):
        heading, statements = _read_line(written, heading)
        found += statements
    return found


@lru_cache(maxsize=CACHED_LINES)
def _read_line(written: str, heading: Role | None) -> tuple[Role | None, tuple[Statement, ...]]:
    """Return the role of the heading that is in force after a line, and the line's statements."""
    line = BULLET.sub("", written).strip()
    label, alone = LABEL.match(line), is_title(line)
    if name := title_of(written) or (label and alone and label[1]):
        heading = _role_of_heading(name)
    elif (
        label and line == written.rstrip()
    ):  # a field such as `Location: ...` is no item of the list above it
        heading = None
    return heading, () if alone else _statements_in(line.lstrip("# "), heading)


def _statements_in(line: str, filed: Role | None) -> tuple[Statement, ...]:
    found: list[Statement] = []
    for sentence in map(str.strip, _SENTENCE_END.split(line)):
        body = sentence
        if label := LABEL.match(sentence) or _LOOSE_LABEL.match(sentence):
            if role := _role_of_heading(label[1]):
                filed, body = role, sentence[label.end() :]
            elif found:  # at the start of a line, such a label is only the line's subject
                filed = None
        items = _ITEM_END.split(body)
        settled, sentence_words = _is_settled(_plain(body)), words_of(body)
        is_list = filed in ("goal", "done") or len(items) >= LEAST_LIST_ITEMS
        for item in map(str.strip, items if is_list else [body]):
            if words := words_of(item):
                role, negated = _role(_plain(item), filed, settled), bool(_NEGATION.search(_plain(item)))
                found.append(Statement(item, sentence, role, words, sentence_words, negated))
    return tuple(found)


def deed_in(record: Statement) -> Words:
    """Return the words for what a record marks as done, without where, for whom or any remark."""
    marked = " ".join(filter(_DONE.search, _PHRASE_END.split(_plain(record.text))))
    return words_of(marked) - _ANY_DEED or record.words - _ANY_DEED


def _is_settled(sentence: str) -> bool:
    """Return True if nothing in the sentence takes back a mark of being done."""
    *before, after = _DONE.split(sentence)
    return not (_UNSETTLED_BEFORE.search(" ".join(before or [after])) or _UNSETTLED_AFTER.search(after))


def _role(item: str, filed: Role | None, settled: bool) -> Role | None:
    if settled and (filed == "done" or _DONE.search(item)):
        return "done"
    if filed == "goal" or (filed != "lesson" and _INTENT.search(item)):
        return "goal"
    return "lesson" if (filed == "lesson" or _WARNING.search(item)) and not _STATUS.search(item) else None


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
        stem = _ENDING.sub("", _SYNONYMS.get(word[0], word[0]))
        words.update(map("".join, pairwise(word[1])) if len(word[1] or "") > 1 else [stem])
    return frozenset(words)
