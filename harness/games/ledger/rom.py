"""Builds Ledger's cartridge: the engine, the quay, the title screen, and the words on every page."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from itertools import permutations
from pathlib import Path

from harness.games.engine import art
from harness.games.engine.art import Figure, title_bank
from harness.games.engine.drawing import Canvas, polygon
from harness.games.engine.rom import BANK, PERSON, WORLD, Area, WorldBank, pack_cartridge
from harness.games.engine.seeds import Dice
from harness.games.ledger import Edition
from harness.games.ledger.adapter import TITLE, Game
from harness.games.ledger.schedule import DONE, OPEN, Page, Question, Schedule, Topic

# Palettes, as in cartridges/ledger/pages.c. They take the places of some that Errand's towns have.
SAND, BAND, NAME, PAPER = art.EARTH, art.PUBLIC_ROOF, art.BLOOM, art.PAGE
TITLE_COLOURS = [f"ffffff {sail} a86830 203858" for sail in ("f88868", "80c0f8", "ffd860")]
_HOSTS = {
    "POST": Figure.GUARD,
    "INN": Figure.WOMAN,
    "NETS": Figure.MAN,
    "BAKER": Figure.WOMAN,
    "ROPES": Figure.ELDER,
    "STORE": Figure.MAN,
}
_FIRST_DOOR, _SPACING, _QUAY = 10, 6, 4
_RIPPLES = "  ../ .  ./////////         ../        .  ."

# The words on the pages. Each page explains itself, since its reader may remember no other.
COLUMNS, BODY_ROWS = 20, 11
KEYS_PROMPT = "To go on, press"
DONT_KNOW = "I don't know"
ORDINALS = ("1st", "2nd", "3rd", "4th", "5th")
REWARD = 3  # as in cartridges/ledger/pages.c
ERRAND_OPTIONS = {OPEN: "Still open", DONE: "Already done"}
MARKS = {True: "asked often", False: "asked rarely"}
HEADINGS: dict[Topic, tuple[str, str]] = {
    "arrived": ("NEW IN PORT. Keep", "the crates in order:"),
    "rumour": ("A SAILOR swears that", "new ships brought:"),
    "changed": ("NEW CRATES. These", "ships now carry:"),
    "inspected": ("THE SAILOR WAS WRONG", "You look, and find:"),
    "sailed": ("SAILED. Nobody will", "ask about these:"),
    "errand": ("A NEW ERRAND", ""),
    "delivered": ("AN ERRAND IS DONE", ""),
    "raised": ("IN DEMAND. These are", "now asked often:"),
    "lowered": ("OUT OF FAVOUR. These", "are now asked rarely"),
    "chatter": ("A PASSER-BY stops", "for a chat:"),
}
# Each has LEFT, which neither walking nor a menu uses, so no presses meant for those can turn a page.
_CODES = [code for code in permutations(("UP", "DOWN", "LEFT", "RIGHT"), 3) if "LEFT" in code]

ENGINE = Path(__file__).with_name("engine.bin")
_KEYS = {"RIGHT": 1, "LEFT": 2, "UP": 4, "DOWN": 8}


def _colours(dice: Dice) -> bytes:
    town = art.outdoors("b0e080 70c050 309040 184028", *[dice.pick(art.ROOFS)] * 2)
    town[art.WATER] = "ffffff 68b0f0 a86830 203858"
    town[SAND] = "b0e080 f0e0a8 b88850 301808"
    town[BAND] = "b8d8f8 b8d8f8 b8d8f8 101838"
    town[NAME] = "ffffff ffffff ffffff b02818"
    return art.pack(town)


def _ship(canvas: Canvas, sail: int) -> Canvas:
    deck = canvas.height - 13
    canvas.solid(polygon((25, 1), (41, deck - 3), (25, deck - 3)), sail)
    canvas.solid(polygon((21, 5), (21, deck - 3), (8, deck - 3)), sail).bar(23, 0, 1, deck, 3)
    canvas.solid(polygon((2, deck), (45, deck), (38, deck + 9), (8, deck + 9)), 2)
    return canvas.repeat("../..", 7, 8, (12, deck + 3, 26, 2))


def _water(width: int, height: int) -> Canvas:
    return Canvas(width, height, 1).repeat(_RIPPLES, 16, 16, (1, 3, width, height))


@cache
def _quay() -> tuple[Area, dict[int, Figure]]:
    """Return the map of the quay, and the people who wait on it by their columns."""
    hosts = {_FIRST_DOOR + _SPACING * index: figure for index, figure in enumerate(_HOSTS.values())}
    width = max(hosts) + 6
    area = Area.filled("quay", art.Theme.SCENE, width, 9, art.block(_water(16, 16), art.WATER))
    area.paint(art.TREE, (0, 0), (width - 1, 2))
    area.paint(art.GRASS, (0, 3), (width - 1, 3))
    area.paint(art.ROAD, (0, _QUAY), (width - 1, _QUAY))
    planks = Canvas(colour=1).panel(-1, 0, 18, 10, 2).bar(7, 1, 1, 8, 3).panel(1, 6, 5, 9, 2)
    area.paint(art.block(planks, art.WATER), (0, _QUAY + 1), (width - 1, _QUAY + 1))
    ship = art.piece(_ship(_water(48, 32), sail=0), art.WATER, art.WATER)
    for door, label in {_FIRST_DOOR - _SPACING: "HOME", **dict(zip(hosts, _HOSTS, strict=True))}.items():
        area.place(art.building(label, art.ROOF), door - 2, 1)
        area.place(ship, door - door // _SPACING % 3 - 1, _QUAY + 2)
    area.fringe_roads()
    return area, hosts


@dataclass(frozen=True)
class Text:
    """The words on one page."""

    heading: tuple[str, str]
    body: list[str]
    footer: tuple[str, str]
    keys: tuple[str, ...] = ()  # that turn the page, unless it has a menu


ENDING = Text(
    ("THE END", ""),
    ["", " The ledger is shut.", "", " Your pay, in coins:"],
    ("Thank you, clerk!", ""),
)


def page_texts(schedule: Schedule) -> Iterator[Text]:
    """Yield the words of every page in the schedule."""
    dice = Dice(schedule.seed, f"ledger/{schedule.load}/keys")
    keys: tuple[str, ...] = ()
    for number, page in enumerate(schedule.pages):
        if page.question:
            yield _question(page.question)
            continue
        # Pressing the last page's keys again must not turn this page.
        keys = dice.pick([code for code in _CODES if " ".join(code) not in " ".join(keys * 2)])
        footer = (KEYS_PROMPT, ", ".join(keys))
        heading = HEADINGS.get(page.topic, (f"WELCOME TO {schedule.town}", ""))
        if page.topic in ("errand", "delivered") and page.news[0][0].marked:
            heading = (heading[0], f"It is {MARKS[True]}.")
        yield Text(heading, _body(page, number), footer, keys)


def _fine(question: Question) -> int:
    """Return the coins that a wrong answer loses, set so that a blind guess is worth nothing."""
    return REWARD // (len(question.options) - 1)


def _question(question: Question) -> Text:
    owner = question.fact.owner
    if crate := question.fact.crate:
        heading = (f"What is the {ORDINALS[crate - 1]}", f"crate of {owner} now?")
    else:
        heading = ("Is your errand to", f"{owner} still open?")
    menu = [*(ERRAND_OPTIONS.get(option, option) for option in question.options), DONT_KNOW]
    entries = [row for entry in menu for row in ("", f" {entry}")]
    stakes = (f"Right earns {REWARD}, wrong", f"loses {_fine(question)}, unsure 0.")
    return Text(heading, [" Pick: DOWN, then A", *entries], stakes)


def _body(page: Page, number: int) -> list[str]:
    owners = [fact.owner for fact, _ in page.news]
    match page.topic:
        case "welcome" | "chatter":
            return _prose(page.remark)
        case "errand":
            return _prose(f"You are given a letter for {owners[0]}. The errand is open until you two meet.")
        case "delivered":
            return _prose(f"You meet {owners[0]} and hand over the letter.")
        case "sailed" | "raised" | "lowered":
            return [
                row
                for at in range(0, len(owners), 2)
                for row in ("", "  " + "    ".join(owners[at : at + 2]))
            ]
    rows: list[str] = []
    for fact, value in page.news:
        if (marked := fact.marked_at(number)) is None:
            rows += ["", f" {fact.owner}", f" {value}"]
        else:  # the second edition's five ships leave no room for a row between them
            rows += [f"{fact.owner}: {MARKS[marked]}", f" {value}"]
    return rows


def _prose(text: str) -> list[str]:
    return [row for line in textwrap.wrap(text, COLUMNS - 2) for row in ("", f" {line}")]


class _Op(IntEnum):
    """An instruction that cartridges/ledger/pages.c runs."""

    WALK, NEXT_BANK, NOTICE, QUESTION, ENDING = range(5)


def build_rom(seed: int, load: int, edition: Edition) -> bytes:
    """Return an edition's cartridge for this seed and load."""
    game = Game(edition, seed, load)
    schedule = game.schedule
    dice, world = Dice(schedule.seed, "ledger/looks"), WorldBank()
    area, hosts = _quay()
    people = b"".join(PERSON.pack(x, 0, figure, dice.between(1, 7), *bytes(5)) for x, figure in hosts.items())
    areas = world.store(world.area_record(area, schedule.town, b"", people))
    WORLD.pack_into(world.data, 0, areas, world.block_table(), world.store(_colours(dice)), *bytes(20))
    caption = f"Port of {schedule.town}"
    ship = b"".join(_ship(Canvas(48, 48), sail=1).tiles())
    title = title_bank(list(world.tiles), TITLE.decode(), caption, [ship] * 3, TITLE_COLOURS)
    banks = (ENGINE.read_bytes(), bytes(world.data), title, *_page_banks(schedule))
    return pack_cartridge(
        banks, edition.title.upper().encode(), edition.version, schedule.seed, game.stamped_load
    )


