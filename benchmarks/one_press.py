"""Times a turn of one press through the command line, beside its floor and any other install that is named.

The floor is the bare emulator, drawing only the frames that vharness looks at, plus one plain POST of each
request's bytes. The same with a bare litellm call for the POST is the least that a turn through litellm
can take. The server's own time is left out on every side.
"""

import argparse
import random
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import bare
from benchmarks.verifying import seconds
from benchmarks.workload import MODEL, VHARNESS, Player, Turns, serving, single_presses
from harness.runlog.run import Run

TURNS, REPEATS = 300, 5
# A wanderer who reads on through any dialogue, for a game that has no solver.
WANDERING = ("a", "a", "a", "start", "b", "up", "down", "left", "right")


def turn_seconds(tool: str, rom: str, turns: Turns, out: Path) -> tuple[float, list[dict[str, Any]]]:
    """Play the turns, and return the time that one took and the requests that were sent."""
    player, arrivals = Player(turns), []

    def answer(seen: Any) -> Any:
        arrivals.append(time.perf_counter() - served.seconds)
        return player(seen)

    with serving(answer, keep=True) as served:
        seconds(tool, "run", "--model", MODEL, "--rom", rom, f"--max-turns={len(turns)}", "--out", out)
    # The first reply is left out, since litellm imports more of itself to read it.
    return (arrivals[-1] - arrivals[1]) / (len(turns) - 2), [seen.body for seen in served.server.requests]


def floor_seconds(run: Run, turns: Turns, bodies: list[dict[str, Any]]) -> list[float]:
    """Return the time a turn that the bare emulator takes with a plain POST, and with a bare litellm call."""
    with serving(Player(turns)) as served:
        post = bare.post_seconds(f"{served.server.url}/chat/completions", bodies) - served.seconds
    with serving(Player(turns)) as served:
        litellm = bare.litellm_seconds(MODEL, bodies) - served.seconds
    emulator = bare.emulator_seconds(*bare.steps_of(run))
    return [(emulator + sending) / len(turns) for sending in (post, litellm)]


def main(scratch: Path, rom: str, tools: list[str]) -> None:
    wandered = [[button] for button in random.Random(0).choices(WANDERING, k=TURNS)]
    turns = single_presses()[:TURNS] if rom == "errand" else wandered
    rounds = []
    for i in range(REPEATS):
        played = [turn_seconds(tool, rom, turns, scratch / f"{i}-{j}") for j, tool in enumerate(tools)]
        floors = floor_seconds(Run(scratch / f"{i}-0"), turns, played[0][1])
        rounds.append([*floors, *(taken for taken, _ in played)])
    floor, *taken = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
    screens = len({event["frame"] for event in Run(scratch / "0-0").events("turn")})
    print(f"{TURNS} turns showed {screens} different screens. The floor is {floor:.1f} ms a turn.")
    for tool, ms in zip(["The bare emulator and litellm", *tools], taken, strict=True):
        print(f"{tool}: {ms:.1f} ms a turn, {ms / floor:.2f} times the floor")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rom", default="errand", help="a Game Boy game; the default is Errand")
    parser.add_argument("other", nargs="*", help="another install's vharness command")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        main(Path(folder), arguments.rom, [VHARNESS, *arguments.other])
