"""Works out which server a model's name means and which key it may be sent, and loads litellm."""

import atexit
import gc
import logging
import os
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from harness.backends.model_table import model_table
from harness.config import Config
from harness.environment import variable
from harness.errors import BadInput, MissingKey
from harness.secrets import HIDDEN, Secrets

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
    # Otherwise it copies each conversation to shorten the pictures, for a log that is switched off.
    "MAX_BASE64_LENGTH_FOR_LOGGING": "0",
}


# This is sent to a server that needs no key. Given none, litellm would fall back on OPENAI_API_KEY.
NO_KEY = "none"


# These are the tested providers, with their own hosts.
PROVIDERS = {
    "moonshot": "api.moonshot.ai",
    "anthropic": "api.anthropic.com",
    "openai": "api.openai.com",
    "gemini": "generativelanguage.googleapis.com",
    "openrouter": "openrouter.ai",
}
OTHER_OWN_HOSTS = {"moonshot": "api.moonshot.cn"}
OLLAMA, OLLAMA_BASE = "ollama_chat", "http://127.0.0.1:11434"
# A provider's variables are NAME_API_KEY and NAME_API_BASE. These have more, of which the first one set wins.
KEY_VARIABLES = {"gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"), OLLAMA: ("OLLAMA_API_KEY",)}
BASE_VARIABLES = {
    "anthropic": ("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"),
    "openai": ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    OLLAMA: ("OLLAMA_API_BASE",),
}
SELF_HOSTED = ("hosted_vllm", "lm_studio", "llamafile", "litellm_proxy", "openai_like", "custom_openai")
SIGNS_IN = "signs in at another host, and vharness contacts only the model's endpoint. Use an API key."
UNUSABLE = {
    "ollama": "imitates tool calls with a prompt of its own. Write ollama_chat/NAME, as ollama.yaml does.",
    "github_copilot": SIGNS_IN,
    "chatgpt": SIGNS_IN,
}


@dataclass(frozen=True)
class Endpoint:
    """A model's provider, address and key, as litellm is given them."""

    provider: str
    name: str  # all that follows the provider
    base: str | None = field(repr=False)  # None is the provider's own
    key: str | None = field(repr=False)  # None leaves credentials to litellm, as for a cloud account
    key_source: str | None  # where the user would fix the key
    query: str = field(default="", repr=False)  # kept out of `base`, or litellm would put it before the route
    base_source: str | None = None  # "api_base", or the variable that gave `base`

    @property
    def model(self) -> str:
        return f"{self.provider}/{self.name}"

    @property
    def uses_responses(self) -> bool:
        return self.name.startswith("responses/")

    @property
    def is_ollama(self) -> bool:
        """True for Ollama's own API. Its /v1 route is reached as any OpenAI-compatible server is."""
        return self.provider == OLLAMA

    @property
    def is_claude(self) -> bool:
        return self.provider == "anthropic" or "claude" in self.name.lower()

    @property
    def at_own_host(self) -> bool:
        """True if requests go to the provider itself, over HTTPS."""
        return _is_own_host(self.provider, self.base)

    @property
    def host(self) -> str:
        """The host alone, which is safe to show: a URL's other parts may hold a key."""
        if self.base:
            return urlsplit(self.base).netloc.rpartition("@")[2]
        return PROVIDERS.get(self.provider, self.provider)


def is_loopback(host: str) -> bool:
    """Return True if the host, given with no port, is this machine."""
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return f".{host}".rstrip(".").endswith(".localhost")


@cache
def load_litellm() -> Any:
    """Import litellm so that it stays quiet and fetches nothing. The first call takes seconds."""
    os.environ.update(ENVIRONMENT)
    for name in ("LiteLLM", "LiteLLM Router", "LiteLLM Proxy"):
        logging.getLogger(name).disabled = True
    # pydantic remarks on litellm's types as each provider is first used.
    warnings.filterwarnings("ignore", category=UserWarning, module=r"pydantic\.")
    usual = gc.get_threshold()
    gc.set_threshold(50_000)  # or looking for cycles among its new objects takes a sixth of the import
    try:
        import litellm
    finally:
        gc.set_threshold(*usual)

    litellm.suppress_debug_info = True
    # Either would change requests silently, and both can be switched on from the environment.
    litellm.drop_params = False
    litellm.modify_params = False
    atexit.register(gc.freeze)  # collecting litellm's objects would delay the exit by over a second
    return litellm


