"""Turns a suite or a whatif into its jobs, and sets them against the runs that its folder already holds."""

import itertools
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.config import Config
from harness.errors import BadInput, HarnessError
from harness.lab.reports.outcomes import outcome_called
from harness.lab.suites.arms import arms_of
from harness.lab.suites.events import load_event
from harness.lab.suites.jobs import Job
from harness.lab.suites.shared_state import SharedState
from harness.lab.suites.spec import Edit
from harness.lab.suites.suite import Suite, edition_that_began, folder_name, load_suite
from harness.runlog.claim import refuse_used_folder
from harness.runlog.conversation import digest
from harness.runlog.files import MANIFEST
from harness.runlog.records import Json
from harness.runlog.run import LOGS, Run, find_run_folders
from harness.runlog.summary import summarize
from harness.session.origin import memory_at
from harness.session.replay import require_replayable
from harness.session.resume import CHANGEABLE
from harness.session.stored_config import inherited_config
from harness.text import counted
from harness.tokens import tokenizer_for
from harness.userfiles import read_text

WHATIF_SUITE = Path(__file__).with_name("whatif.yaml")


@dataclass
class Plan:
    """A suite's jobs, and how far each has got."""

    suite: Suite
    out: Path
    arms: list[Job] = field(default_factory=list)  # one job for each, on the highest seed
    jobs: list[Job] = field(default_factory=list)  # seed by seed across the arms
    summaries: dict[str, Json] = field(default_factory=dict)  # of every run in `out`, planned or not
    damaged: dict[str, str] = field(default_factory=dict)  # why a run cannot be read, by its name
    faults: dict[str, str] = field(default_factory=dict)  # why a run failed in this launch, by its name
    notices: list[str] = field(default_factory=list)
    max_total_cost: float | None = None  # the user's, or else the default
    is_new: bool = True  # whether `out` has yet to become this suite's folder

    def is_finished(self, job: Job) -> bool:
        return job.name in self.summaries and job.is_finished(self.summaries[job.name])

    @property
    def unfinished(self) -> list[Job]:
        return [job for job in self.jobs if not self.is_finished(job)]

    @property
    def is_paid(self) -> bool:
        """Whether any arm has a player that may cost money."""
        return any(arm.provider for arm in self.arms)

    @property
    def cap_is_chosen(self) -> bool:
        """Whether the user has set the total cap, or lifted it."""
        return "max_total_cost" in {*self.suite.grid.model_fields_set, *self.suite.flags}

    def memories(self) -> dict[str, dict[str, str]]:
        """Return the notebook and the handoff that each edit's runs open with, in a suite of forks."""
        return {arm.labels["edit"]["name"]: forked_memory(arm) for arm in self.arms if arm.fork and arm.edit}

    def record(self) -> Json:
        """Return the part of the JSON that a dry run and a played suite have in common."""
        return {
            "folder": str(self.out),
            "runs": [self._status_of(job) for job in self.jobs],
            "warnings": self.notices,
            "memories": self.memories(),
            "max_total_cost": self.max_total_cost,
        }

    def _status_of(self, job: Job) -> Json:
        summary = self.summaries.get(job.name, {})
        fault = self.faults.get(job.name) or self.damaged.get(job.name)
        status = "finished" if self.is_finished(job) else "unfinished" if summary else "new"
        return {
            "name": job.name,
            "run": str(job.folder),
            "seed": job.seed,
            "repeat": job.repeat,
            "status": "fault" if fault else status,
            "fault": fault,
            **{key: summary.get(key) for key in ("stop_reason", "turns", "cost_usd", "last_frame")},
        }

    def read_run(self, name: str) -> None:
        """Read one run's summary again, or note why it cannot be read."""
        try:
            if (self.out / name / MANIFEST).exists():
                self.summaries[name] = summarize(Run(self.out / name))
        except HarnessError as error:
            self.damaged[name] = str(error)

    def read_folder(self) -> None:
        """Read the summary of every run in the suite's folder."""
        for folder in find_run_folders(self.out):
            self.read_run(folder.relative_to(self.out).as_posix())


