"""Stitches maps from the screenshots of runs on one ROM, and draws the trail of each run on them."""

import operator
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from weakref import WeakKeyDictionary

from PIL import Image

from harness.errors import HarnessError
from harness.lab.viewer.index import FAULTS, Library, RunIndex
from harness.lab.viewer.views import READING_SECONDS, stalls
from harness.runlog.files import FRAMES, own_file
from harness.runlog.frames import encode_png
from harness.runlog.records import Json, TurnEvent
from harness.runlog.stalls import Spot

TILE = 16
# No map of a supported game is larger. A position beyond it was misread.
MAP_LIMIT = 256
# A hop down a ledge covers two tiles. Anything longer is a warp.
LONGEST_STEP = 2
# Each sighting of a tile is a vote for its look, so people who walk about drop out of the picture.
# These sightings weigh less: under the player, in the dark of a cave or a fade, and behind the player's head.
UNDER_PLAYER, BLANK, ABOVE_PLAYER = 1e-3, 1e-6, 0.3

Tile = tuple[int, int]
Step = tuple[int, int, int, int]


class Chart:
    """One map of a game: how each tile looks, and the steps that each run took on it."""

    def __init__(self, place: str, first: Tile) -> None:
        self.place = place
        self.box = (*first, first[0] + 1, first[1] + 1)  # left, top, right and bottom, in tiles
        self.trails: dict[str, set[Step]] = defaultdict(set)
        self.painted = self.walked = 0  # revision numbers of the picture and of the trails
        self.viewpoints: set[Tile] = set()
        self._votes: dict[Tile, dict[bytes, float]] = defaultdict(dict)
        self._looks: dict[bytes, bytes] = {}  # a game has few different tiles, so each is kept once

    def paint(self, screen: Image.Image, player: Tile, player_at: Sequence[int]) -> None:
        """Add a vote for each tile of a screenshot that was taken with the player on the tile `player`."""
        self.viewpoints.add(player)
        self.painted += 1
        for (right, down), pixels in _tiles(screen, player_at):
            tile = player[0] + right, player[1] + down
            if min(tile) < 0:
                continue
            blank = pixels == pixels[:3] * TILE * TILE
            weight = BLANK if blank else {(0, 0): UNDER_PLAYER, (0, -1): ABOVE_PLAYER}.get((right, down), 1)
            votes, look = self._votes[tile], self._looks.setdefault(pixels, pixels)
            votes[look] = votes.get(look, 0) + weight
            if not blank:
                self._cover(tile)

    def walk(self, run: str, start: Tile, end: Tile) -> None:
        """Add one step to a run's trail."""
        first, second = sorted((start, end))
        if (step := (*first, *second)) not in self.trails[run]:
            self.trails[run].add(step)
            self.walked += 1
            self._cover(end)

    def picture(self) -> Image.Image:
        """Return the map, which is transparent where no screenshot has shown it."""
        left, top, right, bottom = self.box
        picture = Image.new("RGBA", ((right - left) * TILE, (bottom - top) * TILE))
        chosen = {tile: max(votes, key=votes.__getitem__) for tile, votes in self._votes.items()}
        hidden = {tile for tile, look in chosen.items() if self._votes[tile][look] == UNDER_PLAYER}
        for (x, y), look in chosen.items():
            if (x, y) in hidden:
                around = [(x + dx, y + dy) for dx, dy in product((-1, 0, 1), repeat=2)]
                look = _most_alike(look, [chosen[t] for t in around if t in chosen and t not in hidden])
            picture.paste(Image.frombytes("RGB", (TILE, TILE), look), ((x - left) * TILE, (y - top) * TILE))
        return picture

    def _cover(self, tile: Tile) -> None:
        (left, top, right, bottom), (x, y) = self.box, tile
        self.box = min(left, x), min(top, y), max(right, x + 1), max(bottom, y + 1)


