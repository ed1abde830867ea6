"""Ledger's facts: each ship's cargo, and whether each letter was delivered."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from harness.games.ledger import recall
from harness.games.ledger.schedule import CRATES, DONE, OPEN
from harness.lab.memory.passage import (
    FULL_STOP,
    Fact,
    Mention,
    Mentions,
    Passage,
    Told,
    Truth,
    Word,
    confidence_tag,
    is_disowned,
    is_negated,
)
from harness.runlog.run import Run

# Cuts a text into what it says of each of Ledger's names.

# No two names share four first letters. Three stand for a name only before a value that it was given.
SURE_NAME, SHORTEST_NAME = 4, 3
STATUSES = ("OPEN", "DONE")
# Fewer short names than this may be ordinary words, such as "note" or "same".
HABIT = 3
LONGEST_ENTRY = 200


class Name(NamedTuple):
    owner: str
    word: Word


class Entry(NamedTuple):
    owner: str
    text: str
    line: str  # to quote: only its own part of a line that several names share


class NameFinder:
    def __init__(self, owners: Collection[str], fits: Callable[[str, str], bool]) -> None:
        """`fits` says whether a text starts with a value of that owner's."""
        self._fits = fits
        self._owners: dict[str, list[str]] = {}
        for owner in owners:
            for size in range(SHORTEST_NAME, len(owner) + 1):
                self._owners.setdefault(owner[:size], []).append(owner)

    def names_in(self, passage: Passage) -> list[Name]:
        words = [word for word in passage.words if word.text in self._owners and word.text not in STATUSES]
        short = {text for text, *_ in words if len(text) >= SURE_NAME and text not in self._owners[text]}
        names = []
        for word in words:
            owners = self._owners[word.text]
            if len(word.text) < SURE_NAME or not (
                word.text in owners or len(short) >= HABIT or _opens_a_line(passage, word)
            ):
                after = passage.text[word.end : word.end + LONGEST_ENTRY]
                owners = [owner for owner in owners if self._fits(owner, after)]
            names += [Name(owner, word) for owner in owners[:1]]
        return names


def _opens_a_line(passage: Passage, word: Word) -> bool:
    digit_follows = re.match(r"\W{0,3}\d", passage.text[word.end : word.end + 4])
    return bool(digit_follows) and not re.search("[A-Za-z]", passage.before(word))


def entries(passage: Passage, names: list[Name], has_value: Callable[[str], bool]) -> Iterator[Entry]:
    """A value follows its name, on that line or below, except in a line that opens with a value."""
    text = passage.text
    next_starts = dict(zip(names, [*(name.word.start for name in names[1:]), len(text)], strict=False))
    for _, group in groupby(names, key=lambda name: passage.line_number(name.word)):
        on_line = list(group)
        line_start, line_end = passage.line_span(on_line[0].word)
        values_first = has_value(text[line_start : on_line[0].word.start][-LONGEST_ENTRY:])
        for index, name in enumerate(on_line):
            start, end = name.word.start, min(next_starts[name], line_end)
            if values_first:
                start, end = on_line[index - 1].word.end if index else line_start, name.word.end
            elif end == line_end and not re.search(r"\w", text[name.word.end : end]) and len(on_line) == 1:
                end = _end_of_value_below(text, line_end, next_starts[name])
            own = text[start:end][:LONGEST_ENTRY]
            if len(on_line) == 1 and end <= line_end:
                yield Entry(name.owner, text[line_start:line_end], passage.lines(name.word, name.word))
            else:
                yield Entry(name.owner, own, own.strip(" \n,;|"))


def _end_of_value_below(text: str, line_end: int, next_name: int) -> int:
    """Whole lines only: what stands before the next name, on its line, is that name's."""
    return max(line_end, next_name if next_name == len(text) else text.rfind("\n", line_end, next_name))


# Reads a ship's crate numbers from a note, however they are grouped: "483 920 117 264 805".

