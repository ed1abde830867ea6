"""Gemini's generateContent."""

import json

from tests.servers.answers import Fail, Say, Usage
from tests.servers.billing import Rates
from tests.servers.rules import sign
from tests.servers.seen import Call, Json, Message, Seen
from tests.servers.streaming import gemini_events
from tests.servers.wire import Wire


def either(mapping: Json, snake_case: str) -> Json:
    """Google takes each key in two spellings."""
    first, *rest = snake_case.split("_")
    return mapping.get(snake_case) or mapping.get(first + "".join(map(str.title, rest))) or {}


def read_content(content: Json) -> list[Message]:
    """A call is paired with its result by id where it has one, and otherwise by name."""
    results, message = [], Message("assistant" if content.get("role") == "model" else "user")
    for part in content.get("parts", ()):
        if call := either(part, "function_call"):
            arguments = json.dumps(call.get("args", {}))
            message.calls.append(Call(call["name"], arguments, call.get("id", call["name"])))
        elif result := either(part, "function_response"):
            answers, images = result.get("id") or result["name"], result.get("parts", [])
            results.append(Message("tool", result["response"]["content"], images, answers=answers))
        elif image := either(part, "inline_data"):
            message.images.append(image["data"])
        elif part.get("thought"):
            message.reasoning += part["text"]
        else:
            message.text += part["text"]
        if signature := either(part, "thought_signature"):
            message.proof.append([len(message.calls), signature])
    return [*results, message] if message.text or message.images or not results else results


class Gemini(Wire):
    model = "gemini/gemini-3.8-flash"
    variable = "GEMINI"
    base = "/v1beta"
    route = ":generateContent"
    rates = Rates(1.5, 0.15, 7.5)  # as in gemini.yaml
    events = staticmethod(gemini_events)

    def read(self, body: Json, path: str) -> Seen:
        messages = [message for content in body["contents"] for message in read_content(content)]
        system = read_content(either(body, "system_instruction"))[0].text
        tools: list[Json] = []
        for group in body.get("tools", ()):
            tools += group.get("function_declarations") or group["functionDeclarations"]
        mode = either(either(body, "tool_config"), "function_calling_config").get("mode")
        return Seen(system, tools, messages, path.rpartition("/")[2].partition(":")[0], mode == "NONE")

    def write(self, seen: Seen, say: Say | None) -> Json:
        """The first call carries the signature, or else the text does."""
        if say is None:
            return {"modelVersion": seen.model}
        thoughts = [{"text": say.reasoning, "thought": True}] if say.reasoning else []
        text: list[Json] = [{"text": say.text}] if say.text else []
        calls: list[Json] = []
        for call in say.calls:
            named = {"name": call.name, "args": json.loads(call.arguments)}
            calls.append({"functionCall": named | ({"id": call.id} if call.id else {})})
        for part in (calls or text)[:1]:
            part["thoughtSignature"] = sign(seen.prefixes[-1], say.reasoning) * 4
        candidate: Json = {"finishReason": say.finish or "STOP", "index": 0}
        if parts := thoughts + text + calls:
            candidate["content"] = {"role": "model", "parts": parts}
        return {"candidates": [candidate], "modelVersion": seen.model}

    def read_back(self, reply: Json) -> Message:
        return read_content(reply["candidates"][0]["content"])[0]

    def usage(self, usage: Usage) -> Json:
        thoughts = usage.output // 2
        counts = {
            "promptTokenCount": usage.input,
            "cachedContentTokenCount": usage.cached,
            "candidatesTokenCount": usage.output - thoughts,
            "thoughtsTokenCount": thoughts,
            "totalTokenCount": usage.input + usage.output,
        }
        return {"usageMetadata": counts}

    def error(self, fail: Fail) -> Json:
        return {"error": {"code": fail.status, "message": fail.message, "status": fail.kind}}