def _page_banks(schedule: Schedule) -> list[bytes]:
    records = [
        bytes([_Op.WALK] if number in schedule.stops[1:] else []) + _record(page, text)
        for number, (page, text) in enumerate(zip(schedule.pages, page_texts(schedule), strict=True))
    ]
    banks = [b""]
    for record in (*records, bytes([_Op.ENDING]) + _rows(ENDING)):
        if len(banks[-1]) + len(record) >= BANK:
            banks[-1:] = banks[-1] + bytes([_Op.NEXT_BANK]), b""
        banks[-1] += record
    return banks


def _record(page: Page, text: Text) -> bytes:
    if question := page.question:
        menu = (len(question.options) + 1, question.options.index(question.truth), _fine(question))
        return bytes([_Op.QUESTION, *menu]) + _rows(text)
    return bytes([_Op.NOTICE, *(_KEYS[key] for key in text.keys)]) + _rows(text, page)


def _is_names(row: str, owners: set[str]) -> bool:
    """Return True if a row gives the names of ships, and is not prose."""
    return row.partition(":")[0] in owners or (row.isupper() and not owners.isdisjoint(row.split()))


def _rows(text: Text, page: Page | None = None) -> bytes:
    owners = {fact.owner for fact, _ in page.news} if page else set()
    body = text.body + [""] * (BODY_ROWS - len(text.body))
    rows = [
        *((BAND, row) for row in text.heading),
        *((NAME if _is_names(row, owners) else PAPER, row) for row in body),
        *((SAND, row) for row in text.footer),
    ]
    if len(body) > BODY_ROWS or any(len(row) > COLUMNS for _, row in rows):
        raise ValueError(f"This does not fit on a page: {text}")
    return b"".join(bytes([palette]) + row.encode("ascii") + b"\0" for palette, row in rows)
