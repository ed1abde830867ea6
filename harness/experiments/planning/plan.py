"""From a suite to its jobs, and what its folder already holds of them."""

import itertools
import shlex
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from harness.errors import BadInput, HarnessError
from harness.experiments.planning.arms import arms_of
from harness.experiments.planning.job import Job, first_difference, spent
from harness.experiments.spec.suite import Suite, folder_name
from harness.runlog.files import MANIFEST
from harness.runlog.records import Json
from harness.runlog.run import LOGS, Run, find_run_folders
from harness.runlog.summary import summarize
from harness.runlog.writer import refuse_used_folder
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
            "repeat": job.repeat,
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
    plan = Plan(suite, out, [])
    plan.read_folder()
    # A suite that began before the clock could run goes on as it began.
    predates_clock = any("clock" not in Run(out / name).manifest["config"] for name in plan.summaries)
    arms = arms_of(suite, out, "stopped" if predates_clock else "running")
    for repeat, seed, arm in itertools.product(range(1, suite.grid.repeats + 1), suite.seeds, arms):
        name = f"{arm.name}/seed-{seed}" + (f"-repeat-{repeat}" if repeat > 1 else "")
        plan.jobs.append(
            arm.model_copy(update={"name": name, "repeat": repeat, "config": arm.config | {"seed": seed}})
        )
    _compare_with_folder(plan)
    return plan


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
            for key in (*CHANGEABLE, "max_turns", "max_cost", "max_stall"):
                if stored.get(key) != job.config[key]:
                    is_cap = key.startswith("max_")
                    changes[
                        f"{key} {job.config[key]}, not {stored.get(key)}" if is_cap else f"a new {key}"
                    ] += 1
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
    if job.official and not run.manifest["official"]:
        raise BadInput(
            f"{run.folder} was not played as official, so this suite cannot be. Choose another --out."
        )
    if key := first_difference(record["settings"], job.settings):
        mend = (
            f"Undo that, and use `vharness report {shlex.quote(str(job.out))} --milestone ID`"
            if key == "milestone"
            else "Undo that change to go on, or start afresh with another --out"
        )
        raise BadInput(f"{run.folder} was played with a different `{key}` than the suite has now. {mend}.")
