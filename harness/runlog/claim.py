"""Holds the one rule for taking an output folder or file: one writer at a time, and whole or not at all."""

import contextlib
import hashlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from harness.errors import BadInput
from harness.runlog.files import LOCK, MANIFEST

# New content is gathered in this folder, and then moved up beside it. The list in it names what is being
# moved, so that after a kill the next writer can tell our leftovers from the user's files.
_UNFINISHED, _MOVING = ".unfinished", ".moving"


def refuse_used_folder(folder: Path) -> None:
    """Raise BadInput unless the folder is new, is empty, or holds only what a killed writer left."""
    if (folder / MANIFEST).exists():
        raise BadInput(f"{folder} already holds a run. Choose another folder, or `vharness resume` it.")
    if os.path.lexists(folder) and not folder.is_dir():
        raise BadInput(f"{folder} is a file. Name a new or empty folder.")
    if set(folder.glob("*")) - {folder / LOCK, *_leftovers(folder)}:
        raise BadInput(f"{folder} is not empty. Name a new or empty folder.")


@contextlib.contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Make the folder if need be, and be its only writer within the block. A second writer is refused."""
    with _locked(folder / LOCK, folder):
        yield


@contextlib.contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Yield a place to write, whose content appears in the claimed, unused folder if the block succeeds."""
    refuse_used_folder(folder)
    _clear_leftovers(folder)
    (staging := folder / _UNFINISHED).mkdir()
    try:
        yield staging
        refuse_used_folder(folder)
        # The manifest goes last, since it is what makes a folder a run.
        names = sorted({path.name for path in staging.iterdir()} - {LOCK}, key=MANIFEST.__eq__)
        (staging / _MOVING).write_bytes(b"\n".join(map(os.fsencode, names)))
        for name in names:
            (staging / name).rename(folder / name)
        (staging / _MOVING).unlink()
    finally:
        _clear_leftovers(folder)


@contextlib.contextmanager
def whole_folder(folder: Path) -> Iterator[Path]:
    """Claim a new or empty folder, and yield a place to write its content, as an export or import does.

    If the block fails, nothing is left behind. If it is killed, the next writer clears what it left.
    """
    refuse_used_folder(folder)
    existed = folder.exists()
    try:
        with _locked(folder / LOCK, folder, keep=False), filling(folder) as staging:
            yield staging
    except BaseException:
        if not existed:
            with contextlib.suppress(OSError):
                folder.rmdir()
        raise


@contextlib.contextmanager
def whole_file(target: Path, overwrite: bool = False) -> Iterator[Path]:
    """Claim a file's name, and yield a path to write to, which becomes `target` if the block succeeds."""
    _refuse_taken_file(target, overwrite)
    # The name is the same at each attempt, so a retry removes what a killed one left.
    partial = target.with_name(f".vharness-{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:12]}.part")
    with _locked(partial.with_suffix(LOCK), target, keep=False):
        try:
            partial.unlink(missing_ok=True)
            partial.touch()
            yield partial
            _refuse_taken_file(target, overwrite)  # a long video leaves time for a file to appear
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


@contextlib.contextmanager
def _locked(path: Path, output: Path, keep: bool = True) -> Iterator[None]:
    """Hold the lock file of an output within the block. Without `keep`, delete that file afterwards."""
    # A reader that asks whether a run is live holds its lock for an instant, hence the timeout.
    lock = FileLock(path, timeout=0.5, thread_local=False)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise BadInput(f"Another process is writing {output}. Stop it first, or let it finish.") from None
    except OSError as error:
        raise BadInput(f"Cannot write to {output}: {error.strerror}. Choose another place.") from None
    try:
        yield
    finally:
        if not keep:
            with contextlib.suppress(OSError):  # Windows keeps an open file, which filelock then deletes
                path.unlink()
        lock.release()


def _refuse_taken_file(target: Path, overwrite: bool) -> None:
    if target.is_dir():
        raise BadInput(f"{target} is a folder. Choose another name.")
    if os.path.lexists(target) and not overwrite:
        raise BadInput(f"{target} exists already. Choose another name, or add --force to replace it.")


def _leftovers(folder: Path) -> list[Path]:
    """Return what an unfinished `filling` has put in the folder, with the list that tells of it last."""
    listing = folder / _UNFINISHED / _MOVING
    names = listing.read_bytes().split(b"\n") if listing.is_file() else []
    return [*(path for path in folder.glob("*") if os.fsencode(path.name) in names), folder / _UNFINISHED]


def _clear_leftovers(folder: Path) -> None:
    for path in _leftovers(folder):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
