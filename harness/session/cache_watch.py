"""Notices when a provider's prompt cache is not hitting."""

from collections import deque

from harness.runlog.records import Event

# Long enough for a conversation to pass the largest minimum that a provider caches, 4,096 tokens.
WINDOW = 10
LOW_SHARE = 0.25
REPEAT_AFTER_CALLS = 200


class CacheWatch:
    def __init__(self) -> None:
        self._previous_input = 0
        self._recent: deque[tuple[int, int]] = deque(maxlen=WINDOW)  # tokens repeated, and those cached
        self._quiet_for = 0

    def warning(self, event: Event) -> str | None:
        if event["type"] == "handoff":
            self._previous_input = 0
        if event["type"] != "reply" or not event["receipt"].get("input_tokens"):
            return None
        receipt = event["receipt"]
        if self._previous_input:
            self._recent.append(
                (min(self._previous_input, receipt["input_tokens"]), receipt.get("cached_tokens", 0))
            )
        self._previous_input = receipt["input_tokens"]
        self._quiet_for -= 1
        if len(self._recent) < WINDOW or self._quiet_for > 0:
            return None
        share = sum(cached for _, cached in self._recent) / sum(repeated for repeated, _ in self._recent)
        if share >= LOW_SHARE:
            return None
        self._quiet_for = REPEAT_AFTER_CALLS
        return (
            f"THE PROMPT CACHE IS NOT HITTING: {share:.0%} of the repeated input in the last {WINDOW} calls "
            "was cached. That can multiply the bill about five times. Ctrl-C stops resumably; "
            "a gateway that strips cache marks or changes hosts is a likely cause, as are slow turns."
        )
