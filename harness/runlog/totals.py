"""What a run has used so far."""

from dataclasses import dataclass

from harness.runlog.events import Event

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

    def _add_receipt(self, receipt: Event) -> None:
        self.calls += 1
        for name in TOKEN_COUNTS:
            setattr(self, name, getattr(self, name) + (receipt.get(name) or 0))
        cost = receipt.get("cost_usd")
        if cost is None:
            self.unpriced_calls += 1
        else:
            self.known_cost_usd = round(self.known_cost_usd + cost, 12)
            self.dearest_call_usd = max(self.dearest_call_usd, cost)

    @property
    def cost_usd(self) -> float | None:
        """Unknown as soon as one call's cost is."""
        return None if self.unpriced_calls else self.known_cost_usd

    @property
    def cost_towards_cap(self) -> float:
        """A call of unknown cost counts as much as the dearest known one."""
        return self.known_cost_usd + self.unpriced_calls * self.dearest_call_usd

    @property
    def cache_hit_rate(self) -> float | None:
        return self.cached_tokens / self.input_tokens if self.input_tokens else None

    def for_turn_event(self) -> Event:
        tokens = {name: getattr(self, name) for name in ("input_tokens", "cached_tokens", "output_tokens")}
        return {"presses": self.presses, **tokens, "cost_usd": self.cost_usd}
