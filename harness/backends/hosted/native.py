"""Keeps what a provider needs back, and puts it back as it came.

`Reply.native` may hold:
  blocks   Anthropic's content blocks or Gemini's parts, in their order, with a gap for each call
  fields   other keys of the assistant message, such as OpenRouter's reasoning_details
  calls    other keys of each tool call
A long string that is part of the reply's text or reasoning is stored as {"$text": [start, end]} or
{"$reasoning": [start, end]}.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from harness.backends.hosted.receipts import dig
from harness.loop import Json

SHORTEST_REFERENCE = 40


def packed(value: Any, sources: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: packed(inner, sources) for key, inner in value.items()}
    if isinstance(value, list):
        return [packed(inner, sources) for inner in value]
    if isinstance(value, str) and len(value) >= SHORTEST_REFERENCE:
        for name, source in sources.items():
            if (start := source.find(value)) >= 0:
                return {name: [start, start + len(value)]}
    return value


def unpacked(value: Any, sources: dict[str, str]) -> Any:
    if isinstance(value, list):
        return [unpacked(inner, sources) for inner in value]
    if not isinstance(value, dict):
        return value
    match list(value.items()):
        case [(name, [int(start), int(end)])] if name in sources:
            return sources[name][start:end]
    return {key: unpacked(inner, sources) for key, inner in value.items()}


def pack(native: Json, text: str, reasoning: str) -> Json:
    return dict(packed(native, {"$text": text, "$reasoning": reasoning}))


def native_of(message: Json) -> Json:
    return dict(unpacked(message["native"], {"$text": message["text"], "$reasoning": message["reasoning"]}))


@dataclass(frozen=True)
class BlockFormat:
    """A wire format in which a reply is a list of blocks. litellm would reorder them or move signatures."""

    in_reply: tuple[str | int, ...]
    history: str
    role: str
    blocks: str
    call_keys: tuple[str, ...]  # rebuilt from `Reply.calls`, so not stored again

    def layout(self, body: Json) -> list[Json]:
        return [
            {"call": {key: value for key, value in block.items() if key not in self.call_keys}}
            if is_call(block)
            else block
            for block in dig(body, *self.in_reply) or ()
            # Anthropic sends blank text, but does not take it back.
            if not (block.get("type") == "text" and not block["text"].strip())
        ]

    def restore(self, body: Json, layouts: list[list[Json]]) -> None:
        """Gives each assistant message of a request its own layout."""
        replies = [message for message in body[self.history] if message.get("role") == self.role]
        for reply, layout in zip(replies, layouts, strict=True):
            calls = [block for block in reply[self.blocks] if is_call(block)]
            if layout and len(calls) == sum("call" in block for block in layout):
                reply[self.blocks] = list(filled(layout, iter(calls)))


def is_call(block: Json) -> bool:
    return block.get("type") == "tool_use" or "functionCall" in block or "function_call" in block


def filled(layout: list[Json], calls: Iterator[Json]) -> Iterator[Json]:
    return (next(calls) | block["call"] if "call" in block else block for block in layout)


BLOCK_FORMATS = {
    "anthropic": BlockFormat(
        ("content",), "messages", "assistant", "content", ("input", "id", "name", "type")
    ),
    "gemini": BlockFormat(
        ("candidates", 0, "content", "parts"), "contents", "model", "parts", ("functionCall",)
    ),
}


def without_signed_thinking(native: Json) -> Json:
    """Claude's signatures cover all earlier messages, so they are void once one has changed."""
    signed = ("thinking", "redacted_thinking")
    return {"blocks": [block for block in native.get("blocks", ()) if block.get("type") not in signed]}
