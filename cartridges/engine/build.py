"""Compile the engine, once for each game, with sdcc 4.2: `python cartridges/engine/build.py`."""

import subprocess
import tempfile
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
GAMES = ("errand", "ledger")
ENGINE_BYTES = 0x3000  # Errand's pictures follow it in bank 0
COMPILER = ("sdcc", "-msm83")


def shipped(game: str) -> Path:
    """Return the path of a game's built engine in the package."""
    return SOURCES.parents[1] / "harness" / "games" / game / "engine.bin"


def build(game: str) -> bytes:
    """Compile the engine with a game's own C, and return its code."""
    sources = [*SOURCES.glob("*.c"), *(SOURCES.parent / game).glob("*.c")]
    with tempfile.TemporaryDirectory() as folder:

        def run(*command: str | Path) -> None:
            subprocess.run(command, cwd=folder, check=True)

        run("sdasgb", "-o", "start.rel", SOURCES / "start.s")
        objects = ["start.rel"]
        for source in sorted(sources, key=lambda path: path.name):
            run(*COMPILER, "--Werror", "--max-allocs-per-node", "1000", "-I", SOURCES, "-c", source)
            objects.append(f"{source.stem}.rel")
        placing = ("--code-loc", "0x200", "--data-loc", "0xC200")
        run(*COMPILER, "--no-std-crt0", "--nostdlib", *placing, "-o", "engine.ihx", *objects)
        # makebin fails if the code outgrows this size.
        run("makebin", "-s", str(ENGINE_BYTES), "engine.ihx", "engine.bin")
        return (Path(folder) / "engine.bin").read_bytes()


if __name__ == "__main__":
    for name in GAMES:
        shipped(name).write_bytes(build(name))
