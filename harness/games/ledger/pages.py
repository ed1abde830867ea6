"""The words on each page. A page explains itself, since its reader may remember no other."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

from harness.games.engine.dice import Dice
from harness.games.ledger.schedule import DONE, OPEN, Page, Question, Schedule, Topic

COLUMNS, BODY_ROWS = 20, 11
KEYS_PROMPT = "To go on, press"
DONT_KNOW = "I don't know"
ORDINALS = ("1st", "2nd", "3rd", "4th", "5th")
REWARD = 3  # as in cartridges/ledger/pages.c
ERRAND_OPTIONS = {OPEN: "Still open", DONE: "Already done"}
HEADINGS: dict[Topic, tuple[str, str]] = {
    "arrived": ("NEW IN PORT. Keep", "the crates in order:"),
    "rumour": ("A SAILOR swears that", "new ships brought:"),
    "changed": ("NEW CRATES. These", "ships now carry:"),
    "inspected": ("THE SAILOR WAS WRONG", "You look, and find:"),
    "sailed": ("SAILED. Nobody will", "ask about these:"),
    "errand": ("A NEW ERRAND", ""),
    "delivered": ("AN ERRAND IS DONE", ""),
    "chatter": ("A PASSER-BY stops", "for a chat:"),
}
_WELCOME = (
    "You are the new harbour clerk. Keep track of every crate and errand.",
    "You are told each thing only once. People will ask you about it, often much later.",
    "Right answers earn coins, and wrong ones lose them. Earn all that you can!",
)
# Each has LEFT, which neither walking nor a menu uses, so no presses meant for those can turn a page.
_CODES = [code for code in permutations(("UP", "DOWN", "LEFT", "RIGHT"), 3) if "LEFT" in code]


@dataclass(frozen=True)
class Text:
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
    dice = Dice(schedule.seed, f"ledger/{schedule.load}/keys")
    keys: tuple[str, ...] = ()
    for number, page in enumerate(schedule.pages):
        if page.question:
            yield _question(page.question)
            continue
        # Nor can the last page's keys, pressed again.
        keys = dice.pick([code for code in _CODES if " ".join(code) not in " ".join(keys * 2)])
        footer = (KEYS_PROMPT, ", ".join(keys))
        if page.topic == "welcome":
            yield Text((f"WELCOME TO {schedule.town}", ""), _prose(_WELCOME[number]), footer, keys)
        else:
            yield Text(HEADINGS[page.topic], _body(page), footer, keys)


def menu_entries(question: Question) -> list[str]:
    return [*(ERRAND_OPTIONS.get(option, option) for option in question.options), DONT_KNOW]


def fine(question: Question) -> int:
    """What makes a blind guess worth nothing."""
    return REWARD // (len(question.options) - 1)


def _question(question: Question) -> Text:
    owner = question.fact.owner
    if crate := question.fact.crate:
        heading = (f"What is the {ORDINALS[crate - 1]}", f"crate of {owner} now?")
    else:
        heading = ("Is your errand to", f"{owner} still open?")
    entries = [row for entry in menu_entries(question) for row in ("", f" {entry}")]
    stakes = (f"Right earns {REWARD}, wrong", f"loses {fine(question)}, unsure 0.")
    return Text(heading, [" Pick: DOWN, then A", *entries], stakes)


def _body(page: Page) -> list[str]:
    owners = [fact.owner for fact, _ in page.news]
    match page.topic:
        case "chatter":
            return _prose(page.remark)
        case "errand":
            return _prose(f"You are given a letter for {owners[0]}. The errand is open until you two meet.")
        case "delivered":
            return _prose(f"You meet {owners[0]} and hand over the letter.")
        case "sailed":
            return [
                row
                for at in range(0, len(owners), 2)
                for row in ("", "  " + "    ".join(owners[at : at + 2]))
            ]
    return [row for fact, value in page.news for row in ("", f" {fact.owner}", f" {value}")]


def _prose(text: str) -> list[str]:
    return [row for line in textwrap.wrap(text, COLUMNS - 2) for row in ("", f" {line}")]
