"""Defines the functions that `import harness` offers and that the commands call.

Each imports its work when it is called, so that reading a run loads no emulator and no litellm.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.environment import env_files_for_this_call
from harness.errors import BadInput, suggest
from harness.runlog import run as runlog
from harness.runlog import turns
from harness.runlog.records import Event, Json
from harness.runlog.summary import summarize
from harness.text import tell

if TYPE_CHECKING:
    from PIL.Image import Image

    from harness.monitor import Monitor
    from harness.session.playing import Session
    from harness.session.verify import Verdict

File = str | os.PathLike[str]
Runs = File | Iterable[File]  # a run, a folder of runs, or several of either
Listener = Callable[[Event], None]
_Code = Callable[..., Any]  # a player given as a function or a class

_RESUME_KEYS = ("max_turns", "max_cost", "max_stall", "rom", "patch", "api_base", "params", "webhook")
_TELL_EVERY = 500  # turns of a replay
# How a model's answers to questions are reported, where a command would draw a progress bar.
_ASKING: Json = {
    "tell": tell,
    "progress": lambda done, total, spent: None,
    "on_stop": lambda stop: tell(f"Stopped ({stop.reason}): {stop}"),
}


class Run(runlog.Run):
    """A stored run. It also has `folder`, `manifest`, `player` and `events(*types)`."""

    def summary(self) -> Json:
        """Return what `vharness show --json` prints."""
        return summarize(self)

    def table(self, name: str) -> list[Json]:
        """Return this run's rows of one of the tables that `harness.table` offers."""
        return table(name, self)

    def notes(self, turn: int) -> str:
        """Return the notebook that the player was shown on this turn."""
        return turns.notes_shown(self, turn)

    def screen(self, turn: int) -> "Image":
        """Return the screenshot that the player was shown on this turn, enlarged as it was sent."""
        return turns.screen_shown(self, turn)


# Playing one run.


@env_files_for_this_call()
def run(
    config: File | None = None,
    *,
    out: File | None = None,
    official: bool = False,
    trust: bool = False,
    watch: bool = False,
    on_event: Listener | None = None,
    monitor: "Monitor | None" = None,
    **keys: Any,
) -> Run:
    """Play a new run until it stops, and return it.

    `keys` override the config's keys. `model` may also be a function of (screen, notes). `trust`
    approves whatever the files ask for, such as loading code.
    """
    from harness.config import load_config
    from harness.session.start import new_run

    file, changes, code = _given(config, keys)
    settings = load_config(file, changes)
    with _preparing(settings.model, code, trust, changes) as player:
        session = new_run(settings, out=_path(out), config_file=file, official=official, code=player)
        return _play(session, monitor, on_event, watch)


@env_files_for_this_call()
def resume(
    run: File,
    config: File | None = None,
    *,
    trust: bool = False,
    watch: bool = False,
    on_event: Listener | None = None,
    monitor: "Monitor | None" = None,
    **keys: Any,
) -> Run:
    """Go on with a run that stopped, and return it when it stops again.

    Caps are totals, and "none" removes one. If a function played the run, pass it as `model` again.
    """
    from harness.config import load_config
    from harness.session.replay import require_replayable
    from harness.session.resume import resume_run

    require_replayable(opened := open_run(run))
    (file, changes, code), stored = _given(config, keys), opened.config()
    if changes.pop("model", stored["model"]) != stored["model"]:
        raise BadInput(f"This run's player is {stored['model']}. Fork it to go on with another.")
    if unknown := next((key for key in changes if key not in _RESUME_KEYS), None):
        raise BadInput(f"A resume cannot change {unknown}; a fork can. {suggest(unknown, _RESUME_KEYS)}")
    settings = load_config(file, {}) if file else None

    def on_replay(turn: int) -> None:
        tell(f"Rebuilt the checkpoint at turn {turn}.")

    with _preparing(stored["model"], code, trust, changes) as player:
        session = resume_run(
            opened, changes, config=settings, config_file=file, on_replay=on_replay, code=player
        )
        return _play(session, monitor, on_event, watch, f"Going on after turn {session.loop.totals.turns}.")


@env_files_for_this_call()
def fork(
    run: File,
    turn: int,
    config: File | None = None,
    *,
    out: File | None = None,
    fresh: bool = False,
    handoff: File | None = None,
    trust: bool = False,
    watch: bool = False,
    on_event: Listener | None = None,
    monitor: "Monitor | None" = None,
    **keys: Any,
) -> Run:
    """Play a new run from just after a turn of another, and return it. `handoff` and `notes` name files."""
    from harness.config import load_config
    from harness.session.fork import fork_run
    from harness.session.replay import require_replayable
    from harness.userfiles import read_text

    if not isinstance(turn, Integral) or turn < 0:
        raise BadInput("A fork's turn is a whole number, from 0.")
    require_replayable(parent := open_run(run))
    file, changes, code = _given(config, keys)
    settings = load_config(file, {}, use_environment=False) if file else None
    given = settings.model_dump(exclude_unset=True) if settings else {}
    model = (parent.first_config() | given | changes)["model"]
    opening = None if handoff is None else read_text(Path(handoff).expanduser(), "handoff file")
    with _preparing(model, code, trust, changes) as player:
        session = fork_run(
            parent,
            int(turn),
            changes,
            config=settings,
            config_file=file,
            out=_path(out),
            fresh=fresh,
            handoff=opening,
            code=player,
        )
        continues = (record := session.manifest["parent"]) and record["continues"]
        how = "the conversation continues" if continues else "a new conversation opens"
        remark = f"Forked from {parent.name} after turn {turn}: {how}."
        return _play(session, monitor, on_event, watch, remark)


