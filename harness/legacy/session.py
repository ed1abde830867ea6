"""The first release's ways into a session, over today's."""

from collections.abc import Callable
from pathlib import Path

from harness.config import Config
from harness.games.catalogue import KnownGame
from harness.runlog.records import Manifest
from harness.runlog.writer import LogWriter
from harness.secrets import Secrets
from harness.session import playing
from harness.session.caller import Caller
from harness.session.checks import cartridge, model
from harness.session.game_loop import GameLoop
from harness.session.manifest import new_manifest
from harness.session.origin import Origin


class _AnySession(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, playing.Session)


class Session(playing.Session, metaclass=_AnySession):
    """Its maker goes on to set `manifest`, `stream` and `open_log`."""

    def __init__(
        self,
        folder: Path,
        config: Config,
        rig: GameLoop,
        secrets: Secrets,
        *,
        turns_before: int = 0,
        goal: str | None = None,
    ) -> None:
        caller = Caller(config, rig, secrets, turns_before)
        origin = Origin(
            {"kind": "power-on"},
            {"type": "start", "turn": 0, "state": {}, "idle_frames": 0, "inheriting": False},
        )
        manifest = new_manifest(config, None, rig, caller, None, origin, {})
        super().__init__(folder, config, manifest, rig, caller, lambda: LogWriter(folder))
        self.goal = self._limits.goal = goal


def manifest_of(
    session: playing.Session,
    game: KnownGame | None,
    origin: Origin,
    files: dict[str, bytes],
    config_file: Path | None,
) -> Manifest:
    return new_manifest(session.config, config_file, session.loop, session._caller, game, origin, files)


def check_cartridge(rig: GameLoop) -> cartridge.CartridgeCheck:
    return cartridge.check_cartridge(rig)


def check_model(
    config: Config, rig: GameLoop, secrets: Secrets, tell: Callable[[str], None]
) -> model.ModelCheck:
    return model.check_model(config, rig, secrets, tell)


class CardThenGame(model.CardThenGame):
    def __init__(self, rig: GameLoop, seed: int) -> None:
        super().__init__(rig, seed)


def require_own_root_modules() -> None:
    """They are now found whatever else has their names."""
    import harness.loop  # noqa: F401
