"""Makes a leaderboard from its entries, and writes it as static pages that work from a file or any host."""

import json
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from harness.lab.export.page import write_page
from harness.lab.leaderboard.board import GROWING, make_board
from harness.lab.leaderboard.entries import ShowProgress, checked_entries, terms_of
from harness.lab.reports import tables
from harness.lab.reports.arms import Arm
from harness.lab.reports.outcomes import OUTCOMES
from harness.lab.reports.page import render
from harness.lab.reports.plots import board_plots
from harness.lab.reports.wording import p_in_words
from harness.lab.suites.events import load_event
from harness.runlog.claim import claimed, refuse_used_folder
from harness.runlog.records import Json
from harness.session.replay import Given

INDEX, BOARD = "index.html", "leaderboard.json"
CHECKED = (
    "Every run was replayed, and its screens, score and costs agree with its log. "
    "Which model played, and at what prices, is the entrant's word: a replay cannot show that."
)


def leaderboard(
    event_name: str | Path,
    sources: Sequence[Path],
    out: Path | None = None,
    *,
    rom: str | Path | None = None,
    gba_core: Path | None = None,
    trust: bool = False,
    on_progress: ShowProgress = lambda what, done, total: None,
) -> Json:
    """Check and rank an event's entries, and return what `vharness leaderboard --json` prints.

    `out` gets the web site, in place of an earlier one. `rom` is the cartridge, if the event does not
    name one. `trust` approves the code of a referee that the event names.
    """
    terms = terms_of(load_event(str(event_name)), Given(rom, gba_core=gba_core, trust=trust, entry=True))
    if out and not ((out := out.expanduser()) / BOARD).is_file():
        refuse_used_folder(out)
    with claimed(out) if out else nullcontext(), tempfile.TemporaryDirectory(prefix="vharness-") as scratch:
        board, arms = make_board(terms, checked_entries(terms, sources, Path(scratch), on_progress))
        if out:
            _write_site(board, arms, out, on_progress)
    return board


def _write_site(board: Json, arms: list[Arm], folder: Path, on_progress: ShowProgress) -> None:
    """Write the index, and for each standing a folder with its page and its runs' pages."""

    def write(path: Path, template: str, **values: object) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        shared = {"board": board, "outcome": OUTCOMES[board["event"]["outcome"]]}
        path.write_text(render(f"leaderboard/{template}", **shared, **values), encoding="utf-8")

    (folder / BOARD).write_text(json.dumps(board), encoding="utf-8")  # first, as it marks the folder as ours
    for earlier in filter(Path.is_dir, folder.glob("entry-*")):
        if earlier.name.removeprefix("entry-").isdigit():
            shutil.rmtree(earlier)
    for done, (standing, arm) in enumerate(zip(board["standings"], arms, strict=True)):
        on_progress("Entries written", done, len(arms))
        own = folder / f"entry-{standing['number']}"
        write(own / INDEX, "entry.html", standing=standing)
        for number, run in enumerate(arm.runs, 1):
            write_page(run.run, range(1, run.turns + 1), own / f"run-{number}.html", home=INDEX)
    runs = [run for standing in board["standings"] for run in standing["played"]]
    group = board["event"] | {"arms": board["standings"], "runs": runs, "sweep": []}
    progress = OUTCOMES[group["outcome"] if group["outcome"] in GROWING else "milestones"].title + " so far"
    plots = board_plots(group, progress) if arms else None
    write(folder / INDEX, INDEX, group=group, plots=plots, remarks=remarks(board), gap=_gap)


def standings_table(board: Json) -> tables.Table:
    """Return a row for each standing, for the terminal."""
    outcome, standings = OUTCOMES[board["event"]["outcome"]], board["standings"]
    columns = {
        "Rank": [str(one["rank"]) for one in standings],
        "Model": [one["model"] for one in standings],
        "Entry": [one["entry"] for one in standings],
        f"Mean {outcome.name}": [tables.mean(one, outcome) for one in standings],
        "Questions unreached": [tables.unreached(one["recall"]) for one in standings],
        "Against the next": [_gap(one["against_next"]) for one in standings],
        "Cost a run": [tables.cost(one, one["runs"]) for one in standings],
    }
    return tables.without_empty_columns(columns)


def _gap(comparison: Json | None) -> str:
    if comparison is None:
        return tables.NOTHING
    if comparison["outcome"] == "dollars" and len(set(comparison["arrived"])) > 1:
        return "got there more often"
    if comparison["verdict"] == "different":
        return f"clearly ahead, {p_in_words(comparison['p'])}"
    return "cannot be told apart" + (" on so few seeds" if comparison["verdict"] == "too_few" else "")


def remarks(board: Json) -> list[str]:
    """Return the sentences that follow the standings: each reference line, and what was checked."""
    outcome = OUTCOMES[board["event"]["outcome"]]
    lines = [
        f"For reference, {name} (scripted, not a model): {outcome.amount(value)}."
        for name, value in board["references"].items()
    ]
    return [*lines, CHECKED if board["standings"] else "No entry stands."]
