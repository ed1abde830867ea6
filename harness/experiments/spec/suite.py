"""A suite file, read into its players, protocols, scenarios and seeds."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from harness.bundled import SUITES
from harness.config import Config, Dollars, anchored, find_config, load_env_files, names_a_file, validate
from harness.errors import BadInput, suggest
from harness.experiments.spec.files import find_file, with_plain_keys
from harness.experiments.spec.scenario import Id, Positive, Scenario, load_scenario
from harness.session.players import is_hosted
from harness.userfiles import Settings, parse_number, plain_key, read_settings

MAX_SEEDS = 10_000
Json = dict[str, Any]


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


Names = Annotated[list[str], BeforeValidator(_listed), Field(min_length=1)]


class Grid(BaseModel):
    """The keys that only a suite has. Any other is a config key, shared by every run."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    description: str = ""
    models: Annotated[list[Any], BeforeValidator(_listed), Field(min_length=1)] | None = None
    protocols: Names | None = None
    scenarios: Names | None = None
    seeds: Annotated[list[int], BeforeValidator(_seeds)] | None = None
    milestone: Id | None = None  # the one that arms are compared on; default: the goal
    max_total_cost: Dollars | None = None
    max_per_provider: Positive = 4


@dataclass(frozen=True)
class Player:
    name: str
    config: Config  # with the shared settings, and with its secrets
    config_file: Path | None


@dataclass(frozen=True)
class Suite:
    path: Path
    flags: Json
    grid: Grid
    players: list[Player]
    protocols: list[str | None]  # None leaves it to the player's config
    scenarios: list[Scenario | None]  # None is the whole game
    seeds: list[int]


def overrides(keys: Json) -> Json:
    """Keys given in Python, as flags: plain values, with paths taken from the working folder."""
    plain: Json = json.loads(json.dumps(keys, default=os.fspath))
    return plain | anchored(plain, Path())


def load_suite(name: str, flags: Json) -> Suite:
    """`flags` override the file's keys, and one of None removes its key."""
    path = find_file(name, Path(), SUITES, "suite")
    load_env_files(Path(), path.parent)
    written = read_settings(path, "suite")
    for key in written.values:
        if key not in (known := [*Grid.model_fields, *Config.model_fields]):
            raise BadInput(f"{written.where(key)}: unknown key {key[:40]}. {suggest(key, known)}")
    values = anchored(written.values, path.parent)
    for one in ("model", "protocol", "seed"):
        if one in values and f"{one}s" in values:
            raise BadInput(f"{written.where(one)}: a suite takes {one} or {one}s, not both. Keep one.")
    values = {key: value for key, value in (values | flags).items() if value is not None}
    written.values = {key: value for key, value in written.values.items() if key not in flags}
    grid = validate(Grid, {key: values[key] for key in values if key in Grid.model_fields}, written)
    shared = {key: values[key] for key in values if key not in Grid.model_fields}
    base = validate(Config, shared, written)
    if not grid.models and "model" not in shared:
        raise BadInput(f"{path} names no models. Add a line such as `models: [kimi-k3.yaml, random]`.")
    if grid.models:
        shared.pop("model", None)
    if grid.scenarios and (clash := {"state", "save", "notes", "goal", "milestone"} & set(values)):
        key = min(clash)
        raise BadInput(f"{written.where(key)}: a scenario has its own start, notes and goal. Remove {key}.")

    players = [_player(entry, shared, flags, written) for entry in grid.models or [{}]]
    protocols = [anchored({"protocol": name}, path.parent).get("protocol") for name in grid.protocols or [""]]
    scenarios = [load_scenario(name, path.parent) for name in grid.scenarios or ()]
    return Suite(
        path,
        flags,
        grid,
        _told_apart(players, written),
        protocols,
        [*scenarios] or [None],
        grid.seeds or [base.seed],
    )


def _player(entry: object, shared: Json, flags: Json, suite: Settings) -> Player:
    """A config file, then the suite's shared keys, then the entry's own, then the flags."""
    folder, where = suite.path.parent, suite.where("models")
    if isinstance(entry, str):
        entry = {"config" if _is_config_name(entry.strip()) else "model": entry}
    if not isinstance(entry, dict):
        raise BadInput(f"{where}: each of the models is a config file, a model's name, or config keys.")
    try:
        own = anchored(with_plain_keys(entry), folder)
    except ValueError as error:
        raise BadInput(f"{where}: one of the models {error}.") from None
    name, file = own.pop("name", None), own.pop("config", None)
    config_file = find_config(str(file), folder).absolute() if file else None
    from_file: Json = {}
    if config_file:
        written = read_settings(config_file, "config")
        from_file = anchored(written.values, config_file.parent)
        validate(Config, from_file, written)
    layers = [anchored({"rom": os.environ.get("VHARNESS_ROM")}, Path()), from_file, shared, own]
    values = {key: value for layer in layers for key, value in layer.items()}
    values |= {key: value for key, value in flags.items() if key in Config.model_fields}
    if "model" not in values:
        raise BadInput(f"{where}: one of the models has no `model` key. Add it, or a `config` that has one.")
    try:
        validate(Config, values)
        params = [layer.get("params", {}) for layer in layers]
        values["params"] = {plain_key(key): value for layer in params for key, value in layer.items()}
        config = validate(Config, values)
    except BadInput as error:
        raise BadInput(f"{where}: in one of the models, {error}") from None
    last_part = Path(config.model).stem if config.model.startswith("script:") else config.model.split("/")[-1]
    return Player(str(name or (config_file.stem if config_file else last_part)), config, config_file)


def _is_config_name(entry: str) -> bool:
    if entry.startswith("script:") or not is_hosted(entry.lower()):
        return False
    return entry.lower().endswith((".yaml", ".yml")) or not names_a_file(entry)


def _told_apart(players: list[Player], suite: Settings) -> list[Player]:
    named: dict[str, Player] = {}
    for player in players:
        if players.count(player) > 1:
            raise BadInput(
                f"{suite.where('models')}: {player.name} is listed twice. Keep one, or give each a `name`."
            )
        name, number = player.name, 1
        while folder_name(name) in named:
            number += 1
            name = f"{player.name[:50]}-{number}"
        named[folder_name(name)] = Player(name, player.config, player.config_file)
    return list(named.values())


def folder_name(name: str) -> str:
    """In lower case, since some file systems tell no other apart."""
    return re.sub(r"[^\w.-]+", "-", name.lower()).strip(".-")[:60] or "unnamed"
