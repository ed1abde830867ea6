"""What run, resume and fork share: the opening lines, the display, and the closing lines."""

import shlex
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness.cli._display import Display, cost_so_far
from harness.cli._options import aligned, tell
from harness.errors import BadInput, Stop
from harness.runlog.events import Event
from harness.text import counted, dollars, marked_player, printable

if TYPE_CHECKING:
    from harness.session.live import Session

FORECAST_TURNS = 2000
# A run keeps its model and params, so these may need a fork.
NEED_OTHER_SETTINGS = (
    "bad_parameter",
    "unknown_model",
    "no_vision",
    "no_tools",
    "request_rejected",
    "empty_replies",
    "no_tool_calls",
)


def changes_from(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that were given, as config values. A cap of "none" removes the cap."""
    from harness.config import anchored

    for key, value in flags.items():
        if value is not None and not value.strip():  # such as a shell variable that was never set
            raise BadInput(f"--{key.replace('_', '-')} is empty. Give it a value, or leave it out.")
    given = anchored(flags, Path())
    return {
        key: None if key.startswith("max_") and value.lower() == "none" else value
        for key, value in given.items()
    }


def announce(session: "Session") -> None:
    manifest, config = session.manifest, session.config
    protocol, rom, game = manifest["protocol"], manifest["rom"], manifest["game"]
    scoring = f"scored as {game['name']}" if game else "unscored"
    yardstick = ", a yardstick that reads game memory" if protocol["yardstick"] else ""
    caps = [
        config.max_turns and counted(config.max_turns, "turn"),
        config.max_cost is not None and dollars(config.max_cost),
    ]
    lines = [
        ("Config", manifest["config_file"] or "none"),
        ("Player", marked_player(manifest["player"]["name"], session.player_kind)),
        ("Endpoint", session.endpoint),
        ("Game", f"{rom['name']} ({rom['console']}), seed {config.seed}, {scoring}"),
        (
            "Protocol",
            f"{protocol['label']} ({protocol['fingerprint'][:12]}){yardstick}, from {protocol['source']}",
        ),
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


def _forecast(session: "Session") -> str:
    if not session.hosted:
        return "free" if session.player_kind == "scripted" else "unknown"
    from harness.session.forecasts import forecast_under

    cap, loop = session.config.max_turns, session.loop
    turns = max(cap - loop.totals.turns, 1) if cap else FORECAST_TURNS
    bill = forecast_under(loop.protocol, session.config, loop.pad.screen().size, turns)
    if bill is None:
        return "unknown: this model has no known price. Set `prices` in the config."
    return (
        f"about {dollars(bill.cached_usd)} for {counted(turns, 'turn')} with short replies, or "
        f"{dollars(bill.uncached_usd)} if the cache never hits; `vharness check` measures it"
    )


def play(session: "Session", *, watch: bool) -> None:
    """Plays to the stop, reports it, and exits with its status."""
    from harness.session.live import PLANNED_STOPS

    display = Display(session)
    listeners: list[Callable[[Event], None]] = [display]

    def tell_all(event: Event) -> None:
        for listener in listeners:
            listener(event)

    with ExitStack() as stack:
        if watch:
            from harness.viewer.live import watching

            page = stack.enter_context(watching(session.folder))
            tell(f"Watch at {page}" if page else "Warning: the viewer could not start. Try `vharness view`.")
        if session.config.webhook:
            from harness.webhook import Webhook

            listeners.append(
                stack.enter_context(Webhook(session.config.webhook, session.folder, session.manifest))
            )
        stack.enter_context(display.shown())
        stop = session.play(tell_all)
    report(session, stop)
    sys.exit(0 if stop.reason in PLANNED_STOPS else 1)


def report(session: "Session", stop: Stop) -> None:
    from harness.session.live import PLANNED_STOPS

    totals, folder = session.loop.totals, shlex.quote(str(session.folder))
    click.echo(printable(f"Stopped ({stop.reason}): {stop}"), err=stop.reason not in PLANNED_STOPS)
    played = f"{counted(totals.turns, 'turn')}, {counted(totals.presses, 'press', 'presses')}"
    click.echo(printable(f"{session.folder}: {played}, cost {cost_so_far(vars(totals))}"))
    referee = session.loop.referee
    if referee and totals.turns and referee.record.tile is None and not referee.record.latched:
        tell(
            "Warning: the game's memory has never made sense to the referee, so this run is unscored so far."
        )
    if stop.reason != "goal":
        raise_cap = {
            "max_turns": " --max-turns N",
            "max_cost": " --max-cost USD",
            "cost_unknown": " --max-cost none",
        }.get(stop.reason, "")
        tell(f"To go on: vharness resume {folder}{raise_cap}")
    if stop.reason in NEED_OTHER_SETTINGS:
        tell(f"Or, with other settings: vharness fork {folder} --turn {totals.turns} --config FILE")
