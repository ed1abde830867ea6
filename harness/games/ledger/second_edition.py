"""Generates Ledger's second edition, which tells of more ships than a notebook holds, and marks them.

A ship is marked "asked often" or "asked rarely", and nothing else makes it likelier to be asked about. No
ship sails, so the load is the number of ships told. The pages are laid out first, and then filled in order.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from harness.games.engine.seeds import SEEDS, Dice
from harness.games.ledger.schedule import (
    CONVERSATION,
    CONVOY,
    CRATES,
    DONE,
    OPEN,
    Fact,
    Kind,
    Page,
    Schedule,
    Telling,
    Topic,
    convoy_crates,
    make_cargo,
    make_names,
)

T = TypeVar("T")

SHIPS_A_PAGE, NAMES_A_PAGE, STOP_PAGES = 5, 10, 25
ERRANDS = 6
_WELCOME = (
    "You are the new harbour clerk. You are told of each ship and errand only once.",
    "Much later, people ask you for one crate of a ship. Right answers earn coins.",
    "You will hear of {load} ships. That is far more than anyone can keep, so choose.",
    "A ship marked 'asked often' is far likelier to come up than one 'asked rarely'.",
    "Keep as many as you have room for. Marks can change. No ship is asked about twice.",
)
# Each deck is shuffled and dealt again and again, which keeps its proportions steady through a game.
_PAGES_MARKED = (True, False, False)
_QUESTIONS_MARKED = (True,) * 8 + (False,) * 3
_ARRIVALS: tuple[Topic, ...] = ("arrived", "arrived", "rumour")
_KINDS_ASKED: tuple[Kind, ...] = ("kept", "kept", "kept", "kept", "changed", "refuted")
_AGES = 4  # the ships that could be asked about are split by age into this many bands, which take turns
_NEAR_SPAN = 8  # the most pages between a telling and a question that needs no notes


def _layout(load: int) -> list[str]:
    """Return what each page after the welcome is for, in order."""
    # Each row is a purpose, its number of pages, and the percentages of the game that they are spread over.
    rows = (
        ("arrival", -(-load // SHIPS_A_PAGE), 0, 72),
        ("changed", load // 30, 15, 80),
        ("inspected", load // 30, 15, 80),
        ("lowered", load // 100, 30, 75),
        ("raised", load // 200, 30, 75),
        ("errand", ERRANDS, 5, 35),
        ("delivered", ERRANDS // 2, 35, 45),
        ("near question", 4, 2, 25),
        ("far question", 11, 40, 72),
        ("far question", 33, 72, 100),
        ("errand question", ERRANDS, 80, 100),
    )
    times = [
        (first + (last - first) * (index + 0.5) / count, purpose)
        for purpose, count, first, last in rows
        for index in range(count)
    ]
    return [purpose for _, purpose in sorted(times)]


@lru_cache(maxsize=8)
def make_schedule(seed: int, load: int) -> Schedule:
    """Return the game for a seed and a load."""
    return _Writer(seed % SEEDS, load).write()


class _Writer:
    """The author of one game, who adds a page at a time."""

    def __init__(self, seed: int, load: int) -> None:
        self.dice = Dice(seed, f"ledger-2/{load}")
        self.names = make_names(self.dice)
        self.game = Schedule(seed, load, next(self.names))
        self.ships: list[Fact] = []  # those not asked about yet, the oldest first
        self.errands: list[Fact] = []
        self.rumoured: set[Fact] = set()
        self.offered: set[tuple[Fact, int]] = set()  # the crates that have been options, which cannot change
        self._decks: dict[str, list[Any]] = {}

    def write(self) -> Schedule:
        """Return the whole game."""
        game = self.game
        game.pages += [Page("welcome", remark=text.format(load=game.load)) for text in _WELCOME]
        untold = game.load
        for purpose in _layout(game.load):
            match purpose:
                case "arrival":
                    self._arrive(min(untold, SHIPS_A_PAGE))
                    untold -= SHIPS_A_PAGE
                case "changed" | "inspected":
                    self._retell(purpose)
                case "lowered" | "raised":
                    self._change_marks(purpose)
                case "errand":
                    self.errands.append(Fact("done", next(self.names), marked=True))
                    self._tell("errand", {self.errands[-1]: OPEN})
                case "delivered":
                    still_open = [fact for fact in self.errands if len(fact.tellings) == 1]
                    self._tell("delivered", {self.dice.pick(still_open): DONE})
                case "errand question":
                    errand = self.errands.pop(self.dice.between(0, len(self.errands) - 1))
                    game.ask(errand, self.dice.shuffled((OPEN, DONE)))
                case _:
                    self._ask_for_a_crate(near=purpose == "near question")
        # A question sets the crates that it offers, so only now is it known what each earlier page says.
        values = {(fact, told.page): told.value for fact in game.facts for told in fact.tellings}
        for number, page in enumerate(game.pages):
            news = tuple((fact, values.get((fact, number), "")) for fact, _ in page.news)
            game.pages[number] = replace(page, news=news)
        game.stops += range(0, len(game.pages), STOP_PAGES)
        return game

    def _deal(self, name: str, deck: Iterable[T]) -> T:
        """Return the next card of the deck with this name, which is shuffled again when it runs out."""
        left: list[T] = self._decks.setdefault(name, [])
        left[:] = left or self.dice.shuffled(deck)
        return left.pop()

    def _tell(self, topic: Topic, values: dict[Fact, str]) -> None:
        """Add a page that gives these facts their values, unless there are none."""
        if values:
            self.game.add(Page(topic, tuple(values.items())))

    def _arrive(self, count: int) -> None:
        marked = self._deal("arrival marks", _PAGES_MARKED)
        topic = self._deal(f"arrivals, marked {marked}", _ARRIVALS)
        ships = [Fact("kept", next(self.names), marked=marked) for _ in range(count)]
        self.ships += ships
        self.rumoured.update(ships if topic == "rumour" else ())
        self._tell(topic, {ship: make_cargo(self.dice) for ship in ships})

    def _marked(self, marked: bool) -> list[Fact]:
        return [ship for ship in self.ships if ship.marked_at(len(self.game.pages)) == marked]

    def _retell(self, topic: Topic) -> None:
        """Add a page of new cargoes for ships that were told once. Only a rumour can be found wrong."""
        refuting = topic == "inspected"
        marked = self._marked(self._deal(f"{topic} marks", _PAGES_MARKED))
        fitting = [ship for ship in marked if ship.kind == "kept" and (ship in self.rumoured) == refuting]
        ships = self.dice.shuffled(fitting)[:SHIPS_A_PAGE]
        for ship in ships:
            ship.kind = "refuted" if refuting else "changed"
        self._tell(topic, {ship: make_cargo(self.dice) for ship in ships})

    def _change_marks(self, topic: Topic) -> None:
        """Add a page that changes some ships' marks. It does not tell their cargoes again."""
        fitting = [ship for ship in self._marked(topic == "lowered") if ship.mark_change_page is None]
        ships = self.dice.shuffled(fitting)[:NAMES_A_PAGE]
        self.game.add(Page(topic, tuple((ship, "") for ship in ships)))

    def _ask_for_a_crate(self, near: bool) -> None:
        """Add a question, unless fewer than four ships fit it.

        The options are one crate of four ships of the same kind and mark. The ship that is asked about is
        drawn last, so that nothing but its name marks out the right answer.
        """
        now, place = len(self.game.pages), self.dice.between(1, CRATES)
        marked = self._deal(f"question marks, near {near}", _QUESTIONS_MARKED)
        kind = "kept" if near else self._deal(f"kinds, marked {marked}", _KINDS_ASKED)
        spans = range(_NEAR_SPAN + 1) if near else range(CONVERSATION + 1, now)
        fitting = [
            ship
            for ship in self._marked(marked)
            if ship.kind == kind
            and now - ship.tellings[-1].page in spans
            and (ship, place) not in self.offered
        ]
        if len(fitting) < CONVOY:
            return
        band = max(CONVOY, -(-len(fitting) // _AGES))
        start = (len(fitting) - band) * self._deal(f"ages, marked {marked}", range(_AGES)) // (_AGES - 1)
        convoy, crates = self.dice.shuffled(fitting[start : start + band])[:CONVOY], convoy_crates(self.dice)
        for index, ship in enumerate(convoy):
            self.offered.add((ship, place))
            # A ship's old crate is another's true one, so no option is older or newer than the rest.
            for back, told in enumerate(reversed(ship.tellings)):
                cargo = told.value.split()
                cargo[place - 1] = crates[index - back]
                ship.tellings[-1 - back] = Telling(" ".join(cargo), told.page)
        asked = self.dice.pick(convoy)
        asked.crate = place
        self.ships.remove(asked)
        self.game.ask(asked, self.dice.shuffled(crates))
