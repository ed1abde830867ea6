"""Finds a model's prices, and reads the bill from a reply as the provider sent it.

An unknown price or cost is None, never 0. litellm's own figures will not do: it misses Kimi's cache hits,
writes 0 where the server said nothing, and gives no usage at all for a reply that it cannot parse.
"""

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

# Providers use these words for a reply that reached max_tokens.
CUT_SHORT = ("length", "max_tokens", "max_output_tokens")
# These are the places in a reply's usage where providers count reasoning, and long-lived cache writes.
REASONING_COUNTS = [
    ("completion_tokens_details", "reasoning_tokens"),
    ("output_tokens_details", "reasoning_tokens"),
    ("output_tokens_details", "thinking_tokens"),
    ("reasoning_tokens",),
    ("thoughtsTokenCount",),
]
LONG_WRITE_COUNTS = [
    ("1h", ("cache_creation", "ephemeral_1h_input_tokens")),
    ("1h", ("prompt_tokens_details", "cache_creation_token_details", "ephemeral_1h_input_tokens")),
    ("12h", ("input_tokens_details", "cache_write_tokens_details", "ttl_12h_tokens")),
    ("12h", ("prompt_tokens_details", "cache_write_tokens_details", "ttl_12h_tokens")),
]
# These are the places in a reply where providers say why it ended.
FINISH_REASONS = [
    ("choices", 0, "finish_reason"),
    ("stop_reason",),
    ("candidates", 0, "finishReason"),
    ("promptFeedback", "blockReason"),
    ("incomplete_details", "reason"),
    ("status",),
]


def require_price(config: Config, cap: str) -> None:
    """Raise BadInput if the model has no known price, which the setting named `cap` needs."""
    if prices_for(config) is None:
        raise BadInput(
            f"{cap} needs a price, and none is known for {config.model}. Add it to the config in "
            "US dollars per million tokens, such as prices: {input: 3, cached: 0.3, output: 15}."
        )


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
    long_key, long_factor = LONG_LIFETIMES.get(lifetime, ("", 0))
    if (own := config.prices) is not None:
        write = own.cache_write
        if long_factor:
            write = max(write or 0, own.input * long_factor)
        elif write is None and "claude" in config.model.lower():
            write = own.input * CLAUDE_WRITE_FACTOR
        return own.model_copy(update={"cache_write": write})
    entry = table_entry(config.model)
    for tier in entry.get("tiered_pricing", ()):
        if input_tokens >= tier.get("range", [0])[0]:
            entry = entry | tier
    factor = 2 if _is_promoted(config.model) else 1
    service_tier = str(config.params.get("service_tier")).strip().lower()

    def price(key: str) -> float:
        # A long request is billed whole at the highest tier that it passes.
        tiers = (re.fullmatch(rf"{key}_above_(\d+)k_tokens", name) for name in entry)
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
    reported = config.model.startswith("openrouter/")
    if (prices := prices_for(config)) is None:
        return "Costs are as OpenRouter reports them." if reported else "No price is known for this model."
    rates = {"input": prices.input, "cached": prices.cached, "cache write": prices.cache_write}
    rates["output"] = prices.output
    listed = ", ".join(f"${rate:g} {name}" for name, rate in rates.items() if rate is not None)
    source = "the config" if config.prices else f"the table in litellm {version('litellm')}"
    if not config.prices and _is_promoted(config.model):
        source += ", times 2 since its promotion ended"
    caveat = " The cost that OpenRouter reports for a call comes first." if reported else ""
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


def _tokens_of(body: Json) -> Receipt:
    """Return the token counts of a reply in any of the wire formats."""
    usage = body.get("usage") or body.get("usageMetadata")

    def count(*path: str) -> int:
        return int(amount(dig(usage, *path)) or 0)

    if count("promptTokenCount"):  # Gemini
        total, read, written = count("promptTokenCount"), count("cachedContentTokenCount"), 0
        output = count("candidatesTokenCount") + count("thoughtsTokenCount")
    elif count("prompt_tokens"):  # chat completions
        total, output = count("prompt_tokens"), count("completion_tokens")
        details = "prompt_tokens_details"
        read = count(details, "cached_tokens") or count("cached_tokens") or count("prompt_cache_hit_tokens")
        written = count(details, "cache_write_tokens") or count("cache_creation_input_tokens")
        # Some servers leave reasoning out of the completion's count, but not out of the total.
        output = max(output, count("total_tokens") - total)
    else:  # Anthropic counts the cache beside the input, and Responses within it
        read, written = count("cache_read_input_tokens"), count("cache_creation_input_tokens")
        total, output = count("input_tokens") + read + written, count("output_tokens")
        read += count("input_tokens_details", "cached_tokens")
        written += count("input_tokens_details", "cache_write_tokens")
    receipt = Receipt(
        input_tokens=total, cached_tokens=read, cache_write_tokens=written, output_tokens=output
    )
    if reasoning := max(count(*place) for place in REASONING_COUNTS):
        receipt["reasoning_tokens"] = reasoning
    return receipt


def _counts_its_output(body: Json) -> bool:
    """Return False for a chat completion with no count of its output, as some servers send."""
    counts = (dig(body, "usage", name) for name in ("completion_tokens", "output_tokens", "total_tokens"))
    return not body.get("choices") or any(count is not None for count in counts)


def _cost_by_lifetime(config: Config, prices: Prices, receipt: Receipt, usage: object) -> float:
    """Return the cost, with each cache write priced for the lifetime that the provider reports."""
    counts = [(lifetime, amount(dig(usage, *place))) for lifetime, place in LONG_WRITE_COUNTS]
    if all(count is None for _, count in counts):
        return cost_of(prices, receipt)
    size = receipt["input_tokens"]
    short = prices_for(config, size, "") or prices
    cost = cost_of(short, receipt)
    for lifetime, count in {lifetime: int(count) for lifetime, count in counts if count}.items():
        writes = Receipt(input_tokens=count, cache_write_tokens=count)
        cost += cost_of(prices_for(config, size, lifetime) or prices, writes) - cost_of(short, writes)
    return cost


def receipt_for(config: Config, body: Json) -> Receipt:
    """Return a reply's tokens, cost, served model and reason for ending."""
    receipt = _tokens_of(body)
    prices = prices_for(config, receipt["input_tokens"])
    charged = amount(dig(body, "usage", "cost")) if config.model.startswith("openrouter/") else None
    counted = receipt["input_tokens"] and _counts_its_output(body)
    if charged is not None:
        # With the user's own provider key, OpenRouter's figure is only its fee.
        upstream = amount(dig(body, "usage", "cost_details", "upstream_inference_cost")) or 0
        receipt["cost_usd"] = charged + (upstream if dig(body, "usage", "is_byok") else 0)
    elif prices and (counted or prices.input == prices.output == 0):
        receipt["cost_usd"] = _cost_by_lifetime(config, prices, receipt, body.get("usage"))
    else:
        receipt["cost_usd"] = None
    if isinstance(model := body.get("model") or body.get("modelVersion"), str):
        receipt["model"] = model[:200]
    if finish := next((word for place in FINISH_REASONS if isinstance(word := dig(body, *place), str)), ""):
        receipt["finish"] = finish[:80]
    return receipt
