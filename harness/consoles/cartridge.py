"""Reads a ROM file, zipped or not, and refuses what cannot be played."""

import hashlib
import io
import zipfile
import zlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Literal

from harness.consoles import headers
from harness.consoles.headers import MB
from harness.errors import BadInput, suggest

SIZE_LIMIT = 64 * MB  # twice the largest GBA cartridge
ZIP_ENTRY_LIMIT = 1000
ROM_SUFFIXES = (".gb", ".gbc", ".gba", ".sgb", ".cgb", ".agb")
BUILTIN = {"testcard-gb": "testcard-gb.gb", "testcard-gba": "testcard-gba.gba"}
OTHER_ARCHIVES = {b"7z\xbc\xaf": "7z", b"Rar!": "RAR", b"\x1f\x8b\x08": "gzip"}
# FireRed, LeafGreen and Emerald fill most of 16 MB in every language.
LARGE_GBA_GAMES = ("BPR", "BPG", "BPE")


@dataclass(frozen=True)
class Cartridge:
    data: bytes = field(repr=False)  # the user's bytes, unzipped and never mended
    name: str  # the file's name, without its folder
    console: Literal["gb", "gbc", "gba"]
    title: str
    code: str  # the four-letter game code; empty on older Game Boy cartridges
    revision: int
    warnings: tuple[str, ...]

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def sha1(self) -> str:
        return hashlib.sha1(self.data, usedforsecurity=False).hexdigest()


def load_cartridge(path: Path) -> Cartridge:
    try:
        if path.is_dir():
            raise BadInput(f"{path} is a folder. Name the ROM file inside it.")
        if path.exists() and not path.is_file():
            raise BadInput(f"{path} is not a regular file. Name a .gb, .gbc, .gba or .zip file.")
        with path.open("rb") as file:
            data = file.read(SIZE_LIMIT + 1)
    except FileNotFoundError:
        raise BadInput(f"There is no ROM at {path}. Check the path.") from None
    except OSError as error:
        raise BadInput(f"Cannot read the ROM {path}: {error.strerror}.") from None
    except ValueError:
        raise BadInput(f"{str(path)!r} is not a possible file name. Check the ROM's path.") from None
    return parse_cartridge(data, path.name)


def builtin_cartridge(name: str) -> Cartridge:
    if name not in BUILTIN:
        raise BadInput(f"There is no built-in cartridge called {name}. {suggest(name, BUILTIN)}")
    return load_cartridge(Path(__file__).with_name("roms") / BUILTIN[name])


def parse_cartridge(data: bytes, name: str) -> Cartridge:
    """The header decides the console; the name serves only messages."""
    if len(data) > SIZE_LIMIT:
        raise BadInput(f"{name} is over {SIZE_LIMIT // MB} MB, larger than any cartridge. Name the ROM file.")
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        data = _unzip(data, name)
    if not data:
        raise BadInput(f"{name} is empty. Copy the ROM again.")
    if headers.is_gba(data):
        return _gba_cartridge(data, name)
    if headers.is_gb(data):
        return _gb_cartridge(data, name)
    for magic, kind in OTHER_ARCHIVES.items():
        if data.startswith(magic):
            raise BadInput(f"{name} is a {kind} archive, and only zip is read. Unpack the ROM first.")
    if len(data) < headers.GB_HEADER_END:
        raise BadInput(f"{name} is not a cartridge, or is truncated: {len(data)} bytes cannot hold a header.")
    raise BadInput(f"{name} is not a Game Boy or GBA cartridge. Name a .gb, .gbc or .gba file, or its zip.")


def _unzip(data: bytes, name: str) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entry = _only_rom(archive, name)
            if entry.flag_bits & 1:
                raise BadInput(f"{name} is encrypted. Unpack the ROM first.")
            if entry.file_size > SIZE_LIMIT:
                raise BadInput(f"{name} unpacks to over {SIZE_LIMIT // MB} MB, larger than any cartridge.")
            # zipfile bounds its output for these two methods only.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise BadInput(f"{name} uses an unusual compression method. Unpack the ROM first.")
            with archive.open(entry) as file:
                return file.read(entry.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError):
        raise BadInput(f"{name} is a damaged or truncated zip. Copy it again, or unpack the ROM.") from None


def _only_rom(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    if len(archive.infolist()) > ZIP_ENTRY_LIMIT:
        raise BadInput(f"{name} holds over {ZIP_ENTRY_LIMIT} files. Unpack the ROM that you want.")
    # macOS adds a "._" twin of each file.
    files = [
        entry
        for entry in archive.infolist()
        if not entry.filename.endswith("/") and not PurePosixPath(entry.filename).name.startswith("._")
    ]
    roms = [entry for entry in files if entry.filename.lower().endswith(ROM_SUFFIXES)]
    if len(roms) > 1:
        names = ", ".join(repr(entry.filename) for entry in roms[:3])
        raise BadInput(f"{name} holds {len(roms)} ROMs, such as {names}. Unpack the one that you want.")
    if not roms and len(files) != 1:
        raise BadInput(f"{name} holds no .gb, .gbc or .gba file. Name a ROM, or a zip with one inside.")
    return (roms or files)[0]


def _gb_cartridge(data: bytes, name: str) -> Cartridge:
    declared = headers.gb_declared_size(data)
    needed = declared or 2 * headers.GB_BANK
    if len(data) < needed:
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
    if len(data) != declared:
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
    if lacks_half or headers.gba_starts_past_end(data):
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
