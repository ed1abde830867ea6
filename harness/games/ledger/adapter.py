"""Reads Ledger's memory, which holds only the page and the answers. The seed gives the rest."""

import struct
from collections.abc import Iterator, Mapping
from functools import lru_cache

from harness.consoles.base import Memory
from harness.games.engine.seeds import STAMP, STAMP_AT, stamp_of
from harness.games.ledger import LOADS, VERSION
from harness.games.ledger.schedule import Schedule, make_schedule
from harness.games.reading import Adapter, Details, Mode, Reading

TITLE = b"LEDGER"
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


def read_seed_and_load(memory: Memory) -> tuple[int, int] | None:
    """Return the seed and the load, or None if this is another game or another version of Ledger."""
    stamp, load = stamp_of(memory, TITLE), stamped_load(memory)
    return (stamp[1], load) if stamp and stamp[0] == VERSION and load else None


def stamped_load(memory: Memory) -> int | None:
    """Return the load in the cartridge's stamp, or None if it is not a possible load."""
    load = memory(STAMP_AT + STAMP.size, 1)[0]
    return load if load in LOADS else None


class Ledger(Adapter):
    """The adapter for Ledger."""

    name = "ledger"
    version = 1
    ladder: Mapping[str, str] = _LADDER
    goal = "last_question"
    player_at = (64, 64)

    def read(self, memory: Memory) -> Reading | None:
        game = read_seed_and_load(memory)
        if game is None:
            return None
        schedule, (mode, x, y, page, answers) = make_schedule(*game), _progress(memory)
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
def _events_so_far(game: tuple[int, int], pages: int, answers: bytes) -> Mapping[str, Details]:
    schedule = make_schedule(*game)
    # The seed is text, as it can be longer than a JSON reader's numbers.
    events: dict[str, Details] = {
        "game": {"type": "game", "version": VERSION, "seed": str(game[0]), "load": game[1]}
    }
    events.update(event for page in _news(game)[:pages] for event in page)
    events.update(_answers(schedule, answers))
    return events


@lru_cache(maxsize=4)
def _news(game: tuple[int, int]) -> list[list[tuple[str, Details]]]:
    """Return, for each page, the events that showing it brings."""
    schedule = make_schedule(*game)
    news: list[list[tuple[str, Details]]] = [[] for _ in schedule.pages]
    for fact in schedule.facts:
        about = {"kind": fact.kind, "owner": fact.owner}
        for name, told in zip(("fact", "change"), fact.tellings, strict=False):
            news[told.page].append(
                (f"{name}:{fact.id}", {"type": name, **about, "value": told.value, "page": told.page})
            )
        if (page := fact.spent_page) is not None:
            news[page].append((f"spent:{fact.id}", {"type": "spent", **about, "page": page}))
    return news


def _answers(schedule: Schedule, entries: bytes) -> Iterator[tuple[str, Details]]:
    for question, entry in zip(schedule.questions, entries, strict=False):
        fact, value = question.fact, (*question.options, None)[entry]
        details = {"kind": fact.kind, "owner": fact.owner, "value": value, "page": question.page}
        yield f"answer:{fact.id}", {"type": "answer", **details, "outcome": question.outcome(value)}
