"""Sets up a new run. Everything is checked before anything is written."""

import contextlib
import itertools
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from harness.config import Config
from harness.consoles.cartridge import Cartridge
from harness.errors import BadInput, suggest
from harness.freezing.provenance import edits_not_in_effect
from harness.freezing.rehearsal import as_played_here, verify_frozen
from harness.games.catalogue import KnownGame, identify
from harness.protocols import UNFROZEN, Protocol, protocol_for
from harness.runlog.files import FRAMES, OWN_CARTRIDGE, START_SAVE, START_STATE
from harness.runlog.frames import FrameStore
from harness.runlog.run import LOGS
from harness.runlog.writer import LogWriter, refuse_used_folder
from harness.session.cartridges import cartridge_for, is_our_own
from harness.session.game_loop import GameLoop
from harness.session.live import Session
from harness.session.manifest import manifest_of
from harness.session.origin import Origin, opening_notes, origin_of
from harness.session.stored_config import secrets_of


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
        session.loop.close()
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
    named, protocol = protocol.label, as_played_here(protocol)
    game = identify(cartridge, config.game)
    goal = goal_of(config, game)
    notes = opening_notes(config, protocol.rules, origin)
    secrets = secrets_of(config, config_file)
    folder = out or next(_default_folders(config.model))
    frames = FrameStore(folder / FRAMES)
    loop = GameLoop(
        protocol,
        cartridge,
        game.adapter if game else None,
        frames,
        save=origin.save,
        gba_core=config.gba_core,
    )
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(loop.close)
        files = dict(origin.files)
        try:
            loop.begin(origin.event, origin.console_state)
        except BadInput as error:
            raise BadInput(f"{config.state or 'The starting state'}: {error}") from None
        for event in notes:
            loop.give_notes(event)
        session = Session(folder, config, loop, secrets, turns_before=origin.turns_before, goal=goal)
        on_failure.pop_all()

    if origin.console_state:
        files[START_STATE] = loop.state_file(origin.console_state).pack()
    if origin.save:
        files[START_SAVE] = origin.save
    if is_our_own(config):
        files[OWN_CARTRIDGE] = cartridge.data
    session.manifest = manifest_of(session, game, origin, files, config_file)
    session.stream = loop.events(session.answer)
    session.warnings += edits_not_in_effect(Path()) + _scoring_warnings(config, cartridge, game)
    if protocol.label == UNFROZEN != named:
        session.warnings.append(
            f"The loop's code no longer plays {named} as frozen, so this run is unfrozen."
        )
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
