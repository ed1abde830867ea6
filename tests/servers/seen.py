"""A request as the server understood it, whatever its wire format."""

import base64
import hashlib
import io
import json
import struct
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil
from typing import Any

from PIL import Image

Json = dict[str, Any]


class Broken(Exception):
    """The request breaks one of the provider's rules."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def text_tokens(text: str) -> int:
    return ceil(len(text) / 4)


def image_tokens(png_base64: str) -> int:
    header = base64.b64decode(png_base64[:32])
    if not header.startswith(b"\x89PNG"):
        raise Broken("The image is not a PNG.")
    width, height = struct.unpack(">II", header[16:24])
    return int(ceil(width / 28) * ceil(height / 28))


@dataclass(frozen=True)
class Call:
    name: str
    arguments: str
    id: str | None = None  # None lets the server choose; "" sends none


@dataclass
class Message:
    role: str  # user, assistant or tool
    text: str = ""
    images: list[str] = field(default_factory=list)  # PNGs in base64
    calls: list[Call] = field(default_factory=list)
    answers: str = ""  # the call that a tool message is for
    reasoning: str = ""
    proof: list[Any] = field(default_factory=list)  # reasoning and signatures, as they must come back
    cache_mark: bool = False

    @property
    def tokens(self) -> int:
        said = self.text + self.reasoning + "".join(call.name + call.arguments for call in self.calls)
        return 4 + text_tokens(said) + sum(map(image_tokens, self.images))


@dataclass
class Seen:
    system: str
    tools: list[Json]  # each with name, description and parameters
    messages: list[Message]
    model: str
    tools_off: bool = False
    body: Json = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)  # names in lower case
    path: str = ""
    number: int = 0  # from 1, among all that this server got

    @property
    def is_handoff(self) -> bool:
        return not self.messages[-1].images

    @property
    def turn(self) -> int:
        """Within this conversation, from 1."""
        return sum(message.role == "user" for message in self.messages)

    @property
    def picture(self) -> Image.Image:
        """The newest screenshot."""
        newest = [image for message in self.messages for image in message.images][-1]
        return Image.open(io.BytesIO(base64.b64decode(newest))).convert("RGB")

    @cached_property
    def prefixes(self) -> list[str]:
        """Item i is a hash of the system prompt, the tools and the first i messages."""
        hashes = [digest(self.system, self.tools)]
        for m in self.messages:
            calls = [(call.id, call.name, call.arguments) for call in m.calls]
            hashes.append(digest(hashes[-1], m.role, m.text, m.images, calls, m.answers, m.proof))
        return hashes
