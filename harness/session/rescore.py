"""Scores an old run with today's referee, by replaying it."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from harness.games.scorecard import scorecard
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.runlog.score import Score
from harness.session.replay import Replay


def rescore_run(
    run: Run,
    game: str | None = None,
    rom: str | Path | None = None,
    on_turn: Callable[[int], None] | None = None,
    *,
    patch: Path | None = None,
    gba_core: Path | None = None,
) -> Json:
    """The scorecard. Calls no model and writes nothing."""
    # Whoever asks for a score wants one, even if the run was played without a referee.
    replay = Replay.for_reading(run, rom, gba_core=gba_core, patch=patch, game=game, always_referee=True)
    score = Score()
    with contextlib.closing(replay.loop):
        if replay.game is None:
            card, played = scorecard(run, None, score, replayed=True), run.manifest["game"]
            if played and "source" in played:
                card["warnings"] = [
                    "Its referee is from outside vharness, and is run only if --game names it."
                ]
            return card
        for logged, replayed in replay:
            if logged["type"] == "start":
                score.add(logged)  # what a fork has from its parent
            elif logged["type"] == "turn" and replayed:
                score.add(replayed)
                if on_turn:
                    on_turn(logged["turn"])
    return scorecard(run, replay.game.record(), score, replayed=True)
