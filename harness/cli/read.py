"""Defines the commands that read runs and print what they find: runs, show, score and stalls."""

import textwrap
from collections.abc import Iterator
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import click

from harness.cli import options
from harness.cli.display import LiveStatus, cost_so_far, lost_calls, short_buttons
from harness.errors import BadInput
from harness.runlog.records import Json
from harness.runlog.run import LOGS, find_run_folders, find_runs, open_run
from harness.runlog.stalls import KINDS
from harness.runlog.summary import Totals, list_runs, summarize
from harness.text import counted, dollars, duration, marked_player, one_line, printable

HEADS = ("Run", "Player", "Protocol", "Game", "Turns", "Milestones", "Cost", "Status")
# For each place, `stalls` prints at most this many stalls, and this many lines of the notes.
RUNS_NAMED, NOTES_LINES = 5, 12


def _warn(message: str) -> None:
    options.tell(f"Warning: {message}")


def _with_progress(folders: list[Path]) -> Iterator[Path]:
    """Yield the folders, and show how many have been read."""
    with LiveStatus(plain_every=2) as status:
        for done, folder in enumerate(folders):
            line = f"Read {done:,} of {counted(len(folders), 'run')}."
            status.update(partial(str, line), line)
            yield folder


@click.command("runs")
@click.argument("folders", nargs=-1, type=options.PATH, metavar="[DIR]...")
@options.as_json
def runs_command(folders: tuple[Path, ...], as_json: bool) -> None:
    """List the runs in logs/, or in other folders."""
    for folder in folders:
        if not folder.is_dir():
            raise BadInput(f"There is no folder {folder}. Name one that holds runs.")
    runs = list_runs(
        _with_progress([run for parent in folders or [LOGS] for run in find_run_folders(parent)])
    )
    for damaged in (run for run in runs if "error" in run):
        _warn(damaged["error"])
    if as_json:
        options.print_json(runs)
    elif runs:
        options.print_table(HEADS, map(_run_row, runs), right=("Turns", "Milestones", "Cost"))
    else:
        options.tell("There are no runs here yet. `vharness run` makes one.")


def _run_row(run: Json) -> list[object]:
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


@click.command("show")
@click.argument("run")
@options.as_json
def show_command(run: str, as_json: bool) -> None:
    """Sum up one run: turns, tokens, cost, milestones and why it stopped."""
    summary = summarize(open_run(run))
    if as_json:
        options.print_json(summary)
    else:
        click.echo(options.aligned(_show_lines(summary)))


def _show_lines(run: Json) -> list[tuple[str, object]]:
    """Return the labels and values that `show` prints for a summary."""

    def known(key: str, words: str) -> str:
        """Fill in `words` from the summary, or return "unknown" if an imported run lacks that figure."""
        return "unknown" if run[key] is None else words.format_map(run)

    def remark(key: str, words: str) -> str:
        """Fill in `words` from the summary, or return nothing if that figure is zero or unknown."""
        return words.format_map(run) if run[key] else ""

    versions = run["versions"]
    code = [versions["vharness"], versions["tag"], versions["commit"] and versions["commit"][:12]]
    code.append(versions["modified"] and "(modified)")
    odd = {"forced": "forced_handoffs", "carried over": "carried_handoffs", "cut": "cut_handoffs"}
    odd_handoffs = ", ".join(f"{run[key]:,} {how}" for how, key in odd.items() if run[key])
    status = f"{run['stop_reason']}: {one_line(run['stop_message'] or '', 600)}"
    played_for = f" in {duration(run['playing_seconds'])}" if run["playing_seconds"] else ""
    refused = remark("refused_calls", "; refused calls: {refused_calls:,}")
    notes = f"{counted(run['notes_versions'], 'rewrite')}, now {counted(run['notes_tokens'], 'token')}"
    tokens = known("input_tokens", "{input_tokens:,} in")
    tokens += "" if run["cache_hit_rate"] is None else f" ({run['cache_hit_rate']:.0%} cached)"
    tokens += "" if run["output_tokens"] is None else f", {run['output_tokens']:,} out"
    return [
        ("Run", run["run"]),
        ("Status", status if run["stop_message"] else run["status"]),
        ("Player", marked_player(run["model"] or "unknown", run["player"])),
        ("Served as", one_line(", ".join(run["served_models"] or ())) or None),
        ("Hosts", _calls_by_name(run["hosts"])),
        *_setting(run),
        ("Turns", known("turns", "{turns:,}") + played_for),
        ("Presses", known("presses", "{presses:,}") + refused),
        ("Handoffs", known("handoffs", "{handoffs:,}") + (f" ({odd_handoffs})" if odd_handoffs else "")),
        ("Notes", notes),
        ("Tokens", tokens + remark("reasoning_tokens", " ({reasoning_tokens:,} of them reasoning)")),
        ("Cost", cost_so_far(run) + lost_calls(Totals.from_summary(run))),
        ("Repairs", _calls_by_name(run["repairs"])),
        ("Refusals", remark("refused_replies", "{refused_replies:,} by the model, and not played") or None),
        ("Milestones", _milestones(run)),
        ("Place", run["place"]),
        ("Code", ", ".join(filter(None, [f"vharness {' '.join(filter(None, code))}", versions["emulator"]]))),
    ]


