"""Plays the loop again with the replies in a log. Resume, fork, verify, rescoring and video all use it."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from harness.consoles.cartridge import BUILTIN, Cartridge, builtin_cartridge, parse_cartridge
from harness.errors import BadInput, HarnessError
from harness.games.catalogue import GENERATED, identify
from harness.loop import Reply, Request
from harness.protocols import Protocol, frozen, load_protocol
from harness.runlog.conversation import digest
from harness.runlog.files import (
    BEGINNING,
    MANIFEST,
    OWN_CARTRIDGE,
    START_SAVE,
    START_STATE,
    DamagedLog,
    read_events,
)
from harness.runlog.records import Event, Json, RomRecord, StartEvent
from harness.runlog.run import Run, is_run, open_run
from harness.runlog.states import MAX_STATE_BYTES, Checkpoints, unpack_state
from harness.session.approval import consent, needs_to_replay, require
from harness.session.cartridges import cartridge_of
from harness.session.game_loop import GameLoop
from harness.session.rehearsal import as_played_here
from harness.userfiles import read_bytes

LOOP_EVENTS = {"prompt", "reply", "result", "notes", "turn", "handoff", "halt"}
# The referee's report is not compared: the referee may be newer than the log, and never affects the run.
NOT_COMPARED = ("time", "referee")
WHAT_DIFFERS = {
    "message": "the message or the screen shown",
    "request": "the request sent",
    "digest": "the reply's own text or receipt",
    "frame": "the screen after the turn",
    "totals": "the totals",
    "buttons": "the buttons pressed",
    "text": "the text",
}


@dataclass(frozen=True)
class Given:
    """The files that a user names for the replay of a run that may be a stranger's."""

    rom: str | Path | None = None
    patch: str | Path | None = None
    gba_core: Path | None = None
    game: str | None = None  # a referee
    trust: bool = False  # it approves the code of a notebook from outside
    # The run is our own copy of an entry. No path in it is followed, and what it left out is written back.
    entry: bool = False


class Mismatch(HarnessError):
    """An error that names the first turn and line at which a replay differs from the log."""

    def __init__(self, run: Run, turn: int, line: int, problem: str) -> None:
        super().__init__(f"Turn {turn} differs ({run.log}, line {line}): {problem}.")
        self.turn, self.line = turn, line


def protocol_of(run: Run) -> Protocol:
    """Return the protocol that a run was played under, after checking its fingerprint."""
    stored = run.manifest["protocol"]
    protocol = Protocol(stored["mapping"], str(run.folder / MANIFEST), stored["rehearsal"])
    if protocol.fingerprint != stored["fingerprint"]:
        raise HarnessError(
            f"Turn 1 differs, like every other: the protocol in {protocol.source} no longer has its "
            "fingerprint. Restore that file; to play under another protocol, use `vharness fork`."
        )
    return protocol


def require_replayable(run: Run) -> None:
    """Raise BadInput if the run was imported, and so cannot be replayed."""
    if run.player.imported:
        raise BadInput(
            f"{run.folder} was imported, and holds no cartridge, emulator state or requests to replay. "
            "It can be read (show, notes, stalls, view, export), but not verified, resumed or forked."
        )


def code_of(run: Run) -> str:
    """Return the words that name the version of vharness that played a run."""
    versions = run.manifest["versions"]
    return f"vharness {versions['commit'] or versions['vharness']}"


def find_protocol(name: str) -> Protocol:
    """Return the protocol for a frozen name, a file, "working", or a run that was played under it."""
    return protocol_of(open_run(name)) if is_run(name) and name not in frozen() else load_protocol(name)


