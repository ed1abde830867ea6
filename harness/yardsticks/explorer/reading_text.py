"""A reading as text: the kit writes it, and it is all that the player learns of the game."""

import json
from dataclasses import asdict

from pydantic import TypeAdapter, ValidationError

from harness.games.reading import Reading

OPENING = '{"map":'
_READING = TypeAdapter(Reading)


def describe(reading: Reading) -> str:
    """Each field is named, so that one added to `Reading` does not change a frozen protocol."""
    always = {name: getattr(reading, name) for name in ("map", "place", "x", "y", "facing", "mode")}
    if_any = {
        "people": reading.people,
        "text": reading.text,
        "options": reading.options,
        "party": [asdict(member) for member in reading.party],
        "bag": reading.bag,
        "milestones": sorted(reading.milestones),
    }
    shown = always | {name: value for name, value in if_any.items() if value}
    if reading.options:
        shown["cursor"] = reading.cursor
    return json.dumps(shown, ensure_ascii=False, separators=(",", ":"))


def json_from(opening: str, text: str) -> object:
    """The JSON value that begins with `opening`, whatever words a protocol puts round it."""
    try:
        return json.JSONDecoder().raw_decode(text, text.index(opening))[0]
    except ValueError:
        return None


def reading_in(text: str) -> Reading | None:
    try:
        return _READING.validate_python(json_from(OPENING, text))
    except ValidationError:
        return None
