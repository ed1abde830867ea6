"""Scores an old run with today's referee, by replaying it."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from harness.games.catalogue import identify
from harness.games.scorecard import Json, scorecard
from harness.runlog.run import Run
from harness.runlog.summary import Score
from harness.session.replay import Replay


def rescore_run(
    run: Run,
    game: str | None = None,
    rom: str | Path | None = None,
    on_turn: Callable[[int], None] | None = None,
) -> Json:
    """The scorecard. Calls no model and writes nothing."""
    config = run.config()
    # Whoever asks for a score wants one, even if the run was played without a referee.
    name = game or (None if config["game"] == "none" else config["game"])
    replay, score = Replay(run, config | {"game": name}, rom), Score()
    with contextlib.closing(replay.loop) as loop:
        known = identify(loop.cartridge, name)
        if known is None:
            return scorecard(run, None, score, replayed=True)
        for logged, replayed in replay:
            if logged["type"] == "start":
                score.add(logged)  # what a fork has from its parent
            elif logged["type"] == "turn" and replayed:
                score.add(replayed)
                if on_turn:
                    on_turn(logged["turn"])
    about = {"name": known.adapter.name, "ladder": known.adapter.ladder, "verified": known.verified}
    return scorecard(run, about, score, replayed=True)
