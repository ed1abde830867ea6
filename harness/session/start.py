"""Sets up a new run. Everything is checked before anything is written."""

import contextlib
import hashlib
import itertools
import re
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from agent import notes_event
from harness.config import Config
from harness.consoles.cartridge import Cartridge
from harness.errors import BadInput, suggest
from harness.games import referee
from harness.games.catalogue import KnownGame, identify
from harness.protocols import UNFROZEN, Protocol, protocol_for
from harness.runlog.events import Event
from harness.runlog.files import FORMAT, FRAMES, OWN_CARTRIDGE, START_SAVE, START_STATE
from harness.runlog.frames import FrameStore
from harness.runlog.run import LOGS
from harness.runlog.states import MAX_STATE_BYTES, is_state_file, unpack_state
from harness.runlog.writer import LogWriter, now, refuse_used_folder
from harness.session.cartridges import ERRAND, cartridge_for, is_our_own, rom_name
from harness.session.live import Session
from harness.session.provenance import edits_not_in_effect, versions
from harness.session.rehearsal import verify_frozen
from harness.session.rig import Rig
from harness.session.stored_config import secrets_of, without_secrets
from harness.userfiles import read_bytes, read_text
from prompts import Rules
from tools import State, count_tokens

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


def new_run(
    config: Config, *, out: Path | None = None, config_file: Path | None = None, official: bool = False
) -> Session:
    protocol = protocol_for(config)
    if official:
        _require_official(config, protocol)
    cartridge = cartridge_for(config)
    origin = origin_of(config, cartridge)
    session = begin_session(config, protocol, cartridge, origin, out=out, config_file=config_file)
    if official and session.player_kind != "model":
        session.rig.close()
        raise BadInput(
            f"--official needs a real model, and {config.model} is not one. Name one with --config."
        )
    session.manifest["official"] = official
    return session


def begin_session(
    config: Config,
    protocol: Protocol,
    cartridge: Cartridge,
    origin: Origin,
    *,
    out: Path | None,
    config_file: Path | None,
) -> Session:
    if out:
        refuse_used_folder(out)
    game = identify(cartridge, config.game)
    goal = goal_of(config, game)
    notes = _opening_notes(config, protocol.rules, origin)
    secrets = secrets_of(config, config_file)
    folder = out or next(_default_folders(config.model))
    frames = FrameStore(folder / FRAMES)
    rig = Rig(
        protocol,
        cartridge,
        game.adapter if game else None,
        frames,
        save=origin.save,
        gba_core=config.gba_core,
    )
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(rig.close)
        files = dict(origin.files)
        try:
            rig.begin(origin.event, origin.console_state)
        except BadInput as error:
            raise BadInput(f"{config.state or 'The starting state'}: {error}") from None
        for event in notes:
            rig.give_notes(event)
        session = Session(folder, config, rig, secrets, turns_before=origin.turns_before, goal=goal)
        on_failure.pop_all()

    if origin.console_state:
        files[START_STATE] = rig.state_file(origin.console_state).pack()
    if origin.save:
        files[START_SAVE] = origin.save
    if is_our_own(config):
        files[OWN_CARTRIDGE] = cartridge.data
    session.manifest = _manifest(session, game, origin, files, config_file)
    session.stream = rig.events(session.answer)
    session.warnings += edits_not_in_effect(Path()) + _scoring_warnings(config, cartridge, game)
    if config.state and not origin.rom_checked:
        session.warnings.append(
            f"{config.state} does not name its ROM. Make sure that it is from {cartridge.name}."
        )

    def open_log() -> LogWriter:
        if not out:
            session.move_to(_claim_default_folder(config.model, folder))
        session.writer = LogWriter(session.folder)
        session.writer.create(session.manifest, files, [origin.event, *notes])
        return session.writer

    session.open_log = open_log
    return session


def goal_of(config: Config, game: KnownGame | None) -> str | None:
    if config.goal and not game:
        raise BadInput(
            f"The goal {config.goal} cannot be seen: this game has no referee. Remove it, or set game."
        )
    if config.goal and game and config.goal not in game.adapter.ladder:
        raise BadInput(
            f"There is no milestone called {config.goal}. {suggest(config.goal, game.adapter.ladder)}"
        )
    return config.goal or (game.adapter.goal if game else None)


