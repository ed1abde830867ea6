"""Joins logged events back into the requests that were sent."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping

from harness.runlog.records import Event, Json, Manifest, ReplyEvent
from harness.runlog.run import Run


def digest(value: object) -> str:
    """Return the SHA-256 of a JSON value, whatever the order of its keys."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def reply_digest(reply: Mapping[str, object]) -> str:
    """Return a short hash of a reply event.

    With it, `verify` can see a change to a reply that no later request repeats, such as the last one.
    """
    return digest({key: reply[key] for key in reply.keys() - {"time", "request", "digest"}})[:16]


def frames_named(event: Event) -> list[str]:
    """Return the hashes of the screenshots that an event refers to."""
    match event["type"]:
        case "turn":
            return [event["frame"]] if event["frame"] else []
        case "prompt":
            messages = [event["message"]]
        case "start":
            messages = event["state"].get("messages", [])
        case _:
            return []
    parts = (part for message in messages for part in message.get("content", ()))
    return [part["frame"] for part in parts if part["type"] == "image"]


def neutral_request(system: str, tools: list[Json], messages: list[Json], tools_off: bool) -> Json:
    """Return all that a model is given, in no provider's format. A picture is its frame's hash and scale."""
    plain = [
        {
            **message,
            "content": [{k: v for k, v in part.items() if k != "notes"} for part in message["content"]],
        }
        if message["role"] == "user"
        else message
        for message in messages
    ]
    return {"system": system, "tools": tools, "tools_off": tools_off, "messages": plain}


def notes_by_reference(message: Json, notes: str) -> Json:
    """Return a user message as the log stores it, with the notebook's version in place of its text."""

    def stored(part: Json) -> Json:
        version, start, end = part.get("notes", (None, 0, 0))
        if version is None or not notes or part["text"][start:end] != notes:
            return part
        return {
            "type": "notes",
            "version": version,
            "before": part["text"][:start],
            "after": part["text"][end:],
        }

    return {**message, "content": [stored(part) for part in message["content"]]}


def without_tool_messages(messages: list[Json]) -> list[Json]:
    """Return the history for a model that writes its calls as text: results open the next user message."""
    sent: list[Json] = []
    results: list[Json] = []
    for message in messages:
        if message["role"] == "tool":
            results.append({"type": "text", "text": message["text"] + "\n"})
        elif message["role"] == "user":
            sent.append({**message, "content": [*results, *message["content"]]})
            results = []
        else:
            sent.append({**message, "calls": []})
    return sent


class Conversation:
    """A conversation that is rebuilt from logged events, without agent.py, which a user may have edited.

    Add events in order, from the start of the log, or from a handoff if `notes` is the notebook at that
    point.
    """

    def __init__(self, manifest: Manifest, notes: str = "") -> None:
        self._manifest = manifest
        self._notes = notes
        self._history: list[Json] = []
        self._asked: list[Json] = []

    def add(self, event: Event) -> Json | None:
        """Take in the next event. If it is a reply, return the request that it answered."""
        match event["type"]:
            case "start":
                self._history = list(event["state"].get("messages", ()))
            case "notes":
                self._notes = event["text"]
            case "handoff":
                self._history = []
            case "prompt":
                parts = [self._with_notes(part) for part in event["message"]["content"]]
                self._asked = [*self._history[: event["after"]], {"role": "user", "content": parts}]
            case "result":
                self._history.append(
                    {"role": "tool", "id": event["id"], "name": event["name"], "text": event["text"]}
                )
            case "reply":
                if not event["rejected"] and (event["text"].strip() or event["calls"]):
                    said = {"text": event["text"], "reasoning": event["reasoning"], "native": event["native"]}
                    calls = event.get("calls_in_history", event["calls"])
                    self._history = [*self._asked, {"role": "assistant", "calls": calls, **said}]
                return self.pending(event.get("tools_off", False))
        return None

    def pending(self, tools_off: bool = False) -> Json:
        """Return the request of the last prompt, whether or not it was answered."""
        manifest, messages = self._manifest, self._with_screenshots_kept()
        if manifest["protocol"]["mapping"].get("calls_as_text"):
            messages = without_tool_messages(messages)
        return neutral_request(manifest["system"], manifest["tools"], messages, tools_off)

    def _with_notes(self, part: Json) -> Json:
        if part["type"] != "notes":
            return part
        return {"type": "text", "text": part["before"] + self._notes + part["after"]}

    def _with_screenshots_kept(self) -> list[Json]:
        rules = self._manifest["protocol"]["mapping"]
        allowance = rules.get("screenshots_kept")
        if allowance is None:
            return self._asked
        stand_in = {"type": "text", "text": rules["screen_dropped_text"]}
        sent = []
        for message in reversed(self._asked):
            parts = message.get("content", ())
            if any(part["type"] == "image" for part in parts):
                allowance -= 1
                if allowance < 0:
                    message = {**message, "content": [stand_in if p["type"] == "image" else p for p in parts]}
            sent.append(message)
        return sent[::-1]


def requests(run: Run, events: Iterable[Event] | None = None) -> Iterator[tuple[ReplyEvent, Json]]:
    """Yield each reply event with the request that it answered."""
    conversation = Conversation(run.manifest)
    for event in run.events() if events is None else events:
        if (request := conversation.add(event)) is not None and event["type"] == "reply":
            yield event, request
