"""Prints the diffs, tables and traces of the `notes` commands."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

import click
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.cli import options
from harness.cli.display import cost_so_far
from harness.cli.memory import print_reading
from harness.lab.notes.diff import Kind, Row, as_file, row_spans, rows
from harness.lab.notes.stats import COMPARED
from harness.runlog.records import Json
from harness.text import counted, one_line, printable

STYLES = {"same": "", "removed": "red strike", "added": "bold green"}
# These mark the changes when the output has no colour.
MARKS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}

COUNTS = {"Chars": "chars", "Tokens": "tokens", "Added": "added", "Changed": "changed", "Dropped": "dropped"}
ARM_FIGURES = {
    "Runs": "runs",
    "Turns": "turns",
    "Rewrites": "rewrites",
    "Refused": "refusals",
    "Notes size": "mean_tokens",
    "Final size": "final_tokens",
    "Handoffs": "written_handoffs",
    "Handoff size": "mean_handoff_tokens",
}
CONTENTS = {
    "sections": "sections of",
    "tagged_lines": "tagged lines in",
    "longest_lines": "longest-lasting lines in",
}
BARS, BAR_COUNT = " ▁▂▃▄▅▆▇█", 16

COLOURS = {"left": "red", "entered": "green", "changed": "yellow"}
TITLES = {"wiped": "Notebook wiped", "revived": "Goal revived", "relearned": "Lesson lost and learned again"}
CHANNELS = {"notes": "the notes", "handoff": "the handoff"}
ARM_LOSS_FIGURES = {
    "runs": "Runs",
    "turns": "Turns",
    "wiped": "Wiped",
    "revived": "Revived",
    "relearned": "Relearned",
    "per_1000_turns": "Per 1,000 turns",
    "ever_in_notes": "Ever in notes",
    "ever_in_handoff": "Ever in handoff",
    "present": "Held at the end",
}
QUOTED = 300


def print_words(old: str, new: str, titles: tuple[str, str]) -> None:
    """Print two texts in one column, with the changed words marked."""
    console = Console()
    heads = Text(f"- {titles[0]}", "red"), Text(f"+ {titles[1]}", "green")
    console.print(*heads, "", sep="\n", soft_wrap=True)
    for row in rows(as_file(old), as_file(new)):
        console.print(Text.assemble(_sign(row), " ", _marked(row, console)), soft_wrap=True)


def print_sides(old: str, new: str, titles: tuple[str, str]) -> None:
    """Print two texts side by side, with the changed words marked."""
    console = Console()
    table = Table(box=box.MINIMAL, show_edge=False, pad_edge=False, expand=True)
    table.add_column(Text(titles[0]), ratio=1, overflow="fold")
    table.add_column(width=1)
    table.add_column(Text(titles[1]), ratio=1, overflow="fold")
    for row in rows(as_file(old), as_file(new)):
        before, after = _marked(row, console, without="added"), _marked(row, console, without="removed")
        table.add_row(before, _sign(row), after)
    console.print(table)


def _sign(row: Row) -> Text:
    if row.old and row.new:
        return Text(" " if row.old == row.new else "~", "yellow")
    return Text("-", "red") if row.old else Text("+", "green")


def _marked(row: Row, console: Console, without: Kind | None = None) -> Text:
    """Return a row's text with its changes marked, leaving out the spans of the kind `without`."""
    plain = console.no_color or not console.color_system
    changed = bool(row.old and row.new)
    line = Text()
    previous = None
    for kind, text in row_spans(row):
        shown = printable(text.rstrip("\n"))
        if kind == without or not shown:
            continue
        if plain:
            line.append(MARKS[kind].format(shown) if changed else shown)
        else:
            if (previous, kind) == ("removed", "added"):  # or 11 and 35 would read as 1135
                line.append(" ")
            previous = kind
            # Struck-out text is hard to read, and is needed only beside what replaces it.
            style = STYLES[kind] if changed and not without else STYLES[kind].removesuffix(" strike")
            line.append(shown, style)
    return line


