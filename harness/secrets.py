"""Keeps keys out of everything that is stored or printed."""

import json
import os
import re
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

HIDDEN = "[secret]"
# "token" must end the name, or max_tokens would count.
SECRET_NAME = re.compile(r"key$|token$|secret|passw|credential|auth|cookie|signature$|^sig$|webhook", re.I)
KEY_SHAPE = re.compile(r"\b(?:sk-[\w-]{16,}|AIza[\w-]{30,})")
# Anything shorter is a placeholder such as "none", and hiding it would mangle ordinary words.
SHORTEST = 8
PLAIN_WORDS = re.compile(r"[A-Za-z -]{1,11}")


class Secrets:
    """The secret values that are known so far, and the means to hide them in text and JSON."""

    def __init__(self) -> None:
        self._values: list[str] = []

    def add(self, value: str | None) -> None:
        """Remember a secret, along with its URL-encoded and JSON-escaped spellings."""
        if value and len(value) >= SHORTEST and value != HIDDEN:
            spellings = {value, unquote(value), quote(value, safe=""), json.dumps(value)[1:-1]}
            self._values = sorted({*self._values, *spellings}, key=len, reverse=True)

    def add_environment(self) -> None:
        """Remember the environment's keys and tokens, and the secrets in its endpoint and proxy URLs."""
        for name, value in os.environ.items():
            if re.search(r"(API_?KEY|_KEY|_TOKEN|_SECRET)$", name, re.I) and len(value) >= 2 * SHORTEST:
                self.add(value)
            elif re.search(r"_(API_BASE|BASE_URL|PROXY)$", name.upper()):
                self.add_url(value)

    def add_url(self, url: str) -> None:
        """Remember a URL's user, password, secret query values and token-like path segments."""
        try:
            parts = urlsplit(url)
        except ValueError:
            self.add(url)
            return
        self.add(parts.username)
        self.add(parts.password)
        for name, value in parse_qsl(parts.query):
            if SECRET_NAME.search(name) or len(value) >= 20:
                self.add(value)
        for segment in parts.path.split("/"):
            if segment.startswith("sk-") or (len(segment) >= 20 and re.search(r"\d", segment)):
                self.add(segment)

    def add_settings(self, value: object, name: str = "") -> None:
        """Remember each value in nested settings that looks secret by its name or its shape."""
        if isinstance(value, dict):
            for key, inner in value.items():
                self.add_settings(key)
                self.add_settings(inner, name if SECRET_NAME.search(name) else str(key))
        elif isinstance(value, list):
            for inner in value:
                self.add_settings(inner, name)
        elif isinstance(value, str):
            if "://" in value:
                self.add_url(value)
            if is_secret_name(name) or value.startswith(("Bearer ", "Basic ")):
                self.add(value)
                self.add(value.rpartition(" ")[2])
            for key in KEY_SHAPE.findall(value):
                self.add(key)

    def hide(self, text: str, *, keep_words: bool = False) -> str:
        """Return `text` with each known secret replaced by a placeholder.

        `keep_words` spares secrets that are plain words, so that a dummy key such as "anything" does not
        change a model's own text.
        """
        for value in self._values:
            if not (keep_words and PLAIN_WORDS.fullmatch(value)):
                text = text.replace(value, HIDDEN)
        return text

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

    def hide_settings(self, value: Any, name: str = "") -> Any:
        """Return a copy of settings without known secrets, or any value under a secret's name."""
        if isinstance(value, dict):
            return {
                self.hide(key, keep_words=True): self.hide_settings(inner, key)
                for key, inner in value.items()
            }
        if isinstance(value, list):
            return [self.hide_settings(inner, name) for inner in value]
        if not isinstance(value, str):
            return value
        if is_secret_name(name):
            return HIDDEN
        value = re.sub(r"(?<=://)[^/]+(?=@)", HIDDEN, value)
        value = re.sub(
            r"(?<=[?&])([^=&]+)=[^&]*", lambda m: f"{m[1]}={HIDDEN}" if is_secret_name(m[1]) else m[0], value
        )
        return self.hide(value, keep_words=True)


def is_secret_name(name: str) -> bool:
    """Return True if a setting with this name is taken to hold a secret."""
    return bool(SECRET_NAME.search(name)) and name not in ("prompt_cache_key", "api_key_env")
