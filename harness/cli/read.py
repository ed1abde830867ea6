"""None"""

import textwrap
from pathlib import Path
from typing import Any

import click

from harness.cli import options
from harness.errors import BadInput, HarnessError
from harness.text import counted, dollars, duration, marked_player, one_line, printable

HEADS = ("Run", "Player", "Protocol", "Game", "Turns", "Milestones", "Cost", "Status")


@click.command("runs")
@click.argument("folders", nargs=-1, type=options.PATH, metavar="[DIR]...")
@options.as_json
def runs_command(folders: tuple[Path, ...], as_json: bool) -> None:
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
        options.print_table(HEADS, map(_run_row, runs), right=("Turns", "Milestones", "Cost"))
    else:
        options.tell("There are no runs here yet. `vharness run` makes one.")


def _run_row(run: dict[str, Any]) -> list[object]:
    from harness.cli.display import cost_so_far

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
    from harness.api import open_run

    summary = open_run(run).summary()
    if as_json:
        options.print_json(summary)
    else:
        click.echo(options.aligned(_lines(summary)))


def _lines(run: dict[str, Any]) -> list[tuple[str, object]]:
    from harness.cli.display import cost_so_far, lost_calls
    from harness.runlog.summary import Totals

    def known(key: str, words: str) -> str:
        """An imported run's source may not tell."""
        return "unknown" if run[key] is None else words.format_map(run)

    def remark(key: str, words: str) -> str:
        return words.format_map(run) if run[key] else ""

    versions = run["versions"]
    code = [versions["vharness"], versions["tag"], versions["commit"] and versions["commit"][:12]]
    code.append(versions["modified"] and "(modified)")
    odd = {"forced": "forced_handoffs", "carried over": "carried_handoffs", "cut": "cut_handoffs"}
    odd_handoffs = ", ".join(f"{run[key]:,} {how}" for how, key in odd.items() if run[key])
    status = f"{run['stop_reason']}: {one_line(run['stop_message'] or '', 600)}"
    return [
        ("Run", run["run"]),
        ("Status", status if run["stop_message"] else run["status"]),
        ("Player", marked_player(run["model"] or "unknown", run["player"])),
        ("Served as", one_line(", ".join(run["served_models"] or ())) or None),
        *_setting(run),
        (
            "Turns",
            known("turns", "{turns:,}") + (f" in {duration(s)}" if (s := run["playing_seconds"]) else ""),
        ),
        (
            "Presses",
            known("presses", "{presses:,}") + remark("refused_calls", "; refused calls: {refused_calls:,}"),
        ),
        ("Handoffs", known("handoffs", "{handoffs:,}") + (f" ({odd_handoffs})" if odd_handoffs else "")),
        (
            "Notes",
            f"{counted(run['notes_versions'], 'rewrite')}, now {counted(run['notes_tokens'], 'token')}",
        ),
        (
            "Tokens",
            known("input_tokens", "{input_tokens:,} in")
            + (f" ({run['cache_hit_rate']:.0%} cached)" if run["cache_hit_rate"] is not None else "")
            + ("" if run["output_tokens"] is None else f", {run['output_tokens']:,} out")
            + remark("reasoning_tokens", " ({reasoning_tokens:,} of them reasoning)"),
        ),
        ("Cost", cost_so_far(run) + lost_calls(Totals.from_summary(run))),
        (
            "Repairs",
            ", ".join(f"{name} ({counted(n, 'call')})" for name, n in (run["repairs"] or {}).items()) or None,
        ),
        ("Milestones", _milestones(run)),
        ("Place", run["place"]),
        ("Code", ", ".join(filter(None, [f"vharness {' '.join(filter(None, code))}", versions["emulator"]]))),
    ]


def _setting(run: dict[str, Any]) -> list[tuple[str, object]]:
    if imported := run["imported"]:
        return [("Imported", f"from {imported['source']} ({imported['layout']}), and never pooled")]
    parent = run["parent"]
    marks = [run["official"] and "official run", run["yardstick"] and "a yardstick that reads game memory"]
    helped = "; forked from a memory reader" if parent and parent["read_memory"] else ""
    start = "power-on" if run["start"]["kind"] == "power-on" else f"a {run['start']['kind']}"
    patched = f" with {run['patch']}" if run["patch"] else ""
    return [
        ("Protocol", ", ".join(filter(None, [f"{run['protocol']} ({run['fingerprint'][:12]})", *marks]))),
        ("Game", f"{run['rom']}{patched}, seed {run['seed']}, from {start}"),
        ("Parent", parent and f"{parent['run']}, after turn {parent['turn']}" + helped),
    ]


