"""Shows what `run`, `resume` and `fork` are doing: the opening lines, the progress and the closing lines."""

import shlex
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from harness.cli.display import LiveStatus, confirm_errand, cost_so_far, lost_calls, short_buttons
from harness.cli.options import aligned
from harness.errors import Stop
from harness.games.catalogue import DEFAULT_GAME
from harness.monitor import DEFAULT_CAP, Monitor
from harness.runlog.records import Event, TurnEvent
from harness.runlog.run import command_to_go_on
from harness.session.forecast import bill_for, prices_in_words, turns_ahead
from harness.session.limits import PLANNED_STOPS
from harness.session.playing import Session
from harness.text import counted, dollars, duration, marked_player, one_line, printable, tell

if TYPE_CHECKING:
    from rich.console import RenderableType

# A resume cannot change the model or its params, so after these stops a fork is suggested too.
_NEED_OTHER_SETTINGS = (
    "bad_parameter",
    "unknown_model",
    "no_vision",
    "no_tools",
    "request_rejected",
    "empty_replies",
    "no_tool_calls",
    "calls_as_text",
)

_DEMONSTRATION = """\
This is a scripted demonstration: the solver knows the world and is not a model. To run a model:
  vharness run --config kimi-k3.yaml --max-turns 2000"""


class Terminal(Monitor):
    """The monitor that the commands use. After a run, `exit_status` is the status to exit with."""

    def __init__(self, *, confirm_errand: bool = False) -> None:
        self._confirm_errand = confirm_errand
        self.exit_status = 1

    def ready(self, session: Session) -> None:
        _announce(session)
        by_default = session.config.rom is None and session.loop.cartridge.name == DEFAULT_GAME
        if self._confirm_errand and by_default and session.player.is_model:
            confirm_errand()

    @contextmanager
    def playing(self, session: Session) -> Iterator[Callable[[Event], None]]:
        with LiveStatus() as status:
            yield _RunProgress(session, status)

    def stopped(self, session: Session, stop: Stop) -> None:
        _report_stop(session, stop)
        self.exit_status = 0 if stop.reason in PLANNED_STOPS else 1


def _announce(session: Session) -> None:
    """Print who is about to play what, under which protocol, and what it may cost."""
    manifest, config = session.manifest, session.config
    protocol, rom, game = manifest["protocol"], manifest["rom"], manifest["game"]
    scoring = f"scored as {game['name']}" if game else "unscored"
    patched = f" with {rom['patch']['name']}" if "patch" in rom else ""
    baseline = ", a baseline that reads game memory" if protocol["yardstick"] else ""
    fingerprint = protocol["fingerprint"][:12]
    caps = [
        config.max_turns and counted(config.max_turns, "turn"),
        config.max_cost is not None
        and dollars(config.max_cost) + DEFAULT_CAP * session.limits.cap_is_default,
        config.max_stall and f"a stall of {counted(config.max_stall, 'turn')}",
    ]
    lines = [
        ("Config", manifest["config_file"] or "none"),
        ("Player", marked_player(manifest["player"]["name"], session.player.kind)),
        ("Endpoint", session.caller.endpoint),
        ("Game", f"{rom['name']}{patched} ({rom['console']}), seed {config.seed}, {scoring}"),
        ("Protocol", f"{protocol['label']} ({fingerprint}){baseline}, from {protocol['source']}"),
        ("Prices", prices_in_words(config)),
        ("Forecast", _forecast(session)),
        ("Cap", " or ".join(cap for cap in caps if cap) or "none: it plays until the goal or Ctrl-C"),
        ("Folder", session.folder),
    ]
    click.echo(aligned(lines), err=True)
    for warning in session.warnings:
        tell(f"Warning: {warning}")
    if config.model == "solver":
        tell(_DEMONSTRATION)


def _forecast(session: Session) -> str:
    """Return the expected cost of the turns that are left, in words."""
    if not session.caller.hosted:
        return "free" if session.player.is_free else "unknown"
    turns = turns_ahead(session.config, session.loop)
    bill = bill_for(session.config, session.loop, turns)
    if bill is None:
        return "unknown: this model has no known price. Set `prices` in the config."
    return (
        f"about {dollars(bill.cached_usd)} for {counted(turns, 'turn')} with short replies, or "
        f"{dollars(bill.uncached_usd)} if the cache never hits; `vharness check` measures it"
    )


def _report_stop(session: Session, stop: Stop) -> None:
    """Print why the run stopped, its totals, and the command that goes on with it."""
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
    if stop.reason in _NEED_OTHER_SETTINGS:
        tell(f"Or, with other settings: vharness fork {folder} --turn {totals.turns} --config FILE")


def _news_in(event: Event) -> str | None:
    """Return a line about anything in an event that the user should know at once."""
    match event["type"]:
        case "reply" if event["rejected"] and event["purpose"] == "turn":
            return f"Turned down: {one_line(str(event['receipt'].get('error')), 300)}"
        case "handoff" if event["forced"]:
            return f"The handoff after turn {event['turn']} was forced early."
        case "handoff" if event.get("carried_over"):
            return f"The handoff after turn {event['turn']} had no text, so the last one is carried over."
        case "handoff" if "cut_from" in event:
            return f"The handoff after turn {event['turn']} was too long, and was cut."
        case "wait" if not event.get("last"):
            return f"Waiting {duration(event['seconds'])}: {one_line(event['cause'], 300)}"
        case "warning":
            return f"Warning: {event['message']}"
        case "notice":
            return event["message"]
    return None


class _RunProgress:
    """A listener that shows each turn's buttons and figures, and any news, as events arrive."""

    def __init__(self, session: Session, status: LiveStatus) -> None:
        self._session, self._status = session, status
        self._turn_times = deque([time.monotonic()], maxlen=60)
        self._buttons: list[str] = []
        self._words = self._place = ""
        self._notes_tokens = session.loop.protocol.tokenizer.count(session.loop.state.notes)
        status.update(self._panel, None)

    def __call__(self, event: Event) -> None:
        if news := _news_in(event):
            self._status.say(news, "bold red" if event["type"] == "warning" else "yellow")
        match event["type"]:
            case "reply" if event["purpose"] == "turn" and not event["rejected"]:
                self._words = event["text"] or event["reasoning"]
            case "notes":
                self._notes_tokens = event["tokens"]
            case "turn":
                self._end_turn(event)

    def _end_turn(self, event: TurnEvent) -> None:
        self._turn_times.append(time.monotonic())
        self._buttons = event["buttons"]
        # A human player can read this terminal, and no player may see what the referee reports.
        report = {} if self._session.player.kind == "human" else event.get("referee", {})
        self._place = report.get("place", "")
        line = "  ".join([self._turn_count(), short_buttons(self._buttons), *self._figures()])
        self._status.update(self._panel, line)
        game = self._session.manifest["game"]
        for name in report.get("milestones", ()):
            title = game["ladder"].get(name, name) if game else name
            self._status.say(f"Milestone at turn {event['turn']}: {one_line(title)}", "green")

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
        """Return how many turns are left before the nearer cap, or None if there is no cap."""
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
