"""Presses buttons at random: the floor that any player should beat."""

import hashlib
import json

from harness.backends.base import Backend, Setup
from harness.loop import Reply, Request

PRESSES_A_TURN = 5


class RandomPlayer:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._buttons = [button for button in setup.buttons if button != "wait"]

    def reply(self, request: Request) -> Reply:
        if request.purpose == "handoff":
            return Reply(text="I pressed buttons at random.", receipt={"cost_usd": 0.0})
        turn = self._setup.turns_before + request.turn
        # A function of seed and turn, so a resumed run goes on as an unbroken one would.
        dice = hashlib.sha256(f"{self._setup.config.seed}:{turn}".encode()).digest()
        rolls = [int.from_bytes(dice[4 * i : 4 * i + 4]) for i in range(PRESSES_A_TURN)]
        arguments = json.dumps({"buttons": [self._buttons[roll % len(self._buttons)] for roll in rolls]})
        return Reply(
            calls=[{"id": f"call_{turn}", "name": "press_buttons", "arguments": arguments}],
            receipt={"cost_usd": 0.0},
        )


def make(setup: Setup) -> Backend:
    return RandomPlayer(setup)
