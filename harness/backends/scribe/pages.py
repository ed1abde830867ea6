"""What the scribe makes of a screenshot."""

import re
from dataclasses import dataclass

from PIL.Image import Image

from harness.games.engine.screen import cursor_row, text_on
from harness.games.ledger.pages import DONT_KNOW, ERRAND_OPTIONS, HEADINGS, KEYS_PROMPT, ORDINALS
from harness.games.ledger.schedule import DONE, OPEN

_TOP = 3  # rows of quay above a page
_NAME = r"\b[A-Z]{6}\b"
_TOPICS = {heading[0]: topic for topic, heading in HEADINGS.items()}
_ERRAND_STATES = {words: state for state, words in ERRAND_OPTIONS.items()}


@dataclass(frozen=True)
class Notice:
    keys: list[str]  # that go on from here
    told: tuple[tuple[str, str], ...] = ()  # owners and their values
    spent: tuple[str, ...] = ()


@dataclass(frozen=True)
class Menu:
    owner: str
    options: list[str]  # "I don't know" follows them
    cursor: int  # -1 above the first
    place: int  # of the crate that is asked for, from 0


def read_page(screen: Image) -> Notice | Menu:
    rows = [row.strip() for row in text_on(screen)[_TOP:]]
    body = [row for row in rows[2:-2] if row]
    if DONT_KNOW in body:
        options = [_ERRAND_STATES.get(entry, entry) for entry in body[1:-1]]
        cursor, ordinal = ((cursor_row(screen) or 0) - _TOP - 2) // 2 - 1, rows[0].split()[-1]
        place = ORDINALS.index(ordinal) if ordinal in ORDINALS else 0
        return Menu(re.findall(_NAME, rows[1])[0], options, cursor, place)
    if rows[-2] != KEYS_PROMPT:
        asked = re.search(r"(?i)press +(start|right)", " ".join(rows))
        return Notice([asked[1].lower() if asked else "wait"])
    keys, owners = rows[-1].lower().split(", "), re.findall(_NAME, " ".join(body))
    match _TOPICS.get(rows[0]):
        case "sailed":
            return Notice(keys, spent=tuple(owners))
        case "errand":
            return Notice(keys, told=((owners[0], OPEN),))
        case "delivered":
            return Notice(keys, told=((owners[0], DONE),))
        case "arrived" | "rumour" | "changed" | "inspected":
            return Notice(keys, told=tuple(zip(owners, body[1::2], strict=True)))
    return Notice(keys)
