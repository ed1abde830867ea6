"""Builds the test cards into harness/consoles/roms, or into the folder given.

Needs Debian's sdcc and gcc-arm-none-eabi. The same compilers give the same bytes.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from harness.consoles import headers
from harness.consoles.cartridge import BUILTIN

SOURCES = Path(__file__).resolve().parent
ROMS = SOURCES.parent / "harness" / "consoles" / "roms"


def _run(work: Path, command: str, *paths: Path) -> None:
    try:
        subprocess.run([*command.split(), *paths], cwd=work, check=True)
    except FileNotFoundError as error:
        raise SystemExit(f"{error.filename} is missing. Install sdcc and gcc-arm-none-eabi.") from None


def build_gb(work: Path) -> bytes:
    """Compile the Game Boy test card in the folder `work`, and return its ROM."""
    source = SOURCES / "testcard-gb"
    _run(work, "sdasgb -o start.rel", source / "start.s")
    _run(work, "sdcc -msm83 --no-peep -c", source / "main.c")
    _run(work, "sdcc -msm83 --no-std-crt0 --code-loc 0x200 --data-loc 0xC100 -o card.ihx start.rel main.rel")
    _run(work, "makebin -Z -yN -yn TESTCARD -yt 0x10 -ya 1 card.ihx card.gb")
    rom = bytearray((work / "card.gb").read_bytes())
    rom[headers.GB_REVISION] = 0
    rom[headers.GB_CHECKSUM] = headers.gb_checksum(rom)
    rom[headers.GB_WHOLE_CHECKSUM] = headers.gb_whole_checksum(rom)
    return bytes(rom)


def build_gba(work: Path) -> bytes:
    """Compile the GBA test card in the folder `work`, and return its ROM."""
    source = SOURCES / "testcard-gba"
    compiler = (
        "arm-none-eabi-gcc -mcpu=arm7tdmi -mthumb -Os -Wall -Wextra -Werror -ffreestanding -nostdlib "
        "-Wl,--build-id=none -o card.elf -T"
    )
    _run(work, compiler, source / "layout.ld", source / "start.s", source / "main.c")
    _run(work, "arm-none-eabi-objcopy -O binary card.elf card.gba")
    code = (work / "card.gba").read_bytes()
    rom = bytearray(code.ljust(1 << (len(code) - 1).bit_length(), b"\xff"))
    rom[headers.GBA_CHECKSUM] = headers.gba_checksum(rom)
    return bytes(rom)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROMS)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, build in (("testcard-gb", build_gb), ("testcard-gba", build_gba)):
        with tempfile.TemporaryDirectory() as work:
            (folder / BUILTIN[name]).write_bytes(build(Path(work)))
        print(folder / BUILTIN[name])


if __name__ == "__main__":
    main()
