"""Writers that take a video one picture at a time, and hold no more than two."""

import contextlib
import subprocess
import tempfile
from pathlib import Path
from typing import Protocol

from PIL import GifImagePlugin, Image, ImageChops

from harness.errors import BadInput, HarnessError
from harness.text import one_line


class Reel(Protocol):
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
        source = f"-f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {self.rate} -i pipe:0"
        # H.264 in yuv420p is what browsers, phones and chat apps all play.
        encoding = "-c:v libx264 -preset veryfast -crf 20 -pix_fmt yuv420p -movflags +faststart -f mp4"
        command = [_ffmpeg(), "-y", "-v", "error", *source.split(), *encoding.split(), str(path.absolute())]
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=self._complaints)
        assert self._process.stdin
        self._pipe = self._process.stdin

    def add(self, picture: Image.Image, ticks: int) -> None:
        pixels = picture.tobytes()
        try:
            for _ in range(ticks):
                self._pipe.write(pixels)
        except OSError:
            raise self._failure() from None

    def finish(self) -> None:
        self._close_pipe()
        if self._process.wait():
            raise self._failure()

    def close(self) -> None:
        self._process.kill()
        self._close_pipe()
        self._process.wait()
        self._complaints.close()

    def _close_pipe(self) -> None:
        with contextlib.suppress(OSError):
            self._pipe.close()

    def _failure(self) -> HarnessError:
        self._process.wait()
        self._complaints.seek(0)
        said = one_line(self._complaints.read().decode(errors="replace"), 400)
        return HarnessError(f"ffmpeg could not write the video: {said or 'it gave no reason'}")


def _ffmpeg() -> str:
    try:
        import imageio_ffmpeg

        return str(imageio_ffmpeg.get_ffmpeg_exe())
    except (ImportError, RuntimeError):
        raise BadInput(
            "An MP4 needs the video extra: install vharness as `vharness[video]`, or add imageio-ffmpeg "
            "to its environment. A GIF needs nothing more."
        ) from None
