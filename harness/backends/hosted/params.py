"""Checks the user's `params`, adds our defaults, and warns of settings that may do nothing."""

from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from difflib import get_close_matches
from itertools import product

from harness.backends.hosted.endpoint import PROVIDERS, Endpoint, load_litellm
from harness.backends.hosted.http import Exchange, complete
from harness.backends.identity import ADAPTIVE_THINKING, FRACTIONS, WHOLE_NUMBERS, parse_params
from harness.backends.model_table import table_entry
from harness.config import Config
from harness.errors import BadInput
from harness.loop import Json

MAX_TOKENS = 8000
SHORTEST_TIMEOUT = 600
# A reply that is given up on is billed all the same, so the timeout lets a slow model use all its tokens.
SLOW_TOKENS_PER_SECOND = 25

# Each reason for a refusal, with the keys that it applies to.
RESERVED = {
    "would change what the model is shown, which is the protocol's job": (
        "messages input contents prompt system instructions system_instruction systeminstruction tools "
        "functions function_call web_search_options mcp_servers previous_response_id conversation "
        "context_management truncation truncate shift transforms plugins"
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
# Under this key, `checked_params` lists what goes into a request's body without passing through litellm.
AS_GIVEN = "as given"
# With these, Ollama refuses a conversation that is too long. Without them it drops the start in silence.
OLLAMA_UNCUT = {"truncate": False, "shift": False}

# These settings are known besides OpenAI's, which litellm lists.
WELL_KNOWN = (
    "cache_control chat_template_kwargs extra_body keep_alive metadata min_p num_ctx output_config "
    "prompt_cache_options provider reasoning repeat_penalty repetition_penalty "
    "safety_settings top_k typical_p"
)
# A request's body cannot show whether these are sent: they act elsewhere, or may equal a default.
NOT_TRACED = ("max_", "timeout", "request_timeout", "extra_", "default_headers", "organization")
KIMI_DAILY_LIMIT = (
    "A new Kimi account may use about 1.5 million tokens a day, and max_tokens counts toward its limits, "
    "so it can stop after a few dozen turns. Check the account's tier before a long run."
)


def checked_params(config: Config, endpoint: Endpoint) -> Json:
    """Return the config's params with our defaults. Raise BadInput for one that cannot be honoured."""
    meant = parse_params(config.params)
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
    for where, settings in (("params", params), ("params.extra_body", params.get("extra_body", {}))):
        for key, (why, reserved) in product(settings, RESERVED.items()):
            if key.lower() in reserved.split():
                raise BadInput(f"{where}.{key} {why}.")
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
    _refuse_switches(params)
    own[AS_GIVEN] = _take_untranslated(params, endpoint) | (OLLAMA_UNCUT if endpoint.is_ollama else {})
    if endpoint.uses_responses:
        # The reasoning then travels in the log, so a run can be resumed or forked at any later time.
        stateless = {"store": False, "include": ["reasoning.encrypted_content"]}
        params["extra_body"] = stateless | params.get("extra_body", {})
        reasoning, effort = params["extra_body"].get("reasoning"), params.get("reasoning_effort")
        if isinstance(reasoning, dict) and isinstance(effort, str):
            reasoning.setdefault("effort", params.pop("reasoning_effort"))  # litellm would drop it
    return params | own


def longest_reply(params: Json) -> int:
    """Return the most tokens that a reply may have, wherever the params set that limit."""
    keys = ("max_tokens", "max_completion_tokens", "max_output_tokens")
    limits = [place.get(key) for place in (params, params.get("extra_body", {})) for key in keys]
    return max((limit for limit in limits if isinstance(limit, int)), default=MAX_TOKENS)


def _refuse_switches(params: Json) -> None:
    """Raise BadInput for a key that litellm would act on itself."""
    litellm = load_litellm()
    for key in params:
        if key in litellm.types.utils.all_litellm_params and not key.startswith(LITELLM_SWITCHES_ALLOWED):
            raise BadInput(f"params.{key} is a switch of litellm's, not a setting of the model. Remove it.")


def _take_untranslated(params: Json, endpoint: Endpoint) -> Json:
    """Remove the settings that litellm cannot send to a model that it does not know, and return them.

    They are returned in the provider's own form. Raise BadInput if a known model refuses a setting.
    """
    litellm, is_known = load_litellm(), bool(table_entry(endpoint.model))
    keys = sorted(params.keys() & {*litellm.OPENAI_CHAT_COMPLETION_PARAMS} - {"timeout"})
    if endpoint.provider not in PROVIDERS:  # for some other providers, the check would ask their server
        if not is_known and endpoint.provider in litellm.openai_compatible_providers:
            params.setdefault(
                "allowed_openai_params", [key for key in keys if not key.startswith(NOT_TRACED)]
            )
        return {}
    taken: Json = {}
    for key in keys:
        # litellm would turn these into an old Claude's token budget.
        is_guessed = (
            not is_known and endpoint.provider == "anthropic" and key in ("thinking", "reasoning_effort")
        )
        if not is_guessed and _litellm_takes(key, params, endpoint):
            continue
        if is_known:
            raise BadInput(
                f"{endpoint.model} does not take params.{key}, or not with this value. Remove it; "
                "or, if the server does take it, put it under params.extra_body."
            )
        taken |= _in_providers_form(key, params.pop(key), endpoint)
    return taken


def _litellm_takes(key: str, params: Json, endpoint: Endpoint) -> bool:
    name = endpoint.name.removeprefix("responses/")
    setting = {key: params[key], "allowed_openai_params": params.get("allowed_openai_params")}
    try:
        load_litellm().get_optional_params(model=name, custom_llm_provider=endpoint.provider, **setting)
    except Exception:
        return False
    return True


def _in_providers_form(key: str, value: object, endpoint: Endpoint) -> Json:
    match endpoint.provider, key, value:
        case "anthropic", "reasoning_effort", "none":
            return {"thinking": {"type": "disabled"}}
        case "anthropic", "reasoning_effort", _:
            return {
                "thinking": ADAPTIVE_THINKING | {"display": "summarized"},
                "output_config": {"effort": value},
            }
        case "gemini", "reasoning_effort", _:
            return {"generationConfig": {"thinkingConfig": {"thinkingLevel": value}}}
        case _, "verbosity", _ if endpoint.uses_responses:
            return {"text": {key: value}}
    return {key: value}


def config_warnings(config: Config, endpoint: Endpoint, route: Json, params: Json) -> Iterator[str]:
    """Yield a warning for each setting that may do nothing. `route` and `params` are litellm's arguments."""
    known = {*load_litellm().OPENAI_CHAT_COMPLETION_PARAMS, *WELL_KNOWN.split(), *OWN_SETTINGS}
    trials: dict[str, Json] = {}  # each setting to trace, and the params without it
    for key in (key for key in config.params if not key.startswith(LITELLM_SWITCHES_ALLOWED)):
        if key.isdigit():
            yield f"params has a key named {key}, since a comma ends a number. Write 0.7, not 0,7."
        elif key not in known:
            near = "".join(f" Did you mean {name}?" for name in get_close_matches(key, known, 1))
            yield f"params.{key} is not a known setting, and may be ignored.{near}"
        elif key in params and not key.startswith(NOT_TRACED):
            trials[key] = _without(params, key)
    for key in config.params.get("extra_body") or ():
        if key not in known and (near_names := get_close_matches(key, known, 1, 0.9)):
            yield f"params.extra_body.{key} is not a known setting. Did you mean {near_names[0]}?"
        else:
            trials[f"extra_body.{key}"] = params | {"extra_body": _without(params["extra_body"], key)}
    # Only these providers' requests all pass our client, which can hold a trial request back.
    if trials and endpoint.provider in PROVIDERS and (body := _body_for(route, params)):
        for name in (name for name in trials if _body_for(route, trials[name]) == body):
            yield f"params.{name} does nothing: litellm does not send it to {endpoint.model}. Remove it."
    for key in ("stream", "tool_choice") if endpoint.is_ollama else ():
        if config.params.get(key):
            yield f"params.{key} does nothing: Ollama's own API is sent no such setting. Remove it."
    yield from provider_warnings(endpoint)


def provider_warnings(endpoint: Endpoint) -> list[str]:
    """Return the warnings that depend only on the provider, and so need no import of litellm."""
    return [KIMI_DAILY_LIMIT] if endpoint.provider == "moonshot" else []


def _without(settings: Json, key: str) -> Json:
    return {name: value for name, value in settings.items() if name != key}


def _body_for(route: Json, params: Json) -> Json:
    """Return the body that litellm would send with these params. Nothing leaves the process."""
    body: Json = {}

    def hold_back(made: Json) -> None:
        body.update(made)
        raise LookupError

    tool = {"type": "function", "function": {"name": "press", "parameters": {"type": "object"}}}
    request = {"messages": [{"role": "user", "content": "Play."}], "tools": [tool]}
    with suppress(Exception):
        complete(route | deepcopy(params) | request, Exchange(1, hold_back))  # litellm may edit the params
    return body
