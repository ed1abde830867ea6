"""Reads a call's tokens, cost and outcome from the reply as the provider sent it.

litellm's own figures will not do: it misses Kimi's cache hits, writes 0 where the server said nothing,
and gives no usage at all for a reply that it cannot parse.
"""

from collections.abc import Mapping
from contextlib import suppress

from harness.backends.hosted.cost import amount, cost_of, dig, prices_for
from harness.config import Config, Prices
from harness.loop import Json
from harness.runlog.records import Receipt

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
    ("done_reason",),
    ("status",),
]
REFUSAL_CATEGORIES = [
    ("stop_details", "category"),
    ("choices", 0, "stop_details", "category"),
    ("choices", 0, "message", "provider_specific_fields", "stop_details", "category"),
]


def _tokens_of(body: Json) -> Receipt:
    """Return the token counts of a reply in any of the wire formats."""
    usage = body.get("usage") or body.get("usageMetadata")

    def count(*path: str) -> int:
        return int(amount(dig(usage, *path)) or 0)

    if count("promptTokenCount"):  # Gemini
        total, read, written = count("promptTokenCount"), count("cachedContentTokenCount"), 0
        output = count("candidatesTokenCount") + count("thoughtsTokenCount")
    elif "prompt_eval_count" in body:  # Ollama
        total, output = (int(amount(body.get(key)) or 0) for key in ("prompt_eval_count", "eval_count"))
        read = written = 0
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


def _prices_of_call(config: Config, receipt: Receipt, usage: object) -> Prices | None:
    """Return the call's prices. Cache writes get the mean price of their reported lifetimes."""
    size, written = receipt["input_tokens"], receipt["cache_write_tokens"]
    prices = prices_for(config, size)
    counts = {
        life: count for life, place in LONG_WRITE_COUNTS if (count := amount(dig(usage, *place))) is not None
    }
    if not (prices and counts and written):
        return prices

    def write_price(lifetime: str) -> float:
        listed = prices_for(config, size, lifetime) or prices
        return listed.input if listed.cache_write is None else listed.cache_write

    counts[""] = written - sum(counts.values())
    mean = sum(count * write_price(lifetime) for lifetime, count in counts.items()) / written
    return prices.model_copy(update={"cache_write": mean})


def _reported_cost(config: Config, body: Json, headers: Mapping[str, str]) -> float | None:
    """Return what OpenRouter or a LiteLLM proxy says that the call cost, or None."""
    charged = amount(dig(body, "usage", "cost"))
    if config.model.startswith("openrouter/") and charged is not None:
        # With the user's own provider key, OpenRouter's figure is only its fee.
        upstream = amount(dig(body, "usage", "cost_details", "upstream_inference_cost")) or 0
        return charged + (upstream if dig(body, "usage", "is_byok") else 0)
    # The proxy says 0 for a model that it has no price for. A stream's cost comes at its end, if at all.
    with suppress(ValueError):
        charged = amount(float(headers.get("x-litellm-response-cost", ""))) or charged
    return charged if charged and any(name.startswith("x-litellm-") for name in headers) else None


def refusal_category(body: Json, finish: str, *, is_claude: bool) -> str | None:
    """Return the category of the model's refusal to answer, or None if it did not refuse."""
    # Gateways translate Claude's word to OpenAI's, which elsewhere means a filter that a retry may pass.
    words = (finish, dig(body, "choices", 0, "native_finish_reason"))
    if "refusal" not in words and not (is_claude and finish == "content_filter"):
        return None
    return next(
        (str(word)[:80] for place in REFUSAL_CATEGORIES if (word := dig(body, *place))), "unspecified"
    )


def receipt_for(config: Config, body: Json, headers: Mapping[str, str]) -> Receipt:
    """Return a reply's tokens, cost, served model and reason for ending."""
    receipt = _tokens_of(body)
    prices = _prices_of_call(config, receipt, body.get("usage"))
    counted = receipt["input_tokens"] and _counts_its_output(body)
    receipt["cost_usd"] = _reported_cost(config, body, headers)
    if receipt["cost_usd"] is not None:
        receipt["cost_reported"] = True
    elif prices and (counted or prices.input == prices.output == 0):
        # Anthropic does not charge for this kind of refusal if it comes before any output.
        if dig(body, "stop_details", "category") == "cyber" and not receipt["output_tokens"]:
            prices = Prices(input=0, output=0)
        receipt["cost_usd"], receipt["prices"] = cost_of(prices, receipt), prices.model_dump()
        if receipt["cached_tokens"] and prices.cached is None and prices.input:
            receipt["cost_is_upper_bound"] = True
    if isinstance(provider := body.get("provider") or headers.get("x-litellm-model-name"), str):
        receipt["provider"] = provider[:80]
    if isinstance(model := body.get("model") or body.get("modelVersion"), str):
        receipt["model"] = model[:200]
    if finish := next((word for place in FINISH_REASONS if isinstance(word := dig(body, *place), str)), ""):
        receipt["finish"] = finish[:80]
    return receipt
