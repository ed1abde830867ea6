"""A run in one record: what `vharness show --json` prints."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from harness.runlog.files import seconds
from harness.runlog.records import Event, LoggedMember, Receipt, RunningTotals, StopEvent
from harness.runlog.run import Run

# What the referee's reports add up to.


@dataclass
class Score:
    scored: bool = False  # the game's memory made sense at least once
    reached: dict[str, dict[str, Any]] = field(default_factory=dict)  # id to turn, presses and cost_usd
    inherited: list[str] = field(default_factory=list)  # already true when the run started
    facts: dict[str, str] = field(default_factory=dict)
    place: str | None = None
    events: list[dict[str, Any]] = field(default_factory=list)  # as logged, each with its `turn`
    wipes: list[dict[str, Any]] = field(default_factory=list)  # turn, presses and place
    # The latest of each, and None where none was logged.
    party: list[LoggedMember] | None = None
    bag: dict[str, int] | None = None
    money: int | None = None
    shown: dict[str, list[int]] = field(default_factory=dict)  # id to the turns whose screenshot showed it
    _showing: list[str] = field(default_factory=list)  # as the last turn left the screen, for the next

    def add(self, event: Event) -> None:
        if not (event["type"] == "start" or event["type"] == "turn"):
            return
        for name in self._showing:
            self.shown.setdefault(name, []).append(event["turn"])
        report = event.get("referee", {})
        self._showing = report.get("showing", [])
        if not report:
            return
        self.scored |= set(report) != {"faults"}
        self.place = report.get("place", self.place)
        self.facts |= report.get("facts", {})
        self.inherited += [name for name in report.get("inherited", ()) if name not in self.inherited]
        self.events += [{**logged, "turn": event["turn"]} for logged in report.get("events", ())]
        self.wipes += [{"turn": event["turn"], **wipe} for wipe in report.get("wipes", ())]
        self.party, self.bag = report.get("party", self.party), report.get("bag", self.bag)
        self.money = report.get("money", self.money)
        cost = event["totals"].get("cost_usd") if event["type"] == "turn" else None
        for name, presses in report.get("milestones", {}).items():
            self.reached.setdefault(name, {"turn": event["turn"], "presses": presses, "cost_usd": cost})


# What a run has used so far, and what a cap on its cost counts.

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


def summarize(run: Run) -> dict[str, Any]:
    playing = run.is_playing()  # first, or a run that ends meanwhile would look killed
    manifest, totals, score = run.manifest, Totals(), Score()
    config = run.first_config()
    served: dict[str, None] = {}
    counts = dict.fromkeys(("forced_handoffs", "carried_handoffs", "cut_handoffs", "refused_calls"), 0)
    stop: StopEvent | None = None
    last_frame = updated = None
    notes_tokens, playing_seconds, previous, call_is_due = 0, 0.0, 0.0, False

    for event in run.events():
        totals.add(event)
        score.add(event)
        updated, call_is_due = event["time"], awaits_reply(event, call_is_due)
        if event["type"] in ("turn", "stop"):
            playing_seconds += seconds(event) - previous
        if event["type"] in ("start", "resume", "turn", "stop"):
            previous = seconds(event)
        match event["type"]:
            case "turn":
                last_frame = event["frame"]
            case "reply" if event["receipt"].get("model"):
                served[event["receipt"]["model"]] = None
            case "result":
                counts["refused_calls"] += not event["ok"]
            case "notes":
                notes_tokens = event["tokens"]
            case "handoff":
                counts["forced_handoffs"] += event["forced"]
                counts["carried_handoffs"] += event.get("carried_over", False)
                counts["cut_handoffs"] += "cut_from" in event
            case "resume":
                config |= event["config"]
                stop = None
            case "stop":
                stop = event

    # Killed with a call in flight. A resume will log that.
    totals.unanswered_calls += call_is_due and not (playing or stop or run.player.is_free)
    imported = manifest.get("imported")
    summary = {
        "run": str(run.folder),
        "status": "playing" if playing else "stopped" if stop else "killed",
        "stop_reason": stop["reason"] if stop else None if playing else "killed",
        "stop_message": stop["message"] if stop else None,
        "model": manifest["player"]["name"],
        "player": manifest["player"]["kind"],
        "endpoint": manifest["endpoint"],
        "served_models": list(served),
        "protocol": manifest["protocol"]["label"],
        "fingerprint": manifest["protocol"]["fingerprint"],
        "rehearsal": manifest["protocol"]["rehearsal"],
        "yardstick": manifest["protocol"]["yardstick"],
        "official": manifest["official"],
        "rom": manifest["rom"]["name"],
        "patch": manifest["rom"]["patch"]["name"] if "patch" in manifest["rom"] else None,
        "game": manifest["game"] and manifest["game"]["name"],
        "seed": config["seed"],
        "start": manifest["start"],
        "parent": manifest["parent"],
        "versions": manifest["versions"],
        "max_turns": config["max_turns"],
        "max_cost": config["max_cost"],
        "max_stall": config["max_stall"],
        "imported": imported,
        **asdict(totals),
        **counts,
        "cost_usd": totals.cost_usd,
        "unanswered_usd": totals.unanswered_usd,
        "cache_hit_rate": totals.cache_hit_rate,
        "notes_tokens": notes_tokens,
        "last_frame": last_frame,
        "scored": score.scored,
        "verified": bool(manifest["game"] and manifest["game"]["verified"]),
        "milestones": {name: when["turn"] for name, when in score.reached.items()},
        "milestone_details": score.reached,
        "inherited": score.inherited,
        "facts": score.facts,
        "place": score.place,
        "created": manifest["created"],
        "updated": updated,
        "playing_seconds": round(playing_seconds, 3),
    }
    return summary | dict.fromkeys(imported["unknown"] if imported else ())
