"""Goes on with a run from the last event that its log holds."""

import contextlib
from collections.abc import Callable, Mapping
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from harness.backends.hosted.params import player_params
from harness.config import Config, validate
from harness.errors import BadInput, HarnessError
from harness.runlog.conversation import frames_named
from harness.runlog.files import end_of
from harness.runlog.records import Event, ResumeEvent
from harness.runlog.run import Run
from harness.runlog.summary import Totals, awaits_reply
from harness.runlog.writer import LogWriter
from harness.session.freezing import versions
from harness.session.players import PlayerOverride, secrets_of, with_secrets, without_secrets
from harness.session.playing import Caller, Resumed, Session
from harness.session.replay import Mismatch, Replay, code_of, require_replayable

# What a config may change without making it another experiment. Not the caps, which a flag may have set.
CHANGEABLE = ("api_base", "api_key_env", "prices", "max_wait", "webhook", "gba_core")


def resume_run(
    run: Run,
    changes: Mapping[str, Any] | None = None,
    *,
    config: Config | None = None,
    config_file: Path | None = None,
    on_replay: Callable[[int], None] | None = None,
    player: PlayerOverride | None = None,
) -> Session:
    """`changes` are caps and `rom`. `config` gives secrets again, and may change what CHANGEABLE lists.

    `on_replay` hears the turn at each checkpoint that has to be rebuilt.
    """
    changes = dict(changes or {})
    require_replayable(run)
    writer = LogWriter(run.folder)
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(writer.close)
        stored = run.config()
        config_file = config_file or config_file_of(run)
        values = _reconfigured(stored, config, config_file) if config else with_secrets(stored, config_file)
        rom = changes.pop("rom", None)
        values = values | {"patch": moved_patch(run, changes.pop("patch", None)) or values["patch"]}
        # A run that began unscored stays so, though a later release can read its game.
        replay = Replay(run, values if run.manifest["game"] else values | {"game": "none"}, rom)
        loop = replay.loop
        on_failure.callback(loop.close)
        if rom and not run.manifest["rom"]["stored"]:
            changes["rom"] = rom
        config = validate(Config, values | changes)
        _require_same_code(run, replay)
        owes_work, lost_call = _catch_up(replay, on_replay)
        secrets, turns_before = secrets_of(config, config_file), run.manifest["player"]["turns_before"]
        caller = Caller(config, loop, secrets, turns_before, player.code if player else None)

        changed = {
            key: now for key, now in without_secrets(config, secrets).items() if now != stored.get(key)
        }
        event = ResumeEvent(
            type="resume", turn=loop.totals.turns, config=changed, versions=versions(loop.console.emulator)
        )
        warnings = []
        if edited := _edited_referee(run, replay):
            event["referee_sha256"] = edited["sha256"]
            warnings.append(
                f"The referee {edited['spec']} has been edited since this run began, so reports will keep "
                "the run apart. `score --game` rescores."
            )
        if (endpoint := _last_endpoint(run)) != caller.endpoint:
            event["endpoint"] = caller.endpoint
            warnings.append(f"This run was talking to {endpoint}, and will now talk to {caller.endpoint}.")
        if lost_call and not run.player.is_free:
            event["maybe_billed"] = True
        _count_unanswered(loop.totals, [*run.events("wait", "resume", "stop"), event])

        def open_log() -> LogWriter:
            writer.reopen(end_of(run.log, replay.position))
            writer.append(event)
            return writer

        resumed = Resumed(run, writer, replay.checkpoints, replay.continued, owes_work)
        session = Session(run.folder, config, run.manifest, loop, caller, open_log, warnings, resumed)
        on_failure.pop_all()
    return session


def _last_endpoint(run: Run) -> str | None:
    changes = [event["endpoint"] for event in run.events("resume") if "endpoint" in event]
    return changes[-1] if changes else run.manifest["endpoint"]


