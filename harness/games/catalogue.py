"""Lists the built-in games, and finds the adapter that reads a cartridge.

Code that reads runs imports this module, so it loads no emulator, and no art until a cartridge is built.
"""

import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from harness.consoles.base import Memory
from harness.consoles.cartridge import Cartridge
from harness.errors import BadInput, suggest
from harness.games import errand, ledger, referee
from harness.games.engine.seeds import as_memory, stamp_of
from harness.games.errand.adapter import MAPS, Errand
from harness.games.ledger.adapter import Game, Ledger, read_game
from harness.games.pokemon import releases
from harness.games.reading import Adapter, BadReading, Reading
from harness.plugins import code_sha256, described, load_object
from harness.runlog.records import GameRecord
from harness.text import one_line

if TYPE_CHECKING:
    from harness.games.pictures import Pictures

DEFAULT_GAME = "errand"

GROUP = "vharness.games"  # the entry points of outside adapters
_CHECKS = ConfigDict(revalidate_instances="always", coerce_numbers_to_str=True, allow_inf_nan=False)
_READING = TypeAdapter[Reading | None](Reading | None, config=_CHECKS)


@dataclass(frozen=True, kw_only=True)
class Traits:
    """The facts about a game that other packages ask for, so that they need not know it by name."""

    has_recall: bool = False  # it is scored on answers to questions, which its milestones only count
    facts: Literal["password", "cargoes"] | None = None  # the kind of facts that it tells the player
    scripted_player: Literal["solver", "scribe"] | None = None  # the keyless player that is made for it
    default_protocol: str | None = None  # what a run gets if it names no protocol
    starters: tuple[str, ...] = ()  # the values that the fact "starter" can take
    starter_word: Literal["starter", "companion"] = "starter"  # what the game calls the first creature
    unasked: tuple[str, ...] = ()  # the milestones that a probe must not ask about
    maps: tuple[str, ...] = ()  # the id of every map, or empty if they are not listed


@dataclass(frozen=True, kw_only=True)
class GeneratedGame(Traits):
    """A built-in game whose cartridge is generated from a seed.

    In each method, a load of None means the game's default, and a load that it cannot take raises BadInput.
    """

    title: str
    version: int
    adapter: Adapter
    builder: Callable[[int, int], bytes]  # makes the ROM from a seed and a checked load
    pages: Callable[[int, int], int] | None = None  # counts the screens that must each be read
    loads: range = range(0)  # how many facts it can ask a player to hold at once
    default_load: int = 0
    fact_tokens: int = 0
    par: tuple[int, ...] = ()  # the solver's presses on the first seeds, stored since each takes a whole game

    def build_rom(self, seed: int, load: int | None = None) -> bytes:
        """Return the cartridge for a seed and a load."""
        return self.builder(seed, self._checked(load))

    def identity(self, load: int | None = None) -> str:
        """Return the name that runs compare by. A ROM's hash will not do, since each seed has its own."""
        load = self._checked(load)
        return f"{self.title.split()[0].lower()}-v{self.version}" + (f"-load{load}" if load else "")

    def fewest_turns(self, seed: int, load: int | None = None) -> int:
        """Return the fewest turns in which a player who sees every page can finish, or 0 if unknown."""
        return 1 + self.pages(seed, self._checked(load)) if self.pages else 0

    def notes_tokens(self, load: int | None = None) -> int:
        """Return how many tokens of notes the game makes a player keep."""
        return self.fact_tokens * self._checked(load)

    def stamp(self, rom: bytes) -> tuple[int, int] | None:
        """Return the version and the seed that a ROM was built from, or None if it is another game."""
        return stamp_of(as_memory(rom), self.title.upper().encode())

    def _checked(self, load: int | None) -> int:
        if load is None:
            return self.default_load
        if not self.loads:
            raise BadInput(f"{self.title} has no load. Leave load out, or play Ledger with --rom ledger-2.")
        if load not in self.loads:
            hint = "".join(f" Use --rom {name}." for name, game in GENERATED.items() if load in game.loads)
            least, most = self.loads[0], self.loads[-1]
            raise BadInput(f"{self.title}'s load is from {least} to {most} facts, not {load}.{hint}")
        return load


