"""Helps tests call the assisted kit and read what a run showed."""

import json
from dataclasses import replace
from pathlib import Path

from harness.games.errand.adapter import Errand
from harness.protocols import load_protocol
from harness.runlog.frames import FrameStore
from harness.yardsticks.kits import Access, make_kit
from tests.session.support import events, script, write_yaml
from tools import State

ASSISTED = load_protocol("assisted-v1")
# From power-on until the player is free to walk at home.
WAKE_UP = ["start", "a", "a", "a", "a", "b", "b"]


def kit_for(game, memory, adapter=None, **changes):
    mapping = ASSISTED.mapping | {"yardstick": ASSISTED.mapping["yardstick"] | changes}
    changed = replace(ASSISTED, mapping=mapping)
    return make_kit(Access(changed, game, FrameStore(Path()), adapter or Errand(), memory))


def call(kit, name, state=None, **arguments):
    return kit.call(state or State(), {"id": "1", "name": name, "arguments": json.dumps(arguments)})


def go(x, y):
    return {"name": "navigate_to", "arguments": {"x": x, "y": y}}


def know(action, section, text=None):
    arguments = {"action": action, "section": section} | ({"text": text} if text else {})
    return {"name": "update_knowledge_base", "arguments": arguments}


def calls(*made):
    return {"calls": list(made)}


def protocol(rules=None, name="mine.yaml", **yardstick):
    return ["--protocol", write_yaml(name, extends="assisted-v1", yardstick=yardstick, **rules or {})]


def play(vharness, *lines, options=("--protocol", "assisted-v1"), out="r", turns=None):
    vharness("run", *script(*lines), *options, "--seed", 1, "--max-turns", turns or len(lines), "--out", out)


def shown(run):
    """Return the words of each turn's message, except the notes, which the log holds by reference."""
    prompts = [event for event in events(run, "prompt") if event["purpose"] == "turn"]
    return ["".join(part.get("text", "") for part in event["message"]["content"]) for event in prompts]


def results(run):
    return [event["text"] for event in events(run, "result")]
