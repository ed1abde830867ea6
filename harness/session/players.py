"""From the `model` key to a backend."""

import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from harness.backends.base import Backend, Setup
from harness.backends.simple import FunctionPlayer
from harness.config import Config, load_config, load_env_files
from harness.errors import BadInput
from harness.games.catalogue import is_outside
from harness.plugins import described, load_object, names_code
from harness.runlog.records import PlayerKind
from harness.secrets import HIDDEN, Secrets

PLUG_INS = "vharness.backends"
BUILT_IN = {
    "random": "harness.backends.simple:make_random_player",
    "script": "harness.backends.simple:make_script_player",
    "solver": "harness.backends.solver.backend:make",
    "scribe": "harness.backends.scribe:make",
    "explorer": "harness.yardsticks.explorer.player:make",
}
HUMAN = "human"
# Opens the name of a player that was handed to the Python API, and that no name could load again.
IN_PYTHON = "python:"


@dataclass(frozen=True)
class PlayerOverride:
    """What the caller knows better than the `model` key."""

    code: Callable[..., Any] | None = None  # a player function, or what makes a backend from a Setup
    name: str | None = None


def _entry_point(model: str) -> EntryPoint | None:
    """A plug-in takes its own name, and its name followed by a colon and anything."""
    return next(iter(entry_points(group=PLUG_INS, name=model.partition(":")[0])), None)


def _built_in(model: str) -> str | None:
    return BUILT_IN.get("script" if model.startswith("script:") else model)


def kind_of(model: str) -> PlayerKind:
    """Without loading anything. Once loaded, a plug-in may say that it is a model."""
    if _built_in(model):
        return "scripted"
    if _entry_point(model) or model.startswith(IN_PYTHON) or names_code(model):
        return "plug-in"
    return "human" if model == HUMAN else "model"


def is_scripted(model: str) -> bool:
    return kind_of(model) == "scripted"


def is_hosted(model: str) -> bool:
    """Whether litellm serves it."""
    return kind_of(model) == "model"


def make_backend(setup: Setup, code: Callable[..., Any] | None = None) -> tuple[Backend, PlayerKind]:
    model = setup.config.model
    kind = kind_of(model)
    if model != "solver":
        setup = replace(setup, private_game=None)
    if kind in ("scripted", "model"):
        return resolve_name(_built_in(model) or "harness.backends.hosted:make")(setup), kind
    try:
        backend = _backend_of(code or _code_named(model), setup)
    except BadInput:
        raise
    except Exception as error:
        raise BadInput(
            f"The plug-in {model} failed to start: {described(error, setup.secrets.hide)}"
        ) from None
    return backend, "model" if getattr(backend, "is_model", False) else kind


def _code_named(model: str) -> Any:
    if entry_point := _entry_point(model):
        return entry_point.load()
    if model == HUMAN:
        raise BadInput("A person plays one run at a time: use `vharness run --model human`.")
    if model.startswith(IN_PYTHON):
        raise BadInput(
            f"{model} was given in Python, and cannot be loaded by name. "
            "Give it again, as in harness.resume(run, model=player)."
        )
    return load_object(model)


def _backend_of(code: Any, setup: Setup) -> Backend:
    is_factory = inspect.isclass(code) or _entry_point(setup.config.model) or not _takes(code, 2)
    made = code
    if is_factory:
        made = code(setup) if _takes(code, 1) else code() if _takes(code, 0) else code
    if hasattr(made, "reply"):
        backend: Backend = made
        return backend
    if not _takes(made, 2):
        raise BadInput(
            f"{setup.config.model} is not a player. Give a function of (screen, notes), "
            "or a class that takes a Setup and has reply(request)."
        )
    return FunctionPlayer(made, setup)


def _takes(code: Any, count: int) -> bool:
    try:
        inspect.signature(code).bind(*[None] * count)
    except (TypeError, ValueError):
        return False
    return True


# Says what a run's settings will load, before they do: the run may be somebody else's.


def loading_notices(settings: Mapping[str, Any]) -> list[str]:
    model = settings["model"]
    loads = {
        "player": kind_of(model) == "plug-in" and not model.startswith(IN_PYTHON) and model,
        "referee": is_outside(settings["game"]) and settings["game"],
        "emulator core": settings["gba_core"],
    }
    return [f"Loading the {what} from {name}, which runs its code." for what, name in loads.items() if name]


# A config as a run stores it, without secrets; and how they are found again.


def secrets_of(config: Config, config_file: Path | None) -> Secrets:
    """Also reads .env, from the working folder and then from beside the config file."""
    load_env_files(Path(), *([config_file.parent] if config_file else []))
    secrets = Secrets()
    secrets.add_environment()
    secrets.add(os.environ.get(config.api_key_env or ""))
    secrets.add_settings(config.model_dump(mode="json"))
    return secrets


def without_secrets(config: Config, secrets: Secrets) -> dict[str, Any]:
    stored: dict[str, Any] = secrets.hide_settings(config.model_dump(mode="json"))
    return stored


def with_secrets(stored: dict[str, Any], config_file: Path | None) -> dict[str, Any]:
    """Reads the hidden values again from the file that they came from."""
    hidden = [key for key, value in stored.items() if HIDDEN in str(value)]
    if not hidden:
        return stored
    try:
        config = load_config(config_file, {}) if config_file else Config()
    except BadInput:
        config = Config()
    values, shown = config.model_dump(mode="json"), without_secrets(config, secrets_of(config, config_file))
    for key in hidden:
        if key != "webhook" and shown[key] != stored[key]:
            where = f"it is not in {config_file}" if config_file else "no file is known to have it"
            raise BadInput(
                f"This run's {key} held a secret, which is never stored, and {where}. Add --config FILE."
            )
    return stored | {key: values[key] for key in hidden}
