"""Anthropic's Messages API."""

import json

from tests.servers.answers import Fail, Say, Usage
from tests.servers.billing import Rates
from tests.servers.rules import check_signature, sign
from tests.servers.seen import Broken, Call, Json, Message, Seen
from tests.servers.streaming import anthropic_events
from tests.servers.wire import Wire


def read_blocks(role: str, content: str | list[Json]) -> list[Message]:
    results: list[Message] = []
    message = Message(role)
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    for place, block in enumerate(blocks):
        message.cache_mark |= "cache_control" in block
        match block["type"]:
            case "text":
                message.text += block["text"]
            case "image":
                message.images.append(block["source"]["data"])
            case "tool_use":
                message.calls.append(Call(block["name"], json.dumps(block["input"]), block["id"]))
            case "thinking":
                message.reasoning += block["thinking"]
                message.proof.append([len(message.calls), block["thinking"], block.get("signature")])
            case "tool_result":
                if place != len(results):
                    raise Broken("tool_result blocks must come first.")
                results.append(read_blocks("tool", block["content"])[0])
                results[-1].answers = block["tool_use_id"]
    return [*results, message] if len(blocks) > len(results) or not blocks else results


class Anthropic(Wire):
    model = "anthropic/claude-sonnet-5-5"
    variable = "ANTHROPIC"
    base = ""
    route = "/v1/messages"
    rates = Rates(2, 0.1, 10, 2.5)
    events = staticmethod(anthropic_events)
    is_claude = True

    def read(self, body: Json, path: str) -> Seen:
        messages = [m for sent in body["messages"] for m in read_blocks(sent["role"], sent["content"])]
        messages[-1].cache_mark |= "cache_control" in body
        tools = [
            {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]}
            for tool in body.get("tools", ())
        ]
        system = read_blocks("system", body.get("system", []))[0].text
        return Seen(system, tools, messages, body["model"], body.get("tool_choice") == {"type": "none"})

    def check(self, seen: Seen) -> None:
        blocks = [block for message in seen.body["messages"] for block in message["content"]]
        if any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            raise Broken("A text block must hold more than white space.")
        if sum(message.cache_mark for message in seen.messages) > 4:
            raise Broken("At most 4 blocks may have cache_control.")
        for index, message in enumerate(seen.messages):
            for _, thinking, signature in message.proof:
                check_signature(seen, index, thinking, signature)

    def write(self, seen: Seen, say: Say | None) -> Json:
        """Thinks again before each further call, so that the order of blocks matters."""
        say, content = say or Say(), []

        def think(thought: str) -> None:
            if say.reasoning:
                signature = sign(seen.prefixes[-1], thought)
                content.append({"type": "thinking", "thinking": thought, "signature": signature})

        think(say.reasoning)
        if say.text:
            content.append({"type": "text", "text": say.text})
        for index, call in enumerate(say.calls):
            if index:
                think("")
            used = {"id": call.id, "name": call.name, "input": json.loads(call.arguments)}
            content.append({"type": "tool_use", **used})
        finish = say.finish or ("tool_use" if say.calls else "end_turn")
        reply = {"id": "msg_1", "type": "message", "role": "assistant", "model": seen.model}
        return reply | {"content": content, "stop_reason": finish, "stop_sequence": None}

    def read_back(self, reply: Json) -> Message:
        return read_blocks("assistant", reply["content"])[0]

    def usage(self, usage: Usage) -> Json:
        counts = {"input_tokens": usage.input - usage.cached - usage.written, "output_tokens": usage.output}
        cache = {"cache_read_input_tokens": usage.cached, "cache_creation_input_tokens": usage.written}
        return {"usage": counts | cache}

    def error(self, fail: Fail) -> Json:
        return {"type": "error", "error": {"type": fail.kind, "message": fail.message}}
