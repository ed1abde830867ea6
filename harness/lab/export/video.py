"""Films a range of turns as a GIF or an MP4, by replaying them, or from an imported run's screenshots."""

import math
import struct
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import IO, Any, cast

from PIL import GifImagePlugin, Image, ImageChops

from harness.errors import BadInput, HarnessError
from harness.games.labels import Labels
from harness.lab.export.layout import Caption, VideoLayout
from harness.lab.export.scrubber import Scrubber
from harness.runlog.run import Run
from harness.runlog.turns import turns
from harness.session.replay import Replay
from harness.text import one_line

CONSOLE_RATE = 60  # frames a second
# A turn stays up long enough to be read. These times are in seconds at speed 1.
SHORTEST_TURN, LONGEST_READING, CHARACTERS_A_SECOND = 1.0, 8.0, 20
MILESTONE_PAUSE = 2.0
# The last picture stays this many seconds at any speed, so that a looping video has a visible end.
LAST_PAUSE = 1.5
FFMPEG_FAILED = "ffmpeg could not write the video, and says why above. Check that the disk has room."

Screen = Callable[[], Image.Image]


class Gif:
    """A GIF file that is written one picture at a time. Pillow's own `save` would hold them all in memory."""

    rate, usual_scale = 20, 2  # pictures a second, and the enlargement unless one is chosen
    LONGEST_DELAY_MS = 600_000

    def __init__(self, path: Path, size: tuple[int, int]) -> None:
        self._file = path.open("wb")
        self._file.writelines(GifImagePlugin.getheader(Image.new("P", size), info={"loop": 0})[0])
        self._shown: Image.Image | None = None
        self._box = (0, 0, *size)
        self._ticks = 0

    def add(self, picture: Image.Image, ticks: int) -> None:
        """Add a picture that stays up for this many ticks of `rate`."""
        if self._shown and (changed := ImageChops.difference(self._shown, picture).getbbox()):
            self._write_shown()
            self._box, self._ticks = changed, 0
        self._shown = picture
        self._ticks += ticks

    def finish(self) -> None:
        """Write the end of the file."""
        self._write_shown()
        self._file.write(b";")

    def close(self) -> None:
        """Close the file, whether or not it was finished."""
        self._file.close()

    def _write_shown(self) -> None:
        """Write the part of the picture that differs from the one before, with a palette of its own."""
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
    """An MP4 file that ffmpeg writes one picture at a time. It has the same methods as `Gif`.

    Most pictures stay up for many ticks, so each is encoded once, with its time. They go to ffmpeg in IVF,
    the simplest container that has times: a header, and then each picture after its size and its tick.
    """

    rate, usual_scale = 30, 4
    # H.264 in yuv420p is what browsers, phones and chat apps all play.
    OPTIONS = (
        "-v error -y -f ivf -c:v rawvideo -i - -fps_mode vfr -sws_flags neighbor -pix_fmt yuv420p "
        "-colorspace smpte170m -c:v libx264 -preset ultrafast -coder cabac -crf 22 -threads 1 "
        "-movflags +faststart -f mp4"
    )

    def __init__(self, path: Path, size: tuple[int, int]) -> None:
        try:
            from imageio_ffmpeg import get_ffmpeg_exe

            command = [get_ffmpeg_exe(), *self.OPTIONS.split(), path.absolute()]
        except (ImportError, RuntimeError):
            raise BadInput(
                "An MP4 needs the video extra: install vharness as `vharness[video]`, or add imageio-ffmpeg "
                "to its environment. A GIF needs nothing more."
            ) from None
        self._ffmpeg = subprocess.Popen(command, stdin=subprocess.PIPE, pipesize=1 << 20)
        self._shown, self._ticks = b"", 0
        self._send(struct.pack("<4sHH4sHHII8x", b"DKIF", 0, 32, b"RGB\x18", *size, self.rate, 1))

    def add(self, picture: Image.Image, ticks: int) -> None:
        if (pixels := picture.tobytes()) != self._shown:
            self._shown = pixels
            self._send(struct.pack("<IQ", len(pixels), self._ticks), pixels)
        self._ticks += ticks

    def finish(self) -> None:
        # The video ends with the last picture that has a time, so that one is sent again.
        self._send(struct.pack("<IQ", len(self._shown), self._ticks), self._shown)
        self._ffmpeg.communicate()
        if self._ffmpeg.returncode:
            raise HarnessError(FFMPEG_FAILED)

    def close(self) -> None:
        if self._ffmpeg.returncode is None:
            self._ffmpeg.kill()
            self._ffmpeg.communicate()

    def _send(self, *blocks: bytes) -> None:
        try:
            cast(IO[bytes], self._ffmpeg.stdin).writelines(blocks)
        except OSError:
            raise HarnessError(FFMPEG_FAILED) from None