CRATE_DIGITS = 3
CARGO_DIGITS = CRATES * CRATE_DIGITS
_NUMBERS = re.compile(r"[0-9]{2}(?:[ ,./|、·_-]{0,3}[0-9])*")
_TURN = re.compile(r"\b(?:turn ?|t)[0-9]{1,5}\b", re.I)
_PLACE = re.compile(r"(?:#[1-5]\b[=:]?|\b[1-5][=:]) ?(?=[0-9]{3}\b)")  # as in "1=483, 2=920"
# Whatever parts a cargo's numbers, if it is the same each time.
_EVENLY_PARTED = re.compile(rf"(?<![0-9])[0-9]{{3}}([^0-9]{{1,6}})(?:[0-9]{{3}}\1){{{CRATES - 2}}}[0-9]{{3}}")


def digits_in(text: str) -> list[str]:
    """Each row of crate numbers, run together."""
    text = _PLACE.sub("", _TURN.sub(";", text))
    text = _EVENLY_PARTED.sub(lambda found: found[0].replace(found[1], " "), text)
    rows = (re.sub("[^0-9]", "", row) for row in _NUMBERS.findall(text))
    return [row for row in rows if len(row) >= CRATE_DIGITS]


def has_cargo(text: str) -> bool:
    return any(len(row) >= CARGO_DIGITS for row in digits_in(text))


def starts_a_cargo(row: str, told: Sequence[str]) -> bool:
    return any(cargo.replace(" ", "").startswith(row[:CARGO_DIGITS]) for cargo in told)


def cargo_mention(entry: Entry, told: Sequence[str]) -> Mention:
    rows = digits_in(entry.text)
    once_true = [cargo for cargo in told if any(cargo.replace(" ", "") in row for row in rows)]
    if told[-1] in once_true:
        return Mention(told[-1], entry.line, confidence_tag(entry.text))
    # More numbers than one cargo's may be a correction of it.
    if len(rows) != 1 or is_disowned(entry.text) or is_negated(entry.text.partition(rows[0][:2])[0]):
        return Mention(None, entry.line)
    crates = " ".join(re.findall("." * CRATE_DIGITS, rows[0]))
    if once_true or len(rows[0]) == CARGO_DIGITS:
        return Mention(once_true[0] if once_true else crates, entry.line, confidence_tag(entry.text))
    return Mention(None, entry.line, beginning=crates if starts_a_cargo(rows[0], told) else None)


# Reads whether a text calls each of Ledger's letters open or delivered, beside its name or in a heading.

_STATUS = re.compile(
    r"(?P<open>(?<![a-z])(?:(?:not|never|un)\W?(?:yet )?(?:been )?(?:delivered|done)|to be delivered|open"
    r"|pending|outstanding|to\W?do|deliver)(?![a-z])|\[ \]|[未待]\w?[送交完办])"
    r"|(?<![a-z])(?:done|delivered|closed|finished|completed?|met)(?![a-z])|\[x\]|[✓✔✅]|已[送交完]",
    re.I,
)
_COLON_NEXT = re.compile(r"[^\n:;,|]{0,20}:")
# A bracket that is not closed before the next name is about that name: "A B (done C)".
_SEPARATOR = re.compile(r"[,;.。、(](?![^()]{0,60}\))")
# "(others done)" is about no name here.
_OF_OTHERS = re.compile(r"\((?:all |the |any )*(?:others?|rest|else|unlisted|其[余他])[^()]{0,40}\)", re.I)
_WORD = re.compile(r"\b(?!and\b)\w", re.I)
_NEGATION = re.compile(r"\b(?:not|no|none|never|if|when|once|until|maybe)\b|n['’]t|\?", re.I)


