"""Where a run starts: the game as it stands, and what the player remembers."""

import contextlib
import hashlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self, cast

from harness.config import Config
from harness.consoles import with_true_picture
from harness.consoles.cartridge import Cartridge
from harness.consoles.saves import plain_save
from harness.errors import BadInput
from harness.games.catalogue import GENERATED
from harness.loop import Rules, State, notes_event
from harness.runlog.conversation import digest, frames_named
from harness.runlog.files import FRAMES, DamagedLog
from harness.runlog.frames import encode_png
from harness.runlog.records import Json, NotesEvent, ParentRecord, RomRecord, StartEvent, StartRecord
from harness.runlog.run import Run
from harness.runlog.states import MAX_STATE_BYTES, is_state_file, unpack_state
from harness.session.approval import needs_to_replay, require
from harness.session.cartridges import cartridge_for, rom_name
from harness.session.replay import Replay, protocol_of, require_replayable
from harness.tokens import tokenizer_for
from harness.userfiles import read_bytes, read_text

MAX_SAVE_BYTES = 1_000_000
MAX_IDLE_FRAMES = 100_000


@dataclass
class Origin:
    """A starting point for `new_run`. Make one with a `from_` method, then set what should differ."""

    cartridge: Cartridge
    identity: StartRecord  # two runs can be compared only if this is the same
    console_state: bytes | None = None  # None means that the console is switched on
    save: bytes | None = None
    idle_frames: int = 0  # these pass before the first turn
    inheriting: bool = False  # milestones that are true when the game is first read were not earned
    notes: str = ""  # inherited from an earlier player
    given_notes: str | None = None  # replaces them; None leaves that to the config's notes file
    handoff: str | None = None
    state: Json = field(default_factory=dict)  # any other fields of the loop's State
    warnings: list[str] = field(default_factory=list)
    # Only a start from another run has the rest.
    parent: ParentRecord | None = None
    rom: RomRecord | None = None
    milestones: list[str] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    frame_files: dict[str, bytes] = field(default_factory=dict)  # the screenshots in its conversation
    turns_before: int = 0  # that the same player has already taken

    @classmethod
    def from_config(cls, config: Config, cartridge: Cartridge | None = None) -> Self:
        """Return the start that a config names: its state, its battery save, or else power-on."""
        cartridge = cartridge or cartridge_for(config)
        origin = cls(cartridge, {"kind": "power-on"}, inheriting=bool(config.state or config.save))
        origin.idle_frames = 0 if rom_name(config) in GENERATED else config.seed
        if origin.idle_frames > MAX_IDLE_FRAMES:
            raise BadInput(
                f"On this game the seed is a number of idle frames. Choose one up to {MAX_IDLE_FRAMES:,}."
            )
        if config.state and config.save:
            raise BadInput("A state already holds the cartridge's save. Give --state or --save, not both.")
        if config.state:
            origin._load_state(config.state)
        elif config.save:
            if not (save := read_bytes(config.save, "battery save", MAX_SAVE_BYTES)):
                raise BadInput(f"{config.save} is empty. Name the game's battery save.")
            origin.save = plain_save(save, cartridge)
            origin.identity = _identity("save", origin.save)
        return origin

    @classmethod
    def from_state(
        cls, cartridge: Cartridge, console_state: bytes, notes: str = "", handoff: str | None = ""
    ) -> Self:
        """Return a start from an emulator state that the caller has made, as the solver does for a suite."""
        identity = _identity("state", console_state)
        return cls(cartridge, identity, console_state, inheriting=True, notes=notes, handoff=handoff)

    @classmethod
    def from_run(
        cls, run: Run, turn: int, settings: Json, rom: str | None = None, continues: bool = False
    ) -> Self:
        """Return the moment just after a turn of `run`, which is found by replaying it.

        `settings` name its referee and core, and `rom` names a ROM that has moved. If the conversation
        `continues`, it is taken whole. Otherwise only the notebook and the last handoff are.
        """
        require_replayable(run)
        require(needs_to_replay(settings, protocol_of(run)))
        replay, manifest = Replay(run, settings, rom), run.manifest
        with contextlib.closing(replay.loop) as loop:
            replay.go_to(turn)
            memory = (loop.state.notes, loop.state.handoff) if continues else memory_at(run, turn)
            origin = cls.from_state(loop.cartridge, loop.console.save_state(), *memory)
            origin.identity = {"kind": "fork", "sha256": digest([manifest["id"], turn])}
            origin.state = _conversation(loop.state) if continues else {"kit": loop.state.kit}
            # Without a referee, the parent cannot tell whether its save has been loaded yet.
            origin.inheriting, origin.rom = manifest["start"]["kind"] != "power-on", manifest["rom"]
            if record := loop.referee and loop.referee.record:
                origin.inheriting = record.inheriting
                origin.milestones, origin.facts = record.latched, record.facts
            for frame in frames_named(origin.start_event()):
                origin.frame_files[f"{FRAMES}/{frame}.png"] = encode_png(loop.frames.get(frame))
        origin.parent = {
            "run": run.name,
            "id": manifest["id"],
            "turn": turn,
            "continues": continues,
            "read_memory": run.player.knows_more_than_the_screen,
        }
        return origin

    def start_event(self) -> StartEvent:
        """Return the first event of the new run's log."""
        state = self.state if self.handoff is None else self.state | {"handoff": self.handoff}
        event = StartEvent(
            type="start", turn=0, state=state, idle_frames=self.idle_frames, inheriting=self.inheriting
        )
        if self.milestones:
            event["referee"] = {"inherited": self.milestones, "facts": self.facts}
        return event

    def notes_events(self, notes_file: Path | None, rules: Rules) -> list[NotesEvent]:
        """Return the events that fill the notebook: inherited notes are version 0, and given ones version 1.

        Raise BadInput if the protocol has no room for them.
        """
        given = self.given_notes
        if rules.notes_shown == "never":
            if notes_file or given:
                raise BadInput(
                    "This protocol has no notebook, so notes would never be shown. Leave them out."
                )
            return []
        if notes_file and given is None:
            given = read_text(notes_file, "notes file")
        events = [_notes_event(self.notes, 0, "parent", rules)] if self.notes else []
        if given is not None:
            events.append(_notes_event(given.rstrip(), 1, "user", rules))
        if events and (size := events[-1]["tokens"]) > rules.notes_limit:
            raise BadInput(
                f"{notes_file or 'The notebook'} is about {size:,} tokens, and this protocol allows "
                f"{rules.notes_limit:,}. {'Shorten it' if notes_file else 'Give a shorter one with --notes'}."
            )
        return events

    def require_room_for_handoff(self, rules: Rules) -> None:
        """Raise BadInput if the opening handoff is more than the protocol allows."""
        size, limit = tokenizer_for(rules).count(self.handoff or ""), rules.handoff_limit
        if size and not rules.handoff_written:
            raise BadInput("This protocol has no handoff, so it cannot open with one. Leave it out.")
        if limit and size > limit:
            raise BadInput(
                f"The handoff is about {size:,} tokens, and this protocol allows {limit:,}. Shorten it."
            )

    def _load_state(self, path: Path) -> None:
        """Start from a state file of ours, or from a plain emulator state."""
        data, name = read_bytes(path, "state", MAX_STATE_BYTES), self.cartridge.name
        if is_state_file(data):
            state = unpack_state(data, str(path))
            if state.about["rom_sha256"] != self.cartridge.sha256:
                fix = "Use the seed that it was made with" if name in GENERATED else "Name that with --rom"
                raise BadInput(f"{path} is from another ROM, {state.about['rom_name']}. {fix}.")
            self.console_state = data = state.console
        else:
            with blaming_state(path):
                self.console_state = with_true_picture(data, self.cartridge)
            self.warnings.append(f"{path} does not name its ROM. Make sure that it is from {name}.")
        self.identity = _identity("state", data)


