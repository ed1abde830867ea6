"""Defines the `memory` command, and the printing that it shares with `notes trace --reader`."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from rich.columns import Columns
from rich.progress_bar import ProgressBar

from harness.cli import options
from harness.cli.display import LiveStatus, cost_so_far
from harness.cli.options import aligned, print_table, tell
from harness.errors import HarnessError, Stop
from harness.lab.audit import check_memory
from harness.runlog.records import Json
from harness.text import counted, dollars, one_line

KINDS = {"loss": "Lost", "revived": "Revived", "contradiction": "Contradiction", "unyielding": "Never yields"}
LONGEST_LINE = 400

CHANNELS = {"notes": "the notebook", "handoff": "the handoff"}
OUTCOMES = {
    "right": "Right",
    "stale": "Stale",
    "false": "False",
    "unknown": "Don't know",
    "reader_error": "Reader's error",
    "unreadable": "Unreadable",
}
MARKS = {None: "", True: ", asked often", False: ", asked rarely"}
MOST_TIME_ROWS = 20


@click.command("memory")
@click.argument("names", nargs=-1, required=True, type=options.PATH, metavar="RUN...")
@click.option(
    "--probe", metavar="CONFIG", help="Have this model answer questions from each handoff's memory."
)
@click.option("--max-cost", metavar="USD", help="Ask no more once these runs' probes could pass this in all.")
@click.option("--dry-run", is_flag=True, help="Print the probes' forecast, and ask nothing.")
@click.option("--all", "every_fact", is_flag=True, help="Also list the facts that came to no harm.")
@options.trust
@options.as_json
def memory_command(
    names: tuple[Path, ...],
    probe: str | None,
    max_cost: str | None,
    dry_run: bool,
    every_fact: bool,
    trust: bool,
    as_json: bool,
) -> None:
    """Check a run's notebook and handoffs against the truth.

    On the built-in games this follows each fact, and needs no key. --probe works on any scored game, and
    its replies are stored beside the log. A RUN may be a folder of runs.
    """
    stops: list[Stop] = []
    with LiveStatus() as status:

        def on_run(done: int, total: int) -> None:
            if total > 1:
                _show_bar(status, done, total, f"run {done + 1:,}/{total:,}")

        shown = asking_callbacks(status, stops)
        report = check_memory(
            names, probe=probe, max_cost=max_cost, dry_run=dry_run, trust=trust, on_run=on_run, **shown
        )
    if as_json:
        options.print_json(report)
    elif not dry_run:
        _print_memory(report, every_fact=every_fact)
    report_stop(stops)


def asking_callbacks(status: LiveStatus, stops: list[Stop]) -> dict[str, Any]:
    """Return the `tell`, `progress` and `on_stop` arguments that show a model being asked."""

    def progress(done: int, total: int, spent: float) -> None:
        _show_bar(status, done, total, f"request {done:,}/{total:,}  cost {dollars(spent)}")

    return {"tell": status.say, "progress": progress, "on_stop": stops.append}


def _show_bar(status: LiveStatus, done: int, total: int, line: str) -> None:
    status.update(lambda: Columns([ProgressBar(total, done, width=40), line]), line)


def _asked_and_paid(result: Json) -> str:
    """Return which model answered, in which wording, and what it cost."""
    reader, cost = result["reader"], cost_so_far(result)
    return one_line(f"{reader['model']} ({reader['wording']}, {reader['fingerprint'][:12]}), cost {cost}")


def report_stop(stops: list[Stop]) -> None:
    """Say why the asking ended early, once its results are printed. Only a cap is not a failure."""
    again = "Every reply is stored: give the command again to go on"
    for stop in stops:
        if stop.reason != "max_cost":
            raise HarnessError(f"Stopped ({stop.reason}): {stop}\n{again}.")
        tell(f"Stopped (max_cost): {stop}\n{again}, with a higher --max-cost.")


def print_reading(reading: Json) -> None:
    """Print what the model of `notes trace --reader` found in one run."""
    findings = reading["findings"]
    click.secho(f"Read by {_asked_and_paid(reading)}", bold=True)
    counts = [
        f"{counted(len(findings), 'finding')} in {counted(reading['pieces'], 'piece')}",
        f"{reading['thrown_out']:,} thrown out for want of true quotes",
        reading["unreadable_pieces"]
        and f"{counted(reading['unreadable_pieces'], 'reply', 'replies')} unreadable",
        reading["unread_pieces"] and f"{counted(reading['unread_pieces'], 'piece')} not read yet",
    ]
    click.echo("; ".join(filter(None, counts)) + ".")
    for rank, finding in enumerate(findings, 1):
        click.echo(f"\n{rank}. {KINDS[finding['kind']]}: {one_line(finding['summary'], LONGEST_LINE)}")
        for quote in finding["quotes"]:
            where = quote["version"] + ("" if quote["turn"] is None else f", turn {quote['turn']}")
            click.echo(f"   {where} | {one_line(quote['text'], LONGEST_LINE)}")


def _print_memory(report: Json, *, every_fact: bool) -> None:
    by_run = defaultdict[tuple[str, str], list[Json]](list)
    for kind in ("facts", "probes"):
        for entry in report[kind]:
            by_run[kind, entry["run"]].append(entry)
    for number, run in enumerate(report["runs"]):
        facts, probes = (by_run[kind, run["run"]] for kind in ("facts", "probes"))
        marks = f" ({'; '.join(run['marks'])})" if run["marks"] else ""
        heading = f"{run['run']}: {run['game'] or 'unscored'}, played by {run['player']}{marks}"
        click.secho("\n" * bool(number) + one_line(heading, LONGEST_LINE), bold=True)
        if facts:
            _print_facts(run["measures"], facts, every_fact)
        elif not probes:
            way = "Try --probe CONFIG." if run["game"] else "Try `vharness notes trace`."
            click.echo(f"No facts to follow: that takes a built-in game, its referee and cartridge. {way}")
        for result in probes:
            _print_probes(result)


def _print_facts(measures: dict[str, int | None], facts: list[Json], every_fact: bool) -> None:
    from harness.lab.memory.facts import FACT_TITLES  # late, or `notes` would load every game

    several = len(facts) > 1
    if several:
        shown = {key: "unknown" if figure is None else f"{figure:,}" for key, figure in measures.items()}
        click.echo(aligned((FACT_TITLES[key], figure) for key, figure in shown.items()))
    if not facts[0]["readable"]:
        click.echo("\nThe notes are in a code that `memory` cannot read. `vharness score` has the recall.")
        return
    listed = [fact for fact in facts if every_fact or not several or fact["cause"] or fact["wrong"]]
    for fact in listed:
        about = f" ({fact['kind']}{MARKS[fact['marked']]})"
        click.echo(f"\n{one_line(fact['title'])}: {fact['value']}" + about * several)
        for line in _fact_history(fact):
            click.echo(f"  {line}")
    if unlisted := len(facts) - len(listed):
        click.echo(f"\n--all lists {counted(unlisted, 'more fact')}, neither wrong nor missed.")


def _fact_history(fact: Json) -> Iterator[str]:
    """Yield the lines that tell when a fact was seen, held, wrong, lost and asked for."""
    seen = fact["seen_turn"]
    if seen is None:
        yield "Never seen."
    elif seen == 0:
        yield "Told before this run began."
    elif fact["on_screen"] is False:
        yield f"Told in turn {seen}, between two screenshots."
    else:
        yield f"Seen at turn {seen}."
    moments = {"changed_turn": "Changed", "mark_change_turn": "Its mark changed", "lost_turn": "Lost"}
    dated = [(fact[key], [f"{what} at turn {fact[key]}."]) for key, what in moments.items() if fact[key]]
    for state in ("held", "wrong", "unclear"):
        dated += [(span["first_turn"], _span_lines(state, span)) for span in fact[state]]
    for _, lines in sorted(dated, key=lambda entry: entry[0]):
        yield from lines
    if fact["cause"]:
        yield f"Missed at turn {fact['needed_until']} ({fact['outcome']}): {fact['cause']}."
    elif fact["needed_until"]:
        yield f"{'Answered rightly at' if fact['outcome'] else 'Needed until'} turn {fact['needed_until']}."


def _span_lines(state: str, span: Json) -> list[str]:
    """Return the sentence for a stretch of turns, followed by the line of memory if it has one."""
    tag = f', tagged "{one_line(span["tag"])}"' if span.get("tag") else ""
    versions = f" ({counted(span['versions'], 'version')}{tag})" if state == "wrong" else ""
    sentence = (
        f"{span.get('kind', state).capitalize()} in {CHANNELS[span['channel']]} {_turns(span)}{versions}."
    )
    return [sentence, f"  | {one_line(span['line'], LONGEST_LINE)}"] if "line" in span else [sentence]


def _turns(span: Json) -> str:
    first, last = span["first_turn"], span["last_turn"]
    return f"at turn {first}" if first == last else f"from turn {first} to {last}"


def _print_probes(result: Json) -> None:
    over_time = result["over_time"]
    click.secho(f"\n{counted(len(over_time), 'handoff')} probed by {_asked_and_paid(result)}", bold=True)
    shown = list(result["by_channel"])
    heads = list(OUTCOMES.values())
    print_table(["Shown", *heads], [[name, *result["by_channel"][name].values()] for name in shown], heads)

    click.echo("\nRight / stale / false / don't know, over time:")
    size = -(-len(over_time) // MOST_TIME_ROWS)
    rows = []
    for group in (over_time[start : start + size] for start in range(0, len(over_time), size)):
        turns = "-".join(dict.fromkeys(str(moment["turn"]) for moment in (group[0], group[-1])))
        sums = [[sum(moment[name][key] for moment in group) for key in list(OUTCOMES)[:4]] for name in shown]
        rows.append([turns, *("/".join(map(str, four)) for four in sums)])
    print_table(["Turn", *shown], rows, ["Turn", *shown])

    click.echo(f"\n{counted(len(result['beliefs']), 'belief')}" + (":" if result["beliefs"] else "."))
    for belief in result["beliefs"]:
        where = " and ".join(CHANNELS[channel] for channel in belief["channels"])
        click.echo(
            f"  {belief['kind'].capitalize()} {_turns(belief)} ({counted(belief['turns'], 'turn')}), "
            f"in {where}; entered at turn {belief['entered_turn']}."
        )
        answers = f"Believed: {belief['answer']}. True: {belief['truth']}."
        click.echo("    " + one_line(f"{belief['text']} {answers}"))
        click.echo(f"    | {one_line(belief['line'], LONGEST_LINE)}")
