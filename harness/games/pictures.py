"""Makes a referee from a folder of PNG files, each of which is a milestone that a matching screen earns.

It reads no memory, so it scores any cartridge, and scores a stored run from its screenshots with no replay.
"""

import hashlib
import io
from collections.abc import Callable
from pathlib import Path

import numpy
from PIL import Image

from harness.consoles.base import Memory
from harness.errors import BadInput
from harness.games.reading import Adapter, Reading
from harness.games.referee import Record, Referee
from harness.runlog.run import Run
from harness.runlog.summary import Score
from harness.text import natural_order, one_line
from harness.userfiles import read_bytes

SCREENS = {(160, 144): "Game Boy", (240, 160): "GBA"}
MOST_PICTURES, LARGEST_FILE, LARGEST_SCALE = 1000, 32 * 2**20, 32
# Programs scale five-bit colours to eight bits in ways that differ by up to this. Distinct ones differ more.
TOLERANCE = 7
FIRST_PIXELS = 64  # a sample that is compared first, and rules out most screens


class _Picture:
    """The opaque pixels of one milestone's file, at the console's own size."""

    def __init__(self, path: Path) -> None:
        try:
            with Image.open(io.BytesIO(read_bytes(path, "picture", LARGEST_FILE)), formats=["PNG"]) as image:
                self.size, scale = _screen_size(image, str(path))
                # Pillow would clip 16-bit greys to white, and not scale them.
                narrowed = image.point(lambda grey: grey / 256) if image.mode == "I;16" else image
                pixels = numpy.asarray(narrowed.convert("RGBA"))
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
            raise BadInput(f"{path} is not a PNG file that can be read. Save it again.") from None
        width, height = self.size
        # Each of the console's pixels is a square of the file's, and counts only if all of it is opaque.
        squares = pixels.reshape(height, scale, width, scale, 4)
        least, most = (each.reshape(-1, 4) for each in (squares.min(axis=(1, 3)), squares.max(axis=(1, 3))))
        self.places = numpy.flatnonzero(least[:, 3] == 255)
        if not len(self.places):
            raise BadInput(f"{path} is all transparent, so every screen would match it. Keep a part opaque.")
        if (most - least)[self.places].max() > TOLERANCE:
            raise BadInput(
                f"{path} was blurred when it was enlarged or saved, so no screen would match it. "
                "Save the screenshot from `vharness view`, or enlarge it with no smoothing."
            )
        self.colours = least[self.places, :3].astype(numpy.int16)

    def matches(self, pixels: numpy.ndarray) -> bool:
        """Return True if a screen's RGB pixels, in one long row, agree with every opaque pixel."""
        parts = (slice(None, None, len(self.places) // FIRST_PIXELS | 1), slice(None))
        return all(abs(pixels[self.places[part]] - self.colours[part]).max() <= TOLERANCE for part in parts)


def _screen_size(image: Image.Image, name: str) -> tuple[tuple[int, int], int]:
    """Return the size of the screen that a picture shows, and how many times it is enlarged."""
    for width, height in SCREENS:
        scale = image.width // width
        if 1 <= scale <= LARGEST_SCALE and image.size == (scale * width, scale * height):
            return (width, height), scale
    raise BadInput(
        f"{name} is {image.width} by {image.height} pixels. A milestone must be a whole screen, 160 by 144 "
        f"or 240 by 160, enlarged 1 to {LARGEST_SCALE} times. To keep only a part, make the rest transparent."
    )


class Pictures(Adapter):
    """The adapter for a folder of pictures. Its hash depends on their names and opaque pixels alone."""

    name = "pictures"
    version = 1

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        paths = sorted(
            (path for path in folder.glob("*.[Pp][Nn][Gg]") if path.name[0] != "."), key=natural_order
        )
        if not 0 < len(paths) <= MOST_PICTURES:
            raise BadInput(
                f"{folder} holds {len(paths):,} PNG files. A referee takes 1 to {MOST_PICTURES:,}: "
                "a screenshot of each milestone, named for it."
            )
        self._pictures = {one_line(path.stem, 255): _Picture(path) for path in paths}
        if len(self._pictures) < len(paths):
            raise BadInput(f"Two of the pictures in {folder} name the same milestone. Rename one.")
        self.ladder = {name: name for name in self._pictures}
        self.goal = list(self.ladder)[-1]
        digest = hashlib.sha256()
        for name, picture in self._pictures.items():
            digest.update(f"{name}\0{picture.size}{len(picture.places)}\0".encode(errors="replace"))
            digest.update(picture.places.astype("<u4").tobytes() + picture.colours.astype("u1").tobytes())
        self.source: dict[str, str | None] = {"spec": folder.resolve().name, "sha256": digest.hexdigest()}

    def require_console(self, console: str) -> None:
        """Raise BadInput if any picture is of another screen than this console's."""
        wanted = "GBA" if console == "gba" else "Game Boy"
        for name, picture in self._pictures.items():
            if (kind := SCREENS[picture.size]) != wanted:
                raise BadInput(
                    f"{name} in {self._folder} is a {kind} screen, and this is a {wanted} game. "
                    "Name this game's folder."
                )

    def read(self, memory: Memory) -> Reading | None:
        return None

    def shown_on(self, image: Image.Image) -> frozenset[str]:
        """Return the milestones whose pictures a screenshot matches."""
        size, _ = _screen_size(image, "A screenshot of this run")
        pixels = numpy.asarray(image.convert("RGB").resize(size, Image.Resampling.NEAREST)).reshape(-1, 3)
        return frozenset(
            name for name, each in self._pictures.items() if each.size == size and each.matches(pixels)
        )

    def score(self, run: Run, on_turn: Callable[[int], None] | None = None) -> Score:
        """Return the score that a stored run's screenshots earn. `on_turn` is called as each is read."""
        start = next(run.events("start"), None)
        known = start.get("referee", {}).get("inherited", ()) if start else ()
        score = Score(inherited=[name for name in known if name in self.ladder])
        under_way = bool((start and start["inheriting"]) or run.manifest["parent"])
        record = Record(list(score.inherited), inheriting=under_way)
        frames, presses, judged = run.frames(), 0, set[str]()
        referee = Referee(self, lambda address, length: bytes(length), record, lambda: presses)

        def see(frame: str | None) -> None:
            if frame and frame not in judged:
                judged.add(frame)
                screen = frames.load(frame)
                if len(judged) == 1:
                    self.require_console("gba" if screen.width * 2 == screen.height * 3 else "gb")
                referee.see(lambda: screen)

        see(_first_frame(run))
        for turn in run.events("turn"):
            presses += len(turn["buttons"])
            see(turn["frame"])
            score.add({**turn, "referee": referee.report()})
            if on_turn:
                on_turn(turn["turn"])
        return score


def _first_frame(run: Run) -> str | None:
    """Return the frame that the run's first turn showed, or None if it has none."""
    first = next(run.events("prompt"), None)
    parts = first["message"]["content"] if first and first["type"] == "prompt" else ()
    return next((part["frame"] for part in parts if "frame" in part), None)
