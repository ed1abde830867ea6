"""Undoes the damage that a server does to a reply, and names each repair for the receipt."""

import re

from harness.loop import Json, Reply

# Each repair is named in the receipt of every call that needed it.
TOOL_NAME, ROLE_ORDER, STREAM_USAGE = "tool_name", "role_order", "stream_usage"
REASONING_IN_TEXT, HALF_CHARACTER = "reasoning_in_text", "half_character"
# This damage cannot be undone, since the server keeps the model's words to itself.
UNPARSED_CALLS = (
    "The server cannot parse the model's tool calls, or drops those that name an unknown tool. "
    "Play with --protocol blank-page-text-v1, which needs no parser."
)

# A server's parser may leave a namespace, a call's number or a template's own tokens round a name.
WRAPPED_NAME = re.compile(
    r"""[\s"'`]*(?:\w+[.:/]\s*)*([A-Za-z][\w-]*)(?::\d+|\(\)|\s*<\|.*)?[\s"'`]*""", re.S
)
# Open models mark their reasoning in these ways. A tag in backticks is only being talked about.
THINKING_TAG = re.compile(r"(?<!`)(?:<(/?)(?:seed:)?think>|◁(/?)think▷|\[(/?)THINK\])")
# The first two choices skip an escaped backslash and a whole pair. The third is half of a pair.
ESCAPE = re.compile(r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})", re.I)
SURROGATE = re.compile("[\ud800-\udfff]")


def split_thinking(text: str) -> tuple[str, str]:
    """Return the reasoning that a server left in a reply's text, and the rest of the text.

    A chat template may write the opening tag itself, and max_tokens may come before the closing one.
    """
    thoughts: list[str] = []
    answer: list[str] = []
    start, is_open = 0, False
    for tag in THINKING_TAG.finditer(text):
        closes = any(tag.groups())
        (thoughts if closes or is_open else answer).append(text[start : tag.start()])
        start, is_open = tag.end(), not closes
    if not start:
        return "", text
    (thoughts if is_open else answer).append(text[start:])
    return "".join(thoughts).strip(), "".join(answer).strip()


def replace_half_characters(reply: Reply) -> bool:
    """Replace each escape for half an emoji in the calls' arguments, and return True if there was one."""
    written = [call["arguments"] for call in reply.calls]
    for call in reply.calls:
        call["arguments"] = ESCAPE.sub(lambda found: "\\ufffd" if found[1] else found[0], call["arguments"])
    return written != [call["arguments"] for call in reply.calls]


def fix_tool_names(reply: Reply, tools: list[Json]) -> list[str]:
    """Strip wrappers and letter case from the calls' names, but leave a model's own misspelling.

    Return every call's name as it was written if any was changed, or else an empty list.
    """
    offered = {tool["name"].lower(): tool["name"] for tool in tools}
    written = [call["name"] for call in reply.calls]
    for call in reply.calls:
        if wrapped := WRAPPED_NAME.fullmatch(call["name"][:200]):
            call["name"] = offered.get(wrapped[1].lower(), call["name"])
    return written if written != [call["name"] for call in reply.calls] else []
