"""Opens a job's new run, from whichever start its suite or scenario names. No run is written here."""

import contextlib
from functools import partial
from pathlib import Path

from filelock import FileLock

from harness.backends.solver import pilot as solver
from harness.config import Config
from harness.consoles.cartridge import Cartridge, load_cartridge, parse_cartridge
from harness.consoles.pad import timing_of
from harness.errors import BadInput, suggest
from harness.games.catalogue import GENERATED, traits_of
from harness.games.errand.world import make_world
from harness.lab.suites.jobs import Job
from harness.lab.suites.plan import forked_memory
from harness.lab.suites.shared_state import SharedState
from harness.lab.suites.spec import FALSE_PASSWORD, PASSWORD, Fail, Start
from harness.protocols import load_protocol
from harness.runlog.conversation import digest
from harness.runlog.files import OWN_CARTRIDGE, write_whole
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.runlog.states import MAX_STATE_BYTES, StateFile, is_state_file, unpack_state
from harness.session.cartridges import cartridge_for, rom_name
from harness.session.fork import fork_run
from harness.session.origin import MAX_IDLE_FRAMES, Origin
from harness.session.playing import Session
from harness.session.start import new_run
from harness.session.stored_config import inherited_config
from harness.text import counted
from harness.userfiles import read_bytes, read_text

ERRAND = "errand"
# The solver always plays under this protocol, so that every arm gets the same start.
SOLVER_PROTOCOL = "blank-page-v1"


def open_session(job: Job, config: Config, *, trial: bool = False) -> Session:
    """Return a session for the job's new run. A `trial` is only for checking, so the solver does not play."""
    options: Json = {"protocol": job.protocol, "config_file": job.config_file, "in_suite": True}
    options["out"] = None if trial else job.folder
    if job.fork and job.official:
        raise BadInput("A fork is never official. Leave out --official.")
    if job.fork:
        changes = config.model_dump(mode="json", exclude=job.found_by_hash)
        options |= forked_memory(job)
        session = fork_run(Run(job.fork.run), job.fork.turn, changes, fresh=True, **options)
    else:
        origin = _origin(job, config, trial)
        _fill_memory(origin, job, config, trial)
        session = new_run(config, origin, official=job.official, **options)
    with contextlib.ExitStack() as on_failure:
        on_failure.push(session)
        _add_labels(job, session)
        _require_reachable(job, session)
        _require_whole_game(job, session)
        on_failure.pop_all()
    return session


def _origin(job: Job, config: Config, trial: bool) -> Origin:
    """Return the game as it stands at the start, with the memory of whoever played up to there."""
    start = job.scenario.start if job.scenario else Start()
    if start.run:
        settings = inherited_config(parent := Run(start.run))
        turn = Origin.from_run(parent, start.turn or 0, settings, config.rom)
        assert turn.console_state
        origin = Origin.from_state(turn.cartridge, turn.console_state, turn.notes, turn.handoff)
        origin.rom = turn.rom
    elif config.state:
        world = _world_of(config.state, job.worlds) if rom_name(config) == ERRAND else None
        origin = Origin.from_config(config, world)
    elif start.solver and not trial:
        cartridge = cartridge_for(config)
        cache = SharedState(job.out).starts / digest([cartridge.sha256, start.solver, start.talk_to])
        with FileLock(f"{cache}.lock"):
            if not cache.exists():
                write_whole(cache, _solve(cartridge, config.seed, start).pack())
        state = unpack_state(cache.read_bytes(), str(cache))
        return Origin.from_state(cartridge, state.console, state.about["notes"])
    else:
        return Origin.from_config(config)
    # The world is fixed, so on a built-in game too the seed can only be idle frames.
    origin.idle_frames = config.seed % (MAX_IDLE_FRAMES + 1)
    return origin


def _fill_memory(origin: Origin, job: Job, config: Config, trial: bool) -> None:
    """Give the origin the notebook and the handoff that the job's scenario and edit ask for."""
    scenario, rules, fill = job.scenario, job.protocol.rules, partial(_with_passwords, job)
    notes, handoff = read_text(config.notes, "notes file") if config.notes else "", ""
    if scenario:
        origin.identity = {"kind": "scenario", "name": scenario.name, "sha256": scenario.identity()}
        notes, handoff = fill(scenario.notes), fill(scenario.handoff)
        if scenario.start.inherit:
            notes, handoff = notes or origin.notes, handoff or origin.handoff or ""
        if scenario.handoff_after:
            origin.state["conversation_turns"] = max(0, rules.handoff_every - scenario.handoff_after)
    # A trial has not had the solver write the notes that an edit may drop lines from.
    if job.edit and not (trial and scenario and scenario.start.solver and scenario.start.inherit):
        notes, handoff = job.edit.filled(fill).applied_to(notes, handoff, rules)
    if job.edit or (scenario and scenario.notes):
        origin.notes, origin.given_notes = "", notes
    elif scenario:
        origin.notes = notes
    if scenario or handoff:
        origin.handoff = handoff


