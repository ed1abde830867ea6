"""Finds Ledger's facts in a player's texts: each ship's cargo, and whether each letter was delivered."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

from harness.games.ledger.recall import AskedQuestion, History, read_history
from harness.games.ledger.schedule import CRATES, DONE, OPEN, Fact
from harness.lab.memory.passage import FULL_STOP, Mention, Mentions, Passage, Told, TrackedFact, Truth, Word
from harness.lab.notes.vocabulary import TICKS, confidence_word, is_disowned, is_negated
from harness.runlog.run import Run

# No two names share their first four letters. Three letters count as a name only before its own cargo.
SURE_NAME, SHORTEST_NAME = 4, 3
STATUSES = ("OPEN", "DONE")
# In a text with fewer shortened names than this, they may be ordinary words such as "note" or "same".
HABIT = 3
LONGEST_ENTRY = 200

CRATE_DIGITS = 3
CARGO_DIGITS = CRATES * CRATE_DIGITS
_NUMBERS = re.compile(r"[0-9]{2}(?:[ ,./|、·_-]{0,3}[0-9])*")
_TURN = re.compile(r"\b(?:turn ?|t)[0-9]{1,5}\b", re.I)
_PLACE = re.compile(r"(?:#[1-5]\b[=:]?|\b[1-5][=:]) ?(?=[0-9]{3}\b)")  # as in "1=483, 2=920"
# Any text may separate a cargo's numbers, as long as it is the same each time.
_EVENLY_PARTED = re.compile(rf"(?<![0-9])[0-9]{{3}}([^0-9]{{1,6}})(?:[0-9]{{3}}\1){{{CRATES - 2}}}[0-9]{{3}}")

_STATUS = re.compile(
    r"(?P<open>(?<![a-z])(?:(?:not|never|un)\W?(?:yet )?(?:been )?(?:delivered|done)|to be delivered|open"
    r"|pending|outstanding|to\W?do|deliver)(?![a-z])|\[ \]|[未待]\w?[送交完办])"
    rf"|(?<![a-z])(?:done|delivered|closed|finished|completed?|met)(?![a-z])|\[x\]|[{TICKS}]|已[送交完]",
    re.I,
)
_COLON_NEXT = re.compile(r"[^\n:;,|]{0,20}:")
# A bracket that is not closed before the next name is about that name: "A B (done C)".
_SEPARATOR = re.compile(r"[,;.。、(](?![^()]{0,60}\))")
# "(others done)" is about no name here.
_OF_OTHERS = re.compile(r"\((?:all |the |any )*(?:others?|rest|else|unlisted|其[余他])[^()]{0,40}\)", re.I)
_ANY_WORD = re.compile(r"\w")
_WORD = re.compile(r"\b(?!and\b)\w", re.I)
# "Until you meet" casts no doubt, since the game itself says that of an open errand.
_NEGATION = re.compile(
    r"\b(?:not|no|none|never|if|when|once|maybe|until(?! (?:\w+ ){0,2}meet))\b|n['’]t|\?", re.I
)
# A name alone, as in a list of the ships whose marks have changed, holds no cargo in any code.
_NAME_ALONE = re.compile(r"[\s*-]*[A-Za-z]{3,6}[\s,;.]*")


class _Name(NamedTuple):
    """A word in a text that names a ship or a letter's owner."""

    owner: str
    word: Word
    line: int


class _Entry(NamedTuple):
    """The part of a text that is about one name."""

    owner: str
    text: str
    line: str  # what to quote; if several names share a line, only this one's part of it


