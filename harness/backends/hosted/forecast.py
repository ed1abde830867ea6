"""What a run should cost, from the size of each request that it will make."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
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
    cached_usd: float  # if every repeated prefix is a cache hit
    uncached_usd: float


@dataclass(frozen=True)
class Extras:
    """Tokens that the rules alone do not tell of."""

    fixed: int = 0
    a_turn: int = 0
    usual_notes: int = 500  # a higher limit, as the checklist has, is not a size that models aim for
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
    """None without a price. `output_tokens` is a turn's mean, with reasoning and notes."""
    if (base := prices_for(config)) is None:
        return None
    image_tokens = picture_tokens(config.model, *(side * rules.image_scale for side in screen_size))
    # A handoff comes only when another turn follows it.
    handoffs = max(0, turns - 1) // rules.handoff_every
    conversation = partial(Conversation, rules, image_tokens, output_tokens, extras)
    conversations = [
        (min(1, handoffs), conversation(rules.handoff_every, first=True)),
        (max(0, handoffs - 1), conversation(rules.handoff_every)),
    ]
    rest = turns - handoffs * rules.handoff_every
    conversations += [(1, conversation(rest, not handoffs, last=True))]

    cached = uncached = 0.0
    for times, one in conversations:
        for size, repeated, lasting, output in one.requests() if times else ():
            prices = prices_for(config, size) or base
            receipt = Receipt(input_tokens=size, output_tokens=output)
            uncached += times * cost_of(prices, receipt)
            receipt["cached_tokens"], receipt["cache_write_tokens"] = repeated, lasting - repeated
            cached += times * cost_of(prices, receipt)
    return Forecast(cached, uncached)


def most_usd(config: Config, request: Request, output_tokens: int) -> float | None:
    """What one request costs if nothing of it is cached. None without a price."""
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
    if "gemini" in model.lower():
        return GEMINI_IMAGE_TOKENS
    if "gpt" in model.lower():
        return ceil(1.2 * ceil(width / 32) * ceil(height / 32))
    return ceil(width / 28) * ceil(height / 28)


@dataclass(frozen=True)
class Conversation:
    rules: Rules
    image_tokens: int
    output_tokens: int
    extras: Extras
    turns: int
    first: bool = False
    last: bool = False

    def requests(self) -> Iterator[tuple[int, int, int, int]]:
        """Each one's input, how much of it the last one cached, how much the next repeats, and its output."""
        rules, kept = self.rules, self.rules.screenshots_kept
        size = self.fixed_tokens() + (0 if self.first else HANDOFF_TOKENS + count_tokens(rules.handoff_text))
        stand_in = count_tokens(rules.screen_dropped_text)
        settled = [size]  # the input up to each turn's end, once its picture is gone
        repeated = 0
        for turn in range(1, self.turns + 1):
            shown = self.notes_tokens(turn) + count_tokens(rules.screen_text) + self.extras.a_turn
            size += shown + self.image_tokens
            settled.append(settled[-1] + shown + stand_in + self.output_tokens + FRAMING_TOKENS)
            if kept is not None and turn > kept:
                size -= self.image_tokens - stand_in
            lasting = size if kept is None or turn < kept else settled[turn - kept]
            yield size, repeated, lasting, self.output_tokens
            repeated = lasting
            size += self.output_tokens + FRAMING_TOKENS
        if not self.last:
            size += count_tokens(rules.summary_prompt)
            yield size, repeated, size if kept is None else repeated, HANDOFF_TOKENS

    def fixed_tokens(self) -> int:
        rules = self.rules
        tools = [rules.press_description + rules.press_argument]
        if rules.notes_shown != "never":
            tools.append(rules.notes_description + rules.notes_argument)
        system = count_tokens(rules.system_prompt) + self.extras.fixed
        return system + sum(SCHEMA_TOKENS + count_tokens(tool) for tool in tools)

    def notes_tokens(self, turn: int) -> int:
        rules = self.rules
        due = {"every_turn": True, "on_change": turn % TURNS_PER_REWRITE == 1, "never": False}
        usual = min(rules.notes_budget // 2, self.extras.usual_notes)
        size = max(usual, min(rules.notes_budget, self.extras.needed_notes))
        return size + count_tokens(rules.notes_text) if due[rules.notes_shown] else 0
