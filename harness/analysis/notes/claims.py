"""Cuts a notebook into claims: its lines, and the sentences of its long ones.

Nothing here knows a game. The word lists hold only grammar, and the words of any to-do list.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

from harness.analysis.notes.outline import title_of, without_tags
from harness.analysis.notes.words import UNSPACED, folded

Stance = Literal["done", "goal", "plain"]

_BULLET = re.compile(r"^\s*(?:[-*•·>]+|\d{1,2}[.)、](?!\d))\s*")
_LABEL = re.compile(r"[*【\[]*([^\W\d][\w /&'-]{0,23})(?:\**(?::(?![^\s*])|：)\**|】[:：]?)\s*(?=\S)")
_SENTENCE_END = re.compile(
    r"[;；。！|]|(?<!\b(?:mr|dr|mt|st|lt))(?<!\bprof)(?<!\b[a-z])[.!]\s|(?<=？)|(?<=\?)\s", re.I
)
_COMMA = re.compile(r"(?:,\s|[，、])(?![^(（]*[)）])")
# With this many commas, a sentence is a list.
LIST_COMMAS = 2
_TERM = re.compile(rf"([{UNSPACED}]+)|[^\W\d_{UNSPACED}]{{2,}}")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|(?<!s)s|e|es)$")
_GRAMMAR = re.compile(
    "the|an|to|of|in|on|at|by|for|from|with|and|or|is|are|was|were|be|been|it|its|me|my|his|her|has|have|had"
    "|this|that|there|now|already|need|needs|must|go|get|got|about|more|up|done"
)
_PARTICLES = re.compile("已经|需要|那里|[的了已在去把要从给被是和]")
_GOAL = re.compile(
    r"\[ \]|\b(?:goals?|todo|to.do|next|plans?|objectives?|tasks?|needs?|must|should|have to|try|not yet)\b"
    r"|^(?:go|get|find)\b|目标|计划|任务$|待办|下一步|接下来|需要|必须|还没|未|^[去要先]"
    r"|(?:\bnot|n't) (?:been )?(?:[a-z]+ed|done)\b",
    re.ASCII,
)
# A bare verb and then its object or a preposition, as in an order.
_ORDER = re.compile(r"(?!no)[a-z]*(?:[a-rt-z]|ss) (?:the|an?|some|more|for|up|to|back|out)\b")
_DONE = re.compile(
    r"\[x\]|[✓✔✅☑]|\b(?:done|complete|already|progress|[a-z]{2,}(?:[a-df-z]|re)ed"
    r"|got|gave|given|took|taken|won|beaten|found|[a-z]+[ao]ught|met|made|sent|went)\b|已|了|完成|进度",
    re.ASCII,
)


class Claim(NamedTuple):
    text: str
    section: str
    terms: frozenset[str]  # without numbers, so that HP 12/20 and HP 9/20 are one claim
    stance: Stance
    slot: str = ""  # the label or heading that it has to itself, as in "Location: ..."


def read_claims(texts: list[str]) -> list[list[Claim]]:
    """Of each version. A claim that does not say whether it is done is judged by its neighbours."""
    notebooks = [claims_of(text) for text in texts]
    votes: dict[frozenset[str], Counter[Stance]] = defaultdict(Counter)
    for notebook in notebooks:
        for claim, stance in _by_company(notebook):
            votes[claim.terms][stance] += 1
    voted = {terms: counts.most_common(1)[0][0] for terms, counts in votes.items()}
    return [
        [
            claim._replace(stance=voted[claim.terms])
            if claim.stance == "plain" and claim.terms in voted
            else claim
            for claim in notebook
        ]
        for notebook in notebooks
    ]


def _by_company(notebook: list[Claim]) -> Iterator[tuple[Claim, Stance]]:
    """A claim between two goals, or before the first, is a goal; and likewise for things done."""
    for _, section in groupby(notebook, key=lambda claim: claim.section):
        unmarked: list[Claim] = []
        before: Stance | None = None
        for claim in section:
            if claim.stance == "plain":
                unmarked.append(claim)
                continue
            if before == claim.stance or (before is None and claim.stance == "goal"):
                yield from ((other, claim.stance) for other in unmarked)
            yield claim, claim.stance
            unmarked, before = [], claim.stance


def claims_of(text: str) -> list[Claim]:
    found: list[Claim] = []
    section = ""
    for line in text.split("\n"):
        line = _BULLET.sub("", line) if not line.startswith("**") else line
        if label := _LABEL.match(line):
            parts = list(_sentences(line[label.end() :]))
            # Before a single sentence a label may be its subject, as in "Brock: beaten".
            if len(parts) > 1 or _stance(folded(label[1])) != "plain":
                found += [_claim(part, label[1].strip()) for part in parts]
            else:
                found.append(_claim(line, section)._replace(slot=label[1]))
        elif title := title_of(line) or (line.rstrip().endswith((":", "：")) and line.strip(" :：")):
            section = title
        else:
            found += [_claim(part, section) for part in _sentences(line)]
    sizes = Counter(claim.section for claim in found)
    return [
        claim._replace(slot=claim.slot or claim.section) if sizes[claim.section] == 1 else claim
        for claim in found
        if claim.terms
    ]


def _sentences(line: str) -> Iterator[str]:
    for sentence in _SENTENCE_END.split(line):
        parts = _COMMA.split(sentence)
        yield from filter(str.strip, parts if len(parts) > LIST_COMMAS else [sentence])


@lru_cache(maxsize=4096)  # most claims stand unchanged in many versions
def _claim(text: str, section: str) -> Claim:
    plain = without_tags(folded(text)).strip()
    own, heading = _stance(plain), _stance(folded(section))
    if own == "plain" and not section and _ORDER.match(plain):
        own = "goal"
    return Claim(text.strip(), section, _terms(plain), heading if own == "plain" else own)


def _stance(text: str) -> Stance:
    return "goal" if _GOAL.search(text) else "done" if _DONE.search(text) else "plain"


def _terms(text: str) -> frozenset[str]:
    """Stems of words. Where there are no spaces, each character and each pair: a word may be either."""
    terms: set[str] = set()
    for word in _TERM.finditer(_PARTICLES.sub(" ", text)):
        if word[1]:
            terms.update(word[0], (word[0][start : start + 2] for start in range(len(word[0]) - 1)))
        elif not _GRAMMAR.fullmatch(word[0]):
            terms.add(_ENDING.sub("", word[0]))
    return frozenset(terms)
