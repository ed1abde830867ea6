"""Where an export goes: never over a file unasked, and never half written."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from harness.errors import BadInput


@contextlib.contextmanager
def whole_file(target: Path, *, overwrite: bool) -> Iterator[Path]:
    """Yields a path to write, which becomes `target` only if all goes well."""
    _refuse_if_taken(target, overwrite)
    partial = target.with_name(f".vharness-{os.getpid()}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        partial.touch()
    except OSError as error:
        raise BadInput(f"Cannot write in {target.parent}: {error.strerror}. Choose another folder.") from None
    try:
        yield partial
        _refuse_if_taken(target, overwrite)  # a long video leaves time for a file to appear
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _refuse_if_taken(target: Path, overwrite: bool) -> None:
    if target.is_dir():
        raise BadInput(f"{target} is a folder. Choose another name.")
    if os.path.lexists(target) and not overwrite:
        raise BadInput(f"{target} exists already. Choose another name, or add --force to replace it.")
