"""Builds the JSON that the viewer's pages show: of one turn, of one run, and of the list of runs."""

import base64
import json
import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import lru_cache
from operator import attrgetter
from typing import Literal

from harness.games.labels import Labels
from harness.games.ledger.recall import recall_of
from harness.lab.memory.facts import fact_lives
from harness.lab.memory.probes import probe_results
from harness.lab.notes.diff import word_diff
from harness.lab.notes.trace import trace_losses
from harness.lab.viewer.index import FAULTS, Library, RunIndex, describe_fault
from harness.runlog.conversation import Conversation, digest, frames_named
from harness.runlog.files import BEGINNING, FRAMES
from harness.runlog.records import Event, Json, PromptEvent, ReplyEvent
from harness.runlog.run import command_to_go_on
from harness.runlog.turns import Turn, turns_in

# A request that has taken this long opens no further run, and leaves the rest to the next request.
READING_SECONDS = 0.4
# How many turns before the one on show are listed in short.
EARLIER_TURNS = 6
# These stops can come between a prompt and its sending. Any other stop there came from the provider.
STOPS_BEFORE_SENDING = (
    *("max_turns", "max_cost", "max_total_cost", "max_minutes", "cost_unknown", "goal", "max_stall"),
    *("interrupted", "disk_full", "script_ended", "watchdog", "scenario_failed", "exported"),
)
# The keys that a card takes from the run's summary as they are.
FROM_SUMMARY = (
    *("official", "verified", "start", "seed", "parent", "created", "max_turns", "scored", "inherited"),
    *("reasoning_tokens", "cost_is_upper_bound"),
    *("max_cost", "cost_usd", "known_cost_usd", "repairs", "unanswered_calls", "unanswered_usd"),
)

Outcome = Literal["answered", "empty", "rejected", "failed", "stopped", "killed", "pending"]
cached_diff = lru_cache(maxsize=64)(word_diff)
_turn = attrgetter("turn")


def turn_view(index: RunIndex, turn: int, version: int | None = None) -> Json:
    """Return a turn with the few turns before it, and the notebook and handoff that stood after it."""
    handoffs = bisect_right(index.handoffs, turn, key=_turn)
    return next(own_events(index, range(turn, turn + 1))) | {
        "earlier": list(_earlier(index, turn)),
        "notes": notes_at(index, turn, version),
        "handoff": index.handoff(handoffs - 1) if handoffs else None,
        "handoff_before": index.handoff(handoffs - 2)["text"] if handoffs > 1 else "",
    }


def ending(index: RunIndex) -> Json:
    """Return a run's overview, with its last turn and that turn's pictures, as the viewer may close next."""
    turn, pictures = turn_view(index, index.turns), {}
    seen = (frame for event in turn["events"] if event["type"] == "prompt" for frame in frames_named(event))
    for frame in filter(None, {*seen, *(each["frame"] for each in (turn, *turn["earlier"]))}):
        with suppress(*FAULTS):
            pictures[frame] = base64.b64encode(index.run.frames().png(frame)).decode()
    return {"run": overview(index, 0, 0), "turn": turn, "pictures": pictures}


def own_events(index: RunIndex, wanted: range) -> Iterator[Json]:
    """Yield each wanted turn's events and the screen after it. The last turn also has all logged since.

    A version of the notes that was replaced within the turn comes with its diff.
    """
    turns = turns_in(index.events(index.turn_starts[max(wanted[0] - 1, 0)], wanted[-1]))
    for number in wanted:
        turn = next((turn for turn in turns if turn.number == number), Turn(number))
        since = [event for later in turns for event in later.events] if number == index.turns else []
        events: list[Json] = [dict(event, native=None, state=None) for event in turn.events + since]
        rewrites = [event for event in events if event["type"] == "notes" and event["turn"] == number]
        for place, event in enumerate(rewrites[:-1], bisect_left(index.rewrites, number, key=_turn)):
            event["diff"] = changed_notes(index, place)["diff"]
        yield {
            "turn": number,
            "frame": turn.end["frame"] if turn.end else _frame_after(index, 0),
            "events": events,
        }


