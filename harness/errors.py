"""Defines the failures that a user sees as a message rather than a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class HarnessError(Exception):
    """A failure whose message names the cause and the fix."""

    exit_code = 1


class BadInput(HarnessError):
    """A fault in what the user gave, found before anything is spent or written."""

    exit_code = 2


class MissingKey(BadInput):
    """A missing API key. Dry runs, and runs that a cluster's workers play, may ignore it."""


class Stop(HarnessError):
    """A stop that ends a run so that `resume` can continue it. `reason` becomes its `stop_reason`."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def suggest(word: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the known word nearest to `word`, or else lists them all."""
    choices = sorted(known)
    nearest = get_close_matches(word, choices, n=1) or [c for c in choices if word and c.startswith(word)]
    return f"Did you mean {nearest[0]}?" if nearest else f"Choose from: {', '.join(choices)}."
