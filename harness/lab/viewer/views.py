"""A run as a whole, and the list of them, as the page is given them."""

import json
import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import lru_cache
from operator import attrgetter
from typing import Literal

from harness.games.labels import Labels, is_unknown
from harness.games.ledger.recall import recall_of
from harness.lab.memory.facts import fact_lives
from harness.lab.memory.probes import probe_results
from harness.lab.notes.diff import word_diff
from harness.lab.notes.trace import trace_losses
from harness.lab.viewer.index import FAULTS, Library, Mark, RunIndex, describe_fault
from harness.runlog.conversation import Conversation, digest, frames_named
from harness.runlog.files import BEGINNING, FRAMES, Position
from harness.runlog.records import Event, Json, PromptEvent, ReplyEvent
from harness.runlog.run import Run, command_to_go_on
from harness.runlog.summary import awaits_reply

# Each attempt to reach the model in a turn: what was sent, and what came back.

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


# One turn of a run: what was seen, said and done, and the memory after it.

EARLIER_TURNS = 6
NO_NOTES = {"text": "", "version": 0, "tokens": 0, "turn": None}
cached_diff = lru_cache(maxsize=64)(word_diff)


def events_of(index: RunIndex, turn: int) -> list[tuple[Position, Event]]:
    """With the handoff or stop that followed it. The last turn also has whatever has happened since."""
    last = index.turns
    stop = index.turn_start(turn + 1) if turn < last else index.end
    own, under_way = [], turn - 1
    for end, event in index.events(index.turn_start(max(turn - 1, 0)), stop):
        if event["type"] == "prompt":
            under_way = event["turn"]
        # A wait is logged under the last finished turn, but belongs to the call that it delays.
        owner = under_way if event["type"] == "wait" else event["turn"]
        if min(owner, last) == turn:
            own.append((end, event))
    return own


def frame_after(index: RunIndex, turn: int) -> str | None:
    if turn:
        return index.turn_event(turn)["frame"]
    before_the_first = index.events(BEGINNING, index.turn_start(1) if index.turns else index.end)
    prompts = (event for _, event in before_the_first if event["type"] == "prompt")
    return next((frame for prompt in prompts for frame in frames_named(prompt)), None)


def notes_at(index: RunIndex, turn: int, back: int = 0, version: int | None = None) -> Json:
    """The notebook after that turn, or so many versions earlier. `version` picks among the turn's own."""
    place = _marks_until(index.rewrites, turn) - 1
    if version is not None:
        own = range(bisect_left(index.rewrites, turn, key=_turn), place)
        place = next((each for each in own if index.notes(each)["version"] == version), place)
    return changed_notes(index, place - back) if place >= back else NO_NOTES | {"diff": []}


def changed_notes(index: RunIndex, place: int) -> Json:
    """One version, with what it changed. Notes that the run was given changed nothing."""
    notes = index.notes(place)
    before = index.notes(place - 1)["text"] if place else "" if notes["turn"] else notes["text"]
    return {**notes, "place": place, "diff": cached_diff(before, notes["text"])}


def handoffs_from(index: RunIndex, known: int) -> Iterator[Json]:
    """Every handoff but the first so many. One that a fork began with counts as of turn 0."""
    inherited = _inherited_handoff(index)
    if inherited and not known:
        yield inherited
    for place in range(max(known - bool(inherited), 0), len(index.handoffs)):
        yield dict(index.handoff(place))


def turn_view(index: RunIndex, turn: int, version: int | None = None) -> Json:
    handoffs = _marks_until(index.handoffs, turn)
    return own_events(index, turn) | {
        "earlier": list(_earlier(index, turn)),
        "notes": notes_at(index, turn, version=version),
        "handoff": index.handoff(handoffs - 1) if handoffs else _inherited_handoff(index),
    }


