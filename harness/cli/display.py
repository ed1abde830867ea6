"""What run, resume and fork show at a terminal: the opening lines, the display, and the closing lines."""

import contextlib
import itertools
import shlex
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self

import click

from harness.api import Listener, Monitor
from harness.cli.options import aligned, tell
from harness.errors import Stop
from harness.runlog.records import Event, TurnEvent
from harness.runlog.run import command_to_go_on
from harness.runlog.summary import Totals
from harness.session.check import FORECAST_TURNS, forecast_under, prices_in_words
from harness.session.limits import PLANNED_STOPS
from harness.session.playing import Session
from harness.text import counted, dollars, duration, marked_player, one_line, printable

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live


class LiveStatus:
    """A context manager that shows progress on standard error: a live panel at a terminal, lines in a pipe.

    In a pipe, `update` prints its line only once `plain_every` seconds have passed since the last line.
    """

    def __init__(self, plain_every: float = 0) -> None:
        self._plain_every = plain_every
        self._last_line_at = time.monotonic()
        self._live: Live | None = None

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.live import Live

            self._live = Live(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._live.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._live:
            with contextlib.suppress(OSError):
                self._live.stop()

    def update(self, panel: Callable[[], "RenderableType"], line: str | None) -> None:
        """Show what `panel` returns at a terminal. In a pipe, print `line`, unless it is None."""
        if self._live:
            self._live.update(panel())
        elif line and time.monotonic() - self._last_line_at >= self._plain_every:
            self.say(line)

    def say(self, line: str, style: str = "") -> None:
        """Print a line that stays, as plain text. `style` is a rich style, used at a terminal."""
        self._last_line_at = time.monotonic()
        # A closed pipe or a lost terminal is no reason to end a paid run.
        with contextlib.suppress(OSError, RuntimeError):
            if self._live:
                self._live.console.print(
                    printable(line), style=style, markup=False, highlight=False, emoji=False
                )
            else:
                tell(line)


def confirm_errand() -> None:
    """Ask a user at a terminal whether to spend money on the built-in game, and abort if not."""
    if sys.stdin.isatty() and sys.stderr.isatty():
        question = "No ROM was named. Spend on Errand, the built-in game? (--rom errand skips this question)"
        click.confirm(question, abort=True, err=True)


def short_buttons(buttons: list[str]) -> str:
    runs = [(button, len(list(same))) for button, same in itertools.groupby(buttons)]
    return " ".join(button if count == 1 else f"{button}×{count}" for button, count in runs) or "no button"


class Display:
    def __init__(self, session: "Session") -> None:
        from harness.loop import count_tokens

        self._session = session
        self._live: Live | None = None
        self._turn_times = deque([time.monotonic()], maxlen=60)
        self._buttons: list[str] = []
        self._words = self._place = ""
        self._notes_tokens = count_tokens(session.loop.state.notes)

    @contextlib.contextmanager
    def shown(self) -> Iterator[None]:
        if not sys.stderr.isatty():
            yield
            return
        from rich.console import Console
        from rich.live import Live

        self._live = Live(console=Console(stderr=True), get_renderable=self._panel, transient=True)
        self._live.start()
        try:
            yield
        finally:
            with contextlib.suppress(OSError):
                self._live.stop()

    def __call__(self, event: Event) -> None:
        match event["type"]:
            case "reply" if event["rejected"] and event["purpose"] == "turn":
                self._say(f"Turned down: {one_line(str(event['receipt'].get('error')), 300)}", "yellow")
            case "reply" if event["purpose"] == "turn":
                self._words = event["text"] or event["reasoning"]
            case "notes":
                self._notes_tokens = event["tokens"]
            case "turn":
                self._end_turn(event)
            case "handoff" if event["forced"] or event.get("carried_over"):
                how = (
                    "was forced early" if event["forced"] else "had no text, so the last one is carried over"
                )
                self._say(f"The handoff after turn {event['turn']} {how}.", "yellow")
            case "handoff" if "cut_from" in event:
                self._say(f"The handoff after turn {event['turn']} was too long, and was cut.", "yellow")
            case "wait" if not event.get("last"):
                self._say(f"Waiting {duration(event['seconds'])}: {one_line(event['cause'], 300)}", "yellow")
            case "warning":
                self._say(f"Warning: {event['message']}", "bold red")
            case "notice":
                self._say(event["message"], "yellow")

    def _end_turn(self, event: TurnEvent) -> None:
        self._turn_times.append(time.monotonic())
        self._buttons = event["buttons"]
        # A person at the controls reads this terminal too, and a player never hears from the referee.
        report = {} if self._session.player.kind == "human" else event.get("referee", {})
        self._place = report.get("place", "")
        if not self._live:
            self._say("  ".join([self._turn_count(), short_buttons(self._buttons), *self._figures()]))
        game = self._session.manifest["game"]
        for name in report.get("milestones", ()):
            title = game["ladder"].get(name, name) if game else name
            self._say(f"Milestone at turn {event['turn']}: {one_line(title)}", "green")

    def _turn_count(self) -> str:
        cap = self._session.config.max_turns
        return f"turn {self._session.loop.totals.turns}" + (f"/{cap}" if cap else "")

    def _figures(self) -> list[str]:
        totals = self._session.loop.totals
        figures = [f"notes {counted(self._notes_tokens, 'token')}", f"cost {cost_so_far(vars(totals))}"]
        if totals.cache_hit_rate is not None:
            figures.append(f"cache {totals.cache_hit_rate:.0%}")
        if (turns := self._turns_left()) and len(self._turn_times) > 1:
            pace = (self._turn_times[-1] - self._turn_times[0]) / (len(self._turn_times) - 1)
            figures.append(f"{duration(turns * pace)} left")
        return figures

    def _turns_left(self) -> float | None:
        """Until the nearer cap."""
        totals, config = self._session.loop.totals, self._session.config
        left = [float(config.max_turns - totals.turns)] if config.max_turns else []
        if config.max_cost is not None and totals.cost_towards_cap:
            left.append(max(0, config.max_cost / totals.cost_towards_cap - 1) * totals.turns)
        return min(left, default=None)

    def _panel(self) -> "RenderableType":
        from rich.console import Group
        from rich.panel import Panel
        from rich.text import Text

        lines = [
            Text(" · ".join(self._figures())),
            Text.assemble((short_buttons(self._buttons), "bold cyan"), "  ", (one_line(self._place), "dim")),
            Text(one_line(self._words, 400), "italic", no_wrap=True, overflow="ellipsis"),
        ]
        return Panel(Group(*lines), title=Text(self._turn_count(), "bold"), title_align="left")

    def _say(self, line: str, style: str = "") -> None:
        # A closed pipe or a lost terminal is no reason to end a paid run.
        with contextlib.suppress(OSError, RuntimeError):
            if self._live:
                self._live.console.print(line, style=style, markup=False, highlight=False, emoji=False)
            else:
                click.echo(line, err=True)


def cost_so_far(totals: Mapping[str, Any]) -> str:
    if not totals["unpriced_calls"]:
        return dollars(totals["known_cost_usd"] if totals.get("cost_usd", 0) is not None else None)
    return f"at least {dollars(totals['known_cost_usd'])}" if totals["known_cost_usd"] else "unknown"


def lost_calls(totals: Totals) -> str:
    if not totals.unanswered_calls:
        return ""
    estimate = (
        f", counted towards the cap as {dollars(totals.unanswered_usd)}" if totals.unanswered_usd else ""
    )
    return f", and {counted(totals.unanswered_calls, 'unanswered call')} that may have been billed{estimate}"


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
