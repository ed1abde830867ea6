"""The commands that play one run: run, resume, fork and check."""

import sys
from collections.abc import Callable
from typing import Any

import click

import harness
from harness.cli import options
from harness.runlog.records import Json
from harness.text import dollars, duration, one_line


@click.command("run")
@options.config
@options.model
@options.rom
@options.patch
@click.option(
    "--load", metavar="N", help="How much Ledger asks the player to remember. In ledger-2, its ships."
)
@click.option(
    "--game",
    metavar="NAME",
    help="The referee: a name, a folder of milestone screenshots, FILE.py:Name or none. Default: by ROM.",
)
@click.option(
    "--clock", metavar="running|stopped", help="A cartridge's clock. Default: it follows the frames."
)
@options.protocol
@options.max_turns
@options.max_cost
@options.max_stall
@click.option(
    "--seed", metavar="N", help="A built-in game's world; on other games, idle frames before the first turn."
)
@click.option("--state", metavar="FILE", help="Start from a PyBoy state, or from a checkpoint of ours.")
@click.option("--save", metavar="FILE", help="Start with a copy of this battery save.")
@options.notes
@options.out
@click.option("--official", is_flag=True, help="Refuse anything that an official replication may not have.")
@options.trust
@options.watch
def run_command(config_name: str | None, **flags: Any) -> None:
    """Play a new run.

    Flags override the config's keys. With neither, a scripted solver plays the built-in game.
    """
    _play(harness.run, config_name, confirm_errand=True, **flags)


@click.command("resume")
@click.argument("run")
@options.max_turns
@options.max_cost
@options.max_stall
@options.same_rom
@options.same_patch
@click.option("--config", "config_name", metavar="FILE", help="Gives secrets, an endpoint or prices again.")
@options.trust
@options.watch
def resume_command(run: str, config_name: str | None, **flags: Any) -> None:
    """Go on with a run that stopped, for whatever reason.

    No logged reply is requested again. Caps are totals, and `none` removes one.
    """
    _play(harness.resume, run, config_name, **flags)


@click.command("fork")
@click.argument("run")
@click.option(
    "--turn", type=click.IntRange(0), required=True, metavar="N", help="Start just after this turn."
)
@options.config
@options.model
@options.protocol
@options.notes
@click.option("--handoff", metavar="FILE", help="Open a new conversation with this text as the handoff.")
@click.option("--fresh", is_flag=True, help="Open a new conversation, from the notes and the last handoff.")
@options.max_turns
@options.max_cost
@options.max_stall
@options.same_rom
@options.same_patch
@options.out
@options.trust
@options.watch
def fork_command(run: str, turn: int, config_name: str | None, **flags: Any) -> None:
    """Start a new run from a turn of another.

    With the same model and protocol the conversation continues. Otherwise, or with --notes or --fresh, a
    new one opens from the last handoff and the notes. Turns, cost and caps count from the fork.
    """
    _play(harness.fork, run, turn, config_name, **flags)


def _play(
    command: Callable[..., object], *arguments: object, confirm_errand: bool = False, **keys: Any
) -> None:
    """Call a function of the API with a terminal display, and exit with the status of the run's stop."""
    from harness.cli.terminal import Terminal  # it loads the loop, which `--help` does not need

    terminal = Terminal(confirm_errand=confirm_errand)
    command(*arguments, monitor=terminal, **keys)
    sys.exit(terminal.exit_status)


@click.command("check")
@options.config
@options.model
@options.rom
@options.patch
@options.protocol
@click.option("--max-turns", metavar="N", help="How many turns to forecast. Default: the config's, or 2,000.")
@click.option(
    "--sheet", type=options.PATH, metavar="FILE", help="Where the contact sheet goes. Default: logs/."
)
@options.trust
@options.as_json
def check_command(config_name: str | None, as_json: bool, **flags: Any) -> None:
    """Try the model and the cartridge before a long run.

    A model gets two turns, for about a cent. A cartridge gets a few dozen presses, drawn on a contact
    sheet, and needs no key.
    """
    report = harness.check(config_name, **flags)
    if as_json:
        options.print_json(report)
    else:
        lines = {"model": _model_lines, "cartridge": _cartridge_lines}
        click.echo("\n\n".join(options.aligned(lines[part](report[part])) for part in report))
    sys.exit(0 if all(part["passed"] for part in report.values()) else 1)


def _model_lines(report: Json) -> list[tuple[str, object]]:
    """Return the labelled lines that show the check of a model."""
    served = f", as {one_line(report['served_model'])}" if report["served_model"] else ""
    lines: list[tuple[str, object]] = [
        ("Model", report["name"]),
        ("Key and endpoint", f"work{served}" if report["answers"] else "NO ANSWER"),
    ]
    if ahead := report["forecast"]:
        pressed = " ".join(report["pressed"])
        did = f"pressed {pressed}" if pressed else f"said: {one_line(report['words'])}"
        blind = f"NO: the picture said to press {' '.join(report['wanted'])}, and it {did}"
        cached, uncached = dollars(ahead["cached_usd"]), dollars(ahead["uncached_usd"])
        bill = f"about {cached} ({uncached} if the cache never hits)"
        if ahead["cached_usd"] is None:
            bill = "an unknown cost (set `prices` in the config)"
        no_calls = "NO: the model or its server may ignore tools"
        lines += [
            ("Sees the picture", "yes" if report["sees_picture"] else blind),
            ("Calls tools", "yes" if report["calls_tools"] else no_calls),
            (f"{ahead['turns']:,} turns", f"{bill} and {duration(ahead['hours'] * 3600)}"),
            ("", f"at {ahead['output_tokens_a_turn']:,} output tokens a turn; hard spots take more"),
        ]
    lines += [("Prices", report["prices"]), *(("Warning", warning) for warning in report["warnings"])]
    return [*lines, ("Problem", report["problem"]), ("This check cost", dollars(report["cost_usd"]))]


def _cartridge_lines(report: Json) -> list[tuple[str, object]]:
    """Return the labelled lines that show the check of a cartridge."""
    played = f"{report['presses']} gave {report['different_screens']} different screens"
    last = next(filter(None, reversed(report["readings"])), None)
    reading = "none: no game was under way yet. Try a --config with a state or a save."
    if last:
        party = ", ".join(f"{member['species']} L{member['level']}" for member in last["party"]) or "none"
        reading = f"{last['place']} ({last['x']}, {last['y']}), {last['mode']}; party: {party}"
        reading += f"; milestones: {', '.join(last['milestones']) or 'none'}"
    return [
        ("Cartridge", f"{report['name']} ({report['title']}, {report['console']}) on {report['emulator']}"),
        ("SHA-256", report["sha256"]),
        ("Presses", f"{played}, at {report['frames_a_press']:.0f} frames a press"),
        ("Problem", None if report["passed"] else "the screen stayed blank. Is the ROM sound?"),
        ("Referee", report["game"]),
        ("Last reading", report["game"] and reading),
        *(("Warning", warning) for warning in report["warnings"]),
        ("Contact sheet", report["sheet"]),
    ]
