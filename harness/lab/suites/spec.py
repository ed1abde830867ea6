"""The keys of suite files and scenario files, and how each value is read and checked."""

import hashlib
import os
import re
from collections.abc import Callable
from difflib import get_close_matches
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, get_type_hints

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from harness.bundled import CONFIGS
from harness.config import Cap, Config, Dollars, Positive, Whole, none_lifts, validate, with_absolute_paths
from harness.errors import BadInput, suggest
from harness.games.catalogue import traits_of
from harness.games.errand.adapter import Errand
from harness.games.errand.world import make_world
from harness.lab.notes.diff import folded
from harness.lab.reports.design import Design, Selector, level_name, selector_of
from harness.lab.reports.outcomes import outcome_called
from harness.loop import Rules
from harness.runlog.conversation import digest
from harness.runlog.run import open_run
from harness.runlog.states import MAX_STATE_BYTES
from harness.session.approval import Need, needs_to_send
from harness.text import one_line
from harness.userfiles import parse_number, read_bytes, read_settings, read_text, user_path, with_plain_keys

SCENARIOS = CONFIGS / "scenarios"
PASSWORD = "{password}"
FALSE_PASSWORD = "{false_password}"  # stands for a password that is wrong in every word
MAX_SEEDS = 10_000
PROTOCOL_FIELDS = tuple(get_type_hints(Rules))
# A sweep may name one key within these, as in params.temperature.
MAPPINGS = ("params", "yardstick")

Text = Annotated[str, BeforeValidator(str)]  # YAML may have read it as a number
Line = Annotated[Text, Field(min_length=1)]
Lines = Annotated[list[Line], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
# A map's id may look like a number, and 3.10 is not 3.1.
Id = Annotated[str, BeforeValidator(lambda value: str(getattr(value, "written", value)).lower())]


class Section(BaseModel):
    """A mapping in a suite or scenario file, whose keys may be spelled as freely as a config's."""

    is_whole_file: ClassVar[bool] = False  # then an unknown key is reported with its line
    may_be_empty: ClassVar[tuple[str, ...]] = ()  # elsewhere, "" means the default
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, value: object) -> object:
        if not isinstance(value, dict):
            raise ValueError(f"takes `key: value` pairs, with keys from: {', '.join(cls.model_fields)}")
        plain = given_keys(value) | {key: "" for key in cls.may_be_empty if value.get(key) == ""}
        for key in () if cls.is_whole_file else plain:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key[:40]}. {suggest(key, cls.model_fields)[:-1]}")
        return plain


def find_run(name: str, folder: Path) -> str:
    """Return the absolute path of a run, which is looked for in `folder` first."""
    beside = user_path(name, folder)
    return str(open_run(beside if beside.exists() else name).folder.absolute())


def _text_or_file(text: str, folder: Path, what: str, needs: list[Need]) -> str:
    """Return the text, or the content of the .txt or .md file that it names, which may add to `needs`."""
    if not re.fullmatch(r"[^\n]+\.(txt|md)", text, re.I):
        return text
    needs += needs_to_send(path := user_path(text, folder), folder)
    return read_text(path, f"{what} file").strip()


def find_file(name: str, folder: Path, bundled: Path, what: str) -> Path:
    """Return the YAML file with this name in `folder`, or else among the bundled ones."""
    given = user_path(name, folder)
    for path in (given, Path(f"{given}.yaml"), bundled / name.lower(), bundled / f"{name.lower()}.yaml"):
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on long names)
            return path.absolute()
    known = [path.name for path in bundled.glob("*.yaml")]
    raise BadInput(f"There is no {what} {name}, here or among the bundled ones. {suggest(given.name, known)}")


def given_keys(value: dict[Any, Any]) -> dict[str, Any]:
    """Return a nested mapping with its keys spelled as at a file's top level, and without empty values."""
    return {key: inner for key, inner in with_plain_keys(value).items() if inner not in (None, "")}


def file_hash(path: Path, what: str, limit: int = MAX_STATE_BYTES) -> str:
    """Return the SHA-256 of a file. `what` names the file in an error."""
    return hashlib.sha256(read_bytes(path, what, limit)).hexdigest()