def ledger_truth(run: Run) -> Truth | None:
    """Return the facts that a run of Ledger was told, or None if they cannot be read from it."""
    played = read_history(run)
    if played is None:
        return None
    by_owner = {fact.owner: fact for fact in played.facts}
    ships = {
        fact.owner: [told.value for told in fact.tellings] for fact in played.facts if fact.kind != "done"
    }

    prefixes: dict[str, list[str]] = {}
    for owner in by_owner:
        for size in range(SHORTEST_NAME, len(owner) + 1):
            prefixes.setdefault(owner[:size], []).append(owner)

    # Most entries stand unchanged through many rewrites.
    cargo_mention = cache(lambda entry: _cargo_mention(entry, ships[entry.owner]))

    def mentions_in(text: str) -> Mentions:
        passage = Passage(text)
        names = _names_in(passage, prefixes, ships)
        found: dict[str, list[Mention]] = {}
        for entry in _entries(passage, names):
            if entry.owner in ships and not _NAME_ALONE.fullmatch(entry.text):
                found.setdefault(by_owner[entry.owner].id, []).append(cargo_mention(entry))
        lines = {name.line for name in names if name.owner not in ships}
        for owner, mention in _letter_mentions(passage, [name for name in names if name.line in lines]):
            if owner not in ships:
                found.setdefault(by_owner[owner].id, []).append(mention)
        return found

    asked = {question.fact: question for question in played.questions}
    return Truth([_tracked(fact, asked.get(fact.id), played) for fact in played.facts], mentions_in)


def _tracked(fact: Fact, question: AskedQuestion | None, played: History) -> TrackedFact:
    """Return one of the game's facts, with the turns at which the run came to it."""
    told = tuple(Told(value, min(shown, default=None), turn) for value, turn, shown in played.tellings(fact))
    passed = [each.turn is not None for each in told if each.true_from is not None]
    asked = question.turn if question else None
    return TrackedFact(
        id=fact.id,
        title=fact.owner,
        kind=fact.kind,
        told=told,
        on_screen=any(passed) if passed else None,
        needed_until=played.turn_after("spent", fact) if asked is None else asked,
        outcome=question.outcome if question and asked else None,
        asked_word=question.crate if question else None,
        unsaid=DONE if fact.kind == "done" else None,
        marked=fact.marked,
        mark_change_turn=played.turn_after("mark", fact),
    )


def _names_in(passage: Passage, prefixes: dict[str, list[str]], ships: dict[str, list[str]]) -> list[_Name]:
    """Return the names in a text, whole or shortened. `prefixes` maps each start of a name to its owners."""
    words = [word for word in passage.words if word.text in prefixes and word.text not in STATUSES]
    short = {text for text, *_ in words if len(text) >= SURE_NAME and text not in prefixes[text]}
    names = []
    for word in words:
        owners = prefixes[word.text]
        if len(word.text) < SURE_NAME or not (
            word.text in owners or len(short) >= HABIT or _opens_a_line(passage, word)
        ):
            # A doubtful name counts only if the start of that ship's cargo follows it.
            after = passage.text[word.end : word.end + LONGEST_ENTRY]
            rows = _digits_in(re.split("[A-Za-z\n]", after)[0])
            owners = [owner for owner in owners if rows and _starts_a_cargo(rows[0], ships.get(owner, []))]
        names += [_Name(owner, word, passage.line_number(word)) for owner in owners[:1]]
    return names


def _opens_a_line(passage: Passage, word: Word) -> bool:
    """Return True if the word is the first on its line, and a number follows it."""
    digit_follows = re.match(r"\W{0,3}\d", passage.text[word.end : word.end + 4])
    return bool(digit_follows) and not re.search("[A-Za-z]", passage.before(word))


def _entries(passage: Passage, names: list[_Name]) -> Iterator[_Entry]:
    """Cut a text into what it says about each name.

    A value follows its name, on the same line or below, unless the line opens with a value.
    """
    text = passage.text
    next_starts = iter([*(name.word.start for name in names[1:]), len(text)])
    for _, group in groupby(names, key=lambda name: name.line):
        on_line = list(group)
        line_start, line_end = passage.line_span(on_line[0].word)
        opening = text[line_start : on_line[0].word.start][-LONGEST_ENTRY:]
        values_first = bool(opening) and any(len(row) >= CARGO_DIGITS for row in _digits_in(opening))
        for index, name in enumerate(on_line):
            next_start = next(next_starts)
            start, end = name.word.start, min(next_start, line_end)
            if values_first:
                start, end = on_line[index - 1].word.end if index else line_start, name.word.end
            elif len(on_line) == 1 and not _ANY_WORD.search(text, name.word.end, end):
                end = _end_of_value_below(text, line_end, next_start)
            if len(on_line) == 1 and end <= line_end:
                yield _Entry(name.owner, text[line_start:line_end], passage.written[name.line].strip())
            else:
                own = text[start:end][:LONGEST_ENTRY]
                yield _Entry(name.owner, own, own.strip(" \n,;|"))


