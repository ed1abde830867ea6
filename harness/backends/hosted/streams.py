"""A streamed reply, put together as the server would have sent it whole.

litellm's own stream reader loses the order of signed blocks and whatever a server adds to a message.
"""

import json
import re
from collections import defaultdict
from typing import Any

from harness.backends.hosted.cost import dig
from harness.loop import Json, parse_json

# Some compatible servers send a reply's content as a list of parts, which litellm cannot read.


def join_text_parts(body: Json | None) -> bool:
    """Edits the reply in place, and says whether there was a list."""
    message = dig(body, "choices", 0, "message")
    parts = dig(message, "content")
    if not isinstance(parts, list):
        return False
    message["content"] = text_in([part for part in parts if not is_thought(part)])
    if thoughts := text_in([part for part in parts if is_thought(part)]):
        message["reasoning_content"] = thoughts
    return True


def is_thought(part: object) -> bool:
    return dig(part, "type") in ("thinking", "reasoning")


def text_in(value: object) -> str:
    if isinstance(value, list):
        return "".join(map(text_in, value))
    if isinstance(value, dict):
        return text_in(
            value.get("text") or value.get("thinking") or value.get("reasoning") or value.get("summary")
        )
    return value if isinstance(value, str) else ""


DONE = "[DONE]"
MIDWAY = "failed_midway"  # our own key, beside an error that was not the first event
# These come a piece at a time. Of any other key, the last value holds.
PIECEWISE = re.compile(r"content|text|refusal|reasoning(_content)?|thinking|summary|arguments|partial_json")
BETWEEN_EVENTS = re.compile(r"\n\n|\n(?=data: ?(?:\{|\[DONE))")  # some servers omit the blank line
LAST_RESPONSES_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def is_stream(text: str) -> bool:
    """By its first line, since gateways mislabel it."""
    return bool(re.match(r"\s*(data|event|id|retry|):", text))


def whole_reply(text: str) -> Json | None:
    """None if the stream ended before the reply did, or cannot be read."""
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
            return whole_chat(events, done=DONE in data)
        if any(event.get("type") == "message_start" for event in events):
            return whole_anthropic(events)
        return whole_responses(events) or whole_gemini(events)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def latest(events: list[Json]) -> Json:
    return {key: value for event in events for key, value in event.items() if value}


def merged(pieces: list[Json]) -> Json:
    whole: Json = {}
    for key in dict.fromkeys(key for piece in pieces for key in piece):
        values = [piece[key] for piece in pieces if piece.get(key) is not None]
        if any(isinstance(value, list) for value in values):
            whole[key] = merged_items([item for value in values for item in as_parts(value)])
        elif values and isinstance(values[0], dict):
            whole[key] = merged(values)
        elif values and PIECEWISE.fullmatch(key):
            whole[key] = "".join(values)
        elif values and key == "name":  # some servers split it, and some repeat it
            whole[key] = "".join(dict.fromkeys(values))
        elif values:
            whole[key] = next((value for value in reversed(values) if value), values[0])
    return whole


def as_parts(value: list[Json] | str) -> list[Json]:
    return value if isinstance(value, list) else [{"type": "text", "text": value}] * bool(value)


def merged_items(pieces: list[Json]) -> list[Json]:
    """Calls, parts of the content or details of the reasoning, whose pieces may take turns."""
    items: list[list[Json]] = []
    open_at: dict[Any, list[Json]] = {}
    for piece in pieces:
        index = piece.get("index")
        if index not in open_at or begins_another(open_at[index][0], piece):
            items.append([])
            open_at[index] = items[-1]
        open_at[index].append(piece)
    return [merged(item) for item in items]


def begins_another(first: Json, piece: Json) -> bool:
    if piece.get("function") and not piece["function"].get("name") and piece.get("index") is not None:
        return False  # some servers give each piece of a call an id of its own
    if piece.get("index") is None and not piece.get("id") and dig(piece, "function", "name"):
        return True
    return any(first.get(key) and piece.get(key) and first[key] != piece[key] for key in ("id", "type"))


def whole_chat(events: list[Json], *, done: bool) -> Json | None:
    choices = [event["choices"][0] for event in events if event.get("choices")]
    ending = latest(choices)
    if not (done or "finish_reason" in ending):
        return None
    # A whole message after the pieces only repeats them.
    pieces = [choice["delta"] for choice in choices if choice.get("delta")]
    message = merged([choice.get("message") or {} for choice in choices]) | {
        key: value for key, value in merged(pieces).items() if value
    }
    for call in message.get("tool_calls", ()):
        call.pop("index", None)
        call.setdefault("type", "function")
    message["role"] = "assistant"
    choice = {"index": 0, "message": message, "finish_reason": ending.get("finish_reason")}
    usage = {"usage": ending["usage"]} if "usage" in ending else {}  # where Moonshot puts it
    return usage | latest(events) | {"object": "chat.completion", "choices": [choice]}


def whole_anthropic(events: list[Json]) -> Json | None:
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
                message["usage"] = message.get("usage", {}) | latest([event.get("usage") or {}])
            case "message_stop":
                return message | {"content": [whole_block(pieces) for pieces in blocks.values()]}
    return None


def whole_block(pieces: list[Json]) -> Json:
    block = pieces[0] | merged([{key: piece[key] for key in piece if key != "input"} for piece in pieces])
    if written := block.pop("partial_json", ""):
        block["input"] = parse_json(written) or {}  # max_tokens can cut it short
    return block


def whole_responses(events: list[Json]) -> Json | None:
    ends = [event["response"] for event in events if event.get("type") in LAST_RESPONSES_EVENTS]
    items = [event["item"] for event in events if event.get("type") == "response.output_item.done"]
    return ends[-1] | {"output": ends[-1].get("output") or items} if ends else None


def whole_gemini(events: list[Json]) -> Json | None:
    reply, candidates = (
        latest(events),
        [event["candidates"][0] for event in events if event.get("candidates")],
    )
    if "finishReason" not in latest(candidates):
        return reply if dig(reply, "promptFeedback", "blockReason") else None
    groups: list[list[Json]] = []
    for part in (part for candidate in candidates for part in dig(candidate, "content", "parts") or ()):
        last = groups[-1][-1] if groups else {}
        is_open = "text" in last and "thoughtSignature" not in last
        if is_open and "text" in part and last.get("thought") == part.get("thought"):
            groups[-1].append(part)
        elif part != {"text": ""}:
            groups.append([part])
    parts = [merged(group) if len(group) > 1 else group[0] for group in groups]
    return reply | {"candidates": [latest(candidates) | {"content": {"role": "model", "parts": parts}}]}
