"""The options that `suite` and `whatif` share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from harness.cli import _options as options

_PLAYING = (
    click.option(
        "--outcome",
        metavar="NAME",
        help="Declare turns, milestones, dollars or recall; in a suite file with edits, survival.",
    ),
    options.max_stall,
    click.option(
        "--out", type=options.PATH, metavar="DIR", help="The folder for its runs. Default: in logs/."
    ),
    click.option(
        "--jobs",
        type=click.IntRange(min=1),
        metavar="N",
        help="Runs at once. Default: 6 with a model, one a core without, and one a thread on a cluster.",
    ),
    click.option("--cluster", metavar="ADDRESS", help="Play on the workers of this Dask scheduler."),
    click.option(
        "--dry-run", is_flag=True, help="Forecast dollars, hours and what could be found. Plays nothing."
    ),
    options.as_json,
)


def playing(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_PLAYING):
        command = option(command)
    return command


def overrides(flags: dict[str, Any], configs: tuple[str, ...], models: tuple[str, ...]) -> dict[str, Any]:
    from harness.config import anchored, find_config
    from harness.experiments.spec import suite

    named = [{"config": str(find_config(name).absolute())} for name in configs]
    named += [anchored({"model": name}, Path()) for name in models]
    given = {key: value for key, value in flags.items() if value is not None}
    return suite.overrides(given) | ({"models": named} if named else {})
