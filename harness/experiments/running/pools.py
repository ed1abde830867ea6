"""Where runs are played: on this machine, or on the workers of a Dask cluster."""

import json
import logging
import os
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

from harness.errors import BadInput
from harness.experiments.planning.job import Job
from harness.experiments.running.child import ask_child, signal_children
from harness.experiments.running.play import check_jobs
from harness.experiments.running.shared_state import SharedState
from harness.runlog.records import Json

CONNECT_SECONDS = 15
FIRST_WORKER_SECONDS = 60
CHECK_SECONDS = 300


class Task(Protocol):
    def done(self) -> bool: ...
    def result(self) -> Json: ...


class Pool(Protocol):
    def slots(self) -> int: ...
    def check(self, jobs: Sequence[Job]) -> list[str]: ...
    def require_storage(self, out: Path, launch: str) -> None: ...
    def submit(self, job: Job, launch: str) -> Task: ...
    def close(self) -> None:
        """Does not wait for a call in flight."""


def default_jobs(jobs: Sequence[Job]) -> int:
    """A hosted run mostly waits, and a scripted one needs a core."""
    return 6 if any(job.provider for job in jobs) else min(os.cpu_count() or 1, 8)


def _request(jobs: Sequence[Job], launch: str | None) -> str:
    return json.dumps({"jobs": [job.model_dump(mode="json") for job in jobs], "launch": launch})


class LocalPool:
    def __init__(self, entry: str, size: int) -> None:
        self._entry, self._size = entry, size
        self._threads = ThreadPoolExecutor(size)

    def slots(self) -> int:
        return self._size

    def check(self, jobs: Sequence[Job]) -> list[str]:
        return check_jobs(jobs)

    def require_storage(self, out: Path, launch: str) -> None:
        if not SharedState(out).is_active(launch):
            raise BadInput(f"File locks do not work in {out}. Choose another --out.")

    def submit(self, job: Job, launch: str) -> Task:
        return self._threads.submit(ask_child, self._entry, _request([job], launch))

    def close(self) -> None:
        signal_children()
        signal_children()
        self._threads.shutdown()


class DaskPool:
    """Dask may run a task again at any time and never stops one, so a task is only "start or resume"."""

    def __init__(self, entry: str, address: str, limit: int | None) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise BadInput("--cluster needs Dask. Install the extra: vharness[cluster].") from None
        for name in ("distributed", "distributed.client"):  # faults are reported in a line, not a traceback
            logging.getLogger(name).setLevel(logging.CRITICAL)
        self._entry, self._limit = entry, limit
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
        if self._client.status != "running":
            raise ConnectionError("The scheduler has gone.")
        threads = sum(self._client.nthreads().values())
        return int(min(threads, self._limit or threads))

    def check(self, jobs: Sequence[Job]) -> list[str]:
        warnings: list[str] = []
        for worker, answer in self._on_every_worker(ask_child, self._entry, _request(jobs, None)).items():
            if "error" in answer:
                raise BadInput(f"On the worker {worker}: {answer['error']}")
            warnings += answer["warnings"]
        return list(dict.fromkeys(warnings))

    def require_storage(self, out: Path, launch: str) -> None:
        for worker, shares in self._on_every_worker(shares_storage, str(out), launch).items():
            if not shares:
                raise BadInput(
                    f"The worker {worker} does not share {out} with this machine. Choose an --out that "
                    "every worker can write at the same path, on a file system whose locks they share."
                )

    def submit(self, job: Job, launch: str) -> Task:
        key = f"vharness-{job.name}-{uuid.uuid4().hex[:8]}"
        task: Task = self._client.submit(ask_child, self._entry, _request([job], launch), key=key)
        return task

    def close(self) -> None:
        self._client.close()

    def _on_every_worker(self, function: Any, *arguments: str) -> dict[str, Any]:
        submit, answers = self._client.submit, {}
        tasks = {at: submit(function, *arguments, workers=[at], pure=False) for at in self._client.nthreads()}
        for worker, task in tasks.items():
            try:
                answers[worker] = task.result(timeout=CHECK_SECONDS)
            except Exception as error:
                raise BadInput(
                    f"The worker {worker} could not check the suite ({type(error).__name__}). It needs a "
                    "free thread, and it and the scheduler need the same vharness as this machine."
                ) from None
        return answers


def shares_storage(out: str, launch: str) -> bool:
    shared = SharedState(Path(out))
    return shared.is_active(launch) and os.access(shared.folder, os.W_OK)
