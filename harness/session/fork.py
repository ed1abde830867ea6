"""Starts a new, self-contained run from the moment after a turn of another."""

import contextlib
from collections.abc import Mapping
from dataclasses import asdict
from itertools import takewhile
from pathlib import Path
from typing import Any

from harness.config import Config, validate, with_model
from harness.errors import BadInput
from harness.loop import Rules, State, first_tokens
from harness.protocols import Protocol, load_protocol
from harness.runlog.conversation import digest, frames_named
from harness.runlog.files import FRAMES, DamagedLog
from harness.runlog.frames import encode_png
from harness.runlog.records import Json, StartEvent
from harness.runlog.run import Run
from harness.session.origin import Origin
from harness.session.players import PlayerOverride, with_secrets
from harness.session.playing import Session
from harness.session.replay import Replay, require_replayable
from harness.session.resume import config_file_of, moved_patch
from harness.session.start import Labeller, begin_session

ENDPOINT_KEYS = ("api_base", "api_key_env", "params")


def fork_run(
    parent: Run,
    turn: int,
    changes: Mapping[str, Any] | None = None,
    *,
    config: Config | None = None,
    config_file: Path | None = None,
    out: Path | None = None,
    fresh: bool = False,
    notes: str | None = None,
    handoff: str | None = None,
    player: PlayerOverride | None = None,
    labels: Labeller | None = None,
    protocol: Protocol | None = None,
) -> Session:
    """The parent's settings, then the keys that `config` sets, then `changes`.

    `fresh` opens a new conversation, as a `handoff` does. `notes` and `handoff` replace the parent's.
    """
    require_replayable(parent)
    asked = config.model_dump(mode="json", exclude_unset=True) if config else {}
    if "model" in asked:  # a model's config stands whole, with nothing left over from the parent's
        asked = Config().model_dump(mode="json", include={*ENDPOINT_KEYS, "prices"}) | asked
    changes = changes or {}
    if "model" in asked and changes.get("model"):
        asked = {"prices": None} | with_model(asked, changes["model"], changes.get("api_base"))
    asked |= changes
    stored = readable_config(parent)
    rom = asked.pop("rom", None)
    asked["patch"] = moved_patch(parent, asked.get("patch")) or stored["patch"]
    values = _settings(parent, stored, asked)
    replay = Replay(parent, values, rom)
    with contextlib.closing(replay.loop) as loop:
        _replay_to(replay, turn)
        if rom and not parent.manifest["rom"]["stored"]:
            values["rom"] = rom
        protocol = protocol or (load_protocol(asked["protocol"]) if asked.get("protocol") else loop.protocol)
        same_model = values["model"] == stored["model"]
        same_protocol = protocol.fingerprint == loop.protocol.fingerprint
        origin = _origin(replay, turn, same_model and same_protocol and not fresh and handoff is None)
    origin.given_notes = notes
    opens_afresh = "messages" not in origin.event["state"]
    if opens_afresh and handoff is None and protocol.rules.handoff_limit and _was_cut(parent, turn):
        origin.event["state"]["handoff_cut"] = True
    if same_model:
        origin.turns_before = parent.manifest["player"]["turns_before"] + turn
    if protocol.yardstick != loop.protocol.yardstick:
        origin.event["state"].pop("kit", None)
    warnings = _fit_handoff(origin, protocol.rules, handoff)
    if (values["notes"] or notes is not None) and handoff is None:
        warnings += _where_old_notes_remain(origin)
    return begin_session(
        validate(Config, values),
        protocol,
        loop.cartridge,
        origin,
        out=out,
        config_file=config_file or config_file_of(parent),
        player=player,
        labels=labels,
        warnings=warnings,
    )


def memory_at(run: Run, turn: int) -> tuple[str, str]:
    """The notebook and the handoff that a new conversation would open with after this turn.

    What was written in a clearing straight after the turn tells of nothing later, so it counts.
    """
    notes = handoff = ""
    with contextlib.suppress(DamagedLog):  # the turns before the damage can still be forked
        for event in run.events("start", "prompt", "notes", "handoff"):
            if event["turn"] > turn:
                break
            match event["type"]:
                case "start":
                    handoff = event["state"].get("handoff", "")
                case "notes":
                    notes = event["text"]
                case "handoff":
                    handoff = event["text"]
    return notes, handoff


def _was_cut(run: Run, turn: int) -> bool:
    """Whether the handoff that `memory_at` gives was."""
    cut = False
    with contextlib.suppress(DamagedLog):
        for event in takewhile(lambda event: event["turn"] <= turn, run.events("handoff")):
            cut = cut if event.get("carried_over") else "cut_from" in event
    return cut