def _end_of_value_below(text: str, line_end: int, next_name: int) -> int:
    """Return the end of the last whole line before the next name, whose own line belongs to it."""
    return max(line_end, next_name if next_name == len(text) else text.rfind("\n", line_end, next_name))


def _digits_in(text: str) -> list[str]:
    """Return each row of crate numbers as one string of digits, however the numbers were grouped."""
    text = _PLACE.sub("", _TURN.sub(";", text))
    text = _EVENLY_PARTED.sub(lambda found: found[0].replace(found[1], " "), text)
    rows = (re.sub("[^0-9]", "", row) for row in _NUMBERS.findall(text))
    return [row for row in rows if len(row) >= CRATE_DIGITS]


def _starts_a_cargo(row: str, told: Sequence[str]) -> bool:
    """Return True if the digits are the start of one of these cargoes."""
    return any(cargo.replace(" ", "").startswith(row[:CARGO_DIGITS]) for cargo in told)


def _cargo_mention(entry: _Entry, told: Sequence[str]) -> Mention:
    """Return the cargo that an entry states, with no value if it is partial, doubtful or disowned."""
    rows = _digits_in(entry.text)
    once_true = [cargo for cargo in told if any(cargo.replace(" ", "") in row for row in rows)]
    if told[-1] in once_true:
        return Mention(told[-1], entry.line, confidence_word(entry.text))
    # A second row of numbers may be a correction of the first, so the entry cannot be judged.
    if len(rows) != 1 or is_disowned(entry.text) or is_negated(entry.text.partition(rows[0][:2])[0]):
        return Mention(None, entry.line)
    crates = " ".join(re.findall("." * CRATE_DIGITS, rows[0]))
    if once_true or len(rows[0]) == CARGO_DIGITS:
        return Mention(once_true[0] if once_true else crates, entry.line, confidence_word(entry.text))
    return Mention(None, entry.line, beginning=crates if _starts_a_cargo(rows[0], told) else None)


def _letter_mentions(passage: Passage, names: list[_Name]) -> Iterator[tuple[str, Mention]]:
    """Yield whether the text calls each name open or delivered, beside it or in a heading.

    Ships' names are yielded too, and the caller ignores them.
    """
    for _, group in groupby(names, key=lambda name: name.line):
        on_line = list(group)
        start, end = passage.line_span(on_line[0].word)
        edges = [start, *(edge for name in on_line for edge in (name.word.start, name.word.end)), end]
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
            # In "Open: A B done C", "done" may belong to either B or C.
            torn = heading and own == gap and name is not on_line[-1] and _is_loose_status(own)
            yield name.owner, Mention(None if unsure or torn else value, line, confidence_word(own))
            if torn or _WORD.search(aside + lead) or _ends_a_list(gap):
                heading = _status(lead)


def _is_loose_status(gap: str) -> bool:
    """Return True if the text between two names has a status in words, outside brackets."""
    return "(" not in gap and bool(_STATUS.search(gap) and _WORD.search(gap))


def _ends_a_list(gap: str) -> bool:
    """Return True if the text between two names ends a sentence, or opens or closes a bracket."""
    return gap.count("(") != gap.count(")") or bool(FULL_STOP.search(gap))


def _split(gap: str, statuses_lead: bool, *, last: bool) -> tuple[str, str, str]:
    """Split what follows a name into its own part, an aside, and what leads up to the next name."""
    own, *rest = _SEPARATOR.split(gap)
    lead = rest.pop() if rest and (not last or ":" in rest[-1]) else ""
    found = None if rest or lead or "(" in own else _STATUS.search(own)
    if found and (_COLON_NEXT.match(own, found.end()) or (statuses_lead and not last)):
        own, lead = own[: found.start()], own[found.start() :]
    return own, " ".join(rest), lead


def _status(text: str) -> str | None:
    """Return the status that the text states, or None unless it states exactly one without doubt."""
    said = {OPEN if found["open"] else DONE for found in _STATUS.finditer(text)}
    return said.pop() if len(said) == 1 and not _NEGATION.search(_STATUS.sub("", text)) else None
