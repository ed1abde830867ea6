"""The manual is true: its commands run, its links lead somewhere, and its reference is current."""

import re
import runpy
import shlex
import subprocess
from pathlib import Path

import click
import pytest

from harness.cli import main
from harness.config import Config
from harness.protocols import frozen
from tests.session.support import REPOSITORY

PAGES = [REPOSITORY / "README.md", REPOSITORY / "PROTOCOL.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [text for kind, text in found if kind == language]


def commands(block):
    """Its lines, with a here-document as one."""
    return re.findall(r"^.*<<'END'\n(?s:.*?)^END$|^.+$", block.replace("\\\n", ""), re.M)


def arguments_of(line):
    """Of a vharness command, and the file that it prints to; None for any other line."""
    if not (match := re.match(r"(?:uv run )?vharness (.*)", line)):
        return None
    arguments, _, file = match[1].partition(" > ")
    return shlex.split(arguments, comments=True), file.strip()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name)
def test_the_commands_in_sh_blocks_run(vharness, page):
    for line in commands("".join(blocks(page, "sh"))):
        if not (command := arguments_of(line)):
            subprocess.run(["bash", "-ec", line], check=True)
            continue
        printed = vharness(*command[0]).stdout
        if command[1]:
            Path(command[1]).write_text(printed, encoding="utf-8")


@pages
def test_commands_that_need_a_key_a_rom_or_minutes_at_least_parse(page):
    """Those stand in bash blocks."""
    for line in commands("".join(blocks(page, "bash"))):
        if found := arguments_of(line):
            command, (arguments, _) = main, found
            while isinstance(command, click.Group):
                command = command.get_command(click.Context(command), arguments.pop(0))
            assert command.make_context("vharness", arguments).args == []


@pages
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            heads = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", head.lower()).replace(" ", "-") for head in heads], (
                target
            )


def test_the_command_reference_is_current():
    made = runpy.run_path(str(REPOSITORY / "docs/make_commands.py"))
    assert made["PAGE"].read_text(encoding="utf-8") == made["reference"](), "Run `make docs`."


def test_every_page_key_and_fingerprint_is_listed():
    readme, protocol = (page.read_text(encoding="utf-8") for page in PAGES[:2])
    configuration = (REPOSITORY / "docs/configuration.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if page.name not in readme] == []
    assert [key for key in Config.model_fields if f"`{key}`" not in configuration] == []
    assert [name for name, labels in frozen().items() if labels["fingerprint"] not in protocol] == []


def test_the_example_backend_plays(vharness, tmp_path, monkeypatch):
    page = REPOSITORY / "docs/extending.md"
    Path("pacer.py").write_text(blocks(page, "python")[0])
    Path("pacer-1.dist-info").mkdir()
    Path("pacer-1.dist-info/METADATA").write_text("Name: pacer\nVersion: 1\n")
    Path("pacer-1.dist-info/entry_points.txt").write_text("[vharness.backends]\npacer = pacer:Pacer\n")
    monkeypatch.syspath_prepend(tmp_path)
    vharness("run", "--model", "pacer", "--rom", "testcard-gb", "--max-turns", 2, "--out", "r")
    assert vharness.json("show", "r")["presses"] == 2
