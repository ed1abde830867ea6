"""What an experiment declares that it will test, and the contrasts that follow, for plans and reports."""

import itertools
import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Literal

from pydantic import BaseModel

from harness.errors import BadInput, suggest
from harness.userfiles import plain_key

# In a suite's folder, as it was last declared. Each run's manifest has it as it was when the run began.
DESIGN_FILE = "design.json"
# Names of levels, such as a model's and a protocol's. It picks the arms that have them all.
Selector = list[str]
Kind = Literal["pair", "main_effect", "interaction"]
PLAYER, PROTOCOL, NOTES, EDIT, STALL = "player", "protocol", "opening notes", "edit", "max_stall"


class Design(BaseModel):
    outcome: str | None = None
    baseline: Selector | None = None
    compare: list[tuple[Selector, Selector]] = []
    factors: dict[str, dict[str, list[Selector]]] = {}  # regroups arms: each factor's levels, and their arms


@dataclass(frozen=True)
class Level:
    """One value of a factor: a player, a protocol, or a swept setting."""

    identity: str
    name: str = field(compare=False)
    aliases: tuple[str, ...] = field(default=(), compare=False)

    def shown(self, factor: str) -> str:
        if factor == NOTES:
            return f"notes {self.name}" if self.identity else "no notes given"
        return self.name if factor in (PLAYER, PROTOCOL, EDIT) else f"{factor}={self.name}"


ABSENT = Level("", "none")
Cell = dict[str, Level]  # an arm, by its level of each factor


@dataclass(frozen=True)
class Contrast:
    """The mean difference over pairs of arms. An interaction's second half of pairs is turned round."""

    kind: Kind
    varied: tuple[str, ...]
    pairs: list[tuple[int, int]]
    names: tuple[str, ...] = ()  # of the two levels of each factor, unless it is one pair


def selector_of(written: object) -> Selector:
    """From `kimi-k3`, `kimi-k3+blank-page-v1`, `1000` or `{notes_budget: 1000}`."""
    if isinstance(written, dict):
        return [f"{plain_key(key)}={level_name(value)}" for key, value in written.items()]
    if isinstance(written, list):
        raise ValueError("takes the name of an arm, not a list")
    return [name.strip() for name in level_name(written).split("+")]


def level_name(value: object) -> str:
    if value is None:
        return ABSENT.name
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def number_in(name: str) -> float | None:
    try:
        return number if math.isfinite(number := float(name)) else None
    except ValueError:
        return None


def differing(first: Cell, second: Cell) -> list[str]:
    return [factor for factor in first | second if first.get(factor, ABSENT) != second.get(factor, ABSENT)]


def contrasts_of(cells: Sequence[Cell], design: Design, *, same_worlds: bool = True) -> list[Contrast]:
    """Those declared; or a full grid's main effects and interactions; or pairs that differ in one thing."""
    if design.baseline or design.compare:
        declared = [*([(None, design.baseline)] if design.baseline else []), *design.compare]
        pairs = {frozenset(pair): pair for sides in declared for pair in _declared(cells, *sides)}
        return [_pair(cells, *pair) for pair in pairs.values()]
    regrouped = [_regrouped(cell, design) for cell in cells]
    levels = {
        factor: found
        for factor in dict.fromkeys(factor for cell in regrouped for factor in cell)
        if len(found := list(dict.fromkeys(cell.get(factor, ABSENT) for cell in regrouped))) > 1
    }
    places = {tuple(cell.get(factor, ABSENT) for factor in levels) for cell in regrouped}
    is_full = len(places) == len(cells) == math.prod(map(len, levels.values()))
    if is_full and (same_worlds or len(levels) == 1):
        return list(_factorial(regrouped, levels))
    every = (_pair(cells, *pair) for pair in itertools.combinations(range(len(cells)), 2))
    return [contrast for contrast in every if len(contrast.varied) == 1]