class StitchedWorld:
    """The maps of one ROM, and where each run now is on them."""

    def __init__(self) -> None:
        self.charts: dict[str, Chart] = {}  # in the order in which they were first reached
        self.positions: dict[str, Spot] = {}

    def add(
        self, run: str, event: TurnEvent, player_at: Sequence[int], load_frame: Callable[[str], Image.Image]
    ) -> None:
        """Add a run's next turn: its steps, and its screen if that shows the map from a new tile."""
        report = event.get("referee", {})
        for name, x, y in report.get("path", ()):
            self._step(run, (name, x, y))
        if report.get("mode") in (None, "busy") or not _plausible(player := (report["x"], report["y"])):
            return
        chart = self._chart(report["map"], player)
        chart.place = report["place"]
        if run not in self.positions:  # a fork has not stepped on its first tile
            self._step(run, (report["map"], *player))
        if report["mode"] == "world" and event["frame"] is not None and player not in chart.viewpoints:
            with suppress(HarnessError):  # a lost frame leaves a gap that another may fill
                chart.paint(load_frame(event["frame"]), player, player_at)

    def forget(self, run: str) -> None:
        """Remove a run's trail, but keep what its screenshots added to the maps."""
        self.positions.pop(run, None)
        for chart in self.charts.values():
            chart.walked += bool(chart.trails.pop(run, None))

    def _step(self, run: str, spot: Spot) -> None:
        name, x, y = spot
        if not _plausible((x, y)):
            return
        last_map, last_x, last_y = self.positions.get(run, spot)
        on_foot = last_map == name and abs(x - last_x) + abs(y - last_y) <= LONGEST_STEP
        self._chart(name, (x, y)).walk(run, (last_x, last_y) if on_foot else (x, y), (x, y))
        self.positions[run] = spot

    def _chart(self, name: str, tile: Tile) -> Chart:
        if name not in self.charts:
            self.charts[name] = Chart(name, tile)
        return self.charts[name]


def _most_alike(look: bytes, neighbours: list[bytes]) -> bytes:
    """Guess the ground under the player: the neighbour that best matches the pixels around the sprite."""
    return max(neighbours, key=lambda neighbour: sum(map(operator.eq, look, neighbour)), default=look)


def _plausible(tile: Tile) -> bool:
    return all(0 <= coordinate < MAP_LIMIT for coordinate in tile)


def _tiles(screen: Image.Image, player_at: Sequence[int]) -> Iterator[tuple[Tile, bytes]]:
    """Yield each whole tile on the screen, with its distance from the player's tile."""
    player_x, player_y = player_at
    for top in range(player_y % TILE, screen.height - TILE + 1, TILE):
        for left in range(player_x % TILE, screen.width - TILE + 1, TILE):
            pixels = screen.crop((left, top, left + TILE, top + TILE)).tobytes()
            yield ((left - player_x) // TILE, (top - player_y) // TILE), pixels


class WorldMaps:
    """The stitched maps of each ROM in a library, kept up to date with its runs."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._worlds: dict[str, StitchedWorld] = defaultdict(StitchedWorld)
        self._turns_added: WeakKeyDictionary[RunIndex, int] = WeakKeyDictionary()
        self._lock = threading.Lock()

    def view(self, rom: str) -> Json:
        """Return a ROM's maps and runs, as far as they can be read in a moment. If `reading`, ask again."""
        runs = self._scored_runs(rom)
        if not runs:
            raise HarnessError("No scored run has played that ROM.")
        with self._lock:
            world = self._worlds[rom]
            behind = sum(self._turns_added.get(index, 0) < index.turns for index in runs)
            share = READING_SECONDS / max(behind, 1)  # so that one long run does not hold up the rest
            reading, marks = False, {}
            for index in runs:
                with suppress(*FAULTS):  # a damaged run keeps what it has added so far
                    reading |= not self._catch_up(world, index, time.monotonic() + share)
                    marks[index.name] = {"at": world.positions.get(index.name), "stalls": stalls(index)}
            maps = [
                {"id": name} | {key: getattr(chart, key) for key in ("place", "box", "painted", "walked")}
                for name, chart in world.charts.items()
            ]
        return {"reading": reading, "maps": maps, "runs": marks}

    def trails(self, rom: str, name: str) -> Json:
        """Return each run's steps on one map."""
        with self._lock:
            return {run: list(steps) for run, steps in self._chart(rom, name).trails.items()}

    def picture(self, rom: str, name: str) -> bytes:
        """Return one map as a PNG file."""
        with self._lock:
            return encode_png(self._chart(rom, name).picture())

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
                if index.figures["scored"] and manifest["game"] and manifest["rom"]["sha256"] == rom:
                    runs.append(index)
        return runs

    def _catch_up(self, world: StitchedWorld, index: RunIndex, deadline: float) -> bool:
        """Add the run's new turns to the maps, and return True if all were added before the deadline."""
        if index not in self._turns_added:  # its folder may have held another run before
            world.forget(index.name)
        game = index.run.manifest["game"]
        assert game  # only scored runs get here
        for event in index.turn_events(self._turns_added.setdefault(index, 0)):
            self._turns_added[index] += 1
            world.add(index.name, event, game["player_at"], partial(_load_frame, index))
            if time.monotonic() > deadline:
                return False
        return True


def _load_frame(index: RunIndex, frame: str) -> Image.Image:
    frames = index.run.frames()
    own_file(index.run.folder, FRAMES, frames.path(frame).name)
    return frames.load(frame)