class _Recorder:
    """A clock for the video, which takes a picture whenever it passes a tick of the encoder."""

    def __init__(self, layout: VideoLayout, encoder: Gif | Mp4, speed: float) -> None:
        self._layout, self._encoder, self._speed = layout, encoder, speed
        self._seconds = self._turn_began = 0.0
        self.ticks = 0

    def begin(self, turn: Caption) -> None:
        self._layout.begin(turn)
        self._turn_began = self._seconds

    def press(self, screen: Screen, frames: int, pressing: int) -> None:
        """Film this many console frames of the button at index `pressing`."""
        self.hold(screen, frames / CONSOLE_RATE / self._speed, pressing)

    def end(self, screen: Screen, turn: Caption) -> None:
        """Hold the turn's last screen until its words can have been read."""
        reading = SHORTEST_TURN + len(turn.words or turn.reasoning) / CHARACTERS_A_SECOND
        left = min(reading, LONGEST_READING) / self._speed - (self._seconds - self._turn_began)
        self.hold(screen, max(left, MILESTONE_PAUSE / self._speed if turn.milestones else 0))

    def hold(self, screen: Screen, seconds: float, pressing: int | None = None) -> None:
        self._seconds += seconds
        if (due := math.ceil(self._seconds * self._encoder.rate) - self.ticks) > 0:
            self._encoder.add(self._layout.picture(screen(), pressing), due)
            self.ticks += due


class _Replayed:
    """A source of screens that replays and checks each turn, and so has the moments between screenshots."""

    def __init__(self, run: Run, wanted: range, rom: str | None = None, **moved_files: Any) -> None:
        replay = Replay.for_reading(run, rom, **moved_files)
        self._loop, self.screen, self.close = replay.loop, replay.loop.console.screen, replay.loop.close
        replay.skip_to_checkpoint(before_turn=wanted[0])
        self._events = (logged for logged, _ in replay)

    def play(self, turn: Caption, recorder: _Recorder) -> None:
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
    """A source of screens that shows what the player saw in each turn, or else the last screen known."""

    def __init__(self, run: Run, wanted: range) -> None:
        self._store = run.frames()
        self._frame = next((turn.seen for turn in _captions(run, wanted) if turn.seen), "")
        if not self._frame:
            raise BadInput("These turns were imported without pictures. Export an .html page or a folder.")

    def screen(self) -> Image.Image:
        return self._store.load(self._frame)

    def play(self, turn: Caption, recorder: _Recorder) -> None:
        self._frame = turn.seen or self._frame

    def close(self) -> None:
        pass


def _captions(run: Run, wanted: range) -> Iterator[Caption]:
    labels, place = Labels.of(run), ""
    for turn in takewhile(lambda turn: turn.number <= wanted[-1], turns(run, "prompt", "reply")):
        if not (end := turn.end):
            continue
        if turn.number in wanted:
            said = (reply["text"], reply["reasoning"]) if (reply := turn.reply) else ("", "")
            seen = (turn.picture or end)["frame"]
            cost = end["totals"].get("cost_usd")
            yield Caption(turn.number, *said, end["buttons"], place, labels.milestones(end), cost, seen)
        place = end.get("referee", {}).get("place", "")


def write_video(
    run: Run,
    wanted: range,
    path: Path,
    suffix: str,
    tell: Callable[[str], None],
    speed: float = 2.0,
    scale: int | None = None,
    **moved_files: Any,
) -> float:
    """Write the wanted turns to `path` as a .gif or an .mp4, and return the video's length in seconds.

    `moved_files` may say where the run's `rom`, `patch` and `gba_core` are now. It may also hold `trust`.
    """
    kind = Gif if suffix == ".gif" else Mp4
    game = _Slides(run, wanted) if run.player.imported else _Replayed(run, wanted, **moved_files)
    with closing(game):
        labels = Labels.of(run)
        labels = replace(labels, protocol=one_line(Scrubber(run).arm or labels.protocol))
        layout = VideoLayout(labels, game.screen().size, scale or kind.usual_scale, speed)
        with closing(kind(path, layout.size)) as encoder:
            recorder = _Recorder(layout, encoder, speed)
            for done, turn in enumerate(_captions(run, wanted), 1):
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
