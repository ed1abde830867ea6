"""Films a range of turns: replayed in the emulator, or for an imported run from its screenshots."""

import contextlib
import math
from collections.abc import Callable
from pathlib import Path

from PIL.Image import Image

from harness.errors import BadInput
from harness.runlog.run import Run
from harness.session.replay import Replay
from harness.viewer.labels import Labels
from harness.viewer.share.encoders import Encoder
from harness.viewer.share.layout import Layout
from harness.viewer.share.turns import Turn, read_turns

CONSOLE_RATE = 60
# A turn lasts long enough to read, in seconds at speed 1.
SHORTEST_TURN, LONGEST_READING, CHARACTERS_A_SECOND = 1.0, 8.0, 20
MILESTONE_PAUSE = 2.0
# In seconds at any speed, so that a loop has a visible end.
LAST_PAUSE = 1.5
Screen = Callable[[], Image]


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

    def screen(self) -> Image:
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