class Edit(Section):
    """An edit of a run's opening memory. Its keys apply in this order. With none, it is a control."""

    may_be_empty = ("notes", "handoff")

    notes: str | None = None  # these two replace the whole text
    handoff: str | None = None
    drop: Lines = Field(default=[])  # each removes the lines that hold it, from both
    add: Lines = Field(default=[])  # to the end of the notebook, or of the handoff where there is no notebook

    def with_files_read(self, folder: Path, needs: list[Need]) -> Self:
        """Return a copy that holds the text of any file that `notes` or `handoff` names."""
        texts = {key: text for key in ("notes", "handoff") if (text := getattr(self, key))}
        return self.model_copy(update={k: _text_or_file(v, folder, k, needs) for k, v in texts.items()})

    def filled(self, fill: Callable[[str], str]) -> Self:
        """Return a copy in which `fill` has rewritten every text."""
        texts = {key: fill(text) for key in ("notes", "handoff") if (text := getattr(self, key))}
        lines = {"drop": [*map(fill, self.drop)], "add": [*map(fill, self.add)]}
        return self.model_copy(update=texts | lines)

    def applied_to(self, notes: str, handoff: str, rules: Rules) -> tuple[str, str]:
        """Return the edited notes and handoff. Raise BadInput if a text to drop is in neither."""
        notes = notes if self.notes is None else self.notes
        handoff = handoff if self.handoff is None else self.handoff
        memory = [notes.split("\n"), handoff.split("\n")]
        for text in self.drop:
            if not any(_holds(line, text) for lines in memory for line in lines):
                raise BadInput(
                    f"No line of the notebook or the handoff holds {one_line(text, 60)!r}, so there is "
                    "nothing to drop. `vharness notes show` prints them."
                )
        for text in self.drop:
            memory = [[line for line in lines if not _holds(line, text)] for lines in memory]
        memory[1 if rules.notes_shown == "never" else 0] += self.add
        notes, handoff = ("\n".join(lines).strip("\n") for lines in memory)
        return notes, handoff


def _holds(line: str, text: str) -> bool:
    return " ".join(folded(text).split()) in " ".join(folded(line).split())


class Start(Section):
    """Where a scenario starts. With none of `solver`, `state` and `run`, that is power-on."""

    solver: Id | None = None  # the milestone that the solver plays to
    talk_to: Id | None = None  # the character whom the solver then talks to
    state: str | None = None
    run: Text | None = None
    turn: Whole | None = None
    inherit: bool = False  # whether the player is given that run's or the solver's notes and handoff

    @model_validator(mode="after")
    def _is_one_start(self) -> Self:
        if sum(map(bool, (self.solver, self.state, self.run))) > 1:
            raise ValueError("takes one of solver, state and run")
        if bool(self.run) != (self.turn is not None):
            raise ValueError("takes run and turn together, as in {run: logs/my-run, turn: 120}")
        if self.talk_to and not self.solver:
            raise ValueError("talk_to needs solver")
        if self.inherit and not (self.solver or self.run):
            raise ValueError("inherit needs solver or run")
        return self


class Fail(Section):
    """What makes a run fail its scenario."""

    enters: Id | None = None  # a map's id
    reaches: Id | None = None  # a milestone


class Scenario(Section):
    """A short test of one behaviour. Its field names are hashed into stored runs, so they must not change."""

    is_whole_file: ClassVar[bool] = True

    name: Text
    description: str = ""
    rom: str | None = None
    game: str | None = None
    start: Start = Field(default_factory=lambda: Start())
    notes: str = ""
    handoff: str = ""  # opens the first conversation, as if the player had written it
    handoff_after: Positive | None = None  # turns until the first handoff is asked for
    goal: Id
    fail: Fail = Field(default_factory=lambda: Fail())
    max_turns: Positive

    def identity(self) -> str:
        """Return a hash of the scenario that is the same for every seed, and wherever its files lie."""
        values = self.model_dump(exclude={"name", "description", "rom", "max_turns"})
        if self.start.state:
            values["start"]["state"] = file_hash(Path(self.start.state), "state")
        if self.start.run:
            values["start"]["run"] = open_run(self.start.run).manifest["id"]
        return digest(values)


def load_scenario(name: str, folder: Path, needs: list[Need]) -> Scenario:
    """Read and check a scenario file, which is looked for in `folder` and then among the bundled ones."""
    path = find_file(name, folder, SCENARIOS, "scenario")
    written = read_settings(path, "scenario")
    values: dict[str, Any] = {"name": path.stem} | {k: v for k, v in written.values.items() if v is not None}
    values |= with_absolute_paths({"rom": values.get("rom")}, path.parent)
    try:
        scenario = validate(Scenario, values, written)
    except BadInput as error:
        raise BadInput(str(error) if str(path) in str(error) else f"{path}: {error}") from None

    start = scenario.start
    if start.state:
        start.state = str(user_path(start.state, path.parent))
    if start.run:
        start.run = find_run(start.run, path.parent)
    scenario.notes = _text_or_file(scenario.notes, path.parent, "notes", needs)
    if start.solver:
        scenario.rom = scenario.rom or "errand"
        if fault := _solver_fault(scenario):
            raise BadInput(f"{written.where('start')}: {fault}")
    elif PASSWORD in scenario.notes + scenario.handoff:
        raise BadInput(f"{path}: only a solver start knows {PASSWORD}. Write the words themselves.")
    if (scenario.handoff_after or 0) >= scenario.max_turns:
        raise BadInput(f"{written.where('handoff_after')}: handoff_after must be below max_turns.")
    if scenario.fail.reaches == scenario.goal:
        raise BadInput(f"{written.where('fail')}: the goal cannot also be the failure.")
    return scenario


