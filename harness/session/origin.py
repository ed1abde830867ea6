"""Where a run starts: power-on, a save or a state, and with which notes."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

from harness.config import Config
from harness.consoles.cartridge import Cartridge
from harness.errors import BadInput
from harness.loop import Rules, State, count_tokens, notes_event
from harness.runlog.events import Event
from harness.runlog.states import MAX_STATE_BYTES, is_state_file, unpack_state
from harness.session.cartridges import ERRAND, rom_name
from harness.userfiles import read_bytes, read_text

MAX_SAVE_BYTES = 1_000_000
MAX_IDLE_FRAMES = 100_000
Json = dict[str, Any]


@dataclass
class Origin:
    """Where a run starts."""

    identity: Json  # runs compare only when this agrees
    event: Event  # the log's first
    console_state: bytes | None = None
    rom_checked: bool = True  # a plain PyBoy state does not say which ROM it is from
    save: bytes | None = None
    inherited_notes: str = ""
    files: dict[str, bytes] = field(default_factory=dict)
    parent: Json | None = None
    turns_before: int = 0


def origin_of(config: Config, cartridge: Cartridge) -> Origin:
    idle_frames = 0 if rom_name(config) == ERRAND else config.seed
    if idle_frames > MAX_IDLE_FRAMES:
        raise BadInput(
            f"On this game the seed is a number of idle frames. Choose one up to {MAX_IDLE_FRAMES:,}."
        )
    if config.state and config.save:
        raise BadInput("A state already holds the cartridge's save. Give --state or --save, not both.")
    inheriting = bool(config.state or config.save)
    event = {"type": "start", "turn": 0, "state": {}, "idle_frames": idle_frames, "inheriting": inheriting}
    if config.save:
        save = read_bytes(config.save, "battery save", MAX_SAVE_BYTES)
        if not save:
            raise BadInput(f"{config.save} is empty. Name the game's battery save.")
        return Origin({"kind": "save", "sha256": hashlib.sha256(save).hexdigest()}, event, save=save)
    if not config.state:
        return Origin({"kind": "power-on"}, event)
    state = read_bytes(config.state, "state", MAX_STATE_BYTES)
    if ours := is_state_file(state):
        unpacked = unpack_state(state, str(config.state))
        if unpacked.about["rom_sha256"] != cartridge.sha256:
            mend = (
                "Use the seed that it was made with"
                if cartridge.name == ERRAND
                else "Name that one with --rom"
            )
            raise BadInput(f"{config.state} is from another ROM, {unpacked.about['rom_name']}. {mend}.")
        state = unpacked.console
    return Origin(
        {"kind": "state", "sha256": hashlib.sha256(state).hexdigest()},
        event,
        console_state=state,
        rom_checked=ours,
    )


def opening_notes(config: Config, rules: Rules, origin: Origin) -> list[Event]:
    """A parent's notes are version 0. A user's are a rewrite, under the same budget."""
    events = []
    if origin.inherited_notes and rules.notes_shown != "never":
        events.append(notes_event(State(notes=origin.inherited_notes), 0) | {"source": "parent"})
    if config.notes:
        if rules.notes_shown == "never":
            raise BadInput(
                "This protocol has no notebook, so the notes would never be shown. Leave them out."
            )
        text = read_text(config.notes, "notes file").rstrip()
        events.append(notes_event(State(notes=text, notes_version=1), 0) | {"source": "user"})
    if events and (size := count_tokens(events[-1]["text"])) > rules.notes_limit:
        whose, mend = (
            (config.notes, "Shorten it")
            if config.notes
            else ("The notebook", "Give a shorter one with --notes")
        )
        raise BadInput(
            f"{whose} is about {size:,} tokens, and this protocol allows {rules.notes_limit:,}. {mend}."
        )
    return events
