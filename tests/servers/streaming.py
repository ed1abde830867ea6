"""A whole reply, as the server-sent events in which each provider would stream it."""

import json
from collections.abc import Iterable, Iterator

from tests.servers.seen import Json

Events = Iterator[Json | str]


def encode(events: Iterable[Json | str]) -> bytes:
    lines = [": still working"]
    for event in events:
        if isinstance(event, str):
            lines.append(f"data: {event}")
        else:
            name = f"event: {event['type']}\r\n" if "type" in event else ""
            lines.append(f"{name}data: {json.dumps(event, ensure_ascii=False)}")
    return "".join(f"{line}\r\n\r\n" for line in lines).encode()


def pieces(text: str | None) -> list[str]:
    return [text[start : start + 7] for start in range(0, len(text), 7)] if text else []


def chat_events(reply: Json) -> Events:
    head = {"id": reply["id"], "object": "chat.completion.chunk", "created": 1, "model": reply["model"]}
    for choice in reply["choices"]:
        for delta in chat_deltas(choice["message"]):
            yield head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}], "usage": None}
        yield head | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    yield head | {"choices": [], "usage": reply.get("usage")}
    yield "[DONE]"


def chat_deltas(message: Json) -> Iterator[Json]:
    yield {"role": "assistant", "content": ""}
    for key in ("reasoning_content", "reasoning", "content"):
        yield from ({key: piece} for piece in pieces(message.get(key)))
    for detail in message.get("reasoning_details", ()):
        for piece in pieces(detail["text"]):
            yield {"reasoning_details": [detail | {"text": piece, "signature": ""}]}
        yield {"reasoning_details": [detail | {"text": ""}]}
    for index, call in enumerate(message.get("tool_calls", ())):
        yield {"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": ""}}]}
        for piece in pieces(call["function"]["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def anthropic_events(reply: Json) -> Events:
    opening = {"content": [], "stop_reason": None, "usage": reply["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": reply | opening}
    for index, block in enumerate(reply["content"]):
        kind = block["type"]
        if kind == "tool_use":
            blank: Json = {"input": {}}
            written = pieces(json.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in written]
        else:
            blank = {key: "" for key in (kind, "signature") if key in block}
            deltas = [{"type": f"{kind}_delta", kind: piece} for piece in pieces(block[kind])]
        if "signature" in block:
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        yield {"type": "content_block_start", "index": index, "content_block": block | blank}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
        yield {"type": "ping"}
    usage = {"output_tokens": reply["usage"]["output_tokens"]}
    yield {"type": "message_delta", "delta": {"stop_reason": reply["stop_reason"]}, "usage": usage}
    yield {"type": "message_stop"}


def responses_events(reply: Json) -> Events:
    yield {"type": "response.created", "response": reply | {"status": "in_progress", "output": []}}
    for index, item in enumerate(reply["output"]):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{reply['status']}", "response": reply}


def gemini_events(reply: Json) -> Events:
    """The signature of a text comes after it, in a part of its own."""
    (candidate,) = reply["candidates"]
    for part in candidate.get("content", {}).get("parts", ()):
        marks = {"thought": True} if part.get("thought") else {}
        parts = [{"text": piece} | marks for piece in pieces(part.get("text"))] or [part]
        if "text" in part and "thoughtSignature" in part:
            parts.append(part | {"text": ""})
        for piece in parts:
            yield {"candidates": [{"content": {"role": "model", "parts": [piece]}, "index": 0}]}
    yield reply | {"candidates": [candidate | {"content": {"role": "model", "parts": [{"text": ""}]}}]}