def _add_labels(job: Job, session: Session) -> None:
    """Add the run's place in the suite, and its scenario, to its manifest."""
    manifest = session.manifest
    manifest["suite"] = job.labels | {"repeat": job.repeat}
    if job.edit:
        added = [_with_passwords(job, line) for line in job.edit.add]
        manifest["suite"]["edit"] = job.labels["edit"] | {"add": added}
    if job.scenario:
        reading = session.loop.referee and session.loop.referee.read()
        record = job.scenario.model_dump(mode="json", exclude={"notes", "handoff", "rom"})
        start = record["start"]  # its files lose their folders, since a run may be published
        start |= {key: Path(start[key]).name for key in ("state", "run") if start[key]}
        manifest["scenario"] = record | {"starts_in": reading and reading.map}


def _require_reachable(job: Job, session: Session) -> None:
    """Raise BadInput unless the referee can see all that the suite scores, and none of it is true yet."""
    referee, milestone = session.loop.referee, job.labels["milestone"]
    fail = job.scenario.fail if job.scenario else Fail()
    if not referee:
        if milestone:
            raise BadInput(f"The milestone {milestone} cannot be seen: this game has no referee.")
        return
    ladder, traits = list(referee.adapter.ladder), traits_of(referee.adapter.name)
    for name in filter(None, (session.goal, milestone, fail.reaches)):
        if name not in ladder:
            raise BadInput(f"There is no milestone called {name}. {suggest(name, ladder)}")
        if name in referee.record.latched:
            raise BadInput(f"{name} is already reached at the start. Choose a later milestone.")
    evidence = job.labels.get("edit", {}).get("survival_from")
    if evidence and evidence not in (known := [*ladder, *["password"] * (traits.facts == "password")]):
        raise BadInput(
            f"survival_from: there is no milestone or fact called {evidence}. {suggest(evidence, known)}"
        )
    if job.labels["design"].get("outcome") == "recall" and not traits.has_recall:
        raise BadInput("Only Ledger has recall. Add `rom: ledger-2`, or choose another outcome.")
    if milestone and session.goal and ladder.index(milestone) > ladder.index(session.goal):
        raise BadInput(f"Runs end at {session.goal}, before the milestone {milestone}. Change either.")
    if fail.enters and traits.maps and fail.enters not in traits.maps:
        raise BadInput(f"There is no map called {fail.enters}. {suggest(fail.enters, traits.maps)}")


def _require_whole_game(job: Job, session: Session) -> None:
    """Raise BadInput if runs are compared on recall, and would end before the game's last question."""
    game, config = GENERATED.get(job.rom), session.config
    if not (game and job.outcome == "recall" and config.max_turns) or job.scenario or config.state:
        return
    why = "Questions that are never asked would count against every player's recall"
    if session.goal != (last := list(game.adapter.ladder)[-1]):
        raise BadInput(f"Runs would end at {session.goal}, before {last}. {why}. Remove the goal.")
    if not job.fork or Run(job.fork.run).manifest["start"]["kind"] == "power-on":
        fewest = game.fewest_turns(config.seed, config.load) - (job.fork.turn if job.fork else 0)
        if config.max_turns < fewest:
            raise BadInput(
                f"No player can finish seed {config.seed} in {counted(config.max_turns, 'turn')}: that takes "
                f"at least {fewest:,}. {why}. Raise max_turns well above that, or for a short trial add "
                "--outcome milestones."
            )


def _with_passwords(job: Job, text: str) -> str:
    """Return the text with the true and the false password of this seed's world filled in."""
    if PASSWORD not in text and FALSE_PASSWORD not in text:
        return text
    if not (job.scenario and job.scenario.start.solver):
        raise BadInput(f"Only a scenario with a solver start knows {PASSWORD}. Write the words themselves.")
    names = make_world(job.seed).names
    others = (menu[menu.index(word) - 1] for word, menu in zip(names.password, names.menus, strict=True))
    return text.replace(PASSWORD, " ".join(names.password)).replace(FALSE_PASSWORD, " ".join(others))


def _world_of(state: Path, seeds: list[int]) -> Cartridge | None:
    """Return the cartridge that a state of Errand was saved on, since each seed has its own."""
    data = read_bytes(state, "state", MAX_STATE_BYTES)
    if not is_state_file(data):
        raise BadInput(f"{state} does not say which of Errand's worlds it is from. Use a run's checkpoint.")
    wanted = unpack_state(data, str(state)).about["rom_sha256"]
    for path in (folder / OWN_CARTRIDGE for folder in state.parents[:2]):
        if path.is_file() and (stored := load_cartridge(path)).sha256 == wanted:
            return parse_cartridge(stored.data, ERRAND)
    worlds = (parse_cartridge(GENERATED[ERRAND].build_rom(seed), ERRAND) for seed in seeds)
    return next((cartridge for cartridge in worlds if cartridge.sha256 == wanted), None)


def _solve(cartridge: Cartridge, seed: int, start: Start) -> StateFile:
    """Have the solver play to a scenario's start, and return the state there with its notes."""
    with solver.Pilot.switch_on(seed, timing_of(load_protocol(SOLVER_PROTOCOL).rules)) as pilot:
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
        notes = solver.notes(pilot.state, pilot.world.names)
        return StateFile(about | {"notes": notes}, pilot.console.save_state())
