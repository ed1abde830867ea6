"""Chat completions, as OpenAI-compatible servers, Moonshot and OpenRouter speak it."""

from tests.servers.answers import Fail, Say, Usage
from tests.servers.billing import Rates
from tests.servers.rules import check_signature, sign
from tests.servers.seen import Broken, Call, Json, Message, Seen
from tests.servers.streaming import chat_events
from tests.servers.wire import Wire


class Chat(Wire):
    model = "openai/scripted-model"
    variable = "OPENAI"
    route = "/v1/chat/completions"
    rates = Rates(1, 0.1, 5)
    events = staticmethod(chat_events)

    def read(self, body: Json, path: str) -> Seen:
        messages = [self.read_message(message) for message in body["messages"]]
        system = messages.pop(0) if messages[0].role == "system" else Message("system")
        tools = [tool["function"] for tool in body.get("tools", ())]
        return Seen(system.text, tools, messages, body["model"], body.get("tool_choice") == "none")

    def read_message(self, sent: Json) -> Message:
        if "provider_specific_fields" in sent:
            raise Broken("A message may not hold provider_specific_fields.")
        content = sent.get("content") or []
        parts: list[Json] = [{"type": "text", "text": content}] if isinstance(content, str) else content
        message = Message(sent["role"], answers=sent.get("tool_call_id", ""))
        message.text = "".join(part["text"] for part in parts if part["type"] == "text")
        message.images = [p["image_url"]["url"].partition(",")[2] for p in parts if p["type"] == "image_url"]
        message.cache_mark = any("cache_control" in part for part in parts)
        for call in sent.get("tool_calls") or ():
            message.calls.append(
                Call(call["function"]["name"], call["function"]["arguments"], call.get("id"))
            )
        message.reasoning, message.proof = self.read_reasoning(sent)
        return message

    def read_reasoning(self, sent: Json) -> tuple[str, list[Json]]:
        reasoning = (sent.get("reasoning_content") or "").strip()
        return reasoning, [{"text": sent["reasoning_content"]}] if reasoning else []

    def write_reasoning(self, seen: Seen, reasoning: str) -> Json:
        return {"reasoning_content": reasoning}

    def write(self, seen: Seen, say: Say | None) -> Json:
        reply: Json = {"id": "chat-1", "object": "chat.completion", "created": 1, "model": seen.model}
        if say is None:
            return reply | {"choices": []}
        message: Json = {"role": "assistant", "content": say.text or None}
        if say.reasoning:
            message |= self.write_reasoning(seen, say.reasoning)
        if say.calls:
            message["tool_calls"] = [
                {"type": "function", "function": {"name": call.name, "arguments": call.arguments}}
                | ({"id": call.id} if call.id else {})
                for call in say.calls
            ]
        finish = say.finish or ("tool_calls" if say.calls else "stop")
        return reply | {"choices": [{"index": 0, "message": message, "finish_reason": finish}]}

    def read_back(self, reply: Json) -> Message:
        return self.read_message(reply["choices"][0]["message"])

    def usage(self, usage: Usage) -> Json:
        counts = {"prompt_tokens": usage.input, "completion_tokens": usage.output}
        return {"usage": counts | {"total_tokens": usage.input + usage.output} | self.usage_details(usage)}

    def usage_details(self, usage: Usage) -> Json:
        return {"prompt_tokens_details": {"cached_tokens": usage.cached}}


class Moonshot(Chat):
    model = "moonshot/kimi-k3"
    variable = "MOONSHOT"
    rates = Rates(3, 0.3, 15)

    def check(self, seen: Seen) -> None:
        for fixed in ("temperature", "top_p"):
            if fixed in seen.body:
                raise Broken(f"invalid {fixed}: this model allows only its default")

    def usage_details(self, usage: Usage) -> Json:
        return {"cached_tokens": usage.cached}


class OpenRouter(Chat):
    """Serves Claude, which asks the most of a client. Its rates differ from the price table's."""

    model = "openrouter/anthropic/claude-fable-5.2"
    variable = "OPENROUTER"
    base = "/api/v1"
    rates = Rates(8.4, 0.21, 42, 10.5)
    is_claude = True

    def read_reasoning(self, sent: Json) -> tuple[str, list[Json]]:
        details = sent.get("reasoning_details") or []
        return "".join(detail["text"] for detail in details), details

    def write_reasoning(self, seen: Seen, reasoning: str) -> Json:
        detail = {"type": "reasoning.text", "text": reasoning, "format": "anthropic-claude-v1", "index": 0}
        signed = detail | {"signature": sign(seen.prefixes[-1], reasoning)}
        return {"reasoning": reasoning, "reasoning_details": [signed]}

    def check(self, seen: Seen) -> None:
        for index, message in enumerate(seen.messages):
            for detail in message.proof:
                check_signature(seen, index, detail["text"], detail.get("signature"))

    def usage_details(self, usage: Usage) -> Json:
        details = {"cached_tokens": usage.cached, "cache_write_tokens": usage.written}
        return {"prompt_tokens_details": details, "cost": self.rates.cost(usage)}

    def error(self, fail: Fail) -> Json:
        return {"error": {"message": fail.message, "code": fail.status}}
