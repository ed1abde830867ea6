"""Plays Ledger by script, from the screen and within the protocol's limits. It needs no key.

It has no memory but what each request holds. The lines that do not fit in the notebook are repeated in each
reply, and so last until the conversation is cleared, when the handoff takes as many as fit.
"""

import re
from dataclasses import dataclass

from PIL.Image import Image
from pydantic import ValidationError

from harness.backends.base import Setup, notebook_in, tool_call
from harness.errors import BadInput
from harness.games.engine.drawing import cursor_row, text_on
from harness.games.engine.seeds import Dice, as_memory
from harness.games.ledger.adapter import read_game
from harness.games.ledger.reference import Habits, Notice, keeper_for, lines_in
from harness.games.ledger.rom import DONT_KNOW, ERRAND_OPTIONS, HEADINGS, KEYS_PROMPT, MARKS, ORDINALS
from harness.games.ledger.schedule import DONE, OPEN
from harness.loop import Call, Reply, Request
from harness.userfiles import plain_key

_TOP = 3  # rows of quay above a page
_NAME = r"\b[A-Z]{6}\b"
_TOPICS = {heading[0]: topic for topic, heading in HEADINGS.items()}
_ERRAND_STATES = {words: state for state, words in ERRAND_OPTIONS.items()}
_SECTION = "Ledger"
_NOTHING = "Nothing more to keep."
_RECEIPT = {"cost_usd": 0.0, "model": "scribe"}


@dataclass(frozen=True)
class NoticePage:
    """A page that tells something, or only asks for a key."""

    keys: list[str]  # the buttons that lead to the next page
    notice: Notice


@dataclass(frozen=True)
class Menu:
    """A page that asks a question about one owner."""

    owner: str
    options: list[str]  # "I don't know" follows them
    cursor: int  # -1 is above the first option
    place: int  # the position of the crate that is asked for, from 0

    def keys_for(self, known: list[str]) -> list[str]:
        """Return the buttons that choose the first known value that is offered, or else "I don't know"."""
        offered = [self.options.index(value) for value in known if value in self.options]
        steps = (offered[0] if offered else len(self.options)) - self.cursor
        return ["down" if steps > 0 else "up"] * abs(steps) + ["a"]


def read_page(screen: Image) -> NoticePage | Menu:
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
        return NoticePage([asked[1].lower() if asked else "wait"], Notice())
    owners, topic = re.findall(_NAME, " ".join(body)), _TOPICS.get(rows[0])
    # All of a page's facts have the same mark.
    marks = dict.fromkeys(owners, MARKS[True] in " ".join(rows))
    match topic:
        case "sailed":
            notice = Notice(spent=tuple(owners))
        case "errand" | "delivered":
            notice = Notice({owners[0]: OPEN if topic == "errand" else DONE}, marks)
        case "arrived" | "rumour" | "changed" | "inspected":
            notice = Notice(dict(zip(owners, body[1::2], strict=True)), marks)
        case _:
            notice = Notice(marks=marks)
    return NoticePage(rows[-1].lower().split(", "), notice)


class Scribe:
    """A backend that plays Ledger by copying each fact into its notebook."""

    def __init__(self, setup: Setup) -> None:
        game = read_game(as_memory(setup.cartridge.data))
        if game is None or setup.rules is None:
            raise BadInput(f"The scribe plays only Ledger, not {setup.cartridge.name}. Add --rom ledger-2.")
        params = {plain_key(key): value for key, value in setup.config.params.items()}
        try:
            habits = Habits.model_validate(params)
        except ValidationError as error:
            raise BadInput(
                f"The scribe cannot use params.{error.errors()[0]['loc'][0]}. It takes choosy, stubborn and "
                "owners, each true or false, and careless, a share from 0 to 1."
            ) from None
        self._rules, self._keeper = setup.rules, keeper_for(game.edition, habits, setup.rules)
        self._seed, self._turns_before = setup.config.seed, setup.turns_before

    def reply(self, request: Request) -> Reply:
        keeper = self._keeper
        if request.purpose == "handoff":
            kept = keeper.fitting(_carried(request), self._rules.handoff_budget)
            return Reply(text="\n".join(kept) or _NOTHING, receipt=dict(_RECEIPT))
        image = next(part for part in request.messages[-1]["content"] if part["type"] == "image")
        page = read_page(request.picture(image | {"scale": 1}))
        shown = notebook_in(request)
        lines = keeper.updated(lines_in(shown) + _carried(request), Notice())
        if isinstance(page, Menu):
            buttons = page.keys_for(keeper.recalled(lines, page.owner, page.place))
            lines = keeper.updated(lines, Notice(spent=(page.owner,)))
        else:
            buttons, lines = page.keys, keeper.updated(lines, page.notice)
        written, calls = self._write(request, shown, lines)
        calls.append(tool_call(request, "press_buttons", buttons=buttons))
        left_over = "\n".join(line for line in lines if line not in written)
        return Reply(text=left_over or _NOTHING, calls=calls, receipt=dict(_RECEIPT))

    def _write(self, request: Request, shown: str, lines: list[str]) -> tuple[set[str], list[Call]]:
        """Return the lines that the notebook is to hold, and the call that writes them, if one is needed."""
        keeper, room, held = self._keeper, self._rules.notes_budget, lines_in(shown)
        tools = {tool["name"] for tool in request.tools}
        if "append_notes" in tools:
            new = keeper.worth_appending([line for line in lines if line not in held])
            new = keeper.fitting(new, room - keeper.size_of(f"{shown}\n"))
            return {*held, *new}, [tool_call(request, "append_notes", text="\n".join(new))] * bool(new)
        if "update_knowledge_base" in tools:
            kept = keeper.fitting(lines, room - keeper.size_of(f"## {_SECTION}\n"))
            action = "edit" if f"## {_SECTION}" in shown else "add"
            text = "\n".join(kept) or _NOTHING
            call = tool_call(request, "update_knowledge_base", action=action, section=_SECTION, text=text)
        elif "update_notes" in tools:
            kept = keeper.fitting(lines, room)
            call = tool_call(request, "update_notes", notes="\n".join(self._copied(kept, request.turn)))
        else:
            return set(), []
        return set(kept), [call] * (kept != held)

    def _copied(self, lines: list[str], turn: int) -> list[str]:
        """Return the lines that survive a rewrite, which is all of them unless it is careless."""
        dice, careless = Dice(self._seed, f"scribe/{self._turns_before + turn}"), self._keeper.habits.careless
        return [line for line in lines if not careless or dice.between(0, 10**6 - 1) >= careless * 10**6]


def _carried(request: Request) -> list[str]:
    """Return the lines of its last reply or, in a new conversation, of the handoff."""
    said = [message["text"] for message in request.messages if message["role"] == "assistant"]
    opening = [part.get("text", "") for part in request.messages[0]["content"] if "notes" not in part]
    return lines_in(said[-1] if said else "\n".join(opening))


make = Scribe