def find_endpoint(config: Config, secrets: Secrets, *, need_key: bool = True) -> Endpoint:
    """Return the config's endpoint, and add its key to `secrets`. Raise BadInput if it has none.

    A key that is wanted and not set raises MissingKey, or is given as "" if `need_key` is False.
    """
    provider, name = split_model(config)
    base_source, base = _find_base(config, provider)
    secrets.add_settings(base or "")
    key_source, key = _find_key(config, provider, base)
    if key == "" and need_key:
        raise MissingKey(
            f"{config.model} needs an API key, and {key_source} is not set. "
            f"Set it in the environment, or put {key_source}=... in a .env file in this folder."
        )
    secrets.add(key)
    if key and not (key.isascii() and key.isprintable() and " " not in key):
        raise BadInput(f"{key_source} holds a space or a character that no key has. Copy the key again.")
    # Only on this route do OpenAI's models keep their reasoning from turn to turn.
    if provider == "openai" and _is_own_host(provider, base) and not name.startswith("responses/"):
        name = f"responses/{name}"
    query = ""
    if base and provider in PROVIDERS:
        base, _, query = base.partition("?")
        base = _without_route(base)
    if base and provider in ("anthropic", OLLAMA):  # litellm adds the whole route for these
        base = base.removesuffix("/v1")
    return Endpoint(provider, name, base, key, key_source, query, base_source)


def split_model(config: Config) -> tuple[str, str]:
    """Return the model's provider and its name there. Raise BadInput for an unknown provider."""
    provider, slash, name = config.model.partition("/")
    if not slash:
        name = config.model
        provider = model_table().get(name, {}).get("litellm_provider", "")
        if provider not in ("openai", "anthropic"):
            raise BadInput(f"Unknown model {name[:80]}. {_nearest_model(config)}")
    if provider in UNUSABLE:
        raise BadInput(f"The provider {provider}/ {UNUSABLE[provider]}")
    if provider not in PROVIDERS and provider not in (known := _litellm_providers()):
        near = get_close_matches(provider.lower(), PROVIDERS, 1) or get_close_matches(provider, known, 1, 0.8)
        advice = f"Did you mean {near[0]}/{name[:80]}?" if near else _nearest_model(config)
        raise BadInput(f"Unknown provider {provider[:40]} in the model's name. {advice}")
    if not name.removeprefix("responses/").strip():
        raise BadInput(f"The model {config.model} lacks a name after the slash, as in moonshot/kimi-k3.")
    return provider, name


def _litellm_providers() -> set[str]:
    litellm = load_litellm()
    return {getattr(p, "value", p) for p in (*litellm.provider_list, *litellm.openai_compatible_providers)}


def _nearest_model(config: Config) -> str:
    """Return advice for an unknown model's name, with the nearest known one if there is any."""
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


def _first_set(*variables: str) -> tuple[str, str] | None:
    """Return the name and value of the first of these environment variables that is set."""
    return next(((name, value) for name in variables if (value := (variable(name) or "").strip())), None)


def _is_own_host(provider: str, base: str | None) -> bool:
    own = tuple(f".{hosts[provider]}" for hosts in (PROVIDERS, OTHER_OWN_HOSTS) if provider in hosts)
    return base is None or (urlsplit(base).scheme == "https" and f".{urlsplit(base).hostname}".endswith(own))


def _find_base(config: Config, provider: str) -> tuple[str | None, str | None]:
    """Return where the server's URL came from, and the URL. Both are None for the provider's own."""
    usual = BASE_VARIABLES.get(provider, (f"{provider.upper()}_API_BASE",))
    source, base = ("api_base", config.api_base) if config.api_base else _first_set(*usual) or ("", None)
    if base is None:
        if provider in SELF_HOSTED:
            raise BadInput(f"{config.model} needs api_base in the config, such as http://127.0.0.1:8000/v1.")
        return None, OLLAMA_BASE if provider == OLLAMA else None
    with suppress(ValueError):
        if (parts := urlsplit(base)).scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return source, _without_route(base)
    raise BadInput(f"{source} must be a URL such as http://127.0.0.1:8000/v1.")


def _without_route(base: str) -> str:
    return base.rstrip("/").removesuffix("/chat/completions")


def _find_key(config: Config, provider: str, base: str | None) -> tuple[str | None, str | None]:
    """Return where the key came from, and the key. The key is "" if one is needed and not set."""
    if config.api_key_env:
        return _first_set(config.api_key_env) or (config.api_key_env, "")
    # A stored config holds only a mark where its key was.
    if (written := config.params.get("api_key")) and written != HIDDEN:
        return "params.api_key", str(written).strip()
    if provider == "openai" and not _is_own_host(provider, base):
        # A URL from the environment goes with the key beside it; one from a config file may be anyone's.
        return (None if config.api_base else _first_set("OPENAI_API_KEY")) or (None, NO_KEY)
    usual = f"{provider.upper()}_API_KEY"
    if found := _first_set(*KEY_VARIABLES.get(provider, (usual,))):
        return found
    if provider in PROVIDERS:
        return usual, ""
    litellm = load_litellm()
    if provider in (*SELF_HOSTED, OLLAMA) or (base and provider in litellm.openai_compatible_providers):
        return None, NO_KEY
    lacking = litellm.validate_environment(config.model)["missing_keys"]
    if variables := tuple(name for name in lacking if name.endswith("_API_KEY")):
        return variables[0], ""
    if provider in litellm.openai_compatible_providers:
        return usual, litellm.get_llm_provider(config.model)[2] or ""
    return None, None
