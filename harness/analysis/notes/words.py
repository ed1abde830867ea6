"""What counts as a word, in scripts that are written with spaces and without."""

import re
import unicodedata

# Kana, ideographs and Thai: with no spaces to go by, each character stands alone.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# Accents, variation selectors, skin tones and joined emoji stay with the character that they alter.
_ATTACHED = "[\u0300-\u036f\u3099\u309a\ufe0f\U0001f3fb-\U0001f3ff]|\u200d."
_PIECE = re.compile(rf"(?:[^\W{UNSPACED}]+|[^\S\n]+|.)(?:{_ATTACHED})*|\n")


def pieces(text: str) -> list[str]:
    """Words, spaces, line ends and marks, which join up to the text again."""
    return _PIECE.findall(text)


def lines(text: str) -> list[str]:
    """With their ends. Only a line feed ends one, as for `patch`."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def is_unspaced(text: str) -> bool:
    return bool(re.search(f"[{UNSPACED}]", text))


def folded(text: str) -> str:
    """The same for any letter case, for full-width forms, and with or without Latin accents."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).casefold()
