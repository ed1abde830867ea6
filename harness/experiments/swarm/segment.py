"""What a swarm tells the process that plays one segment of one explorer."""

from pathlib import Path

from pydantic import BaseModel

from harness.config import Config

WATCHDOG = "watchdog"  # the stop reason of a run that it ended


class Segment(BaseModel):
    config: Config
    folder: Path  # the run's own, which is resumed if it exists
    shared_map: Path
    temperament: int
    until_turn: int
    patience: int  # presses without progress
    fork: tuple[Path, int] | None  # the run and turn to start from
