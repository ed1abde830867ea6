"""Replays a range of turns in the emulator, and films the moments between the logged screenshots too."""

import contextlib
import math
from collections.abc import Callable
from pathlib import Path

from harness.runlog.run import Run
from harness.session.game_loop import GameLoop
from harness.session.replay import Replay
from harness.viewer.share.encoders import Encoder
from harness.viewer.share.labels import Labels
from harness.viewer.share.layout import Layout
from harness.viewer.share.turns import Turn, read_turns

CONSOLE_RATE = 60
# A turn lasts long enough to read, in seconds at speed 1.
SHORTEST_TURN, LONGEST_READING, CHARACTERS_A_SECOND = 1.0, 8.0, 20
MILESTONE_PAUSE = 2.0
# In seconds at any speed, so that a loop has a visible end.
LAST_PAUSE = 1.5


class _Recorder:
    """Keeps the film's clock, and takes a picture whenever that passes a tick of the encoder."""

    def __init__(self, loop: GameLoop, layout: Layout, encoder: Encoder, speed: float) -> None:
        self._loop, self._layout, self._encoder, self._speed = loop, layout, encoder, speed
        self._frames = 0
        self._seconds = self._turn_began = 0.0
        self.ticks = 0

    def begin(self, turn: Turn) -> None:
        self._layout.begin(turn)
        self._frames, self._turn_began = self._loop.pad.frames, self._seconds
        self._loop.on_look = self._look

    def end(self, turn: Turn) -> None:
        self._loop.on_look = None
        reading = min(
            SHORTEST_TURN + len(turn.words or turn.reasoning) / CHARACTERS_A_SECOND, LONGEST_READING
        )
        left = reading / self._speed - (self._seconds - self._turn_began)
        self.hold(max(left, MILESTONE_PAUSE / self._speed if turn.milestones else 0))

    def hold(self, seconds: float, pressing: int | None = None) -> None:
        self._seconds += seconds
        if (due := math.ceil(self._seconds * self._encoder.rate) - self.ticks) > 0:
            self._encoder.add(self._layout.picture(self._loop.console.screen(), pressing), due)
            self.ticks += due

    def _look(self) -> None:
        passed, self._frames = self._loop.pad.frames - self._frames, self._loop.pad.frames
        self.hold(passed / CONSOLE_RATE / self._speed, len(self._loop.state.pressed) - 1)


def write_video(
    run: Run,
    wanted: range,
    open_reel: Callable[[Path, tuple[int, int]], Encoder],
    path: Path,
    *,
    rom: str | None,
    speed: float,
    scale: int,
    tell: Callable[[str], None],
) -> float:
    """Returns its length in seconds. Each replayed turn is checked against the log."""
    replay = Replay(run, run.config(), rom)
    with contextlib.closing(replay.loop) as loop:
        layout = Layout(Labels.of(run.manifest), loop.console.screen().size, scale, speed)
        with contextlib.closing(open_reel(path, layout.size)) as encoder:
            recorder = _Recorder(loop, layout, encoder, speed)
            replay.skip_to_checkpoint(before_turn=wanted[0])
            events = (logged for logged, _ in replay)

            def play_to(kind: str, number: int) -> None:
                next(event for event in events if event["type"] == kind and event["turn"] == number)

            for done, turn in enumerate(read_turns(run, wanted), 1):
                play_to("reply", turn.number)
                recorder.begin(turn)
                play_to("turn", turn.number)
                recorder.end(turn)
                if done % 20 == 0:
                    tell(f"Filmed {done:,} of {len(wanted):,} turns.")
            recorder.hold(LAST_PAUSE)
            encoder.finish()
    if missing := "".join(sorted(layout.missing_characters)):
        tell(
            f"Warning: no font on this system has {missing[:12]}{'…' * (len(missing) > 12)}, so boxes stand "
            "in their place. For Chinese, Japanese or Korean, install Noto Sans CJK and export again."
        )
    return recorder.ticks / encoder.rate
