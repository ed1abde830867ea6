"""Loads a user's own code: FILE.py:Name, or package.module:Name."""

import hashlib
import inspect
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any

from harness.bundled import ROOT, ROOT_MODULES
from harness.errors import BadInput, suggest
from harness.text import one_line
from harness.userfiles import read_bytes, user_path

MAX_SOURCE_BYTES = 10_000_000
_NAME = r"[^\W\d]\w*"
_IN_FILE = re.compile(rf"(.+\.py):({_NAME})", re.I)
_IN_MODULE = re.compile(rf"({_NAME}(?:\.{_NAME})*):({_NAME})")


def names_code(spec: str) -> bool:
    """Whether it has either form. Imports nothing. llava:latest is a model, unless there is such a module."""
    found = _IN_MODULE.fullmatch(spec)
    return bool(
        _IN_FILE.fullmatch(spec)
        or (found and ("." in found[1] or found[1] in sys.modules))
        or (found and PathFinder.find_spec(found[1], [str(Path.cwd()), *sys.path]))
    )


def anchored_spec(spec: str, folder: Path) -> str:
    """With a file's path made absolute from `folder`."""
    found = _IN_FILE.fullmatch(spec)
    return f"{user_path(found[1], folder)}:{found[2]}" if found else spec


def load_object(spec: str) -> Any:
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
        raise BadInput(f"Cannot load {where}: {described(error)}. Mend that.") from None
    if not hasattr(module, name):
        public = [known for known, value in vars(module).items() if callable(value) and known[0] != "_"]
        raise BadInput(f"{where} has no {name}. {suggest(name, public) if public else 'Define it there.'}")
    return getattr(module, name)


def source_hash(loaded: object, spec: str = "") -> str | None:
    """Of the file that `spec` names, or else of the one that defines a class, a function or an object."""
    try:
        if found := _IN_FILE.fullmatch(spec):
            path = found[1]
        elif found := _IN_MODULE.fullmatch(spec):
            path = inspect.getfile(sys.modules[found[1]])
        else:
            path = inspect.getfile(
                loaded if inspect.isclass(loaded) or inspect.isfunction(loaded) else type(loaded)
            )
        return hashlib.sha256(Path(path).read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    except (OSError, TypeError, KeyError):
        return None


def described(error: BaseException, hide: Callable[[str], str] = str) -> str:
    """An exception in one line, with the place where it was raised."""
    frames = traceback.extract_tb(error.__traceback__)
    told = isinstance(error, SyntaxError | ImportError) or not frames
    place = "" if told else f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})"
    return f"{type(error).__name__}: {one_line(hide(str(error)), 500)}{place}"


@contextmanager
def _importable_from(folder: Path) -> Iterator[None]:
    """Its files come first while it loads, even a tools.py, and can still be found later."""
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
    """Under a name of its own, so that it hides no other module; and afresh, so that an edit counts."""
    source = read_bytes(path, "Python file", MAX_SOURCE_BYTES)
    spec = spec_from_loader(f"_plug_in_{hashlib.sha256(bytes(path)).hexdigest()[:12]}", None)
    assert spec
    module = sys.modules[spec.name] = module_from_spec(spec)
    module.__file__ = str(path)
    exec(compile(source, path, "exec"), vars(module))
    return module
