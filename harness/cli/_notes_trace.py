"""Prints what `notes trace` found."""

from collections.abc import Iterator
from typing import Any

import click

from harness.cli import _options as options
from harness.text import counted, one_line

Json = dict[str, Any]
COLOURS = {"dropped": "red", "left": "red", "returned": "green", "entered": "green", "changed": "yellow"}


def print_findings(traced: Json) -> None:
    findings, versions = traced["findings"], counted(traced["versions"], "version")
    if not findings:
        click.echo(f"No long-standing line was dropped or came back in {versions}.")
        return
    for rank, finding in enumerate(findings, 1):
        where = f"{finding['kind'].capitalize()} at turn {finding['turn']:,} (v{finding['version']})"
        click.echo(f"{rank:>2}. {click.style(where, fg=COLOURS[finding['kind']])}: ", nl=False)
        click.secho(one_line(finding["text"], 300), bold=True)
        for detail in (*_story(finding), *_milestones(finding, traced)):
            click.echo(f"    {detail}")
        click.echo()
    more = "; --top 0 shows all" if len(findings) < traced["found"] else ""
    options.tell(f"{len(findings)} of {counted(traced['found'], 'finding')} in {versions}{more}.")
    options.tell(f"To see the first: vharness notes diff {traced['run']}@v{findings[0]['version']}")


def print_changes(traced: Json) -> None:
    quoted = f'"{one_line(traced["text"])}"'
    if not traced["changes"]:
        click.echo(f"{quoted} is in none of {counted(traced['versions'], 'version')}.")
        return
    lines = [(reached["turn"], 0, "", "milestone", reached["id"]) for reached in traced["milestones"]]
    lines += [(c["turn"], 1, c["name"], c["kind"], c["text"]) for c in traced["changes"]]
    click.secho(f"{'Turn':>6}  Version", bold=True)
    for turn, _, version, kind, text in sorted(lines, key=lambda line: line[:2]):
        label = click.style(f"{kind:<9}", fg=COLOURS.get(kind, "cyan"))
        click.echo(f"{turn:>6}  {version:<7}  {label}  {one_line(text, 300)}")
    click.echo(f"{quoted} is {'in' if traced['present'] else 'no longer in'} the notes.")


def _story(finding: Json) -> Iterator[str]:
    turn, since, revived = finding["turn"], finding["since_turn"], finding["revived"]
    span = f"since turn {since:,}, for {counted(turn - since, 'turn')}"
    if finding["kind"] == "returned":
        yield f"It had been gone {span}."
        return
    back = finding["back_turn"]
    ending = "" if back is None else f" It was back at turn {back:,}, {counted(back - turn, 'turn')} later."
    yield f"It had stood {span}.{ending}"
    if revived:
        yield f"Possibly revived at turn {revived['turn']:,}: {one_line(revived['text'], 300)}"
        retired, until = revived["retired_turn"], revived["until_turn"]
        past = "" if retired is None else f" One like it had been put away at turn {retired:,}."
        stay = (
            "stands to the end" if until is None else f"stood for {counted(until - revived['turn'], 'turn')}"
        )
        yield f"That goal {stay}.{past}"


def _milestones(finding: Json, traced: Json) -> Iterator[str]:
    if not traced["scored"]:
        return
    before, after = finding["milestone_before"], finding["milestone_after"]
    last = f"{one_line(before['id'])} at turn {before['turn']:,}" if before else "none before"
    wait = counted((after["turn"] if after else traced["turns"]) - finding["turn"], "turn")
    coming = f"next {one_line(after['id'])}, {wait} later" if after else f"none in the {wait} since"
    yield f"Milestones: {last}; {coming}."
