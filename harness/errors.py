"""The failures that a user sees as a message rather than a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class HarnessError(Exception):
    """Its text names the cause and the mend."""

    exit_code = 1


class BadInput(HarnessError):
    """Raised before anything is spent or written."""

    exit_code = 2


class MissingKey(BadInput):
    """A dry run, or one that a cluster's workers will play, can do without."""


class Stop(HarnessError):
    """Ends a run in a way that `resume` can go on from. `reason` becomes its `stop_reason`."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else all of them."""
    choices = sorted(known)
    nearest = get_close_matches(word, choices, n=1) or [c for c in choices if word and c.startswith(word)]
    return f"Did you mean {nearest[0]}?" if nearest else f"Choose from: {', '.join(choices)}."
