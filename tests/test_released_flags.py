"""Every released command still takes its flags."""

from pathlib import Path

import click

from harness.cli import main


def test_every_released_command_has_its_flags():
    for line in Path(__file__).with_name("released_flags.txt").read_text().splitlines():
        command, words = main, line.split()
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
        assert set(words) <= {flag for option in command.params for flag in option.opts}, line
