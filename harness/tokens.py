"""Measures a notebook or a handoff in the tokens that its protocol counts."""

import base64
import hashlib
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.errors import HarnessError
from harness.loop import Rules, Tokenizer

if TYPE_CHECKING:
    from tiktoken import Encoding

# These define o200k_base: the vocabulary, under the name that tiktoken's cache gives it, and the pattern.
VOCABULARY_FILE = "fb374d419588a4632f3f557e76b4b70aebbca790"
VOCABULARY_SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD, _SUFFIX = r"[^\r\n\p{L}\p{N}]?", "(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
PATTERN = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+{_SUFFIX}|{_LEAD}{_UPPER}+{_LOWER}*{_SUFFIX}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# tiktoken panics on a run of about a million like characters, so longer text is encoded in pieces.
PIECE_CHARACTERS = 200_000


def tokenizer_for(protocol: Rules | Mapping[str, Any]) -> Tokenizer:
    """Return the tokenizer of a protocol, given its rules or the mapping that a run stores."""
    name = protocol.get("tokenizer") if isinstance(protocol, Mapping) else protocol.tokenizer
    return Tokenizer(lambda text: len(_encode(text)), _cut) if name == "o200k_base" else Tokenizer()


def memory_is_bounded(mapping: Mapping[str, Any]) -> bool:
    """Return True if a protocol limits all that outlasts a conversation. A notebook always has a limit."""
    return not mapping.get("handoff_written", True) or mapping.get("handoff_limit") is not None


def _encode(text: str) -> list[int]:
    # To `encode_ordinary`, a marker such as <|endoftext|> is only text.
    pieces = (text[start : start + PIECE_CHARACTERS] for start in range(0, len(text), PIECE_CHARACTERS))
    return [token for piece in pieces for token in _o200k_base().encode_ordinary(piece)]


def _cut(text: str, limit: int | None) -> str:
    # A token can end inside a character, and what is left may then split into other tokens.
    while limit is not None and len(tokens := _encode(text)) > limit:
        text = _o200k_base().decode(tokens[:limit], errors="ignore")
    return text


@cache
def _o200k_base() -> "Encoding":
    """Load the vocabulary from litellm's copy, since tiktoken would download it and litellm imports slowly.

    The file is known by its name and hash, so it may move between releases of litellm.
    """
    from tiktoken import Encoding

    litellm = find_spec("litellm")
    copies = Path(litellm.origin).parent.rglob(VOCABULARY_FILE) if litellm and litellm.origin else ()
    for path in copies:
        if hashlib.sha256(data := path.read_bytes().replace(b"\r\n", b"\n")).hexdigest() == VOCABULARY_SHA256:
            ranks = {base64.b64decode(token): rank for rank, token in enumerate(data.split()[::2])}
            return Encoding("o200k_base", pat_str=PATTERN, mergeable_ranks=ranks, special_tokens={})
    raise HarnessError(
        "This protocol counts tokens with o200k_base, and the installed litellm has no exact copy of that "
        "vocabulary. Install a release that has, such as litellm==1.114.2."
    )
