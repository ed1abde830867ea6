"""What one process does with a job: check it, or start or resume its run. Doing it twice does no harm."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from harness.config import Config
from harness.consoles.cartridge import Cartridge, load_cartridge, parse_cartridge
from harness.consoles.pad import timing_of
from harness.errors import BadInput, MissingKey, Stop, suggest
from harness.lab.reports.records import FAILED, FailureCheck
from harness.lab.suites.jobs import Job, first_difference, settings_of, spent
from harness.lab.suites.plan import forked_memory, require_same_settings
from harness.lab.suites.shared_state import SharedState
from harness.lab.suites.spec import FALSE_PASSWORD, PASSWORD, Start
from harness.protocols import load_protocol
from harness.runlog.conversation import digest
from harness.runlog.files import MANIFEST, OWN_CARTRIDGE, write_whole
from harness.runlog.records import Event, Manifest, SuiteLabels
from harness.runlog.run import Run, open_run
from harness.runlog.states import MAX_STATE_BYTES, StateFile, is_state_file, unpack_state
from harness.runlog.summary import summarize
from harness.session.fork import fork_run, readable_config
from harness.session.game_loop import GameLoop
from harness.session.origin import ERRAND, MAX_IDLE_FRAMES, cartridge_for, origin_of, rom_name
from harness.session.players import is_hosted, loading_notices
from harness.session.playing import Session
from harness.session.resume import resume_run
from harness.session.start import begin_session
from harness.text import dollars, tell_once
from harness.userfiles import read_bytes, read_text

# Opens a job's new run, from whichever start its suite or scenario names. No run is written here.

# The solver always plays under this one, so that every arm gets the same start.
SOLVER_PROTOCOL = "blank-page-v1"


@dataclass
class Moment:
    cartridge: Cartridge
    console: bytes | None = None
    notes: str = ""
    handoff: str = ""


def open_session(job: Job, config: Config, *, trial: bool = False) -> Session:
    """A `trial` is only for checking: it has no folder, and saves the solver's time."""
    session = (_forked if job.fork else _begun)(job, config, None if trial else job.folder)
    with contextlib.ExitStack() as on_failure:
        on_failure.push(session)
        _require_reachable(job, session)
        on_failure.pop_all()
    return session


def _say_what_loads(settings: dict[str, Any]) -> None:
    for notice in loading_notices(settings):
        tell_once(notice)


def _forked(job: Job, config: Config, out: Path | None) -> Session:
    assert job.fork
    if job.official:
        raise BadInput("A fork is never official. Leave out --official.")
    notes, handoff = forked_memory(job)
    _say_what_loads(config.model_dump())
    return fork_run(
        Run(job.fork.run),
        job.fork.turn,
        config.model_dump(mode="json", exclude=job.found_by_hash),
        config_file=job.config_file,
        out=out,
        fresh=True,
        notes=notes,
        handoff=handoff,
        protocol=job.protocol,
        labels=partial(_labels, job),
    )


def _begun(job: Job, config: Config, out: Path | None) -> Session:
    scenario, rules = job.scenario, job.protocol.rules
    moment = _moment(job, config, trial=out is None)
    origin = origin_of(config, moment.cartridge)
    if moment.console:
        origin.console_state, origin.event["inheriting"] = moment.console, True
    if config.state or (scenario and scenario.start.run):
        # The world is fixed, so on Errand too the seed can only be idle frames.
        origin.event["idle_frames"] = config.seed % (MAX_IDLE_FRAMES + 1)
    notes, handoff = read_text(config.notes, "notes file") if config.notes else "", ""
    if scenario:
        origin.identity = {"kind": "scenario", "name": scenario.name, "sha256": job.settings["scenario"]}
        notes, handoff = _filled(job, scenario.notes), _filled(job, scenario.handoff)
        if scenario.start.inherit:
            notes, handoff = notes or moment.notes, handoff or moment.handoff
        if scenario.handoff_after:
            origin.event["state"]["conversation_turns"] = max(0, rules.handoff_every - scenario.handoff_after)
    # A trial has not had the solver write the notes that an edit may drop lines from.
    if job.edit and (out or not (scenario and scenario.start.solver and scenario.start.inherit)):
        notes, handoff = job.edit.filled(partial(_filled, job)).applied_to(notes, handoff, rules)
    if job.edit or (scenario and scenario.notes):
        origin.given_notes = notes
    elif scenario:
        origin.inherited_notes = notes
    if scenario or handoff:
        origin.event["state"]["handoff"] = handoff
    return begin_session(
        config,
        job.protocol,
        moment.cartridge,
        origin,
        out=out,
        config_file=job.config_file,
        official=job.official,
        labels=partial(_labels, job),
    )


