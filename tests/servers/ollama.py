"""Ollama's own chat API."""

import json

from tests.servers.answers import Fail, Say, Usage
from tests.servers.billing import Rates
from tests.servers.seen import Call, Json, Message, Seen
from tests.servers.wire import Wire


class Ollama(Wire):
    model = "ollama_chat/scripted-model"
    variable = "OLLAMA"
    base = ""
    route = "/api/chat"
    rates = Rates(0, 0, 0)

    def read(self, body: Json, path: str) -> Seen:
        system, *messages = map(self.read_message, body["messages"])
        return Seen(
            system.text, [tool["function"] for tool in body.get("tools", ())], messages, body["model"]
        )

    def read_message(self, sent: Json) -> Message:
        calls = [
            Call(call["function"]["name"], json.dumps(call["function"]["arguments"]), call["id"])
            for call in sent.get("tool_calls", ())
        ]
        thinking = sent.get("thinking", "")
        said = (sent.get("content", ""), sent.get("images", []), calls, sent.get("tool_call_id", ""))
        return Message(sent["role"], *said, thinking, [thinking] if thinking else [])

    def write(self, seen: Seen, say: Say | None) -> Json:
        say = say or Say()
        message = {"role": "assistant", "content": say.text}
        if say.reasoning:
            message["thinking"] = say.reasoning
        if say.calls:
            message["tool_calls"] = [
                {"id": call.id, "function": {"name": call.name, "arguments": json.loads(call.arguments)}}
                for call in say.calls
            ]
        return {"model": seen.model, "message": message, "done": True, "done_reason": say.finish or "stop"}

    def read_back(self, reply: Json) -> Message:
        return self.read_message(reply["message"])

    def usage(self, usage: Usage) -> Json:
        return {"prompt_eval_count": usage.input, "eval_count": usage.output}

    def error(self, fail: Fail) -> Json:
        return {"error": fail.message}