def built_in_rom(rom: RomRecord, seed: int | None) -> bytes | None:
    """Return the built-in cartridge that a manifest's record and a seed name, if it has the record's hash."""
    candidates = [
        game.build_rom(seed or 0, load)
        for game in GENERATED.values()
        for load in game.loads or [None]
        if game.identity(load) == rom["identity"]
    ]
    candidates += [builtin_cartridge(name).data for name in BUILTIN if rom["identity"] == rom["sha256"]]
    return next((data for data in candidates if hashlib.sha256(data).hexdigest() == rom["sha256"]), None)


def _rebuilt_cartridge(run: Run) -> Cartridge | None:
    """Return the built-in cartridge of a run from a zip, which leaves it out, or None for any other run."""
    rom, exported = run.manifest["rom"], run.manifest.get("exported")
    if not (rom["stored"] and exported) or (run.folder / OWN_CARTRIDGE).exists():
        return None
    if not (data := built_in_rom(rom, exported["seed"])):
        raise HarnessError(f"The game and the seed in {run.folder / MANIFEST} do not make its cartridge.")
    return parse_cartridge(data, rom["name"])


class Replay:
    """A run being played again. Iterate to replay, and stop anywhere: `loop` stands after the last event.

    Each item is a logged event and its replayed twin, which is None for events that are not the loop's.
    """

    def __init__(
        self, run: Run, config: Json, rom: str | Path | None = None, load_referee: bool = True
    ) -> None:
        require_replayable(run)
        self.run, self.position, self.checkpoints = run, BEGINNING, Checkpoints(run.folder)
        self.mid_turn = False  # the last event of the loop was a reply, or something that it caused
        self._logged: Json = {"turn": 0}  # the event being replayed
        protocol, cartridge = protocol_of(run), _rebuilt_cartridge(run) or cartridge_of(run, config, rom)
        game, save = identify(cartridge, config["game"], load=load_referee), self._start_file(START_SAVE)
        core = Path(config["gba_core"]) if config["gba_core"] else None
        self.loop = GameLoop(protocol, cartridge, game, run.frames(), save, core, config["clock"])
        self.loop.console.keeps_timers = run.manifest.get("keeps_timers", False)
        self.loop.answer = self._logged_reply
        if warning := self.loop.console.clock_warning:
            self.loop.close()
            raise BadInput(f"This run was played with a running clock. {warning}")

    @classmethod
    def for_reading(cls, run: Run, rom: str | Path | None = None, **more: Any) -> Self:
        """Return a replay that loads no code that the run names unasked, since it may be a stranger's.

        The arguments are the fields of `Given`. With no `game`, the referee is today's built-in one.
        """
        require_replayable(run)
        given, config = Given(rom, **more), run.config()
        core = given.gba_core or os.environ.get("VHARNESS_GBA_CORE")
        if config["gba_core"] and not core and run.manifest["rom"]["console"] == "gba":
            raise BadInput(
                f"This run was played on {run.manifest['versions']['emulator']}, and reading a run loads no "
                "file that it names. Name that core yourself, with --gba-core or VHARNESS_GBA_CORE."
            )
        needs = needs_to_replay({}, protocol_of(run))  # no run can be replayed without its notebook's code
        if needs and given.entry:
            raise BadInput(f"{run.folder} asks to {needs[0].text}, which an entry may not. Unpack it first.")
        with consent(given.trust):
            require(needs)
        if given.entry:
            config |= {"rom": None, "patch": None}
        game = given.game or (None if config["game"] == "none" else config["game"])
        config |= {"gba_core": core, "game": game, "patch": given.patch or config["patch"]}
        return cls(run, config, rom, load_referee=bool(given.game))

    def go_to(self, turn: int) -> None:
        """Replay to just after `turn`, where 0 is the start. Raise BadInput if the run is shorter."""
        if turn:
            self.skip_to_checkpoint(before_turn=turn)
        for logged, _ in self:
            if logged["type"] == "turn" and logged["turn"] == turn:
                return
            if turn == 0 and logged["type"] != "start" and "source" not in logged:
                return
        if turn:
            raise BadInput(
                f"{self.run.folder} has only {self.loop.state.turn} turns. Choose --turn up to that."
            )

    def skip_to_checkpoint(self, before_turn: int | None = None) -> None:
        """Jump to the latest sound checkpoint, or the latest before `before_turn`, if there is one."""
        position, checkpoint = self.checkpoints.latest(before_turn)
        if checkpoint and checkpoint.about["emulator"] == self.loop.console.emulator:
            try:
                self.loop.restore(checkpoint)
            except (BadInput, KeyError, TypeError):
                return  # a checkpoint is only a cache, and the start event sets everything again
            self.position = position

    def __iter__(self) -> Iterator[tuple[Event, Event | None]]:
        for position, logged in read_events(self.run.log, self.position):
            self.position, self._logged, replayed = position, dict(logged), None
            if (logged["type"] == "start") != (self.position.line == 1):
                raise DamagedLog(self.run.log, position.line, "a log has one start event, on its first line")
            if logged["type"] == "start":
                self._begin(logged)
            elif logged["type"] == "notes" and "source" in logged and not self.loop.totals.calls:
                self.loop.give_notes(logged)  # only the player writes notes once it has replied
            elif logged["type"] in LOOP_EVENTS:
                replayed, self.mid_turn = self._step(logged), logged["type"] in ("reply", "result", "notes")
            yield logged, replayed
        if self.position == BEGINNING:
            raise DamagedLog(self.run.log, 1, "the log is empty")

    def changed_code(self) -> str | None:
        """Return a message if this install's loop is not the one that played the run, or else None."""
        if as_played_here(self.loop.protocol).rehearsal == self.loop.protocol.rehearsal:
            return None
        return (
            "agent.py, tools.py or the button timing has changed since this run began. "
            f"Undo that, or use {code_of(self.run)}"
        )

    def mismatch(self, problem: str) -> Mismatch:
        """Return the error for a difference at the event being replayed."""
        if changed := self.changed_code():
            problem += f". The log may be sound: {changed}"
        return Mismatch(self.run, self._logged["turn"], self.position.line, problem)

    def _begin(self, start: StartEvent) -> None:
        state = self._start_file(START_STATE)
        try:
            self.loop.begin(start, state and unpack_state(state, START_STATE).console)
        except (KeyError, TypeError):
            raise DamagedLog(self.run.log, 1, "the start event is not whole") from None

    def _step(self, logged: Event) -> Event:
        """Take the loop's next event, and raise Mismatch unless it is the logged one."""
        try:
            replayed = next(self.loop.events)
        except (KeyError, TypeError, AttributeError):
            raise DamagedLog(self.run.log, self.position.line, "this event is not whole") from None
        if replayed["type"] != logged["type"]:
            raise self.mismatch(
                f"the log has a {logged['type']} event where the replay has a {replayed['type']}"
            )
        for key in {**replayed, **logged}:
            was, now = logged.get(key), replayed.get(key)
            if key not in NOT_COMPARED and was != now and digest(was) != digest(now):  # NaN != NaN
                what = WHAT_DIFFERS.get(key, f'"{key}"')
                raise self.mismatch(f"in the {logged['type']} event, the replay disagrees about {what}")
        return replayed

    def _logged_reply(self, request: Request) -> Reply:
        if self._logged["type"] != "reply":
            raise self.mismatch(f"the log has a {self._logged['type']} event where a reply is due")
        return Reply(**{field.name: self._logged[field.name] for field in fields(Reply)})

    def _start_file(self, name: str) -> bytes | None:
        """Return a file that the run starts from, checked by its hash, or None if it has none."""
        expected = self.run.manifest["files"].get(name)
        if expected is None:
            return None
        path = self.run.folder / name
        data = read_bytes(path, "starting state", MAX_STATE_BYTES) if path.is_file() else b""
        if hashlib.sha256(data).hexdigest() != expected:
            raise HarnessError(f"{path}, which this run starts from, is missing or changed. Restore it.")
        return data
