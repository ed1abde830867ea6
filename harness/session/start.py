"""Sets up a new run. Everything is checked before anything is written or spent."""

import contextlib
import hashlib
import re
import uuid
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from harness.config import Config
from harness.errors import BadInput, suggest
from harness.games.catalogue import KnownGame, identify, traits_of
from harness.protocols import UNFROZEN, Protocol, protocol_for
from harness.runlog.claim import refuse_used_folder
from harness.runlog.files import FORMAT, FRAMES, OWN_CARTRIDGE, START_SAVE, START_STATE
from harness.runlog.frames import FrameStore
from harness.runlog.records import Manifest
from harness.runlog.run import LOGS
from harness.runlog.writer import now
from harness.secrets import Secrets
from harness.session.approval import Need, needs_to_play, needs_to_start, require
from harness.session.cartridges import rom_record
from harness.session.forecast import with_default_cap
from harness.session.freezing import edits_not_in_effect, versions
from harness.session.game_loop import GameLoop
from harness.session.origin import Origin, blaming_state
from harness.session.players import PlayerCode, kind_of
from harness.session.playing import Caller, Session
from harness.session.rehearsal import as_played_here, verify_frozen
from harness.session.stored_config import secrets_of, without_secrets


def new_run(
    config: Config,
    origin: Origin | None = None,
    *,
    protocol: Protocol | None = None,
    out: Path | None = None,
    config_file: Path | None = None,
    official: bool = False,
    code: PlayerCode | None = None,
    in_suite: bool = False,
) -> Session:
    """Return a session that is ready to play a new run, or raise BadInput.

    `origin` and `protocol` default to what the config names. `code` is a player that was given in Python.
    A run `in_suite` gets no default cap on cost, and the suite answers for where its notes come from.
    """
    if out:
        refuse_used_folder(out)
    approve_run(config, config_file, protocol or protocol_for(config), in_suite)
    origin = origin or Origin.from_config(config)
    game = identify(origin.cartridge, config.game)
    has_recall = traits_of(game.adapter.name if game else None).has_recall
    named = protocol or protocol_for(config, has_recall=has_recall)
    if official:
        _require_official(config, named, origin)
    protocol = as_played_here(named)
    _require_known_goal(config.goal, game)
    start, notes = origin.start_event(), origin.notes_events(config.notes, protocol.rules)
    origin.require_room_for_handoff(protocol.rules)
    folder = out or _default_folder(config.model)
    frames = FrameStore(folder / FRAMES)
    loop = GameLoop(protocol, origin.cartridge, game, frames, origin.save, config.gba_core, config.clock)
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(loop.close)
        with blaming_state(config.state):
            loop.begin(start, origin.console_state)
        for event in notes:
            loop.give_notes(event)
        if loop.console.clock_warning:  # the run records the clock that it really had
            config = config.model_copy(update={"clock": "stopped"})
        caller = Caller(config, loop, secrets_of(config, config_file), origin.turns_before, code)
        _refuse_key(caller.secrets, "notes", loop.state.notes)
        _refuse_key(caller.secrets, "handoff", loop.state.handoff)
        default_cap = not in_suite and config.max_cost is None and "max_cost" not in config.model_fields_set
        if default_cap:
            caller.config = with_default_cap(config, loop)
        manifest, files = _manifest_and_files(caller, origin, config_file, official)
        if not in_suite:
            manifest["cost_cap"] = "default" if default_cap else "chosen"
        session = Session(folder, manifest, caller, [start, *notes], files, default_cap)
        session.warnings += [*edits_not_in_effect(Path()), *_warnings(config, loop, named), *origin.warnings]
        on_failure.pop_all()
    return session


def approve_run(
    config: Config,
    config_file: Path | None,
    protocol: Protocol,
    in_suite: bool = False,
    more: Iterable[Need] = (),
) -> None:
    """Raise BadInput unless the user approves all that a new run asks for, and `more`, at one asking."""
    files = needs_to_start(config, config_file.parent) if config_file and not in_suite else []
    require([*needs_to_play(config, config_file, protocol), *files, *more])


def _refuse_key(secrets: Secrets, what: str, text: str) -> None:
    if secrets.found_in(text):
        raise BadInput(
            f"There is an API key in the {what} given, which would be sent to the model and stored in "
            "the log. Remove it, or name another file."
        )


