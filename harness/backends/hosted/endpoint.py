"""Which server a model name means, and which key it may be sent."""

import logging
import os
import warnings
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache
from typing import Any, NoReturn
from urllib.parse import urlsplit

from harness.backends.hosted.cost import model_table
from harness.config import Config
from harness.errors import BadInput, MissingKey
from harness.secrets import HIDDEN, Secrets

# Loads litellm so that it stays quiet and fetches nothing. The import takes seconds, so it comes late.

ENVIRONMENT = {
    # Otherwise it downloads price and header tables, and tokenizers.
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_OFFLINE_MODE": "true",
    # Otherwise it reads whichever .env lies above the installed package.
    "LITELLM_MODE": "PRODUCTION",
    # Either would take requests past our HTTP client.
    "LITELLM_RUST": "false",
    "USE_LITELLM_PROXY": "false",
}


@cache
def load_litellm() -> Any:
    os.environ.update(ENVIRONMENT)
    for name in ("LiteLLM", "LiteLLM Router", "LiteLLM Proxy"):
        logging.getLogger(name).disabled = True
    # pydantic remarks on litellm's types as each provider is first used.
    warnings.filterwarnings("ignore", category=UserWarning, module=r"pydantic\.")
    import litellm

    litellm.suppress_debug_info = True
    # Either would change requests silently, and both can be switched on from the environment.
    litellm.drop_params = False
    litellm.modify_params = False
    return litellm


# Sent to a server that needs no key. Given none, litellm would fall back on OPENAI_API_KEY.
NO_KEY = "none"


@dataclass(frozen=True)
class Provider:
    host: str
    key_variables: tuple[str, ...]
    base_variables: tuple[str, ...]


PROVIDERS = {
    "moonshot": Provider("api.moonshot.ai", ("MOONSHOT_API_KEY",), ("MOONSHOT_API_BASE",)),
    "anthropic": Provider(
        "api.anthropic.com", ("ANTHROPIC_API_KEY",), ("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL")
    ),
    "openai": Provider("api.openai.com", ("OPENAI_API_KEY",), ("OPENAI_BASE_URL", "OPENAI_API_BASE")),
    "gemini": Provider(
        "generativelanguage.googleapis.com", ("GEMINI_API_KEY", "GOOGLE_API_KEY"), ("GEMINI_API_BASE",)
    ),
    "openrouter": Provider("openrouter.ai", ("OPENROUTER_API_KEY",), ("OPENROUTER_API_BASE",)),
}
SELF_HOSTED = ("hosted_vllm", "lm_studio", "llamafile", "litellm_proxy", "openai_like", "custom_openai")
SIGNS_IN = "signs in at another host, and vharness contacts only the model's endpoint. Use an API key."
UNUSABLE = {
    "ollama": "imitates tool calls with a prompt of its own. "
    "Write openai/NAME with api_base: http://127.0.0.1:11434/v1, as ollama.yaml does.",
    "github_copilot": SIGNS_IN,
    "chatgpt": SIGNS_IN,
}


@dataclass(frozen=True)
class Endpoint:
    provider: str
    name: str  # all that follows the provider
    base: str | None = field(repr=False)  # None is the provider's own
    key: str | None = field(repr=False)  # None leaves credentials to litellm, as for a cloud account
    key_source: str | None  # where the user would mend the key
    query: str = field(default="", repr=False)  # of the base, which litellm would put before the route

    @property
    def model(self) -> str:
        return f"{self.provider}/{self.name}"

    @property
    def uses_responses(self) -> bool:
        return self.name.startswith("responses/")

    @property
    def is_claude(self) -> bool:
        return self.provider == "anthropic" or "claude" in self.name.lower()

    @property
    def host(self) -> str:
        """For messages: a URL's other parts may hold a key."""
        if self.base:
            return urlsplit(self.base).netloc.rpartition("@")[2]
        return PROVIDERS[self.provider].host if self.provider in PROVIDERS else self.provider


def find_endpoint(config: Config, secrets: Secrets) -> Endpoint:
    provider, name = split_model(config)
    base = find_base(config, provider)
    secrets.add_url(base or "")
    key_source, key = find_key(config, provider, base)
    secrets.add(key)
    if key and not (key.isascii() and key.isprintable() and " " not in key):
        raise BadInput(f"{key_source} holds a space or a character that no key has. Copy the key again.")
    # Only on this route do OpenAI's models keep their reasoning from turn to turn.
    if provider == "openai" and is_openai(base) and not name.startswith("responses/"):
        name = f"responses/{name}"
    query = ""
    if base and provider in PROVIDERS:
        base, _, query = base.partition("?")
        base = without_route(base)
    return Endpoint(provider, name, base, key, key_source, query)


