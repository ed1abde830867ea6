"""Puts a reply that came in pieces, as a stream or a list of parts, into the form of a whole one.

litellm's own stream reader loses the order of signed blocks and whatever a server adds to a message.
"""

import json
import re
from collections import defaultdict
from typing import Any

from harness.backends.hosted.cost import dig
from harness.loop import Json, parse_json

DONE = "[DONE]"
MIDWAY = "failed_midway"  # our own key, which marks an error that was not the stream's first event
# The values of these keys come a piece at a time. For any other key, the last value holds.
PIECEWISE = re.compile(r"content|text|refusal|reasoning(_content)?|thinking|summary|arguments|partial_json")
BETWEEN_EVENTS = re.compile(r"\n\n|\n(?=data: ?(?:\{|\[DONE))")  # some servers omit the blank line
LAST_RESPONSES_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def is_stream(text: str) -> bool:
    """Return True if the text begins as an event stream. Gateways mislabel the content type."""
    return bool(re.match(r"\s*(data|event|id|retry|):", text))


def whole_reply(text: str) -> Json | None:
    """Return the reply that a stream holds, or None if it ended early or cannot be read."""
    data = [
        "\n".join(re.findall(r"^data: ?(.*)", event, re.M)).strip()
        for event in BETWEEN_EVENTS.split(re.sub(r"\r\n?", "\n", text))
    ]
    try:
        events = [json.loads(item) for item in data if item.startswith("{")]  # the rest are pings
        for event in events:
            if event.get("error") or dig(event, "choices", 0, "error"):
                return dict(event) | {MIDWAY: event is not events[0]}
            if event.get("type") == "error":
                return {"error": event, MIDWAY: event is not events[0]}
        if any("choices" in event for event in events):
            return _whole_chat(events, done=DONE in data)
        if any(event.get("type") == "message_start" for event in events):
            return _whole_anthropic(events)
        return _whole_responses(events) or _whole_gemini(events)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def _latest(events: list[Json]) -> Json:
    """Return each key's last value that is not empty."""
    return {key: value for event in events for key, value in event.items() if value}


def _merged(pieces: list[Json]) -> Json:
    """Join the pieces of one object into the whole."""
    whole: Json = {}
    for key in dict.fromkeys(key for piece in pieces for key in piece):
        values = [piece[key] for piece in pieces if piece.get(key) is not None]
        if any(isinstance(value, list) for value in values):
            whole[key] = _merged_items([item for value in values for item in _as_parts(value)])
        elif values and isinstance(values[0], dict):
            whole[key] = _merged(values)
        elif values and PIECEWISE.fullmatch(key):
            whole[key] = "".join(values)
        elif values and key == "name":  # some servers split it, and some repeat it
            whole[key] = "".join(dict.fromkeys(values))
        elif values:
            whole[key] = next((value for value in reversed(values) if value), values[0])
    return whole


def _as_parts(value: list[Json] | str) -> list[Json]:
    return value if isinstance(value, list) else [{"type": "text", "text": value}] * bool(value)


def _merged_items(pieces: list[Json]) -> list[Json]:
    """Join the pieces of calls, content parts or reasoning details, which may arrive interleaved."""
    items: list[list[Json]] = []
    open_at: dict[Any, list[Json]] = {}
    for piece in pieces:
        index = piece.get("index")
        if index not in open_at or _begins_another(open_at[index][0], piece):
            items.append([])
            open_at[index] = items[-1]
        open_at[index].append(piece)
    return [_merged(item) for item in items]


def _begins_another(first: Json, piece: Json) -> bool:
    """Return True if `piece` starts a new item, and does not continue the one that `first` began."""
    if piece.get("function") and not piece["function"].get("name") and piece.get("index") is not None:
        return False  # some servers give each piece of a call an id of its own
    if piece.get("index") is None and not piece.get("id") and dig(piece, "function", "name"):
        return True
    return any(first.get(key) and piece.get(key) and first[key] != piece[key] for key in ("id", "type"))


