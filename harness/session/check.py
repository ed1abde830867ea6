"""Tries a model and a cartridge before a long run, and forecasts what the run will cost."""

import math
import random
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

from PIL import Image, ImageDraw, ImageFont

from harness.backends.base import Wait, wait_out
from harness.backends.text_calls import as_heard
from harness.config import Config
from harness.errors import Stop
from harness.loop import State, play
from harness.protocols import protocol_for
from harness.runlog.frames import FrameStore
from harness.runlog.records import Event, Json
from harness.runlog.run import LOGS
from harness.runlog.summary import Totals
from harness.session.diagnosis import TEXT_CALL_FIXES, wrote_a_call_as_text
from harness.session.forecast import FORECAST_TURNS, bill_for, prices_in_words
from harness.session.game_loop import describe_fault
from harness.session.players import kind_of
from harness.session.playing import Caller, Session
from harness.session.start import approve_run, new_run
from harness.text import duration

CARD_BUTTONS = ("up", "down", "left", "right", "start", "select")
MAX_WAIT_SECONDS = 30
# These presses get past most title screens, and then walk a little.
OPENING = ["wait", "start", "wait", "start", *["a"] * 13, "b", "b"]
SHEET_PRESSES = [*OPENING, *["down", "left", "up", "right"] * 2, *["down"] * 4, "a", "b", "start", "b"]
SHEET_COLUMNS, SCALE, GAP, LABEL_HEIGHT = 6, 2, 12, 24
PAPER, INK = (32, 34, 40), (235, 235, 235)


def check_setup(
    config: Config, config_file: Path | None, sheet: Path | None, tell: Callable[[str], None]
) -> Json:
    """Return what `vharness check --json` prints: a report on the model, the cartridge, or both."""
    has_model = kind_of(config.model) not in ("scripted", "human")
    approve_run(config, config_file, protocol_for(config))
    report: Json = {}
    stand_in = config.model_copy(update={"model": "random", "params": {}})
    with new_run(stand_in, config_file=config_file) as session:
        session.secrets.add_settings(config.params)
        if has_model:
            report["model"] = _ModelTrial(config, session, tell).run()
        if config.rom or sheet or not has_model:
            report["cartridge"] = _try_cartridge(session, sheet)
    return report


class _ModelTrial:
    """Two turns of the real loop, for which this object stands in as the game.

    The first screen is a card that says what to press. The second is the game's own, and that turn shows
    that the provider takes its own reply back.
    """

    def __init__(self, config: Config, session: Session, tell: Callable[[str], None]) -> None:
        self._config, self._loop, self._secrets, self._tell = config, session.loop, session.secrets, tell
        self.buttons = self._loop.pad.buttons
        self._wanted = random.Random(config.seed).sample(CARD_BUTTONS, 4)
        self._screens = [_card(self._wanted, self._loop.pad.screen().size)]
        impatient = config.model_copy(update={"max_wait": min(config.max_wait, MAX_WAIT_SECONDS)})
        self._caller = Caller(impatient, self._loop, self._secrets)
        self._caller.on_wait = self._wait
        self._totals, self._seconds, self._calls_tools = Totals(), 0.0, False
        self._seen: Json = {"pressed": [], "words": "", "problem": None, "served_model": None}

    def press(self, button: str) -> None:
        """Do nothing, since the loop's events tell what was pressed."""

    def screen(self) -> Image.Image:
        """Return the card the first time, and the game's screen after that."""
        return self._screens.pop() if self._screens else self._loop.pad.screen()

    def run(self) -> Json:
        """Play the two turns, and return the report on the model."""
        rules, asked_at = self._loop.protocol.rules, time.monotonic()
        model = SimpleNamespace(reply=lambda request: as_heard(rules, self._caller.ask(request), request))
        kit = self._loop.protocol.vision_kit(self, FrameStore(Path()))
        try:
            for event in play(rules, State(), model, kit):
                if event["type"] == "reply":
                    self._seconds += time.monotonic() - asked_at
                self._add(self._secrets.hide_in(event, keep_words=True))
                if self._seen["problem"] or self._totals.turns == 2:
                    break
                asked_at = time.monotonic()
        except Stop as stop:
            self._seen["problem"] = str(stop)
        return self._report()

    def _wait(self, wait: Wait) -> None:
        if not wait.last:
            self._tell(self._secrets.hide(f"Waiting {duration(wait.seconds)}: {wait.cause}"))
        wait_out(wait)

    def _add(self, event: Event) -> None:
        self._totals.add(event)
        if event["type"] == "reply":
            self._seen["served_model"] = event["receipt"].get("model") or self._seen["served_model"]
            if event["rejected"] or not (event["text"].strip() or event["calls"]):
                self._seen["problem"] = event["receipt"].get("error") or "The reply was empty."
            elif not self._calls_tools and wrote_a_call_as_text(event):
                self._caller.warnings.append(f"It writes its calls as text. {TEXT_CALL_FIXES}")
            if not self._totals.turns:
                self._seen["words"] = f"{event['text']}\n{event['reasoning']}".strip()
        elif event["type"] == "result":
            self._calls_tools |= event["ok"]
        elif event["type"] == "turn" and event["turn"] == 1:
            self._seen["pressed"] = event["buttons"]

    def _report(self) -> Json:
        seen, wanted, totals = self._seen, self._wanted, self._totals
        seen["problem"] = seen["problem"] and self._secrets.hide(seen["problem"])
        # A model sees the card if it pressed those buttons, or pressed none and named them in order.
        pressed, words = seen["pressed"], iter(re.findall(r"[^\W\d_]+", seen["words"].lower()))
        sees = pressed[: len(wanted)] == wanted if pressed else all(button in words for button in wanted)
        return {
            "name": self._config.model,
            "passed": sees and self._calls_tools and seen["problem"] is None,
            "answers": bool(totals.turns or totals.input_tokens),
            "sees_picture": sees,
            "calls_tools": self._calls_tools,
            "wanted": wanted,
            **seen,
            "cost_usd": totals.cost_usd,
            "prices": prices_in_words(self._config),
            "warnings": list(dict.fromkeys(self._caller.warnings)),
            "forecast": self._forecast() if totals.turns else None,
        }

    def _forecast(self) -> Json:
        turns, totals, protocol = self._config.max_turns or FORECAST_TURNS, self._totals, self._loop.protocol
        output = round(totals.output_tokens / totals.calls)
        bill = bill_for(self._config, self._loop, turns, output)
        calls = turns + (turns - 1) // protocol.rules.handoff_every
        return {
            "turns": turns,
            "output_tokens_a_turn": output,
            "hours": self._seconds / totals.calls * calls / 3600,
            **(asdict(bill) if bill else {"cached_usd": None, "uncached_usd": None}),
        }


