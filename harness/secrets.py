"""Keeps keys out of everything that is stored or printed."""

import hashlib
import json
import re
from typing import Any
from urllib.parse import parse_qsl, quote, unquote

from harness.environment import variables
from harness.userfiles import plain_key

HIDDEN = "[secret]"
KEY_SHAPE = re.compile(r"\b(?:sk-[\w-]{16,}|AIza[\w-]{30,})")
# Anything shorter is a placeholder such as "none", and hiding it would mangle ordinary words.
SHORTEST = 8
PLAIN_WORDS = re.compile(r"[A-Za-z -]{1,11}")

# Of a request's headers, query and path, a run stores only what these lists name.
_ENVELOPE = ("headers", "extra_headers", "default_headers", "extra_query", "default_query")
_STORED_HEADERS = ("anthropic-beta", "anthropic-version", "openai-beta")
_STORED_SEGMENT = re.compile(r"|v\d(alpha|beta)?\d?|api|openai|anthropic|chat|completions|responses|messages")
# A request's body defines the player, so it is stored, apart from values that are named as credentials.
_CREDENTIAL = re.compile(
    r"(key|key_id|token|signature)$|secret|passw|credential|cookie|webhook"
    r"|(^|_)(auth|authorization|authentication|pass|passphrase|pin|pwd|sig)(_|$)"
)
_NO_CREDENTIAL = re.compile(r"api_key_env|prompt_cache_key|(\w+_)?(bos|eos|eot|pad|sep|unk|stop|end)_token")
_URL = re.compile(r"://(?:([^/\s]*)@)?([^/?#\s]*)([^?#\s]*)(\S*)")  # user, host, path, and the rest


class Secrets:
    """The secret values that are known so far, and the means to hide them in text and JSON."""

    def __init__(self) -> None:
        self._values: list[str] = []
        self._maybe_words: set[str] = set()  # values that a model could well write by itself

    def add(self, value: str | None) -> None:
        """Remember a secret, along with its URL-encoded and JSON-escaped spellings."""
        if value and len(value) >= SHORTEST and HIDDEN not in value:
            spellings = {value, unquote(value), quote(value, safe=""), json.dumps(value)[1:-1]}
            self._values = sorted({*self._values, *spellings}, key=len, reverse=True)

    def add_environment(self) -> None:
        """Remember the environment's keys and tokens, and the secrets in its endpoint and proxy URLs."""
        for name, value in variables().items():
            if re.search(r"(API_?KEY|_KEY|_TOKEN|_SECRET)$", name, re.I) and len(value) >= 2 * SHORTEST:
                self.add(value)
            elif re.search(r"_(API_BASE|BASE_URL|PROXY)$", name.upper()):
                self.add_settings(value)

    def add_settings(self, settings: object) -> None:
        """Remember each value in nested settings that is not stored."""
        self.hide_settings(settings)

    def hide(self, text: str, *, keep_words: bool = False) -> str:
        """Return `text` with each known secret replaced by a placeholder.

        `keep_words` spares secrets that are plain words, so that a dummy key such as "anything" does not
        change a model's own text.
        """
        for value in self._values:
            if value in text and not (
                keep_words and (value in self._maybe_words or PLAIN_WORDS.fullmatch(value))
            ):
                text = text.replace(value, HIDDEN)
        return text

    def found_in(self, text: str) -> bool:
        """Return True if the text holds a known secret, or something with the shape of a provider's key."""
        return self.hide(text, keep_words=True) != text or bool(KEY_SHAPE.search(text))

    def hide_in(self, value: Any, *, keep_words: bool = False) -> Any:
        """Return a copy of a JSON value with no known secret in it."""
        if isinstance(value, dict):
            return {
                self.hide_in(key, keep_words=True): self.hide_in(inner, keep_words=keep_words)
                for key, inner in value.items()
            }
        if isinstance(value, list):
            return [self.hide_in(inner, keep_words=keep_words) for inner in value]
        return self.hide(value, keep_words=keep_words) if isinstance(value, str) else value

    def hide_settings(self, value: Any, names: tuple[str, ...] = ()) -> Any:
        """Return settings as a run stores them, and remember each value that is left out.

        `names` are the keys that lead to `value`.
        """
        if isinstance(value, dict):
            return {self.hide_settings(k): self.hide_settings(v, (*names, k)) for k, v in value.items()}
        if isinstance(value, list):
            return [self.hide_settings(inner, names) for inner in value]
        if not isinstance(value, str) or HIDDEN in value:
            return value
        if any(map(is_secret_name, names)) or value.startswith(("Bearer ", "Basic ")):
            _URL.sub(self._stored_url, value)
            self.add(value)
            self.add(value.rpartition(" ")[2])
            return HIDDEN
        if any(plain_key(name) in _ENVELOPE for name in names) and names[-1].lower() not in _STORED_HEADERS:
            return self._left_out(value)
        for key in KEY_SHAPE.findall(value):
            self.add(key)
        return self.hide(_URL.sub(self._stored_url, value), keep_words=True)

    def _stored_url(self, url: re.Match[str]) -> str:
        user, host, path, rest = url.groups()
        for part in (user or "").split(":"):
            self.add(part)
        for name, value in parse_qsl(rest[1:], keep_blank_values=True):
            self._left_out(value or name)
        segments = (one if _STORED_SEGMENT.fullmatch(one) else self._left_out(one) for one in path.split("/"))
        return f"://{f'{HIDDEN}@' if user else ''}{host}{'/'.join(segments)}{rest and rest[0] + HIDDEN}"

    def _left_out(self, value: str) -> str:
        """Remember a value that may or may not be a secret, and return its stand-in."""
        if value not in self._values and not re.search(r"\d", value) and len(value) < 3 * SHORTEST:
            self._maybe_words.add(value)
        self.add(value)
        return stand_in(value)


def stand_in(value: str) -> str:
    """Return a placeholder that tells two settings apart. Countless values share each one."""
    return f"{HIDDEN}-{hashlib.sha256(value.encode(errors='replace')).hexdigest()[:4]}"


def is_secret_name(name: str) -> bool:
    """Return True if a setting with this name holds a credential."""
    name = plain_key(name)
    return bool(_CREDENTIAL.search(name)) and not _NO_CREDENTIAL.fullmatch(name)


def holds_secret(settings: object) -> bool:
    """Return True if a run would not store these settings whole."""
    return HIDDEN in str(Secrets().hide_settings(settings))
