"""Reads a suite file into its players, protocols, scenarios and seeds."""

import itertools
import math
import re
from dataclasses import dataclass, replace
from pathlib import Path

from harness.bundled import SUITES
from harness.config import (
    Config,
    environment_layer,
    find_config,
    layered,
    names_a_file,
    validate,
    with_absolute_paths,
)
from harness.environment import load_env_files
from harness.errors import BadInput, suggest
from harness.lab.suites.spec import (
    PROTOCOL_FIELDS,
    Grid,
    Scenario,
    find_file,
    find_run,
    given_keys,
    load_scenario,
)
from harness.runlog.records import Json, Manifest
from harness.runlog.run import Run
from harness.session.approval import Need, needs_to_start
from harness.session.players import is_hosted
from harness.session.replay import require_replayable
from harness.session.stored_config import config_file_of, with_secrets
from harness.userfiles import Settings, read_settings

EARLIER_EDITIONS = SUITES / "earlier"
MAX_ARMS, MAX_RUNS = 256, 100_000
NOT_FORKED = ("webhook", "protocol", "max_cost")  # what a fork's player does not take from its run's config
# A scenario and a fork each settle some keys, which the suite therefore may not set.
SETTLED_BY = {
    "scenarios": ("a scenario has its own start, notes and goal", "fork goal milestone notes save state"),
    "fork": ("a fork starts from its run's game", "clock load notes save seed seeds state"),
}


@dataclass(frozen=True)
class SuitePlayer:
    """One entry of `models`, with one combination of the swept config keys."""

    name: str
    config: Config  # with the shared settings, and with its secrets
    config_file: Path | None
    swept: tuple[str, ...]  # the config keys that a sweep has set
    named: list[object]  # the values that the user gave in a flag or a keyword, and so has approved
    needs: list[Need]  # what it takes to start from its notes and its save


@dataclass(frozen=True)
class Suite:
    """A suite file with its flags applied, and with the files that it names read."""

    path: Path
    flags: Json
    grid: Grid
    players: list[SuitePlayer]
    protocols: list[str | Json | None]  # a name, a file, or its keys. None leaves it to the player's config
    scenarios: list[Scenario | None]  # None is the whole game
    seeds: list[int]
    protocol_sweep: list[Json]  # each combination of the swept protocol fields
    needs: list[Need]  # what it takes to send the files that its edits and scenarios name


def load_suite(name: str, flags: Json) -> Suite:
    """Read a suite file. `flags` override its keys, and a flag of None removes its key."""
    path = find_file(name, Path(), SUITES, "suite")
    load_env_files(Path(), path.parent)
    written = read_settings(path, "suite")
    grid, shared = grid_of(written, flags)
    base = validate(Config, shared, written)
    if not (grid.models or grid.fork or "model" in shared):
        raise BadInput(
            f"{path} names no models. Give --config FILE, or add a line such as `models: [random]`."
        )
    if grid.fork:
        grid.fork.run = find_run(grid.fork.run, path.parent)
        require_replayable(parent := Run(grid.fork.run))
        grid.seeds = [parent.config()["seed"]]
    needs: list[Need] = []
    for name, edit in grid.edits.items():
        grid.edits[name] = edit.with_files_read(path.parent, [] if "edits" in flags else needs)
    of_protocol = {k: v for k, v in grid.sweep.items() if k in PROTOCOL_FIELDS or k.startswith("yardstick.")}
    players: list[SuitePlayer] = []
    for swept in _combinations({k: v for k, v in grid.sweep.items() if k not in of_protocol}):
        listed = [_player(entry, shared, flags, swept, written, grid) for entry in grid.models or [{}]]
        players += _with_distinct_names(listed, written)
    protocols = [_protocol_entry(entry, path.parent) for entry in grid.protocols or [""]]
    scenarios = [load_scenario(name, path.parent, needs) for name in grid.scenarios or ()]
    seeds, fields = grid.seeds or [base.seed], _combinations(of_protocol)
    return Suite(path, flags, grid, players, protocols, [*scenarios] or [None], seeds, fields, needs)


