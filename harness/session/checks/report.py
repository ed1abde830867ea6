"""What `vharness check --json` prints."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from harness.config import Config
from harness.runlog.records import Json
from harness.runlog.run import LOGS
from harness.session.checks.cartridge import check_cartridge
from harness.session.checks.model import ModelCheck, check_model
from harness.session.forecasts import FORECAST_TURNS, forecast_under, prices_in_words
from harness.session.game_loop import describe_fault
from harness.session.players import kind_of
from harness.session.playing import Session
from harness.session.start import new_run


def check_setup(
    config: Config, config_file: Path | None, sheet: Path | None, tell: Callable[[str], None]
) -> Json:
    has_model = kind_of(config.model) not in ("scripted", "human")
    report: Json = {}
    with new_run(config.model_copy(update={"model": "random"}), config_file=config_file) as session:
        if has_model:
            result = check_model(config, session.loop, session.secrets, tell)
            report["model"] = _model_report(config, session, result)
        if config.rom or sheet or not has_model:
            report["cartridge"] = _cartridge_report(session, sheet)
    return report


def _model_report(config: Config, session: Session, result: ModelCheck) -> Json:
    turns, totals, rules = config.max_turns or FORECAST_TURNS, result.totals, session.loop.protocol.rules
    report = {
        "name": config.model,
        "passed": result.passed,
        "answers": result.answers,
        "sees_picture": result.sees,
        "calls_tools": result.valid_calls > 0,
        **{key: getattr(result, key) for key in ("wanted", "pressed", "words", "problem", "served_model")},
        "cost_usd": totals.cost_usd,
        "prices": prices_in_words(config),
        "warnings": list(dict.fromkeys(result.warnings)),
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


def _cartridge_report(session: Session, sheet: Path | None) -> Json:
    result, cartridge = check_cartridge(session.loop), session.loop.cartridge
    sheet = sheet or LOGS / f"check-{Path(cartridge.name).stem}.png"
    sheet.parent.mkdir(parents=True, exist_ok=True)
    result.sheet().save(sheet, "PNG")
    faults = session.loop.referee.report().get("faults", []) if session.loop.referee else []
    readings = [shot.reading for shot in result.shots]
    return {
        **{key: getattr(cartridge, key) for key in ("name", "title", "console", "sha256")},
        "passed": any(shot.screen.getcolors(1) is None for shot in result.shots),
        "emulator": session.loop.console.emulator,
        "game": session.manifest["game"] and session.manifest["game"]["name"],
        "warnings": [*session.warnings, *map(describe_fault, faults)],
        "presses": len(result.shots) - 1,
        "different_screens": result.different_screens,
        "frames_a_press": round(result.frames_a_press, 1),
        "readings": [seen and asdict(seen) | {"milestones": sorted(seen.milestones)} for seen in readings],
        "sheet": str(sheet),
    }
