"""What run, resume and fork show at a terminal: the opening lines, the display, and the closing lines."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from harness.api.monitor import Listener, Monitor
from harness.cli._display import Display, cost_so_far, lost_calls
from harness.cli._options import aligned, tell
from harness.errors import Stop
from harness.runlog.going_on import command_to_go_on
from harness.session.forecasts import FORECAST_TURNS, forecast_under, prices_in_words
from harness.session.limits import PLANNED_STOPS
from harness.session.playing import Session
from harness.text import counted, dollars, marked_player, printable

# A run keeps its model and params, so these may need a fork.
NEED_OTHER_SETTINGS = (
    "bad_parameter",
    "unknown_model",
    "no_vision",
    "no_tools",
    "request_rejected",
    "empty_replies",
    "no_tool_calls",
    "calls_as_text",
)


class Terminal(Monitor):
    def __init__(self, *, confirm_errand: bool = False) -> None:
        self._confirm_errand = confirm_errand
        self.exit_status = 1

    def tell(self, message: str) -> None:
        tell(message)

    def ready(self, session: Session) -> None:
        announce(session)
        by_default = session.config.rom is None and session.loop.cartridge.name == "errand"
        asks = self._confirm_errand and sys.stdin.isatty() and sys.stderr.isatty()
        if asks and by_default and session.player.is_model:
            question = (
                "No ROM was named. Spend on Errand, the built-in game? (--rom errand skips this question)"
            )
            click.confirm(question, abort=True, err=True)

    @contextmanager
    def playing(self, session: Session) -> Iterator[Listener]:
        display = Display(session)
        with display.shown():
            yield display

    def stopped(self, session: Session, stop: Stop) -> None:
        report(session, stop)
        self.exit_status = 0 if stop.reason in PLANNED_STOPS else 1


def announce(session: Session) -> None:
    manifest, config = session.manifest, session.config
    protocol, rom, game = manifest["protocol"], manifest["rom"], manifest["game"]
    scoring = f"scored as {game['name']}" if game else "unscored"
    patched = f" with {rom['patch']['name']}" if "patch" in rom else ""
    yardstick = ", a yardstick that reads game memory" if protocol["yardstick"] else ""
    caps = [
        config.max_turns and counted(config.max_turns, "turn"),
        config.max_cost is not None and dollars(config.max_cost),
        config.max_stall and f"a stall of {counted(config.max_stall, 'turn')}",
    ]
    lines = [
        ("Config", manifest["config_file"] or "none"),
        ("Player", marked_player(manifest["player"]["name"], session.player_kind)),
        ("Endpoint", session.endpoint),
        ("Game", f"{rom['name']}{patched} ({rom['console']}), seed {config.seed}, {scoring}"),
        (
            "Protocol",
            f"{protocol['label']} ({protocol['fingerprint'][:12]}){yardstick}, from {protocol['source']}",
        ),
        ("Prices", prices_in_words(config)),
        ("Forecast", _forecast(session)),
        ("Cap", " or ".join(cap for cap in caps if cap) or "none: it plays until the goal or Ctrl-C"),
        ("Folder", session.folder),
    ]
    click.echo(aligned(lines), err=True)
    for warning in session.warnings:
        tell(f"Warning: {warning}")
    if config.model == "solver":
        tell(
            "This is a scripted demonstration: the solver knows the world and is not a model. To run a model:"
        )
        tell("  vharness run --config kimi-k3.yaml --max-turns 2000")


def _forecast(session: Session) -> str:
    if not session.hosted:
        return "free" if session.player.is_free else "unknown"

    cap, loop = session.config.max_turns, session.loop
    turns = max(cap - loop.totals.turns, 1) if cap else FORECAST_TURNS
    bill = forecast_under(loop.protocol, session.config, loop.pad.screen().size, turns)
    if bill is None:
        return "unknown: this model has no known price. Set `prices` in the config."
    return (
        f"about {dollars(bill.cached_usd)} for {counted(turns, 'turn')} with short replies, or "
        f"{dollars(bill.uncached_usd)} if the cache never hits; `vharness check` measures it"
    )


def report(session: Session, stop: Stop) -> None:
    totals, folder = session.loop.totals, shlex.quote(str(session.folder))
    click.echo(printable(f"Stopped ({stop.reason}): {stop}"), err=stop.reason not in PLANNED_STOPS)
    played = f"{counted(totals.turns, 'turn')}, {counted(totals.presses, 'press', 'presses')}"
    click.echo(printable(f"{session.folder}: {played}, cost {cost_so_far(vars(totals))}{lost_calls(totals)}"))
    referee = session.loop.referee
    if referee and totals.turns and referee.record.tile is None and not referee.record.latched:
        tell(
            "Warning: this run is unscored so far. Either play has not begun, "
            "or the referee cannot read this release of the game."
        )
    if command := command_to_go_on(str(session.folder), stop.reason, totals.turns):
        tell(f"To go on: {command}")
    if stop.reason in NEED_OTHER_SETTINGS:
        tell(f"Or, with other settings: vharness fork {folder} --turn {totals.turns} --config FILE")
