"""A suite file, read into its players, protocols, scenarios and seeds."""

import itertools
import json
import math
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.bundled import SUITES
from harness.config import Config, anchored, find_config, load_env_files, names_a_file, validate, with_model
from harness.errors import BadInput, suggest
from harness.lab.suites.spec import (
    PROTOCOL_FIELDS,
    Grid,
    Scenario,
    find_file,
    find_run,
    load_scenario,
    with_plain_keys,
)
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.session.players import is_hosted, with_secrets
from harness.session.replay import require_replayable
from harness.session.resume import config_file_of
from harness.userfiles import Settings, plain_key, read_settings

MAX_ARMS, MAX_RUNS = 256, 100_000
# What a scenario or a fork settles, and a suite therefore may not.
OWN_START = {
    "scenarios": {"state", "save", "notes", "goal", "milestone", "fork"},
    "fork": {"state", "save", "notes", "seed", "seeds", "load", "clock"},
}


@dataclass(frozen=True)
class Player:
    name: str
    config: Config  # with the shared settings, and with its secrets
    config_file: Path | None
    swept: tuple[str, ...] = ()  # the config keys that a sweep has set


@dataclass(frozen=True)
class Suite:
    path: Path
    flags: Json
    grid: Grid
    players: list[Player]
    protocols: list[str | Json | None]  # a name, a file, or its keys. None leaves it to the player's config
    scenarios: list[Scenario | None]  # None is the whole game
    seeds: list[int]
    protocol_sweep: list[Json] = field(default_factory=lambda: [{}])  # each combination of fields


def overrides(keys: Json) -> Json:
    """Flags, or keys given in Python, with paths from the working folder. A cap of "none" is lifted."""
    plain: Json = json.loads(json.dumps(keys, default=os.fspath))
    if empty := [key for key, value in plain.items() if isinstance(value, str) and not value.strip()]:
        raise BadInput(f"--{empty[0].replace('_', '-')} is empty. Give it a value, or leave it out.")
    if unknown := plain.keys() - (known := {*Grid.model_fields, *Config.model_fields}):
        raise BadInput(f"There is no suite key {min(unknown)}. {suggest(min(unknown), known)}")
    lifted = [key for key, value in plain.items() if key.startswith("max_") and str(value).lower() == "none"]
    return plain | anchored(plain, Path()) | dict.fromkeys(lifted)


def load_suite(name: str, flags: Json) -> Suite:
    """`flags` override the file's keys, and one of None removes its key."""
    path = find_file(name, Path(), SUITES, "suite")
    load_env_files(Path(), path.parent)
    written = read_settings(path, "suite")
    grid, shared = _grid_of(written, flags)
    base = validate(Config, shared, written)
    if not (grid.models or grid.fork or "model" in shared):
        raise BadInput(f"{path} names no models. Add a line such as `models: [kimi-k3.yaml, random]`.")
    if grid.fork:
        grid.fork.run = find_run(grid.fork.run, path.parent)
        require_replayable(parent := Run(grid.fork.run))
        grid.seeds = [parent.config()["seed"]]
    grid.edits = {name: edit.with_files_read(path.parent) for name, edit in grid.edits.items()}
    of_protocol = {
        key: values
        for key, values in grid.sweep.items()
        if key in PROTOCOL_FIELDS or key.startswith("yardstick.")
    }
    of_config = {key: values for key, values in grid.sweep.items() if key not in of_protocol}
    players = [
        player
        for swept in _combinations(of_config)
        for player in _told_apart(
            [_player(entry, shared, flags, swept, written, grid) for entry in grid.models or [{}]], written
        )
    ]
    protocols = [
        with_plain_keys(entry)
        if isinstance(entry, dict)
        else anchored({"protocol": str(entry)}, path.parent).get("protocol")
        for entry in grid.protocols or [""]
    ]
    scenarios: list[Scenario | None] = [load_scenario(name, path.parent) for name in grid.scenarios or ()]
    seeds = grid.seeds or [base.seed]
    return Suite(
        path, flags, grid, players, protocols, scenarios or [None], seeds, _combinations(of_protocol)
    )


