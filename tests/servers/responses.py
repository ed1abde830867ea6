"""OpenAI's Responses API."""

from tests.servers.answers import Say, Usage
from tests.servers.billing import Rates
from tests.servers.seen import Broken, Call, Json, Message, Seen, digest
from tests.servers.streaming import responses_events
from tests.servers.wire import Wire


def read_content(message: Message, content: str | list[Json]) -> Message:
    parts = [{"text": content}] if isinstance(content, str) else content
    message.text += "".join(part.get("text", "") for part in parts)
    message.images += [part["image_url"].partition(",")[2] for part in parts if "image_url" in part]
    return message


def read_items(items: list[Json]) -> list[Message]:
    messages: list[Message] = []
    for item in items:
        kind = item.get("type", "message")
        if kind == "function_call_output":
            messages.append(read_content(Message("tool", answers=item["call_id"]), item["output"]))
            continue
        if kind == "message" and item["role"] != "assistant":
            messages.append(read_content(Message(item["role"]), item["content"]))
            continue
        if not messages or messages[-1].role != "assistant":
            messages.append(Message("assistant"))
        reply = messages[-1]
        if kind == "reasoning":
            reply.reasoning += "".join(part["text"] for part in item["summary"])
            place = len(reply.calls) + bool(reply.text)
            reply.proof.append([place, item.get("id"), item.get("encrypted_content"), item["summary"]])
        elif kind == "function_call":
            reply.calls.append(Call(item["name"], item["arguments"], item["call_id"]))
        else:
            read_content(reply, item["content"])
    return messages


class Responses(Wire):
    model = "openai/responses/gpt-6.2-sol"
    variable = "OPENAI"
    route = "/v1/responses"
    rates = Rates(2, 0.1, 10, 2.5)
    events = staticmethod(responses_events)

    def read(self, body: Json, path: str) -> Seen:
        tools = [
            {k: tool[k] for k in ("name", "description", "parameters")} for tool in body.get("tools", ())
        ]
        messages, tools_off = read_items(body["input"]), body.get("tool_choice") == "none"
        system = messages.pop(0).text if messages[0].role == "system" else body.get("instructions", "")
        return Seen(system, tools, messages, body["model"], tools_off)

    def check(self, seen: Seen) -> None:
        if any(not encrypted for message in seen.messages for _, _, encrypted, _ in message.proof):
            raise Broken("A reasoning item was not stored here, and has no encrypted_content.")

    def write(self, seen: Seen, say: Say | None) -> Json:
        mark = seen.prefixes[-1]
        output: list[Json] = []
        say = say or Say()

        def think(*thoughts: str) -> None:
            summary = [{"type": "summary_text", "text": thought} for thought in thoughts]
            item: Json = {"type": "reasoning", "id": f"rs_{mark}{len(output)}", "summary": summary}
            if "reasoning.encrypted_content" in seen.body.get("include", ()):
                item["encrypted_content"] = digest(item) * 4
            output.append(item)

        if say.reasoning:
            think(say.reasoning)
        done = {"status": "completed"}
        if say.text:
            content = [{"type": "output_text", "text": say.text, "annotations": []}]
            said = {"type": "message", "id": f"msg_{mark}", "role": "assistant", "content": content}
            output.append(said | done)
        for index, call in enumerate(say.calls):
            if index and say.reasoning:
                think()
            named = {"call_id": call.id, "name": call.name, "arguments": call.arguments}
            output.append({"type": "function_call", "id": f"fc_{mark}{index}"} | named | done)
        ending = (
            {"status": "incomplete", "incomplete_details": {"reason": say.finish}} if say.finish else done
        )
        reply = {"id": f"resp_{mark}", "object": "response", "created_at": 1, "model": seen.model}
        return reply | ending | {"output": output, "error": None}

    def read_back(self, reply: Json) -> Message:
        return read_items(reply["output"])[0]

    def usage(self, usage: Usage) -> Json:
        counts = {"input_tokens": usage.input, "output_tokens": usage.output}
        details = {
            "total_tokens": usage.input + usage.output,
            "input_tokens_details": {"cached_tokens": usage.cached, "cache_write_tokens": usage.written},
            "output_tokens_details": {"reasoning_tokens": usage.output // 2},
        }
        return {"usage": counts | details}