def verify(run: File, *, on_turn: Callable[[int], None] | None = None, **options: Any) -> "Verdict":
    """Replay a run, and raise HarnessError unless its log, its score and its labels are all true.

    The options are `rom`, `patch`, `gba_core`, `game` and `trust`.
    """
    from harness.session.verify import verify_run

    return verify_run(open_run(run), on_turn=on_turn, **_replay_options(options))


def verify_all(place: File, **options: Any) -> list["Verdict"]:
    """Return the verdict on each run in a folder or a zip, passed or not. The options are `verify`'s."""
    from harness.lab.export.entries import verify_place
    from harness.session.replay import Given

    return verify_place(place, Given(**_replay_options(options)), lambda done, total: None)


@env_files_for_this_call()
def check(config: File | None = None, *, sheet: File | None = None, trust: bool = False, **keys: Any) -> Json:
    """Try a config's model and cartridge, and return what `vharness check --json` prints."""
    from harness.config import load_config, overrides
    from harness.session.approval import consent
    from harness.session.check import check_setup

    file, changes = _config_file(config), overrides(keys)
    with consent(trust, changes.values()):
        return check_setup(load_config(file, changes), file, _path(sheet), tell)


# Reading runs.


def open_run(run: File) -> Run:
    """Return the run in a folder, or the one with that name under logs/."""
    return Run(runlog.open_run(Path(run)).folder)


def table(name: str, *runs: Runs) -> list[Json]:
    """Return flat rows of the runs, turns, calls, notes, handoffs or milestones of some runs.

    With no runs named, it reads all that are under logs/.
    """
    from harness.lab.export.tables import rows_of

    return rows_of(name, map(Run, runlog.find_runs(_paths(runs))))


def score(run: File, *, replay: bool = False, **options: Any) -> Json:
    """Return a run's milestones, as `vharness score --json` prints them.

    The other options are those of `verify`, of which `game` and `rom` imply `replay`.
    """
    from harness.backends.solver import backend
    from harness.games.scorecard import logged_scorecard, par_of

    def on_turn(turn: int) -> None:
        if turn % _TELL_EVERY == 0:
            tell(f"{turn:,} turns scored so far.")

    opened = open_run(run)
    if replay or options.get("game") or options.get("rom"):
        from harness.session.verify import rescore_run

        card = rescore_run(opened, on_turn=on_turn, **_replay_options(options))
    else:
        card = logged_scorecard(opened)
    return card | par_of(opened, backend.par, tell)


def stalls(*runs: Runs) -> list[Json]:
    """Return the places at which runs got stuck, as `vharness stalls --json` prints them."""
    from harness.lab.stalls import stall_places

    return stall_places(runlog.find_runs(_paths(runs)), lambda message: tell(f"Warning: {message}"))


@env_files_for_this_call()
def trace_notes(run: File, text: str | None = None, **options: Any) -> Json:
    """Return what a run's memory lost, or the history of `text`, as `vharness notes trace --json` prints it.

    The options are `top`, `reader`, `max_cost` and `trust`.
    """
    from harness.lab import audit

    return audit.trace_notes(Path(run), text, **_ASKING | options)


@env_files_for_this_call()
def memory(*runs: Runs, **options: Any) -> Json:
    """Check runs' notes against the truth, and return what `vharness memory --json` prints.

    The options are `probe`, which is the config of a model to question, `max_cost`, `dry_run` and `trust`.
    """
    from harness.lab.audit import check_memory

    return check_memory(_paths(runs), **_ASKING | options)


# Sharing runs.


def export(run: File, target: File, **options: Any) -> Path:
    """Write a run as the kind of file or folder that `target` names, and return its path.

    The options are those of `vharness export`, such as `turns` and `force`.
    """
    from harness.lab.export import targets

    return targets.export(run, target, tell, **options).path


def import_runs(source: File, out: File, *, file: File | None = None) -> list[Run]:
    """Make run folders under `out` from somebody else's runs or notes, and return them."""
    from harness.lab.importers import sources

    imported = sources.import_runs(Path(source), Path(out), file=_path(file))
    return [Run(run.folder) for run in imported]


# Playing and comparing many runs.


