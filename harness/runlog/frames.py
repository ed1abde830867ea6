"""Stores screenshots, once each, under the hash of their pixels."""

import hashlib
import io
import re
from collections import OrderedDict
from functools import partial
from pathlib import Path
from typing import cast

from PIL import Image

from harness.errors import HarnessError
from harness.runlog.files import open_limited, own_file, write_whole

RECENT_FRAMES = 128
_FIX = "Delete it, and `vharness resume` rebuilds it. One that a fork inherited is in its parent's folder."


def frame_hash(image: Image.Image) -> str:
    """Return the hash of a picture's size and RGB pixels. PNG bytes would differ between Pillow builds."""
    pixels = (image if image.mode == "RGB" else image.convert("RGB")).tobytes()
    return hashlib.sha256(f"{image.width}x{image.height}:".encode() + pixels).hexdigest()


def encode_png(image: Image.Image, scale: int = 1) -> bytes:
    """Return the picture, enlarged `scale` times, as a small, lossless PNG file."""
    buffer, size = io.BytesIO(), (image.width * scale, image.height * scale)
    # Finding the palette before enlarging gives the same bytes in half the time.
    _with_exact_palette(image).resize(size, Image.Resampling.NEAREST).save(buffer, "PNG")
    return buffer.getvalue()


def _with_exact_palette(image: Image.Image) -> Image.Image:
    """Convert to a lossless palette image, or return the image unchanged if it has over 256 colours."""
    counts = image.getcolors(256) if image.mode == "RGB" else None
    if counts is None:
        return image
    palette = Image.new("P", (1, 1))
    palette.putpalette([level for _, colour in counts for level in cast(tuple[int, ...], colour)])
    # The first way is four times quicker, but confuses colours that are very close.
    for way in (
        partial(image.quantize, palette=palette),
        partial(image.quantize, len(counts), Image.Quantize.MAXCOVERAGE),
    ):
        indexed = way(dither=Image.Dither.NONE)
        if indexed.convert("RGB").tobytes() == image.tobytes():
            return indexed
    return image


class FrameStore:
    """A run's screenshots. Until `writable` is set, new ones are only kept in memory for a while."""

    def __init__(self, folder: Path, *, writable: bool = False) -> None:
        self.folder = folder
        self.writable = writable
        self._recent: OrderedDict[str, Image.Image] = OrderedDict()

    def path(self, frame: str) -> Path:
        """Return where a frame is stored. Raise HarnessError if `frame` is not a hash."""
        if not re.fullmatch(r"[0-9a-f]{64}", frame):
            raise HarnessError(f"{frame[:70]!r} is not the hash of a frame.")
        return self.folder / f"{frame}.png"

    def keep(self, image: Image.Image) -> str:
        """Remember a screenshot, store it if the store is writable, and return its hash."""
        frame = frame_hash(image)
        self._recent[frame] = image
        self._recent.move_to_end(frame)
        if len(self._recent) > RECENT_FRAMES:
            self._recent.popitem(last=False)
        if self.writable and not self.has(frame):
            self.folder.mkdir(exist_ok=True)
            write_whole(self.path(frame), encode_png(image))
        return frame

    def has(self, frame: str) -> bool:
        """Return True if the frame is on disk. An empty file, as a crash can leave, does not count."""
        path = self.path(frame)
        return path.exists() and path.stat().st_size > 0

    def get(self, frame: str) -> Image.Image:
        """Return a frame from memory if it is recent, or else from disk."""
        return self._recent[frame] if frame in self._recent else self.load(frame)

    def png(self, frame: str) -> bytes:
        """Return a frame's file. Raise HarnessError if it is missing, or is a link out of the run."""
        if not (path := self.path(frame)).is_file():
            raise HarnessError(f"The frame {path} is missing. {_FIX}")
        with open_limited(own_file(self.folder.parent, self.folder.name, path.name)) as file:
            return file.read()

    def load(self, frame: str) -> Image.Image:
        """Read a frame from disk. Raise HarnessError if it is missing or does not match its hash."""
        path = self.path(frame)
        try:
            with Image.open(path, formats=["PNG"]) as stored:
                image = stored.convert("RGB")
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
            raise HarnessError(f"The frame {path} is missing or unreadable. {_FIX}") from None
        if frame_hash(image) != frame:
            raise HarnessError(f"The frame {path} does not hold the picture that its name stands for. {_FIX}")
        return image
