"""Lists the Pokémon releases that can be scored, and tells them apart by hash or header."""

from harness.consoles.cartridge import Cartridge
from harness.games.pokemon import firered, gen1
from harness.games.pokemon.crystal import Crystal
from harness.games.pokemon.emerald import Emerald
from harness.games.pokemon.firered import FireRed
from harness.games.pokemon.gen1 import Gen1

GAME_BOY = (
    Gen1("red", gen1.RED),
    Gen1("blue", gen1.RED),
    Gen1("yellow", gen1.YELLOW),
    Gen1("red-jp", gen1.RED_JP),
    Gen1("green-jp", gen1.RED_JP),
    Gen1("blue-jp", gen1.RED_JP),
    Gen1("yellow-jp", gen1.YELLOW_JP),
    Crystal(),
)
GBA = (
    FireRed("firered", firered.US),
    FireRed("leafgreen", firered.US),
    FireRed("firered-jp", firered.JAPAN, firered.JAPAN_REVISED),
    FireRed("leafgreen-jp", firered.JAPAN, firered.JAPAN_REVISED),
    FireRed("firered-switch", firered.SWITCH),
    FireRed("leafgreen-switch", firered.SWITCH),
    Emerald(),
)
# The SHA-1 of each ROM for which a layout's addresses were published.
VERIFIED = {
    "ea9bcae617fdf159b045185467ae58b2e4a48b9a": "red",
    "d7037c83e1ae5b39bde3c30787637ba1d4c48ce2": "blue",
    "cc7d03262ebfaf2f06772c1a480c7d9d5f4a38e1": "yellow",
    "0623ad12f48c259447980d68bd85ddbf8204b2cd": "red-jp",
    "ef74c79cded14204ac79e77f4964d9cb25003120": "red-jp",
    "82c0eef40a5e2423699d9fd8ba15dfaa8b51d196": "green-jp",
    "4b97cd44aa3f0dd290bfe7b3ac17b7bd8270897b": "green-jp",
    "0da501e3e5c51ab8fef55b092dcdd7e6b050e424": "blue-jp",
    "1fb6c264e950d97ce3fd99b347e485b2150df4ff": "yellow-jp",
    "28e4b8531ea4ea1de5a396fccb0cfba51b06b149": "yellow-jp",
    "91864ecdf26d1c593bde4d9ed615520eb57d5e41": "yellow-jp",
    "a40298a8123613ee60cd7aab204d788b8425976e": "yellow-jp",
    "41cb23d8dccc8ebd7c649cd8fbb58eeace6e2fdc": "firered",
    "dd5945db9b930750cb39d00c84da8571feebf417": "firered",
    "574fa542ffebb14be69902d1d36f1ec0a4afd71e": "leafgreen",
    "7862c67bdecbe21d1d69ce082ce34327e1c6ed5e": "leafgreen",
    "04139887b6cd8f53269aca098295b006ddba6cfe": "firered-jp",
    "7c7107b87c3ccf6e3dbceb9cf80ceeffb25a1857": "firered-jp",
    "de9d5a844f9bfb63a4448cccd4a2d186ecf455c3": "leafgreen-jp",
    "5946f1b59e8d71cc61249661464d864185c92a5f": "leafgreen-jp",
    "baa452d0b24629dd7782cfc07a8984085dde1311": "firered-switch",
    "62b9fc77549dbc67032eb6cbd0ea6ad3b825690f": "leafgreen-switch",
    "f4cd194bdee0d04ca4eac29e09b8e4e9d818c133": "crystal",
    "f2f52230b536214ef7c9924f483392993e226cfb": "crystal",
    "a0fc810f1d4e124434f7be2c989ab5b5892ddf36": "crystal",
    "f3ae088181bf583e55daf962a92bb46f4f1d07b7": "emerald",
}
_TITLES = {f"POKEMON {name.upper()}": name for name in ("red", "green", "blue", "yellow")}
_CODES = {"BPR": "firered", "BPG": "leafgreen", "BPE": "emerald"}
_CRYSTAL_TITLE, _ENGLISH_CRYSTAL_CODES = "PM_CRYSTAL", ("BYTE", "BYTU", "")
_LANGUAGES_AND_REVISIONS = {
    ("E", 0): "",
    ("E", 1): "",
    ("E", 0x0A): "-switch",
    ("J", 0): "-jp",
    ("J", 1): "-jp",
}
# The destination, then the mark of a licensee code. A header that was merely left blank lacks the second.
_DESTINATION, _MADE_FOR_JAPAN = slice(0x14A, 0x14C), b"\x00\x33"


def release_name(cartridge: Cartridge) -> str | None:
    """Return the name of the release that the cartridge claims to be. Not every name has an adapter."""
    if cartridge.sha1 in VERIFIED:
        return VERIFIED[cartridge.sha1]
    if cartridge.console != "gba" and cartridge.title == _CRYSTAL_TITLE:
        return Crystal.name if cartridge.code in _ENGLISH_CRYSTAL_CODES else None
    if cartridge.console == "gba":
        game = _CODES.get(cartridge.code[:3])
        suffix = _LANGUAGES_AND_REVISIONS.get((cartridge.code[3:], cartridge.revision))
    else:
        game = _TITLES.get(cartridge.title)
        suffix = "-jp" if cartridge.data[_DESTINATION] == _MADE_FOR_JAPAN else ""
    return None if game is None or suffix is None else game + suffix