@contextlib.contextmanager
def blaming_state(path: Path | None) -> Iterator[None]:
    """Put the name of the starting state before any BadInput that the emulator raises."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{path or 'The starting state'}: {error}") from None


def memory_at(run: Run, turn: int) -> tuple[str, str]:
    """Return the notebook and the handoff that a new conversation would open with after `turn`.

    What was written straight after the turn, as its conversation ended, counts: it tells of nothing later.
    """
    notes = handoff = ""
    with contextlib.suppress(DamagedLog):  # the turns before the damage can still be forked
        for event in run.events("start", "prompt", "notes", "handoff"):
            if event["turn"] > turn:
                break
            if event["type"] == "start":
                handoff = event["state"].get("handoff", "")
            elif event["type"] == "notes":
                notes = event["text"]
            elif event["type"] == "handoff":
                handoff = event["text"]
    return notes, handoff


def _identity(kind: str, data: bytes) -> StartRecord:
    return {"kind": kind, "sha256": hashlib.sha256(data).hexdigest()}


def _notes_event(text: str, version: int, source: str, rules: Rules) -> NotesEvent:
    event = notes_event(State(notes=text, notes_version=version), 0, tokenizer_for(rules))
    return cast(NotesEvent, event | {"source": source})


def _conversation(state: State) -> Json:
    """Return the fields that carry a conversation on, with the current notes renumbered as version 0."""
    copy = asdict(state)
    for message in copy["messages"]:
        for part in message.get("content", ()):
            version, *span = part.pop("notes", [None])
            if version == state.notes_version:
                part["notes"] = [0, *span]
    kept = ["messages", "conversation_turns", "kit", *["handoff_cut"] * state.handoff_cut]
    return {key: copy[key] for key in kept}
