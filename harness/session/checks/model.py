"""Gives a model two turns, the first on a card that says what to press."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

from PIL import Image, ImageDraw, ImageFont

from harness.backends.base import Wait
from harness.backends.text_calls import as_heard
from harness.config import Config
from harness.errors import Stop
from harness.loop import Reply, Request, State, VisionKit, play
from harness.runlog.frames import FrameStore
from harness.runlog.records import Event
from harness.runlog.totals import Totals
from harness.secrets import Secrets
from harness.session.caller import Caller
from harness.session.diagnosis import TEXT_CALL_MENDS, wrote_a_call_as_text
from harness.session.game_loop import GameLoop
from harness.text import duration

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
        return as_heard(rules, caller.ask(request, wait), request)

    impatient = config.model_copy(update={"max_wait": min(config.max_wait, MAX_WAIT_SECONDS)})
    caller, game, rules = (
        Caller(impatient, loop, secrets),
        CardThenGame(loop, config.seed),
        loop.protocol.rules,
    )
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
                result.warnings.append(f"It writes its calls as text. {TEXT_CALL_MENDS}")
            if not result.turns:
                result.words = f"{event['text']}\n{event['reasoning']}".strip()
        case "result":
            result.valid_calls += event["ok"]
        case "turn":
            result.turns += 1
            if result.turns == 1:
                result.pressed = event["buttons"]
