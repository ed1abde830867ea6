"""Reads a folder of text files as the versions of one notebook."""

import re
from pathlib import Path

from harness.errors import BadInput
from harness.importers.playthrough import NO_TIME, Playthrough, Rewrite
from harness.userfiles import read_text

TEXT_SUFFIXES = (".txt", ".md")


def read_text_files(folder: Path) -> Playthrough:
    """Its .txt and .md files or, if it has none, all its files."""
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
    """So that 2 comes before 10."""
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name
