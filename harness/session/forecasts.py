"""A forecast for a protocol, with whatever a yardstick adds to each request."""

from dataclasses import replace

from harness.backends.hosted.forecast import OUTPUT_TOKENS, Extras, Forecast, forecast, picture_tokens
from harness.backends.hosted.prices import describe_prices
from harness.config import Config
from harness.games.built_in import GENERATED
from harness.loop import count_tokens
from harness.protocols import Protocol
from harness.session.cartridges import rom_name
from harness.session.players import is_hosted

READING_TOKENS = 100
FORECAST_TURNS = 2000  # for a run with no cap on them


def prices_in_words(config: Config) -> str | None:
    return describe_prices(config).removeprefix("Prices ") if is_hosted(config.model) else None


def forecast_under(
    protocol: Protocol,
    config: Config,
    screen: tuple[int, int],
    turns: int,
    output_tokens: int = OUTPUT_TOKENS,
) -> Forecast | None:
    aids, rules, extras = protocol.mapping.get("yardstick"), protocol.rules, Extras()
    if aids:
        scale = rules.image_scale + 1  # the marked screen is sent a little larger
        overlay = (
            picture_tokens(config.model, screen[0] * scale, screen[1] * scale) if aids.get("overlay") else 0
        )
        extras = Extras(
            fixed=sum(count_tokens(text) for key, text in aids.items() if key.endswith("_help")),
            a_turn=overlay + READING_TOKENS,
            usual_notes=rules.notes_budget // 2,
        )
    if game := GENERATED.get(rom_name(config)):
        extras = replace(extras, needed_notes=game.notes_tokens(config.load))
    return forecast(config, rules, screen, turns, output_tokens=output_tokens, extras=extras)
