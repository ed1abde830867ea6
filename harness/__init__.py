"""vharness from Python. docs/python.md describes these names; any other is internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harness.api import (
        Run,
        check,
        fork,
        import_runs,
        memory,
        open_run,
        report,
        resume,
        run,
        score,
        suite,
        table,
        verify,
        whatif,
    )
    from harness.backends.base import Backend, Setup
    from harness.consoles.base import Memory
    from harness.errors import BadInput, HarnessError, Stop
    from harness.games.reading import Adapter, Member, Reading
    from harness.loop import Reply, Request
    from harness.runlog.records import Event, Manifest, Receipt

__all__ = [
    "Adapter",
    "Backend",
    "BadInput",
    "Event",
    "HarnessError",
    "Manifest",
    "Member",
    "Memory",
    "Reading",
    "Receipt",
    "Reply",
    "Request",
    "Run",
    "Setup",
    "Stop",
    "check",
    "fork",
    "import_runs",
    "memory",
    "open_run",
    "report",
    "resume",
    "run",
    "score",
    "suite",
    "table",
    "verify",
    "whatif",
]

# Each is imported at its first use, so that reading a run loads no emulator.
_HOMES = {
    "api": (
        "Run",
        "check",
        "fork",
        "import_runs",
        "memory",
        "open_run",
        "report",
        "resume",
        "run",
        "score",
        "suite",
        "table",
        "verify",
        "whatif",
    ),
    "backends.base": ("Backend", "Setup"),
    "consoles.base": ("Memory",),
    "errors": ("BadInput", "HarnessError", "Stop"),
    "games.reading": ("Adapter", "Member", "Reading"),
    "loop": ("Reply", "Request"),
    "runlog.records": ("Event", "Manifest", "Receipt"),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"harness.{home}"), name)
    raise AttributeError(f"module 'harness' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