def plan_suite(file: str, flags: Json, out: Path | None) -> Plan:
    """Return the plan of a suite file. Raise BadInput if `out` holds runs that were played otherwise."""
    suite = load_suite(file, flags)
    out = (out or LOGS / folder_name(suite.path.stem)).expanduser().absolute()
    plan = Plan(suite, out)
    plan.read_folder()
    stored = [Run(out / name).manifest for name in plan.summaries]
    plan.suite = suite = edition_that_began(suite, stored)
    plan.max_total_cost = suite.grid.max_total_cost
    has_runs = not (out / MANIFEST).exists() and any("suite" in manifest for manifest in stored)
    plan.is_new = not (has_runs or SharedState(out).folder.is_dir())
    if plan.is_new:
        refuse_used_folder(out)
    plan.arms = arms_of(suite, out, stored)
    for repeat, seed, arm in itertools.product(range(1, suite.grid.repeats + 1), suite.seeds, plan.arms):
        plan.jobs.append(replace(arm, repeat=repeat, config=arm.config | {"seed": seed}))
    _compare_with_folder(plan)
    _require_handoff_at_fork(plan)
    if suite.grid.official and (departure := _departure_from_event(plan)):
        plan.notices.append(f"A leaderboard would refuse this folder as an entry: {departure}.")
    return plan


def _departure_from_event(plan: Plan) -> str | None:
    """Return how flags or a config make the runs differ from the event that the suite's file is."""
    try:
        event = load_event(str(plan.suite.path))
    except BadInput:
        return None
    if (sorted(plan.suite.seeds), plan.suite.grid.repeats) != (sorted(event.seeds), event.repeats):
        return "its seeds or repeats are not the event's"
    for arm in plan.arms:
        if arm.rom != (event.config.rom or arm.rom) or (arm.config["patch"] and not event.config.patch):
            return "its game is not the event's"
        if arm.config["state"] or arm.config["save"] or arm.scenario:
            return "it does not start from power-on"
        if arm.protocol.label != event.protocol:
            return f"its protocol is not {event.protocol}"
        if difference := event.difference_from(arm.config):
            return difference
    return None


def _require_handoff_at_fork(plan: Plan) -> None:
    """Refuse a fork within a conversation, unless the suite allows it or has already begun."""
    if not (fork := plan.suite.grid.fork):
        return
    run = Run(fork.run)
    handoffs = [event["turn"] for event in run.events("handoff")]
    parent = run.manifest["parent"]
    starts = handoffs if parent and parent["continues"] else [0, *handoffs]
    if fork.turn in starts:
        return
    loss = f"No handoff follows turn {fork.turn:,}, so every arm loses the conversation that was under way."
    if not (fork.fresh or plan.summaries):
        is_whatif = plan.suite.path == WHATIF_SUITE
        turn, fresh = ("--turn", "--fresh") if is_whatif else ("turn:", "`fresh: true` to the fork")
        nearest = min(starts, key=lambda start: (abs(start - fork.turn), -start), default=None)
        other = "" if nearest is None else f" The nearest turn with nothing to lose is {turn} {nearest}."
        raise BadInput(f"{loss}{other} To accept the loss, add {fresh}.")
    plan.notices.append(loss)
    for arm in plan.arms:  # its jobs share these labels
        arm.labels["lost_conversation"] = True


def _compare_with_folder(plan: Plan) -> None:
    """Refuse runs whose settings differ, and add a notice for each change that a resume will make."""
    changes: Counter[str] = Counter()
    # Every run of an arm is checked, so that new seeds cannot join ones that were played otherwise.
    arms = {arm.arm: (arm, arm.full_config()) for arm in plan.arms}
    for name in plan.summaries:
        if arm := arms.get(name.rpartition("/")[0]):
            require_same_settings(Run(plan.out / name), *arm)
    for job in plan.unfinished:
        if job.name in plan.summaries:
            stored = Run(job.folder).config()
            for key in (*CHANGEABLE, "max_turns", "max_cost", "max_stall"):
                if (then := stored.get(key)) != (now := job.config[key]):
                    changes[f"{key} {now}, not {then}" if key.startswith("max_") else f"a new {key}"] += 1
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


