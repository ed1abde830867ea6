"""Starts, resumes, forks, verifies and checks runs. Keyword arguments are config keys."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from numbers import Integral
from pathlib import Path
from typing import Any

from harness.api.monitor import Listener, Monitor
from harness.api.reading import Run, RunName, open_run
from harness.config import Config, anchored, find_config, load_config
from harness.errors import BadInput, suggest
from harness.runlog.records import Event, Json
from harness.session.fork import fork_run, readable_config
from harness.session.notices import loading_notices
from harness.session.players import HUMAN, IN_PYTHON, PlayerOverride
from harness.session.playing import Session
from harness.session.replay import require_replayable
from harness.session.resume import resume_run
from harness.session.start import new_run
from harness.session.verify import Verified, verify_run
from harness.userfiles import read_text

File = str | os.PathLike[str]
RESUME_KEYS = ("max_turns", "max_cost", "max_stall", "rom", "patch")


def run(
    config: File | None = None,
    *,
    out: File | None = None,
    official: bool = False,
    watch: bool = False,
    on_event: Listener | None = None,
    monitor: Monitor | None = None,
    **keys: Any,
) -> Run:
    """Plays a new run until it stops. `model` may also be a function of (screen, notes)."""
    monitor, code = monitor or Monitor(), _take_code(keys)
    file = _config_file(config)
    settings = load_config(file, _changes(keys))
    with _player(settings.model, code, monitor) as player:
        session = new_run(settings, out=_path(out), config_file=file, official=official, player=player)
        return _play(session, monitor, on_event, watch)


def resume(
    run: RunName,
    config: File | None = None,
    *,
    watch: bool = False,
    on_event: Listener | None = None,
    monitor: Monitor | None = None,
    **keys: Any,
) -> Run:
    """Goes on with a run. Caps are totals, and "none" removes one. A player function is given again."""
    monitor, code, opened = monitor or Monitor(), _take_code(keys), open_run(run)
    require_replayable(opened)
    file, changes, stored = _config_file(config), _changes(keys), opened.config()
    if changes.pop("model", stored["model"]) != stored["model"]:
        raise BadInput(f"This run's player is {stored['model']}. Fork it to go on with another.")
    if unknown := next((key for key in changes if key not in RESUME_KEYS), None):
        raise BadInput(f"A resume cannot change {unknown}; a fork can. {suggest(unknown, RESUME_KEYS)}")
    settings = load_config(file, {}) if file else None
    given = settings.model_dump(include={"model", "gba_core"}, exclude_unset=True) if settings else {}
    for notice in loading_notices(stored | given):
        monitor.tell(notice)
    with _player(stored["model"], code, monitor) as player:
        session = resume_run(
            opened,
            changes,
            config=settings,
            config_file=file,
            on_replay=lambda turn: monitor.tell(f"Rebuilt the checkpoint at turn {turn}."),
            player=player,
        )
        return _play(session, monitor, on_event, watch, f"Going on after turn {session.loop.totals.turns}.")


def fork(
    run: RunName,
    turn: int,
    config: File | None = None,
    *,
    out: File | None = None,
    fresh: bool = False,
    handoff: File | None = None,
    watch: bool = False,
    on_event: Listener | None = None,
    monitor: Monitor | None = None,
    **keys: Any,
) -> Run:
    """Plays a new run from just after a turn of another. `handoff` and `notes` name files."""
    if not isinstance(turn, Integral) or turn < 0:
        raise BadInput("A fork's turn is a whole number, from 0.")
    monitor, code, parent = monitor or Monitor(), _take_code(keys), open_run(run)
    require_replayable(parent)
    file, changes = _config_file(config), _changes(keys)
    settings = load_config(file, {}, use_environment=False) if file else None
    values = readable_config(parent) | (settings.model_dump(exclude_unset=True) if settings else {}) | changes
    opening = None if handoff is None else read_text(Path(handoff).expanduser(), "handoff file")
    for notice in loading_notices(values):
        monitor.tell(notice)
    with _player(values["model"], code, monitor) as player:
        session = fork_run(
            parent,
            int(turn),
            changes,
            config=settings,
            config_file=file,
            out=_path(out),
            fresh=fresh,
            handoff=opening,
            player=player,
        )
        continues = (record := session.manifest["parent"]) and record["continues"]
        how = "the conversation continues" if continues else "a new conversation opens"
        return _play(
            session, monitor, on_event, watch, f"Forked from {parent.name} after turn {turn}: {how}."
        )


def verify(
    run: RunName,
    *,
    rom: File | None = None,
    patch: File | None = None,
    gba_core: File | None = None,
    on_turn: Callable[[int], None] | None = None,
) -> Verified:
    """Replays a run, and raises HarnessError at the first place where it differs from its log."""
    return verify_run(
        open_run(run), os.fspath(rom) if rom else None, _path(gba_core), on_turn, patch=_path(patch)
    )


def check(config: File | None = None, *, sheet: File | None = None, **keys: Any) -> Json:
    """What `vharness check --json` prints."""
    from harness.session.checks.report import check_setup

    file = _config_file(config)
    return check_setup(load_config(file, _changes(keys)), file, _path(sheet), Monitor().tell)


def _path(name: File | None) -> Path | None:
    return None if name is None else Path(name).expanduser()


def _config_file(name: File | None) -> Path | None:
    if not isinstance(name, str | os.PathLike | None):
        raise BadInput("`config` names a file. Give a player as model=player, and a dict as **keys.")
    return find_config(os.fspath(name)) if name else None


def _changes(keys: Mapping[str, Any]) -> Json:
    """Those that were given, as config values. A cap of "none" removes the cap."""
    given = {
        key: os.fspath(value) if isinstance(value, os.PathLike) else value for key, value in keys.items()
    }
    for key, value in given.items():
        if key not in Config.model_fields:
            raise BadInput(f"There is no config key {key}. {suggest(key, Config.model_fields)}")
        if isinstance(value, str) and not value.strip():  # such as a shell variable that was never set
            raise BadInput(f"--{key.replace('_', '-')} is empty. Give it a value, or leave it out.")
    return {
        key: None if key.startswith("max_") and str(value).lower() == "none" else value
        for key, value in anchored(given, Path()).items()
    }


def _take_code(keys: Json) -> Callable[..., Any] | None:
    """A player that is given as an object leaves only its name among the keys."""
    code: Callable[..., Any] | None = keys["model"] if callable(keys.get("model")) else None
    if code:
        keys["model"] = IN_PYTHON + getattr(code, "__name__", type(code).__name__)
    return code


@contextmanager
def _player(model: str, code: Callable[..., Any] | None, monitor: Monitor) -> Iterator[PlayerOverride]:
    if model != HUMAN:
        yield PlayerOverride(code)
        return
    from harness.viewer.human import serving

    with serving(monitor.tell) as make:
        yield PlayerOverride(lambda setup: make(setup.rules, setup.buttons, setup.check_stop))


def _play(
    session: Session, monitor: Monitor, on_event: Listener | None, watch: bool, remark: str = ""
) -> Run:
    listeners = [on_event] if on_event else []

    def tell_all(event: Event) -> None:
        for listener in listeners:
            listener(event)

    with session, ExitStack() as stack:
        monitor.ready(session)
        if remark:
            monitor.tell(remark)
        if watch and session.player.kind == "human":
            monitor.tell("Warning: the viewer is not opened, since it shows more than a player may see.")
        elif watch:
            from harness.viewer.live import watching

            page = stack.enter_context(watching(session.folder))
            monitor.tell(
                f"Watch at {page}" if page else "Warning: the viewer could not start. Try `vharness view`."
            )
        if session.config.webhook:
            from harness.webhook import Webhook

            listeners.append(
                stack.enter_context(Webhook(session.config.webhook, session.folder, session.manifest))
            )
        with monitor.playing(session) as hear:
            listeners.insert(0, hear)
            stop = session.play(tell_all)
        if session.player.kind == "human":
            getattr(session.backend, "stopped")(str(stop))  # noqa: B009 (only a person's backend has it)
    monitor.stopped(session, stop)
    return Run(session.folder, session.manifest)
