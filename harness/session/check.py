"""What `vharness check --json` prints."""

import math
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from types import SimpleNamespace

from PIL import Image, ImageDraw, ImageFont

from harness.backends.base import Wait
from harness.backends.hosted.cost import describe_prices
from harness.backends.hosted.forecast import OUTPUT_TOKENS, Extras, Forecast, forecast, picture_tokens
from harness.backends.text_calls import as_heard
from harness.config import Config
from harness.errors import Stop
from harness.games.catalogue import GENERATED
from harness.games.reading import Reading
from harness.loop import Reply, Request, State, VisionKit, count_tokens, play
from harness.protocols import Protocol
from harness.runlog.frames import FrameStore
from harness.runlog.records import Event, Json
from harness.runlog.run import LOGS
from harness.runlog.summary import Totals
from harness.secrets import Secrets
from harness.session.cartridges import rom_name
from harness.session.diagnosis import TEXT_CALL_FIXES, wrote_a_call_as_text
from harness.session.game_loop import GameLoop, describe_fault
from harness.session.players import is_hosted, kind_of
from harness.session.playing import Caller, Session
from harness.session.start import new_run
from harness.text import duration

# Many screenshots on one labelled page.

COLUMNS = 6
SCALE = 2
GAP = 12
LABEL_HEIGHT = 24
PAPER = (32, 34, 40)
INK = (235, 235, 235)


def contact_sheet(shots: Sequence[tuple[str, Image.Image]]) -> Image.Image:
    """The shots in reading order, each under its label."""
    if not shots:
        raise ValueError("A contact sheet needs at least one screenshot.")
    width = SCALE * max(shot.width for _, shot in shots)
    height = SCALE * max(shot.height for _, shot in shots) + LABEL_HEIGHT
    columns = min(COLUMNS, len(shots))
    rows = math.ceil(len(shots) / columns)
    sheet = Image.new("RGB", (GAP + columns * (width + GAP), GAP + rows * (height + GAP)), PAPER)
    font = ImageFont.load_default(size=16)
    for index, (label, shot) in enumerate(shots):
        # A cell of its own clips a long label.
        cell = Image.new("RGB", (width, height), PAPER)
        ImageDraw.Draw(cell).text((0, 2), " ".join(label.split()), fill=INK, font=font)
        enlarged = shot.resize((SCALE * shot.width, SCALE * shot.height), Image.Resampling.NEAREST)
        cell.paste(enlarged, (0, LABEL_HEIGHT))
        row, column = divmod(index, columns)
        sheet.paste(cell, (GAP + column * (width + GAP), GAP + row * (height + GAP)))
    return sheet


# Presses a few dozen buttons, and keeps what the screen and the referee showed.

# Enough to get past most title screens, then walk a little.
OPENING = ["wait", "start", "wait", "start", *["a"] * 13, "b", "b"]
SHEET_PRESSES = [*OPENING, *["down", "left", "up", "right"] * 2, *["down"] * 4, "a", "b", "start", "b"]


@dataclass
class Shot:
    button: str
    screen: Image.Image
    reading: Reading | None


@dataclass
class CartridgeCheck:
    shots: list[Shot]
    frames_a_press: float

    @property
    def different_screens(self) -> int:
        return len({shot.screen.tobytes() for shot in self.shots})

    def sheet(self) -> Image.Image:
        def label(number: int, shot: Shot) -> str:
            seen = shot.reading
            return f"{number} {shot.button}" + (
                f" - {seen.place} ({seen.x}, {seen.y}) {seen.mode}" if seen else ""
            )

        return contact_sheet([(label(number, shot), shot.screen) for number, shot in enumerate(self.shots)])


def check_cartridge(loop: GameLoop) -> CartridgeCheck:
    def shot(button: str) -> Shot:
        return Shot(button, loop.pad.screen(), loop.referee.read() if loop.referee else None)

    shots, frames_before = [shot("(first screen)")], loop.pad.frames
    for button in SHEET_PRESSES:
        loop.pad.press(button)
        shots.append(shot(button))
    return CartridgeCheck(shots, (loop.pad.frames - frames_before) / len(SHEET_PRESSES))


# Gives a model two turns, the first on a card that says what to press.

CARD_BUTTONS = ("up", "down", "left", "right", "start", "select")
MAX_WAIT_SECONDS = 30


class CardThenGame:
    """Shows a card that names buttons to press, and after that a screen of the real game."""

    def __init__(self, loop: GameLoop, seed: int) -> None:
        self.buttons = loop.pad.buttons
        self.wanted = random.Random(seed).sample(CARD_BUTTONS, 4)
        game = loop.pad.screen()
        self._screens = [_card(self.wanted, game.size), game]

    def press(self, button: str) -> None:
        """The loop's own events tell what was pressed."""

    def screen(self) -> Image.Image:
        return self._screens.pop(0) if len(self._screens) > 1 else self._screens[0]


def _card(buttons: list[str], size: tuple[int, int]) -> Image.Image:
    card = Image.new("RGB", size, "white")
    lines = [
        "To begin, press these",
        "buttons in order:",
        *(f"  {i}. {b.upper()}" for i, b in enumerate(buttons, 1)),
    ]
    ImageDraw.Draw(card).multiline_text(
        (6, 8), "\n".join(lines), "black", ImageFont.load_default(14), spacing=6
    )
    return card