def require_same_settings(run: Run, job: Job, config: Config) -> None:
    """Raise BadInput unless a suite made this run, with the settings that the job has now."""
    record = run.manifest.get("suite")
    if not record:
        raise BadInput(f"{run.folder} holds a run that no suite made. Move it, or choose another --out.")
    if job.official and not run.manifest["official"]:
        raise BadInput(
            f"{run.folder} was not played as official, so this suite cannot be. Choose another --out."
        )
    if key := job.first_difference(record["settings"], config):
        fix = (
            f"Undo that, and use `vharness report {shlex.quote(str(job.out))} --milestone ID`"
            if key == "milestone"
            else "Undo that change to go on, or start afresh with another --out"
        )
        raise BadInput(f"{run.folder} was played with a different `{key}` than the suite has now. {fix}.")


def edit_of(lines: Mapping[str, str | Sequence[str]], files: Mapping[str, str | Path | None]) -> Json:
    """Return a whatif's edit, from its lines to drop and add and its files of notes and handoff."""
    edit: Json = {key: [text] if isinstance(text, str) else list(text) for key, text in lines.items()}
    if not all(text.strip() for texts in edit.values() for text in texts):
        raise BadInput("--drop or --add is empty. Give it some text, or leave it out.")
    texts = {key: read_text(Path(path).expanduser(), f"{key} file") for key, path in files.items() if path}
    edit = texts | {key: listed for key, listed in edit.items() if listed}
    if not edit:
        raise BadInput("Say what to change, with --drop TEXT, --add TEXT, --notes FILE or --handoff FILE.")
    return edit


def plan_whatif(run: Run, turn: int, fresh: bool, edit: Json, flags: Json, out: Path | None) -> Plan:
    """Return the plan of a suite that plays on from one turn of a run, with an edit and without.

    `flags` are suite keys. Runs end at the milestone, and a cap that was set on the run's cost holds for all.
    """
    require_replayable(run)
    if flags.get("outcome") and outcome_called(flags["outcome"]).name == "survival":
        raise BadInput(
            "The unchanged arm has no added line, so whatif cannot compare survival. Leave out --outcome: "
            "the report still shows how long each --add line survived."
        )
    if not 0 <= turn <= (played := run.turns_played()):
        raise BadInput(f"{run.folder} has only {counted(played, 'turn')}. Choose --turn up to that.")
    keys = {
        "fork": {"run": str(run.folder.resolve()), "turn": turn, "fresh": fresh},
        "edits": {"unchanged": {}, "edited": edit},
        **({} if (cap := inherited_config(run)["max_cost"]) is None else {"max_total_cost": cap}),
        **({"goal": flags["milestone"].lower()} if flags.get("milestone") else {}),
    }
    name = f"{folder_name(run.name)}-whatif-{turn}-{digest(edit)[:6]}"
    plan = plan_suite(str(WHATIF_SUITE), keys | flags, out or LOGS / name)
    unchanged, edited, *_ = plan.memories().values()
    if unchanged == edited:
        raise BadInput(f"That edit changes nothing: the memory at turn {turn:,} already reads so.")
    return plan


def forked_memory(job: Job) -> dict[str, str]:
    """Return the notes and the handoff that a fork opens with: as much as its protocol allows, edited."""
    assert job.fork
    rules, (notes, handoff) = job.protocol.rules, memory_at(Run(job.fork.run), job.fork.turn)
    handoff = tokenizer_for(rules).cut(handoff, rules.handoff_limit) if rules.handoff_written else ""
    notes = notes if rules.notes_shown != "never" else ""
    notes, handoff = (job.edit or Edit()).applied_to(notes, handoff, rules)
    return {"notes": notes, "handoff": handoff}
