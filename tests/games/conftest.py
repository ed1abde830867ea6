from pathlib import Path

import pytest


@pytest.fixture
def play(vharness):
    """Runs one turn for each line of presses, and returns the scorecard."""

    def play(rom, *turns, options=(), out="run"):
        boot_frames = 12 if rom.endswith(".gba") else 100
        Path("quick.yaml").write_text(f"extends: blank-page-v1\nfixed_wait: 8\nboot_frames: {boot_frames}\n")
        Path("presses.txt").write_text("\n".join(turns or ["b"]))
        given = ("--rom", rom, "--protocol", "quick.yaml", "--model", "script:presses.txt", "--out", out)
        vharness("run", *given, "--max-turns", len(turns) or 1, *options)
        return vharness.json("score", out)

    return play


@pytest.fixture
def game():
    """The options that force a referee."""
    return lambda name: ("--game", name)
