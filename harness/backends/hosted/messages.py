"""Translates between our provider-neutral requests and replies and litellm's messages.

What a provider needs back is kept in `Reply.native`, and is sent back as it came. That may hold:

    blocks   Anthropic's content blocks or Gemini's parts, in their order, with a gap for each call
    fields   other keys of the assistant message, such as OpenRouter's reasoning_details
    calls    other keys of each tool call

A long string that is part of the reply's text or reasoning is stored as {"$text": [start, end]} or
{"$reasoning": [start, end]}.
"""

import json
from base64 import b64encode
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from itertools import takewhile
from typing import Any

from harness.backends.hosted.cost import dig
from harness.backends.hosted.endpoint import Endpoint
from harness.backends.hosted.params import AS_GIVEN, OWN_SETTINGS
from harness.backends.hosted.repairs import (
    HALF_CHARACTER,
    REASONING_IN_TEXT,
    SURROGATE,
    THINKING_TAG,
    replace_half_characters,
    split_thinking,
)
from harness.backends.identity import ADAPTIVE_THINKING
from harness.backends.model_table import table_entry, thinks_by_default
from harness.loop import Call, Json, Part, Reply, Request
from harness.runlog.frames import encode_png

SHORTEST_REFERENCE = 40
# litellm appends Gemini's signature to the call's id. The stored blocks hold it already.
SIGNATURE_IN_ID = "__thought__"
LITELLM_FIELDS = ("thinking_blocks", "reasoning_items", "provider_specific_fields")

# Mistral takes no empty message. These words say nothing of the game or of the call's outcome.
BETWEEN_ROLES = {"role": "assistant", "content": "OK."}

# This many pictures are kept beyond the current request's, since a game returns to the same screens.
SPARE_PICTURES = 64
# Servers refuse each of these in a request that offers no tool.
TOOL_SETTINGS = ("tools", "tool_choice", "parallel_tool_calls")


def _packed(value: Any, sources: dict[str, str]) -> Any:
    """Replace each long string that is part of one of the sources with a reference to it."""
    if isinstance(value, dict):
        return {key: _packed(inner, sources) for key, inner in value.items()}
    if isinstance(value, list):
        return [_packed(inner, sources) for inner in value]
    if isinstance(value, str) and len(value) >= SHORTEST_REFERENCE:
        for name, source in sources.items():
            if (start := source.find(value)) >= 0:
                return {name: [start, start + len(value)]}
    return value


def _unpacked(value: Any, sources: dict[str, str]) -> Any:
    """Replace each reference with the text that it points to."""
    if isinstance(value, list):
        return [_unpacked(inner, sources) for inner in value]
    if not isinstance(value, dict):
        return value
    match list(value.items()):
        case [(name, [int(start), int(end)])] if name in sources:
            return sources[name][start:end]
    return {key: _unpacked(inner, sources) for key, inner in value.items()}


@dataclass(frozen=True)
class BlockFormat:
    """A wire format in which a reply is a list of blocks. litellm would reorder them or move signatures."""

    in_reply: tuple[str | int, ...]
    history: str
    role: str
    blocks: str
    call_keys: tuple[str, ...]  # these are rebuilt from `Reply.calls`, so they are not stored again

    def layout(self, body: Json) -> list[Json]:
        """Return the reply's blocks in their order, with a gap for each call."""
        return [
            {"call": {key: value for key, value in block.items() if key not in self.call_keys}}
            if _is_call(block)
            else block
            for block in dig(body, *self.in_reply) or ()
            # Anthropic sends blank text, but does not take it back.
            if not (block.get("type") == "text" and not block["text"].strip())
        ]

    def restore(self, body: Json, layouts: list[list[Json]]) -> None:
        """Edit a request's body so that each assistant message has the blocks that it came with."""
        replies = [message for message in body[self.history] if message.get("role") == self.role]
        for reply, layout in zip(replies, layouts, strict=True):
            calls = [block for block in reply[self.blocks] if _is_call(block)]
            if layout and len(calls) == sum("call" in block for block in layout):
                reply[self.blocks] = [calls.pop(0) | old["call"] if "call" in old else old for old in layout]


def _is_call(block: Json) -> bool:
    return block.get("type") == "tool_use" or "functionCall" in block or "function_call" in block


BLOCK_FORMATS = {
    "anthropic": BlockFormat(
        ("content",), "messages", "assistant", "content", ("input", "id", "name", "type")
    ),
    "gemini": BlockFormat(
        ("candidates", 0, "content", "parts"), "contents", "model", "parts", ("functionCall",)
    ),
}


