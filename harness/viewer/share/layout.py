"""One picture of a video: the screen, the turn's words and buttons beside it, and a label below."""

from itertools import groupby

from PIL import Image, ImageDraw

from harness.text import dollars, one_line
from harness.viewer.labels import Labels
from harness.viewer.share.fonts import FontStack
from harness.viewer.share.turns import Turn

BACKGROUND, KEY = "#12151c", "#2e3646"
INK, QUIET, ACCENT, GOOD, WARN = "#e8eaf0", "#98a1b3", "#82a9ff", "#62d392", "#f2c261"
ARROWS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}
# In the console's pixels.
MARGIN, PANEL_WIDTH, FOOTER_HEIGHT = 6, 150, 18
KEY_ROWS = 2
MOST_CHARACTERS = 1000


class Layout:
    """Call `begin` for each turn, and then `picture` for each moment of it."""

    def __init__(self, labels: Labels, screen_size: tuple[int, int], scale: int, speed: float) -> None:
        self._scale, self._margin = scale, MARGIN * scale
        self._screen_size = (screen_size[0] * scale, screen_size[1] * scale)
        self._left, self._width = self._screen_size[0] + 2 * self._margin, PANEL_WIDTH * scale
        self._bottom = self._margin + self._screen_size[1]
        self.size = (self._left + self._width + self._margin, self._bottom + FOOTER_HEIGHT * scale)
        self._bold = FontStack(7 * scale, bold=True)
        self._body, self._small = FontStack(7 * scale), FontStack(6 * scale)
        self._key_height = self._small.line_height + 2 * scale
        self._keys_top = self._bottom - KEY_ROWS * (self._key_height + 2 * scale) + 2 * scale
        self._turn_top = self._margin + self._bold.line_height + len(labels.marks) * self._small.line_height
        self._blank = self._backdrop(labels, speed)
        self._words = self._blank
        self._turn = Turn(0)
        self._panel: tuple[int | None, Image.Image] | None = None

    @property
    def missing_characters(self) -> set[str]:
        return self._bold.missing | self._body.missing | self._small.missing

    def begin(self, turn: Turn) -> None:
        self._turn, self._panel = turn, None
        self._words = image = self._blank.copy()
        top = self._turn_top
        facts = [f"Turn {turn.number:,}", turn.place, dollars(turn.cost) if turn.cost else ""]
        self._line(image, self._small, top, " · ".join(filter(None, facts)), ACCENT)
        top += self._small.line_height + 4 * self._scale
        room = (self._keys_top - self._small.line_height - 2 * self._scale - top) // self._body.line_height
        words = one_line(turn.words, MOST_CHARACTERS)
        thought = turn.reasoning.strip() and one_line(f"Reasoning: {turn.reasoning}", MOST_CHARACTERS)
        for line in self._body.wrap(words or thought or "No words this turn.", self._width, room):
            self._body.draw(image, self._left, top, line, INK if words else QUIET)
            top += self._body.line_height

    def picture(self, screen: Image.Image, pressing: int | None) -> Image.Image:
        """`pressing` counts the turn's buttons from 0, and is None once the turn is over."""
        if self._panel is None or self._panel[0] != pressing:
            self._panel = (pressing, self._words.copy())
            self._draw_keys(self._panel[1], pressing)
            if pressing is None and self._turn.milestones:
                top = self._keys_top - self._small.line_height - 2 * self._scale
                self._line(self._panel[1], self._small, top, f"★ {self._turn.milestones[-1]}", GOOD)
        image = self._panel[1].copy()
        image.paste(screen.resize(self._screen_size, Image.Resampling.NEAREST), (self._margin, self._margin))
        return image

    def _backdrop(self, labels: Labels, speed: float) -> Image.Image:
        image = Image.new("RGB", self.size, BACKGROUND)
        self._line(image, self._bold, self._margin - self._scale, labels.player, INK)
        for row, mark in enumerate(labels.marks):
            top = self._margin + self._bold.line_height + row * self._small.line_height - self._scale
            self._line(image, self._small, top, mark, WARN)
        footer = f"vharness · {labels.game} · {labels.protocol} · {speed:g}× speed"
        [line] = self._small.wrap(footer, self.size[0] - 2 * self._margin, 1)
        self._small.draw(image, self._margin, self._bottom + 5 * self._scale, line, QUIET)
        return image

    def _line(self, image: Image.Image, font: FontStack, top: int, text: str, colour: str) -> None:
        [line] = font.wrap(one_line(text), self._width, 1)
        font.draw(image, self._left, top, line, colour)

    def _draw_keys(self, image: Image.Image, pressing: int | None) -> None:
        """Where they fill more rows than there are, the rows follow the button being pressed."""
        gap, height = 2 * self._scale, self._key_height
        keys, row, x, done, active_row = [], 0, 0, 0, None
        for button, same in groupby(self._turn.buttons):
            count = len(list(same))
            name = ARROWS.get(button, button.upper()) + (f" ×{count}" if count > 1 else "")
            width = round(self._small.width(name)) + 3 * gap
            if x + width > self._width:
                row, x = row + 1, 0
            active = pressing is not None and done <= pressing < done + count
            active_row = row if active else active_row
            keys.append((row, x, width, name, active))
            x, done = x + width + gap, done + count
        first_row = max(0, (row if active_row is None else active_row) - KEY_ROWS + 1)
        pen = ImageDraw.Draw(image)
        for row, x, width, name, active in keys:
            if 0 <= row - first_row < KEY_ROWS:
                left, top = self._left + x, self._keys_top + (row - first_row) * (height + gap)
                box = (left, top, left + width - 1, top + height - 1)
                pen.rounded_rectangle(box, gap, ACCENT if active else KEY)
                self._small.draw(image, left + 1.5 * gap, top + gap / 2, name, BACKGROUND if active else INK)
