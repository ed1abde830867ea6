"""Holds the scribe's way of keeping notes, and works out its recall without playing.

The scribe keeps a fact a line. The notebook takes as many lines as fit, and the handoff as many of the rest.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from statistics import fmean
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from harness.games.ledger import EDITIONS, FIRST, Edition
from harness.games.ledger.adapter import Game
from harness.games.ledger.schedule import CONVERSATION, Page, Question
from harness.loop import Rules
from harness.protocols import Protocol
from harness.runlog.run import Run
from harness.tokens import tokenizer_for

_LINE = re.compile(r"^(?:[A-Z]{6} |[a-z]{6} ?)?(?:\d{3}(?: ?\d{3}){4}|open|done)!?$", re.MULTILINE)
_PARTS = re.compile(r"\d{3}|open|done")
_NAME_LETTERS = 6
_MARK = "!"  # ends the line of a fact that is asked often


class Habits(BaseModel):
    """The ways in which the scribe can keep better or worse notes, set in the config's `params`."""

    model_config = ConfigDict(extra="forbid")
    choosy: bool = False  # keeps the facts that are marked "asked often" before the others
    stubborn: bool = False  # keeps the first value that it heard
    # The share of lines that each rewrite drops. It is read as text, so that `true` is not taken for 1.
    careless: Annotated[float, BeforeValidator(str), Field(ge=0, le=1)] = 0
    owners: bool = True  # if false, it keeps only the values, and picks the oldest that is offered


@dataclass(frozen=True)
class Notice:
    """What a page tells, by the names of the ships and people that it is about."""

    values: Mapping[str, str] = field(default_factory=dict)
    marks: Mapping[str, bool] = field(default_factory=dict)  # True is "asked often"
    spent: tuple[str, ...] = ()  # nobody will ask about these again


@dataclass(frozen=True)
class Keeper:
    """A keeper of lines of notes. It holds no state, so the scribe knows only what a request shows."""

    edition: Edition
    habits: Habits
    size_of: Callable[[str], float]  # a text's tokens, in the protocol's count

    def updated(self, lines: list[str], notice: Notice) -> list[str]:
        """Return the lines with what a page tells, in the order in which they are worth keeping."""
        if not self.habits.owners:
            return list(dict.fromkeys([*lines, *notice.values.values()]))
        held = {line[:_NAME_LETTERS].upper(): line for line in lines}
        for owner, value in notice.values.items():
            if not (self.habits.stubborn and owner in held):
                held[owner] = self._line(owner, value)
        for owner in held.keys() & notice.marks.keys() if self.habits.choosy else ():
            held[owner] = held[owner].removesuffix(_MARK) + _MARK * notice.marks[owner]
        needed = [line for owner, line in held.items() if owner not in notice.spent]
        return sorted(needed, key=lambda line: not line.endswith(_MARK))

    def _line(self, owner: str, value: str) -> str:
        """Return a fact's line. On the second edition it is packed as a language model packs it."""
        if self.edition is FIRST:
            return f"{owner} {value}"
        return owner.lower() + (f" {value}" if value.isalpha() else value.replace(" ", ""))

    def recalled(self, lines: list[str], owner: str, place: int) -> list[str]:
        """Return what the lines hold at that place of the owner's value, counted from 0."""
        if self.habits.owners:
            lines = [line[_NAME_LETTERS:] for line in lines if line[:_NAME_LETTERS].upper() == owner]
        return [part for line in lines for part in _PARTS.findall(line)[place : place + 1]]

    def worth_appending(self, lines: list[str]) -> list[str]:
        """Return the lines to put in a notebook that cannot be erased, which a choosy keeper rations."""
        if self.habits.choosy and self.edition is not FIRST:
            return [line for line in lines if line.endswith(_MARK)]
        return lines

    def fitting(self, lines: list[str], room: float | None) -> list[str]:
        """Return the first lines that together fit in `room` tokens, or all of them if it is None."""
        if room is None:
            return lines
        used = 0.0  # no token runs on past a line's end, so the lines' sizes add up
        for count, line in enumerate(lines):
            if used + self.size_of(line) > room:
                return lines[:count]
            used += self.size_of(f"{line}\n")
        return lines


def lines_in(text: str) -> list[str]:
    """Return the scribe's own lines in a notebook, a handoff or a reply."""
    return _LINE.findall(text)


def keeper_for(edition: Edition, habits: Habits, rules: Rules) -> Keeper:
    """Return a keeper that counts tokens as the protocol does."""
    return Keeper(edition, habits, lru_cache(maxsize=4096)(tokenizer_for(rules).count))


def scribe_recalls(run: Run) -> dict[str, float]:
    """Return each scribe's recall, from 0 to 1, on the run's game and under its protocol. Nothing is played.

    The result is empty unless the run began a game of Ledger from power-on, with a notebook to rewrite.
    """
    manifest = run.manifest
    rom, protocol = manifest["rom"], Protocol(manifest["protocol"]["mapping"], str(run.folder))
    edition = next((each for each in EDITIONS.values() if each.name == rom["name"]), None)
    whole_game = manifest["start"]["kind"] == "power-on" and not manifest["parent"] and "patch" not in rom
    if not (edition and whole_game and protocol.mapping.get("notebook", "rewrite") == "rewrite"):
        return {}
    game = Game(edition, manifest["config"]["seed"], manifest["config"].get("load") or edition.default_load)
    scribes = {"oldest-first scribe": False} | ({} if edition is FIRST else {"choosy scribe": True})
    return {name: _recall_once(game, protocol.rules, choosy) for name, choosy in scribes.items()}


@lru_cache(maxsize=1024)
def _recall_once(game: Game, rules: Rules, choosy: bool) -> float:
    return simulated_recall(game, keeper_for(game.edition, Habits(choosy=choosy), rules), rules)


def simulated_recall(game: Game, keeper: Keeper, rules: Rules) -> float:
    """Return the recall of a keeper who takes one turn for each screen, and never guesses."""
    return fmean(question.truth in known for question, known in simulated_answers(game, keeper, rules))


def simulated_answers(game: Game, keeper: Keeper, rules: Rules) -> Iterator[tuple[Question, list[str]]]:
    """Yield each question that outlasts a conversation, with what the keeper's lines then hold for it."""
    lines: list[str] = []
    for turn, number in enumerate(game.schedule.screens(), 1):
        page = Page("chatter") if number is None else game.schedule.pages[number]
        if (question := page.question) and question.span > CONVERSATION:
            yield question, keeper.recalled(lines, question.fact.owner, (question.fact.crate or 1) - 1)
        lines = keeper.updated(lines, _notice(page, number or 0))
        if turn % rules.handoff_every == 0:
            notebook = [] if rules.notes_shown == "never" else keeper.fitting(lines, rules.notes_budget)
            rest = lines[len(notebook) :] if rules.handoff_written else []
            lines = notebook + keeper.fitting(rest, rules.handoff_budget)


def _notice(page: Page, number: int) -> Notice:
    """Return what a reader of the screen learns from a page of the schedule."""
    if page.question:
        return Notice(spent=(page.question.fact.owner,))
    return Notice(
        values={fact.owner: value for fact, value in page.news if value},
        marks={fact.owner: bool(fact.marked_at(number)) for fact, _ in page.news},
        spent=tuple(fact.owner for fact, _ in page.news if page.topic == "sailed"),
    )
