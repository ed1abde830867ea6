"""Goes on with a run from the last event that its log holds."""

import contextlib
from collections.abc import Callable, Mapping
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from harness.backends.identity import player_identity
from harness.config import Config, layered, validate
from harness.errors import BadInput, HarnessError
from harness.runlog.conversation import frames_named
from harness.runlog.files import end_of
from harness.runlog.records import Json, ResumeEvent
from harness.runlog.run import Run
from harness.runlog.summary import awaits_reply
from harness.runlog.writer import LogWriter
from harness.secrets import HIDDEN
from harness.session.approval import needs_to_play, require
from harness.session.cartridges import rom_and_patch
from harness.session.forecast import with_default_cap
from harness.session.freezing import versions
from harness.session.game_loop import GameLoop
from harness.session.players import PlayerCode
from harness.session.playing import Caller, Session
from harness.session.replay import Mismatch, Replay, code_of, protocol_of, require_replayable
from harness.session.stored_config import (
    config_file_of,
    cost_cap_source,
    filled_in,
    secrets_of,
    with_secrets,
    without_secrets,
)

# What a config may change without making the run another experiment, besides transport `params`. Its caps
# are not among them, since a flag may have set those, but a lower `max_cost` holds.
CHANGEABLE = ("api_base", "api_key_env", "prices", "max_wait", "webhook", "gba_core")


def resume_run(
    run: Run,
    changes: Mapping[str, Any] | None = None,
    *,
    config: Config | None = None,
    config_file: Path | None = None,
    on_replay: Callable[[int], None] = lambda turn: None,
    code: PlayerCode | None = None,
    in_suite: bool = False,
) -> Session:
    """Lock a run, replay it to its end, and return a session that is ready to go on with it.

    `config` gives again what was not stored, and `changes` override it. `on_replay` is told the turn of each
    checkpoint that has to be rebuilt. A run `in_suite` gets no default cap on cost.
    """
    require_replayable(run)
    stored, asked, config_file = run.config(), dict(changes or {}), config_file or config_file_of(run)
    # The first release stored no source, and had no default.
    source = cost_cap_source(run) or ("default" if stored["max_cost"] is None else "chosen")
    own = stored | {"max_cost": None} if source == "default" else stored
    offered = config.max_cost if config else None
    if offered is not None and (own["max_cost"] is None or offered < own["max_cost"]):
        asked.setdefault("max_cost", offered)
    source = "chosen" if "max_cost" in asked else source
    kept = _reconfigured(own, config) if config else own
    settings = with_secrets(layered(kept, asked, rom_and_patch(run, stored, asked)), config_file)
    config = validate(Config, settings)
    _require_same_player(stored, config.model_dump(mode="json"))
    require(needs_to_play(config, config_file, protocol_of(run)))

    writer = LogWriter(run.folder)
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(writer.close)
        # A run that began unscored stays so, even if this release can read its game.
        unscored = {} if run.manifest["game"] else {"game": "none"}
        replay = Replay(run, settings | unscored, asked.get("rom"))
        on_failure.callback(replay.loop.close)
        _require_same_code(replay)
        lost_call = _catch_up(replay, on_replay)
        secrets, turns_before = secrets_of(config, config_file), run.manifest["player"]["turns_before"]
        caller = Caller(config, replay.loop, secrets, turns_before, code, run.events("reply"))
        if default_cap := source == "default" and not in_suite:
            caller.config = _with_default_cap(config, stored, replay.loop)
        event, warnings = _resume_event(run, caller, lost_call)
        if not in_suite and source != cost_cap_source(run):
            event["cost_cap"] = source
        session = _ResumedSession(replay, writer, caller, event, default_cap)
        session.warnings += warnings
        on_failure.pop_all()
    return session


class _ResumedSession(Session):
    """A session that goes on from a finished replay, and appends to a log whose lock it already holds."""

    def __init__(
        self, replay: Replay, writer: LogWriter, caller: Caller, event: ResumeEvent, default_cap: bool
    ) -> None:
        run, totals = replay.run, replay.loop.totals
        super().__init__(run.folder, run.manifest, caller, [event], {}, default_cap)
        self._writer, self._checkpoints, self._mid_turn = writer, replay.checkpoints, replay.mid_turn
        self._end = end_of(run.log, replay.position)
        self._cleanup.callback(writer.close)
        # A replay passes over unanswered calls, so they are counted afresh from the log.
        totals.unanswered_calls, totals.estimated_calls, totals.estimated_usd = 0, 0, 0.0
        for earlier in [*run.events("wait", "resume", "stop"), event]:
            totals.add(earlier)
        referee = replay.loop.referee
        # A goal that became true during the boot frames is earned only when turn 1 logs it.
        self.limits.reached_goal = bool(referee and totals.turns and self.goal in referee.record.earned)
        for earlier in run.events() if self.config.max_stall else ():
            self.limits.add(earlier)
        self.warnings += filter(None, [self.limits.cap_reported_costs()])
        self._diagnosis.catch_up(run.events("reply"))

    def _open_log(self) -> None:
        self._writer.reopen(self._end, self._opening)


