import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness.cli import _options as options
from harness.text import dollars, duration, one_line

if TYPE_CHECKING:
    from harness.config import Config
    from harness.session.check import ModelCheck
    from harness.session.live import Session

Json = dict[str, Any]


@click.command("check")
@options.config
@options.model
@options.rom
@options.protocol
@click.option("--max-turns", metavar="N", help="How many turns to forecast. Default: the config's, or 2,000.")
@click.option(
    "--sheet", type=options.PATH, metavar="FILE", help="Where the contact sheet goes. Default: logs/."
)
@options.as_json
def command(config_name: str | None, sheet: Path | None, as_json: bool, **flags: str | None) -> None:
    """Try the model and the cartridge before a long run.

    A model gets two turns, for about a cent. A cartridge gets a few dozen presses, drawn on a contact
    sheet, and needs no key.
    """
    from harness.cli._playing import changes_from
    from harness.config import find_config, load_config
    from harness.session.check import check_model
    from harness.session.players import is_scripted
    from harness.session.start import new_run

    config_file = find_config(config_name) if config_name else None
    config = load_config(config_file, changes_from(flags))
    has_model = not is_scripted(config.model)
    report: Json = {}
    with new_run(config.model_copy(update={"model": "random"}), config_file=config_file) as session:
        if has_model:
            result = check_model(config, session.loop, session.secrets, options.tell)
            report["model"] = _model_report(config, session, result)
        if config.rom or sheet or not has_model:
            report["cartridge"] = _cartridge_report(session, sheet)
    if as_json:
        options.print_json(report)
    else:
        lines = {"model": _model_lines, "cartridge": _cartridge_lines}
        click.echo("\n\n".join(options.aligned(lines[part](report[part])) for part in report))
    sys.exit(0 if all(part["passed"] for part in report.values()) else 1)


def _model_report(config: "Config", session: "Session", result: "ModelCheck") -> Json:
    from harness.cli._playing import FORECAST_TURNS
    from harness.session.forecasts import forecast_under

    turns, totals, rules = config.max_turns or FORECAST_TURNS, result.totals, session.loop.protocol.rules
    report = {
        "name": config.model,
        "passed": result.passed,
        "answers": result.answers,
        "sees_picture": result.sees,
        "calls_tools": result.valid_calls > 0,
        **{key: getattr(result, key) for key in ("wanted", "pressed", "words", "problem", "served_model")},
        "cost_usd": totals.cost_usd,
        "forecast": None,
    }
    if result.turns:
        output = round(totals.output_tokens / totals.calls)
        bill = forecast_under(session.loop.protocol, config, session.loop.pad.screen().size, turns, output)
        calls = turns + (turns - 1) // rules.handoff_every
        report["forecast"] = {
            "turns": turns,
            "output_tokens_a_turn": output,
            "hours": result.seconds / totals.calls * calls / 3600,
            **(asdict(bill) if bill else {"cached_usd": None, "uncached_usd": None}),
        }
    return report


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
    return [*lines, ("Problem", report["problem"]), ("This check cost", dollars(report["cost_usd"]))]


def _cartridge_report(session: "Session", sheet: Path | None) -> Json:
    from harness.runlog.run import LOGS
    from harness.session.check import check_cartridge

    result, cartridge = check_cartridge(session.loop), session.loop.cartridge
    sheet = sheet or LOGS / f"check-{Path(cartridge.name).stem}.png"
    sheet.parent.mkdir(parents=True, exist_ok=True)
    result.sheet().save(sheet, "PNG")
    readings = [shot.reading for shot in result.shots]
    return {
        **{key: getattr(cartridge, key) for key in ("name", "title", "console", "sha256")},
        "passed": any(shot.screen.getcolors(1) is None for shot in result.shots),
        "emulator": session.loop.console.emulator,
        "game": session.manifest["game"] and session.manifest["game"]["name"],
        "warnings": session.warnings,
        "presses": len(result.shots) - 1,
        "different_screens": result.different_screens,
        "frames_a_press": round(result.frames_a_press, 1),
        "readings": [seen and asdict(seen) | {"milestones": sorted(seen.milestones)} for seen in readings],
        "sheet": str(sheet),
    }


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