def edition_that_began(suite: Suite, stored: list[Manifest]) -> Suite:
    """Return a bundled suite's earlier edition if that began the stored runs, and otherwise the suite."""
    file = EARLIER_EDITIONS / suite.path.name
    if not (stored and suite.path.parent == SUITES and file.is_file()):
        return suite
    earlier = load_suite(str(file), suite.flags)
    then, now = ([*one.protocols, one.players[0].config.protocol] for one in (earlier, suite))
    played = filter(None, map(protocol_name, stored))
    return earlier if any(name in then and name not in now for name in played) else suite


def protocol_name(manifest: Manifest) -> str | None:
    """Return the name that a stored run's protocol had in its suite, if the run says."""
    name: str | None = manifest.get("suite", {}).get("protocol", {}).get("name")
    return name


def _protocol_entry(entry: object, folder: Path) -> str | Json | None:
    if isinstance(entry, dict):
        return given_keys(entry)
    return with_absolute_paths({"protocol": str(entry)}, folder).get("protocol")


def grid_of(written: Settings, flags: Json) -> tuple[Grid, Json]:
    """Split a suite file into its grid and the config keys that all runs share."""
    for key in written.values:
        if key not in (known := [*Grid.model_fields, *Config.model_fields]):
            inline = f"It is a protocol's: write `protocol: {{{key}: ...}}`, or sweep it."
            fix = inline if key in PROTOCOL_FIELDS else suggest(key, known)
            raise BadInput(f"{written.where(key)}: unknown key {key[:40]}. {fix}")
    values = with_absolute_paths(written.values, written.path.parent)
    sweep = validate(Grid, {"sweep": values.get("sweep", {})}, written).sweep
    for one in ("model", "protocol", "seed"):
        if (one in values or one in sweep) and f"{one}s" in values:
            raise BadInput(f"{written.where(one)}: a suite takes {one} or {one}s, not both. Keep one.")
        if one in sweep or (one == "protocol" and isinstance(values.get(one), dict)):
            values[f"{one}s"] = sweep.pop(one, None) or [values.pop(one)]
    if clash := sorted(sweep.keys() & flags.keys()):
        where = written.where("sweep")
        raise BadInput(f"{where}: {clash[0]} is swept, so a flag cannot set it. Leave that out.")
    values = {key: value for key, value in (values | {"sweep": sweep} | flags).items() if value is not None}
    written.values = {key: value for key, value in written.values.items() if key not in flags}
    grid = validate(Grid, {key: values[key] for key in values if key in Grid.model_fields}, written)
    for start, (reason, settled) in SETTLED_BY.items():
        for key in settled.split():
            if start in values and key in values | sweep:
                raise BadInput(f"{written.where(key)}: {reason}. Remove {key}.")
    if grid.outcome == "survival" and not (grid.edits and all(edit.add for edit in grid.edits.values())):
        raise BadInput(f"{written.where('outcome')}: survival needs `edits`, each of which adds a line.")
    arms = math.prod(map(len, filter(None, (grid.models, grid.protocols, grid.edits, *grid.sweep.values()))))
    runs = arms * len(grid.scenarios or [None]) * len(grid.seeds or [0]) * grid.repeats
    if arms > MAX_ARMS or runs > MAX_RUNS:
        raise BadInput(f"{written.path} has over {MAX_ARMS} arms or over {MAX_RUNS:,} runs. Split it.")
    return grid, {key: values[key] for key in values if key not in Grid.model_fields}


def _combinations(sweep: dict[str, list[object]]) -> list[Json]:
    return [dict(zip(sweep, values, strict=True)) for values in itertools.product(*sweep.values())]


def nested(swept: Json) -> Json:
    """Return swept keys as nested mappings, so that {"params.top_p": 1} gives {"params": {"top_p": 1}}."""
    values: Json = {}
    for key, value in swept.items():
        outer, _, inner = key.partition(".")
        values[outer] = (values.get(outer) or {}) | {inner: value} if inner else value
    return values