def _count_unanswered(totals: Totals, events: list[Event]) -> None:
    """From the log, since a replay passes over these events."""
    totals.unanswered_calls, totals.estimated_calls, totals.estimated_usd = 0, 0, 0.0
    for event in events:
        totals.add(event)


def _edited_referee(run: Run, replay: Replay) -> Mapping[str, str | None] | None:
    game = run.manifest["game"]
    then, now = game and game.get("source"), replay.game and replay.game.source
    return now if then and now and then["sha256"] != now["sha256"] else None


def moved_patch(run: Run, patch: str | Path | None) -> str | None:
    if patch and "patch" not in run.manifest["rom"]:
        raise BadInput(
            "This run was played with no patch, and a patch would make it another game. Leave it out."
        )
    return str(patch) if patch else None


def config_file_of(run: Run) -> Path | None:
    return Path(run.manifest["config_file"]) if run.manifest["config_file"] else None


def _reconfigured(stored: dict[str, Any], config: Config, config_file: Path | None) -> dict[str, Any]:
    values, shown = config.model_dump(mode="json"), without_secrets(config, secrets_of(config, config_file))
    both_scripts = all(model.startswith("script:") for model in (stored["model"], config.model))
    then, now = Path(stored["model"]), Path(config.model)
    moved_file = then.is_absolute() and now.is_absolute() and then.name == now.name  # a plug-in's
    same = {
        "model": both_scripts or moved_file or shown["model"] == stored["model"],
        "params": player_params(config.model, shown["params"])
        == player_params(config.model, stored["params"]),
    }
    if differs := next((key for key in same if not same[key]), None):
        raise BadInput(
            f"That config has other {differs} than this run. `vharness fork` goes on with a change."
        )
    # Another endpoint has other prices, even if the config leaves them to litellm.
    always = ("api_base", "webhook", *["prices"] * (shown["api_base"] != stored["api_base"]))
    given = [key for key in CHANGEABLE if key in config.model_fields_set or key in always]
    return stored | {key: values[key] for key in ("model", "params", *given)}


def _require_same_code(run: Run, replay: Replay) -> None:
    then, now = run.manifest["versions"]["emulator"], replay.loop.console.emulator
    if then != now:
        raise BadInput(f"This run was played on {then}, and this is {now}. Resume it with {code_of(run)}.")
    if changed := replay.changed_code():
        raise BadInput(f"{changed}.")


def _catch_up(replay: Replay, on_replay: Callable[[int], None] | None) -> tuple[bool, bool]:
    """Replays from the last good checkpoint, rebuilding later ones and any frame that has gone missing.

    Returns whether a logged reply has yet to be acted on, and whether a kill cut a call off.
    """
    replay.skip_to_checkpoint(before_turn=_first_turn_without_its_frame(replay))
    replay.loop.frames.writable = True
    owes_work = call_is_due = stopped = False
    try:
        for event, replayed in replay:
            owes_work = event["type"] in ("reply", "result", "notes") if replayed else owes_work
            call_is_due, stopped = awaits_reply(event, call_is_due), event["type"] == "stop"
            if event["type"] == "handoff":
                replay.checkpoints.save(event["turn"], replay.position, replay.loop.checkpoint())
                if on_replay:
                    on_replay(event["turn"])
    except Mismatch as mismatch:
        sound = max(mismatch.turn - 1, 0)
        mend = f"Restore the log, or keep what came before with `vharness fork --turn {sound}`."
        raise HarnessError(f"{mismatch} {mend}") from None
    replay.loop.take_referee_faults()  # those of the turns already played are in the log
    return owes_work, call_is_due and not stopped


def _first_turn_without_its_frame(replay: Replay) -> int | None:
    run, has = replay.run, cache(replay.loop.frames.has)
    # Every later screen is the end of a turn, unless a yardstick draws its own pictures.
    events = chain(islice(run.events("prompt"), None if run.player.yardstick else 1), run.events("turn"))
    return min((event["turn"] for event in events if not all(map(has, frames_named(event)))), default=None)
