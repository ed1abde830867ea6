"""What a run has used so far, and what a cap on its cost counts."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from harness.runlog.records import Event, Receipt, RunningTotals

TOKEN_COUNTS = ("input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens")


@dataclass
class Totals:
    turns: int = 0
    presses: int = 0
    handoffs: int = 0
    notes_versions: int = 0
    calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    known_cost_usd: float = 0.0
    dearest_call_usd: float = 0.0
    unpriced_calls: int = 0
    reasoning_tokens: int = 0
    repairs: dict[str, int] = field(default_factory=dict)  # of the transport: how many calls needed each
    unanswered_calls: int = 0  # they may have been billed, and no reply is logged
    estimated_calls: int = 0  # those of them that have an estimate, and its sum
    estimated_usd: float = 0.0

    @classmethod
    def from_summary(cls, summary: Mapping[str, Any]) -> Self:
        return cls(**{one.name: summary[one.name] for one in fields(cls) if summary.get(one.name)})

    def add(self, event: Event) -> None:
        match event["type"]:
            case "turn":
                self.turns = event["turn"]
                self.presses += len(event["buttons"])
            case "handoff":
                self.handoffs += 1
            case "notes":
                self.notes_versions = event["version"]
            case "reply":
                self._add_receipt(event["receipt"])
            case "wait" | "resume" | "stop" if event.get("maybe_billed"):
                self.unanswered_calls += 1
                if estimate := event.get("estimate_usd"):
                    self.estimated_calls += 1
                    self.estimated_usd += estimate

    def _add_receipt(self, receipt: Receipt) -> None:
        self.calls += 1
        for name in (*TOKEN_COUNTS, "reasoning_tokens"):
            setattr(self, name, getattr(self, name) + (receipt.get(name) or 0))
        for repair in receipt.get("repairs", ()):
            self.repairs[repair] = self.repairs.get(repair, 0) + 1
        cost = receipt.get("cost_usd")
        if cost is None:
            self.unpriced_calls += 1
        else:
            self.known_cost_usd = round(self.known_cost_usd + cost, 12)
            self.dearest_call_usd = max(self.dearest_call_usd, cost)

    @property
    def cost_usd(self) -> float | None:
        """Of the answered calls. Unknown as soon as one call's cost is."""
        return None if self.unpriced_calls else self.known_cost_usd

    @property
    def unanswered_usd(self) -> float:
        """A call with no estimate counts as much as the dearest known one."""
        return self.estimated_usd + (self.unanswered_calls - self.estimated_calls) * self.dearest_call_usd

    @property
    def cost_towards_cap(self) -> float:
        """A call of unknown cost counts as much as the dearest known one."""
        return self.known_cost_usd + self.unpriced_calls * self.dearest_call_usd + self.unanswered_usd

    @property
    def cache_hit_rate(self) -> float | None:
        return self.cached_tokens / self.input_tokens if self.input_tokens else None

    def for_turn_event(self) -> RunningTotals:
        return {
            "presses": self.presses,
            "input_tokens": self.input_tokens,
            "cached_tokens": self.cached_tokens,
            "output_tokens": self.output_tokens,
            "cost_usd": self.cost_usd,
        }


def awaits_reply(event: Event, before: bool) -> bool:
    """Whether a call is due after this event. If a log ends so, and with no stop, that call was lost."""
    if event["type"] == "reply":  # an empty one is asked for again, with no new prompt
        wanted = event["text"].strip() or (event["calls"] and event["purpose"] == "turn")
        return not (wanted or event["rejected"])
    return before if event["type"] in ("wait", "warning", "stop", "resume") else event["type"] == "prompt"
