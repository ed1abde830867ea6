"""Joins the loop of agent.py to an emulator and a referee. A live run and a replay both use it."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

from harness.backends.base import request_hash
from harness.backends.text_calls import as_heard, as_sent, system_as_sent
from harness.consoles import open_console
from harness.consoles.base import Clock
from harness.consoles.cartridge import Cartridge
from harness.consoles.pad import Pad, timing_of
from harness.errors import BadInput
from harness.games.catalogue import KnownGame
from harness.games.referee import Record, Referee
from harness.loop import Reply, Request, State, play
from harness.protocols import Protocol
from harness.runlog.conversation import notes_by_reference, reply_digest
from harness.runlog.frames import FrameStore
from harness.runlog.records import Event, Fault, NotesEvent, StartEvent
from harness.runlog.states import StateFile
from harness.runlog.summary import Totals
from harness.session.approval import needs_to_replay, require
from harness.yardsticks.kits import Access, make_kit


class GameLoop:
    """A running game, with the loop's state, the totals and the referee.

    Set `answer` to whatever gives replies, then take events from `events`. If `on_look` is set, it is called
    every few frames, and must leave the console as it is.
    """

    answer: Callable[[Request], Reply]

    def __init__(
        self,
        protocol: Protocol,
        cartridge: Cartridge,
        game: KnownGame | None,
        frames: FrameStore,
        save: bytes | None,
        gba_core: Path | None,
        clock: Clock,
    ) -> None:
        require(needs_to_replay({}, protocol))  # whatever replays a received run comes through here
        self.protocol, self.cartridge, self.game, self.frames = protocol, cartridge, game, frames
        rules, adapter = protocol.rules, game.adapter if game else None
        self.state, self.totals = State(), Totals()
        self.on_look: Callable[[], None] | None = None
        self._gba_core, self._clock = gba_core, clock
        self._faults: list[Fault] = []
        self.console = open_console(cartridge, save=save, gba_core=gba_core, clock=clock)
        self.warnings = list(filter(None, [*cartridge.warnings, self.console.clock_warning]))
        self.pad = Pad(self.console, timing_of(rules), self._look)
        self.referee = Referee(adapter, self.console.read, Record(), self._presses) if adapter else None
        try:
            self.kit = make_kit(Access(protocol, self.pad, frames, adapter, self.console.read))
        except BadInput:
            self.close()
            raise
        # The system prompt and the tools, as a model is sent them.
        self.system = system_as_sent(rules, self.kit.system)
        self.tools = [] if rules.calls_as_text else self.kit.tools
        # A generator reads the state only at its first step, so `begin` or `restore` can come later.
        self.events = self._events()

    def _events(self) -> Iterator[Event]:
        """Yield the loop's events, with the hashes, frame, totals and referee's report that the log adds."""
        for step in play(self.protocol.rules, self.state, self, self.kit):
            event = cast(Event, step)
            # The referee sees the first screen and each turn's last, before the totals take in its presses.
            if self.referee and (event["type"] == "turn" or (event["type"], event["turn"]) == ("prompt", 1)):
                self.referee.see(self.pad.screen)
            self.totals.add(event)
            match event["type"]:
                case "prompt":
                    event["message"] = notes_by_reference(event["message"], self.state.notes)
                case "reply":
                    event["request"], event["digest"] = self._last_request_hash, reply_digest(event)
                case "turn":
                    event["frame"] = self.frames.keep(self.pad.screen())
                    event["totals"] = self.totals.for_turn_event()
                    report = self.referee.report() if self.referee else {}
                    self._faults += report.pop("faults", [])
                    if report:
                        event["referee"] = report
            yield event

    def reply(self, request: Request) -> Reply:
        """Answer one of the loop's requests. Under a text protocol, read the calls out of the reply."""
        self._last_request_hash = request_hash(as_sent(self.protocol.rules, request))
        return as_heard(self.protocol.rules, self.answer(request), request)

    def begin(self, start: StartEvent, console_state: bytes | None) -> None:
        """Put the game, the loop and the referee where a start event says."""
        self.state, self.totals = State(**copy.deepcopy(start["state"])), Totals()
        if self.referee:
            known = start.get("referee", {})
            inherited, facts = list(known.get("inherited", ())), dict(known.get("facts", {}))
            self.referee.record = Record(inherited, facts, inheriting=start["inheriting"])
        if console_state is None:
            self.pad.power_on(start["idle_frames"])
            return
        self.console.load_state(console_state)
        if self.referee:
            self.referee.open()
        if start["idle_frames"]:
            self.console.run(start["idle_frames"])

    def give_notes(self, event: NotesEvent) -> None:
        """Fill the notebook with notes that a user or a parent run supplied."""
        self.state.notes, self.state.notes_version = event["text"], event["version"]
        self.totals.add(event)

    def state_file(self, console_state: bytes, **more: Any) -> StateFile:
        """Return an emulator state as a state file that names its ROM and emulator."""
        about = {"rom_sha256": self.cartridge.sha256, "rom_name": self.cartridge.name}
        return StateFile(about | {"emulator": self.console.emulator} | more, console_state)

    def checkpoint(self) -> StateFile:
        """Return everything that `restore` needs to come back to this moment."""
        record = self.referee and asdict(self.referee.record)
        rest = {"state": asdict(self.state), "totals": asdict(self.totals), "referee": record}
        return self.state_file(self.console.save_state(), **rest)

    def restore(self, checkpoint: StateFile) -> None:
        """Go back to the moment of a checkpoint."""
        self.console.load_state(checkpoint.console)
        self.state = State(**checkpoint.about["state"])
        self.totals = Totals(**checkpoint.about["totals"])
        if self.referee:
            self.referee.record = Record(**checkpoint.about["referee"] or {"inheriting": True})
            self.referee.report()

    def private_copy(self) -> Pad:
        """Return a pad on a second emulator in the same state, where the solver can look ahead."""
        console = open_console(self.cartridge, gba_core=self._gba_core, clock=self._clock)
        console.load_state(self.console.save_state())
        return Pad(console, timing_of(self.protocol.rules))

    def take_referee_faults(self) -> list[str]:
        """Return a warning for each fault of the referee since the last call."""
        faults, self._faults = self._faults, []
        return [describe_fault(fault) for fault in faults]

    def close(self) -> None:
        self.console.close()

    def _presses(self) -> int:
        return self.totals.presses + len(self.state.pressed)

    def _look(self) -> None:
        if self.referee:
            self.referee.look()
        if self.on_look:
            self.on_look()


def describe_fault(fault: Fault) -> str:
    """Return the warning for an exception in a game's adapter."""
    return (
        f"The referee failed at {fault['file']}, line {fault['line']} ({fault['error']}). "
        "The run goes on, unscored wherever that happens."
    )
