"""Takes the one ROM or patch out of a zip."""

import io
import zipfile
import zlib
from pathlib import PurePosixPath

from harness.consoles.headers import MB
from harness.errors import BadInput

SIZE_LIMIT = 64 * MB  # twice the largest GBA cartridge
ZIP_ENTRY_LIMIT = 1000
OTHER_ARCHIVES = {b"7z\xbc\xaf": "7z", b"Rar!": "RAR", b"\x1f\x8b\x08": "gzip"}


def unzipped(data: bytes, name: str, what: str, suffixes: tuple[str, ...]) -> bytes:
    """The data itself, if it is no archive."""
    for magic, kind in OTHER_ARCHIVES.items():
        if data.startswith(magic):
            raise BadInput(f"{name} is a {kind} archive, and only zip is read. Unpack the {what} first.")
    if not data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return data
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entry = _only_entry(archive, name, what, suffixes)
            if entry.flag_bits & 1:
                raise BadInput(f"{name} is encrypted. Unpack the {what} first.")
            if entry.file_size > SIZE_LIMIT:
                raise BadInput(f"{name} unpacks to over {SIZE_LIMIT // MB} MB, larger than any cartridge.")
            # zipfile bounds its output for these two methods only.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise BadInput(f"{name} uses an unusual compression method. Unpack the {what} first.")
            with archive.open(entry) as file:
                return file.read(entry.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError):
        raise BadInput(
            f"{name} is a damaged or truncated zip. Copy it again, or unpack the {what}."
        ) from None


def _only_entry(archive: zipfile.ZipFile, name: str, what: str, suffixes: tuple[str, ...]) -> zipfile.ZipInfo:
    if len(archive.infolist()) > ZIP_ENTRY_LIMIT:
        raise BadInput(f"{name} holds over {ZIP_ENTRY_LIMIT} files. Unpack the {what} that you want.")
    # macOS adds a "._" twin of each file.
    files = [
        entry
        for entry in archive.infolist()
        if not entry.filename.endswith("/") and not PurePosixPath(entry.filename).name.startswith("._")
    ]
    wanted = [entry for entry in files if entry.filename.lower().endswith(suffixes)]
    if len(wanted) > 1:
        names = ", ".join(repr(entry.filename) for entry in wanted[:3])
        raise BadInput(
            f"{name} holds {len(wanted)} {what} files, such as {names}. Unpack the one that you want."
        )
    if not wanted and len(files) != 1:
        kinds = f"{suffixes[0]}, {suffixes[1]} or {suffixes[2]}"
        raise BadInput(f"{name} holds no {kinds} file. Name a {what}, or a zip with one inside.")
    return (wanted or files)[0]
