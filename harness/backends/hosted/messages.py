"""A provider-neutral request, as litellm's arguments."""

import json
import re
from base64 import b64encode
from collections import OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from harness.backends.hosted.cost import dig
from harness.backends.hosted.endpoint import Endpoint
from harness.backends.hosted.params import OWN_SETTINGS, ask_for_summary
from harness.loop import Call, Json, Part, Reply, Request
from harness.runlog.frames import encode_png

# Keeps what a provider needs back, and puts it back as it came.
#
# `Reply.native` may hold:
#   blocks   Anthropic's content blocks or Gemini's parts, in their order, with a gap for each call
#   fields   other keys of the assistant message, such as OpenRouter's reasoning_details
#   calls    other keys of each tool call
# A long string that is part of the reply's text or reasoning is stored as {"$text": [start, end]} or
# {"$reasoning": [start, end]}.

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


# litellm's answer, as a provider-neutral reply.

# litellm appends Gemini's signature to the call's id. The stored blocks hold it already.
SIGNATURE_IN_ID = "__thought__"
LITELLM_FIELDS = ("thinking_blocks", "reasoning_items", "provider_specific_fields")


def read_reply(endpoint: Endpoint, message: Json, body: Json | None, turn: int) -> Reply:
    """`message` is litellm's reading, and `body` the reply as it came, where our client heard it."""
    message, body = encodable([message, body or {}])
    text, reasoning = message.get("content") or "", message.get("reasoning_content") or ""
    given = message.get("tool_calls") or []
    calls = [read_call(call, f"call_{turn}_{index}") for index, call in enumerate(given)]
    if body and endpoint.provider in BLOCK_FORMATS:
        native: Json = {"blocks": BLOCK_FORMATS[endpoint.provider].layout(body)}
        for call in calls:
            call["id"] = call["id"].partition(SIGNATURE_IN_ID)[0]
    elif isinstance(sent := dig(body, "choices", 0, "message"), dict):
        native = chat_extras(sent, len(calls))
    else:
        native = {"fields": picked(message, *LITELLM_FIELDS)}
    native = {key: value for key, value in native.items() if value}
    return Reply(text, calls, reasoning, pack(native, text, reasoning))


def encodable(value: list[Json]) -> list[Json]:
    """JSON can spell half a surrogate pair, which no later request or log line could hold."""
    return list(json.loads(re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(value, ensure_ascii=False))))


def read_call(call: Json, spare_id: str) -> Call:
    name, arguments = dig(call, "function", "name"), dig(call, "function", "arguments")
    return Call(id=str(call.get("id") or spare_id), name=name or "", arguments=arguments or "")


def picked(mapping: Json, *keys: str) -> Json:
    return {key: mapping[key] for key in keys if mapping.get(key)}


def chat_extras(message: Json, call_count: int) -> Json:
    """What chat completions servers add and want back: litellm would nest it where they do not look."""
    fields = picked(message, "reasoning_details", "reasoning", "thinking_blocks", "extra_content")
    if "parts" in message:
        fields["content"] = message["parts"]
    calls = [picked(call, "extra_content") for call in message.get("tool_calls") or ()]
    return {"fields": fields, "calls": calls if any(calls) and len(calls) == call_count else []}


# Repairs of the transport. Each is named in the receipt of every call that needed it.

TOOL_NAME = "tool_name"
ROLE_ORDER = "role_order"
STREAM_USAGE = "stream_usage"

# What a server's parser leaves round a name: a namespace, a call's number, or a template's own tokens.
WRAPPED_NAME = re.compile(
    r"""[\s"'`]*(?:\w+[.:/]\s*)*([A-Za-z][\w-]*)(?::\d+|\(\)|\s*<\|.*)?[\s"'`]*""", re.S
)
REFUSED_ROLE_ORDER = re.compile(r"role \W{0,2}user\W{0,2} after role \W{0,2}tool|roles must alternate", re.I)
# Mistral takes no empty message. These words say nothing of the game or of the call's outcome.
BETWEEN_ROLES = {"role": "assistant", "content": "OK."}


def mend_names(reply: Reply, tools: list[Json]) -> list[str]:
    """Returns every call's name as it was written, if any was mended. A misspelling is the model's own."""
    offered = {tool["name"].lower(): tool["name"] for tool in tools}
    written = [call["name"] for call in reply.calls]
    for call in reply.calls:
        if wrapped := WRAPPED_NAME.fullmatch(call["name"][:200]):
            call["name"] = offered.get(wrapped[1].lower(), call["name"])
    return written if written != [call["name"] for call in reply.calls] else []


def with_alternating_roles(messages: list[Json]) -> list[Json]:
    """For a server that takes no user message straight after a tool result."""
    result: list[Json] = []
    for message in messages:
        if message["role"] == "user" and result and result[-1]["role"] == "tool":
            result.append(dict(BETWEEN_ROLES))
        result.append(message)
    return result


