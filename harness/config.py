"""A run's settings: the keys of a config, and how files, flags and the environment are layered."""

import json
import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from harness.bundled import CONFIGS
from harness.environment import load_env_files, variable
from harness.errors import BadInput, suggest
from harness.plugins import absolute_spec
from harness.secrets import holds_secret
from harness.userfiles import Settings, parse_number, read_settings, user_path, with_plain_keys

PATH_KEYS = ("gba_core", "patch", "state", "save", "notes")
BUILT_IN_ROMS = ("errand", "ledger", "ledger-2", "testcard-gb", "testcard-gba")
# These values of `game` mean a built-in referee, even beside a folder of the same name.
_REFEREE_NAME = re.compile(
    r"(?i)none|errand|ledger(-2)?|(red|green|blue|yellow|crystal|firered|leafgreen|emerald)(-jp|-switch)?"
)
_KEYLESS_PLAYERS = ("random", "solver", "explorer", "scribe", "human")
_Model = TypeVar("_Model", bound=BaseModel)
_Amount = TypeVar("_Amount")


def none_lifts(value: object) -> object:
    """Return None for the word "none", which lifts a cap, and any other value unchanged."""
    return None if isinstance(value, str) and value.strip().lower() == "none" else value


Whole = Annotated[int, BeforeValidator(lambda value: parse_number(value, whole=True)), Field(ge=0)]
Positive = Annotated[Whole, Field(ge=1)]
Dollars = Annotated[float, BeforeValidator(lambda value: parse_number(value, whole=False)), Field(ge=0)]
# A limit that the word "none" lifts. Use it as Cap[Dollars] or Cap[Positive].
Cap = Annotated[_Amount | None, BeforeValidator(none_lifts)]


class Prices(BaseModel):
    """A model's prices, in US dollars per million tokens."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    input: Dollars
    output: Dollars
    cached: Dollars | None = None
    cache_write: Dollars | None = None


class Config(BaseModel):
    """The validated settings of one run. docs/configuration.md describes each key."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    model: str = "solver"
    api_base: str | None = None
    api_key_env: str | None = None
    params: dict[str, Any] = {}
    prices: Prices | None = None
    max_wait: Whole = 4500  # seconds to wait through a provider outage: an hour, plus a margin
    rom: str | None = None  # an absolute path, or a built-in cartridge's name
    patch: Path | None = None
    load: Whole | None = None  # how many facts Ledger asks for at once; each edition has its range
    clock: Literal["running", "stopped"] = "running"
    game: str | None = None
    gba_core: Path | None = None
    protocol: str | None = None  # a frozen name, or an absolute path
    seed: Annotated[Whole, Field(le=2**32 - 1)] = 0
    state: Path | None = None
    save: Path | None = None
    notes: Path | None = None
    max_turns: Cap[Positive] = None
    max_cost: Cap[Dollars] = None
    max_stall: Cap[Positive] = None
    goal: str | None = None  # a milestone that ends the run; default: the game's last
    webhook: str | None = None

    @field_validator("api_base", "webhook")
    @classmethod
    def _is_url(cls, url: str | None) -> str | None:
        if url is not None and not (re.match(r"https?://", url, re.I) and urlsplit(url).hostname):
            raise ValueError("must be a URL that starts with http:// or https://")
        return url

    @field_validator("api_key_env")
    @classmethod
    def _is_variable_name(cls, name: str | None) -> str | None:
        if name is None:
            return None
        name = name.removeprefix("$").removeprefix("{").removesuffix("}")
        # Google's keys look like variable names, so a long mixed-case name counts as a pasted key.
        if not re.fullmatch(r"[A-Za-z_]\w{0,63}", name) or (len(name) > 30 and not name.isupper()):
            raise ValueError("takes the name of an environment variable, such as MY_KEY, not the key itself")
        return name

    @field_validator("params")
    @classmethod
    def _is_json(cls, params: dict[str, Any]) -> dict[str, Any]:
        try:
            plain: dict[str, Any] = json.loads(json.dumps(params, allow_nan=False))
        except (TypeError, ValueError):
            raise ValueError("may hold only text, numbers, lists and mappings") from None
        plain = with_plain_keys(plain)
        for key in ("max_tokens", "max_completion_tokens"):
            if plain.get(key) is not None:
                plain[key] = parse_number(params.get(key, plain[key]), whole=True)
        return plain

    @field_validator("prices", mode="before")
    @classmethod
    def _has_plain_keys(cls, prices: object) -> object:
        return (with_plain_keys(prices) or None) if isinstance(prices, dict) else prices


def find_config(name: str, folder: Path = Path()) -> Path:
    """Return the config file that `name` means: a path from `folder`, or else a bundled config."""
    given = user_path(name, folder)
    for path in (given, CONFIGS / name, CONFIGS / f"{name}.yaml"):
        if os.path.exists(path) and not path.is_dir():  # noqa: PTH110 (Path.exists raises on long names)
            return path
    known = [path.name for path in (*CONFIGS.glob("*.yaml"), *folder.glob("*.yaml"))]
    raise BadInput(f"There is no config {name}, here or among the bundled ones. {suggest(given.name, known)}")


