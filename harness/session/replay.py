"""The loop, fed with a log's replies. Resume, fork, verify, rescoring and video all stand on it."""

import hashlib
import os
from collections.abc import Callable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any, Self

from harness.errors import BadInput, HarnessError
from harness.games.catalogue import identify
from harness.loop import Reply, Request
from harness.protocols import Protocol, frozen, load_protocol
from harness.runlog.conversation import digest
from harness.runlog.files import BEGINNING, MANIFEST, START_SAVE, START_STATE, DamagedLog, read_events
from harness.runlog.records import Event, StartEvent
from harness.runlog.run import LOGS, Run, open_run
from harness.runlog.states import Checkpoints, unpack_state
from harness.session.game_loop import GameLoop
from harness.session.origin import cartridge_of
from harness.session.rehearsal import as_played_here

LOOP_EVENTS = {"prompt", "reply", "result", "notes", "turn", "handoff", "halt"}
# The referee may be newer than the log, and never affects the run.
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


class Mismatch(HarnessError):
    def __init__(self, run: Run, turn: int, line: int, problem: str) -> None:
        super().__init__(f"Turn {turn} differs ({run.log}, line {line}): {problem}.")
        self.turn, self.line = turn, line


def protocol_of(run: Run) -> Protocol:
    stored = run.manifest["protocol"]
    protocol = Protocol(stored["mapping"], str(run.folder / MANIFEST), stored["rehearsal"])
    if protocol.fingerprint != stored["fingerprint"]:
        raise HarnessError(
            f"Turn 1 differs, like every other: the protocol in {protocol.source} no longer has its "
            "fingerprint. Restore that file; to play under another protocol, use `vharness fork`."
        )
    return protocol


def require_replayable(run: Run) -> None:
    if run.player.imported:
        raise BadInput(
            f"{run.folder} was imported, and holds no cartridge, emulator state or requests to replay. "
            "It can be read (show, notes, stalls, view, export), but not verified, resumed or forked."
        )


def code_of(run: Run) -> str:
    versions = run.manifest["versions"]
    return f"vharness {versions['commit'] or versions['vharness']}"


def find_protocol(name: str) -> Protocol:
    """A frozen name, a file, "working", or the one that a run was played under."""
    is_run = any((folder / MANIFEST).is_file() for folder in (Path(name), LOGS / name))
    return protocol_of(open_run(name)) if is_run and name not in frozen() else load_protocol(name)