def _reconfigured(stored: Json, config: Config) -> Json:
    """Return the stored settings with the config's player, and with whatever else it may change."""
    values = config.model_dump(mode="json")
    # Another endpoint has other prices, even if the config leaves them to litellm.
    moved = filled_in(stored["api_base"], config.api_base) != config.api_base
    exported_key = stored["api_key_env"] == HIDDEN
    always = ("api_base", "webhook", *["prices"] * moved, *["api_key_env"] * exported_key)
    given = [key for key in CHANGEABLE if key in config.model_fields_set or key in always]
    return stored | {key: values[key] for key in ("model", "params", *given)}


def _require_same_player(stored: Json, settings: Json) -> None:
    """Raise BadInput if the settings are another player's. A script or a plug-in may have moved."""
    before, then, now = filled_in(stored, settings), Path(stored["model"]), Path(settings["model"])
    both_scripts = all(one["model"].startswith("script:") for one in (stored, settings))
    if both_scripts or (then.is_absolute() and now.is_absolute() and then.name == now.name):
        before["model"] = settings["model"]
    identity = player_identity(before)
    for key, value in player_identity(settings).items():
        if value != identity[key]:
            raise BadInput(f"That config has other {key} than this run. To change that, use `vharness fork`.")


def _with_default_cap(config: Config, stored: Json, loop: GameLoop) -> Config:
    """Return the config with the run's default cap, which is worked out again only for a new `max_turns`."""
    if stored["max_cost"] is None or stored["max_turns"] != config.max_turns:
        return with_default_cap(config, loop)
    return config.model_copy(update={"max_cost": stored["max_cost"]})


def _require_same_code(replay: Replay) -> None:
    """Raise BadInput if the emulator or the loop is not the one that played the run."""
    run = replay.run
    then, now = run.manifest["versions"]["emulator"], replay.loop.console.emulator
    if then != now:
        raise BadInput(f"This run was played on {then}, and this is {now}. Resume it with {code_of(run)}.")
    if changed := replay.changed_code():
        raise BadInput(f"{changed}.")


def _catch_up(replay: Replay, on_replay: Callable[[int], None]) -> bool:
    """Replay from the last good checkpoint, rebuilding later ones and any frame that has gone missing.

    Return True if a kill cut a call off.
    """
    replay.skip_to_checkpoint(before_turn=_first_turn_without_its_frame(replay))
    replay.loop.frames.writable = True
    call_is_due = stopped = False
    try:
        for event, _ in replay:
            call_is_due, stopped = awaits_reply(event, call_is_due), event["type"] == "stop"
            if event["type"] == "handoff":
                replay.checkpoints.save(event["turn"], replay.position, replay.loop.checkpoint())
                on_replay(event["turn"])
    except Mismatch as mismatch:
        sound = max(mismatch.turn - 1, 0)
        fix = f"Restore the log, or keep what came before with `vharness fork --turn {sound}`."
        raise HarnessError(f"{mismatch} {fix}") from None
    replay.loop.take_referee_faults()  # the log already has those of the turns that were played
    return call_is_due and not stopped


def _first_turn_without_its_frame(replay: Replay) -> int | None:
    run, has = replay.run, cache(replay.loop.frames.has)
    # Every later prompt shows the frame that ended a turn, unless a yardstick draws its own pictures.
    events = chain(islice(run.events("prompt"), None if run.player.yardstick else 1), run.events("turn"))
    return min((event["turn"] for event in events if not all(map(has, frames_named(event)))), default=None)


def _resume_event(run: Run, caller: Caller, lost_call: bool) -> tuple[ResumeEvent, list[str]]:
    """Return the event that records what has changed since the run stopped, and warnings about that."""
    loop, game, warnings = caller.loop, run.manifest["game"], []
    stored, shown = run.config(), without_secrets(caller.config, caller.secrets)
    # A value that the first release stored whole stays as it is, so that the run needs no config to go on.
    live = caller.config.model_dump(mode="json")
    changed = {key: value for key, value in shown.items() if stored.get(key) not in (value, live[key])}
    installed = versions(loop.console.emulator)
    event = ResumeEvent(type="resume", turn=loop.totals.turns, config=changed, versions=installed)
    then, now = game and game.get("source"), loop.game and loop.game.source
    if then and now and then["sha256"] != now["sha256"]:
        event["referee_sha256"] = now["sha256"]
        warnings.append(
            f"The referee {now['spec']} has been edited since this run began, so reports will keep "
            "the run apart. `score --game` rescores."
        )
    endpoint = run.manifest["endpoint"]
    for earlier in run.events("resume"):
        endpoint = earlier.get("endpoint", endpoint)
    if endpoint != caller.endpoint:
        event["endpoint"] = caller.endpoint
        warnings.append(f"This run was talking to {endpoint}, and will now talk to {caller.endpoint}.")
    if lost_call and not run.player.is_free:
        event["maybe_billed"] = True
    return event, warnings
