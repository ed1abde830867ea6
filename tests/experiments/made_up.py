"""Run folders with chosen outcomes and only what a report reads."""

import json
import uuid
from pathlib import Path

from harness.games.errand.adapter import Errand

PRESSES = 3


def write_run(name, reached=None, *, seed=0, cap=100, turns=None, stop="", cost=0.01, before=(), **changes):
    """`reached` maps milestones to turns. `changes` are written section__key, as in rom__identity."""
    reached, model = reached or {}, changes.pop("model", "lab/one")
    manifest = {
        "format": 1,
        "id": uuid.uuid4().hex,
        "created": "2026-01-01T00:00:00+00:00",
        "official": False,
        "config": {
            "model": model,
            "params": {},
            "seed": seed,
            "max_turns": cap,
            "max_cost": None,
            "goal": "parcel",
        },
        "player": {"name": model, "kind": "model"},
        "rom": {"name": "errand", "sha256": f"world-{seed}", "identity": "errand-v1"},
        "game": {
            "name": "errand",
            "version": [1, 1],
            "verified": True,
            "ladder": dict(Errand.ladder),
            "goal": "badge",
        },
        "start": {"kind": "power-on"},
        "parent": None,
        "endpoint": None,
        "versions": {"emulator": "pyboy 2.8.1"},
        "protocol": {
            "label": "blank-page-v1",
            "fingerprint": "b" * 64,
            "rehearsal": "c" * 64,
            "yardstick": None,
        },
    }
    receipt = {"cost_usd": cost, "model": changes.pop("served", model)}
    for path, value in changes.items():
        section, _, key = path.partition("__")
        manifest[section] = manifest[section] | {key: value} if key else value
    won = manifest["config"]["goal"] in reached
    turns = turns or (max(reached.values()) if won else cap)
    events = [{"type": "start", "turn": 0, "state": {}}, *before]
    for turn in range(1, turns + 1):
        said = {"purpose": "turn", "text": "", "calls": [], "reasoning": "", "native": {}, "receipt": receipt}
        event = {"buttons": ["a"] * PRESSES, "frame": "f", "totals": {"cost_usd": cost and cost * turn}}
        if manifest["game"]:
            new = {name: PRESSES * turn for name, when in reached.items() if when == turn}
            event["referee"] = {"milestones": new, "facts": {"starter": ("sun", "mist")[seed % 2]}}
        events += [{"type": "reply", "turn": turn, **said}, {"type": "turn", "turn": turn, **event}]
    if stop is not None:
        events += [
            {"type": "stop", "turn": turns, "reason": stop or ("goal" if won else "max_turns"), "message": ""}
        ]
    folder = Path("logs", name)
    folder.mkdir(parents=True)
    (folder / "run.json").write_text(json.dumps(manifest))
    lines = (json.dumps(event | {"time": manifest["created"]}) + "\n" for event in events)
    (folder / "events.jsonl").write_text("".join(lines))
    return folder
