"""The type of what the referee logs in a turn."""

from typing import Any

from typing_extensions import TypedDict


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
