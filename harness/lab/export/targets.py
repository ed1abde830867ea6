"""Exports a run to the kind of file or folder that the target's name asks for."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.errors import BadInput, suggest
from harness.lab.export import tables
from harness.lab.export.folder import export_folder
from harness.lab.export.scrubber import Scrubber
from harness.runlog.claim import whole_file
from harness.runlog.records import Json
from harness.runlog.run import Run, find_runs, open_run
from harness.text import counted

_VIDEO_OPTIONS = ("turns", "force", "rom", "patch", "gba_core", "speed", "scale", "trust")
# The options that each kind of file takes. A folder takes none.
_OPTIONS = {
    ".html": ("turns", "force"),
    **dict.fromkeys((".gif", ".mp4"), _VIDEO_OPTIONS),
    **dict.fromkeys((".csv", ".zip"), ("force",)),
}
_RANGES = {"speed": (0.25, 64), "scale": (2, 6)}
# A video of more turns than this gets a warning, unless they were chosen.
_MANY_TURNS = 200


@dataclass(frozen=True)
class Exported:
    """A record of what an export wrote. A field is None if it does not apply to that kind of export."""

    path: Path
    turns: range | None = None
    seconds: float | None = None  # a video's length
    rows: int | None = None
    unit: str = "turn"  # what `turns` counts: imported notes have only versions
    runs: int | None = None  # in a zip


def export(
    run: str | os.PathLike[str], target: str | os.PathLike[str], tell: Callable[[str], None], **options: Any
) -> Exported:
    """Write a run as the kind of file that `target` names, or else as a folder. `tell` is given progress.

    The options are those of `vharness export`: `turns`, `force`, `speed`, `scale`, `rom`, `patch`,
    `gba_core` and `trust`. For a table or a zip, `run` may also be a folder of runs.
    """
    path, suffix = Path(target).expanduser(), _suffix(os.fspath(target))
    options = {name: value for name, value in options.items() if value is not None and value is not False}
    _check_options(options, suffix)
    overwrite, chosen = options.pop("force", False), options.pop("turns", None)
    if not suffix:
        export_folder(open_run(run), path, tell)
        return Exported(path)
    if suffix == ".zip":
        from harness.lab.export.entries import write_entry

        with whole_file(path, overwrite) as partial:
            return Exported(path, runs=write_entry(run, partial, tell))
    if suffix == ".csv":
        if path.stem.lower() not in tables.TABLES:
            names = ", ".join(f"{name}.csv" for name in tables.TABLES)
            raise BadInput(f"The file's name chooses the table: {names}. A folder gets them all.")
        with whole_file(path, overwrite) as partial:
            rows: list[Json] = []
            for each in map(Run, find_runs([run])):
                rows += map(Scrubber(each).row, tables.rows_of(path.stem.lower(), [each]))
            tables.write_csv(rows, partial)
        return Exported(path, rows=len(rows))

    source = open_run(run)
    wanted = _choose_turns(source, "-" if chosen is None else str(chosen))
    # The page needs a web framework and the video an emulator, so each is imported only when it is wanted.
    with whole_file(path, overwrite) as partial:
        if suffix == ".html":
            from harness.lab.export.page import write_page

            write_page(source, wanted, partial, tell)
            return Exported(path, wanted, unit="version" if "turns" in source.unknown else "turn")
        from harness.lab.export.video import write_video

        if len(wanted) > _MANY_TURNS and chosen is None:
            tell(f"All {len(wanted):,} turns make a long, large video. --turns A-B picks a part.")
        if "patch" in options:
            options["patch"] = Path(options["patch"]).expanduser()
        return Exported(path, wanted, write_video(source, wanted, partial, suffix, tell, **options))


def _suffix(target: str) -> str:
    """Return the ending that says which kind of file to write, or an empty string for a folder."""
    path = Path(target).expanduser()
    suffix = path.suffix.lower()
    if (
        target.endswith(("/", "\\"))
        or not suffix[1:2].isalpha()
        or (suffix not in _OPTIONS and path.is_dir())
    ):
        return ""
    if suffix not in _OPTIONS:
        fix = "End the name in .zip, .csv, .html, .gif or .mp4, or in / for a folder."
        raise BadInput(f"Cannot export to a {suffix} file. {fix}")
    return suffix


def _check_options(options: dict[str, Any], suffix: str) -> None:
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if name not in _VIDEO_OPTIONS:
            raise BadInput(f"An export has no option {name}. {suggest(name, _VIDEO_OPTIONS)}")
        if name not in _OPTIONS.get(suffix, ()):
            takers = ", ".join(kind for kind in _OPTIONS if name in _OPTIONS[kind])
            raise BadInput(f"{flag} is only for these files: {takers}. Leave it out, or export to one.")
        if (limits := _RANGES.get(name)) and not limits[0] <= value <= limits[1]:
            raise BadInput(f"{flag} must be a number from {limits[0]} to {limits[1]}.")


def _choose_turns(run: Run, written: str) -> range:
    """Return the turns that A-B, A-, -B or A names. An end beyond the last turn means the last turn."""
    parts = re.fullmatch(r"([0-9]{0,12})(-?)([0-9]{0,12})", written.strip())
    if not parts or not parts[0] or (parts[3] and not parts[2]):
        raise BadInput(f"--turns {written} is not a range. Write 40-60, 40- or 40.")
    if not (played := run.turns_played()):
        raise BadInput(f"{run.folder} has no finished turn to export yet.")
    first = int(parts[1] or 1)
    last = int(parts[3] or played) if parts[2] else first
    if first > played:
        raise BadInput(f"{run.folder} has only {counted(played, 'turn')}. Choose --turns within 1-{played}.")
    if not 1 <= first <= last:
        raise BadInput(f"--turns {written} holds no turn. They count from 1, and the earlier comes first.")
    return range(first, min(last, played) + 1)
