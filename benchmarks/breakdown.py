"""Measures where a turn's time goes when it holds one press, and so the emulator does least."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.overhead import SINGLE_PRESS_TURNS
from benchmarks.workload import MODEL, Figure, Player, serving, single_presses
from harness.backends.hosted import messages
from harness.backends.hosted.endpoint import load_litellm
from harness.config import Config
from harness.consoles.gameboy import GameBoy
from harness.games.referee import Referee
from harness.runlog import frames
from harness.session import game_loop
from harness.session.start import new_run


def figures(folder: Path) -> Iterator[Figure]:
    """Yield the time that each part of a turn takes, the longest first."""
    parts = {
        "litellm": (load_litellm(), "completion"),
        "the emulator": (GameBoy, "run"),
        "forcing the reply and the frame to disk": (os, "fsync"),
        "encoding the picture that is sent": (messages, "encode_png"),
        "encoding the frame that is stored": (frames, "encode_png"),
        "the referee": (Referee, "look"),
        "checkpoints": (game_loop.GameLoop, "checkpoint"),
        "hashing the request": (game_loop, "request_hash"),
    }
    spent: Counter[str] = Counter()

    def timed(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*arguments: Any, **options: Any) -> Any:
            started = time.perf_counter_ns()
            result = function(*arguments, **options)
            spent[name] += time.perf_counter_ns() - started
            return result

        return wrapper

    for turns in (2, SINGLE_PRESS_TURNS):  # the first round pays for litellm's late imports
        with ExitStack() as stack:
            served = stack.enter_context(serving(Player(single_presses())))
            config = Config(model=MODEL, max_turns=turns)
            session = stack.enter_context(new_run(config, out=folder / f"breakdown-{turns}"))
            for name, (owner, attribute) in parts.items():
                stack.enter_context(patch.object(owner, attribute, timed(name, getattr(owner, attribute))))
            spent.clear()
            timed("the rest", session.play)()
    spent["the rest"] -= sum(spent[name] for name in parts)
    spent["litellm"] -= round(served.seconds * 1e9)
    for name, nanoseconds in spent.most_common():
        yield Figure(f"One press a turn: {name}", f"{nanoseconds / turns / 1e6:.1f} ms", "", "none", None)
