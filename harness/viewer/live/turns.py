"""One turn of a run: what was seen, said and done, and the memory after it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache

from harness.analysis.notes.diff import word_diff
from harness.runlog.conversation import frames_named
from harness.runlog.events import BEGINNING, Position
from harness.runlog.records import Event, Json
from harness.viewer.live.index import Mark, RunIndex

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
