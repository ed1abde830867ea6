import sys
from pathlib import Path
from typing import Any

import click

from harness.cli import _options as options
from harness.text import dollars, duration, one_line

Json = dict[str, Any]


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
@options.as_json
def command(config_name: str | None, sheet: Path | None, as_json: bool, **flags: Any) -> None:
    """Try the model and the cartridge before a long run.

    A model gets two turns, for about a cent. A cartridge gets a few dozen presses, drawn on a contact
    sheet, and needs no key.
    """
    from harness.api.playing import check

    report = check(config_name, sheet=sheet, **flags)
    if as_json:
        options.print_json(report)
    else:
        lines = {"model": _model_lines, "cartridge": _cartridge_lines}
        click.echo("\n\n".join(options.aligned(lines[part](report[part])) for part in report))
    sys.exit(0 if all(part["passed"] for part in report.values()) else 1)


def _model_lines(report: Json) -> list[tuple[str, object]]:
    served = f", as {one_line(report['served_model'])}" if report["served_model"] else ""
    lines: list[tuple[str, object]] = [
        ("Model", report["name"]),
        ("Key and endpoint", f"work{served}" if report["answers"] else "NO ANSWER"),
    ]
    if ahead := report["forecast"]:
        did = (
            f"pressed {' '.join(report['pressed'])}"
            if report["pressed"]
            else f"said: {one_line(report['words'])}"
        )
        blind = f"NO: the picture said to press {' '.join(report['wanted'])}, and it {did}"
        bill = (
            f"about {dollars(ahead['cached_usd'])} ({dollars(ahead['uncached_usd'])} if the cache never hits)"
        )
        if ahead["cached_usd"] is None:
            bill = "an unknown cost (set `prices` in the config)"
        lines += [
            ("Sees the picture", "yes" if report["sees_picture"] else blind),
            (
                "Calls tools",
                "yes" if report["calls_tools"] else "NO: the model or its server may ignore tools",
            ),
            (f"{ahead['turns']:,} turns", f"{bill} and {duration(ahead['hours'] * 3600)}"),
            ("", f"at {ahead['output_tokens_a_turn']:,} output tokens a turn; hard spots take more"),
        ]
    lines += [("Prices", report["prices"]), *(("Warning", warning) for warning in report["warnings"])]
    return [*lines, ("Problem", report["problem"]), ("This check cost", dollars(report["cost_usd"]))]


def _cartridge_lines(report: Json) -> list[tuple[str, object]]:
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