def _require_official(config: Config, protocol: Protocol) -> None:
    if protocol.label == UNFROZEN:
        raise BadInput(
            f"--official needs a frozen protocol, and {protocol.source} matches none. "
            "Add --protocol blank-page-v1, or see `vharness protocol diff`."
        )
    if protocol.yardstick:
        raise BadInput(f"--official is for vision-only play, and {protocol.label} reads game memory.")
    if config.notes:
        raise BadInput("--official starts with an empty notebook. Leave out the notes.")
    if fault := verify_frozen(protocol.label):
        raise BadInput(f"--official needs a protocol that verifies. {fault}")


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
        return Origin({"kind": "save", "sha256": _sha256(save)}, event, save=save)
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
    return Origin({"kind": "state", "sha256": _sha256(state)}, event, console_state=state, rom_checked=ours)


def _opening_notes(config: Config, rules: Rules, origin: Origin) -> list[Event]:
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


def _scoring_warnings(config: Config, cartridge: Cartridge, game: KnownGame | None) -> list[str]:
    if game and not game.verified:
        return [f"{cartridge.name} is not a known release of {game.adapter.name}: its score is unverified."]
    if not game and config.game != "none":
        return [f"There is no referee for {cartridge.name}, so this run will be unscored."]
    return []


def _manifest(
    session: Session,
    game: KnownGame | None,
    origin: Origin,
    files: dict[str, bytes],
    config_file: Path | None,
) -> Json:
    rig, protocol, cartridge = session.rig, session.rig.protocol, session.rig.cartridge
    config = without_secrets(session.config, session.secrets)
    name = config["model"]
    return {
        "format": FORMAT,
        "id": uuid.uuid4().hex,
        "created": now(),
        "official": False,
        "config": config,
        "config_file": str(config_file.absolute()) if config_file else None,
        "player": {
            "name": f"script:{Path(name.removeprefix('script:')).name}"
            if name.startswith("script:")
            else name,
            "kind": session.player_kind,
            "turns_before": origin.turns_before,
        },
        "rom": {
            "name": cartridge.name,
            "title": cartridge.title,
            "console": cartridge.console,
            "sha256": cartridge.sha256,
            "stored": OWN_CARTRIDGE in files,
            "identity": _game_identity(session.config, cartridge),
        },
        "game": game and _game_record(game),
        "start": origin.identity,
        "parent": origin.parent,
        "files": {name: _sha256(data) for name, data in files.items() if not name.startswith(FRAMES)},
        "versions": versions(rig.console.emulator),
        "protocol": {
            "label": protocol.label,
            "fingerprint": protocol.fingerprint,
            "yardstick": protocol.yardstick,
            "source": protocol.source,
            "mapping": protocol.mapping,
        },
        "system": rig.kit.system,
        "tools": rig.kit.tools,
    }


def _game_identity(config: Config, cartridge: Cartridge) -> str:
    """Errand's seeds are one game, though each has its own ROM."""
    if rom_name(config) != ERRAND:
        return cartridge.sha256
    from harness.games.errand import VERSION

    return f"errand-v{VERSION}"


def _game_record(game: KnownGame) -> Json:
    adapter = game.adapter
    return {
        "name": adapter.name,
        "version": [referee.VERSION, adapter.version],
        "verified": game.verified,
        "ladder": dict(adapter.ladder),
        "goal": adapter.goal,
        "player_at": adapter.player_at,
    }


def _default_folders(model: str) -> Iterator[Path]:
    label = re.sub(r"[^\w.-]+", "-", re.split(r"[/\\]", model)[-1]).strip(".-")[:40]
    stem = f"{datetime.now():%Y%m%d-%H%M%S}-{label}"
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return (LOGS / name for name in names if not (LOGS / name).exists())


def _claim_default_folder(model: str, planned: Path) -> Path:
    """Another run may have been started in the same second."""
    folders = itertools.chain([planned], _default_folders(model))
    while True:
        try:
            (folder := next(folders)).mkdir(parents=True)
        except FileExistsError:
            continue
        except OSError as error:
            raise BadInput(
                f"Cannot write to {LOGS.absolute()}: {error.strerror}. Choose a folder with --out."
            ) from None
        return folder


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