def own_events(index: RunIndex, turn: int) -> Json:
    """A version that the same turn replaced comes with what it changed."""
    events = [_without_signatures(event) for _, event in events_of(index, turn)]
    rewrites = [event for event in events if event["type"] == "notes" and event["turn"] == turn]
    for place, event in enumerate(rewrites[:-1], bisect_left(index.rewrites, turn, key=_turn)):
        event["diff"] = changed_notes(index, place)["diff"]
    return {"turn": turn, "frame": frame_after(index, turn), "events": events}


def _inherited_handoff(index: RunIndex) -> Json | None:
    start = index.event_at(BEGINNING) if index.end.offset else None
    text = start and start["type"] == "start" and start["state"].get("handoff")
    return {"turn": 0, "text": text} if text else None


def _earlier(index: RunIndex, turn: int) -> Iterator[Json]:
    if turn < 2:
        return
    words = ""
    start = index.turn_start(max(turn - 1 - EARLIER_TURNS, 0))
    for _, event in index.events(start, index.turn_start(turn)):
        if event["type"] == "reply":
            words = (event["text"].strip() or event["reasoning"])[:240]
        elif event["type"] == "turn" and event["turn"] >= turn - EARLIER_TURNS:
            yield {
                "turn": event["turn"],
                "words": words,
                "buttons": event["buttons"],
                "frame": event["frame"],
            }


def _without_signatures(event: Event) -> Json:
    return {key: value for key, value in event.items() if key not in ("native", "state")}


def _marks_until(marks: list[Mark], turn: int) -> int:
    return bisect_right(marks, turn, key=_turn)


def _turn(mark: Mark) -> int:
    return mark.turn


# What became of a run's memory. Each part reads the whole log, so a page asks for these last.


def memory_view(index: RunIndex) -> Json:
    """A damaged run's is left out, since its readers would stop at the damage. The latest probes count."""
    if index.damage:
        return {"facts": [], "findings": [], "beliefs": [], "unread": True}
    readers = probe_results(index.run)
    probes = {"probed": bool(readers), "beliefs": readers[-1]["beliefs"] if readers else []}
    return _read_from_log(index, index.end.offset) | probes


def writings(index: RunIndex, notes_known: int, handoffs_known: int) -> Json:
    """The versions and handoffs that the page does not have yet, for its search."""
    notes = [index.notes(place) for place in range(notes_known, len(index.rewrites))]
    return {"notes": notes, "handoffs": list(handoffs_from(index, handoffs_known))}


@lru_cache(maxsize=4)
def _read_from_log(index: RunIndex, revision: int) -> Json:
    turns = index.turns  # first, since the log may grow meanwhile
    facts = [asdict(life) for life in fact_lives(index.run)]
    return {"turns": turns, "facts": facts, "findings": trace_losses(index.run)["findings"]}


# A request that has this much behind it opens no further run: the next one will.
READING_SECONDS = 0.4


def card(index: RunIndex) -> Json:
    return _identity(index) | _state(index) | _progress(index) | _bill(index)


def _identity(index: RunIndex) -> Json:
    manifest, player = index.run.manifest, index.run.player
    protocol, rom, labels = manifest["protocol"], manifest["rom"], Labels.of(manifest)
    return {
        "name": index.name,
        "id": manifest["id"],
        "player": {"name": player.name, "kind": player.kind, "marks": player.marks},
        "protocol": {
            "label": protocol["label"],
            "fingerprint": protocol["fingerprint"],
            "yardstick": protocol["yardstick"],
        },
        "official": manifest["official"],
        "imported": player.imported,
        "game": labels.game,
        "rom": {"name": rom["name"], "sha256": rom["sha256"], "identity": rom["identity"]},
        "verified": bool(manifest["game"] and manifest["game"]["verified"]),
        "ladder": labels.ladder,
        "start": manifest["start"],
        "emulator": manifest["versions"]["emulator"],
        "seed": index.config["seed"],
        "parent": manifest["parent"],
        "created": None if is_unknown(index.run.manifest, "created") else manifest["created"],
    }


