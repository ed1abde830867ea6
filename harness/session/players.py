"""Turns a run's settings into a player: what kind it is, and its backend."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name
from typing import Any

from harness.backends.base import Backend, Setup
from harness.backends.simple import FunctionPlayer
from harness.environment import require_own_keys
from harness.errors import BadInput
from harness.plugins import described, load_object, names_code
from harness.runlog.records import PlayerKind

PLUG_INS = "vharness.backends"
BUILT_IN = {
    "random": "harness.backends.simple:RandomPlayer",
    "script": "harness.backends.simple:Script",
    "solver": "harness.backends.solver.backend:Solver",
    "scribe": "harness.backends.scribe:Scribe",
    "explorer": "harness.yardsticks.explorer.player:make",
}
HUMAN = "human"
# The prefix of the name of a player that was given in Python, and so cannot be loaded by name.
IN_PYTHON = "python:"
# A player function, or something that makes a backend from a Setup.
PlayerCode = Callable[..., Any]


def kind_of(model: str) -> PlayerKind:
    """Return the kind of player, without loading it. Once loaded, a plug-in may say that it is a model."""
    if _built_in(model):
        return "scripted"
    if _entry_point(model) or model.startswith(IN_PYTHON) or names_code(model):
        return "plug-in"
    return "human" if model == HUMAN else "model"


def is_hosted(model: str) -> bool:
    """Return True if the player is a model that litellm serves."""
    return kind_of(model) == "model"


def make_backend(setup: Setup, code: PlayerCode | None = None) -> tuple[Backend, PlayerKind]:
    """Return the backend for `setup.config.model`, or for the given `code`, and the kind of player."""
    model = setup.config.model
    kind = kind_of(model)
    if model != "solver":
        setup = replace(setup, private_game=None)
    if kind in ("scripted", "model"):
        return resolve_name(_built_in(model) or "harness.backends.hosted:make")(setup), kind
    if kind == "plug-in":
        require_own_keys(model)
    try:
        backend = _backend_of(code or _code_named(model), setup)
    except BadInput:
        raise
    except Exception as error:
        raise BadInput(
            f"The plug-in {model} failed to start: {described(error, setup.secrets.hide)}"
        ) from None
    return backend, "model" if getattr(backend, "is_model", False) else kind


def _entry_point(model: str) -> EntryPoint | None:
    """Return the installed plug-in that `model` names. A colon and anything may follow its name."""
    return next(iter(entry_points(group=PLUG_INS, name=model.partition(":")[0])), None)


def _built_in(model: str) -> str | None:
    return BUILT_IN.get("script" if model.startswith("script:") else model)


def _code_named(model: str) -> Any:
    """Load the plug-in that `model` names, or raise BadInput if no name could load it."""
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
    """Return a backend from a player function, a backend, or something that makes either."""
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
    """Return True if `code` can be called with `count` arguments."""
    try:
        inspect.signature(code).bind(*[None] * count)
    except (TypeError, ValueError):
        return False
    return True
