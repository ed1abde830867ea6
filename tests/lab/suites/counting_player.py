"""A plug-in that needs a key, bills $1 a call, writes down every request, and holds turn 4 until told."""

import os
import time
from dataclasses import replace
from pathlib import Path

from harness.backends.simple import RandomPlayer
from harness.errors import BadInput


class Player(RandomPlayer):
    def __init__(self, setup):
        super().__init__(setup)
        self.seed = setup.config.seed
        if "WORKER_KEY" not in os.environ:
            raise BadInput("WORKER_KEY is not set.")

    def reply(self, request):
        with Path("asked").open("a") as asked:
            asked.write(f"{self.seed} {request.purpose} {request.turn}\n")
        if (request.purpose, request.turn) == ("turn", 4):
            Path(f"held-{self.seed}").write_text(f"{os.getpid()} {os.getppid()}")
            while not Path("go-on").exists():
                time.sleep(0.05)
        return replace(super().reply(request), receipt={"cost_usd": 1.0})
