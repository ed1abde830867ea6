"""Checks the reader's findings against the versions that they cite. It needs no key."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Annotated, Literal

from msgspec import Meta, Struct, ValidationError, convert

from harness.analysis.notes.history import Channel, Version
from harness.inquiry.quoting import line_quoted
from harness.runlog.records import Json

Kind = Literal["loss", "revived", "contradiction", "unyielding"]
Writings = Mapping[str, Version]  # by name


class _Cited(Struct):
    version: str
    text: str


class _Claimed(Struct):
    kind: Kind
    quotes: Annotated[list[object], Meta(min_length=1)]
    summary: str = ""


@dataclass(frozen=True)
class Quote:
    version: str
    channel: Channel
    turn: int
    text: str


@dataclass
class Reading:
    """Of one piece."""

    findings: list[Json]
    thrown_out: int
    carry: list[Quote]


def read_reply(reply: str, writings: Writings) -> Reading | None:
    """None if it holds no object with a list of findings."""
    answer = _object_in(reply.rpartition("</think>")[2])
    if answer is None:
        return None
    findings = [finding for claim in answer["findings"] if (finding := _checked(claim, writings))]
    carried = answer.get("carry")
    carry = [_quote(cited, writings) for cited in carried] if isinstance(carried, list) else []
    return Reading(findings, len(answer["findings"]) - len(findings), list(filter(None, carry)))


def without_repeats(findings: Iterable[Json]) -> list[Json]:
    return list({json.dumps([each["kind"], each["quotes"]]): each for each in findings}.values())


def _object_in(reply: str) -> Json | None:
    for opening in re.finditer(r'\{\s*"(?:findings|carry)"', reply):
        try:
            value: Json = json.JSONDecoder(strict=False).raw_decode(reply, opening.start())[0]
        except (ValueError, RecursionError):
            return None
        if isinstance(value.get("findings"), list):
            return value
    return None


def _checked(claim: object, writings: Writings) -> Json | None:
    try:
        claimed = convert(claim, _Claimed)
    except ValidationError:
        return None
    quotes = list(filter(None, (_quote(cited, writings) for cited in claimed.quotes)))
    if len(quotes) < len(claimed.quotes):
        return None
    quotes.sort(key=lambda quote: quote.turn)
    return {"kind": claimed.kind, "summary": claimed.summary, "quotes": [asdict(quote) for quote in quotes]}


def _quote(given: object, writings: Writings) -> Quote | None:
    try:
        cited = convert(given, _Cited)
    except ValidationError:
        return None
    writing = writings.get(cited.version.lower().partition(",")[0].strip(" @"))
    if writing is None or not line_quoted(cited.text, writing.text):
        return None
    return Quote(writing.name, writing.channel, writing.turn, cited.text)
