"""The type of what the referee logs in a turn."""

from typing import Any, TypedDict


class LoggedMember(TypedDict):
    species: str
    level: int
    hp: int
    max_hp: int


class Wipe(TypedDict):
    """The whole party fainted."""

    presses: int
    place: str


class Fault(TypedDict):
    """An adapter raised an exception, or returned no reading."""

    error: str
    file: str
    line: int


class RefereeReport(TypedDict, total=False):
    """Where the player is, and whatever was new in the turn."""

    map: str
    place: str
    x: int
    y: int
    mode: str
    path: list[list[Any]]  # each [map, x, y] stepped on
    milestones: dict[str, int]  # id to the presses so far
    inherited: list[str]
    facts: dict[str, str]
    events: list[dict[str, Any]]  # each has `id`, `presses` or `inherited`, and the game's own details
    showing: list[str]
    party: list[LoggedMember]  # these three are whole, on each turn that changed them
    bag: dict[str, int]
    money: int | None
    wipes: list[Wipe]
    faults: list[Fault]  # the session logs these as warnings instead