def print_log(entries: list[Json], *, in_utc: bool) -> None:
    """Print the table of `notes log`."""
    if not entries:
        click.echo("The notebook has not been written to, and there has been no handoff.")
        return
    rows = [
        (
            _what(entry),
            "-" if entry["turn"] is None else entry["turn"],
            (entry["time"] or "")[5:19].replace("T", " ") or "-",
            *("" if entry.get(key) is None else f"{entry[key]:,}" for key in COUNTS.values()),
        )
        for entry in entries
    ]
    time = "Time (UTC)" if in_utc else "Time"
    options.print_table(("Version", "Turn", time, *COUNTS), rows, right=("Turn", *COUNTS))


def _what(entry: Json) -> str:
    """Return the name of a log entry, with anything unusual about it."""
    if entry["kind"] == "version":
        origin = entry.get("imported_from") or (entry["source"] != "player" and f"{entry['source']}'s")
        return f"v{entry['version']}" + (f" ({one_line(origin)})" if origin else "")
    if entry["kind"] == "refused":
        return "refused: too long" if entry["tokens"] else "refused: bad call"
    marks = {
        "given": entry["source"] == "given",
        "none written": not entry["text"],
        "forced": entry["forced"],
        "carried": entry["carried_over"],
        "cut": entry["cut_from"],
    }
    return ", ".join([f"{entry['name']} handoff", *filter(marks.get, marks)])


def print_stats(runs: list[Json], top: int) -> None:
    """Print the statistics of several runs with a column for each, and then what their memories held."""
    longest = max(run["turns"] or 0 for run in runs)
    largest = max((size["tokens"] for run in runs for size in run["sizes"] + run["handoff_sizes"]), default=0)
    columns = [_column(run, longest, largest) for run in runs]
    names = [Path(run["run"]).resolve().name for run in runs]
    heads = names if len(set(names)) == len(names) else [run["run"] for run in runs]
    rows = [(label, *(column[label] for column in columns)) for label in columns[0]]
    options.print_table(("", *heads), rows)

    click.echo()
    if longest:
        click.echo(f"Sizes over time span turns 1 to {longest:,}, and a full bar is {largest:,} tokens.")
    if any(run["imported"] for run in runs):
        click.echo("An imported run was played under another harness's rules, so compare it with care.")
    if not all(run["vision_only_model"] or run["imported"] for run in runs):
        click.echo("* Not a vision-only model: its notes say nothing of how one plays.")
    if len({run["fingerprint"] for run in runs}) > 1:
        click.echo("These runs were played under different protocols.")
    _print_ratios(runs, heads)
    for key, title in CONTENTS.items():
        for run, head in zip(runs, heads, strict=True):
            for channel, where in CHANNELS.items():
                if parts := [part for part in run[key] if part["channel"] == channel]:
                    _print_parts(f"{one_line(head)}: {title} {where}", parts, top)


def _print_ratios(records: list[Json], names: list[str]) -> None:
    """Print each run's or arm's figures as multiples of the first one's."""
    if len(records) > 1:
        click.echo()
        ratios = [(label, *(_times(each, key) for each in records[1:])) for key, label in COMPARED.items()]
        options.print_table((f"Ratio to {names[0]}", *names[1:]), ratios, right=names[1:])


def _times(record: Json, figure: str) -> str:
    return "-" if (ratio := record["ratios"][figure]) is None else f"{ratio:,.2f}x"


def _print_parts(title: str, parts: list[Json], top: int) -> None:
    """Quote the `top` sections or lines that stood longest, each with when it came and went."""
    longest = sorted(parts, key=lambda part: (-(part["turns"] or 0), -part["writings"]))[: top or None]
    more = f" (the {top} of {len(parts):,} that stood longest; --top 0 shows all)"
    click.echo(f"\n{click.style(title, bold=True)}{more if len(longest) < len(parts) else ''}")
    for part in longest:
        spans = [f"{_when(span, '')} to {_when(span, 'gone_')}" for span in part["spans"]]
        unit = "" if part["turns"] is None else "turns "
        when = click.style(unit + one_line(", ".join(spans), 120 if top else sys.maxsize), dim=True)
        click.echo(f'  "{one_line(part["text"], QUOTED)}"  {when}')