class Replay:
    """Iterate to replay, and stop anywhere: `loop` then stands just after the last event yielded.

    Yields (logged, replayed) for each event, with None as the second for those that are not the loop's.
    """

    def __init__(
        self, run: Run, config: dict[str, Any], rom: str | Path | None = None, *, load_referee: bool = True
    ) -> None:
        require_replayable(run)
        self.run = run
        self.position = BEGINNING
        self.checkpoints = Checkpoints(run.folder)
        self.go_on_with: Callable[[Request], Reply] | None = None  # answers once the log has run out
        self._logged: Event | None = None
        protocol = protocol_of(run)
        cartridge = cartridge_of(run, rom, config["rom"], config.get("patch"))
        self.game = identify(cartridge, config["game"], load=load_referee)
        self.loop = GameLoop(
            protocol,
            cartridge,
            self.game.adapter if self.game else None,
            run.frames(),
            save=self._start_file(START_SAVE),
            gba_core=Path(config["gba_core"]) if config["gba_core"] else None,
            clock=config.get("clock", "stopped"),
        )
        if warning := self.loop.console.clock_warning:
            self.loop.close()
            raise BadInput(f"This run was played with a running clock. {warning}")
        # Lazy: the loop takes its state only at its first step, when that is in place.
        self.stream = self.loop.events(self._answer)

    @classmethod
    def for_reading(
        cls,
        run: Run,
        rom: str | Path | None = None,
        *,
        gba_core: Path | None = None,
        patch: Path | None = None,
        game: str | None = None,
        always_referee: bool = False,
    ) -> Self:
        """The run may be a stranger's, so no referee or emulator core that it names is loaded."""
        require_replayable(run)
        config, core = run.config(), gba_core or os.environ.get("VHARNESS_GBA_CORE")
        if config["gba_core"] and not core and run.manifest["rom"]["console"] == "gba":
            raise BadInput(
                f"This run was played on {run.manifest['versions']['emulator']}, and reading a run loads no "
                "file that it names. Name that core yourself, with --gba-core or VHARNESS_GBA_CORE."
            )
        config["patch"] = patch or config["patch"]
        named = None if always_referee and config["game"] == "none" else config["game"]
        return cls(run, config | {"gba_core": core, "game": game or named}, rom, load_referee=bool(game))

    def continued(self, answer: Callable[[Request], Reply]) -> Iterator[Event]:
        """The loop's events from the end of the log."""
        self.go_on_with = answer
        return self.stream

    def skip_to_checkpoint(self, before_turn: int | None = None) -> None:
        position, checkpoint = self.checkpoints.latest(before_turn)
        if checkpoint and checkpoint.about["emulator"] == self.loop.console.emulator:
            try:
                self.loop.restore(checkpoint)
            except (BadInput, KeyError, TypeError):
                return  # only a cache: the start event will set everything again
            self.position = position

    def __iter__(self) -> Iterator[tuple[Event, Event | None]]:
        for position, logged in read_events(self.run.log, self.position):
            self.position, self._logged, replayed = position, logged, None
            if (logged["type"] == "start") != (self.position.line == 1):
                raise DamagedLog(
                    self.run.log, self.position.line, "a log has one start event, on its first line"
                )
            if logged["type"] == "start":
                self._begin(logged)
            elif logged["type"] == "notes" and logged["turn"] == 0 and "source" in logged:
                self.loop.give_notes(logged)
            elif logged["type"] in LOOP_EVENTS:
                replayed = self._step(logged)
            yield logged, replayed
        if self.position == BEGINNING:
            raise DamagedLog(self.run.log, 1, "the log is empty")

    def changed_code(self) -> str | None:
        """Says so if this install's loop is not the one that played the run."""
        if as_played_here(self.loop.protocol).rehearsal == self.loop.protocol.rehearsal:
            return None
        return (
            "agent.py, tools.py or the button timing has changed since this run began. "
            f"Undo that, or use {code_of(self.run)}"
        )

    def mismatch(self, problem: str) -> Mismatch:
        if changed := self.changed_code():
            problem += f". The log may be sound: {changed}"
        return Mismatch(self.run, self._logged["turn"] if self._logged else 0, self.position.line, problem)

    def _begin(self, start: StartEvent) -> None:
        state = self._start_file(START_STATE)
        try:
            self.loop.begin(start, state and unpack_state(state, START_STATE).console)
        except (KeyError, TypeError):
            raise DamagedLog(self.run.log, 1, "the start event is not whole") from None

    def _step(self, logged: Event) -> Event:
        try:
            replayed = next(self.stream)
        except (KeyError, TypeError, AttributeError):
            raise DamagedLog(self.run.log, self.position.line, "this event is not whole") from None
        if replayed["type"] != logged["type"]:
            raise self.mismatch(
                f"the log has a {logged['type']} event where the replay has a {replayed['type']}"
            )
        for key in {**replayed, **logged}:
            was, now = logged.get(key), replayed.get(key)
            if key not in NOT_COMPARED and was != now and digest(was) != digest(now):  # NaN is not itself
                what = WHAT_DIFFERS.get(key, f'"{key}"')
                raise self.mismatch(f"in the {logged['type']} event, the replay disagrees about {what}")
        return replayed

    def _answer(self, request: Request) -> Reply:
        if self.go_on_with:
            return self.go_on_with(request)
        logged: dict[str, Any] = dict(self._logged or {})
        if logged["type"] != "reply":
            raise self.mismatch(f"the log has a {logged['type']} event where a reply is due")
        return Reply(**{field.name: logged[field.name] for field in fields(Reply)})

    def _start_file(self, name: str) -> bytes | None:
        expected = self.run.manifest["files"].get(name)
        if expected is None:
            return None
        path = self.run.folder / name
        data = path.read_bytes() if path.is_file() else b""
        if hashlib.sha256(data).hexdigest() != expected:
            raise HarnessError(f"{path}, which this run starts from, is missing or changed. Restore it.")
        return data
