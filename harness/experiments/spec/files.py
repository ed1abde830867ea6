"""What suite files and scenario files have in common."""

import hashlib
import os
import re
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, model_validator

from harness.errors import BadInput, suggest
from harness.runlog.run import open_run
from harness.runlog.states import MAX_STATE_BYTES
from harness.userfiles import plain_key, read_bytes, read_text, user_path


class Section(BaseModel):
    """A mapping within a file."""

    is_whole_file: ClassVar[bool] = False  # then an unknown key is reported with its line
    may_be_empty: ClassVar[tuple[str, ...]] = ()  # elsewhere, "" means the default
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, value: object) -> object:
        if not isinstance(value, dict):
            raise ValueError(f"takes `key: value` pairs, with keys from: {', '.join(cls.model_fields)}")
        plain = with_plain_keys(value) | {key: "" for key in cls.may_be_empty if value.get(key) == ""}
        for key in () if cls.is_whole_file else plain:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key[:40]}. {suggest(key, cls.model_fields)[:-1]}")
        return plain


def find_run(name: str, folder: Path) -> str:
    beside = user_path(name, folder)
    return str(open_run(beside if beside.exists() else name).folder.absolute())


def text_or_file(text: str, folder: Path, what: str) -> str:
    is_file = re.fullmatch(r"[^\n]+\.(txt|md)", text, re.I)
    return read_text(user_path(text, folder), what).strip() if is_file else text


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
