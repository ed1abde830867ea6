"""Starts a new, self-contained run from the moment after a turn of another."""

import contextlib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from harness.config import Config, validate
from harness.errors import BadInput
from harness.loop import State
from harness.protocols import load_protocol
from harness.runlog.conversation import digest, frames_named
from harness.runlog.events import DamagedLog, read_events
from harness.runlog.files import FRAMES
from harness.runlog.frames import encode_png
from harness.runlog.run import Run
from harness.session.live import Session
from harness.session.origin import Origin
from harness.session.replay import Replay
from harness.session.resume import config_file_of
from harness.session.start import begin_session
from harness.session.stored_config import with_secrets

Json = dict[str, Any]
ENDPOINT_KEYS = ("api_base", "api_key_env", "params")


def fork_run(
    parent: Run,
    turn: int,
    changes: Mapping[str, Any] | None = None,
    *,
    config: Config | None = None,
    config_file: Path | None = None,
    out: Path | None = None,
) -> Session:
    """The parent's settings, then the keys that `config` sets, then `changes`."""
    asked = config.model_dump(mode="json", exclude_unset=True) if config else {}
    if "model" in asked:  # a model's config stands whole, with nothing left over from the parent's
        asked = Config().model_dump(mode="json", include={*ENDPOINT_KEYS, "prices"}) | asked
    asked |= changes or {}
    stored = _readable_config(parent)
    rom = asked.pop("rom", None)
    values = _settings(parent, stored, asked)
    replay = Replay(parent, values, rom)
    with contextlib.closing(replay.loop) as loop:
        _replay_to(replay, turn)
        if rom and not parent.manifest["rom"]["stored"]:
            values["rom"] = rom
        protocol = load_protocol(asked["protocol"]) if asked.get("protocol") else loop.protocol
        continues = values["model"] == stored["model"] and protocol.fingerprint == loop.protocol.fingerprint
        origin = _origin(replay, turn, continues)
        if values["model"] == stored["model"]:
            origin.turns_before = parent.manifest["player"]["turns_before"] + turn
        if protocol.yardstick != loop.protocol.yardstick:
            origin.event["state"].pop("kit", None)
    file = config_file or config_file_of(parent)
    session = begin_session(
        validate(Config, values), protocol, loop.cartridge, origin, out=out, config_file=file
    )
    session.manifest["rom"] = parent.manifest["rom"]
    return session


def _readable_config(parent: Run) -> Json:
    try:
        return parent.config()
    except DamagedLog:  # the turns before the damage can still be forked
        return dict(parent.manifest["config"])


def _settings(parent: Run, stored: Json, asked: Json) -> Json:
    for key in ("seed", "state", "save"):
        if asked.get(key, stored[key]) != stored[key]:
            raise BadInput(
                f"A fork starts from its parent's game, so it cannot take another {key}. Leave that out."
            )
    inherited = stored | {"state": None, "save": None, "notes": None}
    model: str = asked.get("model") or stored["model"]
    if model != stored["model"]:
        inherited["prices"] = None
    if model.partition("/")[0] != stored["model"].partition("/")[0]:  # a key must not follow to another host
        inherited |= Config().model_dump(mode="json", include=set(ENDPOINT_KEYS))
    kept = {key: value for key, value in inherited.items() if key not in asked}
    return with_secrets(kept, config_file_of(parent)) | asked | {"state": None, "save": None}


def _replay_to(replay: Replay, turn: int) -> None:
    if turn:
        replay.skip_to_checkpoint(before_turn=turn)
    for logged, _ in replay:
        if logged["type"] == "turn" and logged["turn"] == turn:
            return
        if turn == 0 and logged["type"] not in ("start", "notes"):
            return
    if turn:
        raise BadInput(
            f"{replay.run.folder} has only {replay.loop.state.turn} turns. Choose --turn up to that."
        )


def _origin(replay: Replay, turn: int, continues: bool) -> Origin:
    loop, parent = replay.loop, replay.run
    state: Json = (
        _continued(loop.state) if continues else {"handoff": _last_handoff(replay), "kit": loop.state.kit}
    )
    # Without a referee of its own, the parent cannot tell whether its save has been loaded yet.
    inheriting = parent.manifest["start"]["kind"] != "power-on"
    event: Json = {"type": "start", "turn": 0, "state": state, "idle_frames": 0, "inheriting": inheriting}
    if loop.referee:
        record = loop.referee.record
        event["inheriting"] = record.inheriting
        if record.latched:
            event["referee"] = {"inherited": record.latched, "facts": record.facts}
    return Origin(
        identity={"kind": "fork", "sha256": digest([parent.manifest["id"], turn])},
        event=event,
        console_state=loop.console.save_state(),
        inherited_notes=loop.state.notes,
        files={f"{FRAMES}/{frame}.png": encode_png(loop.frames.get(frame)) for frame in frames_named(event)},
        parent={
            "run": parent.name,
            "id": parent.manifest["id"],
            "turn": turn,
            "continues": continues,
            "read_memory": _knows_more_than_the_screen(parent),
        },
    )


def _knows_more_than_the_screen(run: Run) -> bool:
    """Whether it, or any run that it descends from, read the game's memory."""
    manifest = run.manifest
    inherited = manifest["parent"] and manifest["parent"]["read_memory"]
    return bool(manifest["protocol"]["yardstick"] or manifest["player"]["name"] == "solver" or inherited)


def _continued(state: State) -> Json:
    """The conversation, with the parent's current notes renumbered as version 0."""
    copy = asdict(state)
    for message in copy["messages"]:
        for part in message.get("content", ()):
            version, *span = part.pop("notes", [None])
            if version == state.notes_version:
                part["notes"] = [0, *span]
    return {key: copy[key] for key in ("messages", "conversation_turns", "handoff", "kit")}


def _last_handoff(replay: Replay) -> str:
    """A handoff written straight after the turn tells of nothing later, so it counts."""
    with contextlib.suppress(DamagedLog):
        for _, event in read_events(replay.run.log, replay.position, ("handoff", "turn")):
            if event["type"] == "handoff":
                return str(event["text"])
            break
    return replay.loop.state.handoff
