"""Reads a ROM file, zipped or not, and refuses what cannot be played."""

import hashlib
import io
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Literal

from harness.consoles import headers
from harness.consoles.headers import MB
from harness.consoles.patches import PATCH_SUFFIXES, apply_patch
from harness.errors import BadInput
from harness.userfiles import read_bytes

ROM_SUFFIXES = (".gb", ".gbc", ".gba", ".sgb", ".cgb", ".agb")
BUILTIN = {"testcard-gb": "testcard-gb.gb", "testcard-gba": "testcard-gba.gba"}
# FireRed, LeafGreen and Emerald fill most of 16 MB in every language.
LARGE_GBA_GAMES = ("BPR", "BPG", "BPE")

SIZE_LIMIT = 64 * MB  # twice the largest GBA cartridge
ZIP_ENTRY_LIMIT = 1000
OTHER_ARCHIVES = {b"7z\xbc\xaf": "7z", b"Rar!": "RAR", b"\x1f\x8b\x08": "gzip"}


@dataclass(frozen=True)
class AppliedPatch:
    """A record of the patch that a cartridge was made with."""

    name: str  # the file's name, without its folder
    sha256: str  # of the patch, unzipped
    unpatched_sha256: str


@dataclass(frozen=True)
class Cartridge:
    """A ROM that has passed the checks, with what its header says."""

    data: bytes = field(repr=False)  # the user's bytes, unzipped and patched, even if the header is wrong
    name: str  # the file's name, without its folder
    console: Literal["gb", "gbc", "gba"]
    title: str
    code: str  # the four-letter game code; empty on older Game Boy cartridges
    revision: int
    warnings: tuple[str, ...]
    patch: AppliedPatch | None = None

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def sha1(self) -> str:
        return hashlib.sha1(self.data, usedforsecurity=False).hexdigest()

    @cached_property
    def has_clock(self) -> bool:
        if self.console == "gba":
            return headers.gba_has_clock(self.data)
        return self.data[headers.GB_TYPE] in headers.GB_CLOCK_TYPES


def load_cartridge(path: Path, patch: Path | None = None) -> Cartridge:
    """Read a ROM file and apply the patch, if one is given. Raise BadInput if it cannot be played."""
    with suppress(OSError):  # read_bytes explains a path that cannot be looked at
        if path.is_fifo() or path.is_char_device():  # reading these could wait for ever
            raise BadInput(f"{path} is not a regular file. Name a .gb, .gbc, .gba or .zip file.")
    cartridge = parse_cartridge(read_bytes(path, "ROM", SIZE_LIMIT), path.name)
    if patch:
        return patch_cartridge(cartridge, patch)
    return replace(cartridge, warnings=cartridge.warnings + _patches_beside(path))


def patch_cartridge(cartridge: Cartridge, patch: Path) -> Cartridge:
    """Return the cartridge with an IPS, BPS or UPS file applied, zipped or not. It keeps the ROM's name."""
    changes = _unzipped(read_bytes(patch, "patch", SIZE_LIMIT), patch.name, "patch", PATCH_SUFFIXES)
    data = apply_patch(cartridge.data, changes, cartridge.name, patch.name)
    name = f"{cartridge.name} with {patch.name}"
    if not (headers.is_gba if cartridge.console == "gba" else headers.is_gb)(data):
        raise BadInput(f"{name} is no longer a cartridge. Name the ROM that the patch was made for.")
    applied = AppliedPatch(patch.name, hashlib.sha256(changes).hexdigest(), cartridge.sha256)
    return replace(parse_cartridge(data, name), name=cartridge.name, patch=applied)


def _patches_beside(rom: Path) -> tuple[str, ...]:
    """Return a warning for each patch beside the ROM, since other emulators apply those unasked."""
    names = {(stem + suffix).lower() for stem in (rom.stem, rom.name) for suffix in PATCH_SUFFIXES}
    try:
        beside = sorted(path.name for path in rom.parent.iterdir() if path.name.lower() in names)
    except OSError:
        return ()
    return tuple(
        f"The patch {name} lies beside {rom.name}, and is not applied. To play with it, name it with --patch."
        for name in beside
    )


def builtin_cartridge(name: str) -> Cartridge:
    """Return one of the test cards, by its name in BUILTIN."""
    return load_cartridge(Path(__file__).with_name("roms") / BUILTIN[name])


