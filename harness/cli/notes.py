import sys
from pathlib import Path

import click

from harness.cli import _options as options
from harness.text import counted, one_line, printable


@click.group("notes")
def command() -> None:
    """Read the model's notebook: log, show, diff, trace, stats and export.

    A VERSION is RUN (its latest), RUN@v12 (version 12) or RUN@t340 (as turn 340 left it).
    All of these work on a run in progress.
    """


@command.command("log")
@click.argument("run")
@options.as_json
def log(run: str, as_json: bool) -> None:
    """List every version, refused rewrite and handoff."""
    from harness.analysis.notes.log import notes_log
    from harness.cli._notes_tables import print_log
    from harness.runlog.run import open_run

    entries = notes_log(open_run(run))
    (options.print_json if as_json else print_log)(entries)


@command.command("show")
@click.argument("version")
@options.as_json
def show(version: str, as_json: bool) -> None:
    """Print one version. Piped to a file, it is exact, and fit for `run --notes`."""
    from harness.analysis.notes.diff import as_file
    from harness.analysis.notes.history import find_version

    run, found = find_version(version)
    if as_json:
        options.print_json({"run": str(run.folder), **found.record(), "text": found.text})
    elif not found.text:
        options.tell("The notebook is empty.")
    elif sys.stdout.isatty():
        options.tell(f"Version {found.number}, from turn {found.turn:,}, {counted(found.tokens, 'token')}\n")
        click.echo(printable(found.text))
    else:
        _write_exactly(as_file(found.text))


@command.command("diff")
@click.argument("old", metavar="VERSION")
@click.argument("new", metavar="[VERSION]", required=False)
@click.option("--words", "layout", flag_value="words", help="Mark changed words. The default at a terminal.")
@click.option("-y", "--side-by-side", "layout", flag_value="sides", help="Show two columns.")
@click.option("-u", "--unified", "layout", flag_value="unified", help="Print a patch. The default in a pipe.")
@options.as_json
def diff(old: str, new: str | None, layout: str | None, as_json: bool) -> None:
    """Compare two versions, of one run or of two.

    With one VERSION, show what that rewrite changed.
    """
    from harness.analysis.notes.diff import line_counts, unified, word_diff
    from harness.analysis.notes.history import find_version, version_before

    old_run, before = find_version(old)
    new_run, after = (old_run, before) if new is None else find_version(new)
    if new is None:
        before = version_before(old_run, after)
    names = (
        one_line(f"{old_run.folder}@v{before.number}", 4000),
        one_line(f"{new_run.folder}@v{after.number}", 4000),
    )
    at_terminal = sys.stdout.isatty()
    layout = layout or ("words" if at_terminal else "unified")

    if as_json:
        options.print_json(
            {
                "old": {"run": str(old_run.folder), **before.record()},
                "new": {"run": str(new_run.folder), **after.record()},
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
        from harness.cli._notes_diff import print_sides, print_words

        titles = f"{names[0]}, turn {before.turn:,}", f"{names[1]}, turn {after.turn:,}"
        (print_words if layout == "words" else print_sides)(before.text, after.text, titles)


@command.command("trace")
@click.argument("run")
@click.argument("text", required=False)
@click.option(
    "--top",
    type=click.IntRange(0),
    default=10,
    metavar="N",
    help="Findings to show: 10 by default, 0 for all.",
)
@options.as_json
def trace(run: str, text: str | None, top: int, as_json: bool) -> None:
    """Find what the notes lost, or when TEXT entered and left them.

    Without TEXT, list the long-standing lines that were dropped and those that came back, the most
    telling first. TEXT is matched literally, in any letter case.
    """
    from harness.analysis.notes.trace import trace_losses, trace_text
    from harness.cli._notes_trace import print_changes, print_findings
    from harness.runlog.run import open_run

    if text is None:
        traced = trace_losses(open_run(run))
        traced |= {"found": len(traced["findings"]), "findings": traced["findings"][: top or None]}
        (options.print_json if as_json else print_findings)(traced)
    else:
        (options.print_json if as_json else print_changes)(trace_text(open_run(run), text))


@command.command("stats")
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
@options.as_json
def stats(runs: tuple[str, ...], as_json: bool) -> None:
    """Compare how runs used their notebooks, side by side."""
    from harness.analysis.notes.stats import notes_stats
    from harness.cli._notes_tables import print_stats
    from harness.runlog.run import open_run

    figures = [notes_stats(open_run(run)) for run in runs]
    (options.print_json if as_json else print_stats)(figures)


@command.command("export")
@click.argument("run")
@click.argument("folder", type=options.PATH, metavar="DIR")
@options.as_json
def export(run: str, folder: Path, as_json: bool) -> None:
    """Write each version to a plain file in DIR, a new or empty folder."""
    from harness.analysis.notes.files import write_versions
    from harness.analysis.notes.history import versions
    from harness.runlog.run import open_run

    known = versions(open_run(run))
    paths = write_versions(known, folder)
    if as_json:
        options.print_json(
            [{"file": str(path), **version.record()} for path, version in zip(paths, known, strict=True)]
        )
    else:
        click.echo(printable(f"Wrote {counted(len(paths), 'version')} to {folder}"))


def _write_exactly(text: str) -> None:
    """As UTF-8 with its own line ends, whatever the console's are."""
    click.echo(text.encode(errors="replace"), nl=False)
