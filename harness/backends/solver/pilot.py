"""Plays Errand on a pad, reading its memory. Each button is a function of the game's state."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

from harness.consoles import open_console
from harness.consoles.base import Console
from harness.consoles.cartridge import parse_cartridge
from harness.consoles.pad import Pad, Timing
from harness.errors import HarnessError
from harness.games.engine.rom import Manner
from harness.games.errand.adapter import MOVES, TYPES, Flag, GameState, Item, read_state
from harness.games.errand.maps import Place, Route, around, find_route, locate
from harness.games.errand.rom import build_rom
from harness.games.errand.story import Names
from harness.games.errand.world import World, make_world
from harness.games.reading import STEPS, beside

PRESS_LIMIT = 5000
_BEYOND_THE_DARK = ("cave", "summit", "hall")


class Navigator:
    """A finder of routes round whoever stands in the way, which remembers the last route."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._searched_for: tuple[frozenset[Place], frozenset[Place]] | None = None
        self._onwards: dict[Place, Route] = {}

    def step(self, state: GameState, goals: frozenset[Place]) -> str:
        """Return the next direction, or "wait" while someone who roams blocks the only way."""
        here = (state.map, state.tile)
        standing = frozenset(
            (area.id, tile)
            for area in self._world.areas.values()
            for name, (tile, _) in area.people.items()
            if (role := self._world.story.roles[name]).manner != Manner.ROAMS and role.present(state.flags)
        )
        route = self._route(here, goals, standing)
        in_sight = {(state.map, tile) for tile in state.people}
        if any(place in in_sight for _, place in route):
            detour = find_route(self._world.areas, here, goals, standing | in_sight)
            return detour[0][0] if detour else "wait"
        return route[0][0]

    def _route(self, here: Place, goals: frozenset[Place], standing: frozenset[Place]) -> Route:
        # A search from any point of a route gives the rest of that route, so remembering changes nothing.
        if self._searched_for != (goals, standing) or here not in self._onwards:
            route = find_route(self._world.areas, here, goals, standing)
            if route is None:
                raise LookupError(f"There is no way from {here} to {min(goals)} at this point of the story.")
            starts = [here, *(place for _, place in route)]
            self._searched_for = (goals, standing)
            self._onwards = {place: route[index:] for index, place in enumerate(starts)}
        return self._onwards[here]


@dataclass(frozen=True)
class Objective:
    """The next thing that the story needs."""

    role: str  # whom to talk to
    aim: str


def objective(state: GameState, names: Names) -> Objective:
    """Return what to do next, which follows from the game's state alone."""
    flags, places = state.flags, names.places
    if Flag.STARTER not in flags:
        return Objective("professor", f"see {names.professor} in the LAB")
    if Flag.PASSWORD_TOLD not in flags:
        return Objective("elder", "talk to the old man on the north road")
    if Flag.SCOUT not in flags:
        return Objective("scout", f"go north through {places['meadow']}")
    if Item.PARCEL in state.bag:
        return Objective("professor", f"take the PARCEL back to the LAB in {places['hometown']}")
    if Flag.DELIVERED not in flags:
        return Objective("clerk", f"fetch the PARCEL from the SHOP in {places['market']}")
    if Flag.RIVAL not in flags:
        return Objective("rival", f"find the north way out of {places['woods']}")
    if Item.LAMP not in state.bag and state.map not in _BEYOND_THE_DARK:
        return Objective("keeper", "get a LAMP at the LODGE")
    if Flag.MINER not in flags:
        return Objective("miner", f"find the ladder out of {places['cave']}")
    # The nurse is on the way to the hall; from inside it, only a bad wound is worth the walk.
    share_needed = 2 / 3 if state.map == "hall" else 1
    if state.own and state.own.hp < share_needed * state.own.max_hp:
        return Objective("medic", f"see the NURSE on {places['summit']}")
    if Flag.PASSWORD_GIVEN not in flags:
        return Objective("guard", "give the password at the HALL")
    if Flag.PUPIL not in flags:
        return Objective("pupil", "get past the PUPIL in the HALL")
    return Objective("leader", f"beat {names.leader} in the HALL")


def notes(state: GameState, names: Names) -> str:
    """Return the solver's notebook, which holds only what a player could know by now."""
    places = names.places
    learned = {
        Flag.LEFT_HOME: "The white box on the floor at home is only a doormat. Leave rooms downwards.",
        Flag.STARTER: f"Companion: {state.companion}, from {names.professor}.",
        Flag.PASSWORD_TOLD: (
            f"PASSWORD for the HALL guard: {' '.join(names.password)}. "
            f"{names.elder} by the pond in {places['hometown']} repeats it."
        ),
        Flag.SCOUT: f"Beat the SCOUT at the top of {places['meadow']}. Ledges only go down.",
        Flag.DELIVERED: "PARCEL delivered. That errand is done: do not go back to the SHOP.",
        Flag.RIVAL: f"Beat {names.rival}. Mighty hits: "
        + ", ".join(f"{TYPES[move]} on {TYPES[foe]}" for move, foe in enumerate(names.beats))
        + ".",
        Flag.LODGE_LEFT: "The LODGE door faces south. Go round the building; straight up leads back in.",
        Flag.CAVE_CROSSED: f"Through the cave, on {places['summit']}. A NURSE stands by the road.",
        Flag.PASSWORD_GIVEN: "The guard took the password.",
    }
    # A battle's wounds come and go too fast to be worth a rewrite.
    lines = [f"Goal: {objective(replace(state, own=None), names).aim}."]
    if state.bag:
        lines.append(f"Bag: {', '.join(item.name for item in state.bag)}.")
    return "\n".join([*lines, *(f"- {line}" for flag, line in learned.items() if flag in state.flags)])


class Pilot:
    """A player of Errand that reads its memory. Each move presses the pad and returns the buttons pressed."""

    def __init__(self, pad: Pad, console: Console, world: World) -> None:
        self.pad = pad
        self.console = console
        self.world = world
        self._navigator = Navigator(world)

    @classmethod
    @contextmanager
    def switch_on(cls, seed: int, timing: Timing) -> Iterator["Pilot"]:
        """Yield a pilot at the title screen, on a console of its own that is closed afterwards."""
        with closing(open_console(parse_cartridge(build_rom(seed), "errand"))) as console:
            pad = Pad(console, timing)
            pad.power_on(0)
            yield cls(pad, console, make_world(seed))

    @property
    def state(self) -> GameState | None:
        """The game's state, or None at the title screen."""
        return read_state(self.console.read)

    def play_to(self, milestone: str) -> list[str]:
        """Follow the story until this milestone is reached."""
        flag = Flag[milestone.upper()]
        return self._press_until(lambda state: flag in state.flags, self._pursue)

    def walk_to(self, place: Place) -> list[str]:
        """Walk there, through any text or battle. Raise LookupError if the story has not opened the way."""
        return self._press_until(
            lambda state: (state.map, state.tile) == place and state.activity == "world",
            lambda state: self._navigator.step(state, frozenset([place])),
        )

    def talk_to(self, role: str) -> list[str]:
        """Walk up to someone who stands still and open their first page of text.

        `role` is a key of `world.story.roles`.
        """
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
        """Go through text, menus and battles until the player can walk again."""
        return self._press_until(lambda state: state.activity == "world", self._pursue)

    def press_next(self) -> str:
        """Make one press towards the badge, and return its button."""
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
