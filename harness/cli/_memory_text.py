"""`vharness memory`, for a terminal."""

from collections.abc import Iterator

import click

from harness.analysis.facts.measures import TITLES
from harness.cli._memory_asking import asked_and_paid
from harness.cli._options import aligned, print_table
from harness.runlog.records import Json
from harness.text import counted, one_line

CHANNELS = {"notes": "the notebook", "handoff": "the handoff"}
OUTCOMES = {
    "right": "Right",
    "stale": "Stale",
    "false": "False",
    "unknown": "Don't know",
    "reader_error": "Reader's error",
    "unreadable": "Unreadable",
}
MOST_TIME_ROWS = 20
LONGEST_LINE = 400


def print_memory(report: Json, *, every_fact: bool) -> None:
    entries: dict[str, dict[str, list[Json]]] = {
        run["run"]: {"facts": [], "probes": []} for run in report["runs"]
    }
    for kind in ("facts", "probes"):
        for entry in report[kind]:
            entries[entry["run"]][kind].append(entry)
    for number, run in enumerate(report["runs"]):
        facts, probes = entries[run["run"]].values()
        marks = f" ({'; '.join(run['marks'])})" if run["marks"] else ""
        heading = f"{run['run']}: {run['game'] or 'unscored'}, played by {run['player']}{marks}"
        click.secho("\n" * bool(number) + one_line(heading, LONGEST_LINE), bold=True)
        if facts:
            _print_facts(run["measures"], facts, every_fact)
        elif not probes:
            way = "Try --probe CONFIG." if run["game"] else "Try `vharness notes trace`."
            click.echo(f"No facts to follow: that takes a built-in game, and its cartridge. {way}")
        for result in probes:
            _print_probes(result)


def _print_facts(measures: dict[str, int], facts: list[Json], every_fact: bool) -> None:
    several = len(facts) > 1
    if several:
        click.echo(aligned((TITLES[key], f"{figure:,}") for key, figure in measures.items()))
    listed = [fact for fact in facts if every_fact or not several or fact["cause"] or fact["wrong"]]
    for fact in listed:
        click.echo(f"\n{one_line(fact['title'])}: {fact['value']}" + f" ({fact['kind']})" * several)
        for line in _life(fact):
            click.echo(f"  {line}")
    if len(listed) < len(facts):
        click.echo(
            f"\n--all lists {counted(len(facts) - len(listed), 'more fact')}, neither wrong nor missed."
        )


def _life(fact: Json) -> Iterator[str]:
    seen = fact["seen_turn"]
    if seen is None:
        yield "Never seen."
    elif seen == 0:
        yield "Told before this run began."
    elif fact["on_screen"] is False:
        yield f"Told in turn {seen}, between two screenshots."
    else:
        yield f"Seen at turn {seen}."
    states = [(state, span) for state in ("held", "wrong", "unclear") for span in fact[state]]
    for state, span in sorted(states, key=lambda entry: entry[1]["first_turn"]):
        tag = f', tagged "{one_line(span["tag"])}"' if span.get("tag") else ""
        versions = f" ({counted(span['versions'], 'version')}{tag})" if state == "wrong" else ""
        how = span.get("kind", state).capitalize()
        yield f"{how} in {CHANNELS[span['channel']]} {_turns(span)}{versions}."
        if "line" in span:
            yield f"  | {one_line(span['line'], LONGEST_LINE)}"
    if fact["lost_turn"] is not None:
        yield f"Lost at turn {fact['lost_turn']}."
    if fact["cause"]:
        yield f"Missed at turn {fact['needed_until']} ({fact['outcome']}): {fact['cause']}."
    elif fact["needed_until"]:
        yield f"{'Answered rightly at' if fact['outcome'] else 'Needed until'} turn {fact['needed_until']}."


def _turns(span: Json) -> str:
    first, last = span["first_turn"], span["last_turn"]
    return f"at turn {first}" if first == last else f"from turn {first} to {last}"


def _print_probes(result: Json) -> None:
    over_time = result["over_time"]
    click.secho(f"\n{counted(len(over_time), 'handoff')} probed by {asked_and_paid(result)}", bold=True)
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
        click.echo(
            "    " + one_line(f"{belief['text']} Believed: {belief['answer']}. True: {belief['truth']}.")
        )
        click.echo(f"    | {one_line(belief['line'], LONGEST_LINE)}")
