"""Adds up a run's log: what it used, what it cost and how far it got."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from math import fsum
from pathlib import Path
from typing import Any, Self

from harness.errors import HarnessError
from harness.runlog.files import BEGINNING, Position, read_events, seconds
from harness.runlog.official import is_official
from harness.runlog.records import Event, Json, LoggedMember, Receipt, ReplyEvent, RunningTotals, StopEvent
from harness.runlog.run import Run

TOKEN_COUNTS = ("input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens")
# The ways in which providers say that a reply ran out of tokens.
CUT_SHORT = ("length", "max_tokens", "max_output_tokens")
# Any other tool of a run changes its notebook.
_GAME_TOOLS = {"press_buttons", "navigate_to"}
_BUILT_IN_NOTEBOOK_TOOLS = {"update_notes", "append_notes", "update_knowledge_base"}
# The keys of a referee's report that only say where the player is.
_POSITION_KEYS = {"map", "place", "x", "y", "mode", "path"}


@dataclass
class Score:
    """A running record of what the referee has reported in a run."""

    scored: bool = False  # the game's memory made sense at least once
    reached: dict[str, dict[str, Any]] = field(default_factory=dict)  # by milestone: turn, presses, cost_usd
    inherited: list[str] = field(default_factory=list)  # milestones already true when the run started
    facts: dict[str, str] = field(default_factory=dict)
    place: str | None = None
    events: list[dict[str, Any]] = field(default_factory=list)  # as logged, each with its `turn`
    wipes: list[dict[str, Any]] = field(default_factory=list)  # turn, presses and place
    # The latest of each, and None where none was logged.
    party: list[LoggedMember] | None = None
    bag: dict[str, int] | None = None
    money: int | None = None
    shown: dict[str, list[int]] = field(default_factory=dict)  # by fact: the turns that showed it
    _showing: list[str] = field(default_factory=list)  # facts on the screen that the next turn will see

    def add(self, event: Event) -> None:
        """Take in the referee's report from a start or turn event. Other events are ignored."""
        if not (event["type"] == "start" or event["type"] == "turn"):
            return
        for name in self._showing:
            self.shown.setdefault(name, []).append(event["turn"])
        report = event.get("referee", {})
        self._showing = report.get("showing", [])
        if not report:
            return
        self.place = report.get("place", self.place)
        self.scored = self.scored or set(report) != {"faults"}
        if _POSITION_KEYS.issuperset(report):  # as in most turns
            return
        if report.get("new_game"):
            self.inherited, self.facts = [], {}
        self.facts |= report.get("facts", {})
        self.inherited += [name for name in report.get("inherited", ()) if name not in self.inherited]
        self.events += [{**logged, "turn": event["turn"]} for logged in report.get("events", ())]
        self.wipes += [{"turn": event["turn"], **wipe} for wipe in report.get("wipes", ())]
        self.party, self.bag = report.get("party", self.party), report.get("bag", self.bag)
        self.money = report.get("money", self.money)
        cost = event["totals"].get("cost_usd") if event["type"] == "turn" else None
        for name, presses in report.get("milestones", {}).items():
            self.reached.setdefault(name, {"turn": event["turn"], "presses": presses, "cost_usd": cost})


