"""Reads .env files, which may have come from anyone, and so may give only keys and our own settings."""

import io
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.errors import BadInput
from harness.text import tell_once

MAX_VARIABLES, MAX_VALUE_LENGTH = 1000, 20_000
# Each variable of a .env file is kept under this prefix. Child processes inherit it there and know its
# source, while Python, litellm and the HTTP client, which obey many variables, never see it.
_FROM_FILE = "VHARNESS_DOTENV_"
# Only these are also set under their own names, where litellm and plug-ins look for them.
_EXPORTED = re.compile(r"\w+_(KEY|KEY_ID|TOKEN|SECRET)|VHARNESS_ROM")
# Somebody who puts one of these in a .env file expects it to work, and is told that it does not.
_IGNORED = re.compile(r"\w+_PROXY|(SSL|AWS|VERTEXAI|GOOGLE)_\w+|\w+_API_VERSION", re.I)
_loaded: set[str] = set()  # the variables that this process has set from .env files
_calls = 0  # blocks of `env_files_for_this_call` that are under way
_calls_lock = threading.Lock()


@contextmanager
def env_files_for_this_call() -> Iterator[None]:
    """Unset afterwards what .env files set in the block, or the next call would bill this one's key.

    Calls that overlap share the process's environment, so the last to end does that.
    """
    global _calls
    with _calls_lock:
        _calls += 1
    try:
        yield
    finally:
        with _calls_lock:
            _calls -= 1
            while _loaded and not _calls:
                os.environ.pop(_loaded.pop(), None)


def load_env_files(*folders: Path) -> None:
    """Load each folder's .env file, if it has one. A variable that is already set keeps its value."""
    from dotenv.variables import parse_variables  # reading a run imports this module, and needs no dotenv

    for path in dict.fromkeys(folder.absolute() / ".env" for folder in folders):
        for name, value in _read(path).items() if path.is_file() else ():
            if variable(name) is not None:
                continue
            if _EXPORTED.fullmatch(name):
                os.environ[name] = "".join(part.resolve(os.environ) for part in parse_variables(value))
                _loaded.add(name)
            elif _IGNORED.fullmatch(name):
                tell_once(f"Warning: {path} may not set {name}, so that is ignored. Export it in your shell.")
            os.environ[_FROM_FILE + name] = value
            _loaded.add(_FROM_FILE + name)


def variable(name: str) -> str | None:
    """Return a variable's value from the process's environment, or else from a loaded .env file."""
    return os.environ.get(name, in_env_file(name))


def in_env_file(name: str) -> str | None:
    """Return the text to which a .env file set this variable, or None if none did."""
    return os.environ.get(_FROM_FILE + name)


def _read(path: Path) -> dict[str, str]:
    """Return a file's variables, with ${NAME} filled in only where the file itself has set NAME."""
    from dotenv import dotenv_values

    from harness.userfiles import read_text

    text, values = read_text(path, ".env file"), dict[str, str]()
    for name, written in dotenv_values(stream=io.StringIO(text), interpolate=False).items():
        if written is None or not name.isidentifier() or name.upper().startswith(_FROM_FILE):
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
