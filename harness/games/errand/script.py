"""The story's little language, which cartridges/errand/script.c runs.

A script is a list of commands, and a bare string is a line of dialogue.
"""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from harness.games.engine.area import Manner
from harness.games.engine.art.figures import Figure
from harness.games.errand.state import Flag, Item

COLUMNS, LINES = 18, 3


class Op(IntEnum):
    END = 0
    SAY = auto()
    ASK = auto()
    JUMP = auto()
    IF_FLAG = auto()
    IF_ITEM = auto()
    IF_ANSWER = auto()
    SET = auto()
    UNSET = auto()
    GIVE = auto()
    TAKE = auto()
    WARP = auto()
    PUSH = auto()
    REGROUP = auto()
    HEAL = auto()
    BATTLE = auto()
    STARTER = auto()
    FINISH = auto()


@dataclass(frozen=True)
class Do:
    op: Op
    arguments: tuple[int, ...] = ()


@dataclass(frozen=True)
class If:
    """The condition is a flag that is set, an item in the bag, or the index of the last answer."""

    condition: Flag | Item | int
    then: "Script" = ()
    otherwise: "Script" = ()


@dataclass(frozen=True)
class Ask:
    question: str
    options: tuple[str, ...]


@dataclass(frozen=True)
class Battle:
    """A defeat ends the script."""

    trainer: str
    team: tuple[tuple[int, int], ...]  # species and level


Script = Sequence[str | Do | If | Ask | Battle]


@dataclass(frozen=True)
class Role:
    """Who someone is and what they say, wherever the seed puts them."""

    figure: Figure
    clothes: int
    script: Script
    manner: Manner = Manner.STANDS
    after: Flag | None = None
    until: Flag | None = None

    def present(self, flags: frozenset[Flag]) -> bool:
        return (self.after is None or self.after in flags) and self.until not in flags


STOP = Do(Op.END)
TURN_BACK = Do(Op.PUSH)
REGROUP = Do(Op.REGROUP)  # a fade, behind which people come and go as the flags now say
HEAL = Do(Op.HEAL)
CHOOSE_STARTER = Do(Op.STARTER)
FINISH = Do(Op.FINISH)


def mark(flag: Flag) -> Do:
    return Do(Op.SET, (flag,))


def unmark(flag: Flag) -> Do:
    return Do(Op.UNSET, (flag,))


def give(item: Item, count: int = 1) -> Do:
    return Do(Op.GIVE, (item, count))


def take(item: Item) -> Do:
    return Do(Op.TAKE, (item,))


def paginate(speech: str) -> str:
    """Wraps it to the text box. A bar starts a new page, and so does a full box."""
    pages = []
    for passage in speech.split("|"):
        lines = [line for part in passage.split("\n") for line in textwrap.wrap(part.strip(), COLUMNS)]
        pages += ["\n".join(lines[at : at + LINES]) for at in range(0, len(lines), LINES)]
    return "\f".join(pages)
