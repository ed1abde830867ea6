"""Draws one picture of a video: the screen, the turn's words and buttons beside it, and a label below."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import count, groupby
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont

from harness.games.labels import Labels
from harness.text import dollars, one_line

BACKGROUND, KEY = "#12151c", "#2e3646"
INK, QUIET, ACCENT, GOOD, WARN = "#e8eaf0", "#98a1b3", "#82a9ff", "#62d392", "#f2c261"
ARROWS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}
# These sizes are in the console's pixels, before scaling.
MARGIN, PANEL_WIDTH, FOOTER_HEIGHT = 6, 150, 18
KEY_ROWS = 2
MOST_CHARACTERS = 1000

Font = ImageFont.FreeTypeFont
# The file names of system fonts to try for a character that DejaVu lacks, the best first.
FALLBACKS = (
    r"NotoSans(CJK|SC)\w*(-Regular|-VF|\[wght\])?|SourceHanSans\w*(-Regular)?",
    r"PingFang|Hiragino Sans GB|STHeiti Light|msyh|wqy-\w+|DroidSansFallback\w*|simsun",
    r"AppleSDGothicNeo|malgun|YuGothR|Arial Unicode|NotoSans\w*-Regular|seguisym",
)
NO_SUCH_CHARACTER = "\U0010ffff"
# A line may break after a space, and around any Chinese or Japanese character but before its punctuation.
PIECE = re.compile(r"[^\s\u2e80-\u9fff\uff00-\uffef]+ ?|\S[、。，：；！？）」]* ?")
# Smoothing with few shades leaves a GIF's 256 colours to the game.
SHADES = [round(level / 51) * 51 for level in range(256)]


def _bundled_font(name: str) -> Path:
    """Return a font that matplotlib carries, so that Latin, Greek and Cyrillic look the same everywhere."""
    return Path(matplotlib.get_data_path(), "fonts", "ttf", name)


def _system_fonts() -> list[Path]:
    """Return the fallback fonts that are installed now. Matplotlib's cached list would miss a new one."""
    from matplotlib.font_manager import findSystemFonts

    paths = sorted(map(Path, findSystemFonts()))
    return [path for names in FALLBACKS for path in paths if re.fullmatch(names, path.stem, re.IGNORECASE)]


def _open(path: Path, size: int) -> Font | None:
    """Open a font file, or return None. From a collection, prefer the face for simplified Chinese."""
    first = None
    for index in count():
        try:
            font = ImageFont.truetype(path, size, index)
        except OSError:
            break
        if (font.getname()[0] or "").endswith(" SC"):
            return font
        first = first or font
    return first


def _has(font: Font, character: str) -> bool:
    return bytes(font.getmask(character)) != bytes(font.getmask(NO_SUCH_CHARACTER))


class FontStack:
    """A set of fonts of one size and weight, which draws each character in the first font that has it.

    Pillow does not do that by itself. `missing` gathers the characters that no font has.
    """

    def __init__(self, size: int, *, bold: bool = False) -> None:
        self.size, self.line_height = size, round(size * 1.4)
        self.missing: set[str] = set()
        self._main = ImageFont.truetype(_bundled_font(f"DejaVuSans{'-Bold' * bold}.ttf"), size)
        self._system_fonts = cache(_system_fonts)
        self._open = cache(_open)
        self._font_for = cache(self._find_font)

    def width(self, text: str) -> float:
        """Return the width of the text in pixels."""
        return sum(font.getlength(part) for font, part in self._parts(text))

    def wrap(self, text: str, width: float, most_lines: int) -> list[str]:
        """Break text into lines no wider than `width`. If it needs too many, the last ends in an ellipsis."""
        lines = [""]
        for piece in PIECE.findall(text):
            for part in [piece] if self.width(piece.rstrip()) <= width else piece:
                if self.width((lines[-1] + part).rstrip()) <= width:
                    lines[-1] += part
                elif len(lines) < most_lines:
                    lines.append(part.lstrip())
                else:
                    while lines[-1] and self.width(lines[-1] + "…") > width:
                        lines[-1] = lines[-1][:-1]
                    return [*lines[:-1], lines[-1].rstrip() + "…"]
        return lines

    def draw(self, image: Image.Image, left: float, top: float, line: str, colour: str) -> None:
        """Draw one line of text onto the image."""
        mask = Image.new("L", (round(self.width(line)) + self.size, self.line_height))
        pen, x = ImageDraw.Draw(mask), 0.0
        for font, part in self._parts(line):
            pen.text((x, round(self.size * 1.05)), part, 255, font, anchor="ls")
            x += font.getlength(part)
        image.paste(colour, (round(left), round(top)), mask.point(SHADES))

    def _parts(self, text: str) -> Iterator[tuple[Font, str]]:
        return ((font, "".join(characters)) for font, characters in groupby(text, self._font_for))

    def _find_font(self, character: str) -> Font:
        if character.isascii() or _has(self._main, character):
            return self._main
        for path in self._system_fonts():
            if (font := self._open(path, self.size)) and _has(font, character):
                return font
        self.missing.add(character)
        return self._main


@dataclass
class Caption:
    """All that a video shows of one turn besides the game's screen."""

    number: int
    words: str = ""
    reasoning: str = ""
    buttons: list[str] = field(default_factory=list)
    place: str = ""  # where the turn began
    milestones: list[str] = field(default_factory=list)
    cost: float | None = None  # the run's cost so far
    seen: str | None = None  # the frame that the player was shown


class VideoLayout:
    """The painter of a video's pictures. Call `begin` for each turn, then `picture` for each moment of it."""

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
        self._turn = Caption(0)
        self._panel: tuple[int | None, Image.Image] | None = None

    @property
    def missing_characters(self) -> set[str]:
        """Return the characters drawn so far that no font has."""
        return self._bold.missing | self._body.missing | self._small.missing

    def begin(self, turn: Caption) -> None:
        """Draw the words of the next turn."""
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
        """Return one picture. `pressing` is the index of the button being pressed, or None after the last."""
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
        """Draw what stays the same in every picture."""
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
        """Draw the turn's buttons. If they do not all fit, scroll to the row of the one being pressed."""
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