def _labels(job: Job, loop: GameLoop) -> SuiteLabels:
    suite = {"name": job.out.name, "player": job.player, "milestone": job.milestone, "settings": job.settings}
    labels = SuiteLabels(suite=suite | job.labels | {"repeat": job.repeat})
    if job.edit:
        labels["suite"]["edit"] = job.labels["edit"] | {"add": [_filled(job, line) for line in job.edit.add]}
    if job.scenario:
        reading = loop.referee and loop.referee.read()
        record = job.scenario.model_dump(mode="json", exclude={"notes", "handoff", "rom"})
        # Names without their folders, since a run may be published.
        record["start"] |= {
            key: Path(path).name for key in ("state", "run") if (path := record["start"][key])
        }
        labels["scenario"] = record | {"starts_in": reading and reading.map}
    return labels


def _require_reachable(job: Job, session: Session) -> None:
    referee, fail = session.loop.referee, job.scenario and job.scenario.fail
    if not referee:
        if job.milestone:
            raise BadInput(f"The milestone {job.milestone} cannot be seen: this game has no referee.")
        return
    ladder = list(referee.adapter.ladder)
    for name in filter(None, (session.goal, job.milestone, fail.reaches if fail else None)):
        if name not in ladder:
            raise BadInput(f"There is no milestone called {name}. {suggest(name, ladder)}")
        if name in referee.record.latched:
            raise BadInput(f"{name} is already reached at the start. Choose a later milestone.")
    evidence = job.labels.get("edit", {}).get("survival_from")
    if evidence and evidence not in (known := [*ladder, *["password"] * (referee.adapter.name == ERRAND)]):
        raise BadInput(
            f"survival_from: there is no milestone or fact called {evidence}. {suggest(evidence, known)}"
        )
    if job.labels.get("design", {}).get("outcome") == "recall" and referee.adapter.name != "ledger":
        raise BadInput("Only Ledger has recall. Add `rom: ledger`, or choose another outcome.")
    if job.milestone and session.goal and ladder.index(job.milestone) > ladder.index(session.goal):
        raise BadInput(f"Runs end at {session.goal}, before the milestone {job.milestone}. Change either.")
    if fail and fail.enters and referee.adapter.name == ERRAND:
        from harness.games.errand.adapter import MAPS

        if fail.enters not in MAPS:
            raise BadInput(f"There is no map called {fail.enters}. {suggest(fail.enters, MAPS)}")


def _filled(job: Job, text: str) -> str:
    """With the passwords of this seed's world."""
    if PASSWORD not in text and FALSE_PASSWORD not in text:
        return text
    if not (job.scenario and job.scenario.start.solver):
        raise BadInput(f"Only a scenario with a solver start knows {PASSWORD}. Write the words themselves.")
    from harness.games.errand.world import make_world

    names = make_world(job.config["seed"]).names
    others = (menu[menu.index(word) - 1] for word, menu in zip(names.password, names.menus, strict=True))
    return text.replace(PASSWORD, " ".join(names.password)).replace(FALSE_PASSWORD, " ".join(others))


