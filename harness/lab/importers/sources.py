"""Imports a published log, a folder of text files or a file's git history, either whole or not at all."""

import io
import re
import shutil
import subprocess
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.errors import BadInput
from harness.lab.importers.published import LOG, read_published
from harness.lab.importers.run_folder import NO_TIME, Playthrough, Rewrite, write_run
from harness.runlog.files import MANIFEST
from harness.runlog.run import Run
from harness.runlog.writer import refuse_used_folder
from harness.text import one_line
from harness.userfiles import MAX_TEXT_BYTES, decode_text, read_text

TEXT_SUFFIXES = (".txt", ".md")
# In `git log --raw`, this matches a commit and its time, then the file's blob before and after.
_CHANGE = re.compile(r"^(\w+) (\d+)\n+:\d+ \d+ (\w+) (\w+) ", re.M)


def import_runs(
    source: str | Path,
    out: str | Path,
    *,
    file: str | Path | None = None,
    progress: Callable[[int, int], None] = lambda done, pictures: None,
) -> list[Run]:
    """Import the source into `out`, and return its runs.

    `out` becomes the run or, if the source holds several, the folder of run-1, run-2 and so on. With `file`,
    the source is a git repository, and that file's history is the notes.
    """
    source, out = Path(source).expanduser(), Path(out).expanduser()
    if (out / MANIFEST).exists():
        raise BadInput(f"{out} already holds a run. Choose another --out.")
    refuse_used_folder(out)
    playthroughs = _read(source, None if file is None else Path(file))
    several = len(playthroughs) > 1
    digits = len(str(len(playthroughs)))
    names = [f"run-{number:0{digits}}" if several else "" for number in range(1, len(playthroughs) + 1)]
    label = source.resolve().name + ("" if file is None else f":{Path(file).name}")

    done, pictures = count(1), sum(len(playthrough.pictures) for playthrough in playthroughs)
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".importing-", dir=out.parent) as scratch:
        for name, playthrough in zip(names, playthroughs, strict=True):
            write_run(playthrough, label, Path(scratch, name), lambda: progress(next(done), pictures))
        out.mkdir(exist_ok=True)
        # The manifest goes last, since it is what makes a folder a run.
        for path in sorted(Path(scratch).iterdir(), key=lambda path: path.name == MANIFEST):
            shutil.move(path, out / path.name)
    return [Run(out / name) for name in names]


def _read(source: Path, file: Path | None) -> list[Playthrough]:
    """Tell which layout the source has, and read it."""
    if not source.exists():
        raise BadInput(f"There is nothing at {source}. Check the path, and clone a repository first.")
    if file is not None:
        return [_read_git_history(source, file)]
    if source.is_file():
        if {".tar", ".zip", ".tgz"} & set(source.suffixes):
            raise BadInput(f"{source} is an archive. Unpack it, and import the folder.")
        return read_published(source)
    if (source / LOG).exists():
        return read_published(source / LOG)
    if (source / MANIFEST).exists():
        raise BadInput(f"{source} is a vharness run already, and needs no importing.")
    if logs := sorted(source.glob(f"*/{LOG}")):
        raise BadInput(f"{source} holds runs in folders of their own. Import one, such as {logs[0].parent}.")
    return [_read_text_files(source)]


def _read_git_history(repository: Path, file: Path) -> Playthrough:
    """Read each commit of a file, on the checked-out branch, as a version of the notes.

    Renames are followed, and a commit that deletes the file gives an empty version.
    """
    if (repository / file).is_dir():
        raise BadInput(f"{repository / file} is a folder. --file takes the one file that holds the notes.")
    listing = ("--first-parent", "--follow", "--root", "--raw", "--no-abbrev", "--no-show-signature")
    log = _git(repository, "log", *listing, "--format=%H %at", "--", str(file)).decode(errors="replace")
    changes = [(commit, time, new) for commit, time, old, new in reversed(_CHANGE.findall(log)) if old != new]
    if not changes:
        raise BadInput(f"No commit of {repository} has {file}. Give its path from that folder.")

    wanted = "".join(f"{blob}\n" for _, _, blob in changes).encode()
    sizes = _git(repository, "cat-file", "--batch-check", given=wanted).splitlines()
    for (commit, _, blob), described in zip(changes, sizes, strict=True):
        if blob.strip("0") and not 0 <= _size(described) <= MAX_TEXT_BYTES:
            raise BadInput(
                f"{file} at commit {commit[:10]} is missing from this clone, or is over "
                f"{MAX_TEXT_BYTES:,} bytes. Is it the right file?"
            )
    blobs = io.BytesIO(_git(repository, "cat-file", "--batch", given=wanted))
    rewrites = []
    for commit, time, _ in changes:
        data = blobs.read(_size(blobs.readline()) + 1)[:-1]  # a line end follows each
        text = decode_text(data, f"{file} at commit {commit[:10]}", "notebook")
        when = datetime.fromtimestamp(int(time), UTC).isoformat(timespec="milliseconds")
        rewrites.append(Rewrite(when, text))
    return Playthrough.of_notes("git", rewrites)


def _size(header: bytes) -> int:
    """Return the size in a line of `git cat-file`, or -1 if there is no such blob."""
    last = header.split()[-1]
    return int(last) if last.isdigit() else -1


def _git(repository: Path, *arguments: str, given: bytes = b"") -> bytes:
    command = ["git", "--literal-pathspecs", "-C", str(repository), *arguments]
    try:
        done = subprocess.run(command, input=given, capture_output=True, check=False)
    except FileNotFoundError:
        raise BadInput("--file needs git, which is not on the path. Install it.") from None
    if done.returncode:
        said = one_line(done.stderr.decode(errors="replace")).removeprefix("fatal: ")
        raise BadInput(f"git cannot read the history in {repository}: {said}")
    return done.stdout


def _read_text_files(folder: Path) -> Playthrough:
    """Read a folder's .txt and .md files, or all its files if it has none, as versions of notes."""
    files = [path for path in folder.iterdir() if path.is_file() and not path.name.startswith(".")]
    files = [path for path in files if path.suffix.lower() in TEXT_SUFFIXES] or files
    if not files:
        raise BadInput(
            f"{folder} holds no run.log and no text files. Name the folder of one run, "
            "or add --file PATH for a file's git history."
        )
    texts = (read_text(path, "version of the notes") for path in sorted(files, key=_natural_order))
    return Playthrough.of_notes("files", [Rewrite(NO_TIME, text) for text in texts])


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    """Return a key that sorts file names so that 2 comes before 10."""
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name
