"""Some compatible servers send a reply's content as a list of parts, which litellm cannot read."""

from harness.backends.hosted.receipts import dig
from harness.loop import Json


def join_text_parts(body: Json | None) -> bool:
    """Edits the reply in place, and says whether there was a list."""
    message = dig(body, "choices", 0, "message")
    parts = dig(message, "content")
    if not isinstance(parts, list):
        return False
    message["content"] = text_in([part for part in parts if not is_thought(part)])
    if thoughts := text_in([part for part in parts if is_thought(part)]):
        message["reasoning_content"] = thoughts
    return True


def is_thought(part: object) -> bool:
    return dig(part, "type") in ("thinking", "reasoning")


def text_in(value: object) -> str:
    if isinstance(value, list):
        return "".join(map(text_in, value))
    if isinstance(value, dict):
        return text_in(
            value.get("text") or value.get("thinking") or value.get("reasoning") or value.get("summary")
        )
    return value if isinstance(value, str) else ""
