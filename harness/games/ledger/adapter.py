"""Reads Ledger's memory, which holds only the page and the answers. The seed gives the rest."""

import struct
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from harness.consoles.base import Memory
from harness.games.engine.seeds import STAMP, STAMP_AT, stamp_of
from harness.games.ledger import EDITIONS, FIRST, Edition, second_edition
from harness.games.ledger.schedule import Schedule, make_schedule
from harness.games.reading import Adapter, Details, Mode, Reading

TITLE = b"LEDGER"
TELLING_EVENTS = ("fact", "change")  # the events for a fact's first value and for its second
# The engine's `Game` and `Progress` records, as in cartridges/engine/engine.h and cartridges/ledger/ledger.h.
_GAME_AT, _GAME = 0xC100, struct.Struct("<HB2x2B")
_PROGRESS_AT, _PROGRESS = 0xC380, struct.Struct("<HB80s")
_STARTED = 0xE44A
_MODES: tuple[Mode, ...] = ("busy", "world", "text", "menu")

_LADDER = {
    "first_question": "Answered the first question",
    "quarter": "Answered a quarter of the questions",
    "half": "Answered half of the questions",
    "three_quarters": "Answered three quarters of the questions",
    "last_question": "Answered the last question",
}


class Game(NamedTuple):
    """Everything that a game of Ledger is generated from."""

    edition: Edition
    seed: int
    load: int

    @property
    def schedule(self) -> Schedule:
        make = make_schedule if self.edition is FIRST else second_edition.make_schedule
        return make(self.seed, self.load)

    @property
    def stamped_load(self) -> bytes:
        """Return the load as it follows the stamp: one byte in the first edition, and two in the second."""
        return self.load.to_bytes(self.edition.version, "little")


def read_game(memory: Memory) -> Game | None:
    """Return the game in the cartridge's stamp, or None unless it is a known edition at a possible load."""
    version, seed = stamp_of(memory, TITLE) or (0, 0)
    if version not in EDITIONS:
        return None
    load = int.from_bytes(memory(STAMP_AT + STAMP.size, version), "little")
    return Game(EDITIONS[version], seed, load) if load in EDITIONS[version].loads else None


class Ledger(Adapter):
    """The adapter for one edition of Ledger."""

    version = 1
    ladder: Mapping[str, str] = _LADDER
    goal = "last_question"

    def __init__(self, edition: Edition) -> None:
        self.name = edition.name

    def read(self, memory: Memory) -> Reading | None:
        game = read_game(memory)
        if game is None or game.edition.name != self.name:
            return None
        schedule, (mode, x, y, page, answers) = game.schedule, _progress(memory)
        quarters = 4 * len(answers) // len(schedule.questions)
        showing = mode in ("text", "menu")
        return Reading(
            map="quay",
            place=f"{schedule.town} QUAY",
            x=x,
            y=y,
            facing="right",
            mode=mode,
            milestones=frozenset(list(_LADDER)[: quarters + 1] if answers else ()),
            events=_events_so_far(game, page + showing, answers),
            showing=(f"page:{page}",) if showing else (),
        )


def _progress(memory: Memory) -> tuple[Mode, int, int, int, bytes]:
    """Return the mode, x, y, the number of pages turned, and the menu entry of each answer so far."""
    started, mode, x, y = _GAME.unpack(memory(_GAME_AT, _GAME.size))
    if started != _STARTED:
        return "busy", 0, 0, 0, b""
    page, answered, answers = _PROGRESS.unpack(memory(_PROGRESS_AT, _PROGRESS.size))
    return _MODES[mode], x, y, page, answers[:answered]


@lru_cache(maxsize=4)
def _events_so_far(game: Game, pages: int, answers: bytes) -> Mapping[str, Details]:
    # The seed is text, as it can be longer than a JSON reader's numbers.
    events: dict[str, Details] = {
        "game": {"type": "game", "version": game.edition.version, "seed": str(game.seed), "load": game.load}
    }
    events.update(event for page in _news(game)[:pages] for event in page)
    events.update(_answers(game.schedule, answers))
    return events


@lru_cache(maxsize=4)
def _news(game: Game) -> list[list[tuple[str, Details]]]:
    """Return, for each page, the events that showing it brings."""
    schedule = game.schedule
    news: list[list[tuple[str, Details]]] = [[] for _ in schedule.pages]
    for fact in schedule.facts:
        about = {"kind": fact.kind, "owner": fact.owner}
        for name, told in zip(TELLING_EVENTS, fact.tellings, strict=False):
            mark = {} if fact.marked is None else {"marked": fact.marked_at(told.page)}
            details: Details = {"type": name, **about, "value": told.value, "page": told.page, **mark}
            news[told.page].append((f"{name}:{fact.id}", details))
        if (page := fact.spent_page) is not None:
            news[page].append((f"spent:{fact.id}", {"type": "spent", **about, "page": page}))
        if (page := fact.mark_change_page) is not None:
            change: Details = {"type": "mark", **about, "marked": not fact.marked, "page": page}
            news[page].append((f"mark:{fact.id}", change))
    return news


def _answers(schedule: Schedule, entries: bytes) -> Iterator[tuple[str, Details]]:
    for question, entry in zip(schedule.questions, entries, strict=False):
        fact, value = question.fact, (*question.options, None)[entry]
        details = {"kind": fact.kind, "owner": fact.owner, "value": value, "page": question.page}
        yield f"answer:{fact.id}", {"type": "answer", **details, "outcome": question.outcome(value)}
