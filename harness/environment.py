"""Reads .env files, which may have come from anyone, and so may give only keys and our own settings.

Python, litellm and the HTTP client obey many variables, so only a file's keys and ROM reach `os.environ`.
Each variable belongs to the call that read it, or one run would be billed to another's key.
"""

import io
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from harness.errors import BadInput
from harness.text import tell_once

MAX_VARIABLES, MAX_VALUE_LENGTH = 1000, 20_000
# Only these are also set in the process's environment, where litellm and plug-ins look for them.
_EXPORTED = re.compile(r"\w+_(KEY|KEY_ID|TOKEN|SECRET)|VHARNESS_ROM")
# Somebody who puts one of these in a .env file expects it to work, and is told that it does not.
_IGNORED = re.compile(r"\w+_PROXY|(SSL|AWS|VERTEXAI|GOOGLE)_\w+|\w+_API_VERSION", re.I)


class _Given(NamedTuple):
    written: str
    value: str  # with the shell's variables filled in, where that is allowed


_calls: dict[object, dict[str, _Given]] = {None: {}}  # what files gave each call under way
_call: ContextVar[object] = ContextVar("call", default=None)
_exported: dict[str, str] = {}
_lock = threading.RLock()


@contextmanager
def env_files_for_this_call() -> Iterator[None]:
    """Keep what .env files give within the block to that block. It also sees what an outer block loaded."""
    with _lock:
        _calls[call := object()] = dict(_calls[_call.get()])
    token = _call.set(call)
    try:
        yield
    finally:
        _call.reset(token)
        with _lock:
            del _calls[call]
            _export()


def load_env_files(*folders: Path) -> None:
    """Load each folder's .env file, if it has one. A variable that is already set keeps its value."""
    from dotenv.variables import parse_variables  # reading a run imports this module, and needs no dotenv

    for path in dict.fromkeys(folder.absolute() / ".env" for folder in folders):
        known = variables()
        for name, written in _read(path).items() if path.is_file() else ():
            if variable(name) is not None:
                continue
            value = written
            if _EXPORTED.fullmatch(name):
                value = "".join(part.resolve(known) for part in parse_variables(written))
            elif _IGNORED.fullmatch(name):
                tell_once(f"Warning: {path} may not set {name}, so that is ignored. Export it in your shell.")
            with _lock:
                _calls[_call.get()][name] = _Given(written, value)
    with _lock:
        _export()


def variable(name: str) -> str | None:
    """Return a variable's value from the shell, or else from a .env file that this call has loaded."""
    with _lock:
        if (value := os.environ.get(name)) not in (None, _exported.get(name)):
            return value
        return given.value if (given := _calls[_call.get()].get(name)) else None


def variables() -> dict[str, str]:
    """Return every variable that `variable` would find."""
    with _lock:
        return {name: given.value for name, given in _calls[_call.get()].items()} | shell_variables()


def shell_variables() -> dict[str, str]:
    """Return the process's environment without anything that a .env file has put there."""
    with _lock:
        return {name: value for name, value in os.environ.items() if value != _exported.get(name)}


def in_env_file(name: str) -> str | None:
    """Return the text to which a .env file set this variable, or None if none did."""
    return given.written if (given := _calls[_call.get()].get(name)) else None


def require_own_keys(player: str) -> None:
    """Raise BadInput if a player that reads `os.environ` would find another call's key for its own."""
    with _lock:
        for name, value in _exported.items():
            if name != "VHARNESS_ROM" and variable(name) not in (None, value):
                raise BadInput(
                    f"{player} reads its keys from os.environ, where a call that is still under way has set "
                    f"{name} from another .env file. Make the two calls in separate processes."
                )


def _export() -> None:
    """Make `os.environ` hold the keys of the calls under way. A value stays while any call has it."""
    given = [(name, one.value) for call in _calls.values() for name, one in call.items()]
    for name, value in _exported.items() - given:
        del _exported[name]
        if os.environ.get(name) == value:
            del os.environ[name]
    for name, value in given:
        if _EXPORTED.fullmatch(name) and name not in os.environ:
            os.environ[name] = _exported[name] = value


def _read(path: Path) -> dict[str, str]:
    """Return a file's variables, with ${NAME} filled in only where the file itself has set NAME."""
    from dotenv import dotenv_values

    from harness.userfiles import read_text

    text, values = read_text(path, ".env file"), dict[str, str]()
    for name, written in dotenv_values(stream=io.StringIO(text), interpolate=False).items():
        if written is None or not name.isidentifier():
            continue
        parts = re.split(r"(\$\{\w+\})", written)
        parts[1::2] = [values.get(mention[2:-1], mention) for mention in parts[1::2]]
        if len(values) == MAX_VARIABLES or sum(map(len, parts)) > MAX_VALUE_LENGTH:
            raise BadInput(
                f"{path} has over {MAX_VARIABLES:,} variables, or a value of over {MAX_VALUE_LENGTH:,} "
                "characters. Is it the right file?"
            )
        values[name] = "".join(parts)
    return values