def _moment(job: Job, config: Config, trial: bool) -> Moment:
    start = job.scenario.start if job.scenario else Start()
    if start.run:
        changes = {"model": "random", "rom": config.rom, "webhook": None}
        _say_what_loads(readable_config(open_run(start.run)) | changes)
        with fork_run(open_run(start.run), start.turn or 0, changes) as fork:
            loop = fork.loop
            return Moment(loop.cartridge, loop.console.save_state(), loop.state.notes, loop.state.handoff)
    if config.state and rom_name(config) == ERRAND:
        return Moment(_world_of(config.state, job.worlds) or cartridge_for(config))
    cartridge = cartridge_for(config)
    if not start.solver or trial:
        return Moment(cartridge)
    cache = SharedState(job.out).starts / digest([cartridge.sha256, start.solver, start.talk_to])
    with FileLock(f"{cache}.lock"):
        if not cache.exists():
            write_whole(cache, _solve(cartridge, config.seed, start).pack())
    state = unpack_state(cache.read_bytes(), str(cache))
    return Moment(cartridge, state.console, state.about["notes"])


def _world_of(state: Path, seeds: list[int]) -> Cartridge | None:
    """Each seed of Errand is a ROM of its own, and a state fits only one."""
    from harness.games.errand import build_rom

    data = read_bytes(state, "state", MAX_STATE_BYTES)
    if not is_state_file(data):
        raise BadInput(f"{state} does not say which of Errand's worlds it is from. Use a run's checkpoint.")
    wanted = unpack_state(data, str(state)).about["rom_sha256"]
    for path in (folder / OWN_CARTRIDGE for folder in state.parents[:2]):
        if path.is_file() and (stored := load_cartridge(path)).sha256 == wanted:
            return parse_cartridge(stored.data, ERRAND)
    worlds = (parse_cartridge(build_rom(seed), ERRAND) for seed in seeds)
    return next((cartridge for cartridge in worlds if cartridge.sha256 == wanted), None)


def _solve(cartridge: Cartridge, seed: int, start: Start) -> StateFile:
    from harness.backends.solver.pilot import Pilot, notes

    with Pilot.switch_on(seed, timing_of(load_protocol(SOLVER_PROTOCOL).rules)) as pilot:
        pilot.play_to(str(start.solver))
        pilot.finish_talk()
        if start.talk_to:
            try:
                pilot.talk_to(start.talk_to)
            except LookupError:
                raise BadInput(f"The solver cannot get to {start.talk_to} from {start.solver}.") from None
            pilot.finish_talk()
        assert pilot.state
        about = {"rom_sha256": cartridge.sha256, "rom_name": ERRAND, "emulator": pilot.console.emulator}
        return StateFile(about | {"notes": notes(pilot.state, pilot.world.names)}, pilot.console.save_state())


TOTAL_COST = "max_total_cost"
Listener = Callable[[Event], None]
MakeWebhook = Callable[[str, Path, Manifest], contextlib.AbstractContextManager[Listener]]


def check_jobs(jobs: Sequence[Job], *, need_keys: bool = True) -> list[str]:
    """Sets up each as far as its first call, without writing or spending. Returns the warnings."""
    warnings: list[str] = []
    for job in jobs:
        try:
            config = _unchanged_config(job)
            _require_price(job, config)
            try:
                session = open_session(job, config, trial=True)
            except MissingKey as error:
                if need_keys:
                    raise
                warnings.append(str(error))
                # A stand-in meets the checks that follow the key's. Those of `official` came before it.
                stand_in = config.model_copy(update={"model": "random", "params": {}})
                session = open_session(job.model_copy(update={"official": False}), stand_in, trial=True)
            with session:
                warnings += session.warnings
        except BadInput as error:
            raise BadInput(f"{job.arm}: {error}") from None
    return list(dict.fromkeys(warnings))


