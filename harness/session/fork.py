"""Starts a new, self-contained run from the moment after a turn of another."""

import contextlib
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

from rapidfuzz.fuzz import partial_ratio
from rapidfuzz.utils import default_process

from harness.config import Config, layered, validate
from harness.errors import BadInput
from harness.loop import Rules
from harness.protocols import Protocol, load_protocol
from harness.runlog.files import DamagedLog
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.session.approval import needs_to_replay
from harness.session.cartridges import rom_and_patch
from harness.session.origin import Origin
from harness.session.players import PlayerCode
from harness.session.playing import Session
from harness.session.replay import protocol_of, require_replayable
from harness.session.start import approve_run, new_run
from harness.session.stored_config import config_file_of, inherited_config, with_secrets
from harness.tokens import tokenizer_for
from harness.userfiles import read_text

SAME_LINE_SCORE = 85  # out of 100
# The settings that belong to one provider's model, at their defaults.
NO_ENDPOINT = Config().model_dump(mode="json", include={"api_base", "api_key_env", "params", "prices"})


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
    protocol: Protocol | None = None,
    code: PlayerCode | None = None,
    in_suite: bool = False,
) -> Session:
    """Return a session that is ready to play on from just after `turn` of `parent`.

    Its settings are the parent's, then the keys that `config` sets, then `changes`. `notes` and `handoff`
    replace the parent's. Either of them, `fresh`, or another model or protocol opens a new conversation.
    """
    require_replayable(parent)
    stored, parents_protocol = inherited_config(parent), protocol_of(parent)
    given = config.model_dump(mode="json", exclude_unset=True) if config else {}
    settings, asked = _settings(parent, stored, given, changes or {}), {**given, **(changes or {})}
    protocol = protocol or (load_protocol(asked["protocol"]) if asked.get("protocol") else parents_protocol)
    if settings["max_cost"] is None and "max_cost" not in asked:
        del settings["max_cost"]  # a cap is lifted for one run at a time
    config, config_file = validate(Config, settings), config_file or config_file_of(parent)
    approve_run(config, config_file, protocol, in_suite, needs_to_replay(settings, parents_protocol))
    same_model = settings["model"] == stored["model"]
    same_protocol = protocol.fingerprint == parents_protocol.fingerprint
    new_notes = config.notes is not None or notes is not None
    continues = same_model and same_protocol and not (fresh or new_notes or handoff is not None)

    origin = Origin.from_run(parent, turn, settings, asked.get("rom"), continues)
    origin.given_notes = notes
    if same_model:
        origin.turns_before = parent.manifest["player"]["turns_before"] + turn
    if protocol.yardstick != parents_protocol.yardstick:
        del origin.state["kit"]
    if handoff is not None:
        origin.handoff = handoff.rstrip()
    else:
        if not continues and protocol.rules.handoff_limit and _handoff_was_cut(parent, turn):
            origin.state["handoff_cut"] = True
        _fit_handoff(origin, protocol.rules)
        if new_notes and origin.handoff:
            replacement = notes if notes is not None else read_text(Path(settings["notes"]), "notes file")
            origin.warnings.append(_old_notes_in(origin.handoff, origin.notes, replacement))
    return new_run(
        config, origin, protocol=protocol, out=out, config_file=config_file, code=code, in_suite=in_suite
    )


def _settings(parent: Run, stored: Json, given: Json, changes: Mapping[str, Any]) -> Json:
    """Layer a config's keys and the flags over the parent's settings, and find its secrets again."""
    asked = {**given, **changes}
    for key in ("seed", "state", "save", "load", "clock"):
        if asked.get(key, stored[key]) != stored[key]:
            raise BadInput(
                f"A fork starts from its parent's game, so it cannot take another {key}. Leave that out."
            )
    # A config that names a model stands whole, and a key must never follow to another provider.
    same_provider = (asked.get("model") or stored["model"]).split("/")[0] == stored["model"].split("/")[0]
    reset = {} if same_provider and "model" not in given else NO_ENDPOINT
    start = {"state": None, "save": None, **rom_and_patch(parent, stored, asked)}
    settings = layered(stored | {"notes": None}, reset, given, changes, start)
    inherited = {key: value for key, value in settings.items() if key not in asked}
    return settings | with_secrets(inherited, config_file_of(parent))


def _handoff_was_cut(run: Run, turn: int) -> bool:
    """Return True if the handoff in force after `turn` was cut to fit its limit."""
    cut = False
    with contextlib.suppress(DamagedLog):
        for event in takewhile(lambda event: event["turn"] <= turn, run.events("handoff")):
            cut = cut if event.get("carried_over") else "cut_from" in event
    return cut


def _fit_handoff(origin: Origin, rules: Rules) -> None:
    """Keep as much of the parent's handoff as the protocol allows, and warn if that is not all."""
    if not (whole := origin.handoff):
        return
    origin.handoff = tokenizer_for(rules).cut(whole, rules.handoff_limit) if rules.handoff_written else ""
    if not rules.handoff_written:
        origin.warnings.append("This protocol has no handoff, so the parent's is left out.")
    elif origin.handoff != whole:
        origin.state["handoff_cut"] = True
        origin.warnings.append(f"The parent's handoff is cut to fit {rules.handoff_limit:,} tokens.")


def _old_notes_in(handoff: str, old_notes: str, new_notes: str) -> str:
    """Return a warning that quotes each line of the handoff which repeats a line dropped from the notes."""
    old, new, lines = (list(map(str.strip, text.splitlines())) for text in (old_notes, new_notes, handoff))
    dropped = set(old) - set(new)

    def repeats(line: str) -> bool:
        short = (one for one in dropped if len(one) <= 2 * len(line))
        return any(partial_ratio(one, line, processor=default_process) >= SAME_LINE_SCORE for one in short)

    fix = "--handoff FILE replaces it."
    if held := "".join(f"\n  | {line}" for line in lines if repeats(line)):
        return f"The handoff still holds these lines, which your notes drop. {fix}{held}"
    return f"The handoff is kept, and may say in other words what your notes drop. {fix}"
