"""The --reader flag of `notes trace`."""

from collections.abc import Sequence

import click

from harness.cli._memory_asking import asked_and_paid, request_progress
from harness.cli._options import tell
from harness.errors import Stop
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.text import counted, one_line

KINDS = {"loss": "Lost", "revived": "Revived", "contradiction": "Contradiction", "unyielding": "Never yields"}
LONGEST_LINE = 400


def ask_reader(runs: Sequence[Run], config_name: str, max_cost: str | None) -> tuple[list[Json], Stop | None]:
    from harness.inquiry.asking import reader_config
    from harness.inquiry.reader.reading import read_runs

    with request_progress() as progress:
        return read_runs(runs, reader_config(config_name, max_cost), tell=tell, progress=progress)


def print_reading(reading: Json) -> None:
    findings = reading["findings"]
    click.secho(f"Read by {asked_and_paid(reading)}", bold=True)
    counts = [
        f"{counted(len(findings), 'finding')} in {counted(reading['pieces'], 'piece')}",
        f"{reading['thrown_out']:,} thrown out for want of true quotes",
        reading["unreadable_pieces"]
        and f"{counted(reading['unreadable_pieces'], 'reply', 'replies')} unreadable",
        reading["unread_pieces"] and f"{counted(reading['unread_pieces'], 'piece')} not read yet",
    ]
    click.echo("; ".join(filter(None, counts)) + ".")
    for rank, finding in enumerate(findings, 1):
        click.echo(f"\n{rank}. {KINDS[finding['kind']]}: {one_line(finding['summary'], LONGEST_LINE)}")
        for quote in finding["quotes"]:
            where = quote["version"] + ("" if quote["turn"] is None else f", turn {quote['turn']}")
            click.echo(f"   {where} | {one_line(quote['text'], LONGEST_LINE)}")