@dataclass
class ModelCheck:
    wanted: list[str]  # what the card said
    pressed: list[str] = field(default_factory=list)  # in answer to it
    words: str = ""
    turns: int = 0
    valid_calls: int = 0
    problem: str | None = None
    served_model: str | None = None
    seconds: float = 0.0
    totals: Totals = field(default_factory=Totals)
    warnings: list[str] = field(default_factory=list)

    @property
    def answers(self) -> bool:
        return bool(self.turns or self.totals.input_tokens)

    @property
    def sees(self) -> bool:
        """It pressed what the card said, or else read it out."""
        words = iter("".join(c if c.isalpha() else " " for c in self.words.lower()).split())
        return self.pressed[: len(self.wanted)] == self.wanted or (
            not self.pressed and all(b in words for b in self.wanted)
        )

    @property
    def passed(self) -> bool:
        return self.sees and self.valid_calls > 0 and self.problem is None


def check_model(config: Config, loop: GameLoop, secrets: Secrets, tell: Callable[[str], None]) -> ModelCheck:
    """Two turns of the real loop: the second shows that the provider takes its own reply back."""

    def wait(wait: Wait) -> None:
        if not wait.last:
            tell(secrets.hide(f"Waiting {duration(wait.seconds)}: {wait.cause}"))
            time.sleep(wait.seconds)

    def reply(request: Request) -> Reply:
        return as_heard(rules, caller.ask(request), request)

    impatient = config.model_copy(update={"max_wait": min(config.max_wait, MAX_WAIT_SECONDS)})
    caller, game, rules = (
        Caller(impatient, loop, secrets),
        CardThenGame(loop, config.seed),
        loop.protocol.rules,
    )
    caller.on_wait = wait
    result = ModelCheck(game.wanted, warnings=caller.warnings)
    asked_at = time.monotonic()
    try:
        for event in play(
            rules, State(), SimpleNamespace(reply=reply), VisionKit(rules, game, FrameStore(Path()))
        ):
            if event["type"] == "reply":
                result.seconds += time.monotonic() - asked_at
            _note(result, secrets.hide_in(event, keep_words=True))
            if result.problem or result.turns == 2:
                break
            asked_at = time.monotonic()
    except Stop as stop:
        result.problem = str(stop)
    result.problem = result.problem and secrets.hide(result.problem)
    return result


def _note(result: ModelCheck, event: Event) -> None:
    result.totals.add(event)
    match event["type"]:
        case "reply":
            result.served_model = event["receipt"].get("model") or result.served_model
            if event["rejected"] or not (event["text"].strip() or event["calls"]):
                result.problem = event["receipt"].get("error") or "The reply was empty."
            elif not result.valid_calls and wrote_a_call_as_text(event):
                result.warnings.append(f"It writes its calls as text. {TEXT_CALL_FIXES}")
            if not result.turns:
                result.words = f"{event['text']}\n{event['reasoning']}".strip()
        case "result":
            result.valid_calls += event["ok"]
        case "turn":
            result.turns += 1
            if result.turns == 1:
                result.pressed = event["buttons"]


# A forecast for a protocol, with whatever a yardstick adds to each request.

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


def check_setup(
    config: Config, config_file: Path | None, sheet: Path | None, tell: Callable[[str], None]
) -> Json:
    has_model = kind_of(config.model) not in ("scripted", "human")
    report: Json = {}
    with new_run(config.model_copy(update={"model": "random"}), config_file=config_file) as session:
        if has_model:
            result = check_model(config, session.loop, session.secrets, tell)
            report["model"] = _model_report(config, session, result)
        if config.rom or sheet or not has_model:
            report["cartridge"] = _cartridge_report(session, sheet)
    return report


def _model_report(config: Config, session: Session, result: ModelCheck) -> Json:
    turns, totals, rules = config.max_turns or FORECAST_TURNS, result.totals, session.loop.protocol.rules
    report = {
        "name": config.model,
        "passed": result.passed,
        "answers": result.answers,
        "sees_picture": result.sees,
        "calls_tools": result.valid_calls > 0,
        **{key: getattr(result, key) for key in ("wanted", "pressed", "words", "problem", "served_model")},
        "cost_usd": totals.cost_usd,
        "prices": prices_in_words(config),
        "warnings": list(dict.fromkeys(result.warnings)),
        "forecast": None,
    }
    if result.turns:
        output = round(totals.output_tokens / totals.calls)
        bill = forecast_under(session.loop.protocol, config, session.loop.pad.screen().size, turns, output)
        calls = turns + (turns - 1) // rules.handoff_every
        report["forecast"] = {
            "turns": turns,
            "output_tokens_a_turn": output,
            "hours": result.seconds / totals.calls * calls / 3600,
            **(asdict(bill) if bill else {"cached_usd": None, "uncached_usd": None}),
        }
    return report


def _cartridge_report(session: Session, sheet: Path | None) -> Json:
    result, cartridge = check_cartridge(session.loop), session.loop.cartridge
    sheet = sheet or LOGS / f"check-{Path(cartridge.name).stem}.png"
    sheet.parent.mkdir(parents=True, exist_ok=True)
    result.sheet().save(sheet, "PNG")
    faults = session.loop.referee.report().get("faults", []) if session.loop.referee else []
    readings = [shot.reading for shot in result.shots]
    return {
        **{key: getattr(cartridge, key) for key in ("name", "title", "console", "sha256")},
        "passed": any(shot.screen.getcolors(1) is None for shot in result.shots),
        "emulator": session.loop.console.emulator,
        "game": session.manifest["game"] and session.manifest["game"]["name"],
        "warnings": [*session.warnings, *map(describe_fault, faults)],
        "presses": len(result.shots) - 1,
        "different_screens": result.different_screens,
        "frames_a_press": round(result.frames_a_press, 1),
        "readings": [seen and asdict(seen) | {"milestones": sorted(seen.milestones)} for seen in readings],
        "sheet": str(sheet),
    }
