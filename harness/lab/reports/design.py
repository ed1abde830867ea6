"""Describes an experiment's arms by their factors, and lists the contrasts to test between them.

A suite's plan and its report both use this, so a forecast is of the tests that the report will make.
"""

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
from harness.runlog.records import Json
from harness.userfiles import plain_key

# A suite's folder holds its latest design here. A run's manifest holds the design from when the run began.
DESIGN_FILE = "design.json"
# A selector lists names of levels, such as a model and a protocol. It picks the arms that have them all.
Selector = list[str]
Pair = tuple[int, int]  # the indexes of two arms
ContrastKind = Literal["pair", "main_effect", "interaction"]
PLAYER, PROTOCOL, NOTES, EDIT, STALL = "player", "protocol", "opening notes", "edit", "max_stall"


class Design(BaseModel):
    """What a suite declares that it will test: an outcome, and the arms to compare."""

    outcome: str | None = None
    baseline: Selector | None = None
    compare: list[tuple[Selector, Selector]] = []
    factors: dict[str, dict[str, list[Selector]]] = {}  # regroups arms: each factor's levels, and their arms

    @property
    def declared_pairs(self) -> list[tuple[Selector | None, Selector]]:
        """The sides of each declared comparison. None stands for every arm but the baseline."""
        return [*([(None, self.baseline)] if self.baseline else []), *self.compare]


@dataclass(frozen=True)
class Level:
    """A value of one factor, such as a player, a protocol or a swept setting."""

    identity: str
    name: str = field(compare=False)
    aliases: tuple[str, ...] = field(default=(), compare=False)

    def shown(self, factor: str) -> str:
        """Return the name that this level has in an arm's label."""
        if factor == NOTES:
            return f"notes {self.name}" if self.identity else "no notes given"
        return self.name if factor in (PLAYER, PROTOCOL, EDIT) else f"{factor}={self.name}"


ABSENT = Level("", "none")
Cell = dict[str, Level]  # an arm's level of each factor


@dataclass(frozen=True)
class Contrast:
    """A comparison that averages the difference over some pairs of arms, given by their indexes.

    In an interaction, the second half of the pairs is reversed.
    """

    kind: ContrastKind
    varied: tuple[str, ...]
    pairs: list[Pair]
    names: tuple[str, ...] = ()  # the two levels of each varied factor; not used for a single pair

    def is_paired(self, *, same_worlds: bool) -> bool:
        """Return True if it is tested on the differences within each world or seed.

        A contrast that averages several pairs of arms always is. One pair is if both play the same worlds.
        """
        return same_worlds or len(self.pairs) > 1


def cell_of(labels: Json, *, rules: str, label: str, title: str = "", notes: str | None = None) -> Cell:
    """Return an arm's level of every factor except the player and the stall cap.

    `labels` is what a suite stores in a run's manifest: `protocol`, `sweep`, `edit` and `settings`. `rules`
    identifies the protocol as played, and `label` is its label. `title` is shown in place of the suite's name
    for it. `notes` is the hash of any opening notes.
    """
    name, sweep = labels["protocol"]["name"], labels.get("sweep", {})
    if before_sweep := labels["protocol"].get("before_sweep"):
        cell = {PROTOCOL: Level(before_sweep, name, (name,))}
    else:
        cell = {PROTOCOL: Level(rules, title or name, (name, label))}
    if edit := labels.get("edit"):
        cell[EDIT] = Level(labels["settings"]["edit"], edit["name"])
    elif "notes" not in sweep:
        cell[NOTES] = Level(notes, notes[:6]) if notes else ABSENT
    return cell | {key: Level(level_name(value), level_name(value)) for key, value in sweep.items()}


def selector_of(written: object) -> Selector:
    """Parse an arm's name, such as `kimi-k3`, `kimi-k3+blank-page-v1`, `1000` or `{notes_budget: 1000}`."""
    if isinstance(written, dict):
        return [f"{plain_key(key)}={level_name(value)}" for key, value in written.items()]
    if isinstance(written, list):
        raise ValueError("takes the name of an arm, not a list")
    return [name.strip() for name in level_name(written).split("+")]


def level_name(value: object) -> str:
    """Return a setting's value as the text that names its level."""
    if value is None:
        return ABSENT.name
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def number_in(name: str) -> float | None:
    """Return the finite number that `name` spells, or None if it spells none."""
    try:
        return number if math.isfinite(number := float(name)) else None
    except ValueError:
        return None


def differing(first: Cell, second: Cell) -> list[str]:
    """Return the factors in which two arms differ."""
    return [factor for factor in first | second if first.get(factor, ABSENT) != second.get(factor, ABSENT)]


