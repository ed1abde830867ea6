"""Prints the figures in docs/performance.md for bills, turns, long runs and many runs."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks import bill, breakdown, long_run, many_runs, overhead, probes, viewer
from benchmarks.workload import Figure

PARTS = ("overhead", "breakdown", "bill", "long", "many", "viewer", "probes")


def measure(part: str, folder: Path, gba_rom: str) -> Iterator[Figure]:
    """Yield the figures of one part, playing its runs in `folder`."""
    if part == "overhead":
        yield from overhead.figures(folder, gba_rom)
    elif part == "bill":
        yield from bill.figures(folder)
        yield from long_run.reader_figures(folder / "blank-page-v1")
    elif part == "viewer":
        seconds = viewer.seconds_to_open()["whole_page"]
        yield Figure("The viewer opens 50,000 turns", f"{seconds:.2f} s", "", "2 s", seconds < 2)
    else:
        module = {"breakdown": breakdown, "long": long_run, "many": many_runs, "probes": probes}[part]
        yield from module.figures(folder)


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--gba-rom", default="testcard-gba", help="A GBA game. Default: our test card.")
def main(parts: tuple[str, ...], gba_rom: str) -> None:
    """Measure each figure beside its baseline. Use an idle machine."""
    click.echo("| Figure | Measured | Baseline | Target | Holds |\n| --- | --- | --- | --- | --- |")
    with TemporaryDirectory() as folder:
        for part in parts or PARTS:
            for figure in measure(part, Path(folder), gba_rom):
                cells = [
                    figure.name,
                    figure.measured,
                    figure.baseline,
                    figure.target,
                    {True: "yes", False: "no", None: ""}[figure.holds],
                ]
                click.echo(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
