"""Reads the git history of one file as the versions of a notebook."""

import io
import re
import subprocess
from datetime import UTC, datetime
from pathlib import Path

from harness.errors import BadInput
from harness.importers.playthrough import Playthrough, Rewrite
from harness.text import one_line
from harness.userfiles import MAX_TEXT_BYTES, decode_text

# A commit and its time, then the file's blob before and after.
_CHANGE = re.compile(r"^(\w+) (\d+)\n+:\d+ \d+ (\w+) (\w+) ", re.M)


def read_git_history(repository: Path, file: Path) -> Playthrough:
    """Along the checked-out branch, through renames. A commit that deletes it leaves an empty version."""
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
    """-1 if there is no such blob."""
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