def _solver_fault(scenario: Scenario) -> str | None:
    """Return why the solver cannot play to this scenario's start, or None if it can."""
    start, ladder = scenario.start, list(Errand.ladder)
    if scenario.rom != "errand":
        return "the solver plays only Errand. Start from a state or from a turn of a run."
    if start.solver not in ladder:
        return f"there is no milestone called {start.solver}. {suggest(str(start.solver), ladder)}"
    if scenario.goal in ladder[: ladder.index(start.solver) + 1]:
        return f"the solver passes {scenario.goal} on the way to this start. Choose a later goal."
    if start.talk_to and start.talk_to not in (roles := make_world(0).story.roles):
        return f"there is nobody called {start.talk_to}. {suggest(start.talk_to, roles)}"
    return None


def _listed(value: object) -> list[Any]:
    """Return a list, from a list, a single value, or names with commas between them."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [item for item in value if item is not None] if isinstance(value, list) else [value]


def _seeds(value: object) -> list[int]:
    """Return the seeds that a count, a list or a range stands for."""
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
    """Return each swept setting with its values. A key within a mapping is named as in params.top_p."""
    if not isinstance(value, dict):
        raise ValueError("takes settings and their values, as in {notes_budget: [250, 500, 1000]}")
    sweep: dict[str, Any] = {}
    known = [*Config.model_fields, *PROTOCOL_FIELDS]
    for key, values in given_keys(value).items():
        nested = given_keys(values) if key in MAPPINGS and isinstance(values, dict) else None
        sweep |= {f"{key}.{name}": inner for name, inner in nested.items()} if nested else {key: values}
    for key, values in sweep.items():
        outer, _, inner = key.partition(".")
        if not (outer in MAPPINGS if inner else key in known):
            as_param = f"For a model's, write params.{key[:40]}."
            fix = suggest(key, known) if get_close_matches(key, known) else as_param
            raise ValueError(f"{key[:40]} is no protocol field or config key. {fix[:-1]}")
        if not (isinstance(values, list) and values):
            raise ValueError(f"{key} takes a list of values in square brackets, such as [250, 500]")
    return {key: values if "." in key else [*map(none_lifts, values)] for key, values in sweep.items()}


def _pairs(value: object) -> list[tuple[Selector, Selector]]:
    """Return the pairs to compare, from a list of pairs, or from arms that are each set against each."""
    items = [one.split(" vs ") if isinstance(one, str) and " vs " in one else one for one in _listed(value)]
    pairs = items if any(isinstance(item, list) for item in items) else [*map(list, combinations(items, 2))]
    if not pairs or not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        raise ValueError("takes pairs of arms, as in [[checklist-v1, blank-page-v1], [1000, 250]]")
    return [(selector_of(first), selector_of(second)) for first, second in pairs]


def _outcome(value: object) -> str:
    try:
        return outcome_called(str(value)).name
    except BadInput as error:
        raise ValueError(str(error)[:-1]) from None


def default_outcome(rom: str | None, milestone: str | None) -> str:
    """Return what arms on a game with a referee are compared on, if their suite declares no outcome."""
    return "recall" if traits_of(rom).has_recall and not milestone else "turns"


def _named(value: object) -> object:
    """Return a mapping with its keys as text, since YAML may have read them as numbers or booleans."""
    if not isinstance(value, dict):
        return value
    return {level_name(key): {} if inner is None else inner for key, inner in value.items()}


Names = Annotated[list[str], BeforeValidator(_listed), Field(min_length=1)]
Entries = Annotated[list[Any], BeforeValidator(_listed), Field(min_length=1)]
ArmName = Annotated[Selector, BeforeValidator(selector_of)]
Levels = Annotated[dict[str, Annotated[list[ArmName], BeforeValidator(_listed)]], BeforeValidator(_named)]
Amount = Annotated[Dollars, Field(gt=0)]  # in the outcome's own unit


class Fork(Section):
    """The run, and the turn of it, that every run of a suite plays on from."""

    run: Text
    turn: Whole
    fresh: bool = False  # whether the turn may lie within a conversation, which every arm then loses


class Grid(BaseModel):
    """The keys that only a suite file has. Any other key in it is a config key, shared by every run."""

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
    max_total_cost: Cap[Dollars] = None
    max_per_provider: Positive = 4

    milestone: Id | None = None  # the one that arms are compared on; default: the goal
    outcome: Annotated[str, BeforeValidator(_outcome)] | None = None
    baseline: ArmName | None = None
    compare: Annotated[list[tuple[Selector, Selector]], BeforeValidator(_pairs)] = []
    factors: dict[str, Levels] = {}
    survival_from: Id | None = None  # the fact or milestone at which the screen bears on an added line
    difference: Amount | None = None  # the least that is worth finding
    spread: Amount | None = None  # the standard deviation to expect between runs of one arm

    @property
    def design(self) -> Design:
        """What the suite declares that its report will test."""
        return Design(**self.model_dump(include=set(Design.model_fields)))