@dataclass
class Totals:
    """A ledger of what a player has used and spent, and of what a cap on its cost counts.

    The field names are stored in checkpoints and printed by `show --json`, so they cannot change.
    """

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
    repairs: dict[str, int] = field(default_factory=dict)  # how many calls needed each kind of repair
    unanswered_calls: int = 0  # they may have been billed, and no reply is logged
    estimated_calls: int = 0  # the unanswered calls that have an estimate
    estimated_usd: float = 0.0  # the sum of those estimates

    @classmethod
    def from_summary(cls, summary: Mapping[str, Any]) -> Self:
        """Return the totals in a summary. A figure that is missing or unknown becomes 0."""
        return cls(**{one.name: summary[one.name] for one in fields(cls) if summary.get(one.name)})

    def add(self, event: Event) -> None:
        """Count one event of a run's log."""
        match event["type"]:
            case "turn":
                self.turns = event["turn"]
                self.presses += len(event["buttons"])
            case "handoff":
                self.handoffs += 1
            case "notes":
                self.notes_versions = event["version"]
            case "reply":
                self.add_receipt(event["receipt"])
            case "wait" | "resume" | "stop" if event.get("maybe_billed"):
                self.add_unanswered(event.get("estimate_usd"))

    def add_unanswered(self, estimate_usd: float | None) -> None:
        """Count a call that may have been billed although no receipt says for how much."""
        self.unanswered_calls += 1
        if estimate_usd:
            self.estimated_calls += 1
            self.estimated_usd += estimate_usd

    def add_receipt(self, receipt: Receipt) -> None:
        """Count an answered call. If the receipt has no cost, the call is counted as unpriced."""
        self.calls += 1
        self.input_tokens += receipt.get("input_tokens") or 0
        self.cached_tokens += receipt.get("cached_tokens") or 0
        self.cache_write_tokens += receipt.get("cache_write_tokens") or 0
        self.output_tokens += receipt.get("output_tokens") or 0
        self.reasoning_tokens += receipt.get("reasoning_tokens") or 0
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
        """Return the cost of the answered calls, or None if the cost of any of them is unknown."""
        return None if self.unpriced_calls else self.known_cost_usd

    @property
    def unanswered_usd(self) -> float:
        """Return what the unanswered calls count as: each its estimate, or else the dearest call's cost."""
        return self.estimated_usd + (self.unanswered_calls - self.estimated_calls) * self.dearest_call_usd

    @property
    def cost_towards_cap(self) -> float:
        """Return the dollars that a cap counts. An unpriced call counts as much as the dearest call."""
        return self.known_cost_usd + self.unpriced_calls * self.dearest_call_usd + self.unanswered_usd

    def estimate_call(self, estimate_usd: float | None) -> float:
        """Return what to allow for one call of unknown cost: its estimate, but at least the dearest call."""
        return max(estimate_usd or 0.0, self.dearest_call_usd)

    @property
    def cache_hit_rate(self) -> float | None:
        """Return the share of input tokens that were read from a cache, or None if there were none."""
        return self.cached_tokens / self.input_tokens if self.input_tokens else None

    def for_turn_event(self) -> RunningTotals:
        """Return the running totals that each turn event stores."""
        return {
            "presses": self.presses,
            "input_tokens": self.input_tokens,
            "cached_tokens": self.cached_tokens,
            "output_tokens": self.output_tokens,
            "cost_usd": self.cost_usd,
        }


def notebook_tools(run: Run) -> set[str]:
    """Return the names of the tools that change a run's notebook, whichever design it has."""
    listed = {tool["name"] for tool in run.manifest["tools"]}  # none, if the model writes its calls as text
    return listed - _GAME_TOOLS if listed else _BUILT_IN_NOTEBOOK_TOOLS


def awaits_reply(event: Event, before: bool) -> bool:
    """Return True if a call to the player is due after this event, given whether one was due before it."""
    if event["type"] == "reply":  # an empty reply is asked for again, with no new prompt
        wanted = event["text"].strip() or (event["calls"] and event["purpose"] == "turn")
        return not (wanted or event["rejected"])
    return before if event["type"] in ("wait", "warning", "stop", "resume") else event["type"] == "prompt"


