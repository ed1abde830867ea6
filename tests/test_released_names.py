"""A program written against the first release still runs: its imports, its arguments and its flags."""

import inspect
import re
from functools import reduce
from importlib import import_module
from pathlib import Path

import click
import pytest

from harness import old_paths
from harness.cli import main


def released():
    modules = {}
    for line in Path(__file__).with_name("released_names.txt").read_text().splitlines()[1:]:
        if line.startswith(" "):
            modules[next(reversed(modules))].append(re.fullmatch(r"  ([\w.]+)(?:\((.*)\))?", line).groups())
        else:
            modules[line] = []
    return modules


def call_fault(function, parameters):
    """What goes wrong with a call that the released signature allowed, if anything."""
    signature = inspect.signature(function)
    named = [word for word in parameters.split(", ") if word and not word.startswith("*")]
    positional = [word.rstrip("=") for word in named if not word.endswith(":kw")]
    every = {re.match(r"\w+", word)[0]: "=" not in word for word in named}
    if list(signature.parameters)[: len(positional)] != positional:
        return f"takes {list(signature.parameters)}"
    try:
        signature.bind(*positional, **{name: 0 for name in every if name not in positional})
        signature.bind(**{name: 0 for name, required in every.items() if required})
        signature.bind(**every)
    except TypeError as error:
        return str(error)
    return None


def test_every_released_name_works_from_its_old_path():
    faults = []
    for module, names in released().items():
        imported = import_module(module)
        for name, parameters in names:
            try:
                found = reduce(getattr, name.split("."), imported)
                fault = parameters is not None and call_fault(found, parameters)
            except AttributeError as error:
                fault = str(error)
            faults += [f"{module}:{name}: {fault}"] if fault else []
    assert faults == []


@pytest.mark.parametrize("changed", ["(b, a)", "(a, c)", "(a, b, c)", "(a)", "(a, *, b)"])
def test_a_changed_signature_would_be_noticed(changed):
    assert call_fault(lambda a, b=0, c=0: None, "a, b=") is None
    assert call_fault(eval(f"lambda {changed[1:-1]}: None"), "a, b")


def test_every_entry_of_the_table_leads_somewhere():
    for module, places in old_paths.table().items():
        assert all(hasattr(import_module(module), name) for name in places if name != old_paths.REST), module


def test_every_released_command_has_its_flags():
    for line in Path(__file__).with_name("released_flags.txt").read_text().splitlines():
        command, words = main, line.split()
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
        assert set(words) <= {flag for option in command.params for flag in option.opts}, line


def test_a_session_can_still_be_put_together_by_hand(vharness):
    from harness.config import Config
    from harness.runlog.writer import LogWriter
    from harness.session.live import Session
    from harness.session.manifest import manifest_of
    from harness.session.origin import origin_of
    from harness.session.start import new_run

    config = Config(model="random", rom="testcard-gb", max_turns=2)
    made = new_run(config, out=Path("r"))
    assert isinstance(made, Session)
    with Session(Path("r"), config, rig=made.rig, secrets=made.secrets) as session:
        origin = origin_of(config, session.rig.cartridge)
        files = {"cartridge.rom": session.rig.cartridge.data}
        session.manifest = manifest_of(session, None, origin, files, None)
        session.stream = session.rig.events(session.answer)
        writer = LogWriter(session.folder)
        session.open_log = lambda: writer.create(session.manifest, files, [origin.event]) or writer
        assert session.play().reason == "max_turns"
    assert vharness.json("verify", "r")["turns"] == 2