def _state(index: RunIndex) -> Json:
    last = index.last_event()
    stop = last if last and last["type"] == "stop" else None
    status = "damaged" if index.damage else "stopped" if stop else "playing" if index.playing else "killed"
    can_resume = status in ("stopped", "killed") and not index.run.player.imported
    why = (stop["reason"], stop["turn"]) if stop else ()
    return {
        "status": status,
        "error": index.damage,
        "stop": stop,
        "wait": last if last and last["type"] == "wait" and index.playing else None,
        "mend": command_to_go_on(str(index.run.folder), *why) if can_resume else None,
        "revision": index.end.offset,
    }


def _progress(index: RunIndex) -> Json:
    turns = index.turns
    return {
        "first_turn": 0,
        "turns": turns,
        "only_notes": is_unknown(index.run.manifest, "turns"),  # each turn is only a version of the notes
        "max_turns": index.config["max_turns"],
        "frame": frame_after(index, turns) or frame_after(index, max(turns - 1, 0)),
        "place": index.turn_event(turns).get("referee", {}).get("place") if turns else None,
        "scored": index.score.scored,
        "milestones": {name: when["turn"] for name, when in list(index.score.reached.items())},
        "recall": _recall(index.run) if "last_question" in index.score.reached and not index.damage else None,
        "inherited": index.score.inherited,
        "stalls_known": not index.run.player.imported or any(index.run.folder.glob(f"{FRAMES}/*.png")),
    }


@lru_cache(maxsize=4096)
def _recall(run: Run) -> float | None:
    """Ledger's milestones count answers, right or wrong. This is settled by the last of them."""
    recall = recall_of(run)
    return recall["recall"] if recall else None


def _bill(index: RunIndex) -> Json:
    manifest, bill, last = index.run.manifest, index.bill, index.last_event()
    if (
        last
        and not (index.playing or index.run.player.is_free)
        and awaits_reply(last, last["type"] == "wait")
    ):
        bill = replace(bill, unanswered_calls=bill.unanswered_calls + 1)  # killed with a call in flight
    return {
        "max_cost": index.config["max_cost"],
        "cost_usd": None if is_unknown(manifest, "cost_usd") else bill.cost_usd,
        "known_cost_usd": bill.known_cost_usd,
        "reasoning_tokens": bill.reasoning_tokens or None,
        "repairs": dict(bill.repairs),
        "unanswered_calls": None if is_unknown(manifest, "unanswered_calls") else bill.unanswered_calls,
        "unanswered_usd": bill.unanswered_usd or None,
    }


def overview(index: RunIndex, rewrites_known: int, handoffs_known: int) -> Json:
    """The card, and the marks that the page does not have yet."""
    return card(index) | {
        "rewrites": [mark.turn for mark in index.rewrites[rewrites_known:]],
        "handoffs": [mark.turn for mark in index.handoffs[handoffs_known:]],
    }


def stalls(index: RunIndex) -> list[Json]:
    keys = ("first_turn", "last_turn", "title", "ongoing", "map", "x", "y")
    return [{key: getattr(stall, key) for key in keys} for stall in index.stalls()]


def listing(library: Library) -> list[Json]:
    """What takes too long is left for a later request: first the runs' stalls, and then whole runs."""
    deadline = time.monotonic() + READING_SECONDS
    cards: dict[str, Json] = {}
    indexes = []
    for name in reversed(library.scan()):
        cards[name] = {"name": name, "status": "reading"}
        if time.monotonic() < deadline or library.is_open(name):
            with _or_damaged(cards[name]):
                index = library.open(name)
                json.dumps(whole := card(index), allow_nan=False)  # or no browser could read the list
                cards[name] |= whole
                indexes.append(index)
    for index in indexes:
        with _or_damaged(cards[index.name]):
            if cards[index.name]["stalls_known"] and index.look_for_stalls(deadline):
                found = index.stalls()
                cards[index.name] |= {"stalls": len(found), "stalled": bool(found and found[-1].ongoing)}
    return list(cards.values())


@contextmanager
def _or_damaged(card: Json) -> Iterator[None]:
    try:
        yield
    except FAULTS as error:
        card |= {"status": "damaged", "error": describe_fault(error), "stalls_known": False}