def with_absolute_paths(values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Return config values with each path made absolute from `folder`, and without the empty ones."""
    result = {k: v.strip() if isinstance(v, str) else v for k, v in values.items()}
    result = {key: value for key, value in result.items() if value not in (None, "")}
    folder = folder.absolute()
    for key, value in result.items():
        if not isinstance(value, str):
            continue
        if key == "game" and not _REFEREE_NAME.fullmatch(value) and os.path.isdir(user_path(value, folder)):  # noqa: PTH112
            result[key] = str(user_path(value, folder))  # it holds screenshots of milestones
        elif (
            (key == "rom" and value.lower() in BUILT_IN_ROMS)
            or key == "clock"
            or (key == "game" and ":" not in value)
            or (key == "model" and value.lower() in _KEYLESS_PLAYERS)
        ):
            result[key] = value.lower()
        elif key in (*PATH_KEYS, "rom") or (key == "protocol" and names_a_file(value)):
            result[key] = str(user_path(value, folder))
        elif key == "model" and value.startswith("script:"):
            result[key] = f"script:{user_path(value.removeprefix('script:').strip(), folder)}"
        elif key in ("model", "game"):
            result[key] = absolute_spec(value, folder)
    return result


def names_a_file(protocol: str) -> bool:
    """Return True if `protocol` is a file's path, and False if it is a frozen protocol's name."""
    return bool(re.search(r"[/\\]|\.ya?ml$", protocol, re.I))


def validate(record: type[_Model], values: Mapping[str, Any], written: Settings | None = None) -> _Model:
    """Return `values` as a `record`, or raise BadInput for the first fault.

    The message gives the line in `written`, and never repeats a value that could be an API key.
    """
    try:
        return record.model_validate(values)
    except ValidationError as error:
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    location = [str(step) for step in fault["loc"]]
    where = f"{written.where(location[0])}: " if written and location[0] in written.values else ""
    if fault["type"] == "extra_forbidden":
        known = Prices.model_fields if location[:-1] == ["prices"] else record.model_fields
        raise BadInput(f"{where}unknown key {'.'.join(location)[:40]}. {suggest(location[-1], known)}")
    if location[-1] == "[key]":
        fix = "In braces a comma ends a value, so write 0.7 and not 0,7."
        raise BadInput(f"{where}{location[0]}: {location[-2][:40]} is not a name. {fix}")
    problem = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
    raise BadInput(f"{where}{'.'.join(location)}: {problem.replace('Field required', 'is missing')}.")


def overrides(keys: Mapping[str, Any], known: Collection[str] = (), what: str = "config") -> dict[str, Any]:
    """Return flags, or keys given in Python, as a layer of plain values with absolute paths.

    A key that is None was not given, and is left out. A cap of "none" becomes None, which lifts it.
    `known` names the keys that are allowed besides those of a config.
    """
    given = {key: os.fspath(v) if isinstance(v, os.PathLike) else v for key, v in keys.items()}
    for key, value in given.items():
        if key not in (allowed := {*Config.model_fields, *known}):
            raise BadInput(f"There is no {what} key {key}. {suggest(key, allowed)}")
        if isinstance(value, str) and not value.strip():  # such as a shell variable that was never set
            raise BadInput(f"--{key.replace('_', '-')} is empty. Give it a value, or leave it out.")
    layer = with_absolute_paths(given, Path())
    return {key: none_lifts(value) if key.startswith("max_") else value for key, value in layer.items()}


def environment_layer() -> dict[str, Any]:
    """Return the settings that the environment gives, which every file and flag overrides."""
    return with_absolute_paths({"rom": variable("VHARNESS_ROM")}, Path())


def layered(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings that result when each layer overrides the ones before it.

    An endpoint and its credentials belong to the model beside them, and do not follow to another provider.
    Prices do not follow to any other model, but a free server keeps its zero prices.
    """
    model = next((layer["model"] for layer in reversed(layers) if layer.get("model")), None)
    layers = tuple(layer if _follows_to(layer, model) else _without_endpoint(layer) for layer in layers)
    final = {key: value for layer in layers for key, value in layer.items()}

    def prices_hold(layer: Mapping[str, Any]) -> bool:
        prices, server = layer.get("prices"), layer.get("api_base")
        is_free = server and isinstance(prices, dict) and not any(prices.values())
        return layer.get("model") in (None, model) or bool(is_free and server == final["api_base"])

    return {key: value for one in layers for key, value in one.items() if key != "prices" or prices_hold(one)}


def _follows_to(layer: Mapping[str, Any], model: object) -> bool:
    return not layer.get("model") or _provider(model) in (None, _provider(layer["model"]))


def _without_endpoint(layer: Mapping[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in layer.items() if key not in ("api_base", "api_key_env")}
    if isinstance(params := kept.get("params"), dict):
        kept["params"] = {key: value for key, value in params.items() if not holds_secret({key: value})}
    return kept


def _provider(model: object) -> str | None:
    """Return the provider that a model's name implies, or None for a script or a plug-in."""
    if not isinstance(model, str) or not (found := re.match(r"([\w.-]+)(/|$)", model)):
        return None
    return found[1] if found[2] else "anthropic" if model.startswith("claude") else "openai"


def load_config(path: Path | None, flags: Mapping[str, Any], *, use_environment: bool = True) -> Config:
    """Return the config in which `flags` override the file, and the file overrides the environment."""
    written = read_settings(path, "config") if path else Settings(Path())
    if use_environment:
        load_env_files(Path())
    values = layered(
        environment_layer() if use_environment else {},
        with_absolute_paths(written.values, written.path.parent),
        {**flags, **with_absolute_paths(flags, Path())},
    )
    # A fault in a flag must not be blamed on the line that the flag overrides.
    written.values = {key: value for key, value in written.values.items() if key not in flags}
    return validate(Config, values, written)
