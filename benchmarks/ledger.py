"""Checks that Ledger's recall measures memory and judgement: prints the tables in docs/ledger.md.

The scribes are simulated, and the first `--played` seeds are also played through the ordinary loop and
emulator, which must give the same recall. It takes about a minute.
"""

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import log2
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import harness
from harness.games.ledger import FIRST, SECOND
from harness.games.ledger.adapter import Game
from harness.games.ledger.reference import (
    Habits,
    Keeper,
    Notice,
    keeper_for,
    simulated_answers,
    simulated_recall,
)
from harness.loop import Rules
from harness.protocols import load_protocol
from tests.games.ledger.guesses import RULES, recall_by_rule

RULE_SEEDS = 200
# The information in a ship, over the most that a token can carry. A ship is five of 900 numbers and one of
# 55 ** 2 names, less the 7 bits that sorting a notebook saves. o200k_base has about 200,000 tokens.
TIGHTEST_TOKENS = (5 * log2(900) + 2 * log2(55) - 7) / log2(200_000)
# A ship's name and five remainders by 97, in the 90,000 or so tokens that can follow one another freely.
REMAINDERS_TOKENS = (5 * log2(97) + 2 * log2(55) - 7) / log2(90_000)


@dataclass(frozen=True)
class _Unrevising(Keeper):
    """A choosy keeper who ignores the pages that change marks."""

    def updated(self, lines: list[str], notice: Notice) -> list[str]:
        return super().updated(lines, notice if notice.values else replace(notice, marks={}))


def checksum_recall(game: Game, keeper: Keeper, rules: Rules, checksum: Callable[[str], int]) -> float:
    """Return the expected recall of a keeper who keeps each crate's checksum, and guesses among matches."""
    credits = []
    for question, known in simulated_answers(game, keeper, rules):
        options, matches = question.options, 1
        if question.fact.crate:
            matches = sum(checksum(option) == checksum(question.truth) for option in options)
        credits.append((len(options) / matches - 1) / (len(options) - 1) if known else 0)
    return fmean(credits)


def played_recall(game: Game, choosy: bool) -> float:
    """Return the recall of the scribe when it really plays the game under bounded-v2."""
    with tempfile.TemporaryDirectory() as scratch:
        settings: dict[str, Any] = {
            "rom": game.edition.name,
            "seed": game.seed,
            "protocol": "bounded-v2",
            "max_turns": 450,
        }
        run = harness.run(model="scribe", params={"choosy": choosy}, out=Path(scratch, "run"), **settings)
        return float(harness.score(run.folder)["recall"]["recall"])


def print_row(player: str, setting: str, recalls: list[float]) -> None:
    print(f"| {player} | {setting} | {100 * fmean(recalls):.0f} | {100 * stdev(recalls):.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--played", type=int, default=1)
    options = parser.parse_args()
    rules, choosy = load_protocol("bounded-v2").rules, Habits(choosy=True)
    scribe = partial(keeper_for, SECOND, rules=rules)
    keepers = {
        "scribe, oldest first": scribe(Habits()),
        "choosy scribe": scribe(choosy),
        "choosy, ignoring changes of mark": _Unrevising(SECOND, choosy, scribe(choosy).size_of),
        "choosy, copying the screen's 14 tokens a ship": Keeper(SECOND, choosy, lambda line: 14),
        "choosy, in the tightest lossless code": Keeper(SECOND, choosy, lambda line: TIGHTEST_TOKENS),
    }

    print("| Player | Setting | Recall | SD |\n| --- | --- | --- | --- |")
    games = [Game(SECOND, seed, SECOND.default_load) for seed in range(options.seeds)]
    by_game = [[simulated_recall(game, keeper, rules) for keeper in keepers.values()] for game in games]
    for name, recalls in zip(keepers, zip(*by_game, strict=True), strict=True):
        print_row(name, "bounded-v2", list(recalls))
    count = scribe(choosy).size_of
    checksums: dict[str, tuple[Callable[[str], float], Callable[[str], int]]] = {
        "digit sums": (lambda line: count(f"{line[:4]}12345"), lambda crate: sum(map(int, crate)) % 10),
        "remainders by 97": (lambda line: REMAINDERS_TOKENS, lambda crate: int(crate) % 97),
    }
    for name, (size_of, checksum) in checksums.items():
        lossy = [checksum_recall(game, Keeper(SECOND, choosy, size_of), rules, checksum) for game in games]
        print_row(f"choosy, keeping only {name}", "bounded-v2", lossy)
    for edition, protocol in [
        *((SECOND, name) for name in ("notes-only-v2", "handoff-only-v2", "no-memory-v1")),
        *((FIRST, name) for name in ("bounded-v1", "bounded-v2", "handoff-only-v1")),
    ]:
        other = load_protocol(protocol).rules
        keeper = keeper_for(edition, choosy, other)
        seeds = (Game(edition, seed, edition.default_load) for seed in range(options.seeds))
        recalls_here = [simulated_recall(game, keeper, other) for game in seeds]
        print_row("choosy scribe", f"{edition.name}, {protocol}", recalls_here)
    schedules = [Game(SECOND, seed, SECOND.default_load).schedule for seed in range(RULE_SEEDS)]
    for name, rule in RULES.items():
        print_row(name, f"{RULE_SEEDS} seeds", [recall_by_rule(rule, schedule) for schedule in schedules])
    for game, simulated in zip(games[: options.played], by_game, strict=False):
        played = [played_recall(game, is_choosy) for is_choosy in (False, True)]
        print(f"Seed {game.seed}: played {played}, simulated {simulated[:2]}")
        if played != simulated[:2]:
            raise SystemExit("The simulation differs from play.")


if __name__ == "__main__":
    main()
