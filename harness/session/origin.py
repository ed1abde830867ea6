"""Where a run starts: power-on, a save or a state, and with which notes."""

import contextlib
import hashlib
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

from harness.config import BUILT_IN_ROMS, Config
from harness.consoles import with_true_picture
from harness.consoles.cartridge import (
    Cartridge,
    builtin_cartridge,
    load_cartridge,
    parse_cartridge,
    patch_cartridge,
)
from harness.consoles.saves import plain_save
from harness.errors import BadInput
from harness.games.catalogue import GENERATED
from harness.loop import Rules, State, count_tokens, notes_event
from harness.runlog.files import OWN_CARTRIDGE
from harness.runlog.records import NotesEvent, ParentRecord, RomRecord, StartEvent, StartRecord
from harness.runlog.run import Run
from harness.runlog.states import MAX_STATE_BYTES, is_state_file, unpack_state
from harness.userfiles import read_bytes, read_text

# Finds the cartridge for a new run, and again for an old one.

ERRAND = "errand"


def rom_name(config: Config) -> str:
    """With none named, Errand, unless a setting makes sense only on Ledger."""
    return config.rom or ("ledger" if config.model == "scribe" or config.load else ERRAND)


def is_our_own(config: Config) -> bool:
    return rom_name(config) in BUILT_IN_ROMS


def cartridge_for(config: Config) -> Cartridge:
    name = rom_name(config)
    if config.load and name not in GENERATED:
        raise BadInput(
            f"Only Ledger has a load, and this is {Path(name).name}. Leave it out, or use --rom ledger."
        )
    if not is_our_own(config):
        return load_cartridge(Path(name), config.patch)
    if name in GENERATED:
        cartridge = parse_cartridge(GENERATED[name].build_rom(config.seed, config.load), name)
    else:
        cartridge = builtin_cartridge(name)
    return patch_cartridge(cartridge, config.patch) if config.patch else cartridge


def rom_record(config: Config, cartridge: Cartridge) -> RomRecord:
    generated = None if cartridge.patch else GENERATED.get(rom_name(config))
    record: RomRecord = {
        "name": cartridge.name,
        "title": cartridge.title,
        "console": cartridge.console,
        "sha256": cartridge.sha256,
        "stored": is_our_own(config),
        # A generated game's seeds are one game, though each has its own ROM.
        "identity": generated.identity(config.load) if generated else cartridge.sha256,
        "has_clock": cartridge.has_clock,
    }
    if patch := cartridge.patch:
        record["patch"] = {
            "name": patch.name,
            "sha256": patch.sha256,
            "unpatched_sha256": patch.unpatched_sha256,
        }
    return record


def cartridge_of(
    run: Run, named: str | Path | None, remembered: str | None, patch: str | Path | None = None
) -> Cartridge:
    """The one that `run` was played on, checked by hash. `patch` is where its patch was last known to be."""
    rom = run.manifest["rom"]
    unpatched = rom["patch"]["unpatched_sha256"] if "patch" in rom else rom["sha256"]
    given = named and str(named) not in BUILT_IN_ROMS
    usual = (run.folder / OWN_CARTRIDGE, remembered, os.environ.get("VHARNESS_ROM"), Path(rom["name"]).name)
    for place in [Path(place).expanduser() for place in ([named] if given else usual) if place]:
        with contextlib.nullcontext() if given else contextlib.suppress(BadInput):
            cartridge = load_cartridge(place)
            if cartridge.sha256 in (rom["sha256"], unpatched):
                break
    else:
        what = f"{rom['name']}, whose SHA-256 begins {unpatched[:16]}"
        if given:
            raise BadInput(f"{named} is not the ROM that this run was played on: {what}.")
        raise BadInput(f"This run's ROM was not found: {what}. Name the file with --rom.")
    if cartridge.sha256 != rom["sha256"]:
        name = Path(rom["patch"]["name"]).name
        cartridge = _patched(cartridge, rom, [patch, place.with_name(name), name, run.folder / name])
    return replace(cartridge, name=rom["name"])


def _patched(cartridge: Cartridge, rom: RomRecord, places: list[str | Path | None]) -> Cartridge:
    for place in filter(None, places):
        with contextlib.suppress(BadInput):
            if (patched := patch_cartridge(cartridge, Path(place))).sha256 == rom["sha256"]:
                return patched
    name, sha256 = rom["patch"]["name"], rom["patch"]["sha256"]
    raise BadInput(
        f"This run's patch was not found: {name}, whose SHA-256 begins {sha256[:16]}. Name it with --patch."
    )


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
