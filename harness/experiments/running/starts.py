"""Opens a job's new run, from whichever start its suite or scenario names. No run is written here."""

import contextlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock

from harness.config import Config
from harness.consoles.cartridge import Cartridge, load_cartridge, parse_cartridge
from harness.consoles.pad import timing_of
from harness.errors import BadInput, suggest
from harness.experiments.planning.job import Job
from harness.experiments.planning.whatif import forked_memory
from harness.experiments.running.shared_state import SharedState
from harness.experiments.spec.scenario import FALSE_PASSWORD, PASSWORD, Start
from harness.protocols import load_protocol
from harness.runlog.conversation import digest
from harness.runlog.files import OWN_CARTRIDGE, write_whole
from harness.runlog.records import SuiteLabels
from harness.runlog.run import Run, open_run
from harness.runlog.states import MAX_STATE_BYTES, StateFile, is_state_file, unpack_state
from harness.session.cartridges import ERRAND, cartridge_for, rom_name
from harness.session.fork import fork_run, readable_config
from harness.session.game_loop import GameLoop
from harness.session.notices import loading_notices
from harness.session.origin import MAX_IDLE_FRAMES, origin_of
from harness.session.playing import Session
from harness.session.start import begin_session
from harness.text import tell_once
from harness.userfiles import read_bytes, read_text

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
        from harness.games.errand.state import MAPS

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
    from harness.backends.solver.pilot import Pilot
    from harness.backends.solver.plan import notes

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
