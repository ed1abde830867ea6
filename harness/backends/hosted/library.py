"""Loads litellm so that it stays quiet and fetches nothing. The import takes seconds, so it comes late."""

import json
import logging
import os
import warnings
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from harness.loop import Json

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


@cache
def model_table() -> dict[str, Json]:
    """The table of models and prices that litellm ships, read without importing it."""
    spec = find_spec("litellm")
    assert spec and spec.origin
    path = Path(spec.origin).with_name("model_prices_and_context_window_backup.json")
    table: dict[str, Json] = json.loads(path.read_bytes())
    return table


def table_entry(model: str) -> Json:
    """Empty for an unknown model. A name never borrows the entry of another provider's model."""
    table = model_table()
    model = model.replace("/responses/", "/", 1)
    provider, _, name = model.partition("/")
    if model in table:
        return table[model]
    entry = table.get(name, {})
    return entry if entry.get("litellm_provider", "").partition("-")[0] == provider else {}
