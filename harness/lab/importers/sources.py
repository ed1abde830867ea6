"""Imports a published log, a folder of text files or a file's git history, either whole or not at all."""

import io
import re
import subprocess
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from harness.errors import BadInput
from harness.lab.importers.published import LOG, read_published
from harness.lab.importers.run_folder import NO_TIME, Playthrough, Rewrite, write_run
from harness.runlog.claim import whole_folder
from harness.runlog.files import MANIFEST
from harness.runlog.run import Run
from harness.text import natural_order, one_line, tell
from harness.userfiles import MAX_TEXT_BYTES, decode_text, read_text

TEXT_SUFFIXES = (".txt", ".md")
# In `git log --raw`, this matches a commit with its time and title, then the file's blob before and after.
_CHANGE = re.compile(r"^(\w+) (\d+) (.*)\n+:\d+ \d+ (\w+) (\w+) ", re.M)
_TITLED_TURN = re.compile(r"\bturn[ :#]*(\d{1,3},\d{3}|\d{1,6})(?!,?\d)", re.I)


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
    label = source.resolve().name + ("" if file is None else f":{Path(file).name}")
    with whole_folder(out) as place:
        playthroughs = _read(source, None if file is None else Path(file))
        digits, numbers = len(str(len(playthroughs))), range(1, len(playthroughs) + 1)
        names = [f"run-{number:0{digits}}" if len(numbers) > 1 else "" for number in numbers]
        done, pictures = count(1), sum(len(playthrough.pictures) for playthrough in playthroughs)
        for name, playthrough in zip(names, playthroughs, strict=True):
            write_run(playthrough, label, place / name, lambda: progress(next(done), pictures))
    return [Run(out / name) for name in names]


def _read(source: Path, file: Path | None) -> list[Playthrough]:
    """Tell which layout the source has, and read it."""
    if not source.exists():
        raise BadInput(f"There is nothing at {source}. Check the path, and clone a repository first.")
    if file is not None:
        return _read_git_history(source, file)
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


def _read_git_history(repository: Path, file: Path) -> list[Playthrough]:
    """Read each commit of a file, on the checked-out branch, as a version of the notes.

    Renames are followed, and a commit that deletes the file gives an empty version.
    """
    if (repository / file).is_dir():
        raise BadInput(f"{repository / file} is a folder. --file takes the one file that holds the notes.")
    listing = ("log", "--first-parent", "--follow", "--root", "--raw", "--no-abbrev", "--no-show-signature")
    wanted = ("--format=%H %at %s", "--", str(file))
    try:
        log = _git(repository, *listing, *wanted)
    except BadInput:  # the search for an edited rename reads other files, which a clone may lack
        log = _git(repository, *listing, "--find-renames=100%", *wanted)
    found = reversed(_CHANGE.findall(log.decode(errors="replace")))
    changes = [(commit, time, title, new) for commit, time, title, old, new in found if old != new]
    if not changes:
        raise BadInput(f"No commit of {repository} has {file}. Give its path from that folder.")

    ids = "".join(f"{blob}\n" for *_, blob in changes).encode()
    sizes = _git(repository, "cat-file", "--batch-check", given=ids).splitlines()
    for (commit, *_, blob), described in zip(changes, sizes, strict=True):
        if blob.strip("0") and not 0 <= _size(described) <= MAX_TEXT_BYTES:
            raise BadInput(
                f"{file} at commit {commit[:10]} is missing from this clone, or is over "
                f"{MAX_TEXT_BYTES:,} bytes. Is it the right file?"
            )
    blobs = io.BytesIO(_git(repository, "cat-file", "--batch", given=ids))
    rewrites = []
    for commit, time, *_ in changes:
        data = blobs.read(_size(blobs.readline()) + 1)[:-1]  # a line end follows each
        text = decode_text(data, f"{file} at commit {commit[:10]}", "notebook")
        when = datetime.fromtimestamp(int(time), UTC).isoformat(timespec="milliseconds")
        rewrites.append(Rewrite(when, text, commit))
    return _at_titled_turns(rewrites, [title for _, _, title, _ in changes])


def _at_titled_turns(rewrites: list[Rewrite], titles: list[str]) -> list[Playthrough]:
    """Place each commit at the turn that its title names, if most titles name one.

    A commit that names none takes the turn before it. Where the count goes back, another run begins.
    """
    named = [_TITLED_TURN.search(title) for title in titles]
    if 2 * sum(map(bool, named)) <= len(named):
        return [Playthrough.of_notes("git", rewrites)]
    runs: list[dict[int, list[Rewrite]]] = [{}]
    turn = 1
    for rewrite, title in zip(rewrites, named, strict=True):
        before, turn = turn, max(1, int(title[1].replace(",", ""))) if title else turn
        runs += [{}] if turn < before else []
        runs[-1].setdefault(turn, []).append(rewrite)
    return [Playthrough.of_turns("git", by_turn) for by_turn in runs]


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
    # A series is the files whose names agree up to their first digit. `latest.md` has no place in one.
    openings = {path: re.sub(r"\d.*", "0", path.stem.casefold()) for path in sorted(files)}
    numbered = Counter(opening for opening in openings.values() if opening.endswith("0"))
    series = max(numbered, key=numbered.__getitem__, default="")
    is_series = numbered[series] > 1 or 2 * numbered[series] >= len(files)
    if is_series and (strays := [path.name for path in openings if openings[path] != series]):
        tell(f"Left out, since their names give them no place among the numbered files: {', '.join(strays)}")
        files = [path for path in files if openings[path] == series]
    files.sort(key=natural_order)
    rewrites = [Rewrite(NO_TIME, read_text(path, "version of the notes"), path.name) for path in files]
    return Playthrough.of_notes("files", rewrites)
