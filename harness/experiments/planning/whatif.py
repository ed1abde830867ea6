"""The suite that plays on from one turn of a run, with an edit of its memory and without."""

from collections.abc import Sequence
from pathlib import Path

from harness.analysis.notes.history import turns_played
from harness.errors import BadInput
from harness.experiments import spec
from harness.experiments.planning.job import Job
from harness.experiments.planning.plan import Plan, make_plan
from harness.experiments.spec.edits import Edit
from harness.experiments.spec.suite import folder_name, load_suite
from harness.loop import first_tokens
from harness.reports.outcomes import outcome_called
from harness.runlog.conversation import digest
from harness.runlog.records import Json
from harness.runlog.run import LOGS, Run
from harness.session.fork import memory_at
from harness.session.replay import require_replayable
from harness.text import counted
from harness.userfiles import read_text

TEMPLATE = Path(spec.__file__).with_name("whatif.yaml")


def edit_of(drop: Sequence[str], add: Sequence[str], notes: Path | None, handoff: Path | None) -> Json:
    if not all(text.strip() for text in (*drop, *add)):
        raise BadInput("--drop or --add is empty. Give it some text, or leave it out.")
    files = {"notes": notes, "handoff": handoff}
    edit: Json = {key: read_text(path.expanduser(), f"{key} file") for key, path in files.items() if path}
    edit |= {key: list(texts) for key, texts in (("drop", drop), ("add", add)) if texts}
    if not edit:
        raise BadInput("Say what to change, with --drop TEXT, --add TEXT, --notes FILE or --handoff FILE.")
    return edit


def plan_whatif(run: Run, turn: int, edit: Json, flags: Json, out: Path | None) -> Plan:
    """`flags` are suite keys. Runs end at the milestone, and the run's own cap on cost holds for them all."""
    require_replayable(run)
    if flags.get("outcome") and outcome_called(flags["outcome"]).name == "survival":
        raise BadInput(
            "The unchanged arm has no added line, so whatif cannot compare survival. Leave out --outcome: "
            "the report still shows how long each --add line survived."
        )
    if not 0 <= turn <= (played := turns_played(run)):
        raise BadInput(f"{run.folder} has only {counted(played, 'turn')}. Choose --turn up to that.")
    keys = {
        "fork": {"run": str(run.folder.resolve()), "turn": turn},
        "edits": {"unchanged": {}, "edited": edit},
        "max_total_cost": run.config()["max_cost"],
        **({"goal": flags["milestone"].lower()} if flags.get("milestone") else {}),
    }
    name = f"{folder_name(run.name)}-whatif-{turn}-{digest(edit)[:6]}"
    plan = make_plan(load_suite(str(TEMPLATE), keys | flags), out or LOGS / name)
    unchanged, edited, *_ = memories_of(plan).values()
    if unchanged == edited:
        raise BadInput(f"That edit changes nothing: the memory at turn {turn:,} already reads so.")
    clearings = [0, *(event["turn"] for event in run.events("handoff"))]
    if turn not in clearings:
        age = turn - max(clearing for clearing in clearings if clearing < turn)
        nearest = min(clearings, key=lambda clearing: (abs(clearing - turn), -clearing))
        plan.notices.append(
            f"Turn {turn:,} is not a clearing, so both arms open without the conversation of the last "
            f"{counted(age, 'turn')}, of which no handoff tells. The nearest clearing is --turn {nearest}."
        )
    return plan


def memories_of(plan: Plan) -> dict[str, dict[str, str]]:
    """What each edit's runs open with, in a suite of forks."""
    arms = {job.labels["edit"]["name"]: job for job in plan.jobs if job.fork and job.edit}
    return {
        name: dict(zip(("notes", "handoff"), forked_memory(job), strict=True)) for name, job in arms.items()
    }


def forked_memory(job: Job) -> tuple[str, str]:
    """The notebook and the handoff that a fork opens with: as much as its protocol has room for, edited."""
    assert job.fork
    rules, (notes, handoff) = job.protocol.rules, memory_at(Run(job.fork.run), job.fork.turn)
    handoff = first_tokens(handoff, rules.handoff_limit) if rules.handoff_written else ""
    return (job.edit or Edit()).applied_to(notes if rules.notes_shown != "never" else "", handoff, rules)
