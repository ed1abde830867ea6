"""Sets up a new run. Everything is checked before anything is written."""

import contextlib
import hashlib
import itertools
import re
import uuid
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import cast

from harness.config import Config
from harness.consoles.cartridge import Cartridge
from harness.errors import BadInput, suggest
from harness.games.catalogue import KnownGame, identify
from harness.protocols import UNFROZEN, Protocol, protocol_for
from harness.runlog.files import FORMAT, FRAMES, OWN_CARTRIDGE, START_SAVE, START_STATE
from harness.runlog.frames import FrameStore
from harness.runlog.records import Manifest, SuiteLabels
from harness.runlog.run import LOGS
from harness.runlog.writer import LogWriter, now, refuse_used_folder
from harness.session.freezing import edits_not_in_effect, versions
from harness.session.game_loop import GameLoop
from harness.session.origin import (
    Origin,
    cartridge_for,
    is_our_own,
    opening_notes,
    origin_of,
    require_room_for_handoff,
    rom_record,
)
from harness.session.players import PlayerOverride, kind_of, secrets_of, without_secrets
from harness.session.playing import Caller, Session
from harness.session.rehearsal import as_played_here, verify_frozen

# What run.json says of a new run.


def new_manifest(
    config: Config,
    config_file: Path | None,
    loop: GameLoop,
    caller: Caller,
    game: KnownGame | None,
    origin: Origin,
    files: dict[str, bytes],
    *,
    official: bool = False,
    player_name: str | None = None,
    labels: SuiteLabels | None = None,
) -> Manifest:
    stored, protocol = without_secrets(config, caller.secrets), loop.protocol
    manifest: Manifest = {
        "format": FORMAT,
        "id": uuid.uuid4().hex,
        "created": now(),
        "official": official,
        "config": stored,
        "config_file": str(config_file.absolute()) if config_file else None,
        "player": {
            "name": player_name or _without_folders(stored["model"], caller),
            "kind": caller.kind,
            "turns_before": origin.turns_before,
        },
        "endpoint": caller.endpoint,
        "rom": origin.rom or rom_record(config, loop.cartridge),
        "game": game.record() if game else None,
        "start": origin.identity,
        "parent": origin.parent,
        "files": {
            name: hashlib.sha256(data).hexdigest()
            for name, data in files.items()
            if not name.startswith(FRAMES)
        },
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
    return cast(Manifest, {**manifest, **(labels or {})})


def _without_folders(model: str, caller: Caller) -> str:
    if model.startswith("script:"):
        return f"script:{Path(model.removeprefix('script:')).name}"
    return Path(model).name if Path(model).is_absolute() and not caller.hosted else model


Labeller = Callable[[GameLoop], SuiteLabels]


def new_run(
    config: Config,
    *,
    out: Path | None = None,
    config_file: Path | None = None,
    official: bool = False,
    player: PlayerOverride | None = None,
) -> Session:
    protocol, cartridge = protocol_for(config), cartridge_for(config)
    origin = origin_of(config, cartridge)
    return begin_session(
        config,
        protocol,
        cartridge,
        origin,
        out=out,
        config_file=config_file,
        official=official,
        player=player,
    )


def begin_session(
    config: Config,
    protocol: Protocol,
    cartridge: Cartridge,
    origin: Origin,
    *,
    out: Path | None,
    config_file: Path | None,
    official: bool = False,
    player: PlayerOverride | None = None,
    labels: Labeller | None = None,
    warnings: Sequence[str] = (),
) -> Session:
    """`labels` is given the game as it stands at the start, and says what a suite adds to the manifest."""
    if out:
        refuse_used_folder(out)
    if official:
        require_official(config, protocol, origin)
    named, protocol, player = protocol.label, as_played_here(protocol), player or PlayerOverride()
    game = identify(cartridge, config.game)
    goal_of(config, game)
    notes = opening_notes(config, protocol.rules, origin)
    require_room_for_handoff(protocol.rules, origin)
    folder = out or next(_default_folders(config.model))
    loop = _started(config, protocol, cartridge, game, origin, FrameStore(folder / FRAMES))
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(loop.close)
        if loop.console.clock_warning:  # the run records what it really had
            config = config.model_copy(update={"clock": "stopped"})
        for event in notes:
            loop.give_notes(event)
        caller = Caller(config, loop, secrets_of(config, config_file), origin.turns_before, player.code)
        if official and caller.kind != "model":
            raise _not_a_model(config)
        files = _start_files(config, loop, origin)
        manifest = new_manifest(
            config,
            config_file,
            loop,
            caller,
            game,
            origin,
            files,
            official=official,
            player_name=player.name,
            labels=labels(loop) if labels else None,
        )
        on_failure.pop_all()

    def open_log() -> LogWriter:
        writer = LogWriter(out or _claim_default_folder(config.model, folder))
        try:
            writer.create(manifest, files, [origin.event, *notes])
        except BaseException:
            writer.close()
            raise
        return writer

    warnings = [*warnings, *edits_not_in_effect(Path()), *_scoring_warnings(config, cartridge, game)]
    if protocol.label == UNFROZEN:
        warnings += protocol.warnings
        if named != UNFROZEN:
            warnings.append(f"The loop's code no longer plays {named} as frozen, so this run is unfrozen.")
    if config.state and not origin.rom_checked:
        warnings.append(f"{config.state} does not name its ROM. Make sure that it is from {cartridge.name}.")
    return Session(folder, config, manifest, loop, caller, open_log, warnings)


def _started(
    config: Config,
    protocol: Protocol,
    cartridge: Cartridge,
    game: KnownGame | None,
    origin: Origin,
    frames: FrameStore,
) -> GameLoop:
    adapter = game.adapter if game else None
    loop = GameLoop(
        protocol, cartridge, adapter, frames, save=origin.save, gba_core=config.gba_core, clock=config.clock
    )
    try:
        loop.begin(origin.event, origin.console_state)
    except BadInput as error:
        loop.close()
        raise BadInput(f"{config.state or 'The starting state'}: {error}") from None
    return loop


def _start_files(config: Config, loop: GameLoop, origin: Origin) -> dict[str, bytes]:
    files = dict(origin.files)
    if origin.console_state:
        files[START_STATE] = loop.state_file(origin.console_state).pack()
    if origin.save:
        files[START_SAVE] = origin.save
    if origin.rom["stored"] if origin.rom else is_our_own(config):
        files[OWN_CARTRIDGE] = loop.cartridge.data
    return files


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


def require_official(config: Config, protocol: Protocol, origin: Origin | None = None) -> None:
    if protocol.label == UNFROZEN:
        raise BadInput(
            f"--official needs a frozen protocol, and {protocol.source} matches none. "
            "Add --protocol blank-page-v1, or see `vharness protocol diff`."
        )
    if protocol.yardstick:
        raise BadInput(f"--official is for vision-only play, and {protocol.label} reads game memory.")
    if config.notes or (
        origin and (origin.given_notes or origin.inherited_notes or any(origin.event["state"].values()))
    ):
        raise BadInput("--official starts with an empty notebook and no handoff. Leave them out.")
    if origin and origin.parent:
        raise BadInput("A fork is never official.")
    if kind_of(config.model) in ("scripted", "human"):
        raise _not_a_model(config)
    if fault := verify_frozen(protocol.label):
        raise BadInput(f"--official needs a protocol that verifies. {fault}")


def _not_a_model(config: Config) -> BadInput:
    return BadInput(f"--official needs a real model, and {config.model} is not one. Name one with --config.")


def _scoring_warnings(config: Config, cartridge: Cartridge, game: KnownGame | None) -> list[str]:
    if game and not game.verified:
        return [f"{cartridge.name} is not a known release of {game.adapter.name}: its score is unverified."]
    if not game and config.game != "none":
        return [f"There is no referee for {cartridge.name}, so this run will be unscored."]
    return []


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
