"""What run.json says of a new run."""

import hashlib
import uuid
from pathlib import Path

from harness.config import Config
from harness.consoles.cartridge import Cartridge
from harness.freezing.provenance import versions
from harness.games import referee
from harness.games.catalogue import KnownGame
from harness.runlog.files import FORMAT, FRAMES, OWN_CARTRIDGE
from harness.runlog.writer import now
from harness.session.cartridges import ERRAND, rom_name
from harness.session.live import Session
from harness.session.origin import Json, Origin
from harness.session.stored_config import without_secrets


def manifest_of(
    session: Session,
    game: KnownGame | None,
    origin: Origin,
    files: dict[str, bytes],
    config_file: Path | None,
) -> Json:
    loop, protocol, cartridge = session.loop, session.loop.protocol, session.loop.cartridge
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
        "endpoint": session.endpoint,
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
        "system": loop.kit.system,
        "tools": loop.kit.tools,
    }


def _game_identity(config: Config, cartridge: Cartridge) -> str:
    """Errand's seeds are one game, though each has its own ROM."""
    if rom_name(config) != ERRAND:
        return cartridge.sha256
    from harness.games.errand import IDENTITY

    return IDENTITY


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