def split_model(config: Config) -> tuple[str, str]:
    provider, slash, name = config.model.partition("/")
    if not slash:
        name = config.model
        provider = model_table().get(name, {}).get("litellm_provider", "")
        if provider not in ("openai", "anthropic"):
            raise BadInput(f"Unknown model {name[:80]}. {nearest_model(config)}")
    if provider in UNUSABLE:
        raise BadInput(f"The provider {provider}/ {UNUSABLE[provider]}")
    if provider not in PROVIDERS and provider not in (known := other_providers()):
        near = get_close_matches(provider.lower(), PROVIDERS, 1) or get_close_matches(provider, known, 1, 0.8)
        advice = f"Did you mean {near[0]}/{name[:80]}?" if near else nearest_model(config)
        raise BadInput(f"Unknown provider {provider[:40]} in the model's name. {advice}")
    if not name.removeprefix("responses/").strip():
        raise BadInput(f"The model {config.model} lacks a name after the slash, as in moonshot/kimi-k3.")
    return provider, name


def other_providers() -> set[str]:
    from_list = {getattr(provider, "value", provider) for provider in load_litellm().provider_list}
    return from_list | set(load_litellm().openai_compatible_providers)


def nearest_model(config: Config) -> str:
    if config.api_base:
        return f"For an OpenAI-compatible server, write openai/{config.model[:80]}."
    names = {player: player for player in ("random", "solver", "explorer")}
    for model, entry in model_table().items():
        provider = entry.get("litellm_provider")
        if provider in PROVIDERS and entry.get("supports_vision") and entry.get("supports_function_calling"):
            name = model.removeprefix(f"{provider}/")
            names[name] = f"{provider}/{name}"
    near = get_close_matches(config.model.rpartition("/")[2].lower(), names, 1)
    return f"Did you mean {names[near[0]]}?" if near else "Write PROVIDER/NAME, such as moonshot/kimi-k3."


def first_set(*variables: str) -> tuple[str, str] | None:
    return next(((name, value) for name in variables if (value := os.environ.get(name, "").strip())), None)


def is_openai(base: str | None) -> bool:
    return base is None or f".{urlsplit(base).hostname}".endswith(".api.openai.com")


def find_base(config: Config, provider: str) -> str | None:
    usual = PROVIDERS[provider].base_variables if provider in PROVIDERS else (f"{provider.upper()}_API_BASE",)
    source, base = ("api_base", config.api_base) if config.api_base else first_set(*usual) or ("", None)
    if base is None:
        if provider in SELF_HOSTED:
            raise BadInput(f"{config.model} needs api_base in the config, such as http://127.0.0.1:8000/v1.")
        return None
    try:
        parts = urlsplit(base)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise BadInput(f"{source} must be a URL such as http://127.0.0.1:8000/v1.")
    return without_route(base)


def without_route(base: str) -> str:
    return base.rstrip("/").removesuffix("/chat/completions")


def find_key(config: Config, provider: str, base: str | None) -> tuple[str | None, str | None]:
    """Where the key came from, and the key."""
    if config.api_key_env:
        return first_set(config.api_key_env) or missing_key(config, config.api_key_env)
    # A stored config holds only a mark where its key was.
    if (written := config.params.get("api_key")) and written != HIDDEN:
        return "params.api_key", str(written).strip()
    if provider == "openai" and not is_openai(base):
        # A URL from the environment goes with the key beside it; one from a config file may be anyone's.
        return (None if config.api_base else first_set("OPENAI_API_KEY")) or (None, NO_KEY)
    if provider in PROVIDERS:
        variables = PROVIDERS[provider].key_variables
        return first_set(*variables) or missing_key(config, variables[0])
    usual = f"{provider.upper()}_API_KEY"
    if found := first_set(usual):
        return found
    litellm = load_litellm()
    if provider in SELF_HOSTED or (base and provider in litellm.openai_compatible_providers):
        return None, NO_KEY
    lacking = litellm.validate_environment(config.model)["missing_keys"]
    if variables := tuple(name for name in lacking if name.endswith("_API_KEY")):
        missing_key(config, variables[0])
    if provider in litellm.openai_compatible_providers:
        return usual, litellm.get_llm_provider(config.model)[2] or missing_key(config, usual)
    return None, None


def missing_key(config: Config, variable: str) -> NoReturn:
    raise MissingKey(
        f"{config.model} needs an API key, and {variable} is not set. "
        f"Set it in the environment, or put {variable}=... in a .env file in this folder."
    )
