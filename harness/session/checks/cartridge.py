"""Presses a few dozen buttons, and keeps what the screen and the referee showed."""

from dataclasses import dataclass

from PIL import Image

from harness.consoles.contact_sheet import contact_sheet
from harness.games.reading import Reading
from harness.session.game_loop import GameLoop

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
