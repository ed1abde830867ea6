"""Writes docs/commands.md from the commands' own help."""

from collections.abc import Iterator
from pathlib import Path

import click

from harness.cli import main

PAGE = Path(__file__).with_name("commands.md")


def sections(command: click.Command, name: str, parent: click.Context | None = None) -> Iterator[str]:
    """Yield a Markdown section with the help of `command`, and one for each of its subcommands."""
    context = click.Context(command, parent, name, terminal_width=100, help_option_names=[])
    yield f"## {context.command_path}\n\n```\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            if (found := command.get_command(context, child)) and not found.hidden:
                yield from sections(found, child, context)


def reference() -> str:
    return "\n".join(
        ["# Commands\n\n`make docs` writes this page from the code.\n", *sections(main, "vharness")]
    )


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
