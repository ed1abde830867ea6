"""Replays a whole run, either to compare it with its log or to score it with today's referee."""

import contextlib
import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from harness.errors import HarnessError
from harness.games.referee import same_report
from harness.games.scorecard import scorecard
from harness.protocols import UNFROZEN, frozen
from harness.runlog.conversation import frames_named
from harness.runlog.files import MANIFEST, OWN_CARTRIDGE
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.runlog.summary import Score
from harness.session.replay import Replay


@dataclass
class Verified:
    """A count of what agreed with the log, with remarks on anything that was not compared."""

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
    *,
    patch: Path | None = None,
) -> Verified:
    """Compare every request, frame and total with the log. Raise HarnessError at the first difference."""
    _check_own_cartridge(run)
    replay = Replay.for_reading(run, rom, gba_core=gba_core, patch=patch)
    with contextlib.closing(replay.loop) as loop:
        result = Verified(remarks=_check_manifest(replay))
        game, now = run.manifest["game"], loop.game and loop.game.record()
        same_referee = (game and (game["name"], game["version"])) == (now and (now["name"], now["version"]))
        if game and "source" in game:
            result.remarks.append(
                "The referee is from outside vharness, so it was not loaded and milestones were not compared."
            )
        elif not same_referee:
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
            if logged["type"] == "turn" and replayed and replayed["type"] == "turn":
                if same_referee and not same_report(logged.get("referee"), replayed.get("referee"), game):
                    raise replay.mismatch("the replay disagrees about the position or the milestones")
                result.turns, result.last_frame = logged["turn"], logged["frame"]
                if on_turn:
                    on_turn(result.turns)
            # The first release gave a fault's stop the number of the turn that it cut short.
            cut_short = replay.mid_turn and logged.get("reason") in ("error", "disk_full")
            if logged["type"] in ("stop", "resume") and logged["turn"] > loop.state.turn + cut_short:
                raise replay.mismatch(f"the log holds only {loop.state.turn} turns before this event")
    result.frames = len(checked)
    return result


def _check_own_cartridge(run: Run) -> None:
    path = run.folder / OWN_CARTRIDGE
    if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() != run.manifest["rom"]["sha256"]:
        raise HarnessError(f"{path} is not the cartridge that this run was played on.")


def _check_manifest(replay: Replay) -> list[str]:
    """Raise HarnessError if run.json has a false label, since readers trust those. Return any remarks."""
    manifest, loop, path = replay.run.manifest, replay.loop, replay.run.folder / MANIFEST
    if (manifest["system"], manifest["tools"]) != (loop.system, loop.tools):
        raise HarnessError(f"Turn 1 differs: the system prompt or tools in {path} are not its protocol's.")
    label, remarks = manifest["protocol"]["label"], []
    mislabelled = label in frozen() and loop.protocol.label != label
    if mislabelled or manifest["protocol"]["yardstick"] != loop.protocol.yardstick:
        raise HarnessError(f"{path} labels its protocol {label}, but holds another.")
    given_notes = any("source" in event for event in replay.run.events("notes"))
    unofficial = label == UNFROZEN or manifest["parent"] or not replay.run.player.is_vision_only_model
    if manifest["official"] and (given_notes or unofficial):
        raise HarnessError(f"{path} calls this run official, but it does not meet the rules of --official.")
    if label != UNFROZEN and label not in frozen():
        remarks.append(f"This install does not have the protocol {label}, so that label was not checked.")
    if (emulator := manifest["versions"]["emulator"]) != loop.console.emulator:
        remarks.append(f"Played on {emulator}, and replayed on {loop.console.emulator}.")
    return remarks


def rescore_run(
    run: Run,
    game: str | None = None,
    rom: str | Path | None = None,
    on_turn: Callable[[int], None] | None = None,
    *,
    patch: Path | None = None,
    gba_core: Path | None = None,
) -> Json:
    """Return the scorecard that today's referee gives a run. It calls no model and writes nothing."""
    # Whoever asks for a score wants one, even if the run was played without a referee.
    replay = Replay.for_reading(run, rom, gba_core=gba_core, patch=patch, game=game, always_referee=True)
    score = Score()
    with contextlib.closing(replay.loop) as loop:
        if loop.game is None:
            card, played = scorecard(run, None, score, replayed=True), run.manifest["game"]
            if played and "source" in played:
                card["warnings"] = [
                    "Its referee is from outside vharness, and is run only if --game names it."
                ]
            return card
        for logged, replayed in replay:
            if logged["type"] == "start":
                score.add(logged)  # it holds what a fork inherited
            elif logged["type"] == "turn" and replayed:
                score.add(replayed)
                if on_turn:
                    on_turn(logged["turn"])
    return scorecard(run, loop.game.record(), score, replayed=True)