def read_reply(
    endpoint: Endpoint, message: Json, body: Json | None, turn: int
) -> tuple[Reply, dict[str, bool]]:
    """Return the reply from litellm's reading, `message`, and from the raw `body` if we have it.

    The second value says, for each repair that a reply's words can need, whether it was made.
    """
    # JSON can spell half a surrogate pair, which no later request or log line could hold.
    both, halves = SURROGATE.subn("\ufffd", json.dumps([message, body], ensure_ascii=False))
    message, body = json.loads(both)
    written, reasoning = message.get("content") or "", message.get("reasoning_content") or ""
    given = message.get("tool_calls") or []
    calls = [_read_call(call, f"call_{turn}_{index}") for index, call in enumerate(given)]
    if body and endpoint.provider in BLOCK_FORMATS:
        native: Json = {"blocks": BLOCK_FORMATS[endpoint.provider].layout(body)}
        for call in calls:
            call["id"] = call["id"].partition(SIGNATURE_IN_ID)[0]
    elif isinstance(sent := dig(body, "choices", 0, "message"), dict):
        native = _chat_extras(sent, len(calls))
    else:
        native = {"fields": _picked(message, *LITELLM_FIELDS)}
    thinking, text = split_thinking(written)
    if text != written and "blocks" not in native:  # the server still gets its message back as it came
        apart = (
            {}
            if native["fields"].keys() & {"reasoning", "content"}
            else _picked(message, "reasoning_content")
        )
        native["fields"] = {"content": written} | apart | native["fields"]
    reasoning = "\n\n".join(filter(None, [reasoning, thinking]))
    native = {key: value for key, value in native.items() if value}
    reply = Reply(text, calls, reasoning, _packed(native, {"$text": text, "$reasoning": reasoning}))
    halved = replace_half_characters(reply) or halves > 0
    # litellm has already parted the reasoning from a text that begins with <think>.
    raw = dig(body, "choices", 0, "message", "content") or dig(body, "message", "content") or written
    return reply, {REASONING_IN_TEXT: bool(THINKING_TAG.search(str(raw))), HALF_CHARACTER: halved}


def _read_call(call: Json, spare_id: str) -> Call:
    name, arguments = dig(call, "function", "name"), dig(call, "function", "arguments")
    return Call(id=str(call.get("id") or spare_id), name=name or "", arguments=arguments or "")


def _picked(mapping: Json, *keys: str) -> Json:
    return {key: mapping[key] for key in keys if mapping.get(key)}


def _chat_extras(message: Json, call_count: int) -> Json:
    """Return the keys that chat completions servers add and want back, which litellm would misplace."""
    fields = _picked(message, "reasoning_details", "reasoning", "thinking_blocks", "extra_content")
    if "parts" in message:
        fields["content"] = message["parts"]
    calls = [_picked(call, "extra_content") for call in message.get("tool_calls") or ()]
    return {"fields": fields, "calls": calls if any(calls) and len(calls) == call_count else []}


