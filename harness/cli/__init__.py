"""Defines the vharness command. Each group of commands has a module here, which is imported when used."""

import errno
import io
import sys
from importlib import import_module
from typing import Any

import click

from harness.errors import HarnessError, suggest
from harness.text import printable

# Each command's module, and its line in `vharness --help`, which therefore imports none of them.
GROUPS = {
    "Playing": {
        "run": ("play", "Play a new run."),
        "check": ("play", "Try the model and the cartridge before a long run."),
        "resume": ("play", "Go on with a run that stopped, for whatever reason."),
        "fork": ("play", "Start a new run from a turn of another."),
        "protocol": ("protocol", "List, compare, freeze, tag and verify protocols."),
    },
    "Reading": {
        "runs": ("read", "List the runs in logs/, or in other folders."),
        "show": ("read", "Sum up one run: turns, tokens, cost, milestones and its stop."),
        "view": ("share", "Watch runs in a browser, live or afterwards."),
        "notes": ("notes", "Read, compare and trace the model's notebook and handoffs."),
        "score": ("read", "List the milestones that a run reached, and when."),
        "stalls": ("read", "Find where runs got stuck."),
        "memory": ("memory", "Check a run's notebook and handoffs against the truth."),
        "export": ("share", "Write a run as a web page, a video, a table, a folder or a zip."),
        "import": ("share", "Make a run folder from somebody else's run, or from its notes."),
    },
    "Comparing": {
        "suite": ("suites", "Play every model under every protocol on every seed, and report."),
        "report": ("report", "Compare runs, in tables and on a page with plots."),
        "whatif": ("suites", "Measure what a line of memory is worth."),
        "verify": ("verify", "Replay runs, and check their logs, scores and labels."),
        "leaderboard": ("report", "Replay the entries to an event, rank them, and write a web site."),
        "swarm": ("suites", "Set a swarm of rule-based explorers on one game."),
    },
}
COMMANDS = {name: module for group in GROUPS.values() for name, (module, _) in group.items()}


class Commands(click.Group):
    """A group that imports a command when it is used, and prints our errors without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, group in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{name:11}", summary) for name, (_, summary) in group.items()])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            ctx.fail(f"There is no command {printable(cmd_name)}. {suggest(cmd_name, COMMANDS)}")
        module = import_module(f"{__name__}.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # a console that is not UTF-8 must not end a run
                stream.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except HarnessError as error:
            message, status = str(error), error.exit_code
        except SyntaxError as error:  # users edit prompts.py, so a slip there is bad input
            message, status = f"{error.filename}, line {error.lineno}: {error.msg}. Fix that line.", 2
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise  # click ends quietly
            message, status = f"{error.filename or 'The system says'}: {error.strerror or error}.", 1
        click.echo(f"Error: {printable(message)}", err=True)
        sys.exit(status)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="vharness", prog_name="vharness")
def main() -> None:
    """Let any vision model play a Game Boy or GBA game, and measure the model, not the scaffolding.

    `vharness run` alone plays a demonstration that needs no key and no ROM.
    """