def _grid_of(written: Settings, flags: Json) -> tuple[Grid, Json]:
    """And the config keys that every run shares."""
    for key in written.values:
        if key not in (known := [*Grid.model_fields, *Config.model_fields]):
            inline = f"It is a protocol's: write `protocol: {{{key}: ...}}`, or sweep it."
            mend = inline if key in PROTOCOL_FIELDS else suggest(key, known)
            raise BadInput(f"{written.where(key)}: unknown key {key[:40]}. {mend}")
    values = anchored(written.values, written.path.parent)
    sweep = validate(Grid, {"sweep": values.get("sweep", {})}, written).sweep
    for one in ("model", "protocol", "seed"):
        if (one in values or one in sweep) and f"{one}s" in values:
            raise BadInput(f"{written.where(one)}: a suite takes {one} or {one}s, not both. Keep one.")
        if one in sweep or (one == "protocol" and isinstance(values.get(one), dict)):
            values[f"{one}s"] = sweep.pop(one, None) or [values.pop(one)]
    if clash := sorted(sweep.keys() & flags.keys()):
        raise BadInput(
            f"{written.where('sweep')}: {clash[0]} is swept, so a flag cannot set it. Leave that out."
        )
    values = {key: value for key, value in (values | {"sweep": sweep} | flags).items() if value is not None}
    written.values = {key: value for key, value in written.values.items() if key not in flags}
    grid = validate(Grid, {key: values[key] for key in values if key in Grid.model_fields}, written)
    for start, settled in OWN_START.items():
        if start in values and (clash := sorted(settled & {*values, *sweep})):
            whose = (
                "a fork starts from its run's game"
                if start == "fork"
                else "a scenario has its own start, notes and goal"
            )
            raise BadInput(f"{written.where(clash[0])}: {whose}. Remove {clash[0]}.")
    if grid.outcome == "survival" and not (grid.edits and all(edit.add for edit in grid.edits.values())):
        raise BadInput(f"{written.where('outcome')}: survival needs `edits`, each of which adds a line.")
    arms = math.prod(
        len(levels) for levels in (grid.models, grid.protocols, grid.edits, *grid.sweep.values()) if levels
    )
    if (
        arms > MAX_ARMS
        or arms * len(grid.scenarios or [None]) * len(grid.seeds or [0]) * grid.repeats > MAX_RUNS
    ):
        raise BadInput(f"{written.path} has over {MAX_ARMS} arms or over {MAX_RUNS:,} runs. Split it.")
    return grid, {key: values[key] for key in values if key not in Grid.model_fields}


def _combinations(sweep: dict[str, list[object]]) -> list[Json]:
    return [dict(zip(sweep, values, strict=True)) for values in itertools.product(*sweep.values())]


def nested(swept: Json) -> Json:
    """From {"params.top_p": 1} to {"params": {"top_p": 1}}."""
    values: Json = {}
    for key, value in swept.items():
        outer, _, inner = key.partition(".")
        values[outer] = (values.get(outer) or {}) | {inner: value} if inner else value
    return values


def _player(entry: object, shared: Json, flags: Json, swept: Json, suite: Settings, grid: Grid) -> Player:
    """A config file, then the suite's shared keys, then the entry's own, then the sweep and the flags."""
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
    elif grid.fork and "model" not in own | shared:
        parent = Run(grid.fork.run)
        config_file = config_file_of(parent)
        from_file = with_secrets(
            parent.config() | dict.fromkeys(("webhook", "protocol", "max_cost")), config_file
        )
        name = name or parent.player.name.split("/")[-1]
    model = own.get("model") or (None if grid.models else shared.get("model")) or from_file.get("model")
    if not (model := flags.get("model") or model):
        raise BadInput(f"{where}: one of the models has no `model` key. Add it, or a `config` that has one.")
    api_base = own.get("api_base") or shared.get("api_base")
    layers = [
        anchored({"rom": os.environ.get("VHARNESS_ROM")}, Path()),
        *(with_model(layer, model, api_base) for layer in (from_file, shared, own)),
        nested(swept) | anchored(nested(swept), folder),
        {key: value for key, value in flags.items() if key in Config.model_fields},
    ]
    values = {key: value for layer in layers for key, value in layer.items()}
    try:
        params = [layer.get("params") or {} for layer in layers]
        for one in params:
            validate(Config, {"params": one})
        values["params"] = {plain_key(key): value for layer in params for key, value in layer.items()}
        config = validate(Config, values)
    except BadInput as error:
        raise BadInput(
            f"{suite.where('sweep')}: {error}" if swept else f"{where}: in one of the models, {error}"
        ) from None
    last_part = Path(config.model).stem if config.model.startswith("script:") else config.model.split("/")[-1]
    return Player(
        str(name or (config_file.stem if config_file else last_part)), config, config_file, tuple(swept)
    )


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
        named[folder_name(name)] = replace(player, name=name)
    return list(named.values())


def folder_name(name: str) -> str:
    """In lower case, since some file systems tell no other apart."""
    return re.sub(r"[^\w.-]+", "-", name.lower()).strip(".-")[:60] or "unnamed"
