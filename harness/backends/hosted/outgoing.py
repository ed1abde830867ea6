"""A provider-neutral request, as litellm's arguments."""

import json
from base64 import b64encode
from collections import OrderedDict
from collections.abc import Callable
from hashlib import sha256

from harness.backends.hosted.endpoint import Endpoint
from harness.backends.hosted.native import BLOCK_FORMATS, native_of, without_signed_thinking
from harness.backends.hosted.params import OWN_SETTINGS
from harness.backends.hosted.reasoning import ask_for_summary
from harness.backends.hosted.repairs import with_alternating_roles
from harness.loop import Json, Part, Request
from harness.runlog.frames import encode_png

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
