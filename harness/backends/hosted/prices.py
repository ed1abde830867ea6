"""What tokens cost. An unknown price is None, never 0."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime
from importlib.metadata import version

from harness.backends.hosted.library import table_entry
from harness.config import Config, Prices
from harness.loop import Json
from harness.runlog.records import Receipt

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