def _when(span: Json, end: str) -> str:
    """Return the turn at one end of a span or, if the turns are unknown, the name of the writing there."""
    return str(span[f"{end}name"] or "the end" if span[f"{end}turn"] is None else span[f"{end}turn"])


def print_arm_stats(arms: list[Json]) -> None:
    """Print the mean statistics of several arms, with a row for each."""
    rows = [(arm["arm"], *(_figures(arm[key]) for key in ARM_FIGURES.values())) for arm in arms]
    options.print_table(("Arm", *ARM_FIGURES), rows, right=ARM_FIGURES)
    click.echo("\nMeans over each arm's runs, with sizes in tokens. Name runs to read what they wrote.")
    _print_ratios(arms, [arm["arm"] for arm in arms])


def _column(run: Json, longest: int, largest: int) -> dict[str, str]:
    star = "" if run["vision_only_model"] or run["imported"] else " *"
    marks = f" ({', '.join(run['marks'])})" if run["marks"] else ""
    gaps = (run[f"{which}_turns_between"] for which in ("mean", "median", "most"))
    return {
        "Player": one_line(run["model"] or "unknown") + star + marks,
        "Protocol": f"{run['protocol']} ({run['fingerprint'][:8]})" if run["fingerprint"] else "-",
        "Game": run["rom"] or "-",
        "Turns": _figures(run["turns"]),
        "Rewrites": f"{run['rewrites']:,}" + ", after given notes" * run["given_notes"],
        "Refused": _figures(run["refusals"]),
        "Characters, mean / final": _figures(run["mean_chars"], run["final_chars"]),
        "Tokens, mean / final": _figures(run["mean_tokens"], run["final_tokens"]),
        "Size over time": _bars(run["sizes"], run["turns"], longest, largest),
        "Gap, mean / median / most": _figures(*gaps),
        "Sections, mean / final": _figures(run["mean_sections"], len(run["final_sections"])),
        "Rewrites with tags": f"{run['rewrites_with_tags']:,}",
        "Handoffs written": _figures(run["written_handoffs"]),
        "  characters, mean / final": _figures(run["mean_handoff_chars"], run["final_handoff_chars"]),
        "  tokens, mean / final": _figures(run["mean_handoff_tokens"], run["final_handoff_tokens"]),
        "  size over time": _bars(run["handoff_sizes"], run["turns"], longest, largest),
        "Cost": cost_so_far(
            {"unpriced_calls": run["cost_usd"] is None, "known_cost_usd": run["known_cost_usd"]}
        ),
    }


def _figures(*values: float | None) -> str:
    return " / ".join("-" if value is None else f"{value:,.1f}".removesuffix(".0") for value in values)


def _bars(sizes: list[Json], turns: int | None, longest: int, largest: int) -> str:
    """Draw sizes over time on scales that all the runs share, so a shorter run has fewer bars."""
    if turns is None:
        return "-"
    bars = ""
    for step in range(BAR_COUNT):
        if longest * step / BAR_COUNT < turns:
            so_far = [size["tokens"] for size in sizes if size["turn"] <= longest * (step + 1) / BAR_COUNT]
            tokens = so_far[-1] if so_far else 0
            bars += BARS[max(1, round(tokens / largest * (len(BARS) - 1)))] if tokens else "·"
    return bars


def print_trace(traced: Json) -> None:
    """Print the trace of one run."""
    (_print_findings if "findings" in traced else _print_changes)(traced)
    if "reader" in traced:
        print_reading(traced["reader"])


