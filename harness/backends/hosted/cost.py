"""Finds a model's prices, and what tokens cost at them. An unknown price is None, never 0."""

import math
import re
from importlib.metadata import version
from typing import Any

from harness.backends.model_table import table_entry
from harness.config import Config, Prices
from harness.errors import BadInput
from harness.loop import Json
from harness.runlog.records import Receipt

MILLION = 1_000_000
CLAUDE_WRITE_FACTOR = 1.25
# For each long cache lifetime: the end of the table's key for a write, and its usual multiple of the input.
LONG_LIFETIMES = {"1h": ("_above_1hr", 2.0), "12h": ("_above_12hr", 2.5)}


# The table still gives Gemini Flash a promotional price. That ended with 2026, and the price doubled.
PROMOTED_MODELS, PROMOTED_INPUT_COST = re.compile(r"gemini-(3\.[678]-flash|flash-latest)$"), 0.75e-6


def require_price(config: Config, cap: str) -> None:
    """Raise BadInput if the model has no known price, which the setting named `cap` needs."""
    if prices_for(config) is None and not reports_cost(config):
        raise BadInput(
            f"{cap} needs a price, and none is known for {config.model}. Add it to the config in "
            "US dollars per million tokens, such as prices: {input: 3, cached: 0.3, output: 15}. "
            "Behind a LiteLLM proxy, write litellm_proxy/NAME, and the proxy's own cost is used."
        )


def reports_cost(config: Config) -> bool:
    """Return True if the model is behind a gateway that can be expected to report each call's cost."""
    provider, _, name = config.model.partition("/")
    # Only a gateway serves Claude in OpenAI's format.
    return provider in ("openrouter", "litellm_proxy") or (provider == "openai" and "claude" in name.lower())


def _is_promoted(model: str) -> bool:
    """Return True if the table still holds the promotional price, so a corrected table is left alone."""
    price = table_entry(model).get("input_cost_per_token")
    return price == PROMOTED_INPUT_COST and bool(PROMOTED_MODELS.search(model))


def _asked_lifetime(params: Json) -> str:
    """Return the cache lifetime that the params ask for, such as "1h", or "" for the default."""
    places = [place for place in (params, params.get("extra_body")) if isinstance(place, dict)]
    marks = [place.get(key) for place in places for key in ("cache_control", "prompt_cache_options")]
    return next((str(m["ttl"]).strip().lower() for m in marks if isinstance(m, dict) and "ttl" in m), "")


def prices_for(config: Config, input_tokens: int = 0, lifetime: str | None = None) -> Prices | None:
    """Return the config's prices, else the table's for a request of this size, else None.

    `cache_write` is the price for a cache of that `lifetime`, by default the one that the config asks for.
    """
    lifetime = _asked_lifetime(config.params) if lifetime is None else lifetime
    if (own := config.prices) is not None:
        write = own.cache_write
        if lifetime in LONG_LIFETIMES:
            write = max(write or 0, own.input * LONG_LIFETIMES[lifetime][1])
        elif write is None and "claude" in config.model.lower():
            write = own.input * CLAUDE_WRITE_FACTOR
        cached = own.cached
        if cached is None and (listed := _table_prices(config, input_tokens, lifetime)) and listed.cached:
            cached = min(listed.cached, own.input)
        return own.model_copy(update={"cache_write": write, "cached": cached})
    return _table_prices(config, input_tokens, lifetime)


def _table_prices(config: Config, input_tokens: int, lifetime: str) -> Prices | None:
    long_key, long_factor = LONG_LIFETIMES.get(lifetime, ("", 0))
    entry = table_entry(config.model)
    for tier in entry.get("tiered_pricing", ()):
        if input_tokens >= tier.get("range", [0])[0]:
            entry = entry | tier
    factor = 2 if _is_promoted(config.model) else 1
    service_tier = str(config.params.get("service_tier")).strip().lower()

    tiered = [name for name in entry if name.endswith("k_tokens")]

    def price(key: str) -> float:
        # A long request is billed whole at the highest tier that it passes.
        tiers = (re.fullmatch(rf"{key}_above_(\d+)k_tokens", name) for name in tiered)
        if passed := [int(tier[1]) for tier in tiers if tier and input_tokens > 1000 * int(tier[1])]:
            key = f"{key}_above_{max(passed)}k_tokens"
        return factor * round(float(entry.get(f"{key}_{service_tier}", entry.get(key)) or 0) * MILLION, 9)

    input_price, output_price = price("input_cost_per_token"), price("output_cost_per_token")
    # The table writes 0 for models whose price it does not know.
    if not input_price or not output_price:
        return None
    write = price(f"cache_creation_input_token_cost{long_key}") or input_price * long_factor
    cached = price("cache_read_input_token_cost")
    return Prices(input=input_price, output=output_price, cached=cached or None, cache_write=write or None)


def describe_prices(config: Config) -> str:
    """Return a sentence that gives the rates that a run is billed at, and their source."""
    gateway = "OpenRouter" if config.model.startswith("openrouter/") else "the gateway"
    if (prices := prices_for(config)) is None:
        return (
            f"Costs are as {gateway} reports them."
            if reports_cost(config)
            else "No price is known for this model."
        )
    rates = {"input": prices.input, "cached": prices.cached, "cache write": prices.cache_write}
    rates["output"] = prices.output
    listed = ", ".join(f"${rate:g} {name}" for name, rate in rates.items() if rate is not None)
    table = f"the table in litellm {version('litellm')}"
    source = "the config" if config.prices else table
    if not config.prices and _is_promoted(config.model):
        source += ", times 2 since its promotion ended"
    if config.prices and config.prices.cached != prices.cached:
        source += f", with the cached rate from {table}"
    caveat = ""
    if reports_cost(config):
        caveat = f" The cost that {gateway} reports for a call comes first."
    elif prices.cached is None and prices.input:
        caveat = " No cached rate is known, so the cost of a run with cache hits is an upper bound."
    return f"Prices per million tokens: {listed}, from {source}.{caveat}"


def cost_of(prices: Prices, receipt: Receipt) -> float:
    """Return what the receipt's tokens cost at these prices, in US dollars."""
    read, written = receipt.get("cached_tokens", 0), receipt.get("cache_write_tokens", 0)
    fresh = max(0, receipt.get("input_tokens", 0) - read - written)
    return (
        fresh * prices.input
        + read * (prices.input if prices.cached is None else prices.cached)
        + written * (prices.input if prices.cache_write is None else prices.cache_write)
        + receipt.get("output_tokens", 0) * prices.output
    ) / MILLION


def expects_cache(config: Config) -> bool:
    """Return True if cached input is cheaper, so that a cache miss costs the user money."""
    prices = prices_for(config)
    return prices is not None and prices.cached is not None and prices.cached < prices.input


def dig(value: Any, *path: str | int) -> Any:
    """Return the value at that path, or None if the JSON has another shape."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def amount(value: object) -> float | None:
    """Return the value if it is a finite number that is not negative, or else None."""
    return value if isinstance(value, int | float) and 0 <= value < math.inf else None
