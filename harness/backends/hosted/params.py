"""The user's `params`, checked and joined with our defaults."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from difflib import get_close_matches
from typing import Any

from harness.backends.hosted.cost import table_entry
from harness.backends.hosted.endpoint import PROVIDERS, Endpoint, load_litellm
from harness.backends.hosted.http import Exchange, recording
from harness.config import Config
from harness.errors import BadInput
from harness.loop import Json
from harness.userfiles import parse_number, plain_key

# Asking to see a model's reasoning, in each provider's words, without changing how it thinks.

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


MAX_TOKENS = 8000
SHORTEST_TIMEOUT = 600
# A reply that is given up on is billed all the same, so the timeout lets a slow model use all its tokens.
SLOW_TOKENS_PER_SECOND = 25

RESERVED = {
    "would change what the model is shown, which is the protocol's job": (
        "messages input contents prompt system instructions system_instruction systeminstruction tools "
        "functions function_call web_search_options mcp_servers previous_response_id conversation "
        "context_management truncation transforms plugins"
    ),
    "would send requests elsewhere; use the config's own model and api_base": (
        "model models route api_base base_url custom_llm_provider deployment_id fallbacks model_list client "
        "callbacks success_callback failure_callback"
    ),
    "cannot be set here: each request takes one reply, which params.stream may ask for in pieces": (
        "stream stream_options n background"
    ),
    "cannot be set: vharness retries by itself, for up to max_wait seconds": "max_retries num_retries",
    "would drop settings silently; remove those that the model refuses": "drop_params additional_drop_params",
}
# litellm's other switches can mock, cache, reroute or rewrite a request, or report it to a third party.
LITELLM_SWITCHES_ALLOWED = ("api_version", "allowed_openai_params", "headers", "aws_", "vertex_", "azure_ad_")
# vharness acts on these itself. Neither changes what the model is shown or does.
OWN_SETTINGS = ("stream", "show_reasoning")

FRACTIONS = re.compile(r"temperature|\w+_p|\w+_penalty|(request_)?timeout")
WHOLE_NUMBERS = re.compile(r"seed|top_k|top_logprobs|\w+_tokens|thinking_budget")
SWITCHES = re.compile(r"stream|store|logprobs|parallel_tool_calls|enabled|(allow|enable|include|show)_\w+")
WORDS = re.compile(r"reasoning_effort|effort|tool_choice|service_tier|verbosity|ttl")
FREE_TEXT = re.compile(r"stop|user|metadata|\w*headers|\w+_key")
TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def as_meant(value: Any, key: str = "") -> Any:
    """Numbers and switches that were typed as text, at any depth. What is unclear stays as it is."""
    name = plain_key(key)
    if isinstance(value, dict) and not FREE_TEXT.fullmatch(name):
        return {inner: as_meant(value[inner], inner) for inner in value}
    if not isinstance(value, str) or FREE_TEXT.fullmatch(name):
        return value
    word = unicodedata.normalize("NFKC", value).strip().lower()
    if word in ("true", "false") or (word in TRUTHS and SWITCHES.fullmatch(name)):
        return TRUTHS[word]
    with suppress(ValueError):
        if WHOLE_NUMBERS.fullmatch(name):
            return parse_number(word, whole=True)
        if FRACTIONS.fullmatch(name):
            return parse_number(re.sub(r"(?<=^0),|,(?=\d\d?$)", ".", word), whole=False)
    return word if WORDS.fullmatch(name) else value


def player_params(model: str, params: Json) -> Json:
    """The settings that make the player what it is: two configs that agree on these play alike."""
    meant = {key: value for key, value in as_meant(params).items() if value is not None}
    return without_display({key: meant[key] for key in meant if key not in OWN_SETTINGS}, model)


def checked_params(config: Config, endpoint: Endpoint) -> Json:
    meant = as_meant(config.params)
    params = {key: value for key, value in meant.items() if value is not None and key != "api_key"}
    for key, value in params.items():
        if isinstance(value, str) and (FRACTIONS.fullmatch(key) or WHOLE_NUMBERS.fullmatch(key)):
            raise BadInput(f"params.{key} must be a number, with no unit.")
        if key in (*OWN_SETTINGS, "parallel_tool_calls") and value not in (True, False):
            raise BadInput(f"params.{key} must be true or false.")
    own = {key: params.pop(key) for key in OWN_SETTINGS if key in params}
    for key in ("extra_body", "extra_headers"):
        if not isinstance(params.get(key, {}), dict):
            raise BadInput(f"params.{key} must be a mapping.")
    for name, value in params.get("extra_headers", {}).items():
        if not (isinstance(value, str) and value.isascii() and value.isprintable()):
            raise BadInput(f"params.extra_headers.{name[:40]} must be one line of ASCII text, in quotes.")
    refuse_reserved(params, "params")
    refuse_reserved(params.get("extra_body", {}), "params.extra_body")
    if params.get("tool_choice", "auto") not in ("auto", "required"):
        raise BadInput("params.tool_choice may only be auto or required.")
    if "tool_choice" in params.get("extra_body", {}):
        raise BadInput("Move tool_choice from params.extra_body to params, so that a handoff can go without.")
    if not params.get("max_completion_tokens"):
        params.setdefault("max_tokens", MAX_TOKENS)
    slowest = longest_reply(params) / SLOW_TOKENS_PER_SECOND
    timeout = params.setdefault("timeout", max(SHORTEST_TIMEOUT, slowest))
    if not isinstance(timeout, int | float) or timeout <= 0:
        raise BadInput("params.timeout must be a number of seconds above 0.")
    refuse_unsupported(params, endpoint)
    if endpoint.uses_responses:
        # The reasoning then travels in the log, so a run can be resumed or forked at any later time.
        stateless = {"store": False, "include": ["reasoning.encrypted_content"]}
        params["extra_body"] = stateless | params.get("extra_body", {})
        reasoning, effort = params["extra_body"].get("reasoning"), params.get("reasoning_effort")
        if isinstance(reasoning, dict) and isinstance(effort, str):
            reasoning.setdefault("effort", params.pop("reasoning_effort"))  # litellm would drop it
    return params | own


def longest_reply(params: Json) -> int:
    """In tokens, wherever the config sets it."""
    keys = ("max_tokens", "max_completion_tokens", "max_output_tokens")
    limits = [place.get(key) for place in (params, params.get("extra_body", {})) for key in keys]
    return max((limit for limit in limits if isinstance(limit, int)), default=MAX_TOKENS)


def refuse_reserved(params: Json, where: str) -> None:
    for why, keys in RESERVED.items():
        for key in params:
            if key.lower() in keys.split():
                raise BadInput(f"{where}.{key} {why}.")


def refuse_unsupported(params: Json, endpoint: Endpoint) -> None:
    litellm = load_litellm()
    for key in params:
        if key in litellm.types.utils.all_litellm_params and not key.startswith(LITELLM_SWITCHES_ALLOWED):
            raise BadInput(f"params.{key} is a switch of litellm's, not a setting of the model. Remove it.")
    if endpoint.provider not in PROVIDERS:  # for some others, this check would ask their server
        return
    name = endpoint.name.removeprefix("responses/")
    allowed = params.get("allowed_openai_params")
    for key in params.keys() & set(litellm.OPENAI_CHAT_COMPLETION_PARAMS) - {"timeout"}:
        setting = {key: params[key], "allowed_openai_params": allowed}
        try:
            litellm.get_optional_params(model=name, custom_llm_provider=endpoint.provider, **setting)
        except Exception:
            raise BadInput(
                f"{endpoint.model} does not take params.{key}, or not with this value. Remove it; "
                "or, if the server does take it, put it under params.extra_body."
            ) from None


# What a user should hear about a config that is accepted.

# Beyond OpenAI's, which litellm lists.
WELL_KNOWN = (
    "cache_control chat_template_kwargs extra_body metadata min_p output_config prompt_cache_options "
    "provider reasoning repeat_penalty repetition_penalty safety_settings top_k typical_p"
)
# These act elsewhere than in the body, or have a default that may equal them.
NOT_TRACED = ("max_", "timeout", "request_timeout", "extra_", "default_headers", "organization")
KIMI_DAILY_LIMIT = (
    "A new Kimi account may use about 1.5 million tokens a day, and max_tokens counts toward its limits, "
    "so it can stop after a few dozen turns. Check the account's tier before a long run."
)


def config_warnings(config: Config, endpoint: Endpoint, route: Json, params: Json) -> Iterator[str]:
    """`route` and `params` are litellm's arguments."""
    known = {*load_litellm().OPENAI_CHAT_COMPLETION_PARAMS, *WELL_KNOWN.split(), *OWN_SETTINGS}
    for key in config.params:
        if key.isdigit():
            yield f"params has a key named {key}, since a comma ends a number. Write 0.7, not 0,7."
        elif key.startswith(LITELLM_SWITCHES_ALLOWED):
            continue
        elif key not in known:
            near = "".join(f" Did you mean {name}?" for name in get_close_matches(key, known, 1))
            yield f"params.{key} is not a known setting, and may be ignored.{near}"
        elif key in params and not key.startswith(NOT_TRACED):
            yield from unsent(key, endpoint, route | params, route | without(params, key))
    for key in config.params.get("extra_body") or ():
        if key not in known and (near_names := get_close_matches(key, known, 1, 0.9)):
            yield f"params.extra_body.{key} is not a known setting. Did you mean {near_names[0]}?"
        else:
            fewer = params | {"extra_body": without(params["extra_body"], key)}
            yield from unsent(f"extra_body.{key}", endpoint, route | params, route | fewer)
    if endpoint.provider == "moonshot":
        yield KIMI_DAILY_LIMIT


def without(settings: Json, key: str) -> Json:
    return {name: value for name, value in settings.items() if name != key}


def unsent(name: str, endpoint: Endpoint, with_it: Json, without_it: Json) -> Iterator[str]:
    """Only for the providers whose every request passes our client, which can hold it back."""
    if endpoint.provider in PROVIDERS and (body := body_for(with_it)) and body == body_for(without_it):
        yield f"params.{name} does nothing: litellm does not send it to {endpoint.model}. Remove it."


def body_for(arguments: Json) -> Json:
    """What litellm would send. Nothing leaves the process."""
    body: Json = {}

    def hold_back(made: Json) -> None:
        body.update(made)
        raise LookupError

    tool = {"type": "function", "function": {"name": "press", "parameters": {"type": "object"}}}
    request = {"messages": [{"role": "user", "content": "Play."}], "tools": [tool], "max_retries": 0}
    # litellm may edit what it is given.
    copied = {key: value if key == "client" else deepcopy(value) for key, value in arguments.items()}
    with suppress(Exception), recording(Exchange(1, hold_back)):
        load_litellm().completion(**copied, **request)
    return body
