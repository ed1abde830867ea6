"""The vharness command. Each group of commands has a module here.

They import their work inside the function, so that help and the readers start at once.
"""

import errno
import io
import sys
from importlib import import_module
from typing import Any

import click

from harness.errors import HarnessError, suggest
from harness.text import printable

MODULE_OF = {
    "run": "play",
    "check": "play",
    "resume": "play",
    "fork": "play",
    "runs": "read",
    "show": "read",
    "view": "share",
    "notes": "notes",
    "export": "share",
    "import": "share",
    "memory": "memory",
    "protocol": "protocol",
    "report": "suites",
    "score": "read",
    "stalls": "read",
    "suite": "suites",
    "swarm": "suites",
    "verify": "play",
    "whatif": "suites",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULE_OF)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in self.list_commands(ctx):
            ctx.fail(
                f"There is no command {printable(cmd_name)}. {suggest(cmd_name, self.list_commands(ctx))}"
            )
        command: click.Command = getattr(
            import_module(f"{__name__}.{MODULE_OF[cmd_name]}"), f"{cmd_name}_command"
        )
        return command

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # a console that is not UTF-8 must not end a run
                stream.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except HarnessError as error:
            message, status = str(error), error.exit_code
        except SyntaxError as error:  # prompts.py is there to be edited
            message, status = f"{error.filename}, line {error.lineno}: {error.msg}. Mend that line.", 2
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
