"""A request as the person's page is given it: all that a model would get, and nothing else of the run."""

import io
from collections.abc import Iterator, Mapping, Sequence

from harness.backends.text_calls import as_sent
from harness.loop import TOKEN, Json, Part, Request, Rules
from harness.runlog.conversation import neutral_request


def request_view(request: Request, rules: Rules, buttons: Sequence[str]) -> Json:
    """Beside the request itself stand only the pieces of it that get a panel, and what may be answered."""
    is_turn = request.purpose == "turn"
    writes_handoff = not is_turn and rules.handoff_written
    has_notes_tool = any(tool["name"] == "update_notes" for tool in request.tools)
    request = as_sent(rules, request)
    opening = next(_parts(request))
    handoff = _handoff(opening, rules)
    notebooks = [part for part in _parts(request) if "notes" in part][-1:]
    return neutral_request(request.system, request.tools, request.messages, request.tools_off) | {
        "notes": next((part["text"][slice(*part["notes"][1:])] for part in notebooks), None),
        "handoff": handoff,
        "quoted": [part["text"] for part in notebooks + [opening] * bool(handoff)]
        + [rules.say(rules.screen_text)],
        "buttons": list(buttons),
        "may": {
            "press": is_turn and rules.max_buttons,
            "rewrite": has_notes_tool and not writes_handoff,
            "write_handoff": writes_handoff,
        },
        "budgets": {"notes": rules.notes_budget, "handoff": rules.handoff_budget},
        "token_pattern": TOKEN.pattern,
    }


def pictures_of(request: Request, encoded: Mapping[str, bytes]) -> dict[str, bytes]:
    """As PNG, by frame. Those of the request before are not encoded again."""

    def encode(part: Part) -> bytes:
        png = io.BytesIO()
        request.picture(part).save(png, "PNG", compress_level=1)
        return png.getvalue()

    images = (part for part in _parts(request) if part["type"] == "image")
    return {part["frame"]: encoded.get(part["frame"]) or encode(part) for part in images}


def _parts(request: Request) -> Iterator[Part]:
    return (part for message in request.messages for part in message.get("content", ()))


def _handoff(part: Part, rules: Rules) -> str | None:
    """What the first part of a conversation quotes, if it is a handoff."""
    before, _, after = map(rules.say, rules.handoff_text.partition("{handoff}"))
    text: str = part.get("text", "")
    return text.removeprefix(before).removesuffix(after) if before and text.startswith(before) else None
