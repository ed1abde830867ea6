"""The next step towards a place, round whoever stands in the way."""

from harness.games.engine.area import Manner
from harness.games.errand.routes import Place, Route, find_route
from harness.games.errand.state import GameState
from harness.games.errand.world import World


class Navigator:
    def __init__(self, world: World) -> None:
        self._world = world
        self._question: tuple[frozenset[Place], frozenset[Place]] | None = None
        self._onwards: dict[Place, Route] = {}

    def step(self, state: GameState, goals: frozenset[Place]) -> str:
        """A direction, or "wait" while someone who roams blocks the only way."""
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
        if self._question != (goals, standing) or here not in self._onwards:
            route = find_route(self._world.areas, here, goals, standing)
            if route is None:
                raise LookupError(f"There is no way from {here} to {min(goals)} at this point of the story.")
            starts = [here, *(place for _, place in route)]
            self._question = (goals, standing)
            self._onwards = {place: route[index:] for index, place in enumerate(starts)}
        return self._onwards[here]
