"""A keyless player of Ledger that reads the screen and is bound by the protocol. It is not a model."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Annotated

from PIL.Image import Image
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from harness.backends.base import Setup, notebook_in, tool_call
from harness.errors import BadInput
from harness.games.engine.rom import Dice, as_memory, cursor_row, text_on
from harness.games.ledger.adapter import read_seed_and_load
from harness.games.ledger.rom import DONT_KNOW, ERRAND_OPTIONS, HEADINGS, KEYS_PROMPT, ORDINALS
from harness.games.ledger.schedule import DONE, OPEN
from harness.loop import Reply, Request, count_tokens
from harness.userfiles import plain_key

if TYPE_CHECKING:
    from harness.backends.base import Backend


def make(setup: Setup) -> Backend:

    return Scribe(setup)


# What the scribe makes of a screenshot.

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


# The scribe keeps a fact a line, the oldest first, and has no memory but what each request holds.
#
# The notebook takes as many lines as fit. The rest are repeated in each reply, and so last until the
# conversation is cleared, when the handoff takes as many as fit in turn.

_LINE = re.compile(r"^(?:[A-Z]{6} )?(?:\d{3}(?: \d{3}){4}|open|done)$", re.MULTILINE)
_NOTHING = "Nothing more to keep."
_RECEIPT = {"cost_usd": 0.0, "model": "scribe"}


class Habits(BaseModel):
    """The config's `params`."""

    model_config = ConfigDict(extra="forbid")
    stubborn: bool = False  # keeps the first value that it heard
    # The share of lines that each rewrite drops. Read as text, so that `true` is not taken for 1.
    careless: Annotated[float, BeforeValidator(str), Field(ge=0, le=1)] = 0
    owners: bool = True  # or it keeps values alone, and picks the oldest that is offered


class Scribe:
    def __init__(self, setup: Setup) -> None:
        if read_seed_and_load(as_memory(setup.cartridge.data)) is None:
            raise BadInput(f"The scribe plays only Ledger, not {setup.cartridge.name}. Add --rom ledger.")
        try:
            self._habits = Habits.model_validate(
                {plain_key(key): value for key, value in setup.config.params.items()}
            )
        except ValidationError as error:
            raise BadInput(
                f"The scribe cannot use params.{error.errors()[0]['loc'][0]}. "
                "It takes stubborn and owners, each true or false, and careless, a share from 0 to 1."
            ) from None
        self._seed, self._turns_before = setup.config.seed, setup.turns_before

    def reply(self, request: Request) -> Reply:
        if request.purpose == "handoff":
            kept = _fitting(_carried(request), _room("handoff", request))
            return Reply(text="\n".join(kept) or _NOTHING, receipt=dict(_RECEIPT))
        image = next(part for part in request.messages[-1]["content"] if part["type"] == "image")
        page = read_page(request.picture(image | {"scale": 1}))
        notebook = _LINE.findall(notebook_in(request))
        lines = notebook + _carried(request)
        buttons, lines = (
            self._answer(page, lines) if isinstance(page, Menu) else (page.keys, self._note(page, lines))
        )
        calls = []
        if any(tool["name"] == "update_notes" for tool in request.tools):
            kept = _fitting(lines, _room("notebook", request))
            lines = lines[len(kept) :]
            if kept != notebook:
                calls.append(
                    tool_call(request, "update_notes", notes="\n".join(self._copied(kept, request.turn)))
                )
        calls.append(tool_call(request, "press_buttons", buttons=buttons))
        return Reply(text="\n".join(lines) or _NOTHING, calls=calls, receipt=dict(_RECEIPT))

    def _note(self, page: Notice, lines: list[str]) -> list[str]:
        if not self._habits.owners:
            return list(dict.fromkeys([*lines, *(value for _, value in page.told)]))
        values = _by_owner(lines)
        for owner, value in page.told:
            values[owner] = values.get(owner, value) if self._habits.stubborn else value
        return [f"{owner} {value}" for owner, value in values.items() if owner not in page.spent]

    def _answer(self, menu: Menu, lines: list[str]) -> tuple[list[str], list[str]]:
        """The buttons, and the lines that are still needed."""
        values = [_by_owner(lines).get(menu.owner, "")] if self._habits.owners else lines
        known = [part for value in values for part in value.split()[menu.place : menu.place + 1]]
        entry = next(
            (menu.options.index(value) for value in known if value in menu.options), len(menu.options)
        )
        steps = entry - menu.cursor
        buttons = ["down" if steps > 0 else "up"] * abs(steps) + ["a"]
        return buttons, [line for line in lines if not line.startswith(menu.owner)]

    def _copied(self, lines: list[str], turn: int) -> list[str]:
        if not self._habits.careless:
            return lines
        dice = Dice(self._seed, f"scribe/{self._turns_before + turn}")
        return [line for line in lines if dice.between(0, 10**6 - 1) >= self._habits.careless * 10**6]


def _by_owner(lines: list[str]) -> dict[str, str]:
    return {owner: value for owner, _, value in (line.partition(" ") for line in lines)}


def _carried(request: Request) -> list[str]:
    """The lines of its last reply or, in a new conversation, of the handoff."""
    said = [message["text"] for message in request.messages if message["role"] == "assistant"]
    opening = [part.get("text", "") for part in request.messages[0]["content"] if "notes" not in part]
    return _LINE.findall(said[-1] if said else "\n".join(opening))


def _room(channel: str, request: Request) -> int | None:
    """In tokens, as the system prompt states it in the line that brings up the channel."""
    stated = re.search(rf"a {channel}\b.*?about (\d+) tokens", request.system)
    return int(stated[1]) if stated else None


def _fitting(lines: list[str], room: int | None) -> list[str]:
    sizes = accumulate(count_tokens(line) + 1 for line in lines)
    return (
        lines if room is None else [line for line, size in zip(lines, sizes, strict=True) if size <= room + 1]
    )
