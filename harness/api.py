"""What `import harness` offers, and what the commands call."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from numbers import Integral
from pathlib import Path
from typing import Any

from harness.config import Config, anchored, find_config, load_config
from harness.errors import BadInput, Stop, suggest
from harness.runlog import run as runlog
from harness.runlog.records import Event, Json
from harness.runlog.run import LOGS
from harness.runlog.summary import summarize
from harness.session.fork import fork_run, readable_config
from harness.session.limits import PLANNED_STOPS
from harness.session.players import HUMAN, IN_PYTHON, PlayerOverride, loading_notices
from harness.session.playing import Session
from harness.session.replay import require_replayable
from harness.session.resume import resume_run
from harness.session.start import new_run
from harness.session.verify import Verified, verify_run
from harness.text import counted, dollars, printable
from harness.userfiles import read_text

# How a run that is started from Python tells what happens.

Listener = Callable[[Event], None]
PROGRESS_EVERY = 100  # turns


class Monitor:
    """Prints warnings, faults and a little progress on standard error. The commands show more."""

    def tell(self, message: str) -> None:
        print(printable(message), file=sys.stderr)

    def ready(self, session: Session) -> None:
        """All is checked, and nothing is spent or written yet."""
        for warning in session.warnings:
            self.tell(f"Warning: {warning}")

    @contextmanager
    def playing(self, session: Session) -> Iterator[Listener]:
        refused: set[str] = set()

        def hear(event: Event) -> None:
            # A function never sees its calls' results.
            if event["type"] == "result" and not (event["ok"] or session.hosted or event["name"] in refused):
                refused.add(event["name"])
                self.tell(f"Warning: at turn {event['turn']}, and perhaps later: {event['text']}")
            if event["type"] == "warning" or event["type"] == "notice":
                self.tell(event["message"])
            elif event["type"] == "turn" and event["turn"] % PROGRESS_EVERY == 0:
                cost = dollars(session.loop.totals.cost_usd)
                self.tell(f"{session.folder}: {counted(event['turn'], 'turn')}, cost {cost}")

        yield hear

    def stopped(self, session: Session, stop: Stop) -> None:
        if stop.reason not in PLANNED_STOPS:
            self.tell(f"{session.folder} stopped ({stop.reason}): {stop}")
        if stop.reason == "interrupted":  # or a loop over runs would go on to the next
            raise KeyboardInterrupt


# Opens runs for reading. It imports no emulator, no litellm, and nothing that a run names.

RunName = str | os.PathLike[str]


class Run(runlog.Run):
    """A run's folder. It also has `folder`, `manifest`, `player` and `events(*types)`."""

    def summary(self) -> Json:
        """What `vharness show --json` prints."""
        return summarize(self)

    def table(self, name: str) -> list[Json]:
        return table(name, self)


def open_run(run: RunName) -> Run:
    """A run's folder, or its name under logs/."""
    return Run(runlog.open_run(Path(run)).folder)


def import_runs(source: RunName, out: RunName, *, file: RunName | None = None) -> list[Run]:
    """As `vharness import` does."""
    from harness.lab.importers import sources

    return [
        Run(run.folder)
        for run in sources.import_runs(Path(source), Path(out), file=Path(file) if file else None)
    ]


def table(name: str, *runs: RunName | Iterable[RunName]) -> list[Json]:
    """Flat rows of runs, turns, calls, notes, handoffs or milestones, over runs and folders of runs.

    With none named, all that is under logs/.
    """
    from harness.lab.export.tables import rows_of

    return rows_of(name, (Run(folder) for folder in run_folders(runs or [runlog.LOGS])))


def paths_in(names: Iterable[RunName | Iterable[RunName]]) -> list[Path]:
    nested = ([name] if isinstance(name, str | os.PathLike) else name for name in names)
    return [Path(name).expanduser() for group in nested for name in group]


def run_folders(names: Iterable[RunName | Iterable[RunName]]) -> list[Path]:
    """Each once, however many of the names lead to it."""
    folders: dict[Path, Path] = {}
    for path in paths_in(names):
        found = runlog.find_run_folders(path) if path.is_dir() else [runlog.open_run(path).folder]
        if not found:
            raise BadInput(f"There is no run in {path}. Name a run's folder, or a folder of runs.")
        folders |= {folder.resolve(): folder for folder in found}
    return list(folders.values())


