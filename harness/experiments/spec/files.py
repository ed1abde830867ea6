"""What suite files and scenario files have in common."""

import hashlib
import os
from pathlib import Path
from typing import Any

from harness.errors import BadInput, suggest
from harness.runlog.states import MAX_STATE_BYTES
from harness.userfiles import plain_key, read_bytes, user_path


def find_file(name: str, folder: Path, bundled: Path, what: str) -> Path:
    """The path as given, then the bundled files."""
    given = user_path(name, folder)
    for path in (given, Path(f"{given}.yaml"), bundled / name.lower(), bundled / f"{name.lower()}.yaml"):
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on long names)
            return path.absolute()
    known = [path.name for path in bundled.glob("*.yaml")]
    raise BadInput(f"There is no {what} {name}, here or among the bundled ones. {suggest(given.name, known)}")


def with_plain_keys(value: object) -> Any:
    """A nested mapping, as forgiving about its keys as the file's top level."""
    if not isinstance(value, dict):
        return value
    plain = {plain_key(key): inner for key, inner in value.items()}
    if len(plain) < len(value):
        raise ValueError("sets one key twice, in two spellings; keep one")
    return {key: inner for key, inner in plain.items() if inner not in (None, "")}


def file_hash(path: Path, what: str, limit: int = MAX_STATE_BYTES) -> str:
    return hashlib.sha256(read_bytes(path, what, limit)).hexdigest()
