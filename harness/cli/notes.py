"""The `notes` commands. They import rich and the tracer only when needed, so a piped diff is fast."""

import sys
from pathlib import Path
from typing import Any

import click

from harness.cli import options
from harness.cli.display import LiveStatus
from harness.errors import Stop
from harness.lab.notes import history
from harness.lab.notes.diff import as_file, line_counts, unified, word_diff
from harness.lab.notes.history import Version, find_version, without_stand_ins
from harness.runlog.run import Run, open_run
from harness.text import counted, one_line, printable

top_option = click.option(
    "--top", type=click.IntRange(0), default=10, metavar="N", help="Length of each list: 10, or 0 for all."
)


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

    opened = open_run(run)
    entries = without_stand_ins(opened, history.notes_log(opened))
    if as_json:
        options.print_json(entries)
    else:
        print_log(entries, in_utc="created" not in opened.unknown)


@notes_command.command("show")
@click.argument("version")
@options.as_json
def show(version: str, as_json: bool) -> None:
    """Print one version or handoff. Piped to a file, it is exact, and fit for `run --notes`."""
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
    old_run, before = find_version(old)
    new_run, after = (old_run, before) if new is None else find_version(new)
    if new is None:
        before = history.version_before(old_run, after)
    names = _name(old_run, before), _name(new_run, after)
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
@top_option
@click.option("--reader", metavar="CONFIG", help="Also have this config's model read the whole history.")
@click.option("--max-cost", metavar="USD", help="Stop the reader once this much is spent.")
@options.trust
@options.as_json
def trace(run: str, text: str | None, as_json: bool, **flags: Any) -> None:
    """Find what memory lost, or when TEXT entered and left it.

    Without TEXT, list a wiped notebook, and finished goals and lost lessons that came back in nearly their
    own words. Whatever needs judgement takes --reader. TEXT is matched literally, in any letter case.
    RUN may be a folder of runs, which is summed up by arm.
    """
    from harness.cli.memory import asking_callbacks, report_stop
    from harness.cli.notes_text import print_trace, print_traces
    from harness.lab.audit import trace_notes

    stops: list[Stop] = []
    with LiveStatus() as status:
        shown = asking_callbacks(status, stops)
        traced = trace_notes(run, text, **flags, **shown)
    if as_json:
        options.print_json(traced)
    elif "arms" in traced:
        print_traces(traced["runs"], traced["arms"])
    else:
        print_trace(traced)
    if not (as_json or text or flags["reader"]):
        options.tell("This compares words only. For anything that needs judgement, add --reader CONFIG.")
    report_stop(stops)


@notes_command.command("stats")
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
@top_option
@options.as_json
def stats(runs: tuple[str, ...], top: int, as_json: bool) -> None:
    """Compare how runs used their notebooks and handoffs, side by side.

    The figures come first, then each run's sections, its tagged lines and the lines that lasted longest.
    A folder of runs is summed up by arm.
    """
    from harness.cli.notes_text import print_arm_stats, print_stats
    from harness.lab.audit import compare_notes

    figures = compare_notes(runs, options.tell)
    if as_json:
        options.print_json(figures)
    elif isinstance(figures, list):
        print_stats(figures, top)
    else:
        print_arm_stats(figures["arms"])


@notes_command.command("export")
@click.argument("run")
@click.argument("folder", type=options.PATH, metavar="DIR")
@options.as_json
def export(run: str, folder: Path, as_json: bool) -> None:
    """Write each version to a plain file in DIR, a new or empty folder."""
    opened = open_run(run)
    known = history.versions(opened)
    paths = history.write_versions(known, folder)
    if as_json:
        options.print_json(
            [{"file": str(path), **_record(opened, each)} for path, each in zip(paths, known, strict=True)]
        )
    else:
        click.echo(printable(f"Wrote {counted(len(paths), 'version')} to {folder}"))


def _record(run: Run, version: Version) -> dict[str, object]:
    return {"run": str(run.folder), **without_stand_ins(run, version.record())}


def _name(run: Run, version: Version) -> str:
    return one_line(f"{run.folder}@{version.name}", 4000)


def _title(run: Run, version: Version) -> str:
    turn = _record(run, version)["turn"]
    return _name(run, version) + ("" if turn is None else f", turn {turn:,}")


def _write_exactly(text: str) -> None:
    """Print text as UTF-8 with its own line ends, whatever the console's encoding and line ends are."""
    click.echo(text.encode(errors="replace"), nl=False)
