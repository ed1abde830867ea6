"""Tells which layout a source has, and imports it whole or not at all."""

import shutil
from collections.abc import Callable
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.errors import BadInput
from harness.importers.git_history import read_git_history
from harness.importers.playthrough import Playthrough
from harness.importers.published import LOG, read_published
from harness.importers.run_folder import write_run
from harness.importers.text_files import read_text_files
from harness.runlog.files import MANIFEST
from harness.runlog.run import Run
from harness.runlog.writer import refuse_used_folder


def import_runs(
    source: str | Path,
    out: str | Path,
    *,
    file: str | Path | None = None,
    progress: Callable[[int, int], None] = lambda done, pictures: None,
) -> list[Run]:
    """`out` becomes the run or, if the source holds several, the folder of run-1, run-2 and so on."""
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
    if not source.exists():
        raise BadInput(f"There is nothing at {source}. Check the path, and clone a repository first.")
    if file is not None:
        return [read_git_history(source, file)]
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
    return [read_text_files(source)]
