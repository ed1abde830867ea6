"""litellm's answer, as a provider-neutral reply."""

import json
import re

from harness.backends.hosted.endpoint import Endpoint
from harness.backends.hosted.native import BLOCK_FORMATS, pack
from harness.backends.hosted.receipts import dig
from harness.loop import Call, Json, Reply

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
