"""Goes on with a run from the last event that its log holds."""

import contextlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from harness.config import Config, validate
from harness.errors import BadInput, HarnessError
from harness.freezing.provenance import versions
from harness.runlog.run import Run
from harness.runlog.writer import LogWriter
from harness.session.live import Session
from harness.session.replay import Mismatch, Replay, code_of
from harness.session.stored_config import secrets_of, with_secrets, without_secrets

# What a config may change without making it another experiment. Not the caps, which a flag may have set.
CHANGEABLE = ("api_base", "api_key_env", "prices", "max_wait", "webhook", "gba_core")


def resume_run(
    run: Run,
    changes: Mapping[str, Any] | None = None,
    *,
    config: Config | None = None,
    config_file: Path | None = None,
    on_replay: Callable[[int], None] | None = None,
) -> Session:
    """`changes` are caps and `rom`. `config` gives secrets again, and may change what CHANGEABLE lists.

    `on_replay` hears the turn at each checkpoint that has to be rebuilt.
    """
    changes = dict(changes or {})
    writer = LogWriter(run.folder)
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(writer.close)
        stored = run.config()
        config_file = config_file or config_file_of(run)
        values = _reconfigured(stored, config, config_file) if config else with_secrets(stored, config_file)
        rom = changes.pop("rom", None)
        replay = Replay(run, values, rom)
        on_failure.callback(replay.loop.close)
        if rom and not run.manifest["rom"]["stored"]:
            changes["rom"] = rom
        config = validate(Config, values | changes)
        _require_same_code(run, replay)
        last_step, stopped = _catch_up(replay, on_replay)

        goal = config.goal or (run.manifest["game"] or {}).get("goal")
        secrets = secrets_of(config, config_file)
        turns_before = run.manifest["player"]["turns_before"]
        session = Session(run.folder, config, replay.loop, secrets, turns_before=turns_before, goal=goal)
        on_failure.pop_all()

    session.manifest, session.writer, session.checkpoints = run.manifest, writer, replay.checkpoints
    session.stream, replay.go_on_with = replay.stream, session.answer
    session.reached_goal = bool(replay.loop.referee and goal in replay.loop.referee.record.earned)
    now_stored = without_secrets(config, secrets)
    event = {
        "type": "resume",
        "turn": replay.loop.state.turn,
        "config": {key: value for key, value in now_stored.items() if value != stored.get(key)},
        "versions": versions(replay.loop.console.emulator),
    }
    resumes = (earlier for earlier in run.events("resume") if "endpoint" in earlier)
    *_, endpoint = (earlier["endpoint"] for earlier in (run.manifest, *resumes))
    if session.endpoint != endpoint:
        event["endpoint"] = session.endpoint
        session.warnings.append(
            f"This run was talking to {endpoint}, and will now talk to {session.endpoint}."
        )
    session.owes_work = last_step in ("reply", "result", "notes")
    if last_step == "prompt" and not stopped and session.player_kind != "scripted":
        event["maybe_billed"] = True  # killed with a call in flight

    def open_log() -> LogWriter:
        writer.reopen(replay.position)
        writer.append(event)
        return writer

    session.open_log = open_log
    return session


def config_file_of(run: Run) -> Path | None:
    return Path(run.manifest["config_file"]) if run.manifest["config_file"] else None


def _reconfigured(stored: dict[str, Any], config: Config, config_file: Path | None) -> dict[str, Any]:
    values, shown = config.model_dump(mode="json"), without_secrets(config, secrets_of(config, config_file))
    both_scripts = all(model.startswith("script:") for model in (stored["model"], config.model))
    for key in ("params",) if both_scripts else ("model", "params"):
        if shown[key] != stored[key]:
            raise BadInput(
                f"That config has other {key} than this run. `vharness fork` goes on with a change."
            )
    given = [key for key in CHANGEABLE if key in config.model_fields_set or key in ("api_base", "webhook")]
    return stored | {key: values[key] for key in ("model", "params", *given)}


def _require_same_code(run: Run, replay: Replay) -> None:
    then, now = run.manifest["versions"]["emulator"], replay.loop.console.emulator
    if then != now:
        raise BadInput(f"This run was played on {then}, and this is {now}. Resume it with {code_of(run)}.")
    if changed := replay.changed_code():
        raise BadInput(f"{changed}.")


def _catch_up(replay: Replay, on_replay: Callable[[int], None] | None) -> tuple[str, bool]:
    """Replays from the last good checkpoint, rebuilding later ones.

    Returns the type of the loop's last event, and whether the log ends with a stop.
    """
    replay.skip_to_checkpoint()
    replay.loop.frames.writable = True  # a frame that has gone missing comes back
    last_step, stopped = "", False
    try:
        for event, replayed in replay:
            last_step, stopped = event["type"] if replayed else last_step, event["type"] == "stop"
            if event["type"] == "handoff":
                replay.checkpoints.save(event["turn"], replay.position, replay.loop.checkpoint())
                if on_replay:
                    on_replay(event["turn"])
    except Mismatch as mismatch:
        sound = max(mismatch.turn - 1, 0)
        mend = f"Restore the log, or keep what came before with `vharness fork --turn {sound}`."
        raise HarnessError(f"{mismatch} {mend}") from None
    return last_step, stopped
