"""What a user should hear about a config that is accepted."""

from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from difflib import get_close_matches

from harness.backends.hosted.endpoint import PROVIDERS, Endpoint
from harness.backends.hosted.exchange import Exchange, recording
from harness.backends.hosted.library import load_litellm
from harness.backends.hosted.params import LITELLM_SWITCHES_ALLOWED, OWN_SETTINGS
from harness.config import Config
from harness.loop import Json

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
