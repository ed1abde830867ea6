"""Forecasts a run's bill, before it starts and from its first replies, and sets its default cap on cost."""

import math
from dataclasses import replace

from harness.backends.hosted.cost import describe_prices
from harness.backends.hosted.forecast import OUTPUT_TOKENS, Extras, Forecast, forecast, picture_tokens
from harness.config import Config, Prices
from harness.games.catalogue import GENERATED
from harness.loop import count_tokens
from harness.protocols import Protocol
from harness.session.cartridges import rom_name
from harness.session.game_loop import GameLoop
from harness.session.players import is_hosted
from harness.text import counted, dollars

FORECAST_TURNS = 2000  # for a run with no cap on its turns
READING_TOKENS = 100  # what a yardstick's reading of game memory adds to a turn
LOWEST_DEFAULT_CAP = 5.0
# A player that reports costs but has no known prices is capped as a model with these prices would be.
TYPICAL_PRICES = Prices(input=3, output=15)
# After this many turns the forecast is made again, and is shown if it is off by more than this factor.
MEASURED_TURNS, FAR_OFF = 5, 1.5


def prices_in_words(config: Config) -> str | None:
    """Return a hosted model's prices and where they come from, or None for any other player."""
    return describe_prices(config).removeprefix("Prices ") if is_hosted(config.model) else None


def forecast_under(
    protocol: Protocol, config: Config, screen: tuple[int, int], turns: int, output_tokens: int | None = None
) -> Forecast | None:
    """Return the likely bill for `turns`, with whatever a yardstick or the game adds to each request.

    `output_tokens` is the mean for a reply, if that has been measured.
    """
    aids, rules, extras = protocol.mapping.get("yardstick"), protocol.rules, Extras()
    if aids:
        width, height = (side * (rules.image_scale + 1) for side in screen)  # a marked screen is sent larger
        overlay = picture_tokens(config.model, width, height) if aids.get("overlay") else 0
        fixed = sum(count_tokens(text) for key, text in aids.items() if key.endswith("_help"))
        extras = Extras(fixed=fixed, a_turn=overlay + READING_TOKENS, usual_notes=rules.notes_budget // 2)
    rewritten = 0
    if game := GENERATED.get(rom_name(config)):
        extras = replace(extras, needed_notes=game.notes_tokens(config.load))
        # While a game tells far more than the notebook holds, that is rewritten about every second turn.
        if rules.notes_shown != "never" and extras.needed_notes > 2 * rules.notes_budget:
            rewritten = rules.notes_budget * min(turns, game.fewest_turns(config.seed, config.load)) // 2
    if output_tokens is None:
        output_tokens = OUTPUT_TOKENS + rewritten // max(turns, 1)
    return forecast(config, rules, screen, turns, output_tokens=output_tokens, extras=extras)


def turns_ahead(config: Config, loop: GameLoop) -> int:
    """Return the number of turns still to forecast: those under the run's cap, or 2,000 if it has none."""
    return max(config.max_turns - loop.totals.turns, 1) if config.max_turns else FORECAST_TURNS


def bill_for(config: Config, loop: GameLoop, turns: int, output: int | None = None) -> Forecast | None:
    """Return the likely bill for so many turns of this loop, or None if the model has no known price."""
    return forecast_under(loop.protocol, config, loop.pad.screen().size, turns, output)


def default_cap(uncached_usd: float) -> float:
    """Return the cap for work with this forecast, when the user has set none."""
    return max(LOWEST_DEFAULT_CAP, math.ceil(uncached_usd * 100) / 100)


def with_default_cap(config: Config, loop: GameLoop) -> Config:
    """Return the config with a cap that allows for the turns ahead, unless its player has no price."""
    bill = bill_for(config, loop, turns_ahead(config, loop)) if is_hosted(config.model) else None
    if not (bill and bill.uncached_usd):
        return config
    cap = default_cap(loop.totals.cost_towards_cap + bill.uncached_usd)
    return config.model_copy(update={"max_cost": cap})


def cap_without_prices(config: Config, loop: GameLoop) -> float:
    """Return the default cap for a gateway or a plug-in whose costs are known only as it reports them."""
    typical = config.model_copy(update={"prices": TYPICAL_PRICES})
    bill = bill_for(typical, loop, config.max_turns or FORECAST_TURNS)
    return default_cap(bill.uncached_usd if bill else 0)


def second_forecast(config: Config, loop: GameLoop, continues: bool) -> str | None:
    """Return the forecast from a run's first replies, in words, if it is far from the first forecast.

    A run that `continues` another's conversation starts with long requests, which say nothing of the rest.
    """
    totals, turns = loop.totals, config.max_turns or FORECAST_TURNS
    if not (totals.cost_usd and totals.turns < turns and (first := bill_for(config, loop, turns))):
        return None
    output = round(totals.output_tokens / totals.calls)
    whole, so_far = (bill_for(config, loop, count, output) or first for count in (turns, totals.turns))
    usd, expected = (one.cached_usd if totals.cached_tokens else one.uncached_usd for one in (whole, so_far))
    usd *= totals.cost_usd / expected if expected and not continues else 1
    if first.cached_usd / FAR_OFF <= usd <= first.cached_usd * FAR_OFF:
        return None
    measured = f"{output:,} output tokens a reply{'' if totals.cached_tokens else ' and no cache hit yet'}"
    cap = config.max_cost
    early = f" The cap of {dollars(cap)} would stop the run first." if cap is not None and usd > cap else ""
    return (
        f"New forecast: about {dollars(usd)} for {counted(turns, 'turn')}, not {dollars(first.cached_usd)}, "
        f"at {measured}.{early}"
    )
