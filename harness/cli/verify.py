import sys
from dataclasses import asdict
from pathlib import Path

import click

from harness.cli import _options as options
from harness.errors import BadInput, HarnessError
from harness.text import counted


@click.command("verify")
@click.argument("run")
@options.same_rom
@options.same_patch
@options.gba_core
@options.as_json
def command(run: str, rom: str | None, gba_core: Path | None, as_json: bool, patch: str | None) -> None:
    """Replay a run, and compare it with its log.

    Rebuilds every request and frame from the start, and calls no model. Exits 1 at the first difference.
    """
    from harness.api.playing import verify

    def on_turn(turn: int) -> None:
        if turn % 500 == 0:
            options.tell(f"{turn:,} turns agree so far.")

    try:
        result = verify(run, rom=rom, patch=patch, gba_core=gba_core, on_turn=on_turn)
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
        options.tell(remark)
    checked = f"{counted(result.turns, 'turn')}, {counted(result.requests, 'request')}"
    click.echo(f"Verified: {checked} and {counted(result.frames, 'frame')} agree with the log.")
