"""Reads the bill from a reply as the provider sent it.

litellm's own figures will not do: it misses Kimi's cache hits, writes 0 where the server said
nothing, and gives no usage at all for a reply that it cannot parse.
"""

import json
import math
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from harness.config import Config, Prices
from harness.errors import BadInput
from harness.loop import Json
from harness.runlog.records import Receipt

# What tokens cost. An unknown price is None, never 0.

MILLION = 1_000_000
CLAUDE_WRITE_FACTOR = 1.25
# By a cache's lifetime: how the table's key for a write ends, and the usual multiple of the input price.
LONG_LIFETIMES = {"1h": ("_above_1hr", 2.0), "12h": ("_above_12hr", 2.5)}


@dataclass(frozen=True)
class Promotion:
    """A price that litellm's table gives with no word of its end."""

    models: str
    input_cost_per_token: float  # so that a corrected table is left alone
    last_day: date
    later_factor: float


PROMOTIONS = [Promotion(r"gemini-(3\.[678]-flash|flash-latest)$", 0.75e-6, date(2026, 12, 31), 2)]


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


def require_price(config: Config, cap: str) -> None:
    """Raise BadInput if the model has no known price, which the setting named `cap` needs."""
    if prices_for(config) is None:
        raise BadInput(
            f"{cap} needs a price, and none is known for {config.model}. Add it to the config in "
            "US dollars per million tokens, such as prices: {input: 3, cached: 0.3, output: 15}."
        )


def today() -> date:
    return datetime.now(UTC).date()


def promotion_of(model: str) -> Promotion | None:
    price = table_entry(model).get("input_cost_per_token")
    return next(
        (p for p in PROMOTIONS if p.input_cost_per_token == price and re.search(p.models, model)), None
    )


def asked_lifetime(params: Json) -> str:
    places = [place for place in (params, params.get("extra_body")) if isinstance(place, dict)]
    marks = [place.get(key) for place in places for key in ("cache_control", "prompt_cache_options")]
    return next((str(m["ttl"]).strip().lower() for m in marks if isinstance(m, dict) and "ttl" in m), "")


def prices_for(config: Config, input_tokens: int = 0, lifetime: str | None = None) -> Prices | None:
    """The config's prices, else those in litellm's table for a request of this size.

    `cache_write` is for a cache of that lifetime; by default, the one that the config asks for.
    """
    lifetime = asked_lifetime(config.params) if lifetime is None else lifetime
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
    promotion = promotion_of(config.model)
    factor = promotion.later_factor if promotion and today() > promotion.last_day else 1
    service_tier = str(config.params.get("service_tier")).strip().lower()

    def price(key: str) -> float:
        return factor * (per_million(entry, key, input_tokens, service_tier) or 0)

    input_price, output_price = price("input_cost_per_token"), price("output_cost_per_token")
    # The table writes 0 for models whose price it does not know.
    if not input_price or not output_price:
        return None
    write = price(f"cache_creation_input_token_cost{long_key}") or input_price * long_factor
    cached = price("cache_read_input_token_cost")
    return Prices(input=input_price, output=output_price, cached=cached or None, cache_write=write or None)


def describe_prices(config: Config) -> str:
    """The rates that a run is billed at, and where they came from."""
    reported = config.model.startswith("openrouter/")
    if (prices := prices_for(config)) is None:
        return "Costs are as OpenRouter reports them." if reported else "No price is known for this model."
    rates = {"input": prices.input, "cached": prices.cached, "cache write": prices.cache_write}
    rates["output"] = prices.output
    listed = ", ".join(f"${rate:g} {name}" for name, rate in rates.items() if rate is not None)
    source = "the config" if config.prices else f"the table in litellm {version('litellm')}"
    if not config.prices and (promotion := promotion_of(config.model)):
        ends, factor = promotion.last_day, f"{promotion.later_factor:g}"
        if today() > ends:
            source += f", times {factor} since its promotion ended on {ends}"
        else:
            source += f", a promotion: after {ends} they are {factor} times as much"
    caveat = " The cost that OpenRouter reports for a call comes first." if reported else ""
    return f"Prices per million tokens: {listed}, from {source}.{caveat}"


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


CUT_SHORT = ("length", "max_tokens", "max_output_tokens")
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


def dig(value: Any, *path: str | int) -> Any:
    """The value at that path, or None if the JSON has another shape."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def amount(value: object) -> float | None:
    if isinstance(value, int | float) and 0 <= value < math.inf:
        return value
    return None


def tokens_of(body: Json) -> Receipt:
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


def counts_its_output(body: Json) -> bool:
    """Only chat completions have servers that leave it out."""
    counts = (dig(body, "usage", name) for name in ("completion_tokens", "output_tokens", "total_tokens"))
    return not body.get("choices") or any(count is not None for count in counts)


def cost_by_lifetime(config: Config, prices: Prices, receipt: Receipt, usage: object) -> float:
    """Where the provider says how long each cache write lasts, that holds over what the config asked for."""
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
    receipt = tokens_of(body)
    prices = prices_for(config, receipt["input_tokens"])
    charged = amount(dig(body, "usage", "cost")) if config.model.startswith("openrouter/") else None
    if charged is not None:
        # With the user's own provider key, OpenRouter's figure is only its fee.
        upstream = amount(dig(body, "usage", "cost_details", "upstream_inference_cost")) or 0
        receipt["cost_usd"] = charged + (upstream if dig(body, "usage", "is_byok") else 0)
    elif prices and (
        (receipt["input_tokens"] and counts_its_output(body)) or prices.input == prices.output == 0
    ):
        receipt["cost_usd"] = cost_by_lifetime(config, prices, receipt, body.get("usage"))
    else:
        receipt["cost_usd"] = None
    if isinstance(model := body.get("model") or body.get("modelVersion"), str):
        receipt["model"] = model[:200]
    if finish := finish_of(body):
        receipt["finish"] = finish
    return receipt


def finish_of(body: Json) -> str:
    """Why the reply ended, in the provider's own word."""
    places = [
        ("choices", 0, "finish_reason"),
        ("stop_reason",),
        ("candidates", 0, "finishReason"),
        ("promptFeedback", "blockReason"),
        ("incomplete_details", "reason"),
        ("status",),
    ]
    return next((word[:80] for place in places if isinstance(word := dig(body, *place), str)), "")