def _fit_handoff(origin: Origin, rules: Rules, given: str | None) -> list[str]:
    """Sets the opening handoff: the one given, or as much of the parent's as the protocol allows."""
    state = origin.event["state"]
    if given is not None:
        state["handoff"] = given.rstrip()
        return []
    whole = state["handoff"]
    state["handoff"] = first_tokens(whole, rules.handoff_limit) if rules.handoff_written else ""
    if state["handoff"] == whole:
        return []
    if not rules.handoff_written:
        return ["This protocol has no handoff, so the parent's is left out."]
    state["handoff_cut"] = True
    return [f"The parent's handoff is cut to this protocol's {rules.handoff_limit:,} tokens."]


def _where_old_notes_remain(origin: Origin) -> list[str]:
    state, lead = origin.event["state"], "Only the notebook is replaced. Its old lines"
    if state.get("messages"):
        return [
            f"{lead} still stand in the conversation's history, and may in the handoff. "
            "Add --fresh to open a new conversation, and --handoff FILE to replace the handoff too."
        ]
    return (
        [f"{lead} may still stand in the handoff. --handoff FILE replaces that."] if state["handoff"] else []
    )


def readable_config(parent: Run) -> Json:
    try:
        return parent.config()
    except DamagedLog:  # the turns before the damage can still be forked
        return parent.first_config()


def _settings(parent: Run, stored: Json, asked: Json) -> Json:
    for key in ("seed", "state", "save", "load", "clock"):
        if asked.get(key, stored[key]) != stored[key]:
            raise BadInput(
                f"A fork starts from its parent's game, so it cannot take another {key}. Leave that out."
            )
    inherited = stored | {"state": None, "save": None, "notes": None}
    model: str = asked.get("model") or stored["model"]
    inherited["prices"] = with_model(stored, model, asked.get("api_base")).get("prices")
    if model.partition("/")[0] != stored["model"].partition("/")[0]:  # a key must not follow to another host
        inherited |= Config().model_dump(mode="json", include={*ENDPOINT_KEYS, "prices"})
    kept = {key: value for key, value in inherited.items() if key not in asked}
    return with_secrets(kept, config_file_of(parent)) | asked | {"state": None, "save": None}


def _replay_to(replay: Replay, turn: int) -> None:
    if turn:
        replay.skip_to_checkpoint(before_turn=turn)
    for logged, _ in replay:
        if logged["type"] == "turn" and logged["turn"] == turn:
            return
        if turn == 0 and logged["type"] != "start" and "source" not in logged:
            return
    if turn:
        raise BadInput(
            f"{replay.run.folder} has only {replay.loop.state.turn} turns. Choose --turn up to that."
        )


def _origin(replay: Replay, turn: int, continues: bool) -> Origin:
    loop, parent = replay.loop, replay.run
    notes, handoff = (loop.state.notes, "") if continues else memory_at(parent, turn)
    state: Json = _continued(loop.state) if continues else {"handoff": handoff, "kit": loop.state.kit}
    # Without a referee of its own, the parent cannot tell whether its save has been loaded yet.
    inheriting = parent.manifest["start"]["kind"] != "power-on"
    event = StartEvent(type="start", turn=0, state=state, idle_frames=0, inheriting=inheriting)
    if loop.referee:
        record = loop.referee.record
        event["inheriting"] = record.inheriting
        if record.latched:
            event["referee"] = {"inherited": record.latched, "facts": record.facts}
    return Origin(
        identity={"kind": "fork", "sha256": digest([parent.manifest["id"], turn])},
        event=event,
        console_state=loop.console.save_state(),
        inherited_notes=notes,
        rom=parent.manifest["rom"],
        files={f"{FRAMES}/{frame}.png": encode_png(loop.frames.get(frame)) for frame in frames_named(event)},
        parent={
            "run": parent.name,
            "id": parent.manifest["id"],
            "turn": turn,
            "continues": continues,
            "read_memory": parent.player.knows_more_than_the_screen,
        },
    )


def _continued(state: State) -> Json:
    """The conversation, with the parent's current notes renumbered as version 0."""
    copy = asdict(state)
    for message in copy["messages"]:
        for part in message.get("content", ()):
            version, *span = part.pop("notes", [None])
            if version == state.notes_version:
                part["notes"] = [0, *span]
    kept = ["messages", "conversation_turns", "handoff", "kit", *["handoff_cut"] * state.handoff_cut]
    return {key: copy[key] for key in kept}
