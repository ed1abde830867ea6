"""Ledger's memory as a reading. The game holds its place and the answers, and the seed gives the rest."""

import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from harness.consoles.base import Memory
from harness.games.engine.seeds import STAMP, STAMP_AT, stamp_of
from harness.games.ledger import LOADS, VERSION
from harness.games.ledger.schedule import Schedule, make_schedule
from harness.games.reading import Details, Ground, Mode, Reading, Tile

# The cartridge's stamp and the engine's `Progress` (cartridges/ledger/ledger.h), from memory.

TITLE = b"LEDGER"
_GAME_AT, _GAME = 0xC100, struct.Struct("<HB2x2B")
_PROGRESS_AT, _PROGRESS = 0xC380, struct.Struct("<HB80s")
_STARTED = 0xE44A
_MODES: tuple[Mode, ...] = ("busy", "world", "text", "menu")


@dataclass(frozen=True)
class Progress:
    mode: Mode = "busy"
    tile: Tile = (0, 0)
    page: int = 0  # how many have been turned
    answers: bytes = b""  # each one's entry in its menu

    @property
    def showing(self) -> bool:
        return self.mode in ("text", "menu")


def read_seed_and_load(memory: Memory) -> tuple[int, int] | None:
    """None if this is another game, or another version of this one."""
    stamp, load = stamp_of(memory, TITLE), stamped_load(memory)
    return (stamp[1], load) if stamp and stamp[0] == VERSION and load else None


def stamped_load(memory: Memory) -> int | None:
    load = memory(STAMP_AT + STAMP.size, 1)[0]
    return load if load in LOADS else None


def read_progress(memory: Memory) -> Progress:
    started, mode, x, y = _GAME.unpack(memory(_GAME_AT, _GAME.size))
    if started != _STARTED:
        return Progress()
    page, answered, answers = _PROGRESS.unpack(memory(_PROGRESS_AT, _PROGRESS.size))
    return Progress(_MODES[mode], (x, y), page, answers[:answered])


_LADDER = {
    "first_question": "Answered the first question",
    "quarter": "Answered a quarter of the questions",
    "half": "Answered half of the questions",
    "three_quarters": "Answered three quarters of the questions",
    "last_question": "Answered the last question",
}


class Ledger:
    name = "ledger"
    version = 1
    ladder: Mapping[str, str] = _LADDER
    goal = "last_question"
    player_at = (64, 64)

    def read(self, memory: Memory) -> Reading | None:
        game = read_seed_and_load(memory)
        if game is None:
            return None
        schedule, progress = make_schedule(*game), read_progress(memory)
        quarters = 4 * len(progress.answers) // len(schedule.questions)
        return Reading(
            map="quay",
            place=f"{schedule.town} QUAY",
            x=progress.tile[0],
            y=progress.tile[1],
            facing="right",
            mode=progress.mode,
            milestones=frozenset(list(_LADDER)[: quarters + 1] if progress.answers else ()),
            events=_events_so_far(game, progress.page + progress.showing, progress.answers),
            showing=(f"page:{progress.page}",) if progress.showing else (),
        )

    def terrain(self, memory: Memory) -> Mapping[Tile, Ground] | None:
        return None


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
    """By page."""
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
