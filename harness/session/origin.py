"""Where a run starts: power-on, a save or a state, and with which notes."""

import hashlib
from dataclasses import dataclass, field
from typing import cast

from harness.config import Config
from harness.consoles import with_true_picture
from harness.consoles.cartridge import Cartridge
from harness.consoles.saves import plain_save
from harness.errors import BadInput
from harness.games.built_in import GENERATED
from harness.loop import Rules, State, count_tokens, notes_event
from harness.runlog.records import NotesEvent, ParentRecord, RomRecord, StartEvent, StartRecord
from harness.runlog.states import MAX_STATE_BYTES, is_state_file, unpack_state
from harness.session.cartridges import rom_name
from harness.userfiles import read_bytes, read_text

MAX_SAVE_BYTES = 1_000_000
MAX_IDLE_FRAMES = 100_000


@dataclass
class Origin:
    """Where a run starts."""

    identity: StartRecord  # runs compare only when this agrees
    event: StartEvent  # the log's first
    console_state: bytes | None = None
    rom_checked: bool = True  # a plain PyBoy state does not say which ROM it is from
    save: bytes | None = None
    inherited_notes: str = ""
    files: dict[str, bytes] = field(default_factory=dict)
    parent: ParentRecord | None = None
    turns_before: int = 0
    given_notes: str | None = None  # stands in for the config's notes file
    rom: RomRecord | None = None  # a fork's is its parent's


def origin_of(config: Config, cartridge: Cartridge) -> Origin:
    idle_frames = 0 if rom_name(config) in GENERATED else config.seed
    if idle_frames > MAX_IDLE_FRAMES:
        raise BadInput(
            f"On this game the seed is a number of idle frames. Choose one up to {MAX_IDLE_FRAMES:,}."
        )
    if config.state and config.save:
        raise BadInput("A state already holds the cartridge's save. Give --state or --save, not both.")
    inheriting = bool(config.state or config.save)
    event = StartEvent(type="start", turn=0, state={}, idle_frames=idle_frames, inheriting=inheriting)
    if config.save:
        save = read_bytes(config.save, "battery save", MAX_SAVE_BYTES)
        if not save:
            raise BadInput(f"{config.save} is empty. Name the game's battery save.")
        save = plain_save(save, cartridge)
        return Origin({"kind": "save", "sha256": hashlib.sha256(save).hexdigest()}, event, save=save)
    if not config.state:
        return Origin({"kind": "power-on"}, event)
    state = read_bytes(config.state, "state", MAX_STATE_BYTES)
    if ours := is_state_file(state):
        unpacked = unpack_state(state, str(config.state))
        if unpacked.about["rom_sha256"] != cartridge.sha256:
            mend = (
                "Use the seed that it was made with"
                if cartridge.name in GENERATED
                else "Name that one with --rom"
            )
            raise BadInput(f"{config.state} is from another ROM, {unpacked.about['rom_name']}. {mend}.")
        state = unpacked.console
    return Origin(
        {"kind": "state", "sha256": hashlib.sha256(state).hexdigest()},
        event,
        console_state=state if ours else _with_true_picture(state, config, cartridge),
        rom_checked=ours,
    )


def _with_true_picture(state: bytes, config: Config, cartridge: Cartridge) -> bytes:
    try:
        return with_true_picture(state, cartridge)
    except BadInput as error:
        raise BadInput(f"{config.state}: {error}") from None


def opening_notes(config: Config, rules: Rules, origin: Origin) -> list[NotesEvent]:
    """A parent's notes are version 0. A user's are a rewrite, under the same budget."""

    def event(text: str, version: int, source: str) -> NotesEvent:
        return cast(NotesEvent, notes_event(State(notes=text, notes_version=version), 0) | {"source": source})

    has_notebook, given = rules.notes_shown != "never", origin.given_notes
    events = [event(origin.inherited_notes, 0, "parent")] if origin.inherited_notes and has_notebook else []
    if not has_notebook and (config.notes or given):
        raise BadInput("This protocol has no notebook, so the notes would never be shown. Leave them out.")
    if config.notes and given is None:
        given = read_text(config.notes, "notes file")
    if has_notebook and given is not None:
        events.append(event(given.rstrip(), 1, "user"))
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


def require_room_for_handoff(rules: Rules, origin: Origin) -> None:
    """Or else a run would open with more memory than its protocol allows."""
    size = count_tokens(origin.event["state"].get("handoff", ""))
    if size and not rules.handoff_written:
        raise BadInput("This protocol has no handoff, so it cannot open with one. Leave it out.")
    if rules.handoff_limit and size > rules.handoff_limit:
        raise BadInput(
            f"The handoff is about {size:,} tokens, and this protocol allows {rules.handoff_limit:,}. "
            "Shorten it."
        )
