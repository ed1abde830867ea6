"""Packs a schedule into a cartridge: the engine, the quay, the title, and then the banks of pages."""

from enum import IntEnum
from pathlib import Path

from harness.games.engine.art.title import title_bank
from harness.games.engine.dice import Dice
from harness.games.engine.packing import BANK, PERSON, WORLD, WorldBank, pack_cartridge
from harness.games.ledger import VERSION, harbour
from harness.games.ledger.pages import BODY_ROWS, COLUMNS, ENDING, Text, fine, page_texts
from harness.games.ledger.schedule import Page, Schedule
from harness.games.ledger.state import TITLE

ENGINE = Path(__file__).with_name("engine.bin")
_KEYS = {"RIGHT": 1, "LEFT": 2, "UP": 4, "DOWN": 8}


class _Op(IntEnum):
    """As in cartridges/ledger/pages.c."""

    WALK, NEXT_BANK, NOTICE, QUESTION, ENDING = range(5)


def pack_rom(schedule: Schedule) -> bytes:
    dice, world = Dice(schedule.seed, "ledger/looks"), WorldBank()
    area, hosts = harbour.quay()
    people = b"".join(PERSON.pack(x, 0, figure, dice.between(1, 7), *bytes(5)) for x, figure in hosts.items())
    areas = world.store(world.area_record(area, schedule.town, b"", people))
    WORLD.pack_into(world.data, 0, areas, world.block_table(), world.store(harbour.colours(dice)), *bytes(20))
    caption = f"Port of {schedule.town}"
    title = title_bank(
        list(world.tiles), TITLE.decode(), caption, harbour.title_pictures(), harbour.TITLE_COLOURS
    )
    banks = (ENGINE.read_bytes(), bytes(world.data), title, *_page_banks(schedule))
    return pack_cartridge(banks, TITLE, VERSION, schedule.seed, bytes([schedule.load]))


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
        menu = (len(question.options) + 1, question.options.index(question.truth), fine(question))
        return bytes([_Op.QUESTION, *menu]) + _rows(text)
    return bytes([_Op.NOTICE, *(_KEYS[key] for key in text.keys)]) + _rows(text, page)


def _rows(text: Text, page: Page | None = None) -> bytes:
    owners = {fact.owner for fact, _ in page.news} if page else set()
    body = text.body + [""] * (BODY_ROWS - len(text.body))
    rows = [
        *((harbour.BAND, row) for row in text.heading),
        *(
            (harbour.NAME if owners & set(row.split()) and row.isupper() else harbour.PAPER, row)
            for row in body
        ),
        *((harbour.SAND, row) for row in text.footer),
    ]
    if len(body) > BODY_ROWS or any(len(row) > COLUMNS for _, row in rows):
        raise ValueError(f"This does not fit on a page: {text}")
    return b"".join(bytes([palette]) + row.encode("ascii") + b"\0" for palette, row in rows)
