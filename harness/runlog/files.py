"""The names in a run folder, and how a file gets there whole."""

import os
from pathlib import Path

FORMAT = 1
MANIFEST = "run.json"
EVENTS = "events.jsonl"
FRAMES = "frames"
CHECKPOINTS = "checkpoints"
LOCK = ".lock"
OWN_CARTRIDGE = "cartridge.rom"
START_STATE = "start.state"
START_SAVE = "start.battery"


def write_whole(path: Path, data: bytes) -> None:
    """After a crash the file is either complete or absent."""
    partial = path.with_name(f"{path.name}.part")
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
