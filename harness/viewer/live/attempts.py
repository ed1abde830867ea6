"""Each attempt to reach the model in a turn: what was sent, and what came back."""

from bisect import bisect_left
from collections.abc import Iterator
from operator import attrgetter
from typing import Literal

from harness.runlog.conversation import Conversation, digest
from harness.runlog.events import BEGINNING
from harness.runlog.records import Event, Json, PromptEvent, ReplyEvent
from harness.viewer.live.index import RunIndex

Outcome = Literal["answered", "empty", "rejected", "failed", "stopped", "killed", "pending"]
# These can come between a prompt and its sending. Any other stop there is the provider's answer.
STOPS_BEFORE_SENDING = (
    *("max_turns", "max_cost", "max_total_cost", "max_minutes", "cost_unknown", "goal", "max_stall"),
    *("interrupted", "disk_full", "script_ended", "watchdog", "scenario_failed", "exported"),
)


def calls_of(index: RunIndex, turn: int) -> list[Json]:
    """Retries and the handoff after the turn included. The last turn also has whatever was sent since."""
    if index.run.player.imported:
        return []
    start = index.turn_start(max(turn - 1, 0))
    stop = index.turn_start(turn + 1) if turn < index.turns else index.end
    handoffs = bisect_left(index.handoffs, start, key=attrgetter("start"))
    opening = index.handoffs[handoffs - 1].start if handoffs else BEGINNING
    rewrites = bisect_left(index.rewrites, opening, key=attrgetter("start"))
    conversation = Conversation(index.run.manifest, index.notes(rewrites - 1)["text"] if rewrites else "")
    events = (event for _, event in index.events(opening, stop))
    unfinished: Outcome = "pending" if index.playing else "killed"
    attempts = _attempts(conversation, events, unfinished)
    return [attempt for attempt in attempts if min(attempt["turn"], index.turns) == turn]


def _attempts(conversation: Conversation, events: Iterator[Event], unfinished: Outcome) -> Iterator[Json]:
    asked: PromptEvent | None = None  # until it has its answer
    tools_off = in_flight = gave_up = False

    def unanswered(outcome: Outcome, cause: str | None = None) -> Json:
        assert asked
        about = {"turn": asked["turn"], "purpose": asked["purpose"], "outcome": outcome, "cause": cause}
        return about | {"request": conversation.pending(tools_off), "answered": False}

    for event in events:
        request = conversation.add(event)
        match event["type"]:
            case "prompt":
                asked, tools_off = event, False
            case "reply" if request:
                yield (attempt := _answered(event, request))
                asked = asked if attempt["outcome"] == "empty" else None
                tools_off = event["purpose"] == "handoff"
            case "handoff":
                asked = None
            case "wait" if asked:
                yield unanswered("failed", event["cause"])
                gave_up = bool(event.get("last"))
            case "stop" if asked and not gave_up:
                if event.get("maybe_billed") or (in_flight and event["reason"] not in STOPS_BEFORE_SENDING):
                    yield unanswered("stopped", event["message"])
            case "resume" if asked and event.get("maybe_billed"):
                yield unanswered("killed")
        gave_up &= event["type"] == "wait"
        if event["type"] != "warning":
            in_flight = event["type"] not in ("stop", "halt")
    if asked and in_flight and event["type"] != "wait":
        yield unanswered(unfinished)


def _answered(reply: ReplyEvent, request: Json) -> Json:
    said = {"text": reply["text"], "reasoning": reply["reasoning"], "calls": reply["calls"]}
    outcome = (
        "rejected"
        if reply["rejected"]
        else "answered"
        if reply["text"].strip() or reply["calls"]
        else "empty"
    )
    return {
        "turn": reply["turn"],
        "purpose": reply["purpose"],
        "outcome": outcome,
        "cause": reply["receipt"].get("error"),
        "request": request,
        "answered": True,
        "matches": digest(request) == reply.get("request"),
        "reply": said if any(said.values()) else None,
        "repairs": reply["receipt"].get("repairs", []),
    }
