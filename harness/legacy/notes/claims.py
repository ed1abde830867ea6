"""Cuts a notebook into claims: its lines, and the sentences of its long ones."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from operator import add

from harness.analysis.notes.outline import CONFIDENCE_TAG, title_of
from harness.analysis.notes.words import UNSPACED, folded
from harness.legacy.notes.stance import Claim as Claim
from harness.legacy.notes.stance import mood_of, odds, settings

_BULLET = re.compile(r"^\s*(?:[-*•·>]+|\d{1,2}[.)、](?!\d))\s*")
_LABEL = re.compile(r"[*【\[]*([^\W\d][\w /&'-]{0,23})(?:\**(?::(?![^\s*])|：)\**|】[:：]?)\s*(?=\S)")
_NOT_IN_BRACKETS = r"(?![^(（]{0,200}[)）])"
_SENTENCE_END = re.compile(
    rf"[;；]{_NOT_IN_BRACKETS}|[。！|]|[.!](?<!\b(?:mr|dr|mt|st|lt).)(?<!\bprof.)(?<!\b[a-z].)\s"
    r"|(?<=？)|(?<=\?)\s",
    re.I,
)
_COMMA = re.compile(rf"(?:,\s|[，、]){_NOT_IN_BRACKETS}")
# With this many commas, a sentence is a list.
LIST_COMMAS = 2
_TERM = re.compile(rf"([{UNSPACED}]+)|[^\W\d_{UNSPACED}]{{2,}}")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|(?<!s)s|e|es)$")
_GRAMMAR = re.compile(
    "the|an|to|of|in|on|at|by|for|from|with|and|or|is|are|was|were|be|been|it|its|me|my|his|her|has|have|had"
    "|this|that|there|now|already|need|needs|must|go|get|got|about|more|up|done|he|she|him|they|them|we|as"
    "|so|but|if|then|into|out|off|back|again|some|no|not|yet|after|before|will|should|can"
)
_PARTICLES = re.compile("[a-z]+n['’]t|已经|需要|那里|那边|得到|获得|完成|[的了已在去把要从给被是和]")


def read_claims(texts: list[str]) -> list[list[Claim]]:
    """Of each version. What one version leaves in doubt, the others settle."""
    notebooks = [claims_of(text) for text in texts]
    every = {claim for notebook in notebooks for claim in notebook}
    headings, alone = {claim.section for claim in every}, {claim.terms for claim in every}
    recut = {claim: _recut(claim, headings, alone) for claim in every}
    notebooks = [[part for claim in notebook for part in recut[claim]] for notebook in notebooks]
    known = settings(notebooks)
    judged = {
        claim: claim._replace(**odds(claim.mood, known[claim.section, claim.terms, claim.mood])._asdict())
        for parts in recut.values()
        for claim in parts
    }
    return [[judged[claim] for claim in notebook] for notebook in notebooks]


def _recut(claim: Claim, headings: set[str], alone: set[frozenset[str]]) -> list[Claim]:
    """A label that heads a list elsewhere is a heading. A clause that stands alone elsewhere is a claim."""
    text, section = claim.text, claim.section
    if claim.slot in headings and (label := _LABEL.match(text)) and label[1].strip() == claim.slot:
        text, section = text[label.end() :], claim.slot
        claim = _claim(text, section)._replace(slot=section)
    clauses = _COMMA.split(text)
    parts = [part for clause in clauses if (part := _claim(clause, section)).terms] if clauses[1:] else []
    if len(parts) > 1 and any(part.terms in alone for part in parts):
        return parts
    return [claim] if claim.terms else []


def claims_of(text: str) -> list[Claim]:
    found: list[Claim] = []
    section = ""
    for line in text.split("\n"):
        line = _BULLET.sub("", line) if not line.startswith("**") else line
        if label := _LABEL.match(line):
            name, parts = label[1].strip(), list(_sentences(line[label.end() :]))
            # Before a single sentence a label may be its subject, as in "Rival: beaten".
            if len(parts) > 1 or mood_of(folded(name)) in ("goal", "done"):
                found += [_claim(part, name) for part in parts]
            else:
                found.append(_claim(line, section)._replace(slot=name))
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
    return Claim(text.strip(), section, _terms(plain), mood_of(plain))


def _terms(text: str) -> frozenset[str]:
    """Stems of words. Where there are no spaces, each character and each pair: a word may be either."""
    terms: set[str] = set()
    for word in _TERM.finditer(_PARTICLES.sub(" ", text)):
        if characters := word[1]:
            terms.update(characters, map(add, characters, characters[1:]))
        elif not _GRAMMAR.fullmatch(word[0]):
            terms.add(_ENDING.sub("", word[0]))
    return frozenset(terms)


def without_tags(folded_text: str) -> str:
    return CONFIDENCE_TAG.sub("", folded_text)
