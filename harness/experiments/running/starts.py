"""Opens a job's new run, from whichever start its suite or scenario names. No run is written here."""

import contextlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from harness.config import Config
from harness.consoles.cartridge import Cartridge, load_cartridge, parse_cartridge
from harness.consoles.pad import timing_of
from harness.errors import BadInput, suggest
from harness.experiments.planning.job import Job
from harness.experiments.running.shared_state import SharedState
from harness.experiments.spec.scenario import PASSWORD, Scenario, Start
from harness.protocols import load_protocol
from harness.runlog.conversation import digest
from harness.runlog.files import OWN_CARTRIDGE, write_whole
from harness.runlog.run import open_run
from harness.runlog.states import MAX_STATE_BYTES, StateFile, is_state_file, unpack_state
from harness.session.cartridges import ERRAND, cartridge_for, rom_name
from harness.session.fork import fork_run
from harness.session.playing import Session
from harness.session.origin import MAX_IDLE_FRAMES, origin_of
from harness.session.start import begin_session
from harness.userfiles import read_bytes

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
    scenario, protocol = job.scenario, job.protocol
    moment = _moment(job, config, trial)
    origin = origin_of(config, moment.cartridge)
    if moment.console:
        origin.console_state, origin.event["inheriting"] = moment.console, True
    if config.state or (scenario and scenario.start.run):
        # The world is fixed, so on Errand too the seed can only be idle frames.
        origin.event["idle_frames"] = config.seed % (MAX_IDLE_FRAMES + 1)
    with tempfile.TemporaryDirectory() as scratch:
        if scenario:
            origin.identity = {"kind": "scenario", "name": scenario.name, "sha256": job.settings["scenario"]}
            notes, handoff = _memory(scenario, moment, config.seed)
            origin.event["state"] = {"handoff": handoff}
            if scenario.handoff_after:
                taken = max(0, protocol.rules.handoff_every - scenario.handoff_after)
                origin.event["state"]["conversation_turns"] = taken
            if scenario.notes:
                config = config.model_copy(update={"notes": Path(scratch, "notes")})
                Path(scratch, "notes").write_text(notes, encoding="utf-8", errors="replace")
            else:
                origin.inherited_notes = notes
        out = None if trial else job.folder
        session = begin_session(
            config, protocol, moment.cartridge, origin, out=out, config_file=job.config_file
        )
    with contextlib.ExitStack() as on_failure:
        on_failure.push(session)
        _require_reachable(job, session)
        on_failure.pop_all()
    _label(job, session)
    return session


def _label(job: Job, session: Session) -> None:
    session.manifest["suite"] = {
        "name": job.out.name,
        "player": job.player,
        "milestone": job.milestone,
        "settings": job.settings,
    }
    if job.scenario:
        reading = session.loop.referee and session.loop.referee.read()
        record = job.scenario.model_dump(mode="json", exclude={"notes", "handoff", "rom"})
        # Names without their folders, since a run may be published.
        record["start"] |= {
            key: Path(path).name for key in ("state", "run") if (path := record["start"][key])
        }
        session.manifest["scenario"] = record | {"starts_in": reading and reading.map}
        session.manifest["config"]["notes"] = None  # the scratch file is gone, and the log has its text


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
    if job.milestone and session.goal and ladder.index(job.milestone) > ladder.index(session.goal):
        raise BadInput(f"Runs end at {session.goal}, before the milestone {job.milestone}. Change either.")
    if fail and fail.enters and referee.adapter.name == ERRAND:
        from harness.games.errand.state import MAPS

        if fail.enters not in MAPS:
            raise BadInput(f"There is no map called {fail.enters}. {suggest(fail.enters, MAPS)}")


def _memory(scenario: Scenario, moment: Moment, seed: int) -> tuple[str, str]:
    """The notes and the handoff that the player opens with."""
    notes, handoff = scenario.notes, scenario.handoff
    if scenario.start.solver:
        from harness.games.errand.world import make_world

        password = " ".join(make_world(seed).names.password)
        notes, handoff = notes.replace(PASSWORD, password), handoff.replace(PASSWORD, password)
    return (notes or moment.notes, handoff or moment.handoff) if scenario.start.inherit else (notes, handoff)


def _moment(job: Job, config: Config, trial: bool) -> Moment:
    start = job.scenario.start if job.scenario else Start()
    if start.run:
        changes = {"model": "random", "rom": config.rom, "webhook": None}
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