@env_files_for_this_call()
def suite(file: File, **options: Any) -> Json:
    """Play a suite, and return what `vharness suite --json` prints.

    The options are `out`, `jobs`, `cluster`, `dry_run`, `trust` and any key of a suite file.
    """
    from harness.lab.suites.runner import run_suite

    return run_suite(os.fspath(file), **options)


@env_files_for_this_call()
def whatif(run: File, turn: int, **options: Any) -> Json:
    """Play on from a turn with and without an edit, and return what `vharness whatif --json` prints.

    The edit is the option `drop`, `add`, `notes` or `handoff`.
    """
    from harness.lab.suites.runner import run_whatif

    return run_whatif(os.fspath(run), turn, **options)


def report(
    *runs: Runs, out: File | None = None, game: File | None = None, rom: File | None = None, **options: Any
) -> Json:
    """Compare runs, and return what `vharness report --json` prints. `out` gets the page and CSV files.

    `game` is a referee that scores the runs again. The other options are the command's.
    """
    from harness.lab.reports.page import write_report
    from harness.lab.reports.report import make_report

    if game is not None:
        from harness.session.verify import rescore

        options["rescore"] = partial(rescore, game=os.fspath(game), rom=_path(rom))
    made = make_report(_paths(runs) or [runlog.LOGS], **options)
    if out is not None:
        write_report(made, Path(out).expanduser())
    return made


@env_files_for_this_call()
def leaderboard(event: File, *entries: Runs, out: File | None = None, **options: Any) -> Json:
    """Replay and rank an event's entries, and return what `vharness leaderboard --json` prints.

    `out` gets the web site. The other options are `rom`, `gba_core` and `trust`.
    """
    from harness.lab.leaderboard import site

    return site.leaderboard(os.fspath(event), _paths(entries), _path(out), **options)


def _path(name: File | None) -> Path | None:
    return None if name is None else Path(name).expanduser()


def _paths(names: Iterable[Runs]) -> list[Path]:
    groups = ([name] if isinstance(name, str | os.PathLike) else name for name in names)
    return [Path(name).expanduser() for group in groups for name in group]


def _replay_options(options: Json) -> Json:
    """Return the options of a replay with the types that it takes, whether paths came as text or not."""
    names = {key: os.fspath(value) for key in ("rom", "game") if (value := options.get(key))}
    return options | names | {key: _path(options.get(key)) for key in ("patch", "gba_core")}


def _config_file(name: File | None) -> Path | None:
    from harness.config import find_config

    if not isinstance(name, str | os.PathLike | None):
        raise BadInput("`config` names a file. Give a player as model=player, and a dict as **keys.")
    return find_config(os.fspath(name)) if name else None


def _given(config: File | None, keys: Json) -> tuple[Path | None, Json, _Code | None]:
    """Return the config's file, the keys that override it, and the player if it was given as code."""
    from harness.config import overrides
    from harness.session.players import IN_PYTHON

    code = keys["model"] if callable(keys.get("model")) else None
    name = {"model": IN_PYTHON + getattr(code, "__name__", type(code).__name__)} if code else {}
    return _config_file(config), overrides(keys | name), code


@contextmanager
def _preparing(model: str, code: _Code | None, trust: bool, changes: Json) -> Iterator[_Code | None]:
    """Yield the player's code, with the user's consent in force. For a person, a page is served meanwhile."""
    from harness.session.approval import consent
    from harness.session.players import HUMAN

    with consent(trust, changes.values()):
        if model != HUMAN:
            yield code
            return
        from harness.lab.viewer.human import serving

        with serving(tell) as make:
            yield make


def _play(
    session: "Session", monitor: "Monitor | None", on_event: Listener | None, watch: bool, remark: str = ""
) -> Run:
    """Play a session until it stops, with its viewer, its webhook and the caller's listener attached."""
    from harness.monitor import Monitor

    monitor, listeners = monitor or Monitor(), [on_event] if on_event else []

    def tell_all(event: Event) -> None:
        for listener in listeners:
            listener(event)

    with session, ExitStack() as stack:
        monitor.ready(session)
        if remark:
            tell(remark)
        if watch and session.player.kind == "human":
            tell("Warning: the viewer is not opened, since it shows more than a player may see.")
        elif watch:
            from harness.lab.viewer.server import watching

            page = stack.enter_context(watching(session.folder))
            tell(f"Watch at {page}" if page else "Warning: the viewer could not start. Try `vharness view`.")
        if url := session.config.webhook:
            from harness.session.webhook import Webhook

            listeners.append(stack.enter_context(Webhook(url, session.folder, session.manifest)))
        with monitor.playing(session) as hear:
            listeners.insert(0, hear)
            stop = session.play(tell_all)
        if session.player.kind == "human":
            getattr(session.caller.backend, "stopped")(str(stop))  # noqa: B009 (only a person's backend has it)
    monitor.stopped(session, stop)
    return Run(session.folder, session.manifest)
