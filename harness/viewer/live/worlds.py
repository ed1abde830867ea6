"""Keeps a World for each ROM up to date with its runs."""

import io
import threading
import time
from collections import defaultdict
from contextlib import suppress
from functools import partial
from weakref import WeakKeyDictionary

from PIL.Image import Image

from harness.analysis.world import Chart, World
from harness.errors import HarnessError
from harness.runlog.files import FRAMES
from harness.runlog.records import Json
from harness.viewer.live.index import FAULTS, RunIndex, own_file
from harness.viewer.live.library import Library
from harness.viewer.live.overview import READING_SECONDS, stalls


class Worlds:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._worlds: dict[str, World] = defaultdict(World)
        self._turns_added: WeakKeyDictionary[RunIndex, int] = WeakKeyDictionary()
        self._lock = threading.Lock()

    def view(self, rom: str) -> Json:
        """As far as it can be read in a moment. While `reading` is true, ask again."""
        runs = self._scored_runs(rom)
        if not runs:
            raise HarnessError("No scored run has played that ROM.")
        with self._lock:
            world = self._worlds[rom]
            behind = sum(self._turns_added.get(index, 0) < index.turns for index in runs)
            share = READING_SECONDS / max(behind, 1)  # so that one long run does not hold up the rest
            reading, marks = False, {}
            for index in runs:
                with suppress(*FAULTS):  # what a damaged run gave so far stays
                    reading |= not self._catch_up(world, index, time.monotonic() + share)
                    marks[index.name] = {"at": world.positions.get(index.name), "stalls": stalls(index)}
            maps = [
                {
                    "id": name,
                    "place": chart.place,
                    "box": chart.box,
                    "painted": chart.painted,
                    "walked": chart.walked,
                }
                for name, chart in world.charts.items()
            ]
        return {"reading": reading, "maps": maps, "runs": marks}

    def trails(self, rom: str, name: str) -> Json:
        with self._lock:
            return {run: list(steps) for run, steps in self._chart(rom, name).trails.items()}

    def picture(self, rom: str, name: str) -> bytes:
        with self._lock:
            picture = self._chart(rom, name).picture()
        png = io.BytesIO()
        picture.save(png, "PNG", compress_level=1)
        return png.getvalue()

    def _chart(self, rom: str, name: str) -> Chart:
        if rom not in self._worlds or name not in self._worlds[rom].charts:
            raise HarnessError("No run has been to that map.")
        return self._worlds[rom].charts[name]

    def _scored_runs(self, rom: str) -> list[RunIndex]:
        runs = []
        for name in self._library.scan():
            with suppress(*FAULTS):
                index = self._library.open(name)
                manifest = index.run.manifest
                if index.score.scored and manifest["game"] and manifest["rom"]["sha256"] == rom:
                    runs.append(index)
        return runs

    def _catch_up(self, world: World, index: RunIndex, deadline: float) -> bool:
        if index not in self._turns_added:  # its folder may have held another run before
            world.forget(index.name)
        game = index.run.manifest["game"]
        assert game  # or it would not be scored
        for event in index.turn_events(self._turns_added.setdefault(index, 0)):
            self._turns_added[index] += 1
            world.add(index.name, event, game["player_at"], partial(_load_frame, index))
            if time.monotonic() > deadline:
                return False
        return True


def _load_frame(index: RunIndex, frame: str) -> Image:
    frames = index.run.frames()
    own_file(index.run.folder, FRAMES, frames.path(frame).name)
    return frames.load(frame)
