"""None"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from harness.cli import options
from harness.errors import BadInput
from harness.text import counted, one_line, printable

if TYPE_CHECKING:
    from harness.lab.notes.history import Version
    from harness.runlog.run import Run


@click.group("notes")
def notes_command() -> None:
    """Read the model's notebook and handoffs: log, show, diff, trace, stats and export.

    A VERSION is RUN (its latest notes), RUN@v12 (version 12), RUN@t340 (the notes as turn 340 left them)
    or RUN@h3 (handoff 3). All of these work on a run in progress.
    """


@notes_command.command("log")
@click.argument("run")
@options.as_json
def log(run: str, as_json: bool) -> None:
    """List every version, refused rewrite and handoff."""
    from harness.cli.notes_text import print_log
    from harness.lab.notes.history import notes_log, unknown_of, without_stand_ins
    from harness.runlog.run import open_run

    opened = open_run(run)
    entries = without_stand_ins(opened, notes_log(opened))
    if as_json:
        options.print_json(entries)
    else:
        print_log(entries, in_utc="created" not in unknown_of(opened))


@notes_command.command("show")
@click.argument("version")
@options.as_json
def show(version: str, as_json: bool) -> None:
    """Print one version or handoff. Piped to a file, it is exact, and fit for `run --notes`."""
    from harness.lab.notes.diff import as_file
    from harness.lab.notes.history import find_version

    run, found = find_version(version)
    if as_json:
        options.print_json({**_record(run, found), "text": found.text})
    elif not found.text:
        options.tell(f"The {'notebook' if found.channel == 'notes' else 'handoff'} is empty.")
    elif sys.stdout.isatty():
        options.tell(f"{_title(run, found)}, {counted(found.tokens, 'token')}\n")
        click.echo(printable(found.text))
    else:
        _write_exactly(as_file(found.text))


@notes_command.command("diff")
@click.argument("old", metavar="VERSION")
@click.argument("new", metavar="[VERSION]", required=False)
@click.option("--words", "layout", flag_value="words", help="Mark changed words. The default at a terminal.")
@click.option("-y", "--side-by-side", "layout", flag_value="sides", help="Show two columns.")
@click.option("-u", "--unified", "layout", flag_value="unified", help="Print a patch. The default in a pipe.")
@options.as_json
def diff(old: str, new: str | None, layout: str | None, as_json: bool) -> None:
    """Compare two versions or handoffs, of one run or of two.

    With one VERSION, show what changed since the version or handoff before it.
    """
    from harness.lab.notes.diff import line_counts, unified, word_diff
    from harness.lab.notes.history import find_version, version_before

    old_run, before = find_version(old)
    new_run, after = (old_run, before) if new is None else find_version(new)
    if new is None:
        before = version_before(old_run, after)
    names = (
        one_line(f"{old_run.folder}@{before.name}", 4000),
        one_line(f"{new_run.folder}@{after.name}", 4000),
    )
    at_terminal = sys.stdout.isatty()
    layout = layout or ("words" if at_terminal else "unified")

    if as_json:
        options.print_json(
            {
                "old": _record(old_run, before),
                "new": _record(new_run, after),
                **line_counts(before.text, after.text),
                "words": [{"kind": kind, "text": text} for kind, text in word_diff(before.text, after.text)],
                "unified": unified(before.text, after.text, *names),
            }
        )
    elif before.text == after.text:
        options.tell(f"{names[0]} and {names[1]} are the same.")
    elif layout == "unified":
        patch = unified(before.text, after.text, *names)
        _write_exactly(printable(patch) if at_terminal else patch)
    else:
        from harness.cli.notes_text import print_sides, print_words

        titles = _title(old_run, before), _title(new_run, after)
        (print_words if layout == "words" else print_sides)(before.text, after.text, titles)


@notes_command.command("trace")
@click.argument("run")
@click.argument("text", required=False)
@click.option(
    "--top",
    type=click.IntRange(0),
    default=10,
    metavar="N",
    help="Findings to show: 10 by default, 0 for all.",
)
@click.option("--reader", metavar="CONFIG", help="Also have this config's model read the whole history.")
@click.option("--max-cost", metavar="USD", help="Stop the reader once this much is spent.")
@options.as_json
def trace(
    run: str, text: str | None, top: int, reader: str | None, max_cost: str | None, as_json: bool
) -> None:
    """Find what memory lost, or when TEXT entered and left it.

    Without TEXT, list a wiped notebook, finished goals that were set again, and lessons that left both
    the notes and the handoff and were learned again. TEXT is matched literally, in any letter case.
    RUN may be a folder of runs, which is summed up by arm.
    """
    from harness.cli.notes_text import print_trace, print_traces, read_each
    from harness.lab.notes.history import is_run, without_stand_ins
    from harness.lab.notes.stats import by_arm, total_losses, total_mentions
    from harness.lab.notes.trace import trace_losses, trace_text

    if reader is not None and text is not None:
        raise BadInput("--reader looks for losses, and takes no TEXT. Leave one of them out.")
    if reader is None and max_cost is not None:
        raise BadInput("--max-cost caps what --reader spends. Without it, tracing is free.")
    by_run = read_each([run], trace_losses if text is None else lambda each: trace_text(each, text))
    traces = list(by_run.values())
    arms = None if is_run(run) else by_arm(traces, total_losses if text is None else total_mentions)
    for traced in traces if text is None else ():
        traced |= {"found": len(traced["findings"]), "findings": traced["findings"][: top or None]}
    if reader is not None:
        from harness.cli.memory import ask_reader, report_stop

        readings, stop = ask_reader(list(by_run), reader, max_cost)
        for (opened, traced), reading in zip(by_run.items(), readings, strict=True):
            traced["reader"] = without_stand_ins(opened, reading)

    if as_json:
        options.print_json(traces[0] if arms is None else {"arms": arms, "runs": traces})
    elif arms is None:
        print_trace(traces[0])
    else:
        print_traces(traces, arms)
    if reader is not None:
        report_stop(stop)


@notes_command.command("stats")
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
@options.as_json
def stats(runs: tuple[str, ...], as_json: bool) -> None:
    """Compare how runs used their notebooks and handoffs, side by side.

    A folder of runs is summed up by arm.
    """
    from harness.cli.notes_text import print_arm_stats, print_stats, read_each
    from harness.lab.notes.history import is_run
    from harness.lab.notes.stats import by_arm, mean_stats, notes_stats

    figures = list(read_each(runs, notes_stats).values())
    if all(map(is_run, runs)):
        (options.print_json if as_json else print_stats)(figures)
    elif as_json:
        options.print_json({"arms": by_arm(figures, mean_stats), "runs": figures})
    else:
        print_arm_stats(by_arm(figures, mean_stats))


@notes_command.command("export")
@click.argument("run")
@click.argument("folder", type=options.PATH, metavar="DIR")
@options.as_json
def export(run: str, folder: Path, as_json: bool) -> None:
    """Write each version to a plain file in DIR, a new or empty folder."""
    from harness.lab.notes.history import versions, write_versions
    from harness.runlog.run import open_run

    opened = open_run(run)
    known = versions(opened)
    paths = write_versions(known, folder)
    if as_json:
        options.print_json(
            [{"file": str(path), **_record(opened, each)} for path, each in zip(paths, known, strict=True)]
        )
    else:
        click.echo(printable(f"Wrote {counted(len(paths), 'version')} to {folder}"))


def _record(run: "Run", version: "Version") -> dict[str, object]:
    from harness.lab.notes.history import without_stand_ins

    return {"run": str(run.folder), **without_stand_ins(run, version.record())}


def _title(run: "Run", version: "Version") -> str:
    turn = _record(run, version)["turn"]
    return one_line(f"{run.folder}@{version.name}", 4000) + ("" if turn is None else f", turn {turn:,}")


def _write_exactly(text: str) -> None:
    """As UTF-8 with its own line ends, whatever the console's are."""
    click.echo(text.encode(errors="replace"), nl=False)