class Translator:
    """A writer of litellm's arguments for one endpoint, which encodes each picture only once."""

    def __init__(self, endpoint: Endpoint, params: Json) -> None:
        self.endpoint, self.alternates_roles = endpoint, False
        self.params = {key: value for key, value in params.items() if key not in (*OWN_SETTINGS, AS_GIVEN)}
        self.as_given: Json = params.get(AS_GIVEN, {})
        self.asks_for_cache = endpoint.is_claude or "cache_control" in params
        self.shows_reasoning = bool(params.get("show_reasoning"))
        self.block_format = BLOCK_FORMATS.get(endpoint.provider)
        self.pictures: OrderedDict[tuple[str, int], str] = OrderedDict()

    def arguments(self, request: Request) -> Json:
        """Return litellm's arguments for the request, without the model, address and key."""
        messages = [{"role": "system", "content": request.system}] if request.system else []
        for message in request.messages:
            follows_result = messages and messages[-1]["role"] == "tool"
            if self.alternates_roles and follows_result and message["role"] == "user":
                messages.append(dict(BETWEEN_ROLES))
            messages.append(self._message(message, request))
        while len(self.pictures) > len(request.messages) + SPARE_PICTURES:
            self.pictures.popitem(last=False)
        tools = [{"type": "function", "function": tool} for tool in request.tools]
        # This is a deep copy, because litellm may edit what it is given.
        arguments: Json = json.loads(json.dumps(self.params | {"tools": tools})) | {"messages": messages}
        if not tools:
            for key in TOOL_SETTINGS:
                arguments.pop(key, None)
                arguments.get("extra_body", {}).pop(key, None)
        elif request.tools_off:
            arguments["tool_choice"] = "none"
        elif request.purpose == "handoff":
            arguments.pop("tool_choice", None)
        # For most of Kimi's models, litellm would turn this into a user message in its own words.
        if self.endpoint.provider == "moonshot" and arguments.get("tool_choice") == "required":
            arguments.setdefault("extra_body", {})["tool_choice"] = arguments.pop("tool_choice")
        self._ask_for_caching(arguments, request)
        return arguments

    def amendment(self, request: Request) -> Callable[[Json], None] | None:
        """Return a function that edits the body which litellm makes, or None if it needs no edit."""
        replies = [message for message in request.messages if message["role"] == "assistant"]

        def amend(body: Json) -> None:
            if self.block_format:
                layouts = [self._native(reply, request).get("blocks", []) for reply in replies]
                self.block_format.restore(body, layouts)
            _merge_into(body, self.as_given)
            if self.shows_reasoning:
                _ask_for_summary(body, self.endpoint)

        return amend if self.block_format or self.as_given or self.shows_reasoning else None

    def _drops_thinking(self, request: Request) -> bool:
        """Return True if Claude's signatures are void, because an earlier message has changed."""
        return request.history_edited and self.endpoint.is_claude

    def _native(self, message: Json, request: Request) -> Json:
        """Return what the provider needs back with this assistant message."""
        sources = {"$text": message["text"], "$reasoning": message["reasoning"]}
        native: Json = _unpacked(message["native"], sources)
        if not self._drops_thinking(request):
            return native
        signed = ("thinking", "redacted_thinking")
        return {"blocks": [block for block in native.get("blocks", ()) if block.get("type") not in signed]}

    def _message(self, message: Json, request: Request) -> Json:
        if message["role"] == "user":
            return {"role": "user", "content": [self._part(part, request) for part in message["content"]]}
        if message["role"] == "tool":
            return {"role": "tool", "tool_call_id": message["id"], "content": message["text"]}
        return self._assistant_message(message, request)

    def _assistant_message(self, message: Json, request: Request) -> Json:
        native = self._native(message, request)
        text = message["text"]
        result: Json = {"role": "assistant", "content": text if text.strip() else None}
        returned_otherwise = self.block_format or native.get("fields", {}).keys() & {"reasoning", "content"}
        if message["reasoning"] and not returned_otherwise and not self._drops_thinking(request):
            result["reasoning_content"] = message["reasoning"]
        extras = native.get("calls") or [{}] * len(message["calls"])
        calls = [
            {"id": call["id"], "type": "function", "function": {k: call[k] for k in ("name", "arguments")}}
            | extra
            for call, extra in zip(message["calls"], extras, strict=False)  # calls as text are not listed
        ]
        if calls:
            result["tool_calls"] = calls
        return result | dict(native.get("fields", {}))

    def _part(self, part: Part, request: Request) -> Json:
        if part["type"] == "text":
            return {"type": "text", "text": part["text"]}
        key = (part["frame"], part["scale"])
        if key not in self.pictures:
            png = encode_png(request.picture({**part, "scale": 1}), part["scale"])
            self.pictures[key] = f"data:image/png;base64,{b64encode(png).decode()}"
        self.pictures.move_to_end(key)
        return {"type": "image_url", "image_url": {"url": self.pictures[key]}}

    def _ask_for_caching(self, arguments: Json, request: Request) -> None:
        """Add what makes caching work: Claude must be asked, and OpenAI needs a key to route by."""
        if self.endpoint.uses_responses and self.endpoint.provider == "openai":
            opening = json.dumps(request.messages[0], sort_keys=True)
            arguments.setdefault("prompt_cache_key", sha256(opening.encode()).hexdigest()[:32])
        mark = arguments.pop("cache_control", {"type": "ephemeral"})
        if not self.asks_for_cache or _is_asked_once(request):
            return
        if self.endpoint.provider == "anthropic" and not request.history_edited:
            arguments["cache_control"] = mark
            return
        # Only what the next request repeats is cached, since more would cost and never pay back.
        lasting = [message["content"] for message in arguments["messages"] if message["role"] == "user"]
        if request.history_edited:
            lasting = list(takewhile(lambda parts: all(part["type"] == "text" for part in parts), lasting))
        if lasting:
            lasting[-1][-1]["cache_control"] = mark


def _merge_into(body: Json, settings: Json) -> None:
    for key, value in settings.items():
        if isinstance(value, dict):
            _merge_into(body.setdefault(key, {}), value)
        else:
            body[key] = value


def _is_asked_once(request: Request) -> bool:
    """Return True for a question about a run, which no later request repeats."""
    parts = [part for message in request.messages for part in message.get("content", ())]
    return not request.tools and request.purpose == "turn" and all(part["type"] == "text" for part in parts)


def _ask_for_summary(body: Json, endpoint: Endpoint) -> None:
    """Edit the body to ask for the model's reasoning, without changing how it thinks.

    Chat completions servers need nothing, since they show what they have unasked.
    """
    if endpoint.provider == "anthropic":
        # Every recent Claude thinks unasked, so one that is newer than the table is taken to.
        if thinks_by_default(endpoint.model) or (
            "claude" in endpoint.name and not table_entry(endpoint.model)
        ):
            body.setdefault("thinking", dict(ADAPTIVE_THINKING))
        if body.get("thinking", {}).get("type") in ("adaptive", "enabled"):
            body["thinking"].setdefault("display", "summarized")
    elif endpoint.provider == "gemini":
        body.setdefault("generationConfig", {}).setdefault("thinkingConfig", {})["includeThoughts"] = True
    elif "input" in body:
        body.setdefault("reasoning", {}).setdefault("summary", "auto")
