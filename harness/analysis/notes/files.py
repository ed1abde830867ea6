"""The notebook as plain files, one for each version."""

from pathlib import Path

from harness.analysis.notes.diff import as_file
from harness.analysis.notes.history import Version
from harness.errors import BadInput


def file_name(version: Version) -> str:
    return f"v{version.number:04}-t{version.turn:05}.txt"


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInput(f"{folder} is in use. Name a new or empty folder, so that nothing is overwritten.")


def write_versions(versions: list[Version], folder: Path) -> list[Path]:
    require_empty(folder)
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / file_name(version) for version in versions]
    for path, version in zip(paths, versions, strict=True):
        path.write_bytes(as_file(version.text).encode(errors="replace"))
    return paths
