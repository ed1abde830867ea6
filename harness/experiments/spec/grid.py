"""The keys that only a suite file has."""

import re
from difflib import get_close_matches
from itertools import combinations
from typing import Annotated, Any, get_type_hints

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from harness.config import Config, Dollars, Whole
from harness.errors import BadInput, suggest
from harness.experiments.spec.edits import Edit
from harness.experiments.spec.files import Section, with_plain_keys
from harness.experiments.spec.scenario import Id, Positive
from harness.loop import Rules
from harness.reports.design import Design, Selector, level_name, selector_of
from harness.reports.outcomes import outcome_called
from harness.userfiles import parse_number

MAX_SEEDS = 10_000
PROTOCOL_FIELDS = tuple(get_type_hints(Rules))
# A sweep may name one key within these, as in params.temperature.
MAPPINGS = ("params", "yardstick")


def _listed(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [item for item in value if item is not None] if isinstance(value, list) else [value]


def _seeds(value: object) -> list[int]:
    if isinstance(value, str) and (span := re.fullmatch(r"(\d{1,9}) ?(?:-|–|\.\.) ?(\d{1,9})", value)):
        seeds: range | list[int] = range(int(span[1]), int(span[2]) + 1)
    elif isinstance(value, list) or "," in str(value):
        written = value if isinstance(value, list) else str(value).strip("[], ").split(",")
        if any(re.fullmatch(r"0\d\d", str(seed)) for seed in written):
            raise ValueError("could be a count or a list; write 1000, or [1, 2, 3]")
        seeds = [int(parse_number(seed, whole=True)) for seed in written]
    else:
        seeds = range(min(int(parse_number(value, whole=True)), MAX_SEEDS + 1))
    if not 0 < len(seeds) <= MAX_SEEDS or min(seeds) < 0:
        raise ValueError(f"takes a count from 1 to {MAX_SEEDS:,}, or a list such as [3, 4, 5]")
    if len(set(seeds)) < len(seeds):
        raise ValueError("lists a seed twice; keep one")
    return list(seeds)


def _sweep(value: object) -> dict[str, list[object]]:
    if not isinstance(value, dict):
        raise ValueError("takes settings and their values, as in {notes_budget: [250, 500, 1000]}")
    sweep: dict[str, Any] = {}
    known = [*Config.model_fields, *PROTOCOL_FIELDS]
    for key, values in with_plain_keys(value).items():
        nested = with_plain_keys(values) if key in MAPPINGS and isinstance(values, dict) else None
        sweep |= {f"{key}.{name}": inner for name, inner in nested.items()} if nested else {key: values}
    for key, values in sweep.items():
        outer, _, inner = key.partition(".")
        if not (outer in MAPPINGS if inner else key in known):
            mend = (
                suggest(key, known)
                if get_close_matches(key, known)
                else f"For a model's, write params.{key[:40]}."
            )
            raise ValueError(f"{key[:40]} is no protocol field or config key. {mend[:-1]}")
        if not (isinstance(values, list) and values):
            raise ValueError(f"{key} takes a list of values in square brackets, such as [250, 500]")
    return {
        key: [None if str(one).lower() == "none" and "." not in key else one for one in values]
        for key, values in sweep.items()
    }


def _pairs(value: object) -> list[tuple[Selector, Selector]]:
    """A list of pairs, or of arms that are each set against each."""
    items = _listed(value)
    assert isinstance(items, list)
    items = [item.split(" vs ") if isinstance(item, str) and " vs " in item else item for item in items]
    pairs = items if any(isinstance(item, list) for item in items) else [*map(list, combinations(items, 2))]
    if not pairs or not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        raise ValueError(
            "takes pairs of arms, as in [[checklist-v1, blank-page-v1], [no-notes-v1, blank-page-v1]]"
        )
    return [(selector_of(first), selector_of(second)) for first, second in pairs]


def _outcome(value: object) -> str:
    try:
        return outcome_called(str(value)).name
    except BadInput as error:
        raise ValueError(str(error)[:-1]) from None


def _named(value: object) -> object:
    """A mapping whose keys YAML may have read as numbers, or as true and false."""
    if not isinstance(value, dict):
        return value
    return {level_name(key): {} if inner is None else inner for key, inner in value.items()}


Names = Annotated[list[str], BeforeValidator(_listed), Field(min_length=1)]
Entries = Annotated[list[Any], BeforeValidator(_listed), Field(min_length=1)]
Arm = Annotated[Selector, BeforeValidator(selector_of)]
Levels = Annotated[dict[str, Annotated[list[Arm], BeforeValidator(_listed)]], BeforeValidator(_named)]
Amount = Annotated[Dollars, Field(gt=0)]  # in the outcome's own unit


class Fork(Section):
    run: Annotated[str, BeforeValidator(str)]
    turn: Whole


class Grid(BaseModel):
    """Any other key is a config key, shared by every run."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    description: str = ""
    models: Entries | None = None
    protocols: Entries | None = None
    scenarios: Names | None = None
    sweep: Annotated[dict[str, list[Any]], BeforeValidator(_sweep)] = {}
    fork: Fork | None = None
    edits: Annotated[dict[str, Edit], BeforeValidator(_named)] = {}
    seeds: Annotated[list[int], BeforeValidator(_seeds)] | None = None
    repeats: Annotated[Positive, Field(le=1000)] = 1
    official: bool = False
    max_total_cost: Dollars | None = None
    max_per_provider: Positive = 4

    milestone: Id | None = None  # the one that arms are compared on; default: the goal
    outcome: Annotated[str, BeforeValidator(_outcome)] | None = None
    baseline: Arm | None = None
    compare: Annotated[list[tuple[Selector, Selector]], BeforeValidator(_pairs)] = []
    factors: dict[str, Levels] = {}
    survival_from: Id | None = None  # the fact or milestone at which the screen bears on an added line
    difference: Amount | None = None  # the least that is worth finding
    spread: Amount | None = None  # the standard deviation to expect between runs of one arm

    @property
    def design(self) -> Design:
        return Design(
            outcome=self.outcome, baseline=self.baseline, compare=self.compare, factors=self.factors
        )
