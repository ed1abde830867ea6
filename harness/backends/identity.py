"""Says when two sets of settings are the same player. It is safe to import where litellm is not wanted."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from harness.backends.hosted.cost import table_entry
from harness.loop import Json
from harness.secrets import is_secret_name
from harness.userfiles import parse_number, plain_key

# These change how a request travels or what its reply shows, and not what the model does.
TRANSPORT_PARAMS = ("stream", "show_reasoning", "timeout", "request_timeout")
# Each of these, under its parent key, only chooses how much of the reasoning is shown.
DISPLAY_PARAMS = {
    "thinking": ("display",),
    "reasoning": ("summary", "generate_summary"),
    "reasoning_effort": ("summary",),
    "thinkingConfig": ("includeThoughts",),
    "thinking_config": ("includeThoughts", "include_thoughts"),
}
ADAPTIVE_THINKING = {"type": "adaptive"}

# The kind of value that a param takes, by its name.
FRACTIONS = re.compile(r"temperature|\w+_p|\w+_penalty|(request_)?timeout")
WHOLE_NUMBERS = re.compile(r"seed|top_k|top_logprobs|\w+_tokens|thinking_budget")
KEYWORDS = re.compile(r"reasoning_effort|effort|tool_choice|service_tier|verbosity|ttl")
FREE_TEXT = re.compile(r"stop|user|metadata|\w*headers|\w+_key")


def player_identity(settings: Mapping[str, Any]) -> Json:
    """Return the `model` and `params` that decide how a player plays. Equal results are the same player.

    `settings` is a config as a mapping, stored or live. Keys, transport settings such as `stream` and
    `timeout`, and settings that only show reasoning are left out. A header that holds no key counts,
    since one can switch a model's feature on or choose a gateway's model.
    """
    model, params = settings["model"], parse_params(settings["params"])
    playing = {key: params[key] for key in params if params[key] is not None and key not in TRANSPORT_PARAMS}
    return {"model": model, "params": _without_display_or_keys(playing, model)}


def parse_params(value: Any, key: str = "") -> Any:
    """Return a copy in which "0.7", "0,7" and "false" have their types, at any depth. Unclear text stays."""
    name = plain_key(key)
    if FREE_TEXT.fullmatch(name) or not isinstance(value, dict | str):
        return value
    if isinstance(value, dict):
        return {inner: parse_params(value[inner], inner) for inner in value}
    word = value.strip().lower()
    if word in ("true", "false"):
        return word == "true"
    with suppress(ValueError):
        if WHOLE_NUMBERS.fullmatch(name):
            return parse_number(word, whole=True)
        if FRACTIONS.fullmatch(name):
            return parse_number(re.sub(r"(?<=^0),|,(?=\d\d?$)", ".", word), whole=False)
    return word if KEYWORDS.fullmatch(name) else value


def thinks_by_default(model: str) -> bool:
    """Return True if litellm's table says that the model thinks without being asked to."""
    entry = table_entry(model)
    return bool(entry.get("thinking_always_on") or entry.get("thinking_on_by_default"))


def _without_display_or_keys(params: Json, model: str, parent: str = "") -> Json:
    """Drop keys and display settings, and any mapping that is then empty or says only the default."""
    kept: Json = {}
    for key, value in params.items():
        if key in DISPLAY_PARAMS.get(parent, ()) or (is_secret_name(key) and isinstance(value, str)):
            continue
        if isinstance(value, dict):
            value = _without_display_or_keys(value, model, key)
            if not value or (key == "thinking" and value == ADAPTIVE_THINKING and thinks_by_default(model)):
                continue
            if key == "reasoning_effort" and list(value) == ["effort"]:
                value = value["effort"]
        kept[key] = value
    return kept
