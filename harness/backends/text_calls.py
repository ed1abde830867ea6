"""Carries tool calls in plain text, under a protocol with `calls_as_text`. The loop still sees calls."""

import json
import re
from dataclasses import replace

from harness.loop import Call, Reply, Request, Rules, parse_json
from harness.runlog.conversation import without_tool_messages

ARGUMENT = {"press_buttons": "buttons", "update_notes": "notes"}
# A call runs to its closing tag, or else to the end. A tag opened twice was only mentioned the first time.
_CALL = re.compile(r"<(press_buttons|update_notes)>((?:(?!</?\1>).)*+)(</\1>|\Z)", re.S | re.I | re.A)
# Models write calls in these forms when their server has no parser for them.
_LOOKS_LIKE_A_CALL = re.compile(
    r"<\|?(?:tool_call|function[= _]|python_tag)|\[TOOL_CALLS\]|[\"']buttons[\"']\s*:"
    r"|\b(?:press_buttons|update_notes)(?:[\"']\s*[,}]|\s*[({\[>])",
    re.I,
)


def looks_like_a_call(text: str) -> bool:
    """Return True if the text holds a tool call that the server failed to parse."""
    return bool(_LOOKS_LIKE_A_CALL.search(text))


def system_as_sent(rules: Rules, system: str) -> str:
    """Return the system prompt, with how to write calls as text if the protocol asks for that."""
    forms = [rules.press_as_text_prompt, *([rules.notes_as_text_prompt] * (rules.notes_shown != "never"))]
    return "".join([system, *map(rules.say, forms)]) if rules.calls_as_text else system


def as_sent(rules: Rules, request: Request) -> Request:
    """Return the request with no tools or tool messages, if the protocol has calls as text."""
    if not rules.calls_as_text:
        return request
    messages = without_tool_messages(request.messages)
    return replace(request, system=system_as_sent(rules, request.system), tools=[], messages=messages)


def as_heard(rules: Rules, reply: Reply, request: Request) -> Reply:
    """Return the reply with the calls that its text holds, if the protocol has calls as text.

    A player that is not a model makes real calls, so those are first written into its text.
    """
    if not rules.calls_as_text:
        return reply
    text, turn = reply.text, request.turn
    if request.purpose == "handoff" and rules.handoff_written and not _CALL.sub("", text).strip():
        return replace(reply, text="", calls=reply.calls or _calls_in(text, turn))  # a call is no handoff
    if reply.calls and not _calls_in(text, turn):
        text = "\n".join(filter(None, [text, *map(_written, reply.calls)]))
    return replace(reply, text=text, calls=_calls_in(text, turn))


def _calls_in(text: str, turn: int) -> list[Call]:
    # The server may leave reasoning in the text, and a call that the model only thought about is not made.
    answer = text.rpartition("</think>")[2].partition("<think>")[0]
    calls: list[Call] = []
    for tag, body, closed in _CALL.findall(answer):
        name, value = tag.lower(), body.strip()
        if name == "press_buttons":
            listed = parse_json(value)
            value = listed if isinstance(listed, list) else value.replace(",", " ").split()
        arguments = json.dumps({ARGUMENT[name]: value}, ensure_ascii=False) if closed else f"<{tag}>{body}"
        calls.append({"id": f"call_{turn}_{len(calls)}", "name": name, "arguments": arguments})
    return calls


def _written(call: Call) -> str:
    name, arguments = call["name"], parse_json(call["arguments"])
    value = arguments.get(ARGUMENT.get(name)) if isinstance(arguments, dict) else None
    body = ", ".join(map(str, value)) if isinstance(value, list) else value
    return f"<{name}>{body}</{name}>" if isinstance(body, str) else f"{name} {call['arguments']}"
