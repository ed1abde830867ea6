"""Holds the helpers that the tests of the loop and the run folder share."""

import json
import sys
from pathlib import Path

import yaml

from harness.runlog.conversation import requests
from harness.runlog.run import open_run

REPOSITORY = Path(__file__).parents[2]
VHARNESS = str(Path(sys.executable).with_name("vharness"))


def write_yaml(name, **values):
    Path(name).write_text(yaml.safe_dump(values, allow_unicode=True), encoding="utf-8")
    return name


def quick_protocol(name="quick.yaml", **changes):
    """Write a protocol with short conversations and few frames a press, and return its name."""
    return write_yaml(name, **{"extends": "blank-page-v1", "handoff_every": 3, "fixed_wait": 8, **changes})


def quick(**changes):
    """Return the flags for a cheap run on the test card."""
    return ["--rom", "testcard-gb", "--protocol", quick_protocol(**changes)]


def script(*lines, name="turns.jsonl"):
    """Write a script of replies, and return the flags that play it."""
    Path(name).write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
    return ["--model", f"script:{name}"]


def events(run, *types):
    return list(open_run(run).events(*types))


def sent(run):
    """Return each request of a run, as rebuilt from its log."""
    return [request for _, request in requests(open_run(run))]


def story(run):
    """Return every event of the loop, without its time."""
    kinds = ("prompt", "reply", "result", "notes", "turn", "handoff")
    return [{key: value for key, value in event.items() if key != "time"} for event in events(run, *kinds)]


def texts(message):
    return "".join(part.get("text", "") for part in message["content"])


def edit_log(run, wanted, change):
    """Apply `change` to the first event that has the `wanted` fields, and return its line number."""
    log = Path(run) / "events.jsonl"
    lines = log.read_bytes().splitlines(keepends=True)
    number = next(i for i, line in enumerate(lines) if wanted.items() <= json.loads(line).items())
    event = json.loads(lines[number])
    change(event)
    lines[number] = json.dumps(event).encode() + b"\n"
    log.write_bytes(b"".join(lines))
    return number + 1


def contents(folder):
    return {
        str(path): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file() and path.name != ".lock"
    }
