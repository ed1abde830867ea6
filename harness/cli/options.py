"""Holds what several commands share: their options, and their ways to print results."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from harness.text import printable
from harness.text import tell as tell

PATH = click.Path(path_type=Path)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
config = click.option(
    "--config", "config_name", metavar="FILE", help="A config file, or a bundled one's name."
)
model = click.option(
    "--model",
    metavar="NAME",
    help="A litellm name; human, random, solver, scribe or explorer; script:FILE; or FILE.py:Name.",
)
rom = click.option(
    "--rom", metavar="FILE", help="A .gb, .gbc, .gba or .zip file, or ledger-2. Default: errand."
)
patch = click.option("--patch", metavar="FILE", help="An IPS, BPS or UPS patch, applied in memory.")
same_patch = click.option("--patch", metavar="FILE", help="Where the run's patch is now.")
same_rom = click.option("--rom", metavar="FILE", help="Where the run's ROM is now. It is checked by hash.")
gba_core = click.option(
    "--gba-core", type=PATH, metavar="FILE", help="The mGBA core, if not the bundled one."
)
protocol = click.option("--protocol", metavar="NAME|FILE", help="A frozen protocol, or a file of your own.")
max_turns = click.option("--max-turns", metavar="N", help="Stop after this many turns in all.")
max_cost = click.option(
    "--max-cost",
    metavar="USD",
    help="Stop once this much is spent in all; `none` lifts it. Default: the uncached forecast, or $5.",
)
max_stall = click.option("--max-stall", metavar="N", help="Stop once a stall has lasted this many turns.")
notes = click.option("--notes", metavar="FILE", help="Start with this text in the notebook.")
out = click.option(
    "--out", type=PATH, metavar="DIR", help="The run's own folder. Default: a new one in logs/."
)
trust = click.option(
    "--trust", is_flag=True, help="Approve what the files ask for, such as loading code. It is remembered."
)
watch = click.option("--watch", is_flag=True, help="Serve the live viewer while the run plays.")


def print_json(value: object) -> None:
    # ASCII, so that it is the same under every encoding and holds no code that a terminal would obey.
    click.echo(json.dumps(value, indent=2))


def aligned(pairs: Iterable[tuple[str, object]]) -> str:
    """Return labels and values in two columns, leaving out those whose value is None."""
    shown = [(label, printable(str(value))) for label, value in pairs if value is not None]
    width = max(len(label) for label, _ in shown)
    return "\n".join(f"{label:<{width}}  {value}" for label, value in shown)


def print_table(heads: Sequence[str], rows: Iterable[Sequence[object]], right: Iterable[str] = ()) -> None:
    """Print a table of plain text, with the `right` columns aligned right. A pipe gets unwrapped rows."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, header_style="bold")
    for head in heads:
        table.add_column(Text(printable(head)), justify="right" if head in right else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console()
    (console if console.is_terminal else Console(width=10_000)).print(table)
