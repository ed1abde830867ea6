"""What run.json says of a new run."""

import hashlib
import uuid
from pathlib import Path
from typing import cast

from harness.config import Config
from harness.freezing.provenance import versions
from harness.games.catalogue import KnownGame
from harness.runlog.files import FORMAT, FRAMES
from harness.runlog.records import Manifest, SuiteLabels
from harness.runlog.writer import now
from harness.session.caller import Caller
from harness.session.cartridges import rom_record
from harness.session.game_loop import GameLoop
from harness.session.origin import Origin
from harness.session.stored_config import without_secrets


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
