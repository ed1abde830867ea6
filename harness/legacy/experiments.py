"""The suite's and the swarm's released names whose arguments or methods are now spelled otherwise."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from harness.errors import Stop
from harness.experiments.planning.job import Job
from harness.experiments.running import play, pools
from harness.experiments.running.shared_state import SharedState
from harness.experiments.swarm.segment import Segment
from harness.experiments.swarm.worker import play_segment
from harness.session.playing import Session


class Board(SharedState):
    call_stop = SharedState.request_stop

    def is_on(self, sitting: str) -> bool:
        return self.is_active(sitting)


class Overseer(play.RunMonitor):
    def __init__(self, job: Job, sitting: str, session: Session) -> None:
        super().__init__(job, sitting, session)
        self.judge = self.failures


class Pool(Protocol):
    def slots(self) -> int: ...
    def check(self, jobs: Sequence[Job]) -> list[str]: ...
    def require_storage(self, out: Path, sitting: str) -> None: ...
    def submit(self, job: Job, sitting: str) -> pools.Task: ...
    def close(self) -> None: ...


class LocalPool(pools.LocalPool):
    def require_storage(self, out: Path, sitting: str) -> None:
        super().require_storage(out, sitting)

    def submit(self, job: Job, sitting: str) -> pools.Task:
        return super().submit(job, sitting)


class DaskPool(pools.DaskPool):
    def require_storage(self, out: Path, sitting: str) -> None:
        super().require_storage(out, sitting)

    def submit(self, job: Job, sitting: str) -> pools.Task:
        return super().submit(job, sitting)


def play_job(job: Job, sitting: str, make_webhook: play.MakeWebhook) -> None:
    play.play_job(job, sitting, make_webhook)


def shares_storage(out: str, sitting: str) -> bool:
    return pools.shares_storage(out, sitting)


def play_shift(orders: Segment, orphaned: threading.Event) -> Stop:
    return play_segment(orders, orphaned)
