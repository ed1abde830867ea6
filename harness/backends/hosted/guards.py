"""Notices when a reply came from another model, or from a server that did not show it the whole request."""

import math

from harness.backends.identity import same_model, snapshot_date
from harness.backends.model_table import table_entry
from harness.errors import Stop
from harness.runlog.records import Purpose, Receipt
from harness.text import one_line

ONE_MODEL = "The reply was not played, since a run measures one model."


class ModelGuard:
    """A check that every reply of a run comes from the same model."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}

    def add(self, receipt: Receipt) -> None:
        """Take note of a reply that was kept. Of an alias and its dated name, the dated one is remembered."""
        for kind, name in _names_in(receipt).items():
            if snapshot_date(name) or not same_model(name, self._names.get(kind, "")):
                self._names[kind] = name

    def stop_for(self, receipt: Receipt, *, fell_back: bool) -> Stop | None:
        """Return a Stop if the model has changed, or if a gateway says that it fell back to another."""
        if fell_back:
            return Stop(
                "model_changed",
                f"The gateway fell back to another model. {ONE_MODEL} "
                "Resume when the first is back, and turn the gateway's fallbacks off.",
            )
        for kind, name in _names_in(receipt).items():
            if not same_model(name, before := self._names.get(kind, name)):
                return Stop(
                    "model_changed",
                    f"The server answered with {one_line(name)}, and earlier with {one_line(before)}. "
                    f"{ONE_MODEL} Resume when it serves the first again, or go on with `vharness fork`.",
                )
        return None


def _names_in(receipt: Receipt) -> dict[str, str]:
    """Return the served model's name, and the name of the model behind a proxy's alias if it is a known one.

    An unknown name behind an alias may be only a deployment's label, and so proves no change.
    """
    model, behind = receipt.get("model"), receipt.get("provider") or ""
    return ({"served": model} if model else {}) | ({"behind": behind} if table_entry(behind) else {})


class ContextGuard:
    """A check that the server's count of input tokens keeps rising as a conversation grows.

    A server that drops old messages to fit its context says nothing, but its count levels off. Counts prove
    nothing until they have been seen to rise. Nor do they if one is lower than any opening request's,
    as when a server leaves cached tokens out.
    """

    def __init__(self) -> None:
        self._last: tuple[int, Purpose, Receipt] = (0, "handoff", {})
        self._last_rise = 0
        self._lowest_opening = self._lowest_later = math.inf

    def add(self, turn: int, purpose: Purpose, receipt: Receipt) -> None:
        """Take note of a reply that was kept."""
        count = receipt.get("input_tokens")
        if count and (before := self._count_before(turn, purpose, receipt)):
            if count > before and purpose == "turn":
                self._last_rise = count - before
            self._lowest_later = min(self._lowest_later, count)
        elif count and purpose == "turn":
            self._lowest_opening = min(self._lowest_opening, count)
        self._last = turn, purpose, receipt

    def stop_for(self, turn: int, purpose: Purpose, receipt: Receipt) -> Stop | None:
        """Return a Stop if a longer request was counted as no longer than the one before it."""
        count, before = receipt.get("input_tokens") or 0, self._count_before(turn, purpose, receipt)
        counts_everything = self._last_rise and self._lowest_opening <= min(self._lowest_later, count)
        # A handoff's request adds few tokens, and may lack what a template or tool_choice adds to a turn's.
        is_small_fall = purpose == "handoff" and 0 < before - count < self._last_rise / 2
        if count > before or is_small_fall or not counts_everything:
            return None
        return Stop(
            "context_cut",
            f"The server is cutting the conversation: it counted {count:,} input tokens, and {before:,} for "
            f"the shorter request before. This reply was not played, but turn {self._last[0]} may have been "
            "cut too. Give the server a context of 65,536 tokens or more, and resume. For Ollama, set "
            "OLLAMA_CONTEXT_LENGTH, or fork with a config like ollama.yaml, which cannot be cut.",
        )

    def _count_before(self, turn: int, purpose: Purpose, receipt: Receipt) -> int:
        """Return the last request's count if this one extends it at the same host, or else 0."""
        last_turn, last_purpose, last = self._last
        extends = last_purpose == "turn" and turn == last_turn + (purpose == "turn")
        same_host = last.get("provider") == receipt.get("provider")
        return (last.get("input_tokens") or 0) if extends and same_host else 0
