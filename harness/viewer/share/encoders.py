"""Writers that take a video one picture at a time, and hold no more than two."""

from contextlib import closing
from pathlib import Path
from typing import Protocol

from PIL import GifImagePlugin, Image, ImageChops

from harness.errors import BadInput, HarnessError

FFMPEG_FAILED = "ffmpeg could not write the video, and says why above. Check that the disk has room."


class Encoder(Protocol):
    rate: int  # pictures a second

    def add(self, picture: Image.Image, ticks: int) -> None: ...

    def finish(self) -> None: ...

    def close(self) -> None:
        """Called last, whether or not it was finished."""


class Gif:
    """Pillow's own `save` gathers every picture first, so this writes its blocks as they come."""

    rate = 20
    LONGEST_DELAY_MS = 600_000

    def __init__(self, path: Path, size: tuple[int, int]) -> None:
        self._file = path.open("wb")
        self._file.writelines(GifImagePlugin.getheader(Image.new("P", size), info={"loop": 0})[0])
        self._shown: Image.Image | None = None
        self._box = (0, 0, *size)
        self._ticks = 0

    def add(self, picture: Image.Image, ticks: int) -> None:
        if self._shown and (changed := ImageChops.difference(self._shown, picture).getbbox()):
            self._write_shown()
            self._box, self._ticks = changed, 0
        self._shown = picture
        self._ticks += ticks

    def finish(self) -> None:
        self._write_shown()
        self._file.write(b";")

    def close(self) -> None:
        self._file.close()

    def _write_shown(self) -> None:
        """Only the part that differs from the picture before, with a palette of its own."""
        assert self._shown
        part = self._shown.crop(self._box)
        colours = part.getcolors(256)
        method = Image.Quantize.MAXCOVERAGE if colours else Image.Quantize.MEDIANCUT
        indexed = part.quantize(len(colours) if colours else 256, method, dither=Image.Dither.NONE)
        delay = min(self._ticks * 1000 // self.rate, self.LONGEST_DELAY_MS)
        blocks = GifImagePlugin.getdata(
            indexed, self._box[:2], duration=delay, disposal=1, include_color_table=True
        )
        self._file.writelines(blocks)
        blocks.clear()  # Pillow keeps the list on a class, which only the cycle collector would free


class Mp4:
    rate = 30

    def __init__(self, path: Path, size: tuple[int, int]) -> None:
        try:
            import imageio_ffmpeg

            imageio_ffmpeg.get_ffmpeg_exe()
        except (ImportError, RuntimeError):
            raise BadInput(
                "An MP4 needs the video extra: install vharness as `vharness[video]`, or add imageio-ffmpeg "
                "to its environment. A GIF needs nothing more."
            ) from None
        self._path, self._read_frames = str(path.absolute()), imageio_ffmpeg.read_frames
        # H.264 in yuv420p is what browsers, phones and chat apps all play.
        self._ffmpeg = imageio_ffmpeg.write_frames(
            self._path,
            size,
            fps=self.rate,
            codec="libx264",
            quality=6,
            macro_block_size=1,
            ffmpeg_log_level="error",
            output_params=["-preset", "veryfast", "-movflags", "+faststart", "-f", "mp4"],
        )
        next(self._ffmpeg)

    def add(self, picture: Image.Image, ticks: int) -> None:
        pixels = picture.tobytes()
        try:
            for _ in range(ticks):
                self._ffmpeg.send(pixels)
        except OSError:
            raise HarnessError(FFMPEG_FAILED) from None

    def finish(self) -> None:
        """imageio ignores ffmpeg's exit status, so this reads back the index, which is written last."""
        self.close()
        try:
            with closing(self._read_frames(self._path)) as written:
                next(written)
        except OSError:
            raise HarnessError(FFMPEG_FAILED) from None

    def close(self) -> None:
        self._ffmpeg.close()
