"""Reads the table of models that litellm ships, without importing litellm, which takes seconds."""

import json
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from harness.loop import Json

# These words choose one of a provider's wire formats, and do not change the model or its price.
FORMAT_IN_NAME = re.compile(r"(?<=/)(responses|converse|invoke)/")
FORMAT_IN_PROVIDER = re.compile(r"-.*|_converse$|_chat$")


@cache
def model_table() -> dict[str, Json]:
    """Return each known model's prices and abilities, by its name."""
    spec = find_spec("litellm")
    assert spec and spec.origin
    path = Path(spec.origin).with_name("model_prices_and_context_window_backup.json")
    table: dict[str, Json] = json.loads(path.read_bytes())
    return table


def table_entry(model: str) -> Json:
    """Return the model's entry, or an empty one. A name never borrows another provider's entry."""
    table, model = model_table(), FORMAT_IN_NAME.sub("", model, 1)
    provider, _, name = model.partition("/")
    if model in table:
        return table[model]
    entry = table.get(name, {})
    return entry if FORMAT_IN_PROVIDER.sub("", entry.get("litellm_provider", "")) == provider else {}


def thinks_by_default(model: str) -> bool:
    """Return True if the table says that the model thinks without being asked to."""
    entry = table_entry(model)
    return bool(entry.get("thinking_always_on") or entry.get("thinking_on_by_default"))
