import textwrap
from pathlib import Path
from typing import Any

import click

from harness.cli import _options as options
from harness.errors import BadInput
from harness.text import counted, one_line, printable

RUNS_NAMED = 5
NOTES_LINES = 12


@click.command("stalls")
@click.argument("folders", nargs=-1, type=options.PATH, metavar="[DIR]...")
@click.option(
    "--top", type=click.IntRange(1), default=10, metavar="N", help="Places to print (10). JSON has them all."
)
@options.as_json
def command(folders: tuple[Path, ...], top: int, as_json: bool) -> None:
    """Find where runs got stuck.

    A stall is a long stretch with few new tiles or, with no referee, little new on screen. Stalls are
    gathered by game, map and tile. Each DIR is a run or holds runs; the default is logs/.
    """
    from harness.analysis.stalls.clusters import cases_in, cluster
    from harness.api.reading import run_folders
    from harness.runlog.run import LOGS

    if not folders and not LOGS.is_dir():
        raise BadInput(f"There are no runs in {LOGS}. Name a run, or a folder that holds runs.")
    runs = run_folders(folders or [LOGS])
    places = cluster(
        case for run in runs for case in cases_in(run, lambda fault: options.tell(f"Warning: {fault}"))
    )
    if as_json:
        options.print_json(places)
        return
    stalls = counted(sum(place["count"] for place in places), "stall")
    found = f"{stalls} at {counted(len(places), 'place')}" if places else "No stalls"
    click.echo(f"{found} in {counted(len(runs), 'run')}.")
    for rank, place in enumerate(places[:top], 1):
        click.echo()
        click.secho(f"{rank}. {_heading(place)}", bold=True)
        click.echo(textwrap.indent(_details(place), "   "))
    if len(places) > top:
        click.echo(f"\nAnd {counted(len(places) - top, 'more place')}: raise --top to see them.")


def _heading(place: dict[str, Any]) -> str:
    from harness.analysis.stalls.stall import KINDS

    game = place["game"] + ("" if place["seed"] is None else f", seed {place['seed']}")
    tile = f": {place['place']}, map {place['map']} at {place['x']},{place['y']}" if place["map"] else ""
    return one_line(f"{KINDS[place['kind']]}{tile} ({game if place['rom_sha256'] else 'imported'})")


def _details(place: dict[str, Any]) -> str:
    from harness.cli._display import short_buttons

    stalls, notes = place["stalls"], place["notes"]
    legs = [
        f"{stall['run']}, turns {stall['first_turn']}-{stall['last_turn']}"
        + ", to the end of its log" * stall["ongoing"]
        for stall in stalls[:RUNS_NAMED]
    ]
    if len(stalls) > RUNS_NAMED:
        legs.append(f"and {len(stalls) - RUNS_NAMED:,} more")
    turns = counted(place["turns"], "turn")
    lines = [
        ("Count", f"{counted(place['count'], 'stall')} in {counted(place['runs'], 'run')}, {turns} in all"),
        *(("" if index else "Where", leg) for index, leg in enumerate(legs)),
        ("Buttons", f"{short_buttons(place['buttons'])} (in {place['repeats']:,} of {turns})"),
        ("Screen", place["screenshot"]),
        ("Fork", place["fork"]),
        ("Notes", f"version {notes['version']}, from turn {notes['turn']}" if notes else "none"),
    ]
    text = printable(notes["text"]).splitlines() if notes else []
    if len(text) > NOTES_LINES:
        rest = counted(len(text) - NOTES_LINES, "more line")
        text[NOTES_LINES:] = [f"… and {rest}, which --json has"]
    return "\n".join([options.aligned(lines), *(f"  | {line}" for line in text)])
