"""Recognises how a model marks up its notes: headings, how sure it is, and values that it calls wrong.

`notes stats` counts a short list of tags by their meaning, while `memory` quotes whichever word of a longer
list stands beside a fact. Both lists are built from the same core words, but adding to either one changes
the figures of runs that are already stored.
"""

import re
from collections import Counter
from functools import lru_cache
from itertools import chain
from typing import Literal

from harness.lab.notes.diff import folded

CACHED_LINES = 4096  # most lines stand unchanged in many versions, so each is read only once
HEDGES = "maybe|probably|possibly|likely"
TICKS = "✓✔✅"
_CHECKED, _CHECKED_CHINESE = "verified|confirmed", "验证|确认|核实"

# Denials come first, so that "not verified" is not also counted as "verified".
_TAG_FORMS = {
    "unverified": rf"\b(?:un|not (?:yet )?)(?:{_CHECKED}|tested)\b|[未待没]经?有?(?:{_CHECKED_CHINESE}|证实)",
    "disproved": r"\b(?:disprove[dn]|debunked|refuted)\b|已?证伪",
    "guess": rf"\b(?:{HEDGES}|guess(?:ed)?|hypothesis|assumed|unsure|uncertain)\b"
    r"|猜测|推测|(?<!不)可能|也许|大概|不确定",
    "verified": rf"\b(?:{_CHECKED}|proven)\b|已经?(?:{_CHECKED_CHINESE}|证实)",
}
_COUNTED_TAG = re.compile("|".join(f"(?P<{name}>{form})" for name, form in _TAG_FORMS.items()), re.ASCII)

# In these two, the first group must stand as whole words. The rest are from scripts that use no spaces.
_CONFIDENCE = re.compile(
    rf"(?<![a-z])(?:(?:not (?:yet )?|un)?(?:{_CHECKED}|certain|(?<!make )sure|tested|proven)"
    rf"|hard[- ]won|double[- ]checked|definite(?:ly)?|{HEDGES}|perhaps|probable|unlikely"
    r"|guess|i think|(?:non |no |nicht |un)?(?:v[eé]rifi\w+|confirm[aé]\w*|best[aä]tigt|gepr[uü]ft)"
    r"|(?:не )?(?:проверено|подтверждено))(?![a-z])"
    rf"|[已未]?(?:{_CHECKED_CHINESE}|驗證|確認|検証)(?:済み?)?|可能|大概|확인됨|[{TICKS}]",
    re.I,
)
_DISOWNED = re.compile(
    r"(?<![a-z])(?:wrong|incorrect\w*|false|fals[ao]|falsch\w*|faux|fausse|errad[ao]|sbagliat[ao]|invalid"
    r"|mistaken|lied|fail(?:s|ed)?|fallo|fallid[ao]|echou\w+|reje[ct]\w*|refus\w+|refuted|rechaz\w+|abgelehnt"
    r"|denied|tried|outdated|obsolete|no longer|said no|(?:not|never|\w+n['’]t) (?:use|say|try|retry|enter)"
    r"|(?:not|\w+n['’]t) (?:work\w*|accept\w*|right|correct|true|it|the password)"
    r"|неверн\w+|неправильн\w+|ошиб\w+)(?![a-z])"
    "|错|錯|失败|失敗|不对|不對|不是|不正确|拒绝|拒否|无效|试过|違|틀|실패|[✗✘❌]|~~",
    re.I,
)
_NEGATED = re.compile(r"(?:\b(?:not|never|nicht|pas|no es|не)|n['’]t|不是|≠|!=)[\W_]{0,4}$")

_TITLES = re.compile(
    r"""\#{1,6}\s+(.+?)[\s#]*
    | [=-]{2,}\s*(\w.*?)\s*[=-]{2,}
    | \*\*([^*]+?)[:：]?\*\*(?:[:：].*|(?<=[:：]\*\*).*)?
    | 【([^】]+)】.*
    | \[([^\]]{2,})\]""",
    re.X,
)
UNABBREVIATED = r"(?i:(?<!\b(?:mr|dr|mt|st|lt))(?<!\bprof)(?<!\.\w))"  # a full stop here ends a sentence
BULLET = re.compile(r"^\s*(?:[-*•·>]+\s|[-•·](?=[^\W\d])|\d{1,2}[.)、](?!\d))\s*")
# A label opens a line or a sentence, as in `Goal: ...` or `PALLET = DEAD END (confirmed):`.
LABEL = re.compile(
    r"(?!\[[xX]\])[#*【\[ ]{0,9}([^\W\d](?:[\w /&'’=+→>#-]|,(?=[^:]{1,40}:$)){0,40}?)"
    r"(?: ?[(（\[][^)）\]]{0,80}[)）\]])?"
    r"(?:\**(?::(?![/\d])|：)\**|[】\]][:：]?)\s*"
)


def title_of(line: str) -> str | None:
    """Return the title of a line that is marked up as a heading, or None for any other line."""
    marked = _TITLES.fullmatch(line.strip()[:200])
    return next(filter(None, marked.groups())).strip(" :：") if marked else None


def is_title(line: str) -> bool:
    """Return True if the line is a heading or a label, with no other text."""
    label = LABEL.match(line)
    return label.end() == len(line) if label else bool(title_of(line))


def sections(text: str) -> list[str]:
    """Return the names of a notebook's sections, without remarks in brackets.

    A section opens with a heading, or with a label alone on its line. In a notebook without headings, so does
    a label with text after it, as in `Goal: ...`.
    """
    opened = [section for section in map(_section_opened, text.split("\n")) if section]
    headed = any(kind == "heading" for _, kind in opened)
    return [name for name, kind in opened if not (headed and kind == "field")]


@lru_cache(maxsize=CACHED_LINES)
def _section_opened(line: str) -> tuple[str, Literal["heading", "label", "field"]] | None:
    """Return the name of the section that a line may open, and its kind. A field has text after its label."""
    if BULLET.match(line):
        return None
    if title := title_of(line):
        return re.sub(r"(?<=.)[(（].*", "", title).strip(), "heading"
    label = None if line.startswith(" ") else LABEL.match(line)
    return (label[1].strip(), "label" if is_title(line) else "field") if label else None


def confidence_tags(text: str) -> dict[str, int]:
    """Count how often the text calls something verified, unverified, disproved or a guess."""
    return dict(Counter(chain.from_iterable(map(_tags_in, text.split("\n")))).most_common())


@lru_cache(maxsize=CACHED_LINES)
def _tags_in(line: str) -> tuple[str, ...]:
    return tuple(str(found.lastgroup) for found in _COUNTED_TAG.finditer(folded(line)))


def confidence_word(text: str) -> str | None:
    """Return the first word or mark in the text that shows how sure its writer was, in lower case."""
    found = _CONFIDENCE.search(text)
    return found[0].lower() if found else None


def is_disowned(text: str) -> bool:
    """Return True if the text records a value as wrong, so that the value is not a false belief."""
    return bool(_DISOWNED.search(folded(text)))


def is_negated(text_before: str) -> bool:
    """Return True if the text just before a value ends with a word such as "not"."""
    return bool(_NEGATED.search(folded(text_before[-20:])))
