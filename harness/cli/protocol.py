"""Defines the `protocol` commands."""

import difflib
import re
import sys
import textwrap
from collections import defaultdict

import click

from harness.cli import options
from harness.errors import BadInput
from harness.protocol_words import numbers, texts
from harness.protocols import UNFROZEN, differences, freeze, frozen, load_protocol, to_yaml
from harness.session.freezing import OFFICIAL_TAG, require_checkout, require_frozen, tag_protocol
from harness.session.rehearsal import rehearse, verify_frozen
from harness.session.replay import find_protocol
from harness.text import printable


@click.group("protocol")
def protocol_command() -> None:
    """List, compare, freeze, tag and verify protocols.

    A PROTOCOL is a frozen name, a file, a run's folder, or `working` for prompts.py.
    """


@protocol_command.command("list")
@options.as_json
def list_protocols(as_json: bool) -> None:
    """List the frozen protocols, and say which one prompts.py equals."""

    working = load_protocol(None)
    rows = [
        {"name": name} | {key: labels.get(key, "") for key in ("fingerprint", "description")}
        for name, labels in frozen().items()
    ]
    if as_json:
        options.print_json([row | {"working": row["name"] == working.label} for row in rows])
        return
    cells = [(row["name"], row["fingerprint"][:12], row["description"]) for row in rows]
    standing = "is unfrozen" if working.label == UNFROZEN else f"equals {working.label}"
    cells.append(("working", working.fingerprint[:12], f"prompts.py, which {standing}."))
    options.print_table(("Name", "Fingerprint", "Rule"), cells)


@protocol_command.command("show")
@click.argument("protocol", default="working")
@options.as_json
def show(protocol: str, as_json: bool) -> None:
    """Print every word and number of a protocol, as YAML that --protocol accepts."""

    found = find_protocol(protocol)
    labels = {"name": found.label, "fingerprint": found.fingerprint}
    if as_json:
        options.print_json(labels | found.mapping)
        return
    click.echo(to_yaml(labels))
    note = f"Any text can also use the numbers: {_braced(numbers(found.mapping))}"
    click.echo(textwrap.fill(note, 110, initial_indent="# ", subsequent_indent="# ") + "\n")
    notes: dict[str, str] = defaultdict(str)
    for field, key, _, names in texts(found.mapping):
        if names != []:
            use = f"can use {_braced(names)}" if names else "sent as written"
            notes[field] += f"# {use.capitalize() if key == field else f'{key}: {use}'}\n"
    # The fields are dumped together, since one that ends in a blank line would end the document if alone.
    click.echo(
        re.sub(r"(?m)^(\w+):", lambda line: notes[line[1]] + line[0], to_yaml(found.mapping)), nl=False
    )


def _braced(names: list[str]) -> str:
    return " ".join(f"{{{name}}}" for name in names)


@protocol_command.command("diff")
@click.argument("old", default="blank-page-v1")
@click.argument("new", default="working")
@options.as_json
def diff(old: str, new: str, as_json: bool) -> None:
    """Show what differs between two protocols: by default, blank-page-v1 and prompts.py."""

    changed = differences(find_protocol(old), find_protocol(new))
    if as_json:
        options.print_json({key: {"old": was, "new": now} for key, (was, now) in changed.items()})
        return
    click.echo(printable(f"--- {old}\n+++ {new}" if changed else f"{old} and {new} are the same protocol."))
    for key, (was, now) in changed.items():
        click.secho(f"@@ {key} @@", fg="cyan")
        lines = list(difflib.unified_diff(str(was).split("\n"), str(now).split("\n"), n=0, lineterm=""))
        for line in lines[2:]:  # the first two name the files
            if not line.startswith("@@"):
                click.secho(printable(line), fg="red" if line[0] == "-" else "green")


@protocol_command.command("freeze")
@click.argument("name")
@click.argument("file", default="working")
@click.option("--description", default="", metavar="TEXT", help="One line for `protocol list`.")
def freeze_protocol(name: str, file: str, description: str) -> None:
    """Write prompts.py, or FILE, to configs/protocols/NAME.yaml, for good."""

    require_checkout()
    protocol = find_protocol(file)
    if protocol.notebook_code:
        raise BadInput("A protocol whose notebook is your own code cannot be frozen. Share its two files.")
    path = freeze(name, protocol, rehearse(protocol), description)
    click.echo(f"Froze {name} ({protocol.fingerprint[:12]}) in {path}")
    options.tell(f"Commit it, then tag it: vharness protocol tag {name}")


@protocol_command.command("tag")
@click.argument("name")
@click.option("--official", is_flag=True, help="Also point the frozen-protocol tag at this commit.")
@click.option("--yes", is_flag=True, help="Move frozen-protocol without asking.")
def tag(name: str, official: bool, yes: bool) -> None:
    """Make the annotated git tag frozen-protocol-NAME at the current commit."""

    def may_move(commit: str) -> bool:
        question = f"{OFFICIAL_TAG} is at {commit[:12]}, where others may have pinned it. Move it here?"
        return yes or click.confirm(question, err=True)

    tagged = tag_protocol(name, official=official, may_move=may_move)
    for remark in tagged.remarks:
        options.tell(remark)
    click.echo(
        f"Tagged {tagged.commit[:12]} as {' and '.join(tagged.tags)}. To publish:\n  {tagged.push_command}"
    )


@protocol_command.command("verify")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@options.as_json
def verify(names: tuple[str, ...], as_json: bool) -> None:
    """Check that frozen protocols still play here as they did when frozen."""

    for name in names:
        require_frozen(name)
    faults = {name: verify_frozen(name) for name in names or frozen()}
    rows = [{"name": name, "verified": not fault, "problem": fault} for name, fault in faults.items()]
    verdicts = [(name, f"FAILED: {fault}" if fault else "ok") for name, fault in faults.items()]
    if as_json:
        options.print_json(rows)
    else:
        click.echo(options.aligned(verdicts))
    sys.exit(1 if any(faults.values()) else 0)
