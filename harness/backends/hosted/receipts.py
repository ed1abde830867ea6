"""Reads the bill from a reply as the provider sent it.

litellm's own figures will not do: it misses Kimi's cache hits, writes 0 where the server said
nothing, and gives no usage at all for a reply that it cannot parse.
"""

import math
from typing import Any

from harness.backends.hosted.prices import cost_of, prices_for
from harness.config import Config, Prices
from harness.loop import Json
from harness.runlog.records import Receipt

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
