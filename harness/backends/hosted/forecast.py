"""Estimates what a run will cost, from the size of each request that it will make."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

from harness.backends.hosted.cost import cost_of, prices_for
from harness.config import Config
from harness.loop import Request, Rules, count_tokens
from harness.runlog.records import Receipt

OUTPUT_TOKENS = 200
HANDOFF_TOKENS = 300
TURNS_PER_REWRITE = 5
SCHEMA_TOKENS = 70  # a tool's JSON, without its descriptions
FRAMING_TOKENS = 20  # a turn's role marks and tool result
GEMINI_IMAGE_TOKENS = 1120
FEWEST_BYTES_A_TOKEN = 3  # as in Chinese; English has about four


@dataclass(frozen=True)
class Forecast:
    """A run's expected cost, with and without a prompt cache."""

    cached_usd: float  # if every repeated prefix is a cache hit
    uncached_usd: float


@dataclass(frozen=True)
class Extras:
    """The tokens that a yardstick or a game adds to what the protocol's rules show."""

    fixed: int = 0
    a_turn: int = 0
    usual_notes: int = 500  # models do not aim for a higher limit, such as the checklist's
    needed_notes: int = 0  # what the game makes a player keep, if that is known


NO_EXTRAS = Extras()


def forecast(
    config: Config,
    rules: Rules,
    screen_size: tuple[int, int],
    turns: int,
    *,
    output_tokens: int = OUTPUT_TOKENS,
    extras: Extras = NO_EXTRAS,
) -> Forecast | None:
    """Return the cost of so many turns, or None without a price.

    `output_tokens` is the mean for a turn, with reasoning and notes.
    """
    if (base := prices_for(config)) is None:
        return None
    image_tokens = picture_tokens(config.model, *(side * rules.image_scale for side in screen_size))
    # A handoff comes only when another turn follows it.
    handoffs = max(0, turns - 1) // rules.handoff_every
    # Each kind of conversation: how often it comes, its turns, and whether it is the first and the last.
    conversations = [
        (min(1, handoffs), rules.handoff_every, True, False),
        (max(0, handoffs - 1), rules.handoff_every, False, False),
        (1, turns - handoffs * rules.handoff_every, not handoffs, True),
    ]
    cached = uncached = 0.0
    for times, length, first, last in conversations:
        requests = _requests(rules, extras, image_tokens, output_tokens, length, first, last)
        for size, repeated, lasting, output in requests if times else ():
            prices = prices_for(config, size) or base
            receipt = Receipt(input_tokens=size, output_tokens=output)
            uncached += times * cost_of(prices, receipt)
            receipt["cached_tokens"], receipt["cache_write_tokens"] = repeated, lasting - repeated
            cached += times * cost_of(prices, receipt)
    return Forecast(cached, uncached)


def most_usd(config: Config, request: Request, output_tokens: int) -> float | None:
    """Return the most that one request can cost with no cache hit, or None without a price."""
    text = json.dumps([request.system, request.tools, request.messages], ensure_ascii=False)
    size = len(text.encode(errors="replace")) // FEWEST_BYTES_A_TOKEN
    pictures = [part for m in request.messages for part in m.get("content", ()) if part["type"] == "image"]
    if pictures:
        size += len(pictures) * picture_tokens(config.model, *request.picture(pictures[-1]).size)
    if (prices := prices_for(config, size)) is None:
        return None
    usage = Receipt(input_tokens=size, output_tokens=output_tokens)
    return max(cost_of(prices, usage), cost_of(prices, {**usage, "cache_write_tokens": size}))


def picture_tokens(model: str, width: int, height: int) -> int:
    """Return about how many input tokens the model is billed for a picture of this size."""
    if "gemini" in model.lower():
        return GEMINI_IMAGE_TOKENS
    if "gpt" in model.lower():
        return ceil(1.2 * ceil(width / 32) * ceil(height / 32))
    return ceil(width / 28) * ceil(height / 28)


def _requests(
    rules: Rules, extras: Extras, image_tokens: int, output_tokens: int, turns: int, first: bool, last: bool
) -> Iterator[tuple[int, int, int, int]]:
    """Yield the tokens of each request in a conversation.

    They are its input, the part already cached, the part that the next request repeats, and its output.
    """
    tools = [rules.press_description + rules.press_argument]
    if rules.notes_shown != "never":
        tools.append(rules.notes_description + rules.notes_argument)
    size = count_tokens(rules.system_prompt) + extras.fixed
    size += sum(SCHEMA_TOKENS + count_tokens(tool) for tool in tools)
    size += 0 if first else HANDOFF_TOKENS + count_tokens(rules.handoff_text)
    usual_notes = min(rules.notes_budget // 2, extras.usual_notes)
    notes = max(usual_notes, min(rules.notes_budget, extras.needed_notes))
    kept, stand_in = rules.screenshots_kept, count_tokens(rules.screen_dropped_text)
    settled, repeated = [size], 0  # the input up to each turn's end, once its picture is gone
    for turn in range(1, turns + 1):
        shown = count_tokens(rules.screen_text) + extras.a_turn
        if {"every_turn": True, "on_change": turn % TURNS_PER_REWRITE == 1}.get(rules.notes_shown):
            shown += notes + count_tokens(rules.notes_text)
        size += shown + image_tokens
        settled.append(settled[-1] + shown + stand_in + output_tokens + FRAMING_TOKENS)
        if kept is not None and turn > kept:
            size -= image_tokens - stand_in
        lasting = size if kept is None or turn < kept else settled[turn - kept]
        yield size, repeated, lasting, output_tokens
        size, repeated = size + output_tokens + FRAMING_TOKENS, lasting
    if not last:
        size += count_tokens(rules.summary_prompt)
        yield size, repeated, size if kept is None else repeated, HANDOFF_TOKENS
