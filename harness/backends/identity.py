"""Says when two sets of settings are the same player. It is safe to import where litellm is not wanted."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from harness.backends.model_table import table_entry, thinks_by_default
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

SNAPSHOT = re.compile(r"[-_@](20\d\d-?\d\d-?\d\d|\d\d-20\d\d|\d{4}|[01]\d-[0-3]\d|00\d)(?![^\W_])")
# A gateway may add a maker, a region or a tag to a model's name.
NAME_WRAPPING = re.compile(r"^(.*/)?(([a-z]+\.)+(?=[a-z]+\d*-))?|[-:]latest$|:free$|-v1:0$")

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


def server_of(model: str, host: str | None) -> str | None:
    """Return the host if it is needed to tell this model from another of the same name, or else None.

    A name in litellm's table means the same everywhere. A name such as "local" is one server's own word.
    """
    return None if table_entry(model) else host


def same_model(one: str, other: str) -> bool:
    """Return True if two names that servers reported mean one model.

    An alias is the same as its dated form, but two different dates are two models.
    """
    dates = {snapshot_date(one), snapshot_date(other)} - {""}
    return len(dates) < 2 and _name_parts(one) == _name_parts(other)


def snapshot_date(name: str) -> str:
    """Return the digits of the date or revision in a served model's name, or "" if it has none."""
    return re.sub(r"\D", "", "".join(SNAPSHOT.findall(name)))


def _name_parts(name: str) -> tuple[set[str], list[str]]:
    """Return a name's words and its numbers. Gateways write both sonnet-4.5 and 4-5-sonnet."""
    bare = NAME_WRAPPING.sub("", SNAPSHOT.sub("", name.lower()))
    return set(re.findall(r"[^\W\d_]+", bare)), re.findall(r"\d+", bare)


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
