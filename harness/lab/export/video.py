"""Films a range of turns: replayed in the emulator, or for an imported run from its screenshots."""

import contextlib
import math
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Protocol

from PIL import GifImagePlugin, Image, ImageChops

from harness.errors import BadInput, HarnessError
from harness.games.labels import Labels
from harness.lab.export.layout import Layout, Turn, read_turns
from harness.runlog.run import Run
from harness.session.replay import Replay

# Writers that take a video one picture at a time, and hold no more than two.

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


CONSOLE_RATE = 60
# A turn lasts long enough to read, in seconds at speed 1.
SHORTEST_TURN, LONGEST_READING, CHARACTERS_A_SECOND = 1.0, 8.0, 20
MILESTONE_PAUSE = 2.0
# In seconds at any speed, so that a loop has a visible end.
LAST_PAUSE = 1.5
Screen = Callable[[], Image.Image]


class _Recorder:
    """Keeps the film's clock, and takes a picture whenever that passes a tick of the encoder."""

    def __init__(self, layout: Layout, encoder: Encoder, speed: float) -> None:
        self._layout, self._encoder, self._speed = layout, encoder, speed
        self._seconds = self._turn_began = 0.0
        self.ticks = 0

    def begin(self, turn: Turn) -> None:
        self._layout.begin(turn)
        self._turn_began = self._seconds

    def press(self, screen: Screen, frames: int, pressing: int) -> None:
        self.hold(screen, frames / CONSOLE_RATE / self._speed, pressing)

    def end(self, screen: Screen, turn: Turn) -> None:
        reading = min(
            SHORTEST_TURN + len(turn.words or turn.reasoning) / CHARACTERS_A_SECOND, LONGEST_READING
        )
        left = reading / self._speed - (self._seconds - self._turn_began)
        self.hold(screen, max(left, MILESTONE_PAUSE / self._speed if turn.milestones else 0))

    def hold(self, screen: Screen, seconds: float, pressing: int | None = None) -> None:
        self._seconds += seconds
        if (due := math.ceil(self._seconds * self._encoder.rate) - self.ticks) > 0:
            self._encoder.add(self._layout.picture(screen(), pressing), due)
            self.ticks += due


class _Replayed:
    """Shows the moments between the logged screenshots too. Each turn is checked against the log."""

    def __init__(self, replay: Replay, wanted: range) -> None:
        self._loop, self.screen, self.close = replay.loop, replay.loop.console.screen, replay.loop.close
        replay.skip_to_checkpoint(before_turn=wanted[0])
        self._events = (logged for logged, _ in replay)

    def play(self, turn: Turn, recorder: _Recorder) -> None:
        self._play_to("reply", turn.number)
        loop, frames = self._loop, self._loop.pad.frames

        def look() -> None:
            nonlocal frames
            recorder.press(self.screen, loop.pad.frames - frames, len(loop.state.pressed) - 1)
            frames = loop.pad.frames

        loop.on_look = look
        self._play_to("turn", turn.number)
        loop.on_look = None

    def _play_to(self, kind: str, number: int) -> None:
        next(event for event in self._events if event["type"] == kind and event["turn"] == number)


class _Slides:
    """Shows the screen that the player saw in each turn, or the one before where that is missing."""

    def __init__(self, run: Run, wanted: range) -> None:
        self._store = run.frames()
        self._frame = next((turn.seen for turn in read_turns(run, wanted) if turn.seen), "")
        if not self._frame:
            raise BadInput("These turns were imported without pictures. Export an .html page or a folder.")

    def screen(self) -> Image.Image:
        return self._store.load(self._frame)

    def play(self, turn: Turn, recorder: _Recorder) -> None:
        self._frame = turn.seen or self._frame

    def close(self) -> None:
        pass


def write_video(
    run: Run,
    wanted: range,
    open_encoder: Callable[[Path, tuple[int, int]], Encoder],
    path: Path,
    *,
    rom: str | None,
    speed: float,
    scale: int,
    tell: Callable[[str], None],
    gba_core: Path | None,
    patch: Path | None,
) -> float:
    """Returns its length in seconds."""
    game = (
        _Slides(run, wanted)
        if run.player.imported
        else _Replayed(Replay.for_reading(run, rom, gba_core=gba_core, patch=patch), wanted)
    )
    with contextlib.closing(game):
        layout = Layout(Labels.of(run.manifest), game.screen().size, scale, speed)
        with contextlib.closing(open_encoder(path, layout.size)) as encoder:
            recorder = _Recorder(layout, encoder, speed)
            for done, turn in enumerate(read_turns(run, wanted), 1):
                recorder.begin(turn)
                game.play(turn, recorder)
                recorder.end(game.screen, turn)
                if done % 20 == 0:
                    tell(f"Filmed {done:,} of {len(wanted):,} turns.")
            recorder.hold(game.screen, LAST_PAUSE)
            encoder.finish()
    if missing := "".join(sorted(layout.missing_characters)):
        tell(
            f"Warning: no font on this system has {missing[:12]}{'…' * (len(missing) > 12)}, so boxes stand "
            "in their place. For Chinese, Japanese or Korean, install Noto Sans CJK and export again."
        )
    return recorder.ticks / encoder.rate
