"""The command that replays runs and checks them: verify."""

import sys
from dataclasses import asdict
from typing import Any

import click

import harness
from harness.cli import options
from harness.errors import BadInput, HarnessError
from harness.text import counted, tell


@click.command("verify")
@click.argument("run")
@options.same_rom
@options.same_patch
@options.gba_core
@options.as_json
def verify_command(run: str, as_json: bool, **files: Any) -> None:
    """Replay a run, and compare it with its log.

    Rebuilds every request and frame from the start, and calls no model. Exits 1 at the first difference.
    """

    def on_turn(turn: int) -> None:
        if turn % 500 == 0:
            tell(f"{turn:,} turns agree so far.")

    try:
        result = harness.verify(run, on_turn=on_turn, **files)
    except HarnessError as error:
        if isinstance(error, BadInput) or not as_json:
            raise
        place = {key: getattr(error, key, None) for key in ("turn", "line")}
        options.print_json({"verified": False, **place, "problem": str(error)})
        sys.exit(1)
    if as_json:
        options.print_json({"verified": True, **asdict(result)})
        return
    for remark in result.remarks:
        tell(remark)
    checked = f"{counted(result.turns, 'turn')}, {counted(result.requests, 'request')}"
    click.echo(f"Verified: {checked} and {counted(result.frames, 'frame')} agree with the log.")
