"""What tokens cost. An unknown price is None, never 0."""

import re

from harness.backends.base import Receipt
from harness.backends.hosted.library import table_entry
from harness.config import Config, Prices
from harness.loop import Json

MILLION = 1_000_000
CLAUDE_WRITE_FACTOR = 1.25


def prices_for(config: Config, input_tokens: int = 0) -> Prices | None:
    """The config's prices, else those in litellm's table for a request of this size."""
    if (own := config.prices) is not None:
        if own.cache_write is None and "claude" in config.model.lower():
            return own.model_copy(update={"cache_write": own.input * CLAUDE_WRITE_FACTOR})
        return own
    entry = table_entry(config.model)
    for tier in entry.get("tiered_pricing", ()):
        if input_tokens >= tier.get("range", [0])[0]:
            entry = entry | tier

    def price(key: str) -> float | None:
        return per_million(entry, key, input_tokens, config.params.get("service_tier"))

    input_price, output_price = price("input_cost_per_token"), price("output_cost_per_token")
    # The table writes 0 for models whose price it does not know.
    if not input_price or not output_price:
        return None
    write = price("cache_creation_input_token_cost")
    cache_control = config.params.get("cache_control")
    if isinstance(cache_control, dict) and cache_control.get("ttl") == "1h":
        write = price("cache_creation_input_token_cost_above_1hr") or write
    cached = price("cache_read_input_token_cost")
    return Prices(input=input_price, output=output_price, cached=cached or None, cache_write=write or None)


def per_million(entry: Json, key: str, input_tokens: int, service_tier: object) -> float | None:
    """A long request is billed whole at the highest tier that it passes."""
    tiers = (re.fullmatch(rf"{key}_above_(\d+)k_tokens", name) for name in entry)
    passed = [int(tier[1]) for tier in tiers if tier and input_tokens > 1000 * int(tier[1])]
    if passed:
        key = f"{key}_above_{max(passed)}k_tokens"
    per_token = entry.get(f"{key}_{service_tier}", entry.get(key))
    return None if per_token is None else round(float(per_token) * MILLION, 9)


def cost_of(prices: Prices, receipt: Receipt) -> float:
    read, written = receipt.get("cached_tokens", 0), receipt.get("cache_write_tokens", 0)
    fresh = max(0, receipt.get("input_tokens", 0) - read - written)
    return (
        fresh * prices.input
        + read * (prices.input if prices.cached is None else prices.cached)
        + written * (prices.input if prices.cache_write is None else prices.cache_write)
        + receipt.get("output_tokens", 0) * prices.output
    ) / MILLION


def expects_cache(config: Config) -> bool:
    """Whether a cache that does not hit costs the user money."""
    prices = prices_for(config)
    return prices is not None and prices.cached is not None and prices.cached < prices.input