# Pictures kept beyond those of the request at hand, since a game returns to the same screens.
SPARE_PICTURES = 64
# Servers refuse each of these in a request that offers no tool.
TOOL_SETTINGS = ("tools", "tool_choice", "parallel_tool_calls")


class Translator:
    def __init__(self, endpoint: Endpoint, params: Json) -> None:
        self.endpoint = endpoint
        self.params = {key: value for key, value in params.items() if key not in OWN_SETTINGS}
        self.shows_reasoning = bool(params.get("show_reasoning"))
        self.alternates_roles = False
        self.block_format = BLOCK_FORMATS.get(endpoint.provider)
        self.pictures: OrderedDict[tuple[str, int], str] = OrderedDict()

    def arguments(self, request: Request) -> Json:
        messages = [{"role": "system", "content": request.system}] if request.system else []
        messages += [self.message(message, request) for message in request.messages]
        if self.alternates_roles:
            messages = with_alternating_roles(messages)
        while len(self.pictures) > len(request.messages) + SPARE_PICTURES:
            self.pictures.popitem(last=False)
        tools = [{"type": "function", "function": tool} for tool in request.tools]
        # A copy, because litellm may edit what it is given.
        arguments: Json = json.loads(json.dumps(self.params | {"tools": tools})) | {"messages": messages}
        if not tools:
            for key in TOOL_SETTINGS:
                arguments.pop(key, None)
                arguments.get("extra_body", {}).pop(key, None)
        elif request.tools_off:
            arguments["tool_choice"] = "none"
        elif request.purpose == "handoff":
            arguments.pop("tool_choice", None)
        self.ask_for_caching(arguments, request)
        return arguments

    def amendment(self, request: Request) -> Callable[[Json], None] | None:
        """What must still be done to the body that litellm makes."""
        replies = [message for message in request.messages if message["role"] == "assistant"]

        def amend(body: Json) -> None:
            if self.block_format:
                layouts = [self.native(reply, request).get("blocks", []) for reply in replies]
                self.block_format.restore(body, layouts)
            if self.shows_reasoning:
                ask_for_summary(body, self.endpoint)

        return amend if self.block_format or self.shows_reasoning else None

    def drops_thinking(self, request: Request) -> bool:
        return request.history_edited and self.endpoint.is_claude

    def native(self, message: Json, request: Request) -> Json:
        native = native_of(message)
        return without_signed_thinking(native) if self.drops_thinking(request) else native

    def message(self, message: Json, request: Request) -> Json:
        if message["role"] == "user":
            return {"role": "user", "content": [self.part(part, request) for part in message["content"]]}
        if message["role"] == "tool":
            return {"role": "tool", "tool_call_id": message["id"], "content": message["text"]}
        return self.assistant_message(message, request)

    def assistant_message(self, message: Json, request: Request) -> Json:
        native = self.native(message, request)
        text = message["text"]
        result: Json = {"role": "assistant", "content": text if text.strip() else None}
        returned_otherwise = self.block_format or native.get("fields", {}).keys() & {"reasoning", "content"}
        if message["reasoning"] and not returned_otherwise and not self.drops_thinking(request):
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

    def part(self, part: Part, request: Request) -> Json:
        if part["type"] == "text":
            return {"type": "text", "text": part["text"]}
        key = (part["frame"], part["scale"])
        if key not in self.pictures:
            png = encode_png(request.picture(part))
            self.pictures[key] = f"data:image/png;base64,{b64encode(png).decode()}"
        self.pictures.move_to_end(key)
        return {"type": "image_url", "image_url": {"url": self.pictures[key]}}

    def ask_for_caching(self, arguments: Json, request: Request) -> None:
        """Claude caches only when asked. OpenAI needs a key to send a conversation to the same cache."""
        if self.endpoint.uses_responses and self.endpoint.provider == "openai":
            opening = json.dumps(request.messages[0], sort_keys=True)
            arguments.setdefault("prompt_cache_key", sha256(opening.encode()).hexdigest()[:32])
        if not self.endpoint.is_claude or self.endpoint.provider == "openai":
            return
        mark = arguments.pop("cache_control", {"type": "ephemeral"})
        if is_asked_once(request):
            return
        if self.endpoint.provider == "anthropic" and not request.history_edited:
            arguments["cache_control"] = mark
        elif lasting := lasting_messages(arguments["messages"], request.history_edited):
            lasting[-1]["content"][-1]["cache_control"] = mark


def is_asked_once(request: Request) -> bool:
    """A question about a run, which no later request repeats."""
    parts = [part for message in request.messages for part in message.get("content", ())]
    return not request.tools and request.purpose == "turn" and all(part["type"] == "text" for part in parts)


def lasting_messages(messages: list[Json], history_edited: bool) -> list[Json]:
    """The user messages that the next request will repeat. To cache more would cost and never pay back."""
    lasting = []
    for message in messages:
        if message["role"] == "user":
            if history_edited and any(part["type"] == "image_url" for part in message["content"]):
                break
            lasting.append(message)
    return lasting
