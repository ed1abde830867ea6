"""Compile Errand's engine with sdcc 4.2: `python cartridges/errand/build.py [OUTPUT]`."""

import subprocess
import sys
import tempfile
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
SHIPPED = SOURCES.parents[1] / "harness" / "games" / "errand" / "engine.bin"
ENGINE_BYTES = 0x3000  # the creatures' pictures follow it in bank 0
COMPILER = ("sdcc", "-msm83")


def build() -> bytes:
    with tempfile.TemporaryDirectory() as folder:

        def run(*command: str | Path) -> None:
            subprocess.run(command, cwd=folder, check=True)

        run("sdasgb", "-o", "start.rel", SOURCES / "start.s")
        objects = ["start.rel"]
        for source in sorted(SOURCES.glob("*.c")):
            run(*COMPILER, "--Werror", "--max-allocs-per-node", "1000", "-c", source)
            objects.append(f"{source.stem}.rel")
        placing = ("--code-loc", "0x200", "--data-loc", "0xC200")
        run(*COMPILER, "--no-std-crt0", "--nostdlib", *placing, "-o", "engine.ihx", *objects)
        # makebin fails if the code outgrows this size.
        run("makebin", "-s", str(ENGINE_BYTES), "engine.ihx", "engine.bin")
        return (Path(folder) / "engine.bin").read_bytes()


if __name__ == "__main__":
    output = Path(sys.argv[1]) if len(sys.argv) > 1 else SHIPPED
    output.write_bytes(build())