def parse_cartridge(data: bytes, name: str) -> Cartridge:
    """Return the cartridge that these bytes hold, zipped or not. Raise BadInput if it cannot be played.

    The header decides the console. The name is used only in messages.
    """
    data = _unzipped(data, name, "ROM", ROM_SUFFIXES)
    if not data:
        raise BadInput(f"{name} is empty. Copy the ROM again.")
    if headers.is_gba(data):
        return _gba_cartridge(data, name)
    if headers.is_gb(data):
        return _gb_cartridge(data, name)
    if len(data) < headers.GB_HEADER_END:
        raise BadInput(f"{name} is not a cartridge, or is truncated: {len(data)} bytes cannot hold a header.")
    raise BadInput(f"{name} is not a Game Boy or GBA cartridge. Name a .gb, .gbc or .gba file, or its zip.")


def _gb_cartridge(data: bytes, name: str) -> Cartridge:
    declared = headers.gb_declared_size(data)
    needed = declared or 2 * headers.GB_BANK
    # Homebrew may end early. A cut retail ROM has a title, and a checksum that is set and does not fit.
    is_cut = len(data) < needed and data[headers.GB_WHOLE_CHECKSUM] != headers.gb_whole_checksum(data)
    if is_cut and any(data[headers.GB_WHOLE_CHECKSUM]) and any(data[0x134 : headers.GB_COLOUR_FLAG]):
        raise BadInput(
            f"{name} is truncated: it has {len(data):,} bytes and its header needs {needed:,}. Copy it again."
        )
    if len(data) > 8 * MB:
        raise BadInput(f"{name} is over 8 MB, more than a Game Boy can address. Copy the ROM again.")
    if data[headers.GB_TYPE] not in headers.GB_EMULATED_TYPES:
        raise BadInput(
            f"{name} needs cartridge hardware (type 0x{data[headers.GB_TYPE]:02X}) that PyBoy lacks. "
            "Plain ROMs, MBC1, MBC2, MBC3 and MBC5 work."
        )
    warnings = []
    if len(data) < needed:
        warnings.append(
            f"{name} has {len(data):,} bytes, and its header says {needed:,}. "
            "Some homebrew is that short; if the game crashes, copy it again."
        )
    elif len(data) != declared:
        warnings.append(f"{name} has {len(data):,} bytes, not what its header says. Translations often do.")
    if data[headers.GB_CHECKSUM] != headers.gb_checksum(data):
        warnings.append(_checksum_warning(name))
    colour = data[headers.GB_COLOUR_FLAG] >= 0x80
    # Later cartridges give the end of an 11-letter title field to a code; earlier titles run through it.
    tail = data[0x13F:0x143]
    has_code = colour and tail.isalnum() and tail.isupper()
    title_end = 0x13F if has_code else 0x143 if colour else 0x144
    return Cartridge(
        data=data,
        name=name,
        console="gbc" if colour else "gb",
        title=headers.text(data[0x134:title_end]),
        code=headers.text(tail) if has_code else "",
        revision=data[headers.GB_REVISION],
        warnings=tuple(warnings),
    )


def _gba_cartridge(data: bytes, name: str) -> Cartridge:
    code = headers.text(data[0xAC:0xB0])
    has_logo = data[4:8] == b"\x24\xff\xae\x51"
    lacks_half = has_logo and code.startswith(LARGE_GBA_GAMES) and len(data) <= 8 * MB
    entry_point = 8 + 4 * int.from_bytes(data[:3], "little")  # where the opening branch leads
    if lacks_half or entry_point >= len(data):
        raise BadInput(f"{name} is truncated: the game goes on past its {len(data):,} bytes. Copy it again.")
    if len(data) > 32 * MB:
        raise BadInput(f"{name} is over 32 MB, more than a GBA can address. Copy the ROM again.")
    warnings = []
    if len(data).bit_count() != 1:
        warnings.append(
            f"{name} has {len(data):,} bytes, an odd size for a cartridge. "
            "That is usual for translations and homebrew; otherwise the file may be truncated."
        )
    if data[headers.GBA_CHECKSUM] != headers.gba_checksum(data):
        warnings.append(_checksum_warning(name))
    title = headers.text(data[0xA0:0xAC])
    return Cartridge(data, name, "gba", title, code, data[headers.GBA_REVISION], tuple(warnings))


def _checksum_warning(name: str) -> str:
    return f"{name} has a wrong header checksum. Translations often do, and it does not affect play."


def _unzipped(data: bytes, name: str, what: str, suffixes: tuple[str, ...]) -> bytes:
    """Return the one ROM or patch in a zip, or the data itself if it is not an archive."""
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
