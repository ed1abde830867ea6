"""Asking to see a model's reasoning, in each provider's words, without changing how it thinks."""

import re

from harness.backends.hosted.endpoint import Endpoint
from harness.backends.hosted.library import table_entry
from harness.loop import Json

REFUSED_SUMMARY = re.compile(r"reasoning[. ]summar|thinking[\w.]*\.display|include_?thoughts", re.I)
# Each of these, under its parent key, only chooses what is shown.
SHOWN = {
    "thinking": ("display",),
    "reasoning": ("summary", "generate_summary"),
    "reasoning_effort": ("summary",),
    "thinkingConfig": ("includeThoughts",),
    "thinking_config": ("includeThoughts", "include_thoughts"),
}
ADAPTIVE = {"type": "adaptive"}


def thinks_unasked(model: str) -> bool:
    entry = table_entry(model)
    return bool(entry.get("thinking_always_on") or entry.get("thinking_on_by_default"))


def ask_for_summary(body: Json, endpoint: Endpoint) -> None:
    """Chat completions servers show what they have unasked."""
    if endpoint.provider == "anthropic":
        if thinks_unasked(endpoint.model):
            body.setdefault("thinking", dict(ADAPTIVE))
        if body.get("thinking", {}).get("type") in ("adaptive", "enabled"):
            body["thinking"].setdefault("display", "summarized")
    elif endpoint.provider == "gemini":
        body.setdefault("generationConfig", {}).setdefault("thinkingConfig", {})["includeThoughts"] = True
    elif "input" in body:
        body.setdefault("reasoning", {}).setdefault("summary", "auto")


def without_display(settings: Json, model: str, parent: str = "") -> Json:
    """Also without a mapping that held nothing else, or only what the model does unasked."""
    kept: Json = {}
    for key, value in settings.items():
        if key in SHOWN.get(parent, ()):
            continue
        if isinstance(value, dict):
            value = without_display(value, model, key)
            if not value or (key == "thinking" and value == ADAPTIVE and thinks_unasked(model)):
                continue
            if key == "reasoning_effort" and list(value) == ["effort"]:
                value = value["effort"]
        kept[key] = value
    return kept