def contrasts_of(cells: Sequence[Cell], design: Design, *, same_worlds: bool = True) -> list[Contrast]:
    """Return the contrasts to test between these arms.

    Declared ones come first. Without any, a full grid gets its main effects and interactions, and other arms
    get the pairs that differ in just one factor.
    """
    if declared := design.declared_pairs:
        pairs = {frozenset(pair): pair for sides in declared for pair in _pairs_between(cells, *sides)}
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
    """Raise BadInput unless every name in the design picks an arm, and each comparison has two sides."""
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
    for first, second in design.declared_pairs:
        if not any(_pairs_between(cells, first, second)):
            key = "compare" if first else "baseline"
            raise BadInput(f"{key}: no arm can be set against {' + '.join(second)}. Name arms that differ.")
    if design.factors and all(contrast.kind == "pair" for contrast in contrasts_of(cells, design)):
        raise BadInput("factors: needs two factors or more, with one arm for each combination of levels.")


def _plain(name: str) -> str:
    """Return a name without the case, spacing and file suffix that a selector ignores."""
    name = re.sub(r"\s*=\s*", "=", name.strip().lower())
    return PureWindowsPath(name).stem if name.endswith((".yaml", ".yml")) else name


def _named_factors(cell: Cell, selector: Selector) -> set[str] | None:
    """Return the factors whose levels the selector names, or None if it does not pick this arm."""
    factors = {
        prefix + _plain(name): factor
        for factor, level in cell.items()
        for name in (level.name, *level.aliases)
        for prefix in ("", f"{factor}=", "model=" if factor == PLAYER else "")
    }
    names = [_plain(name) for name in selector]
    return {factors[name] for name in names} if all(name in factors for name in names) else None


def _pairs_between(cells: Sequence[Cell], first: Selector | None, second: Selector) -> Iterator[Pair]:
    """Yield the pairs of arms that the two selectors pick and that agree in every factor not named.

    If `first` is None, it picks every arm that `second` does not.
    """
    others = {i: named for i, cell in enumerate(cells) if (named := _named_factors(cell, second))}
    for index, cell in enumerate(cells):
        named = _named_factors(cell, first) if first else set()
        if named is None or index in others:
            continue
        unnamed = {i: set(differing(cell, cells[i])) - named - theirs for i, theirs in others.items()}
        alike = [other for other, rest in unnamed.items() if not rest]
        if not alike and len(others) == 1:  # for example, each player brings its own protocol
            ((other, rest),) = unnamed.items()
            if all(cell.get(key, ABSENT).aliases != cells[other].get(key, ABSENT).aliases for key in rest):
                alike = [other]
        yield from ((index, other) for other in alike)


def _pair(cells: Sequence[Cell], first: int, second: int) -> Contrast:
    return Contrast("pair", tuple(differing(cells[first], cells[second])), [(first, second)])


def _regrouped(cell: Cell, design: Design) -> Cell:
    """Return the cell with the design's own factors in place of those that they regroup."""
    declared, replaced = {}, set[str]()
    for factor, levels in design.factors.items():
        for name, selectors in levels.items():
            for named in filter(None, (_named_factors(cell, selector) for selector in selectors)):
                declared[factor] = Level(name, name)
                replaced |= named
    return {factor: level for factor, level in cell.items() if factor not in replaced} | declared


def _factorial(cells: Sequence[Cell], levels: dict[str, list[Level]]) -> Iterator[Contrast]:
    """Yield the main effects and the two-way interactions of a full grid."""

    def pairs(factor: str, sides: tuple[Level, Level], within: Cell) -> list[Pair]:
        first, second = (
            [i for i, cell in enumerate(cells) if all(cell.get(k, ABSENT) == v for k, v in wanted.items())]
            for wanted in (within | {factor: side} for side in sides)
        )
        return [(a, b) for a in first for b in second if differing(cells[a], cells[b]) == [factor]]

    def names(factor: str, sides: tuple[Level, Level]) -> tuple[str, ...]:
        return tuple(level.shown(factor) for level in sides)

    steps = {factor: _level_pairs(found) for factor, found in levels.items()}
    kind: ContrastKind = "main_effect" if len(levels) > 1 else "pair"
    for factor in levels:
        for sides in steps[factor]:
            yield Contrast(kind, (factor,), pairs(factor, sides, {}), names(factor, sides))
    for factor, other in itertools.combinations(levels, 2):
        for sides, (here, there) in itertools.product(steps[factor], steps[other]):
            both = pairs(factor, sides, {other: here}) + pairs(factor, sides[::-1], {other: there})
            shown = names(factor, sides) + names(other, (here, there))
            yield Contrast("interaction", (factor, other), both, shown)


def _level_pairs(levels: list[Level]) -> list[tuple[Level, Level]]:
    """Return the levels to compare: each number with the lowest, or else every level with every other."""
    if any(number_in(level.name) is None for level in levels):
        return list(itertools.combinations(levels, 2))
    lowest, *rest = sorted(levels, key=lambda level: float(level.name))
    return [(level, lowest) for level in rest]
