"""From the `model` key to a backend."""

from dataclasses import replace
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from typing import Literal

from harness.backends.base import Backend, Setup
from harness.errors import BadInput

PLUG_INS = "vharness.backends"
BUILT_IN = {
    "random": "harness.backends.random_player",
    "script": "harness.backends.script",
    "solver": "harness.backends.solver",
    "explorer": "harness.yardsticks.explorer.player",
}
Kind = Literal["model", "scripted", "plug-in"]


def _plug_in(model: str) -> EntryPoint | None:
    """A plug-in takes its own name, and its name followed by a colon and anything."""
    return next(iter(entry_points(group=PLUG_INS, name=model.partition(":")[0])), None)


def _built_in(model: str) -> str | None:
    return BUILT_IN.get("script" if model.startswith("script:") else model)


def is_scripted(model: str) -> bool:
    return _built_in(model) is not None


def is_hosted(model: str) -> bool:
    """Whether litellm serves it."""
    return not is_scripted(model) and not _plug_in(model)


def make_backend(setup: Setup) -> tuple[Backend, Kind]:
    model = setup.config.model
    if model != "solver":
        setup = replace(setup, private_game=None)
    if module := _built_in(model):
        return import_module(module).make(setup), "scripted"
    if plug_in := _plug_in(model):
        try:
            backend = plug_in.load()(setup)
        except BadInput:
            raise
        except Exception as error:
            cause = setup.secrets.hide(f"{type(error).__name__}: {error}")
            raise BadInput(f"The plug-in {plug_in.name} ({plug_in.value}) failed to start: {cause}") from None
        return backend, "model" if getattr(backend, "is_model", False) else "plug-in"
    return import_module("harness.backends.hosted").make(setup), "model"