def _milestones(run: dict[str, Any]) -> str:
    if not run["scored"]:
        return "unscored"
    reached = ", ".join(f"{name} (turn {turn})" for name, turn in run["milestones"].items()) or "none yet"
    inherited = f"; inherited: {', '.join(run['inherited'])}" if run["inherited"] else ""
    return reached + inherited + ("" if run["verified"] else "; unverified ROM")


@click.command("score")
@click.argument("run")
@click.option("--replay", is_flag=True, help="Replay the run under today's referee. Nothing is written.")
@click.option("--game", metavar="NAME", help="Replay it under this referee, such as red or firered-jp.")
@options.same_rom
@options.same_patch
@options.gba_core
@options.as_json
def score_command(
    run: str, replay: bool, game: str | None, rom: str | None, as_json: bool, **files: Any
) -> None:
    """List the milestones that a run reached and when, and on Ledger its recall.

    Each milestone has its turn, and the presses and cost up to then. --game and --rom imply --replay.
    """
    from harness.api import score

    card = score(run, replay=replay, game=game, rom=rom, **files)
    for warning in card["warnings"]:
        options.tell(f"Warning: {warning}")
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


def _print_recall(recall: dict[str, Any]) -> None:
    counts = ("questions", "right", "stale", "wrong", "unknown", "unseen", "unreached")
    figures = (*(count.capitalize() for count in counts), "Share", "Chance", "Recall")
    for title, tallies in (("Kind", {**recall["by_kind"], "all": recall}), ("Span", recall["by_span"])):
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


def _score_heading(card: dict[str, Any]) -> list[tuple[str, object]]:
    marks = [
        f"{card['earned']} of {len(card['ladder'])} milestones earned",
        card["inherited"] and f"{len(card['inherited'])} inherited",
        not card["verified"] and "unverified ROM",
        card["yardstick"] and "by a yardstick that reads game memory",
        card["replayed"] and "recomputed by replay",
    ]
    par = card["par"] and f"{counted(card['par'], 'press', 'presses')}, by the solver from power-on"
    if par and not card["par_comparable"]:
        par += " (not comparable: this run has another start or button timing)"
    recall = card["recall"] and (
        f"{card['recall']['recall']:.0%} at load {card['load']}, over the {card['recall']['questions']} "
        "questions that outlast a conversation (guessing scores 0%)"
    )
    return [
        ("Run", card["run"]),
        (
            "Game",
            f"{card['game']} ({card['rom']})" if card["game"] not in (None, card["rom"]) else card["rom"],
        ),
        ("Score", ", ".join(mark for mark in marks if mark) if card["scored"] else "unscored"),
        ("Recall", recall),
        *((one_line(name).capitalize(), value) for name, value in card["facts"].items()),
        ("Place", card["place"]),
        ("Par", par),
    ]


def _milestone_row(rung: dict[str, Any]) -> tuple[str, ...]:
    if rung["status"] != "earned":
        return rung["id"], rung["title"], "inherited" if rung["status"] == "inherited" else "-", "", ""
    return rung["id"], rung["title"], f"{rung['turn']:,}", f"{rung['presses']:,}", dollars(rung["cost_usd"])


RUNS_NAMED = 5
NOTES_LINES = 12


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
    from harness.api import run_folders
    from harness.lab.stalls import cases_in, cluster
    from harness.runlog.run import LOGS

    if not folders and not LOGS.is_dir():
        raise BadInput(f"There are no runs in {LOGS}. Name a run, or a folder that holds runs.")
    runs = run_folders(folders or [LOGS])
    places = cluster(
        case for run in runs for case in cases_in(run, lambda fault: options.tell(f"Warning: {fault}"))
    )
    if as_json:
        options.print_json(places)
        return
    stalls = counted(sum(place["count"] for place in places), "stall")
    found = f"{stalls} at {counted(len(places), 'place')}" if places else "No stalls"
    click.echo(f"{found} in {counted(len(runs), 'run')}.")
    for rank, place in enumerate(places[:top], 1):
        click.echo()
        click.secho(f"{rank}. {_place_heading(place)}", bold=True)
        click.echo(textwrap.indent(_details(place), "   "))
    if len(places) > top:
        click.echo(f"\nAnd {counted(len(places) - top, 'more place')}: raise --top to see them.")


def _place_heading(place: dict[str, Any]) -> str:
    from harness.runlog.stalls import KINDS

    game = place["game"] + ("" if place["seed"] is None else f", seed {place['seed']}")
    tile = f": {place['place']}, map {place['map']} at {place['x']},{place['y']}" if place["map"] else ""
    return one_line(f"{KINDS[place['kind']]}{tile} ({game if place['rom_sha256'] else 'imported'})")


def _details(place: dict[str, Any]) -> str:
    from harness.cli.display import short_buttons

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
