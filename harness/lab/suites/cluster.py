"""Plays runs on the workers of a Dask cluster, each of which forks children as the local pool does."""

import logging
from collections.abc import Callable
from typing import Any

from harness.errors import BadInput
from harness.lab.suites.processes import Answer, ForkServer, Preload, pickled

CONNECT_SECONDS = 15
FIRST_WORKER_SECONDS = 60
CHECK_SECONDS = 300
_SERVER = ForkServer()  # on a worker, it serves all threads, and ends when the worker does


class DaskPool:
    """A pool with the methods of LocalPool, on a cluster.

    Dask may repeat a task at any time and never stops one, so a call must do no harm when it is made twice.
    """

    def __init__(self, address: str, limit: int | None, preload: Preload) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise BadInput("--cluster needs Dask. Install the extra: vharness[cluster].") from None
        for name in ("distributed", "distributed.client"):  # faults are reported in a line, not a traceback
            logging.getLogger(name).setLevel(logging.CRITICAL)
        self._limit, self._preload = limit, pickled(preload)
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError):
            raise BadInput(
                f"No Dask scheduler answers at {address}. Give the address that `dask scheduler` printed, "
                "such as tcp://10.0.0.5:8786."
            ) from None
        try:
            self._client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except TimeoutError:
            self.close()
            raise BadInput(f"The cluster has no worker. Start one with `dask worker {address}`.") from None

    def slots(self) -> int:
        """Return how many calls can be made at once. Raise ConnectionError if the scheduler has gone."""
        if self._client.status != "running":
            raise ConnectionError("The scheduler has gone.")
        threads = sum(self._client.nthreads().values())
        return int(min(threads, self._limit or threads))

    def submit(self, function: Callable[..., object], *arguments: object, worker: str | None = None) -> Any:
        """Start `function(*arguments)` on that worker or on any, and return Dask's future of its Answer."""
        call = pickled(function, *arguments)
        return self._client.submit(call_in_child, self._preload, call, workers=worker, pure=False)

    def on_each_machine(self, function: Callable[..., Any], *arguments: object) -> list[Any]:
        """Return what the function returns on each worker. Raise BadInput if it fails on any."""
        calls = {at: self.submit(function, *arguments, worker=at) for at in self._client.nthreads()}
        values = []
        for worker, call in calls.items():
            try:
                answer = call.result(timeout=CHECK_SECONDS)
            except Exception as error:
                raise BadInput(
                    f"The worker {worker} could not check the suite ({type(error).__name__}). It needs a "
                    "free thread, and it and the scheduler need the same vharness as this machine."
                ) from None
            if answer.error:
                raise BadInput(f"On the worker {worker}: {answer.error}")
            values.append(answer.value)
        return values

    def close(self) -> None:
        """Leave the cluster. Runs that are playing see the suite's flag go down, and stop by themselves."""
        self._client.close()


def call_in_child(preload: bytes, call: bytes) -> Answer:
    """Be a Dask task: make a pickled call in a child of this worker, and wait for its answer."""
    return _SERVER.start(preload, call).result()
