"""Replays a run from its start, and compares every frame, request and total with the log."""

import contextlib
import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from harness.errors import HarnessError
from harness.games import referee
from harness.protocols import UNFROZEN, frozen
from harness.runlog.conversation import frames_named
from harness.runlog.files import MANIFEST, OWN_CARTRIDGE
from harness.runlog.run import Run
from harness.session.replay import Replay


@dataclass
class Verified:
    turns: int = 0
    requests: int = 0
    frames: int = 0
    last_frame: str | None = None
    remarks: list[str] = field(default_factory=list)


def verify_run(
    run: Run,
    rom: str | Path | None = None,
    gba_core: Path | None = None,
    on_turn: Callable[[int], None] | None = None,
) -> Verified:
    """Raises HarnessError, naming the first place that differs. Writes nothing."""
    _check_own_cartridge(run)
    replay = Replay(run, run.config() | ({"gba_core": gba_core} if gba_core else {}), rom)
    with contextlib.closing(replay.loop) as loop:
        result = Verified(remarks=_check_manifest(replay))
        game, now = run.manifest["game"], loop.referee and loop.referee.adapter
        same_referee = (game and [game["name"], *game["version"]]) == (
            now and [now.name, referee.VERSION, now.version]
        )
        if not same_referee:
            result.remarks.append(
                "The referee has changed, so milestones were not compared. See `vharness score`."
            )
        checked: set[str] = set()
        for logged, replayed in replay:
            for frame in set(frames_named(logged)) - checked:
                try:
                    loop.frames.load(frame)
                except HarnessError as error:
                    raise replay.mismatch(str(error).rstrip(".")) from None
                checked.add(frame)
            result.requests += logged["type"] == "reply"
            if logged["type"] == "turn" and replayed:
                if same_referee and logged.get("referee") != replayed.get("referee"):
                    raise replay.mismatch("the replay disagrees about the position or the milestones")
                result.turns, result.last_frame = logged["turn"], logged["frame"]
                if on_turn:
                    on_turn(result.turns)
            if logged["type"] in ("stop", "resume") and logged["turn"] > loop.state.turn:
                raise replay.mismatch(f"the log holds only {loop.state.turn} turns before this event")
    result.frames = len(checked)
    return result


def _check_own_cartridge(run: Run) -> None:
    path = run.folder / OWN_CARTRIDGE
    if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() != run.manifest["rom"]["sha256"]:
        raise HarnessError(f"{path} is not the cartridge that this run was played on.")


def _check_manifest(replay: Replay) -> list[str]:
    """Readers trust these labels, so they must be what the replay finds."""
    manifest, loop, path = replay.run.manifest, replay.loop, replay.run.folder / MANIFEST
    if (manifest["system"], manifest["tools"]) != (loop.kit.system, loop.kit.tools):
        raise HarnessError(f"Turn 1 differs: the system prompt or tools in {path} are not its protocol's.")
    label, remarks = manifest["protocol"]["label"], []
    mislabelled = label in frozen() and loop.protocol.label != label
    if mislabelled or manifest["protocol"]["yardstick"] != loop.protocol.yardstick:
        raise HarnessError(f"{path} labels its protocol {label}, but holds another.")
    given_notes = any(event["turn"] == 0 for event in replay.run.events("notes"))
    unofficial = [
        label == UNFROZEN,
        loop.protocol.yardstick,
        manifest["parent"],
        manifest["player"]["kind"] != "model",
    ]
    if manifest["official"] and (given_notes or any(unofficial)):
        raise HarnessError(f"{path} calls this run official, but it does not meet the rules of --official.")
    if label != UNFROZEN and label not in frozen():
        remarks.append(f"This install does not have the protocol {label}, so that label was not checked.")
    if manifest["versions"]["emulator"] != loop.console.emulator:
        remarks.append(
            f"Played on {manifest['versions']['emulator']}, and replayed on {loop.console.emulator}."
        )
    return remarks
