"""Draws text in whichever font has each character, which Pillow does not do by itself."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import count, groupby
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont

Font = ImageFont.FreeTypeFont
# File names, the best first.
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
    """Matplotlib carries DejaVu, so Latin, Greek and Cyrillic text looks the same on every system."""
    return Path(matplotlib.get_data_path(), "fonts", "ttf", name)


def _system_fonts() -> list[Path]:
    """Not from matplotlib's cached list, which would miss a font installed after our warning."""
    from matplotlib.font_manager import findSystemFonts

    paths = sorted(map(Path, findSystemFonts()))
    return [path for names in FALLBACKS for path in paths if re.fullmatch(names, path.stem, re.IGNORECASE)]


def _open(path: Path, size: int) -> Font | None:
    """Of a collection, the face for simplified Chinese if there is one."""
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
    """One size and weight. `missing` gathers the characters that no font has."""

    def __init__(self, size: int, *, bold: bool = False) -> None:
        self.size, self.line_height = size, round(size * 1.4)
        self.missing: set[str] = set()
        self._main = ImageFont.truetype(_bundled_font(f"DejaVuSans{'-Bold' * bold}.ttf"), size)
        self._system_fonts = cache(_system_fonts)
        self._open = cache(_open)
        self._font_for = cache(self._find_font)

    def width(self, text: str) -> float:
        return sum(font.getlength(part) for font, part in self._parts(text))

    def wrap(self, text: str, width: float, most_lines: int) -> list[str]:
        """What does not fit ends in an ellipsis."""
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