def print_traces(traces: list[Json], arms: list[Json]) -> None:
    """Print the traces of many runs, summed up by arm."""
    keys = [key for key in ARM_LOSS_FIGURES if key in arms[0]]
    rows = [(arm["arm"], *("-" if arm[key] is None else f"{arm[key]:,}" for key in keys)) for arm in arms]
    heads = [ARM_LOSS_FIGURES[key] for key in keys]
    options.print_table(("Arm", *heads), rows, right=heads)
    firsts = [
        (traced["run"], traced["found"], traced["findings"][0]) for traced in traces if traced.get("found")
    ]
    if firsts:
        click.echo()
        rows = [(run, found, first["pattern"], one_line(first["text"], 80)) for run, found, first in firsts]
        options.print_table(("Run", "Findings", "First", ""), rows, right=("Findings",))
    for traced in traces:
        if "reader" in traced:
            click.secho(f"\n{one_line(traced['run'])}", bold=True)
            print_reading(traced["reader"])


def _print_findings(traced: Json) -> None:
    findings = traced["findings"]
    if not findings:
        click.echo(f"No loss was found in {_extent(traced)}.")
        return
    for rank, finding in enumerate(findings, 1):
        click.echo(f"{rank:>2}. {click.style(TITLES[finding['pattern']], fg='red')}: ", nl=False)
        click.secho(one_line((finding["revived"] or finding)["text"], QUOTED), bold=True)
        for detail in (*_story(finding), *_milestones(finding, traced)):
            click.echo(f"    {detail}")
        click.echo()
    more = "; --top 0 shows all" if len(findings) < traced["found"] else ""
    options.tell(f"{len(findings)} of {counted(traced['found'], 'finding')} in {_extent(traced)}{more}.")
    first = shlex.quote(f"{traced['run']}@{findings[0]['name']}")
    options.tell(f"To see the first: vharness notes diff {first}")


def _print_changes(traced: Json) -> None:
    quoted = f'"{one_line(traced["text"])}"'
    if not traced["changes"]:
        click.echo(f"{quoted} is in none of {_extent(traced)}.")
        return
    lines = [(reached["turn"], "", "", "milestone", reached["id"]) for reached in traced["milestones"]]
    lines += [(c["turn"], c["name"], c["channel"], c["kind"], c["text"]) for c in traced["changes"]]
    click.secho(f"{'Turn':>6}  Where", bold=True)
    for turn, name, channel, kind, text in sorted(lines, key=lambda line: line[0] or 0):
        label = click.style(f"{kind:<9}", fg=COLOURS.get(kind, "cyan"))
        where = f"{'-' if turn is None else turn:>6}  {channel:<7} {name:<5}"
        click.echo(f"{where}  {label}  {one_line(text, QUOTED)}")
    held_in = " and ".join(CHANNELS[channel] for channel in traced["held_in"])
    click.echo(f"{quoted} is in {held_in or 'neither the notes nor the handoff any more'}.")


def _extent(traced: Json) -> str:
    """Return how many versions and handoffs were traced, in words."""
    handoffs = f" and {counted(traced['handoffs'], 'handoff')}" if traced["handoffs"] else ""
    return counted(traced["versions"], "version") + handoffs


def _at(name: str, turn: int | None) -> str:
    return name if turn is None else f"{name} (turn {turn:,})"


def _story(finding: Json) -> Iterator[str]:
    """Yield the lines that say when a finding's text left and came back."""
    at, goal = _at(finding["name"], finding["turn"]), finding["revived"]
    if goal:
        yield f"Set again in {_at(goal['name'], goal['turn'])}."
        yield f"{at} had dropped the record that it was met: {one_line(finding['text'], QUOTED)}"
    else:
        yield f"Last in {finding['last_in']}; gone with {at}."
    if finding["back_name"]:
        back = _at(finding["back_name"], finding["back_turn"])
        yield f"Back in {back}: {one_line(finding['back_text'], QUOTED)}"


def _milestones(finding: Json, traced: Json) -> Iterator[str]:
    """Yield the line that places a finding between two milestones, if the run was scored."""
    if not traced["scored"]:
        return
    before, after = finding["milestone_before"], finding["milestone_after"]
    last = f"{one_line(before['id'])} at turn {before['turn']:,}" if before else "none before"
    wait = counted((after["turn"] if after else traced["turns"]) - finding["turn"], "turn")
    coming = f"next {one_line(after['id'])}, {wait} later" if after else f"none in the {wait} since"
    yield f"Milestones: {last}; {coming}."
