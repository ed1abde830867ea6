"""Colours. A theme is eight palettes for the map and eight for sprites, each light to dark."""

import struct
from enum import IntEnum


class Theme(IntEnum):
    SCENE = 0  # the engine's SCENE_THEME
    TOWN = 1
    WOODS = 2
    INDOORS = 3
    CAVE = 4


# Palette numbers, out of doors and then indoors.
GREEN, EARTH, WATER, ROOF, PUBLIC_ROOF, WALLS, BLOOM, PAGE = range(8)
WOOD, WALLPAPER, LEAVES, RED, BLUE = range(5)

CREATURES = ("ffffff ffd860 f07830 401810", "ffffff c0e8ff 5898e8 182050", "ffffff d8d0b0 908870 282420")
TEXT = "ffffff ffffff 6880c0 181828"
_BARS = ("d8d8d8 ffffff 38b848 181828", "d8d8d8 ffffff e83830 181828")
_PONDS = "e8f8ff 80c0f8 5090e8 305078"
_PLASTER = "f8f0d8 88c8f0 b87848 403030"
_CAVE = ("c8b090 a88868 705040 281820", "fff8d0 c8b090 705040 281820")
_CLOTHES = ("2860e8", "20a0b0", "30a048", "a058c8", "e89020", "e868a0", "8890a0", "a86830")

ROOFS = ("f88868 d04838", "f8b858 d07820", "d098e8 9058b8", "f8a0b8 d05880")
PUBLIC_ROOFS = ("80b0f8 4068c8", "68d0c8 289090", "b0b8d0 687098")
WALLPAPERS = ("f8f0d0 a8d8c0", "f8f0e0 f0b8b0", "f0f0f8 a8c0f0", "f8f8d8 e8c870", "f8f0f8 c8b0e8")
FLOORS = ("f0d8a0 d8b878", "e8e0c8 c8c0a0", "f0c898 d8a878")


def pack(palettes: list[str]) -> bytes:
    """Pads the map's palettes to seven, and adds those of the text and the sprites."""
    sprites = [f"ffffff f8d8b0 {clothes} 201820" for clothes in _CLOTHES]
    out = bytearray()
    for palette in (*palettes, *[TEXT] * (8 - len(palettes)), *sprites):
        for colour in palette.split():
            red, green, blue = (channel >> 3 for channel in bytes.fromhex(colour))
            out += struct.pack("<H", red | green << 5 | blue << 10)
    return bytes(out)


def outdoors(greens: str, roof: str, public_roof: str) -> list[str]:
    lawn = greens.split()[0]
    roofs = [f"fff8e8 {pair} 382830" for pair in (roof, public_roof)]
    return [greens, f"{lawn} f0e0a8 b88850 503020", _PONDS, *roofs, _PLASTER, f"{lawn} ffffff f05058 408838"]


def themes(roof: str, public_roof: str, wallpaper: str, floor: str) -> bytes:
    boards = floor.split()[0]
    indoors = [
        f"{floor} a06838 181018",
        f"{wallpaper} a06838 181018",
        f"{boards} 70c858 b86038 183020",
        f"{boards} ffffff e05048 301820",
        f"{boards} ffffff 5888d8 182038",
    ]
    by_theme = {
        Theme.SCENE: [*CREATURES, *_BARS],
        Theme.TOWN: outdoors("b0e080 70c050 309040 184028", roof, public_roof),
        Theme.WOODS: outdoors("98d078 50a858 287048 103028", roof, public_roof),
        Theme.INDOORS: indoors,
        Theme.CAVE: list(_CAVE),
    }
    return b"".join(pack(by_theme[theme]) for theme in Theme)
