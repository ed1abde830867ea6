"""An adapter that is not ours: FILE.py:Name, package.module:Name, or an entry point in vharness.games."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import entry_points
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from harness.consoles.base import Memory
from harness.errors import BadInput, suggest
from harness.games.reading import BadReading, Ground, Reading, Tile
from harness.plugins import described, load_object, source_hash
from harness.text import one_line

GROUP = "vharness.games"
_CHECKS = ConfigDict(revalidate_instances="always", coerce_numbers_to_str=True, allow_inf_nan=False)
_READING = TypeAdapter[Reading | None](Reading | None, config=_CHECKS)


class _Declared(BaseModel, from_attributes=True):
    name: str = Field(min_length=1)
    version: int
    ladder: dict[str, str] = Field(min_length=1)
    goal: str
    player_at: tuple[int, int] = (64, 64)
    logs_party: bool = False
    roms: frozenset[str] = frozenset()  # the SHA-1 of each ROM that it was written for


class OutsideAdapter:
    """Passes on only what can be logged, since nobody has checked the code behind it."""

    def __init__(self, spec: str) -> None:
        code = installed().get(spec, spec)
        loaded = load_object(code)
        self.source = {"spec": spec, "sha256": source_hash(loaded, code)}
        self._adapter = _instance(spec, loaded)
        declared = _declarations(spec, self._adapter)
        self.name, self.version, self.goal = declared.name, declared.version, declared.goal
        self.ladder: Mapping[str, str] = declared.ladder
        self.player_at, self.logs_party = declared.player_at, declared.logs_party
        self.roms = {sha1.lower() for sha1 in declared.roms}

    def read(self, memory: Memory) -> Reading | None:
        given = self._adapter.read(memory)
        if given is not None and not isinstance(given, Reading):
            raise self._fault(f"read returned {type(given).__name__}, not a Reading or None")
        try:
            reading = _READING.validate_python(given)
        except ValidationError as error:
            raise self._fault(f"in the Reading, {_first_problem(error)}") from None
        if reading and (strays := reading.milestones.difference(self.ladder)):
            rest = replace(reading, milestones=reading.milestones - strays)
            raise self._fault(f"the milestone {min(strays)} is not on the ladder", rest)
        return reading

    def terrain(self, memory: Memory) -> Mapping[Tile, Ground] | None:
        """Only the yardsticks ask, and they keep to the games that they were made for."""
        return None

    def _fault(self, message: str, sound_part: Reading | None = None) -> BadReading:
        code = getattr(inspect.unwrap(self._adapter.read), "__code__", None)
        place = (code.co_filename, code.co_firstlineno) if code else (self.name, 0)
        return BadReading(message, place, sound_part)


def installed() -> dict[str, str]:
    """Each entry point's name, and the code that it names. Imports nothing."""
    return {point.name.lower(): f"{point.module}:{point.attr}" for point in entry_points(group=GROUP)}


def _instance(spec: str, loaded: Any) -> Any:
    try:
        return loaded() if callable(loaded) else loaded
    except (Exception, SystemExit) as error:
        raise BadInput(f"Cannot make the referee {one_line(spec)}: {described(error)}. Mend that.") from None


def _declarations(spec: str, adapter: object) -> _Declared:
    refusal = f"{one_line(spec)} is not a referee that docs/games.md describes"
    if not callable(getattr(adapter, "read", None)):
        raise BadInput(f"{refusal}: it has no method read(memory).")
    try:
        declared = _Declared.model_validate(adapter)
    except ValidationError as error:
        raise BadInput(f"{refusal}: {_first_problem(error)}.") from None
    if declared.goal not in declared.ladder:
        hint = suggest(declared.goal, declared.ladder)
        raise BadInput(f"{refusal}: its goal, {one_line(declared.goal)}, is not on its ladder. {hint}")
    return declared


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return one_line(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}")
