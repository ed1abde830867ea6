"""Plays Errand on a pad, reading its memory. Each button is a function of the game's state."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from harness.backends.solver.navigator import Navigator
from harness.backends.solver.plan import objective
from harness.consoles import open_console
from harness.consoles.base import Console
from harness.consoles.cartridge import parse_cartridge
from harness.consoles.pad import Pad, Timing
from harness.errors import HarnessError
from harness.games.engine.area import STEPS, beside
from harness.games.errand import build_rom
from harness.games.errand.routes import Place, around, locate
from harness.games.errand.state import MOVES, Flag, GameState, read_state
from harness.games.errand.world import World, make_world

PRESS_LIMIT = 5000


class Pilot:
    """`play_to`, `walk_to`, `talk_to` and `finish_talk` press the pad, and return the buttons pressed."""

    def __init__(self, pad: Pad, console: Console, world: World) -> None:
        self.pad = pad
        self.console = console
        self.world = world
        self._navigator = Navigator(world)

    @classmethod
    @contextmanager
    def switch_on(cls, seed: int, timing: Timing) -> Iterator["Pilot"]:
        """At the title screen of a console of its own."""
        with closing(open_console(parse_cartridge(build_rom(seed), "errand"))) as console:
            pad = Pad(console, timing)
            pad.power_on(0)
            yield cls(pad, console, make_world(seed))

    @property
    def state(self) -> GameState | None:
        return read_state(self.console.read)

    def play_to(self, milestone: str) -> list[str]:
        flag = Flag[milestone.upper()]
        return self._press_until(lambda state: flag in state.flags, self._pursue)

    def walk_to(self, place: Place) -> list[str]:
        """Through any text or battle on the way. Raises LookupError if the story has not opened the way."""
        return self._press_until(
            lambda state: (state.map, state.tile) == place and state.activity == "world",
            lambda state: self._navigator.step(state, frozenset([place])),
        )

    def talk_to(self, role: str) -> list[str]:
        """Stops at the first page. The role is a key of `world.story.roles`, and must stand still."""
        place = locate(self.world.areas, role)
        buttons = self._press_until(
            lambda state: (
                state.activity == "world" and (state.map, beside(state.tile, state.facing)) == place
            ),
            lambda state: self._approach(state, role),
        )
        self.pad.press("a")
        return [*buttons, "a"]

    def finish_talk(self) -> list[str]:
        """Until the player can walk again."""
        return self._press_until(lambda state: state.activity == "world", self._pursue)

    def press_next(self) -> str:
        """One press towards the badge."""
        return self._press(self._pursue)

    def _press_until(self, done: Callable[[GameState], bool], walk: Callable[[GameState], str]) -> list[str]:
        buttons: list[str] = []
        while not ((state := self.state) and done(state)):
            if len(buttons) == PRESS_LIMIT:
                raise HarnessError(
                    f"The solver got nowhere in {PRESS_LIMIT} presses. "
                    "It needs a button timing in which one press is one step."
                )
            buttons.append(self._press(walk))
        return buttons

    def _press(self, walk: Callable[[GameState], str]) -> str:
        state = self.state
        if state is None:
            button = "start"
        elif state.activity == "busy" or Flag.BADGE in state.flags:
            button = "wait"
        elif state.activity == "text":
            button = "a"
        else:
            button = self._in_menu(state) if state.activity == "menu" else walk(state)
        self.pad.press(button)
        return button

    def _pursue(self, state: GameState) -> str:
        return self._approach(state, objective(state, self.world.names).role)

    def _approach(self, state: GameState, role: str) -> str:
        place = locate(self.world.areas, role)
        for direction in STEPS:
            if (state.map, beside(state.tile, direction)) == place:
                return "a" if state.facing == direction else direction
        return self._navigator.step(state, frozenset(around(place)))

    def _in_menu(self, state: GameState) -> str:
        names = self.world.names
        wanted = [*names.password, names.species[self.world.seed % len(MOVES)]]
        if state.foe:
            wanted += ["RUN" if state.can_run else "FIGHT", MOVES[names.beats.index(state.foe.type)]]
        choice = next((index for index, option in enumerate(state.options) if option in wanted), None)
        if choice is None:
            return "b"
        downwards = (choice - state.cursor) % len(state.options)
        if downwards == 0:
            return "a"
        return "down" if 2 * downwards <= len(state.options) else "up"