def _frame_after(index: RunIndex, turn: int) -> str | None:
    """Return the screen after a turn. For turn 0, that is the first screen that the player saw."""
    if turn:
        return index.turn_event(turn)["frame"]
    prompts = (event for event in index.events(BEGINNING, 0) if event["type"] == "prompt")
    return next((frame for prompt in prompts for frame in frames_named(prompt)), None)


def _earlier(index: RunIndex, turn: int) -> Iterator[Json]:
    """Yield the words, buttons and screen of the few turns before this one."""
    words = ""
    for event in index.events(index.turn_starts[max(turn - 1 - EARLIER_TURNS, 0)], turn - 1):
        if event["type"] == "reply":
            words = (event["text"].strip() or event["reasoning"])[:240]
        elif event["type"] == "turn" and event["turn"] >= turn - EARLIER_TURNS:
            number, buttons = event["turn"], event["buttons"]
            yield {"turn": number, "words": words, "buttons": buttons, "frame": event["frame"]}


def notes_at(index: RunIndex, turn: int, version: int | None = None) -> Json:
    """Return the notebook after a turn. If the turn rewrote it several times, `version` may pick one."""
    place = bisect_right(index.rewrites, turn, key=_turn) - 1
    if place < 0:
        return {"text": "", "version": 0, "tokens": 0, "turn": None, "diff": []}
    replaced = range(bisect_left(index.rewrites, turn, key=_turn), place)
    return changed_notes(index, next((n for n in replaced if index.notes(n)["version"] == version), place))


def changed_notes(index: RunIndex, place: int) -> Json:
    """Return a version of the notes with its diff. Notes that the run was given show no change."""
    notes = index.notes(place)
    before = index.notes(place - 1)["text"] if place else "" if notes["turn"] else notes["text"]
    return {**notes, "place": place, "diff": cached_diff(before, notes["text"])}


def attempts_of(index: RunIndex, turn: int) -> list[Json]:
    """Return each attempt to reach the model in a turn, with what was sent and what came back.

    Retries and the handoff after the turn are included. The last turn also has whatever was sent since.
    """
    if index.run.player.imported:
        return []
    handoffs = bisect_left(index.handoffs, index.turn_starts[max(turn - 1, 0)], key=attrgetter("start"))
    opening = index.handoffs[handoffs - 1].start if handoffs else BEGINNING
    rewrites = bisect_left(index.rewrites, opening, key=attrgetter("start"))
    conversation = Conversation(index.run.manifest, index.notes(rewrites - 1)["text"] if rewrites else "")
    unfinished: Outcome = "pending" if index.status == "playing" else "killed"
    attempts = _attempts(conversation, index.events(opening, turn), unfinished)
    return [attempt for attempt in attempts if min(attempt["turn"], index.turns) == turn]


def _attempts(conversation: Conversation, events: Iterator[Event], unfinished: Outcome) -> Iterator[Json]:
    """Yield an attempt for each reply, and for each request that was sent and got none."""
    asked: PromptEvent | None = None  # the prompt that is waiting for an answer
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
    has_content = reply["text"].strip() or reply["calls"]
    return {
        "turn": reply["turn"],
        "purpose": reply["purpose"],
        "outcome": "rejected" if reply["rejected"] else "answered" if has_content else "empty",
        "cause": reply["receipt"].get("error"),
        "request": request,
        "answered": True,
        "matches": digest(request) == reply.get("request"),
        "reply": said if any(said.values()) else None,
        "repairs": reply["receipt"].get("repairs", []),
    }


def memory_view(index: RunIndex) -> Json:
    """Return the facts, losses and false beliefs of a run, the last from its latest probes.

    This reads the whole log, so a page asks for it last, and a damaged run gets none.
    """
    if index.damage:
        return {"facts": [], "findings": [], "beliefs": [], "unread": True}
    readers = probe_results(index.run)
    probes = {"probed": bool(readers), "beliefs": readers[-1]["beliefs"] if readers else []}
    return _read_from_log(index, index.end.offset) | probes


def search_texts(index: RunIndex, notes_known: int, handoffs_known: int) -> Json:
    """Return the notes and handoffs that the page's search does not have yet."""
    notes = [index.notes(place) for place in range(notes_known, len(index.rewrites))]
    return {"notes": notes, "handoffs": list(map(index.handoff, range(handoffs_known, len(index.handoffs))))}


