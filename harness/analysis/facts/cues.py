"""Words beside a value that show how sure its writer was, or that the writer disowns it."""

import re

from harness.analysis.notes.words import folded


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
