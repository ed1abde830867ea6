"""The shape that a model gave its notebook: sections, and how sure it says it is."""

import re
from collections import Counter

from harness.analysis.notes.words import folded

_TITLES = re.compile(
    r"""\#{1,6}\s+(.+?)[\s#]*
    | [=-]{2,}\s*(\w.*?)\s*[=-]{2,}
    | \*\*([^*]+?)[:：]?\*\*(?:[:：].*|(?<=[:：]\*\*).*)?
    | 【([^】]+)】.*
    | \[([^\]]{2,})\]""",
    re.X,
)
_LABEL = re.compile(r"([^\W\d][\w /&'-]{0,23})(?::(?!\S)|：).*")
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
    return titles or [label[1].strip() for line in lines if (label := _LABEL.fullmatch(line))]


def confidence_tags(text: str) -> dict[str, int]:
    return dict(
        Counter(str(found.lastgroup) for found in CONFIDENCE_TAG.finditer(folded(text))).most_common()
    )
