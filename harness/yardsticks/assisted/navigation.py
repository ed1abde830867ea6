"""Walks to a tile one press at a time.

It looks again after each press, because people move and the map does not show every obstacle.
"""

from collections import Counter, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from harness.games.reading import STEPS, Direction, Ground, Reading, Tile, beside
from harness.yardsticks.assisted.settings import AssistedSettings

WalkOutcome = Literal[
    "arrived", "not_free", "off_screen", "wall", "ledge", "occupied", "people_in_way", "no_route",
    "barrier", "out_of_presses", "text", "battle", "scene", "new_map", "displaced",
]  # fmt: skip
Step = tuple[Direction, Tile]  # a press, and where it leads


@dataclass(frozen=True)
class GameView:
    """What game memory shows at one moment. `terrain` is empty unless the player is free to walk."""

    reading: Reading | None
    terrain: Mapping[Tile, Ground]


class SeenTiles:
    """The tiles that one walk has seen.

    Those that scroll out of view are remembered, so the walk does not swing between two routes.
    """

    def __init__(self) -> None:
        self.terrain: dict[Tile, Ground] = {}
        self.people: set[Tile] = set()
        self.barriers: set[tuple[Tile, Direction]] = set()

    def add(self, terrain: Mapping[Tile, Ground], people: tuple[Tile, ...]) -> None:
        """Record the tiles in view, and who now stands on them."""
        self.terrain.update(terrain)
        self.people = self.people.difference(terrain).union(people)

    def first_step(self, start: Tile, target: Tile, *, through_people: bool = False) -> Step | None:
        """Return the first step of the route with the fewest presses, or None if there is no route."""
        first: dict[Tile, Step | None] = {start: None}
        queue = deque([start])
        while queue and target not in first:
            tile = queue.popleft()
            for direction in STEPS:
                landing = self._landing(tile, direction)
                if landing and landing not in first and (through_people or landing not in self.people):
                    first[landing] = first[tile] or (direction, landing)
                    queue.append(landing)
        return first.get(target)

    def _landing(self, tile: Tile, direction: Direction) -> Tile | None:
        landing = beside(tile, direction)
        if self.terrain.get(landing) == f"ledge_{direction}":
            landing = beside(landing, direction)
        passable = self.terrain.get(landing) == "floor" and (tile, direction) not in self.barriers
        return landing if passable else None


class Walk:
    """One walk to a tile. `here` is the player's last known tile, and `pressed` lists its presses."""

    def __init__(
        self,
        look: Callable[[], GameView],
        press: Callable[[str], None],
        presses: int,
        limits: AssistedSettings,
    ) -> None:
        self.here: Tile = (0, 0)
        self.pressed: list[str] = []
        self._look, self._press_button, self._most_presses, self._limits = look, press, presses, limits
        self._seen = SeenTiles()
        self._failures: Counter[tuple[Tile, Direction]] = Counter()

    def to(self, target: Tile) -> WalkOutcome:
        """Walk to the target, and return how the walk ended."""
        view = self._see()
        if not (view.reading and view.terrain):
            return "not_free"
        start_map = view.reading.map
        if self.here != target and (fault := self._fault_of(target)):
            return fault
        while self.here != target:
            if len(self._seen.barriers) >= self._limits.navigate_barriers:
                return "barrier"  # or it would try a whole cliff's edge
            step = self._seen.first_step(self.here, target)
            if step is None:
                return self._why_no_route(target)
            if len(self.pressed) >= self._most_presses:
                return "out_of_presses"
            if interruption := self._take(step, start_map):
                return interruption
        return "arrived"

    def _fault_of(self, target: Tile) -> WalkOutcome | None:
        """Return why the player cannot stand on the target, or None if they can."""
        ground = self._seen.terrain.get(target)
        if ground is None:
            return "off_screen"
        if target in self._seen.people:
            return "occupied"
        if ground == "floor":
            return None
        return "wall" if ground == "wall" else "ledge"

    def _why_no_route(self, target: Tile) -> WalkOutcome:
        if self._seen.first_step(self.here, target, through_people=True):
            return "occupied" if target in self._seen.people else "people_in_way"
        return "barrier" if self._seen.barriers else "no_route"

    def _take(self, step: Step, start_map: str) -> WalkOutcome | None:
        """Take one step, and return what interrupted the walk, if anything did."""
        (direction, landing), origin = step, self.here
        view = self._press(direction)
        for _ in range(min(self._limits.navigate_waits, self._most_presses - len(self.pressed))):
            if view.reading and view.reading.mode != "busy":
                break
            view = self._press("wait")

        now = view.reading
        if now is None or now.mode == "busy":
            return "scene"
        if now.mode != "world":
            return "battle" if now.mode == "battle" else "text"
        if now.map != start_map:
            return "new_map"
        if self.here == origin:  # the first failure may have been a turn on the spot, or a passer-by
            self._failures[origin, direction] += 1
            if self._failures[origin, direction] >= self._limits.navigate_tries:
                self._seen.barriers.add((origin, direction))
        return None if self.here in (origin, landing) else "displaced"

    def _press(self, button: str) -> GameView:
        self.pressed.append(button)
        self._press_button(button)
        return self._see()

    def _see(self) -> GameView:
        view = self._look()
        if view.reading:
            self.here = (view.reading.x, view.reading.y)
            self._seen.add(view.terrain, view.reading.people)
        return view