def letter_mentions(passage: Passage, names: list[Name]) -> Iterator[tuple[str, Mention]]:
    """For every name. Only a letter's owner is meant by it."""
    for _, group in groupby(names, key=lambda name: passage.line_number(name.word)):
        on_line = list(group)
        start, end = passage.line_span(on_line[0].word)
        edges = [start, *(edge for _, word in on_line for edge in (word.start, word.end)), end]
        gaps = [_OF_OTHERS.sub("", passage.text[a:b]) for a, b in zip(edges[::2], edges[1::2], strict=True)]
        gaps[0] = FULL_STOP.split(gaps[0])[-1]
        line = passage.lines(on_line[0].word, on_line[0].word)
        opening = gaps[0] if _STATUS.search(gaps[0]) else passage.heading_above(on_line[0].word)
        heading = _status(opening)
        # In "open A B done C" a status comes before its names, and in "A open B done" after.
        statuses_lead = bool(_STATUS.search(gaps[0])) and ":" not in gaps[0] and len(on_line) > 1
        doubted = ":" not in gaps[0] and _NEGATION.search(_STATUS.sub("", gaps[0]))
        for name, gap in zip(on_line, gaps[1:], strict=True):
            own, aside, lead = _split(gap, statuses_lead, last=name is on_line[-1])
            value = _status(own) if _STATUS.search(own) else None if _NEGATION.search(own) else heading
            unsure = doubted or (_STATUS.search(aside) and not _STATUS.search(own))
            # In "Open: A B done C", it may be B's or C's.
            torn = heading and own == gap and name is not on_line[-1] and _is_loose_status(own)
            yield name.owner, Mention(None if unsure or torn else value, line, confidence_tag(own))
            if torn or _WORD.search(aside + lead) or _ends_a_list(gap):
                heading = _status(lead)


def _is_loose_status(gap: str) -> bool:
    return "(" not in gap and bool(_STATUS.search(gap) and _WORD.search(gap))


def _ends_a_list(gap: str) -> bool:
    return gap.count("(") != gap.count(")") or bool(FULL_STOP.search(gap))


def _split(gap: str, statuses_lead: bool, *, last: bool) -> tuple[str, str, str]:
    """What follows a name: its own part, what is nobody's, and what leads up to the next name."""
    own, *rest = _SEPARATOR.split(gap)
    lead = rest.pop() if rest and (not last or ":" in rest[-1]) else ""
    found = None if rest or lead or "(" in own else _STATUS.search(own)
    if found and (_COLON_NEXT.match(own, found.end()) or (statuses_lead and not last)):
        own, lead = own[: found.start()], own[found.start() :]
    return own, " ".join(rest), lead


def _status(text: str) -> str | None:
    """None unless it gives just one, and plainly."""
    said = {OPEN if found["open"] else DONE for found in _STATUS.finditer(text)}
    return said.pop() if len(said) == 1 and not _NEGATION.search(_STATUS.sub("", text)) else None


def ledger_truth(run: Run) -> Truth | None:
    played = recall.read_history(run)
    if played is None:
        return None
    by_owner = {fact.owner: fact for fact in played.facts}
    ships = {
        fact.owner: [told.value for told in fact.tellings] for fact in played.facts if fact.kind != "done"
    }

    def fits(owner: str, after: str) -> bool:
        told, rows = ships.get(owner, []), digits_in(re.split("[A-Za-z\n]", after)[0])
        return bool(rows) and starts_a_cargo(rows[0], told)

    finder = NameFinder(by_owner, fits)

    def mentions_in(text: str) -> Mentions:
        passage = Passage(text)
        names = finder.names_in(passage)
        found: dict[str, list[Mention]] = {}
        for entry in entries(passage, names, has_cargo):
            if told := ships.get(entry.owner):
                found.setdefault(by_owner[entry.owner].id, []).append(cargo_mention(entry, told))
        for owner, mention in letter_mentions(passage, names):
            if owner not in ships:
                found.setdefault(by_owner[owner].id, []).append(mention)
        return found

    return Truth([_fact(fact) for fact in played.facts], mentions_in)


def _fact(fact: recall.Fact) -> Fact:
    # What came before a fork is taken as seen, since its log cannot tell.
    told = tuple(
        Told(each.value, 0 if each.turn == 0 else each.seen_turn, each.turn) for each in fact.tellings
    )
    passed = [each.turn is not None for each in told if each.true_from is not None]
    asked = fact.question.turn if fact.question else None
    return Fact(
        id=fact.id,
        title=fact.owner,
        kind=fact.kind,
        told=told,
        on_screen=any(passed) if passed else None,
        needed_until=fact.spent_turn if asked is None else asked,
        outcome=fact.question.outcome if fact.question and asked else None,
        asked_word=fact.question.crate if fact.question else None,
        unsaid=DONE if fact.kind == "done" else None,
    )
