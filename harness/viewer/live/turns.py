"""One turn of a run: what was seen, said, done and sent."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from harness.analysis.notes.diff import word_diff
from harness.runlog.conversation import Conversation, digest
from harness.runlog.events import BEGINNING, Event, Position
from harness.viewer.live.index import Mark, RunIndex

Json = dict[str, Any]
EARLIER_TURNS = 6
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
        return str(index.event_at(index.turn_start(turn))["frame"])
    prompts = (event for _, event in index.events(BEGINNING, index.end) if event["type"] == "prompt")
    first = next(prompts, None)
    parts = first["message"]["content"] if first else []
    return next((part["frame"] for part in parts if part["type"] == "image"), None)


def notes_at(index: RunIndex, turn: int, back: int = 0) -> Event:
    """The notebook after that turn, or so many versions earlier."""
    place = _marks_until(index.rewrites, turn) - 1 - back
    if place < 0:
        return {"text": "", "version": 0, "tokens": 0, "turn": None}
    return index.event_at(index.rewrites[place].start)


def turn_view(index: RunIndex, turn: int) -> Json:
    notes, before = notes_at(index, turn), notes_at(index, turn, back=1)
    first_version = not before["text"] and notes["turn"] == 0
    handoffs = _marks_until(index.handoffs, turn)
    return {
        "turn": turn,
        "frame": frame_after(index, turn),
        "events": [_without_signatures(event) for _, event in events_of(index, turn)],
        "earlier": list(_earlier(index, turn)),
        "notes": notes
        | {"diff": cached_diff(notes["text"] if first_version else before["text"], notes["text"])},
        "handoff": index.event_at(index.handoffs[handoffs - 1].start) if handoffs else None,
    }


def calls_of(index: RunIndex, turn: int) -> list[Json]:
    """Each request of the turn, retries and the handoff after it included."""
    asked = [(end, event) for end, event in events_of(index, turn) if event["type"] in ("prompt", "reply")]
    if not asked:
        return []
    (first, _), (last, final) = asked[0], asked[-1]
    wanted = {end for end, _ in asked}
    handoffs = bisect_left(index.handoffs, first, key=_start)
    opening = index.handoffs[handoffs - 1].start if handoffs else BEGINNING
    rewrites = bisect_left(index.rewrites, opening, key=_start)
    notes = index.event_at(index.rewrites[rewrites - 1].start)["text"] if rewrites else ""

    conversation, calls = Conversation(index.run.manifest, notes), []
    for end, event in index.events(opening, last):
        request = conversation.add(event)
        if request is not None and end in wanted:
            matches = digest(request) == event.get("request")
            calls.append(_call(event, request) | {"answered": True, "matches": matches})
    if final["type"] == "prompt":  # still on its way, or the run stopped there
        request = conversation.add(final | {"type": "reply", "rejected": True})
        calls.append(_call(final, request) | {"answered": False})
    return calls


def _call(event: Event, request: Json | None) -> Json:
    return {"turn": event["turn"], "purpose": event["purpose"], "request": request}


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


def _without_signatures(event: Event) -> Event:
    return {key: value for key, value in event.items() if key not in ("native", "state")}


def _marks_until(marks: list[Mark], turn: int) -> int:
    return bisect_right(marks, turn, key=lambda mark: mark.turn)


def _start(mark: Mark) -> Position:
    return mark.start