# The builders are imported late, because they draw all of a game's art as they load.
@lru_cache(maxsize=8)
def _build_errand(seed: int, load: int) -> bytes:
    from harness.games.errand.rom import build_rom

    return build_rom(seed)


def _ledger(edition: ledger.Edition) -> GeneratedGame:
    @lru_cache(maxsize=8)
    def build(seed: int, load: int) -> bytes:
        from harness.games.ledger.rom import build_rom

        return build_rom(seed, load, edition)

    return GeneratedGame(
        title=edition.title,
        version=edition.version,
        adapter=Ledger(edition),
        builder=build,
        pages=lambda seed, load: len(Game(edition, seed, load).schedule.pages),
        loads=edition.loads,
        default_load=edition.default_load,
        fact_tokens=ledger.FACT_TOKENS,
        has_recall=True,
        facts="cargoes",
        scripted_player="scribe",
        default_protocol="bounded-v2",
    )


# Each key is both the value of `rom` and the name of the game's adapter.
GENERATED = {
    "errand": GeneratedGame(
        title="Errand",
        version=errand.VERSION,
        adapter=Errand(),
        builder=_build_errand,
        par=(875, 866, 861, 858, 870, 851, 861, 861, 859, 867),  # find again if Errand or the solver changes
        facts="password",
        scripted_player="solver",
        starters=Errand.starters,
        starter_word="companion",
        # Errand never calls anyone a rival, and its password is asked for only until it is given.
        unasked=("rival", "password_given"),
        maps=MAPS,
    ),
    **{edition.name: _ledger(edition) for edition in ledger.EDITIONS.values()},
}


def traits_of(name: str | None) -> Traits:
    """Return the traits of the game with this `rom` or adapter name. An unknown game has the defaults."""
    adapter = adapters().get(name or "")
    return GENERATED.get(name or "") or Traits(starters=adapter.starters if adapter else ())


def default_game(player: str | None, load: int | None) -> str:
    """Return the game to play when no ROM is named: Errand, unless the player or a load needs Ledger."""
    return "ledger" if player == "scribe" or load else DEFAULT_GAME


@lru_cache(maxsize=4)
def _is_as_built(name: str, rom: bytes) -> bool | None:
    """Return whether the ROM is exactly what its seed builds, or None for another version of the game."""
    game = GENERATED[name]
    stamp = game.stamp(rom)
    if stamp is None:
        return False
    version, seed = stamp
    if version != game.version:
        return None
    stamped = read_game(as_memory(rom))
    return rom == game.build_rom(seed, stamped.load if stamped else None)


class _Declared(BaseModel, from_attributes=True):
    """The attributes that an outside adapter must declare."""

    name: str = Field(min_length=1)
    version: int
    ladder: dict[str, str] = Field(min_length=1)
    goal: str
    player_at: tuple[int, int] = (64, 64)
    logs_party: bool = False
    roms: frozenset[str] = frozenset()  # the SHA-1 of each ROM that it was written for


class OutsideAdapter(Adapter):
    """A wrapper round a user's adapter that passes on only readings that can be logged.

    Its spec is FILE.py:Name, package.module:Name, or an entry point in vharness.games. It gives no terrain,
    since only the assisted protocol asks for that, and it keeps to the games that it was made for.
    """

    def __init__(self, spec: str) -> None:
        code = _installed().get(spec, spec)
        loaded = load_object(code)
        self.source = {"spec": spec, "sha256": code_sha256(code)}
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

    def _fault(self, message: str, sound_part: Reading | None = None) -> BadReading:
        code = getattr(inspect.unwrap(self._adapter.read), "__code__", None)
        place = (code.co_filename, code.co_firstlineno) if code else (self.name, 0)
        return BadReading(message, place, sound_part)


def _installed() -> dict[str, str]:
    """Return the code that each installed adapter's entry point names, without importing it."""
    return {point.name.lower(): f"{point.module}:{point.attr}" for point in entry_points(group=GROUP)}


