"""Many screenshots on one labelled page."""

import math
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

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