def _manifest_and_files(
    caller: Caller, origin: Origin, config_file: Path | None, official: bool
) -> tuple[Manifest, dict[str, bytes]]:
    """Return what run.json says of the new run, and the files that it needs in order to be replayed."""
    loop, protocol = caller.loop, caller.loop.protocol
    stored = without_secrets(caller.config, caller.secrets)
    rom = origin.rom or rom_record(caller.config, loop.cartridge)
    candidates = {
        START_STATE: origin.console_state and loop.state_file(origin.console_state).pack(),
        START_SAVE: origin.save,
        OWN_CARTRIDGE: loop.cartridge.data if rom["stored"] else None,
    }
    files = {name: data for name, data in candidates.items() if data}
    name = _without_folders(stored["model"], caller.hosted)
    manifest: Manifest = {
        "format": FORMAT,
        "id": uuid.uuid4().hex,
        "created": now(),
        "official": official,
        "config": stored,
        "config_file": str(config_file.absolute()) if config_file else None,
        "player": {"name": name, "kind": caller.kind, "turns_before": origin.turns_before},
        "endpoint": caller.endpoint,
        "rom": rom,
        "game": loop.game.record() if loop.game else None,
        "start": origin.identity,
        "parent": origin.parent,
        "files": {name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
        "versions": versions(loop.console.emulator),
        "protocol": {
            "label": protocol.label,
            "fingerprint": protocol.fingerprint,
            "rehearsal": protocol.rehearsal,
            "yardstick": protocol.yardstick,
            "source": protocol.source,
            "mapping": protocol.mapping,
        },
        "system": loop.system,
        "tools": loop.tools,
    }
    if loop.cartridge.console == "gba":
        manifest["keeps_timers"] = True
    return manifest, origin.frame_files | files


def _without_folders(model: str, hosted: bool) -> str:
    """Return the player's name without the folders of its script or plug-in, which vary by machine."""
    if model.startswith("script:"):
        return f"script:{Path(model.removeprefix('script:')).name}"
    return Path(model).name if Path(model).is_absolute() and not hosted else model


def _default_folder(model: str) -> Path:
    """Return a new folder's path. Its random ending parts runs that are started in the same second."""
    label = re.sub(r"[^\w.-]+", "-", re.split(r"[/\\]", model)[-1]).strip(".-")[:40]
    return LOGS / f"{datetime.now():%Y%m%d-%H%M%S}-{label}-{uuid.uuid4().hex[:6]}"


def _require_known_goal(goal: str | None, game: KnownGame | None) -> None:
    if goal and not game:
        raise BadInput(f"The goal {goal} cannot be seen: this game has no referee. Remove it, or set game.")
    if goal and game and goal not in game.adapter.ladder:
        raise BadInput(f"There is no milestone called {goal}. {suggest(goal, game.adapter.ladder)}")


def _require_official(config: Config, protocol: Protocol, origin: Origin) -> None:
    """Raise BadInput if the run would have anything that an official replication may not."""
    if protocol.label == UNFROZEN:
        raise BadInput(
            f"--official needs a frozen protocol, and {protocol.source} matches none. "
            "Add --protocol blank-page-v1, or see `vharness protocol diff`."
        )
    if protocol.yardstick:
        raise BadInput(f"--official is for vision-only play, and {protocol.label} reads game memory.")
    if any([config.notes, origin.given_notes, origin.notes, origin.handoff, *origin.state.values()]):
        raise BadInput("--official starts with an empty notebook and no handoff. Leave them out.")
    if origin.parent:
        raise BadInput("A fork is never official.")
    if kind_of(config.model) != "model":
        raise BadInput(
            f"--official needs a real model that vharness itself calls, and {config.model} is not one. "
            "Name one with --config."
        )
    if fault := verify_frozen(protocol.label):
        raise BadInput(f"--official needs a protocol that verifies. {fault}")


def _warnings(config: Config, loop: GameLoop, named: Protocol) -> list[str]:
    """Return the reasons why the run will be unscored or unfrozen. `named` is the protocol asked for."""
    game, rom, warnings = loop.game, loop.cartridge.name, list(named.warnings)
    if game and not game.verified:
        warnings.append(f"{rom} is not a known release of {game.adapter.name}: its score is unverified.")
    if not game and config.game != "none":
        warnings.append(f"There is no referee for {rom}, so this run will be unscored.")
    if loop.protocol.label == UNFROZEN != named.label:
        warnings.append(f"The loop's code no longer plays {named.label} as frozen, so this run is unfrozen.")
    return warnings
