"""The swarm's common map. It enters a run only in a handoff, which is logged, so the run still verifies."""

import contextlib
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from harness.backends.base import Backend
from harness.loop import Reply, Request
from harness.runlog.files import write_whole
from harness.yardsticks.explorer.atlas import Atlas
from harness.yardsticks.explorer.player import memory_in


class Sharing:
    def __init__(self, explorer: Backend, shared_map: Path) -> None:
        self._explorer, self._path = explorer, shared_map
        self._lock = FileLock(shared_map.with_name(f".{shared_map.name}.lock"))

    def reply(self, request: Request) -> Reply:
        reply = self._explorer.reply(request)
        if request.purpose != "handoff":
            return reply
        memory = memory_in(reply.text)
        with self._lock:
            # If it is missing or damaged, each explorer puts back all that it knows.
            with contextlib.suppress(FileNotFoundError, ValueError):
                memory.hear_of(Atlas.model_validate_json(self._path.read_bytes()))
            write_whole(self._path, memory.atlas.model_dump_json().encode())
        return replace(reply, text=memory.model_dump_json())
