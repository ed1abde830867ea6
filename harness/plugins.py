"""Loads a user's own code, named as FILE.py:Name or package.module:Name."""

import hashlib
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from harness.bundled import ROOT, ROOT_MODULES
from harness.errors import BadInput, suggest
from harness.secrets import Secrets
from harness.text import one_line
from harness.userfiles import read_bytes, user_path

MAX_SOURCE_BYTES = 10_000_000
_NAME = r"[^\W\d]\w*"
_IN_FILE = re.compile(rf"(.+\.py):({_NAME})", re.I)
_IN_MODULE = re.compile(rf"({_NAME}(?:\.{_NAME})*):({_NAME})")


def names_code(spec: str) -> bool:
    """Return True if `spec` names Python code. Nothing is imported to find out.

    A name such as llava:latest is a model, unless a module called llava exists.
    """
    found = _IN_MODULE.fullmatch(spec)
    return bool((found and ("." in found[1] or found[1] in sys.modules)) or source_file(spec))


def absolute_spec(spec: str, folder: Path) -> str:
    """Return `spec` with its file's path, if it has one, made absolute from `folder`."""
    found = _IN_FILE.fullmatch(spec)
    return f"{user_path(found[1], folder)}:{found[2]}" if found else spec


def source_file(spec: str) -> Path | None:
    """Return the file of the code that `spec` names, or None if there is none. Nothing is imported."""
    if found := _IN_FILE.fullmatch(spec):
        return Path(found[1])
    file, folders = None, [str(Path.cwd()), *sys.path]
    for name in found[1].split(".") if (found := _IN_MODULE.fullmatch(spec)) else ():
        if not (module := PathFinder.find_spec(name, folders)):
            break
        folders = list(module.submodule_search_locations or ())
        file = Path(module.origin or folders[0])
    return file


def load_object(spec: str) -> Any:
    """Run the file or import the module that `spec` names, and return the named object."""
    found = _IN_FILE.fullmatch(spec) or _IN_MODULE.fullmatch(spec)
    if not found:
        raise BadInput(f"{one_line(spec)} names no code. Write FILE.py:Name or package.module:Name.")
    where, name = found.groups()
    is_file = found.re is _IN_FILE
    try:
        with _importable_from(Path(where).absolute().parent if is_file else Path.cwd()):
            module = _run_file(Path(where).absolute()) if is_file else import_module(where)
    except BadInput:
        raise
    except (Exception, SystemExit) as error:
        raise BadInput(f"Cannot load {where}: {described(error)}. Fix that.") from None
    if not hasattr(module, name):
        public = [known for known, value in vars(module).items() if callable(value) and known[0] != "_"]
        raise BadInput(f"{where} has no {name}. {suggest(name, public) if public else 'Define it there.'}")
    return getattr(module, name)


def code_sha256(spec: str) -> str | None:
    """Return the SHA-256 of the file or the loaded module that `spec` names, or None if there is none."""
    module = sys.modules.get(spec.rpartition(":")[0])
    file = found[1] if (found := _IN_FILE.fullmatch(spec)) else getattr(module, "__file__", None)
    # A received run can name any path, and reading a pipe would never end.
    if not (file and os.path.isfile(file)):  # noqa: PTH113 (Path.is_file raises for an overlong name)
        return None
    source = read_bytes(Path(file), "Python file", MAX_SOURCE_BYTES)
    return hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()


def described(error: BaseException, hide: Callable[[str], str] = str) -> str:
    """Return an exception as one line, with the place where it was raised. `hide` removes a run's secrets.

    The environment's keys are always hidden, since a user's code may quote one.
    """
    secrets = Secrets()
    secrets.add_environment()
    frames = traceback.extract_tb(error.__traceback__)
    names_its_place = isinstance(error, SyntaxError | ImportError) or not frames
    place = "" if names_its_place else f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})"
    return f"{type(error).__name__}: {one_line(secrets.hide(hide(str(error))), 500)}{place}"


@contextmanager
def _importable_from(folder: Path) -> Iterator[None]:
    """Put `folder` first on the import path, ahead even of our tools.py, and afterwards last."""
    hidden = [name for name in ROOT_MODULES if folder.resolve() != ROOT and (folder / f"{name}.py").is_file()]
    ours = {name: sys.modules.pop(name) for name in hidden if name in sys.modules}
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.modules.update(ours)
        sys.path.remove(str(folder))
        if str(folder) not in sys.path:
            sys.path.append(str(folder))


def _run_file(path: Path) -> ModuleType:
    """Run a Python file afresh, as a module under a unique name so that it hides no other."""
    source = read_bytes(path, "Python file", MAX_SOURCE_BYTES)
    name = f"_plug_in_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    exec(compile(source, path, "exec"), vars(module))
    return module