class Summary:
    """A running summary of one run, which can keep up with a log that is still growing."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.totals, self.score = Totals(), Score()
        self.config = run.first_config()  # with the changes of each resume
        self.position = BEGINNING  # the end of the last event that `read_on` has read
        self.last_event: Event | None = None
        self.stop: StopEvent | None = None  # None again after a resume
        self.last_frame: str | None = None
        self.notes_tokens = 0
        self.refusals: Counter[str] = Counter()  # refused tool calls, by the tool's name
        self.cut_short: set[int] = set()  # the handoffs whose reply ran out of tokens, counted from 1
        self._served_models: dict[str, None] = {}
        self._hosts: Counter[str] = Counter()
        self._refused_replies = 0
        self._cost_is_upper_bound = self._handoff_ran_out = False
        self._odd_handoffs = dict.fromkeys(("forced_handoffs", "carried_handoffs", "cut_handoffs"), 0)
        self._spells: list[list[Event]] = [[]]  # the first and last event of each spell of play
        self._call_is_due = False

    @classmethod
    def of(cls, run: Run) -> Self:
        """Return the summary of everything that the run has logged so far."""
        summary = cls(run)
        for _ in summary.read_on():
            pass
        return summary

    def read_on(self) -> Iterator[tuple[Position, Event]]:
        """Add the events logged since the last call, and yield each with the position to read it from."""
        for end, event in read_events(self.run.log, self.position):
            self.add(event)
            start, self.position = self.position, end
            yield start, event

    def add(self, event: Event) -> None:
        """Count the next event of the log."""
        self.last_event, self._call_is_due = event, awaits_reply(event, self._call_is_due)
        self.totals.add(event)
        match event["type"]:
            case "result" if not event["ok"]:
                self.refusals[event["name"]] += 1
            case "reply":
                self._add_reply(event)
            case "turn":
                self.score.add(event)
                self.last_frame, self._spells[-1][1:] = event["frame"], [event]
            case "notes":
                self.notes_tokens = event["tokens"]
            case "handoff":
                self._odd_handoffs["forced_handoffs"] += event["forced"]
                self._odd_handoffs["carried_handoffs"] += event.get("carried_over", False)
                ran_out, self._handoff_ran_out = self._handoff_ran_out and bool(event["text"]), False
                self._odd_handoffs["cut_handoffs"] += ran_out or "cut_from" in event
                if ran_out:
                    self.cut_short.add(self.totals.handoffs)
            case "start":
                self.score.add(event)
                self._spells.append([event])
            case "resume":
                self.config |= event["config"]
                self.stop = None
                self._spells.append([event])
            case "stop":
                self.stop, self._spells[-1][1:] = event, [event]

    def _add_reply(self, event: ReplyEvent) -> None:
        receipt = event["receipt"]
        if model := receipt.get("model"):
            self._served_models[model] = None
        if host := receipt.get("provider"):
            self._hosts[host] += 1
        self._refused_replies += bool(receipt.get("refusal"))
        self._cost_is_upper_bound |= receipt.get("cost_is_upper_bound", False)
        if event["purpose"] == "handoff" and event["text"].strip():
            self._handoff_ran_out = (receipt.get("finish") or "").lower() in CUT_SHORT

    @property
    def notes_refusals(self) -> int:
        """Return how many changes to the notebook were refused, whichever tools its design has."""
        return sum(self.refusals[name] for name in notebook_tools(self.run))

    def as_json(self, *, playing: bool) -> Json:
        """Return what `vharness show --json` prints. Figures that an imported run lacks are None."""
        run, config, stop, score, totals = self.run, self.config, self.stop, self.score, self.totals
        manifest = run.manifest
        # A kill may have cut off a paid call, which the log will say only after a resume.
        if self._call_is_due and not (playing or stop or run.player.is_free):
            totals = replace(totals, unanswered_calls=totals.unanswered_calls + 1)
        playing_seconds = fsum(seconds(spell[-1]) - seconds(spell[0]) for spell in self._spells if spell)
        summary = {
            "run": str(run.folder),
            "status": "playing" if playing else "stopped" if stop else "killed",
            "stop_reason": stop["reason"] if stop else None if playing else "killed",
            "stop_message": stop["message"] if stop else None,
            "model": manifest["player"]["name"],
            "player": manifest["player"]["kind"],
            "endpoint": manifest["endpoint"],
            "served_models": list(self._served_models),
            "hosts": dict(self._hosts),
            "protocol": manifest["protocol"]["label"],
            "fingerprint": manifest["protocol"]["fingerprint"],
            "rehearsal": manifest["protocol"]["rehearsal"],
            "yardstick": manifest["protocol"]["yardstick"],
            "official": is_official(run),
            "rom": manifest["rom"]["name"],
            "patch": manifest["rom"]["patch"]["name"] if "patch" in manifest["rom"] else None,
            "game": manifest["game"] and manifest["game"]["name"],
            "seed": run.world_seed,
            "start": manifest["start"],
            "parent": manifest["parent"],
            "versions": manifest["versions"],
            "max_turns": config["max_turns"],
            "max_cost": config["max_cost"],
            "max_stall": config["max_stall"],
            "imported": manifest.get("imported"),
            **asdict(totals),
            **self._odd_handoffs,
            "refused_calls": self.refusals.total(),
            "refused_replies": self._refused_replies,
            "cost_usd": totals.cost_usd,
            "cost_is_upper_bound": self._cost_is_upper_bound,
            "unanswered_usd": totals.unanswered_usd,
            "cache_hit_rate": totals.cache_hit_rate,
            "notes_tokens": self.notes_tokens,
            "last_frame": self.last_frame,
            "scored": score.scored,
            "verified": bool(manifest["game"] and manifest["game"]["verified"]),
            "milestones": {name: when["turn"] for name, when in score.reached.items()},
            "milestone_details": score.reached,
            "inherited": score.inherited,
            "facts": score.facts,
            "place": score.place,
            "created": manifest["created"],
            "updated": self.last_event and self.last_event["time"],
            "playing_seconds": round(playing_seconds, 3),
        }
        return summary | dict.fromkeys(run.unknown)


def summarize(run: Run) -> Json:
    """Read the run's whole log, and return what `vharness show --json` prints."""
    playing = run.is_playing()  # asked first, or a run that ends meanwhile would look killed
    return Summary.of(run).as_json(playing=playing)


def list_runs(folders: Iterable[Path]) -> list[Json]:
    """Return the summary of each run folder. A damaged run gets only `run`, `status` and `error`."""
    summaries = []
    for folder in folders:
        try:
            summaries.append(summarize(Run(folder)))
        except HarnessError as error:
            summaries.append({"run": str(folder), "status": "damaged", "error": str(error)})
    return summaries
