"""A keyless player of Ledger that reads the screen and is bound by the protocol. It is not a model.

It keeps a fact a line, the oldest first, and has no memory but what each request holds. The notebook takes
as many lines as fit. The rest are repeated in each reply, and so last until the conversation is cleared,
when the handoff takes as many as fit in turn.
"""

import re
from dataclasses import dataclass
from itertools import accumulate
from typing import Annotated

from PIL.Image import Image
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from harness.backends.base import Setup, notebook_in, tool_call
from harness.errors import BadInput
from harness.games.engine.drawing import cursor_row, text_on
from harness.games.engine.seeds import Dice, as_memory
from harness.games.ledger.adapter import read_seed_and_load
from harness.games.ledger.rom import DONT_KNOW, ERRAND_OPTIONS, HEADINGS, KEYS_PROMPT, ORDINALS
from harness.games.ledger.schedule import DONE, OPEN
from harness.loop import Reply, Request, count_tokens
from harness.userfiles import plain_key

_TOP = 3  # rows of quay above a page
_NAME = r"\b[A-Z]{6}\b"
_TOPICS = {heading[0]: topic for topic, heading in HEADINGS.items()}
_ERRAND_STATES = {words: state for state, words in ERRAND_OPTIONS.items()}
_LINE = re.compile(r"^(?:[A-Z]{6} )?(?:\d{3}(?: \d{3}){4}|open|done)$", re.MULTILINE)
_NOTHING = "Nothing more to keep."
_RECEIPT = {"cost_usd": 0.0, "model": "scribe"}


@dataclass(frozen=True)
class Notice:
    """A page that tells something, or only asks for a key."""

    keys: list[str]  # the buttons that lead to the next page
    told: tuple[tuple[str, str], ...] = ()  # owners and their values
    spent: tuple[str, ...] = ()  # owners who will not be asked about again


@dataclass(frozen=True)
class Menu:
    """A page that asks a question about one owner."""

    owner: str
    options: list[str]  # "I don't know" follows them
    cursor: int  # -1 is above the first option
    place: int  # the position of the crate that is asked for, from 0


def read_page(screen: Image) -> Notice | Menu:
    """Return what a screenshot of Ledger says."""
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


class Habits(BaseModel):
    """The ways in which the scribe can keep worse notes, set in the config's `params`."""

    model_config = ConfigDict(extra="forbid")
    stubborn: bool = False  # keeps the first value that it heard
    # The share of lines that each rewrite drops. It is read as text, so that `true` is not taken for 1.
    careless: Annotated[float, BeforeValidator(str), Field(ge=0, le=1)] = 0
    owners: bool = True  # if false, it keeps only the values, and picks the oldest that is offered


class Scribe:
    """A backend that plays Ledger by copying each fact into its notebook."""

    def __init__(self, setup: Setup) -> None:
        if read_seed_and_load(as_memory(setup.cartridge.data)) is None:
            raise BadInput(f"The scribe plays only Ledger, not {setup.cartridge.name}. Add --rom ledger.")
        params = {plain_key(key): value for key, value in setup.config.params.items()}
        try:
            self._habits = Habits.model_validate(params)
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
        buttons = self._answer(page, lines) if isinstance(page, Menu) else page.keys
        lines = self._updated(page, lines)
        calls = []
        if any(tool["name"] == "update_notes" for tool in request.tools):
            kept = _fitting(lines, _room("notebook", request))
            lines = lines[len(kept) :]
            if kept != notebook:
                notes = "\n".join(self._copied(kept, request.turn))
                calls.append(tool_call(request, "update_notes", notes=notes))
        calls.append(tool_call(request, "press_buttons", buttons=buttons))
        return Reply(text="\n".join(lines) or _NOTHING, calls=calls, receipt=dict(_RECEIPT))

    def _updated(self, page: Notice | Menu, lines: list[str]) -> list[str]:
        """Return the lines with what the page tells, and without those that it makes needless."""
        if isinstance(page, Menu):
            return [line for line in lines if not line.startswith(page.owner)]
        if not self._habits.owners:
            return list(dict.fromkeys([*lines, *(value for _, value in page.told)]))
        values = _by_owner(lines)
        for owner, value in page.told:
            values[owner] = values.get(owner, value) if self._habits.stubborn else value
        return [f"{owner} {value}" for owner, value in values.items() if owner not in page.spent]

    def _answer(self, menu: Menu, lines: list[str]) -> list[str]:
        """Return the buttons that choose the remembered option, or else "I don't know"."""
        values = [_by_owner(lines).get(menu.owner, "")] if self._habits.owners else lines
        known = [part for value in values for part in value.split()[menu.place : menu.place + 1]]
        offered = [menu.options.index(value) for value in known if value in menu.options]
        steps = (offered[0] if offered else len(menu.options)) - menu.cursor
        return ["down" if steps > 0 else "up"] * abs(steps) + ["a"]

    def _copied(self, lines: list[str], turn: int) -> list[str]:
        """Return the lines that survive a rewrite, which is all of them unless it is careless."""
        dice = Dice(self._seed, f"scribe/{self._turns_before + turn}")
        return [line for line in lines if dice.between(0, 10**6 - 1) >= self._habits.careless * 10**6]


def _by_owner(lines: list[str]) -> dict[str, str]:
    return {owner: value for owner, _, value in (line.partition(" ") for line in lines)}


def _carried(request: Request) -> list[str]:
    """Return the lines of its last reply or, in a new conversation, of the handoff."""
    said = [message["text"] for message in request.messages if message["role"] == "assistant"]
    opening = [part.get("text", "") for part in request.messages[0]["content"] if "notes" not in part]
    return _LINE.findall(said[-1] if said else "\n".join(opening))


def _room(channel: str, request: Request) -> int | None:
    """Return the limit in tokens that the system prompt gives for the notebook or the handoff."""
    stated = re.search(rf"a {channel}\b.*?about (\d+) tokens", request.system)
    return int(stated[1]) if stated else None


def _fitting(lines: list[str], room: int | None) -> list[str]:
    sizes = accumulate(count_tokens(line) + 1 for line in lines)
    return [line for line, size in zip(lines, sizes, strict=True) if room is None or size <= room + 1]


make = Scribe
