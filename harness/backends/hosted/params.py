"""The user's `params`, checked and joined with our defaults."""

from harness.backends.hosted.endpoint import PROVIDERS, Endpoint
from harness.backends.hosted.library import load_litellm
from harness.config import Config
from harness.errors import BadInput
from harness.loop import Json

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
    "cannot be set: each request takes one whole reply": "stream stream_options n background",
    "cannot be set: vharness retries by itself, for up to max_wait seconds": "max_retries num_retries",
    "would drop settings silently; remove those that the model refuses": "drop_params additional_drop_params",
}
# litellm's other switches can mock, cache, reroute or rewrite a request, or report it to a third party.
LITELLM_SWITCHES_ALLOWED = ("api_version", "allowed_openai_params", "headers", "aws_", "vertex_", "azure_ad_")


def checked_params(config: Config, endpoint: Endpoint) -> Json:
    params = {key: value for key, value in config.params.items() if value is not None and key != "api_key"}
    for key in ("extra_body", "extra_headers"):
        if not isinstance(params.get(key, {}), dict):
            raise BadInput(f"params.{key} must be a mapping.")
    refuse_reserved(params, "params")
    refuse_reserved(params.get("extra_body", {}), "params.extra_body")
    if params.get("tool_choice", "auto") not in ("auto", "required"):
        raise BadInput("params.tool_choice may only be auto or required.")
    if "tool_choice" in params.get("extra_body", {}):
        raise BadInput("Move tool_choice from params.extra_body to params, so that a handoff can go without.")
    longest = params.get("max_completion_tokens") or params.setdefault("max_tokens", MAX_TOKENS)
    timeout = params.setdefault("timeout", max(SHORTEST_TIMEOUT, longest / SLOW_TOKENS_PER_SECOND))
    if not isinstance(timeout, int | float) or timeout <= 0:
        raise BadInput("params.timeout must be a number of seconds above 0.")
    refuse_unsupported(params, endpoint)
    if endpoint.uses_responses:
        # The reasoning then travels in the log, so a run can be resumed or forked at any later time.
        stateless = {"store": False, "include": ["reasoning.encrypted_content"]}
        params["extra_body"] = stateless | params.get("extra_body", {})
    return params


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
