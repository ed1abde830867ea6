"""Repairs of the transport. Each is named in the receipt of every call that needed it."""

import re

from harness.loop import Json, Reply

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