def _calls_by_name(calls: dict[str, int] | None) -> str | None:
    return ", ".join(f"{name} ({counted(n, 'call')})" for name, n in calls.items()) if calls else None


def _setting(run: Json) -> list[tuple[str, object]]:
    """Return the lines that say what was played, and under which protocol."""
    if imported := run["imported"]:
        return [("Imported", f"from {imported['source']} ({imported['layout']}), and never pooled")]
    parent = run["parent"]
    marks = [run["official"] and "official run", run["yardstick"] and "a baseline that reads game memory"]
    helped = "; forked from a memory reader" if parent and parent["read_memory"] else ""
    start = "power-on" if run["start"]["kind"] == "power-on" else f"a {run['start']['kind']}"
    patched = f" with {run['patch']}" if run["patch"] else ""
    return [
        ("Protocol", ", ".join(filter(None, [f"{run['protocol']} ({run['fingerprint'][:12]})", *marks]))),
        ("Game", f"{run['rom']}{patched}, seed {run['seed']}, from {start}"),
        ("Parent", parent and f"{parent['run']}, after turn {parent['turn']}" + helped),
    ]


def _milestones(run: Json) -> str:
    if not run["scored"]:
        return "unscored"
    reached = ", ".join(f"{name} (turn {turn})" for name, turn in run["milestones"].items()) or "none yet"
    inherited = f"; inherited: {', '.join(run['inherited'])}" if run["inherited"] else ""
    return reached + inherited + ("" if run["verified"] else "; unverified ROM")


@click.command("score")
@click.argument("run")
@click.option("--replay", is_flag=True, help="Replay the run under today's referee. Nothing is written.")
@click.option(
    "--game",
    metavar="NAME|DIR",
    help="Score it by a folder of PNG milestones, or replay it under a referee such as red or firered-jp.",
)
@options.same_rom
@options.same_patch
@options.gba_core
@options.trust
@options.as_json
def score_command(run: str, as_json: bool, **flags: Any) -> None:
    """List the milestones that a run reached and when, and on Ledger its recall.

    Each milestone has its turn, and the presses and cost up to then. --rom implies --replay, and so does
    --game unless it names a folder.
    """
    from harness.api import score  # a replay needs an emulator

    card = score(run, **flags)
    for warning in card["warnings"]:
        _warn(warning)
    if as_json:
        options.print_json(card)
        return
    click.echo(options.aligned(_score_heading(card)))
    if card["scored"]:
        click.echo()
        figures = ("Turn", "Presses", "Cost")
        options.print_table(("Id", "Milestone", *figures), map(_milestone_row, card["ladder"]), right=figures)
    if card["wipes"] is not None:
        click.echo(f"\nParty wipes: {len(card['wipes']) or 'none'}")
        for wipe in card["wipes"]:
            place = one_line(wipe["place"], 80)
            click.echo(f"  turn {wipe['turn']:,}, after {wipe['presses']:,} presses, in {place}")
    if card["recall"]:
        _print_recall(card["recall"])


def _print_recall(recall: Json) -> None:
    counts = ("questions", "right", "stale", "wrong", "unknown", "unseen", "unreached")
    figures = (*(count.capitalize() for count in counts), "Share", "Chance", "Recall")
    tables = {
        "Kind": {**recall["by_kind"], "all": recall},
        "Span": recall["by_span"],
        "Asked": recall["by_mark"],
    }
    for title, tallies in filter(itemgetter(1), tables.items()):
        rows = [
            (
                name,
                *(str(tally[count]) for count in counts),
                *(f"{tally[share]:.0%}" for share in ("share_right", "chance", "recall")),
            )
            for name, tally in tallies.items()
        ]
        click.echo()
        options.print_table((title, *figures), rows, right=figures)