def _player(
    entry: object, shared: Json, flags: Json, swept: Json, suite: Settings, grid: Grid
) -> SuitePlayer:
    """Layer a config file, then the suite's shared keys, the entry's own, the sweep and the flags."""
    folder, where = suite.path.parent, suite.where("models")
    if isinstance(entry, str):
        entry = {"config" if _is_config_name(entry.strip()) else "model": entry}
    if not isinstance(entry, dict):
        raise BadInput(f"{where}: each of the models is a config file, a model's name, or config keys.")
    try:
        own = with_absolute_paths(given_keys(entry), folder)
    except ValueError as error:
        raise BadInput(f"{where}: one of the models {error}.") from None
    name, file = own.pop("name", None), own.pop("config", None)
    config_file = find_config(str(file), folder).absolute() if file else None
    from_file: Json = {}
    if config_file:
        written = read_settings(config_file, "config")
        from_file = with_absolute_paths(written.values, config_file.parent)
        validate(Config, from_file, written)
    elif grid.fork and "model" not in own | shared:
        parent = Run(grid.fork.run)
        config_file = config_file_of(parent)
        from_file = with_secrets(parent.config() | dict.fromkeys(NOT_FORKED), config_file)
        name = name or parent.player.name.split("/")[-1]
    model = own.get("model") or (None if grid.models else shared.get("model")) or from_file.get("model")
    if not (model := flags.get("model") or model):
        raise BadInput(f"{where}: one of the models has no `model` key. Add it, or a `config` that has one.")
    of_sweep = nested(swept) | with_absolute_paths(nested(swept), folder)
    of_flags = {key: value for key, value in flags.items() if key in Config.model_fields}
    layers = [environment_layer(), from_file, shared, own, of_sweep, of_flags]
    try:
        params: Json = {}  # unlike any other key, these merge
        for layer in layers:
            params |= validate(
                Config, {"params": layered(layer, {"model": model}).get("params") or {}}
            ).params
        config = validate(Config, layered(*layers, {"model": model, "params": params}))
    except BadInput as error:
        place = f"{suite.where('sweep')}:" if swept else f"{where}: in one of the models,"
        raise BadInput(f"{place} {error}") from None
    last_part = Path(config.model).stem if config.model.startswith("script:") else config.model.split("/")[-1]
    name = name or (config_file.stem if config_file else last_part)
    given = [flags, own if "models" in flags else {}, of_sweep if "sweep" in flags else {}]
    named = [value for layer in given for value in layer.values()]
    # A file counts as a config's own only if that config names it, and not if the suite does.
    its_own = [from_file.get("notes"), from_file.get("save")]
    near = needs_to_start(config, folder, *([config_file.parent] if config_file else []))
    needs = [need for need in needs_to_start(config, folder) if need in near or need.setting not in its_own]
    return SuitePlayer(str(name), config, config_file, tuple(swept), named, needs)


def _is_config_name(entry: str) -> bool:
    if entry.startswith("script:") or not is_hosted(entry.lower()):
        return False
    return entry.lower().endswith((".yaml", ".yml")) or not names_a_file(entry)


def _with_distinct_names(players: list[SuitePlayer], suite: Settings) -> list[SuitePlayer]:
    """Return the players, with a number added to any name whose folder an earlier one has taken."""
    named: dict[str, SuitePlayer] = {}
    for player in players:
        if players.count(player) > 1:
            where = suite.where("models")
            raise BadInput(f"{where}: {player.name} is listed twice. Keep one, or give each a `name`.")
        name, number = player.name, 1
        while folder_name(name) in named:
            number += 1
            name = f"{player.name[:50]}-{number}"
        named[folder_name(name)] = replace(player, name=name)
    return list(named.values())


def folder_name(name: str) -> str:
    """Return a name that is safe for a folder. It is in lower case, since some file systems ignore case."""
    return re.sub(r"[^\w.-]+", "-", name.lower()).strip(".-")[:60] or "unnamed"