def _require_price(job: Job, config: Config) -> None:
    if job.max_total_cost is not None and is_hosted(config.model):
        from harness.backends.hosted.cost import prices_for
        from harness.backends.hosted.endpoint import split_model

        split_model(config)  # a mistyped name has no price either, and says so better
        if prices_for(config) is None:
            raise BadInput(
                f"max_total_cost needs a price, and none is known for {config.model}. Add it to the config "
                "in US dollars per million tokens, such as prices: {input: 3, cached: 0.3, output: 15}."
            )


def _unchanged_config(job: Job) -> Config:
    config = job.full_config()
    if key := first_difference(
        job.settings,
        settings_of(config, job.protocol, job.config, job.scenario, job.milestone, job.fork, job.edit),
    ):
        raise BadInput(
            f"The {key} here is not the one that the suite began with. Undo the edit, "
            "and on a cluster give every worker the same vharness and the same files."
        )
    return config


def play_job(job: Job, launch: str, make_webhook: MakeWebhook) -> None:
    shared = SharedState(job.out)
    if not shared.folder.is_dir():
        raise BadInput(f"This worker cannot see {job.out}. Put it on storage that every worker shares.")
    claim = shared.claim(job.name)
    while shared.is_active(launch):
        # A killed worker's process may still be storing its last reply.
        with contextlib.suppress(Timeout):
            claim.acquire(timeout=0.5)
            break
    else:
        return
    with contextlib.ExitStack() as stack:
        stack.callback(claim.release)
        run = Run(job.folder) if (job.folder / MANIFEST).exists() else None
        if run and job.is_finished(summarize(run)):
            return
        config = _unchanged_config(job)
        if run:
            require_same_settings(run, job)
            changes = config.model_dump(
                include={"rom", "patch", "max_turns", "max_cost", "max_stall"} - job.found_by_hash
            )
            session = resume_run(run, changes, config=config, config_file=job.config_file)
        else:
            session = open_session(job, config)
        stack.enter_context(session)
        monitor = RunMonitor(job, launch, session)
        for event in run.events("turn") if run else ():
            monitor.failures.add(event)
        if config.webhook:
            monitor.webhook = stack.enter_context(make_webhook(config.webhook, job.folder, session.manifest))
        session.play(monitor.hear, monitor.guard)


class RunMonitor:
    """Holds one run to what is true of the whole suite: its stop flag, its budget and its scenario."""

    def __init__(self, job: Job, launch: str, session: Session) -> None:
        self.failures = FailureCheck(session.manifest.get("scenario"))
        self.webhook: Listener = lambda event: None
        self._job, self._launch, self._loop, self._shared = job, launch, session.loop, SharedState(job.out)
        self._session = session
        self._post()

    def hear(self, event: Event) -> None:
        self.webhook(event)
        if event["type"] in ("reply", "turn", "wait"):
            self._post()
        if event["type"] == "turn":
            self.failures.add(event)
            self._stop_if_failed()  # here, so that a goal or a cap in the same turn does not hide it

    def guard(self) -> None:
        self._stop_if_failed()
        if not self._shared.is_active(self._launch):
            raise Stop("interrupted", "The suite was stopped.")
        cap = self._job.max_total_cost
        if cap is None or not self._job.provider:
            return
        if self._session.cost_is_unbounded:
            raise Stop(
                "cost_unknown",
                "A reply came without its token counts or cost, so max_total_cost cannot be kept. "
                "Add `--max-total-cost none` to go on without it.",
            )
        if sum(map(spent, self._shared.posts().values())) >= cap:
            raise Stop(TOTAL_COST, f"The suite reached its cap of {dollars(cap)}.")

    def _stop_if_failed(self) -> None:
        if self.failures.failure:
            raise Stop(FAILED, self.failures.failure)

    def _post(self) -> None:
        earned = self._loop.referee.record.earned if self._loop.referee else []
        self._shared.post(self._job.name, vars(self._loop.totals), earned[-1] if earned else None)
