"""From the `model` key to a backend."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from harness.backends.base import Backend, Setup
from harness.backends.function import FunctionPlayer
from harness.errors import BadInput
from harness.plugins import described, load_object, names_code
from harness.runlog.records import PlayerKind

PLUG_INS = "vharness.backends"
BUILT_IN = {
    "random": "harness.backends.random_player",
    "script": "harness.backends.script",
    "solver": "harness.backends.solver",
    "scribe": "harness.backends.scribe",
    "explorer": "harness.yardsticks.explorer.player",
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
        return import_module(_built_in(model) or "harness.backends.hosted").make(setup), kind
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
