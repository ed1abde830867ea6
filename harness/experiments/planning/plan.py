"""From a suite to its jobs, and what its folder already holds of them."""

import itertools
import shlex
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from harness.config import BUILT_IN_ROMS, Config, names_a_file, validate
from harness.errors import BadInput, HarnessError
from harness.experiments.planning.job import Job, Json, first_difference, settings_of, shown_config, spent
from harness.experiments.spec.scenario import Scenario
from harness.experiments.spec.suite import Player, Suite, folder_name
from harness.protocols import protocol_for
from harness.runlog.files import MANIFEST
from harness.runlog.run import LOGS, Run, find_run_folders, open_run
from harness.runlog.summary import summarize
from harness.runlog.writer import refuse_used_folder
from harness.session.players import is_hosted, is_scripted
from harness.session.resume import CHANGEABLE
from harness.text import counted


@dataclass
class Plan:
    suite: Suite
    out: Path
    jobs: list[Job]  # seed by seed across the arms
    summaries: dict[str, Json] = field(default_factory=dict)  # of every run in `out`, planned or not
    damaged: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    def is_finished(self, job: Job) -> bool:
        return job.name in self.summaries and job.is_finished(self.summaries[job.name])

    @property
    def unfinished(self) -> list[Job]:
        return [job for job in self.jobs if not self.is_finished(job)]

    @property
    def spent(self) -> float:
        return sum(map(spent, self.summaries.values()))

    def status_of(self, job: Job, faults: dict[str, str]) -> Json:
        summary = self.summaries.get(job.name, {})
        status = "finished" if self.is_finished(job) else "unfinished" if summary else "new"
        return {
            "name": job.name,
            "run": str(job.folder),
            "seed": job.config["seed"],
            "status": "fault" if job.name in faults or job.name in self.damaged else status,
            "fault": faults.get(job.name) or self.damaged.get(job.name),
            **{key: summary.get(key) for key in ("stop_reason", "turns", "cost_usd", "last_frame")},
        }

    def read_run(self, name: str) -> None:
        try:
            if (self.out / name / MANIFEST).exists():
                self.summaries[name] = summarize(Run(self.out / name))
        except HarnessError as error:
            self.damaged[name] = str(error)

    def read_folder(self) -> None:
        for folder in find_run_folders(self.out):
            self.read_run(folder.relative_to(self.out).as_posix())


def make_plan(suite: Suite, out: Path | None) -> Plan:
    out = (out or LOGS / folder_name(suite.path.stem)).expanduser().absolute()
    if out.is_file() or (out / MANIFEST).exists():
        raise BadInput(f"{out} is a file or a single run. --out takes the folder for the suite's runs.")
    grid = itertools.product(suite.scenarios, suite.players, suite.protocols)
    arms = [_arm(suite, out, *choice) for choice in grid]
    for name, count in Counter(arm.name for arm in arms).items():
        if count > 1:
            raise BadInput(f"{suite.path} gives two arms the name {name}. Remove or rename one of the two.")
    jobs = []
    for seed, arm in itertools.product(suite.seeds, arms):
        config = arm.config | {"seed": seed}
        jobs.append(arm.model_copy(update={"name": f"{arm.name}/seed-{seed}", "config": config}))
    plan = Plan(suite, out, jobs)
    plan.read_folder()
    _compare_with_folder(plan)
    return plan


def _arm(suite: Suite, out: Path, scenario: Scenario | None, player: Player, protocol: str | None) -> Job:
    values = player.config.model_dump() | {"seed": max(suite.seeds)}
    values["protocol"] = protocol = protocol or player.config.protocol
    if scenario:
        values |= _scenario_keys(scenario, player.config)
    config = validate(Config, values)
    if config.max_turns is None:
        raise BadInput(f"{suite.path} sets no max_turns. Add it: runs are compared under a common cap.")
    own = "own" if config.model == "explorer" else "working"
    rule = Path(protocol).stem if protocol and names_a_file(protocol) else protocol or own
    parts = [folder_name(scenario.name)] if scenario else []
    name = "/".join([*parts, f"{folder_name(player.name)}+{folder_name(rule)}"])
    shown = shown_config(config, player.config_file)
    rules = protocol_for(config)
    return Job(
        suite_file=suite.path,
        flags=suite.flags,
        working_folder=Path.cwd(),
        out=out,
        name=name,
        arm=name,
        player=player.name,
        config=shown,
        config_file=player.config_file,
        protocol=rules,
        scenario=scenario,
        milestone=suite.grid.milestone,
        settings=settings_of(config, rules, shown, scenario, suite.grid.milestone),
        provider=_provider(config),
        max_total_cost=suite.grid.max_total_cost,
        worlds=[0, *suite.seeds[:100]],
    )


def _scenario_keys(scenario: Scenario, config: Config) -> Json:
    rom, game = scenario.rom or config.rom, scenario.game or config.game
    if scenario.start.run:
        parent = open_run(scenario.start.run).manifest
        own = parent["config"]["rom"]
        rom = own if parent["rom"]["stored"] or rom in (None, *BUILT_IN_ROMS) else rom
        game = scenario.game or parent["config"]["game"]
    max_turns = min(scenario.max_turns, config.max_turns or scenario.max_turns)
    start = {"state": scenario.start.state, "save": None, "notes": None}
    return {"rom": rom, "game": game, "goal": scenario.goal, "max_turns": max_turns, **start}


def _provider(config: Config) -> str | None:
    if not is_hosted(config.model):
        return None if is_scripted(config.model) else config.model.partition(":")[0]
    if config.api_base:
        return urlsplit(config.api_base).netloc.rpartition("@")[2]
    return config.model.partition("/")[0]


def _compare_with_folder(plan: Plan) -> None:
    changes: Counter[str] = Counter()
    # Every run of an arm, so that new seeds cannot join ones that were played otherwise.
    arms = {job.arm: job for job in plan.jobs}
    for name in plan.summaries:
        if job := arms.get(name.rpartition("/")[0]):
            require_same_settings(Run(plan.out / name), job)
    for job in plan.unfinished:
        if job.name in plan.summaries:
            stored = Run(job.folder).config()
            for key in (*CHANGEABLE, "max_turns", "max_cost"):
                if stored.get(key) != job.config[key]:
                    is_cap = key.startswith("max_")
                    changes[f"{key} {job.config[key]}, not {stored[key]}" if is_cap else f"a new {key}"] += 1
        elif job.name not in plan.damaged:
            refuse_used_folder(job.folder)
    for change, count in changes.items():
        plan.notices.append(f"{counted(count, 'run')} will go on with {change}.")
    if others := len(plan.summaries.keys() - {job.name for job in plan.jobs}):
        plan.notices.append(
            f"The folder holds {counted(others, 'other run')}, counted in the total cost and in the report."
        )
    if plan.damaged and plan.suite.grid.max_total_cost is not None:
        name, fault = next(iter(plan.damaged.items()))
        raise BadInput(f"What {name} cost is unknown, so max_total_cost cannot be kept. {fault}")


def require_same_settings(run: Run, job: Job) -> None:
    record = run.manifest.get("suite")
    if not record:
        raise BadInput(f"{run.folder} holds a run that no suite made. Move it, or choose another --out.")
    if key := first_difference(record["settings"], job.settings):
        mend = (
            f"Undo that, and use `vharness report {shlex.quote(str(job.out))} --milestone ID`"
            if key == "milestone"
            else "Undo that change to go on, or start afresh with another --out"
        )
        raise BadInput(f"{run.folder} was played with a different `{key}` than the suite has now. {mend}.")
