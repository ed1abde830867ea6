"""Packs runs into an entry, which is one zip file, and opens an entry that anybody may have made."""

import os
import re
import shutil
import stat
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from harness.errors import BadInput, HarnessError
from harness.lab.export.folder import copy_run
from harness.lab.memory.store import STORED_FILES
from harness.runlog.files import EVENTS, FRAMES, MANIFEST, OWN_CARTRIDGE, START_SAVE, START_STATE
from harness.runlog.run import Run, find_folder, find_run_folders, find_runs
from harness.session.approval import consent, needs_to_replay, require
from harness.session.replay import Given, built_in_rom, protocol_of, require_replayable
from harness.session.verify import Verdict, verify_runs
from harness.text import one_line

MAX_BYTES, MAX_FILES = 4_000_000_000, 1_000_000
# Real logs pack to between a fifth and a fiftieth of their size. A small entry may pack as well as it likes.
MAX_RATIO, SMALL_BYTES = 200, 50_000_000
RUN_FILES = (MANIFEST, EVENTS, OWN_CARTRIDGE, START_STATE, START_SAVE, *STORED_FILES)
# Matches a path that is absolute, climbs out, or would mean something else on Windows.
UNSAFE_PATH = re.compile(r"^/|^\w:|(^|/)\.\.[. ]*(/|$)|[\\\x00-\x1f]")
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Member:
    """A file in an entry."""

    name: str  # its path within the entry
    size: int
    mode: int
    open: Callable[[], IO[Any]]


def write_entry(place: str | os.PathLike[str], target: Path, tell: Callable[[str], None]) -> int:
    """Write a run, or a folder of runs, as a zip without what a replay rebuilds. Return how many runs."""
    root, folders, next_line = find_folder(place), find_runs([place]), time.monotonic() + 1
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for done, run in enumerate(map(Run, folders)):
            if time.monotonic() > next_line:
                tell(f"Runs packed: {done:,} of {len(folders):,}")
                next_line = time.monotonic() + 2
            require_replayable(run)
            if run.manifest["rom"]["stored"] and not built_in_rom(run.manifest["rom"], run.world_seed):
                raise BadInput(f"The cartridge of {run.folder} cannot be built again. Export it to a folder.")
            within = Path(run.name) if run.folder == root else run.folder.relative_to(root)
            copy_run(run, partial(_new_member, archive, within), whole=False)
    return len(folders)


def _new_member(archive: zipfile.ZipFile, folder: Path, name: str) -> IO[bytes]:
    member = zipfile.ZipInfo((folder / name).as_posix())  # its date is fixed, so the bytes repeat
    member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, (stat.S_IFREG | 0o644) << 16
    return archive.open(member, "w", force_zip64=True)


def unpack_entry(entry: Path, into: Path) -> list[Path]:
    """Copy the runs of a zip or a folder into a new folder, and return where each is.

    Only the files that make up a run are copied. Raise BadInput if the entry is unsafe or holds no run.
    """
    try:
        if entry.is_dir():
            _copy_members(entry, list(_members_of_folder(entry)), into, MAX_BYTES)
        else:
            limit = min(MAX_BYTES, max(SMALL_BYTES, MAX_RATIO * entry.stat().st_size))
            with zipfile.ZipFile(entry) as archive:
                _copy_members(entry, list(_members_of_zip(archive)), into, limit)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise BadInput(f"Cannot unpack {entry}: {one_line(str(error))}. Ask for another copy.") from None
    if not (folders := find_run_folders(into)):
        raise BadInput(f"There are no runs in {entry}. `vharness export RUNS FILE.zip` makes an entry.")
    return folders


def _members_of_zip(archive: zipfile.ZipFile) -> Iterator[Member]:
    for info in archive.infolist():
        # The other methods can swell without limit in one step, whatever size the zip declares.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile("it is not compressed by the usual method, deflate")
        kind = stat.S_IFMT(info.external_attr >> 16) or stat.S_IFREG
        yield Member(info.filename, info.file_size, kind, partial(archive.open, info))


def _members_of_folder(folder: Path) -> Iterator[Member]:
    for parent, children, names in os.walk(folder):
        for path in (Path(parent, name) for name in (*children, *names)):
            facts = path.lstat()
            yield Member(
                path.relative_to(folder).as_posix(), facts.st_size, facts.st_mode, partial(open, path, "rb")
            )


def _copy_members(entry: Path, members: list[Member], into: Path, limit: int) -> None:
    for member in members:
        if UNSAFE_PATH.search(member.name):
            raise BadInput(f"{entry} is refused: the path {one_line(member.name)} may lead outside it.")
        if not (stat.S_ISREG(member.mode) or stat.S_ISDIR(member.mode)):
            raise BadInput(f"{entry} is refused: {one_line(member.name)} is a link or a device, not a file.")
    if len(members) > MAX_FILES or sum(member.size for member in members) > limit:
        raise BadInput(
            f"{entry} is refused: it unpacks to over {limit // 10**6:,} MB or {MAX_FILES:,} files."
        )
    for member in members:
        path = PurePosixPath(member.name)
        if path.name in RUN_FILES or path.match(f"{FRAMES}/*.png"):
            (into / path).parent.mkdir(parents=True, exist_ok=True)
            with member.open() as source, (into / path).open("xb") as copy:
                shutil.copyfileobj(source, copy)


def is_zip(place: str | os.PathLike[str]) -> bool:
    """Return True if a name is that of a zip file, and not of a run or a folder of runs."""
    return Path(place).suffix.lower() == ".zip" and not Path(place).expanduser().is_dir()


def verify_place(place: str | os.PathLike[str], given: Given, on_progress: Progress) -> list[Verdict]:
    """Return the verdict on each run in a folder or a zip."""
    if not is_zip(place):
        folders, needs = find_runs([place]), []
        for folder in folders:
            with suppress(HarnessError):  # the run's verdict will say what is wrong with it
                needs += needs_to_replay({}, protocol_of(Run(folder)))
        with consent(given.trust):  # asked here and once, since a worker process cannot ask
            require(needs)
        return verify_runs(folders, given, on_progress)
    with tempfile.TemporaryDirectory(prefix="vharness-") as scratch:
        folders = unpack_entry(Path(place).expanduser(), Path(scratch))
        verdicts = verify_runs(folders, replace(given, entry=True), on_progress)
    for verdict in verdicts:
        verdict.run = verdict.run.replace(scratch, os.fspath(place))
        verdict.problem = verdict.problem and verdict.problem.replace(scratch, os.fspath(place))
    return verdicts
