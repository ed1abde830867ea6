"""Provides what the benchmarks play: the solver's presses, from an instant server that bills as Kimi does."""

import json
import os
import random
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from harness.config import Config
from harness.runlog.run import Run
from harness.session.start import new_run
from tests.servers import Say, Server, notes, press

VHARNESS = str(Path(sys.executable).with_name("vharness"))
MODEL = "moonshot/kimi-k3"
OUTPUT_TOKENS = 200
NOTES_CHARACTERS = 2000
REWRITE_EVERY = 29
WORDS = "the door north leads to a long road where I met someone who said that it was shut".split()  # noqa: SIM905
Turns = list[list[str]]


@dataclass(frozen=True)
class Figure:
    """A row of the table. `holds` is None where there is no target."""

    name: str
    measured: str
    baseline: str
    target: str
    holds: bool | None


def ratio(name: str, measured: float, baseline: float, unit: str, at_most: float | None) -> Figure:
    """Return a figure whose target is at most so many times its baseline."""
    times = measured / baseline
    shown = f"{measured:,.1f} {unit}, {times:.2f} times"
    target, holds = (f"{at_most} times", times <= at_most) if at_most else ("none", None)
    return Figure(name, shown, f"{baseline:,.1f} {unit}", target, holds)


@cache
def solver_turns() -> Turns:
    """Return the solver's presses on seed 0, turn by turn. They stop before the badge, which ends a run."""
    with TemporaryDirectory() as folder:
        with new_run(Config(goal="password_given"), out=Path(folder)) as session:
            session.play()
        return [event["buttons"] for event in Run(Path(folder)).events("turn")]


def single_presses() -> Turns:
    """Return the same presses, one a turn, where the harness's share of the time is greatest."""
    return [[button] for turn in solver_turns() for button in turn]


def prose(seed: int, characters: int) -> str:
    """Return seeded filler text of this length."""
    return " ".join(random.Random(seed).choices(WORDS, k=characters))[:characters]


class Player:
    """A server script that plays `turns` over and over. The server counts four characters as a token."""

    def __init__(self, turns: Turns) -> None:
        self._turns, self.played = turns, 0

    def __call__(self, seen: Any) -> Any:
        if seen.is_handoff:
            return Say(prose(self.played, 4 * OUTPUT_TOKENS))
        calls = [press(*self._turns[self.played % len(self._turns)])]
        reasoning = prose(self.played, 4 * (OUTPUT_TOKENS - 4) - len(calls[0].name + calls[0].arguments))
        if self.played % REWRITE_EVERY == 0:
            calls.append(notes(prose(-self.played, NOTES_CHARACTERS)))
        self.played += 1
        return Say(calls=calls, reasoning=reasoning)


@dataclass
class Served:
    """A running server, and the time that has been spent inside it."""

    server: Any
    seconds: float = 0.0  # spent inside the server, which a figure leaves out on both sides


@contextmanager
def serving(script: Any, *, keep: bool = False) -> Iterator[Served]:
    """Serve `script` as Kimi on loopback, and exit afterwards if the server refused any request."""
    with Server("moonshot", script, keep=keep) as server:
        os.environ.update(server.env)
        served, respond = Served(server), server.respond

        def timed(*request: Any) -> Any:
            started = time.perf_counter()
            answer = respond(*request)
            served.seconds += time.perf_counter() - started
            return answer

        server.respond = timed
        yield served
    if server.refusals:
        raise SystemExit(f"The server refused a request: {json.dumps(server.refusals[0])}")