@lru_cache(maxsize=4)
def _read_from_log(index: RunIndex, revision: int) -> Json:
    """Return the facts and losses of a run. `revision` is only there to renew the cache as the log grows."""
    turns = index.turns  # taken first, since the log may grow meanwhile
    facts = [asdict(life) for life in fact_lives(index.run)]
    return {"turns": turns, "facts": facts, "findings": trace_losses(index.run)["findings"]}


def card(index: RunIndex) -> Json:
    """Return what the list of runs and the head of a run's page show of a run."""
    run, figures, turns, labels = index.run, index.figures, index.turns, Labels.of(index.run)
    manifest, player = run.manifest, run.player
    rom, status, stop, last = manifest["rom"], index.status, index.summary.stop, index.summary.last_event
    can_go_on = status in ("stopped", "killed") and not player.imported
    return {
        **{key: figures[key] for key in FROM_SUMMARY},
        "status": status,
        "error": index.damage,
        "stop": stop,
        "wait": last if last and last["type"] == "wait" and status == "playing" else None,
        "go_on": command_to_go_on(str(run.folder), figures["stop_reason"], turns) if can_go_on else None,
        "revision": index.end.offset,
        "name": index.name,
        "id": manifest["id"],
        "arm": run.arm,
        "player": {"name": player.name, "kind": player.kind, "marks": player.marks},
        "protocol": {"label": figures["protocol"], "fingerprint": figures["fingerprint"]},
        "imported": player.imported,
        "game": labels.game,
        "rom": {"name": rom["name"], "sha256": rom["sha256"], "identity": rom["identity"]},
        "ladder": labels.ladder,
        "emulator": manifest["versions"]["emulator"],
        "first_turn": 0,
        "turns": turns,
        "only_notes": "turns" in run.unknown,  # each turn is only a version of the notes
        "frame": figures["last_frame"] or _frame_after(index, max(turns - 1, 0)),
        "place": index.turn_event(turns).get("referee", {}).get("place") if turns else None,
        "milestones": figures["milestones"] or {},
        "recall": _recall(index, index.end.offset) if status in ("stopped", "killed") else None,
        "stalls_known": not player.imported or any(run.folder.glob(f"{FRAMES}/*.png")),
    }


@lru_cache(maxsize=4096)
def _recall(index: RunIndex, revision: int) -> Json | None:
    """Return a run's recall, and how many questions it never reached. `revision` only renews the cache."""
    recall = recall_of(index.run, index.summary.score)
    return recall and {"share": recall["recall"], "of": recall["questions"], "unreached": recall["unreached"]}


def overview(index: RunIndex, rewrites_known: int, handoffs_known: int) -> Json:
    """Return the run's card, with the turns of the rewrites and handoffs that the page does not have yet."""
    return card(index) | {
        "rewrites": [mark.turn for mark in index.rewrites[rewrites_known:]],
        "handoffs": [mark.turn for mark in index.handoffs[handoffs_known:]],
    }


def stalls(index: RunIndex) -> list[Json]:
    """Return the run's stalls, as the timeline and the maps mark them."""
    keys = ("first_turn", "last_turn", "title", "ongoing", "map", "x", "y")
    return [{key: getattr(stall, key) for key in keys} for stall in index.stalls()]


def listing(library: Library) -> list[Json]:
    """Return a card for every run. Stalls, and then whole runs, wait for a later request if time runs out."""
    deadline = time.monotonic() + READING_SECONDS
    cards: dict[str, Json] = {}
    indexes = []
    for name in reversed(library.scan()):
        cards[name] = {"name": name, "status": "reading"}
        if time.monotonic() < deadline or library.is_open(name):
            with _or_damaged(cards[name]):
                index = library.open(name)
                json.dumps(whole := card(index), allow_nan=False)  # one NaN would make the list unreadable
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
    """Mark the card as damaged if the block fails, so that one bad run does not break the list."""
    try:
        yield
    except FAULTS as error:
        card |= {"status": "damaged", "error": describe_fault(error), "stalls_known": False}
