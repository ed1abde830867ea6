"""Keeps each released name importable from its old place, as old_paths.toml lists them."""

import sys
import tomllib
from collections.abc import Sequence
from functools import cache, partial
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

# In an old module's entry: where all its other names went, when the module itself is gone.
REST = "*"


@cache
def table() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def _moved(module: str, name: str) -> Any:
    places = table()[module]
    if name == "__all__" and REST in places:  # for `import *`
        return [n for n in (*dir(import_module(places[REST])), *places) if n[0] not in ("_", REST)]
    place = places.get(name) or (not name.startswith("__") and places.get(REST))
    if not place:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    home, _, new_name = place.partition(":")
    return getattr(import_module(home), new_name or name)


class _Remaining(SourceFileLoader):
    """For a module that some of its names have left."""

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(_moved, module.__name__)
        super().exec_module(module)


class _Gone(Loader):
    def exec_module(self, module: ModuleType) -> None:
        places = table()[module.__name__]
        if list(places) == [REST]:  # it moved whole, so the two are one object
            sys.modules[module.__name__] = import_module(places[REST])
        vars(module)["__getattr__"] = partial(_moved, module.__name__)


class _Finder(MetaPathFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not name.startswith("harness.") or name not in table():
            return None
        spec = PathFinder.find_spec(name, path)
        if not (spec and spec.origin):
            return ModuleSpec(name, _Gone())
        spec.loader = _Remaining(name, spec.origin)
        return spec


def install() -> None:
    sys.meta_path.insert(0, _Finder())
