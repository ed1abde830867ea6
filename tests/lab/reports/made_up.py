"""Writes run folders that have chosen outcomes, and hold only what a report reads."""

import json
import uuid
from pathlib import Path

from harness.games.errand.adapter import Errand
from harness.runlog.records import Versions

PRESSES = 3
CHECKLIST = {"protocol__label": "checklist-v1", "protocol__fingerprint": "c" * 64}
ROM = {"name": "errand", "title": "", "console": "gb", "stored": True, "identity": "errand-v1"}
UNUSED = {"config_file": None, "endpoint": None, "files": {}, "system": "", "tools": []}


def write_run(name, reached=None, *, seed=0, cap=100, turns=None, stop="", cost=0.01, before=(), **changes):
    """Write a run in which `reached` maps milestones to turns.

    Each of `changes` names a place in the manifest as section__key, such as rom__identity.
    """
    reached, model = reached or {}, changes.pop("model", "lab/one")
    manifest = {
        "format": 1,
        "id": uuid.uuid4().hex,
        "created": "2026-01-01T00:00:00+00:00",
        "official": False,
        "config": {
            "model": model,
            "rom": None,
            "params": {},
            "seed": seed,
            "max_turns": cap,
            "max_cost": None,
            "goal": "parcel",
        },
        "player": {"name": model, "kind": "model", "turns_before": 0},
        "rom": ROM | {"sha256": f"world-{seed}"},
        "game": {
            "name": "errand",
            "version": [1, 1],
            "verified": True,
            "ladder": dict(Errand.ladder),
            "goal": "badge",
            "player_at": [0, 0],
        },
        "start": {"kind": "power-on"},
        "parent": None,
        "versions": dict.fromkeys(Versions.__annotations__) | {"vharness": "0", "emulator": "pyboy 2.8.1"},
        **UNUSED,
        "protocol": {
            "label": "blank-page-v1",
            "fingerprint": "b" * 64,
            "rehearsal": "c" * 64,
            "yardstick": None,
            "source": "",
            "mapping": {},
        },
    }
    receipt = {"cost_usd": cost, "model": changes.pop("served", model)} | changes.pop("receipt", {})
    is_read = not changes.pop("unread", False)
    for path, value in changes.items():
        section, _, key = path.partition("__")
        manifest[section] = manifest[section] | {key: value} if key else value
    won = manifest["config"]["goal"] in reached
    turns = turns or (max(reached.values()) if won else cap)
    events = [{"type": "start", "turn": 0, "state": {}, "idle_frames": 0, "inheriting": False}, *before]
    for turn in range(1, turns + 1):
        said = {
            "purpose": "turn",
            "text": "",
            "calls": [],
            "reasoning": "",
            "native": {},
            "rejected": None,
            "receipt": receipt,
        }
        event = {"buttons": ["a"] * PRESSES, "frame": "f" * 64, "totals": {"cost_usd": cost and cost * turn}}
        if manifest["game"] and is_read:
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


def write_arm(name, turns, /, **changes):
    """Write one run for each of `turns`, which is when it reached the goal, or None if it met its cap."""
    for seed, turn in enumerate(turns):
        write_run(f"{name}-{seed}", turn and {"parcel": turn}, seed=seed, **changes)


def group_of(vharness, *arguments):
    (group,) = vharness.json("report", "logs", *arguments)["groups"]
    return group


def in_suite(player, **labels):
    return {"name": "trial", "player": player, "milestone": None, "settings": {"model": player}} | labels
