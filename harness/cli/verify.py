"""The command that replays runs and checks them: verify."""

import sys
from dataclasses import asdict
from functools import partial
from typing import Any

import click

from harness.cli import options
from harness.cli.display import LiveStatus
from harness.cli.share import show_count
from harness.errors import BadInput
from harness.lab.export.entries import verify_place
from harness.runlog.run import find_folder, is_run
from harness.session.replay import Given
from harness.session.verify import Verdict, verdict_on
from harness.text import counted, printable, tell


@click.command("verify")
@click.argument("place", metavar="RUN|DIR|FILE.zip")
@options.same_rom
@options.same_patch
@click.option("--game", metavar="FILE.py:Name|DIR", help="The outside referee that scored the run.")
@options.gba_core
@options.trust
@options.as_json
def verify_command(place: str, as_json: bool, **flags: Any) -> None:
    """Replay runs, and check their logs, scores and labels.

    Rebuilds every request and frame on every core, and calls no model. Exits with 0 if all is true, 1 at a
    difference, 2 if a run cannot be replayed, and 3 if a score or a label could not be checked.
    """
    given, alone = Given(**flags), is_run(place)
    with LiveStatus(plain_every=5) as status:
        if alone:
            verdicts = [verdict_on(find_folder(place), given, partial(show_count, status, "Turns replayed"))]
        else:
            verdicts = verify_place(place, given, partial(show_count, status, "Runs checked"))
    first, passed = verdicts[0], sum(verdict.verified for verdict in verdicts)
    if alone and first.status == BadInput.exit_code:
        raise BadInput(first.problem)
    if as_json:
        whole = {"verified": passed == len(verdicts), "runs": [asdict(verdict) for verdict in verdicts]}
        options.print_json(asdict(first) if alone else whole)
    else:
        for verdict in verdicts:
            _print_verdict(verdict, "" if alone else f"{verdict.run}: ")
        if not alone:
            click.echo(f"{passed:,} of {counted(len(verdicts), 'run')} passed.")
    sys.exit(min((verdict.status for verdict in verdicts if verdict.status), default=0))


def _print_verdict(verdict: Verdict, name: str) -> None:
    for line in [*verdict.remarks, *[f"Error: {verdict.problem}"] * (not verdict.verified)]:
        tell(line if verdict.run in line else name + line)
    if verdict.verified:
        counts = f"{counted(verdict.turns, 'turn')}, {counted(verdict.requests, 'request')}"
        line = f"{counts} and {counted(verdict.frames, 'frame')} agree with the log."
        word, official = (
            "Verified" if verdict.finished else "Unfinished",
            " It is official." * verdict.official,
        )
        click.echo(printable(f"{name}{word}: {line}{official}"))
