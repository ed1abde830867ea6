from pathlib import Path
from typing import Any

import click

from harness.cli import _options as options
from harness.errors import BadInput, HarnessError

HEADS = ("Run", "Player", "Protocol", "Game", "Turns", "Milestones", "Cost", "Status")


@click.command("runs")
@click.argument("folders", nargs=-1, type=options.PATH, metavar="[DIR]...")
@options.as_json
def command(folders: tuple[Path, ...], as_json: bool) -> None:
    """List the runs in logs/, or in other folders."""
    from harness.runlog.run import LOGS, Run, find_run_folders
    from harness.runlog.summary import summarize

    for folder in folders:
        if not folder.is_dir():
            raise BadInput(f"There is no folder {folder}. Name one that holds runs.")
    runs = []
    for folder in (run for parent in folders or [LOGS] for run in find_run_folders(parent)):
        try:
            runs.append(summarize(Run(folder)))
        except HarnessError as error:
            options.tell(f"Warning: {error}")
            runs.append({"run": str(folder), "status": "damaged", "error": str(error)})
    if as_json:
        options.print_json(runs)
    elif runs:
        options.print_table(HEADS, map(_row, runs), right=("Turns", "Milestones", "Cost"))
    else:
        options.tell("There are no runs here yet. `vharness run` makes one.")


def _row(run: dict[str, Any]) -> list[object]:
    from harness.cli._display import cost_so_far

    if run["status"] == "damaged":
        return [run["run"], *[""] * (len(HEADS) - 2), "damaged"]
    return [
        run["run"],
        (run["model"] or "unknown") + ("" if run["player"] == "model" else f" ({run['player']})"),
        run["protocol"] + (" (reads memory)" if run["yardstick"] else ""),
        run["rom"] or "unknown",
        "unknown" if run["turns"] is None else f"{run['turns']:,}",
        len(run["milestones"]) if run["scored"] else "unscored",
        cost_so_far(run),
        run["stop_reason"] or run["status"],
    ]
