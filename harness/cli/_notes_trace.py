"""Prints what `notes trace` found."""

import shlex
from collections.abc import Iterator

import click

from harness.cli import _options as options
from harness.runlog.records import Json
from harness.text import counted, one_line

COLOURS = {"left": "red", "entered": "green", "changed": "yellow"}
TITLES = {"wiped": "Notebook wiped", "revived": "Goal revived", "relearned": "Lesson lost and learned again"}
CHANNELS = {"notes": "the notes", "handoff": "the handoff"}
ARM_FIGURES = {
    "runs": "Runs",
    "turns": "Turns",
    "wiped": "Wiped",
    "revived": "Revived",
    "relearned": "Relearned",
    "per_1000_turns": "Per 1,000 turns",
    "ever_in_notes": "Ever in notes",
    "ever_in_handoff": "Ever in handoff",
    "present": "Held at the end",
}
QUOTED = 300


def print_trace(traced: Json) -> None:
    (_print_findings if "findings" in traced else _print_changes)(traced)
    _print_reading(traced)


def print_traces(traces: list[Json], arms: list[Json]) -> None:
    keys = [key for key in ARM_FIGURES if key in arms[0]]
    rows = [(arm["arm"], *("-" if arm[key] is None else f"{arm[key]:,}" for key in keys)) for arm in arms]
    heads = [ARM_FIGURES[key] for key in keys]
    options.print_table(("Arm", *heads), rows, right=heads)
    firsts = [
        (traced["run"], traced["found"], traced["findings"][0]) for traced in traces if traced.get("found")
    ]
    if firsts:
        click.echo()
        rows = [(run, found, first["pattern"], one_line(first["text"], 80)) for run, found, first in firsts]
        options.print_table(("Run", "Findings", "First", ""), rows, right=("Findings",))
    for traced in traces:
        if "reader" in traced:
            click.secho(f"\n{one_line(traced['run'])}", bold=True)
            _print_reading(traced)


def _print_reading(traced: Json) -> None:
    if "reader" in traced:
        from harness.cli._memory_reader import print_reading

        print_reading(traced["reader"])


def _print_findings(traced: Json) -> None:
    findings = traced["findings"]
    if not findings:
        click.echo(f"No loss was found in {_extent(traced)}.")
        return
    for rank, finding in enumerate(findings, 1):
        click.echo(f"{rank:>2}. {click.style(TITLES[finding['pattern']], fg='red')}: ", nl=False)
        click.secho(one_line((finding["revived"] or finding)["text"], QUOTED), bold=True)
        for detail in (*_story(finding), *_milestones(finding, traced)):
            click.echo(f"    {detail}")
        click.echo()
    more = "; --top 0 shows all" if len(findings) < traced["found"] else ""
    options.tell(f"{len(findings)} of {counted(traced['found'], 'finding')} in {_extent(traced)}{more}.")
    first = shlex.quote(f"{traced['run']}@{findings[0]['name']}")
    options.tell(f"To see the first: vharness notes diff {first}")


def _print_changes(traced: Json) -> None:
    quoted = f'"{one_line(traced["text"])}"'
    if not traced["changes"]:
        click.echo(f"{quoted} is in none of {_extent(traced)}.")
        return
    lines = [(reached["turn"], "", "", "milestone", reached["id"]) for reached in traced["milestones"]]
    lines += [(c["turn"], c["name"], c["channel"], c["kind"], c["text"]) for c in traced["changes"]]
    click.secho(f"{'Turn':>6}  Where", bold=True)
    for turn, name, channel, kind, text in sorted(lines, key=lambda line: line[0] or 0):
        label = click.style(f"{kind:<9}", fg=COLOURS.get(kind, "cyan"))
        where = f"{'-' if turn is None else turn:>6}  {channel:<7} {name:<5}"
        click.echo(f"{where}  {label}  {one_line(text, QUOTED)}")
    held_in = " and ".join(CHANNELS[channel] for channel in traced["held_in"])
    click.echo(f"{quoted} is in {held_in or 'neither the notes nor the handoff any more'}.")


def _extent(traced: Json) -> str:
    handoffs = f" and {counted(traced['handoffs'], 'handoff')}" if traced["handoffs"] else ""
    return counted(traced["versions"], "version") + handoffs


def _at(name: str, turn: int | None) -> str:
    return name if turn is None else f"{name} (turn {turn:,})"


def _story(finding: Json) -> Iterator[str]:
    at, goal = _at(finding["name"], finding["turn"]), finding["revived"]
    if goal:
        yield f"Set again in {_at(goal['name'], goal['turn'])}."
    if finding["kind"] == "returned":
        yield f"{finding['last_in']} still says that it was met."
    elif goal:
        yield f"{at} had dropped the record that it was met: {one_line(finding['text'], QUOTED)}"
    else:
        yield f"Last in {finding['last_in']}; gone with {at}."
    if finding["back_name"]:
        back = _at(finding["back_name"], finding["back_turn"])
        yield f"Back in {back}: {one_line(finding['back_text'], QUOTED)}"


def _milestones(finding: Json, traced: Json) -> Iterator[str]:
    if not traced["scored"]:
        return
    before, after = finding["milestone_before"], finding["milestone_after"]
    last = f"{one_line(before['id'])} at turn {before['turn']:,}" if before else "none before"
    wait = counted((after["turn"] if after else traced["turns"]) - finding["turn"], "turn")
    coming = f"next {one_line(after['id'])}, {wait} later" if after else f"none in the {wait} since"
    yield f"Milestones: {last}; {coming}."
