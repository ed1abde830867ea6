"""One game, with the loop's state and the referee: what a live run and a replay have in common."""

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
from harness.games.reading import Adapter
from harness.games.referee import Record, Referee
from harness.loop import Kit, Model, Reply, Request, Rules, State, VisionKit, play
from harness.protocols import Protocol
from harness.runlog.conversation import notes_by_reference, reply_digest
from harness.runlog.frames import FrameStore
from harness.runlog.records import Event, Fault, NotesEvent, StartEvent
from harness.runlog.states import StateFile
from harness.runlog.summary import Totals
from harness.yardsticks.kits import Access, make_kit


class GameLoop:
    """`on_look`, if set, is called every few frames, and must leave the console as it is."""

    def __init__(
        self,
        protocol: Protocol,
        cartridge: Cartridge,
        adapter: Adapter | None,
        frames: FrameStore,
        *,
        save: bytes | None = None,
        gba_core: Path | None = None,
        clock: Clock = "stopped",
    ) -> None:
        self.protocol, self.cartridge, self.frames = protocol, cartridge, frames
        self.state, self.totals = State(), Totals()
        self.on_look: Callable[[], None] | None = None
        self._gba_core, self._clock = gba_core, clock
        self._faults: list[Fault] = []
        self.console = open_console(cartridge, save=save, gba_core=gba_core, clock=clock)
        self.warnings = list(filter(None, [*cartridge.warnings, self.console.clock_warning]))
        self.pad = Pad(self.console, timing_of(protocol.rules), self._look)
        self.referee = Referee(adapter, self.console.read, Record(), self._presses) if adapter else None
        self.kit: Kit = VisionKit(protocol.rules, self.pad, frames)
        if protocol.yardstick:
            settings = protocol.mapping["yardstick"]
            try:
                self.kit = make_kit(
                    Access(protocol.rules, settings, self.pad, frames, adapter, self.console.read)
                )
            except BadInput:
                self.close()
                raise
        # As they are sent.
        self.system = system_as_sent(protocol.rules, self.kit.system)
        self.tools = [] if protocol.rules.calls_as_text else self.kit.tools

    def begin(self, start: StartEvent, console_state: bytes | None) -> None:
        """Puts everything where a start event says."""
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
        """Notes that a user or a parent run supplied."""
        self.state.notes, self.state.notes_version = event["text"], event["version"]
        self.totals.add(event)

    def state_file(self, console_state: bytes, **more: Any) -> StateFile:
        about = {"rom_sha256": self.cartridge.sha256, "rom_name": self.cartridge.name}
        return StateFile(about | {"emulator": self.console.emulator} | more, console_state)

    def checkpoint(self) -> StateFile:
        record = self.referee and asdict(self.referee.record)
        rest = {"state": asdict(self.state), "totals": asdict(self.totals), "referee": record}
        return self.state_file(self.console.save_state(), **rest)

    def restore(self, checkpoint: StateFile) -> None:
        self.console.load_state(checkpoint.console)
        self.state = State(**checkpoint.about["state"])
        self.totals = Totals(**checkpoint.about["totals"])
        if self.referee:
            self.referee.record = Record(**checkpoint.about["referee"] or {"inheriting": True})
            self.referee.report()

    def private_copy(self) -> Pad:
        console = open_console(self.cartridge, gba_core=self._gba_core, clock=self._clock)
        console.load_state(self.console.save_state())
        return Pad(console, timing_of(self.protocol.rules))

    def events(self, answer: Callable[[Request], Reply]) -> Iterator[Event]:
        """The loop's events, as the log holds them."""
        asker = _Asker(self.protocol.rules, answer)
        for step in play(self.protocol.rules, self.state, asker, self.kit):
            event = cast(Event, step)
            self.totals.add(event)
            match event["type"]:
                case "prompt":
                    event["message"] = notes_by_reference(event["message"], self.state.notes)
                case "reply":
                    event["request"], event["digest"] = asker.last_request, reply_digest(event)
                case "turn":
                    event["frame"] = self.frames.keep(self.pad.screen())
                    event["totals"] = self.totals.for_turn_event()
                    report = self.referee.report() if self.referee else {}
                    self._faults += report.pop("faults", [])
                    if report:
                        event["referee"] = report
            yield event

    def take_referee_faults(self) -> list[str]:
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
    return (
        f"The referee failed at {fault['file']}, line {fault['line']} ({fault['error']}). "
        "The run goes on, unscored wherever that happens."
    )


class _Asker(Model):
    def __init__(self, rules: Rules, answer: Callable[[Request], Reply]) -> None:
        self._rules, self._answer = rules, answer
        self.last_request = ""  # its hash

    def reply(self, request: Request) -> Reply:
        self.last_request = request_hash(as_sent(self._rules, request))
        return as_heard(self._rules, self._answer(request), request)
