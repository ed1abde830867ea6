from typing import Any

import click

from harness.cli import _options as options
from harness.text import counted, dollars, one_line


@click.command("score")
@click.argument("run")
@click.option("--replay", is_flag=True, help="Replay the run under today's referee. Nothing is written.")
@click.option("--game", metavar="NAME", help="Replay it under this referee, such as red or firered-jp.")
@options.same_rom
@options.same_patch
@options.gba_core
@options.as_json
def command(run: str, replay: bool, game: str | None, rom: str | None, as_json: bool, **files: Any) -> None:
    """List the milestones that a run reached and when, and on Ledger its recall.

    Each milestone has its turn, and the presses and cost up to then. --game and --rom imply --replay.
    """
    from harness.api.judging import score

    card = score(run, replay=replay, game=game, rom=rom, **files)
    for warning in card["warnings"]:
        options.tell(f"Warning: {warning}")
    if as_json:
        options.print_json(card)
        return
    click.echo(options.aligned(_heading(card)))
    if card["scored"]:
        click.echo()
        figures = ("Turn", "Presses", "Cost")
        options.print_table(("Id", "Milestone", *figures), map(_row, card["ladder"]), right=figures)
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


def _heading(card: dict[str, Any]) -> list[tuple[str, object]]:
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


def _row(rung: dict[str, Any]) -> tuple[str, ...]:
    if rung["status"] != "earned":
        return rung["id"], rung["title"], "inherited" if rung["status"] == "inherited" else "-", "", ""
    return rung["id"], rung["title"], f"{rung['turn']:,}", f"{rung['presses']:,}", dollars(rung["cost_usd"])