def require_known(cells: Sequence[Cell], design: Design) -> None:
    """That every name picks an arm, and that something is then compared."""
    selectors = {
        "baseline": [design.baseline] if design.baseline else [],
        "compare": [side for pair in design.compare for side in pair],
        "factors": [one for levels in design.factors.values() for arms in levels.values() for one in arms],
    }
    known = {_plain(level.name) for cell in cells for level in cell.values() if level.identity}
    for key, named in selectors.items():
        for selector in named:
            if all(_named_factors(cell, selector) is None for cell in cells):
                unknown = next((name for name in selector if _plain(name) not in known), selector[0])
                raise BadInput(f"{key}: no arm is called {' + '.join(selector)}. {suggest(unknown, known)}")
    for first, second in [*([(None, design.baseline)] if design.baseline else []), *design.compare]:
        if not any(_declared(cells, first, second)):
            key = "compare" if first else "baseline"
            raise BadInput(f"{key}: no arm can be set against {' + '.join(second)}. Name arms that differ.")
    if design.factors and all(contrast.kind == "pair" for contrast in contrasts_of(cells, design)):
        raise BadInput(
            "factors: needs two factors or more, with one arm for each combination of their levels."
        )


def _plain(name: str) -> str:
    name = re.sub(r"\s*=\s*", "=", name.strip().lower())
    return PureWindowsPath(name).stem if name.endswith((".yaml", ".yml")) else name


def _named_factors(cell: Cell, selector: Selector) -> set[str] | None:
    """The factors whose levels it names, or None unless it picks this arm."""
    factors = {
        prefix + _plain(name): factor
        for factor, level in cell.items()
        for name in (level.name, *level.aliases)
        for prefix in ("", f"{factor}=", "model=" if factor == PLAYER else "")
    }
    names = [_plain(name) for name in selector]
    return {factors[name] for name in names} if all(name in factors for name in names) else None


def _declared(cells: Sequence[Cell], first: Selector | None, second: Selector) -> Iterator[tuple[int, int]]:
    """Like against like: the two agree in all that is not named. Without `first`, every other arm."""
    others = {i: named for i, cell in enumerate(cells) if (named := _named_factors(cell, second))}
    for index, cell in enumerate(cells):
        named = _named_factors(cell, first) if first else set()
        if named is None or index in others:
            continue
        unnamed = {i: set(differing(cell, cells[i])) - named - theirs for i, theirs in others.items()}
        alike = [other for other, rest in unnamed.items() if not rest]
        if not alike and len(others) == 1:  # as when each player brings its own protocol
            ((other, rest),) = unnamed.items()
            if all(cell.get(key, ABSENT).aliases != cells[other].get(key, ABSENT).aliases for key in rest):
                alike = [other]
        yield from ((index, other) for other in alike)


def _pair(cells: Sequence[Cell], first: int, second: int) -> Contrast:
    return Contrast("pair", tuple(differing(cells[first], cells[second])), [(first, second)])


def _regrouped(cell: Cell, design: Design) -> Cell:
    declared, replaced = {}, set[str]()
    for factor, levels in design.factors.items():
        for name, selectors in levels.items():
            for named in filter(None, (_named_factors(cell, selector) for selector in selectors)):
                declared[factor] = Level(name, name)
                replaced |= named
    return {factor: level for factor, level in cell.items() if factor not in replaced} | declared


def _factorial(cells: Sequence[Cell], levels: dict[str, list[Level]]) -> Iterator[Contrast]:
    def pairs(factor: str, sides: tuple[Level, Level], within: Cell) -> list[tuple[int, int]]:
        first, second = (
            [i for i, cell in enumerate(cells) if all(cell.get(k, ABSENT) == v for k, v in wanted.items())]
            for wanted in (within | {factor: side} for side in sides)
        )
        return [(a, b) for a in first for b in second if differing(cells[a], cells[b]) == [factor]]

    def names(factor: str, sides: tuple[Level, Level]) -> tuple[str, ...]:
        return tuple(level.shown(factor) for level in sides)

    steps = {factor: _steps(found) for factor, found in levels.items()}
    kind: Kind = "main_effect" if len(levels) > 1 else "pair"
    for factor in levels:
        for sides in steps[factor]:
            yield Contrast(kind, (factor,), pairs(factor, sides, {}), names(factor, sides))
    for factor, other in itertools.combinations(levels, 2):
        for sides, (here, there) in itertools.product(steps[factor], steps[other]):
            both = pairs(factor, sides, {other: here}) + pairs(factor, sides[::-1], {other: there})
            yield Contrast(
                "interaction", (factor, other), both, names(factor, sides) + names(other, (here, there))
            )


def _steps(levels: list[Level]) -> list[tuple[Level, Level]]:
    """Numbers against the lowest, and anything else each against each."""
    if any(number_in(level.name) is None for level in levels):
        return list(itertools.combinations(levels, 2))
    lowest, *rest = sorted(levels, key=lambda level: float(level.name))
    return [(level, lowest) for level in rest]
