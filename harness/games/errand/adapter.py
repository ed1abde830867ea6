"""Errand's memory as a reading. It looks only at the running game, never at the generator."""

from collections.abc import Mapping

from harness.consoles.base import Memory
from harness.games.errand.state import TERRAIN_AT, TYPES, Flag, GameState, read_stamp, read_state
from harness.games.reading import Ground, Member, Reading, Tile

_GROUNDS: dict[int, Ground] = {0: "floor", 2: "ledge_down", 3: "floor"}
_LADDER = {
    "left_home": "Left home, past the doormat",
    "starter": "Chose a companion",
    "password_told": "Was told the password",
    "parcel": "Fetched the parcel",
    "delivered": "Delivered the parcel",
    "rival": "Beat the rival",
    "lodge_entered": "Entered the lodge",
    "lodge_left": "Left the lodge with the lamp",
    "cave_entered": "Entered the cave",
    "cave_crossed": "Crossed the cave",
    "password_given": "Gave the password",
    "badge": "Won the badge",
}
_MILESTONES = {Flag[name.upper()]: name for name in _LADDER}


def _on_screen(state: GameState) -> tuple[range, range]:
    x, y = state.tile
    return range(x - 4, x + 6), range(y - 4, y + 5)


def _state(memory: Memory) -> GameState | None:
    return read_state(memory) if read_stamp(memory) else None


class Errand:
    name = "errand"
    version = 1
    ladder: Mapping[str, str] = _LADDER
    goal = "badge"
    player_at = (64, 64)

    def read(self, memory: Memory) -> Reading | None:
        state = _state(memory)
        if state is None:
            return None
        columns, rows = _on_screen(state)
        own = state.own
        return Reading(
            map=state.map,
            place=state.place,
            x=state.tile[0],
            y=state.tile[1],
            facing=state.facing,
            mode="battle" if state.foe else state.activity,
            people=tuple((x, y) for x, y in state.people if x in columns and y in rows),
            party=(Member(state.companion, own.level, own.hp, own.max_hp),) if own else (),
            bag=tuple((item.name, count) for item, count in state.bag.items()),
            milestones=frozenset(name for flag, name in _MILESTONES.items() if flag in state.flags),
            # Creatures' names change with the seed, so runs are compared by type.
            facts={"starter": TYPES[own.type].lower()} if own else {},
            text=state.text,
            options=state.options,
            cursor=state.cursor if state.options else None,
        )

    def terrain(self, memory: Memory) -> Mapping[Tile, Ground] | None:
        state = _state(memory)
        if state is None or state.foe:
            return None
        width, height = state.size
        cells = memory(TERRAIN_AT, min(width * height, 0x1000))
        if len(cells) < width * height:
            return None

        def ground(x: int, y: int) -> Ground:
            inside = 0 <= x < width and 0 <= y < height
            return _GROUNDS.get(cells[y * width + x], "wall") if inside else "wall"

        columns, rows = _on_screen(state)
        return {(x, y): ground(x, y) for y in rows for x in columns}
