"""How a built-in player reads its notebook from a request, and writes a call."""

import json

from harness.loop import Call, Request


def notebook_in(request: Request) -> str:
    """As it was last shown."""
    quoted = [part for message in request.messages for part in message.get("content", ()) if "notes" in part]
    if not quoted:
        return ""
    _, start, end = quoted[-1]["notes"]
    return str(quoted[-1]["text"][start:end])


def tool_call(request: Request, name: str, **arguments: object) -> Call:
    return {"id": f"{name}_{request.turn}", "name": name, "arguments": json.dumps(arguments)}