# Plays suites, and pools finished runs.


def suite(file: str | os.PathLike[str], **options: Any) -> Json:
    """What `vharness suite --json` prints. Options are `out`, `jobs`, `cluster`, `dry_run` and suite keys."""
    from harness.lab.suites.runner import run_suite

    return run_suite(os.fspath(file), **options)


def whatif(run: RunName, turn: int, **options: Any) -> Json:
    """What `vharness whatif --json` prints. The edit is `drop`, `add`, `notes` or `handoff`."""
    from harness.lab.suites.runner import run_whatif

    return run_whatif(os.fspath(run), turn, **options)


def report(
    *runs: RunName | Iterable[RunName],
    out: str | os.PathLike[str] | None = None,
    milestone: str | None = None,
    cap: int | None = None,
    outcome: str | None = None,
    baseline: str | None = None,
) -> Json:
    """What `vharness report --json` prints. With `out`, also writes the page and the CSV files there."""
    from harness.lab.reports.page import write_report
    from harness.lab.reports.report import make_report

    made = make_report(paths_in(runs) or [LOGS], milestone, cap, outcome=outcome, baseline=baseline)
    if out is not None:
        write_report(made, Path(out).expanduser())
    return made


# Sets a finished run against the truth: its score, and its memory.

TELL_EVERY = 500  # turns of a replay


def _tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def score(
    run: RunName,
    *,
    replay: bool = False,
    game: str | None = None,
    rom: RunName | None = None,
    patch: RunName | None = None,
    gba_core: RunName | None = None,
) -> Json:
    """What `vharness score --json` prints. `game` and `rom` imply a replay."""
    from harness.backends.solver import backend
    from harness.games.scorecard import logged_scorecard, par_of

    def on_turn(turn: int) -> None:
        if turn % TELL_EVERY == 0:
            _tell(f"{turn:,} turns replayed so far.")

    opened = open_run(run)
    if replay or game or rom:
        from harness.session.verify import rescore_run

        files = {name: Path(path) for name, path in (("patch", patch), ("gba_core", gba_core)) if path}
        card = rescore_run(opened, game, os.fspath(rom) if rom else None, on_turn, **files)
    else:
        card = logged_scorecard(opened)
    return card | par_of(opened, backend.par, _tell)


def memory(
    *runs: RunName | Iterable[RunName],
    probe: str | os.PathLike[str] | None = None,
    max_cost: float | str | None = None,
    dry_run: bool = False,
    progress: Callable[[int, int, float], None] = lambda done, total, spent: None,
    on_stop: Callable[[Stop], None] = lambda stop: _tell(f"Stopped ({stop.reason}): {stop}"),
) -> Json:
    """What `vharness memory --json` prints. `probe` is the config of a model to ask."""
    from harness.lab.memory.report import memory_report

    if probe is None and (max_cost is not None or dry_run):
        raise BadInput("--max-cost and --dry-run go with --probe CONFIG. Without it, nothing is paid for.")
    opened = [Run(folder) for folder in run_folders(runs)]
    reader = stop = None
    if probe is not None:
        from harness.lab.memory.asking import reader_config
        from harness.lab.memory.probes import probe_runs

        config = reader_config(Path(probe), max_cost)
        reader, stop = probe_runs(opened, config, tell=_tell, progress=progress, dry_run=dry_run)
    if stop:
        on_stop(stop)
    return memory_report(opened, reader) | {"stop_reason": stop and stop.reason}


# Starts, resumes, forks, verifies and checks runs. Keyword arguments are config keys.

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
    from harness.session.check import check_setup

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
    from harness.lab.viewer.human import serving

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
            from harness.lab.viewer.server import watching

            page = stack.enter_context(watching(session.folder))
            monitor.tell(
                f"Watch at {page}" if page else "Warning: the viewer could not start. Try `vharness view`."
            )
        if session.config.webhook:
            from harness.session.webhook import Webhook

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