def _instance(spec: str, loaded: Any) -> Any:
    try:
        return loaded() if callable(loaded) else loaded
    except (Exception, SystemExit) as error:
        raise BadInput(f"Cannot make the referee {one_line(spec)}: {described(error)}. Fix that.") from None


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


_GAME_BOY: tuple[Adapter, ...] = (*(game.adapter for game in GENERATED.values()), *releases.GAME_BOY)


@dataclass(frozen=True)
class KnownGame:
    """The adapter that reads a cartridge, and how far it can be trusted."""

    adapter: Adapter
    verified: bool  # this very ROM is one that the adapter was written for
    source: dict[str, str | None] | None = None  # the spec and hash of an adapter from outside the package

    def record(self) -> GameRecord:
        """Return the game's entry for a run's manifest."""
        adapter = self.adapter
        record = GameRecord(
            name=adapter.name,
            version=[referee.VERSION, adapter.version],
            verified=self.verified,
            ladder=dict(adapter.ladder),
            goal=adapter.goal,
            player_at=list(adapter.player_at),
        )
        if adapter.logs_party:
            record["logs_party"] = True
        if self.source:
            record["source"] = self.source
        return record


def adapters() -> dict[str, Adapter]:
    """Return the built-in adapters by name."""
    return {adapter.name: adapter for adapter in (*_GAME_BOY, *releases.GBA)}


def is_picture_folder(name: str | None) -> bool:
    """Return True if this value of `game` names a folder of pictures. A built-in name never does."""
    if not name or name in ("none", *adapters()):
        return False
    return os.path.isdir(os.path.expanduser(name))  # noqa: PTH111, PTH112 - pathlib raises on an odd name


def picture_referee(folder: str) -> "tuple[KnownGame, Pictures]":
    """Return the referee that a folder of pictures makes, and its adapter, which can score a stored run."""
    from harness.games.pictures import Pictures  # late, since it imports numpy

    pictures = Pictures(Path(folder).expanduser())
    return KnownGame(pictures, verified=True, source=pictures.source), pictures


def is_outside(name: str | None) -> bool:
    """Return True if `identify` would have to load somebody's code for this name. It imports nothing."""
    if name is None or name == "none" or name in adapters() or is_picture_folder(name):
        return False
    return ":" in name or name.lower().endswith(".py") or name in _installed()


def identify(cartridge: Cartridge, name: str | None = None, *, load: bool = True) -> KnownGame | None:
    """Return the adapter for a cartridge, found by its hash or header, or None if it is unscored.

    `name` forces an adapter, and "none" means no adapter. If `load` is False, no outside adapter is loaded,
    and any name that is not built in gives None.
    """
    if name == "none" or not (load or name is None or name in adapters()):
        return None
    if name is not None and is_picture_folder(name):
        game, pictures = picture_referee(name)
        pictures.require_console(cartridge.console)
        return game
    if name is not None and is_outside(name):
        adapter = OutsideAdapter(name)
        return KnownGame(adapter, verified=cartridge.sha1 in adapter.roms, source=adapter.source)
    if name is not None:
        _require_fit(cartridge, name)
    generated = {game.title.upper(): key for key, game in GENERATED.items()}
    name = name or generated.get(cartridge.title) or releases.release_name(cartridge)
    if name not in adapters():
        return None
    if name in GENERATED:  # another version of it is not read, whatever `game` says
        as_built = _is_as_built(name, cartridge.data)
        return None if as_built is None else KnownGame(adapters()[name], verified=as_built)
    return KnownGame(adapters()[name], verified=releases.VERIFIED.get(cartridge.sha1) == name)


def _require_fit(cartridge: Cartridge, name: str) -> None:
    console, fitting = ("GBA", releases.GBA) if cartridge.console == "gba" else ("Game Boy", _GAME_BOY)
    names = [*(adapter.name for adapter in fitting), "none"]
    if name not in adapters():
        hint = suggest(name, [*names, *_installed()])
        raise BadInput(
            f"There is no referee for a game called {one_line(name, 60)}, and no such folder. {hint}"
        )
    if name not in names:
        raise BadInput(
            f"{name} is not a {console} game, and {cartridge.name} is a {console} cartridge. "
            f"Choose from: {', '.join(names)}."
        )