def _whole_chat(events: list[Json], *, done: bool) -> Json | None:
    choices = [event["choices"][0] for event in events if event.get("choices")]
    ending = _latest(choices)
    if not (done or "finish_reason" in ending):
        return None
    # A whole message after the pieces only repeats them.
    pieces = [choice["delta"] for choice in choices if choice.get("delta")]
    message = _merged([choice.get("message") or {} for choice in choices]) | _latest([_merged(pieces)])
    for call in message.get("tool_calls", ()):
        call.pop("index", None)
        call.setdefault("type", "function")
    message["role"] = "assistant"
    choice = {"index": 0, "message": message, "finish_reason": ending.get("finish_reason")}
    usage = {"usage": ending["usage"]} if "usage" in ending else {}  # where Moonshot puts it
    return usage | _latest(events) | {"object": "chat.completion", "choices": [choice]}


def _whole_anthropic(events: list[Json]) -> Json | None:
    message: Json = {}
    blocks: dict[int, list[Json]] = defaultdict(list)
    for event in events:
        match event.get("type"):
            case "message_start":
                message = event["message"]
            case "content_block_start":
                blocks[event["index"]].append(event["content_block"])
            case "content_block_delta":
                blocks[event["index"]].append(event["delta"] | {"type": None})
            case "message_delta":
                message |= event["delta"]
                message["usage"] = message.get("usage", {}) | _latest([event.get("usage") or {}])
            case "message_stop":
                return message | {"content": [_whole_block(pieces) for pieces in blocks.values()]}
    return None


def _whole_block(pieces: list[Json]) -> Json:
    block = pieces[0] | _merged([{key: piece[key] for key in piece if key != "input"} for piece in pieces])
    if written := block.pop("partial_json", ""):
        block["input"] = parse_json(written) or {}  # max_tokens can cut it short
    return block


def _whole_responses(events: list[Json]) -> Json | None:
    ends = [event["response"] for event in events if event.get("type") in LAST_RESPONSES_EVENTS]
    items = [event["item"] for event in events if event.get("type") == "response.output_item.done"]
    return ends[-1] | {"output": ends[-1].get("output") or items} if ends else None


def _whole_gemini(events: list[Json]) -> Json | None:
    reply = _latest(events)
    candidates = [event["candidates"][0] for event in events if event.get("candidates")]
    if "finishReason" not in _latest(candidates):
        return reply if dig(reply, "promptFeedback", "blockReason") else None
    groups: list[list[Json]] = []
    for part in (part for candidate in candidates for part in dig(candidate, "content", "parts") or ()):
        last = groups[-1][-1] if groups else {}
        is_open = "text" in last and "thoughtSignature" not in last
        if is_open and "text" in part and last.get("thought") == part.get("thought"):
            groups[-1].append(part)
        elif part != {"text": ""}:
            groups.append([part])
    parts = [_merged(group) if len(group) > 1 else group[0] for group in groups]
    return reply | {"candidates": [_latest(candidates) | {"content": {"role": "model", "parts": parts}}]}


def joined_parts(parts: list[Json]) -> Json:
    """Return a message's text and reasoning from a list of parts, which litellm cannot read."""
    text = _text_in([part for part in parts if not is_thought(part)])
    thoughts = _text_in([part for part in parts if is_thought(part)])
    return {"content": text} | ({"reasoning_content": thoughts} if thoughts else {})


def is_thought(part: object) -> bool:
    """Return True if this part of a reply's content is reasoning."""
    return dig(part, "type") in ("thinking", "reasoning")


def _text_in(value: object) -> str:
    if isinstance(value, list):
        return "".join(map(_text_in, value))
    if isinstance(value, dict):
        return _text_in(next(filter(None, map(value.get, ("text", "thinking", "reasoning", "summary"))), ""))
    return value if isinstance(value, str) else ""