def _card(buttons: list[str], size: tuple[int, int]) -> Image.Image:
    """Return a picture of the words that ask for these buttons."""
    card = Image.new("RGB", size, "white")
    numbered = "".join(f"\n  {number}. {button.upper()}" for number, button in enumerate(buttons, 1))
    text = f"To begin, press these\nbuttons in order:{numbered}"
    ImageDraw.Draw(card).multiline_text((6, 8), text, "black", ImageFont.load_default(14), spacing=6)
    return card


def _try_cartridge(session: Session, sheet: Path | None) -> Json:
    """Press a few dozen buttons, save the screens on a contact sheet, and return the cartridge's report."""
    loop, frames_before = session.loop, session.loop.pad.frames
    shots, readings = [], []
    for number, button in enumerate(["(first screen)", *SHEET_PRESSES]):
        if number:
            loop.pad.press(button)
        screen, seen = loop.pad.screen(), loop.referee.read() if loop.referee else None
        place = f" - {seen.place} ({seen.x}, {seen.y}) {seen.mode}" if seen else ""
        shots.append((f"{number} {button}{place}", screen))
        readings.append(seen and asdict(seen) | {"milestones": sorted(seen.milestones)})
    sheet = sheet or LOGS / f"check-{Path(loop.cartridge.name).stem}.png"
    sheet.parent.mkdir(parents=True, exist_ok=True)
    contact_sheet(shots).save(sheet, "PNG")
    faults = loop.referee.report().get("faults", []) if loop.referee else []
    return {
        **{key: getattr(loop.cartridge, key) for key in ("name", "title", "console", "sha256")},
        "passed": any(screen.getcolors(1) is None for _, screen in shots),  # some screen has two colours
        "emulator": loop.console.emulator,
        "game": loop.game and loop.game.adapter.name,
        "warnings": [*session.warnings, *map(describe_fault, faults)],
        "presses": len(SHEET_PRESSES),
        "different_screens": len({screen.tobytes() for _, screen in shots}),
        "frames_a_press": round((loop.pad.frames - frames_before) / len(SHEET_PRESSES), 1),
        "readings": readings,
        "sheet": str(sheet),
    }


def contact_sheet(shots: Sequence[tuple[str, Image.Image]]) -> Image.Image:
    """Return one picture of screenshots of the same size, in reading order, each under its label."""
    enlarged = (SCALE * shots[0][1].width, SCALE * shots[0][1].height)
    width, height, rows = enlarged[0], enlarged[1] + LABEL_HEIGHT, math.ceil(len(shots) / SHEET_COLUMNS)
    sheet = Image.new("RGB", (GAP + SHEET_COLUMNS * (width + GAP), GAP + rows * (height + GAP)), PAPER)
    for index, (label, shot) in enumerate(shots):
        cell = Image.new("RGB", (width, height), PAPER)  # drawing on a cell of its own clips a long label
        ImageDraw.Draw(cell).text((0, 2), " ".join(label.split()), INK, ImageFont.load_default(16))
        cell.paste(shot.resize(enlarged, Image.Resampling.NEAREST), (0, LABEL_HEIGHT))
        row, column = divmod(index, SHEET_COLUMNS)
        sheet.paste(cell, (GAP + column * (width + GAP), GAP + row * (height + GAP)))
    return sheet
