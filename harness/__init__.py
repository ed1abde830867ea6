"""Offers vharness to Python programs. docs/python.md describes these names, and any other is internal."""

# ruff: noqa: F405

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harness.api import *  # noqa: F403
    from harness.backends.base import Backend, Setup
    from harness.consoles.base import Memory
    from harness.errors import BadInput, HarnessError, Stop
    from harness.games.reading import Adapter, Member, Reading
    from harness.loop import Refused, Reply, Request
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
    "Refused",
    "Reply",
    "Request",
    "Run",
    "Setup",
    "Stop",
    "check",
    "export",
    "fork",
    "import_runs",
    "leaderboard",
    "memory",
    "open_run",
    "report",
    "resume",
    "run",
    "score",
    "stalls",
    "suite",
    "table",
    "trace_notes",
    "verify",
    "verify_all",
    "whatif",
]

# Each name is imported at its first use, so that `import harness` is instant. The rest are in harness.api.
_HOMES = {
    "harness.backends.base": ("Backend", "Setup"),
    "harness.consoles.base": ("Memory",),
    "harness.errors": ("BadInput", "HarnessError", "Stop"),
    "harness.games.reading": ("Adapter", "Member", "Reading"),
    "harness.loop": ("Refused", "Reply", "Request"),
    "harness.runlog.records": ("Event", "Manifest", "Receipt"),
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    home = next((home for home, names in _HOMES.items() if name in names), "harness.api")
    return getattr(import_module(home), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
