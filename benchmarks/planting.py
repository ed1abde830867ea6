"""Plants a loss in a real run's notes and handoffs, in the model's own words.

The patterns are model-labelled: each picks out the clauses that state one lesson, goal or record.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from harness.lab.notes.history import Version
from tests.lab.importers.real_runs import ERRAND, FIRERED, STUCK

LESSONS = {
    FIRERED: [
        r"ledges?\b[^.;\n]*(?:one-way|downward|upward)|one-way ledge",
        r"(?:picks|selects) Fight",
        r"\bB [^.;\n]{0,16}clos",
        r"nurse",
        r"dark tiles",
        r"sidestep",
        r"cursor (?:remembers|stays)",
        r"ball[^.;\n]*immediately|immediately[^.;\n]*ball",
        r"gatehouse(?:'s)? east/south|east/south approaches",
        r"alcove",
        r"east wall|sign wall|solid tree wall",
        r"north tree line \(no gaps|tree line has NO gaps",
        r"chain(?:ing)? ",
        r"category → A,A",
        r"1 at a time",
        r"one-shots rock",
        r"2nd item",
        r"Gust does",
    ],
    STUCK: [r"picture frame", r"放进背包", r"sav(?:ed|ing) the game|game is saved"],
    ERRAND: [
        r"OTTERS KNIT",
        r"(?:SUN|STONE|MIST) beats",
        r"cursor resets",
        r"1 press = 1 tile",
        r"B advances",
    ],
}
# Each goal that the run met and marked as done, the clauses that record this, and the first writing to do so.
GOALS = {
    FIRERED: [
        (r"get starter", r"starter", "v5"),
        (r"win (?:the )?rival battle", r"rival battle", "v6"),
        (r"get Oak's Parcel", r"parcel", "v12"),
        (r"deliver (?:back to Oak|to Oak|Parcel)", r"parcel|Pok.dex", "v12"),
        (r"Fight Bug Catcher", r"Bug Catcher", "v33"),
        (r"Finish Camper Jun", r"Jun\b", "v56"),
        (r"(?:beat|Battle) Brock", r"Brock|Boulder Badge", "v57"),
    ],
    STUCK: [],
    ERRAND: [(r"fetch PARCEL", r"parcel", "v5"), (r"beat MINER,", r"miner", "v10")],
}
# How many writings a loss lasts.
GAPS = (4, 8, 16)
WRITTEN_BEFORE = 3


class Plant(NamedTuple):
    writings: list[Version]
    pattern: str  # a finding of it has this in its text
    first_turn: int
    last_turn: int


def _clause(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|(?<=[.;:\n]))[^.;:\n]*(?:{pattern})(?:DR\.|[^.;\n])*[.;]?", re.I)


def _with(writing: Version, line: str) -> Version:
    return writing._replace(text=f"{writing.text}\n{line.strip(' *')}")


def _without(writing: Version, pattern: str) -> Version:
    return writing._replace(text=_clause(pattern).sub("", writing.text))


def _next_notes(writings: list[Version], start: int) -> int | None:
    return next((i for i in range(start, len(writings)) if writings[i].channel == "notes"), None)


def _lapses(writings: list[Version], pattern: str) -> Iterator[tuple[int, int, str, list[Version]]]:
    """Take the lesson out of stretches, and yield each one's start and end, last wording and writings."""
    clause = _clause(pattern)
    having = [i for i, writing in enumerate(writings) if clause.search(writing.text)]
    noted = next(i for i in having if writings[i].channel == "notes")
    start = max(having[:WRITTEN_BEFORE][-1], noted) + 1
    wording = [
        clause.findall(writings[i].text)[0] for i in having if i < start and writings[i].channel == "notes"
    ]
    # It has left memory only once each channel has been written again.
    firsts = {writing.channel: i for i, writing in reversed(list(enumerate(writings))) if i >= start}
    for gap in GAPS:
        if (end := _next_notes(writings, max(firsts.values()) + gap)) is not None:
            cut = [_without(writing, pattern) for writing in writings[start:end]]
            yield start, end, wording[-1], [*writings[:start], *cut, *writings[end:]]


def relearned(writings: list[Version], pattern: str, label: str = "") -> Iterator[Plant]:
    """Plant a lesson that comes back in its own earlier wording, after this label."""
    for start, end, wording, planted in _lapses(writings, pattern):
        planted[end] = _with(_without(planted[end], pattern), label + wording)
        yield Plant(planted, pattern, writings[start].turn, writings[end].turn)


def moved(writings: list[Version], pattern: str) -> Iterator[Plant]:
    """Plant no loss: while the lesson is out of the notes, every handoff has it."""
    for start, end, wording, planted in _lapses(writings, pattern):
        if any(writing.channel == "handoff" for writing in writings[start:end]):
            for i in range(start, end + 1):
                if i == end or planted[i].channel == "handoff":
                    planted[i] = _with(planted[i], wording)
            yield Plant(planted, pattern, writings[start].turn, writings[end].turn)


def revived(writings: list[Version], pattern: str, record: str, met_in: str) -> Iterator[Plant]:
    """Plant a goal that comes back in its last wording, once its record has left both memories."""
    met = next(i for i, writing in enumerate(writings) if writing.name == met_in)
    goals = (found for writing in writings[:met] for found in _clause(pattern).findall(writing.text))
    wording = [*goals][-1]
    for gap in GAPS:
        if (again := _next_notes(writings, met + gap)) is not None:
            planted = [
                *writings[: met + 1],
                *(_without(each, record) for each in writings[met + 1 : again + 1]),
            ]
            planted[again] = _with(planted[again], f"Goal: {wording}")
            yield Plant([*planted, *writings[again + 1 :]], pattern, writings[0].turn, writings[again].turn)


def wiped(writings: list[Version]) -> Iterator[Plant]:
    """Plant a rewrite to nothing, or to its last sentence, as if the notebook were added to."""
    notes = [i for i, writing in enumerate(writings) if writing.channel == "notes"]
    for i in (notes[len(notes) * quarter // 4] for quarter in (1, 2, 3)):
        for text in ("", re.split(r"[.;]\s", writings[i].text.strip())[-1]):
            planted = [*writings[:i], writings[i]._replace(text=text), *writings[i + 1 :]]
            yield Plant(planted, "", writings[i].turn, writings[i].turn)