def _score_heading(card: Json) -> list[tuple[str, object]]:
    marks = [
        f"{card['earned']} of {len(card['ladder'])} milestones earned",
        card["inherited"] and f"{len(card['inherited'])} inherited",
        not card["verified"] and "unverified ROM",
        card["yardstick"] and "by a baseline that reads game memory",
        card["replayed"] and "recomputed by replay",
    ]
    par = card["par"] and f"{counted(card['par'], 'press', 'presses')}, by the solver from power-on"
    if par and not card["par_comparable"]:
        par += " (not comparable: this run has another start or button timing)"
    recall = card["recall"] and (
        f"{card['recall']['recall']:.0%} at load {card['load']}, over the {card['recall']['questions']} "
        "questions that outlast a conversation (guessing scores 0%)"
        + f"; {card['recall']['unreached']} of them never reached"
        * bool(card["recall"]["unreached"])
    )
    game = card["rom"] if card["game"] in (None, card["rom"]) else f"{card['game']} ({card['rom']})"
    return [
        ("Run", card["run"]),
        ("Game", game),
        ("Score", ", ".join(mark for mark in marks if mark) if card["scored"] else "unscored"),
        ("Recall", recall),
        *((one_line(name).capitalize(), value) for name, value in card["facts"].items()),
        ("Place", card["place"]),
        ("Par", par),
    ]


def _milestone_row(rung: Json) -> tuple[str, ...]:
    if rung["status"] != "earned":
        return rung["id"], rung["title"], "inherited" if rung["status"] == "inherited" else "-", "", ""
    return rung["id"], rung["title"], f"{rung['turn']:,}", f"{rung['presses']:,}", dollars(rung["cost_usd"])


@click.command("stalls")
@click.argument("folders", nargs=-1, type=options.PATH, metavar="[DIR]...")
@click.option(
    "--top", type=click.IntRange(1), default=10, metavar="N", help="Places to print (10). JSON has them all."
)
@options.as_json
def stalls_command(folders: tuple[Path, ...], top: int, as_json: bool) -> None:
    """Find where runs got stuck.

    A stall is a long stretch with few new tiles or, with no referee, little new on screen. Stalls are
    gathered by game, map and tile. Each DIR is a run or holds runs; the default is logs/.
    """
    from harness.lab.stalls import stall_places  # it loads the built-in games

    runs = find_runs(folders)
    places = stall_places(_with_progress(runs), _warn)
    if as_json:
        options.print_json(places)
        return
    stalls = counted(sum(place["count"] for place in places), "stall")
    found = f"{stalls} at {counted(len(places), 'place')}" if places else "No stalls"
    click.echo(f"{found} in {counted(len(runs), 'run')}.")
    for rank, place in enumerate(places[:top], 1):
        click.echo()
        click.secho(f"{rank}. {_place_heading(place)}", bold=True)
        click.echo(textwrap.indent(_place_details(place), "   "))
    if len(places) > top:
        click.echo(f"\nAnd {counted(len(places) - top, 'more place')}: raise --top to see them.")


def _place_heading(place: Json) -> str:
    game = place["game"] + ("" if place["seed"] is None else f", seed {place['seed']}")
    tile = f": {place['place']}, map {place['map']} at {place['x']},{place['y']}" if place["map"] else ""
    return one_line(f"{KINDS[place['kind']]}{tile} ({game if place['rom_sha256'] else 'imported'})")


def _place_details(place: Json) -> str:
    stalls, notes = place["stalls"], place["notes"]
    legs = [
        f"{stall['run']}, turns {stall['first_turn']}-{stall['last_turn']}"
        + ", to the end of its log" * stall["ongoing"]
        for stall in stalls[:RUNS_NAMED]
    ]
    if len(stalls) > RUNS_NAMED:
        legs.append(f"and {len(stalls) - RUNS_NAMED:,} more")
    turns = counted(place["turns"], "turn")
    lines = [
        ("Count", f"{counted(place['count'], 'stall')} in {counted(place['runs'], 'run')}, {turns} in all"),
        *(("" if index else "Where", leg) for index, leg in enumerate(legs)),
        ("Buttons", f"{short_buttons(place['buttons'])} (in {place['repeats']:,} of {turns})"),
        ("Screen", place["screenshot"]),
        ("Fork", place["fork"]),
        ("Notes", f"version {notes['version']}, from turn {notes['turn']}" if notes else "none"),
    ]
    text = printable(notes["text"]).splitlines() if notes else []
    if len(text) > NOTES_LINES:
        rest = counted(len(text) - NOTES_LINES, "more line")
        text[NOTES_LINES:] = [f"… and {rest}, which --json has"]
    return "\n".join([options.aligned(lines), *(f"  | {line}" for line in text)])
