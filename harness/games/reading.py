"""Defines what an adapter reads from a game's memory. None of it reaches a vision-only request."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

from harness.consoles.base import Memory

Direction = Literal["up", "down", "left", "right"]
# "busy" is a step, a fade or a scripted scene: the position may be half-written then.
Mode = Literal["world", "text", "menu", "battle", "busy"]
# A ledge is named for the one direction in which it can be crossed.
Ground = Literal["floor", "wall", "ledge_down", "ledge_left", "ledge_right"]
Tile = tuple[int, int]
Details = Mapping[str, str | int | float | bool | None]
STEPS: dict[Direction, Tile] = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}


def beside(tile: Tile, direction: Direction) -> Tile:
    """Return the tile one step away in that direction."""
    return tile[0] + STEPS[direction][0], tile[1] + STEPS[direction][1]


def on_game_boy_screen(tiles: Iterable[Tile], player: Tile) -> tuple[Tile, ...]:
    """Return those of the tiles that a Game Boy shows, with the player at column 4 and row 4."""
    return tuple((x, y) for x, y in tiles if -4 <= x - player[0] <= 5 and abs(y - player[1]) <= 4)


@dataclass(frozen=True)
class Member:
    """One creature in the player's party."""

    species: str
    level: int
    hp: int
    max_hp: int


@dataclass(frozen=True)
class Reading:
    """What an adapter sees in a game's memory at one moment."""

    map: str  # a stable id
    place: str  # its name for people
    x: int
    y: int  # grows downwards
    facing: Direction | None
    mode: Mode
    people: tuple[Tile, ...] = ()  # those on screen
    party: tuple[Member, ...] = ()
    bag: tuple[tuple[str, int], ...] = ()
    milestones: frozenset[str] = frozenset()  # true at this moment; the referee remembers them
    facts: Mapping[str, str] = field(default_factory=dict)  # such as which starter was taken
    text: str = ""  # the words in the open box, where the adapter can read them
    options: tuple[str, ...] = ()  # the entries of the open menu
    cursor: int | None = None
    money: int | None = None
    party_in_doubt: bool = False  # the party or the bag is half-written, or lent for a lesson: not logged
    # All that has happened so far, by ids of the adapter's choosing. The referee logs each id once, in order.
    events: Mapping[str, Details] = field(default_factory=dict)
    showing: tuple[str, ...] = ()  # ids of what the screen shows, logged as each turn leaves them
    new_game: bool = False  # the game is surely at its very start, so nothing inherited still holds


class BadReading(Exception):
    """An error in what an adapter returned. No traceback leads there, so it holds the file and line."""

    def __init__(self, message: str, place: tuple[str, int], sound_part: Reading | None) -> None:
        super().__init__(message)
        self.place, self.sound_part = place, sound_part


class Adapter(Protocol):
    """A reader of one game's memory, with that game's ladder of milestones.

    If it also has a method `shown_on(screen)`, the milestones that this returns for each turn's screenshot
    are earned too.
    """

    name: str  # the value of the `game` config key
    version: int  # raised whenever the same memory would score differently
    ladder: Mapping[str, str]  # milestone id to title, in the usual order of play
    goal: str  # the milestone that ends a run
    player_at: tuple[int, int] = (64, 64)  # the top left pixel of the player's 16-pixel tile on the screen
    logs_party: bool = False  # whether the party, bag, money and party wipes are logged
    starters: tuple[str, ...] = ()  # the values that the fact "starter" can take

    def read(self, memory: Memory) -> Reading | None:
        """Return a reading, or None unless a game is under way and makes sense. Use nothing but `memory`."""

    def terrain(self, memory: Memory) -> Mapping[Tile, Ground] | None:
        """Return the ground of the tiles on screen by map position, or None if the adapter cannot tell."""
        return None
