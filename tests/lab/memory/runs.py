"""Builds runs whose notes and handoffs a test chooses."""

import json
import os
import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

import harness

SEED = 77
PASSWORD = "SEVEN HUNGRY GREEN OTTERS KNIT"
FALSE_PASSWORD = "SEVEN HUNGRY BLUE OTTERS KNIT"
# These are the turns in which a model earned each milestone on this seed.
MILESTONES = {
    "left_home": 3, "starter": 8, "password_told": 15, "parcel": 47, "delivered": 54, "rival": 83,
    "lodge_entered": 85, "lodge_left": 89, "cave_entered": 91, "cave_crossed": 124, "password_given": 135,
}  # fmt: skip
TIME = "2026-01-01T00:00:00+00:00"
_SCRATCH = TemporaryDirectory()


@cache
def played(name, **settings):
    """Play a run once for all tests, which must not change it."""
    return Path(harness.run(out=Path(_SCRATCH.name, name), **settings).folder)


def events_of(run):
    return [json.loads(line) for line in (run / "events.jsonl").read_bytes().splitlines()]


def rewritten(base, out, notes, handoffs, *, turns=None, game=None):
    """Copy the run `base` with other notes and handoffs, keyed by turn, and with other turns if given."""
    shutil.copytree(base, out, ignore=shutil.ignore_patterns("checkpoints", "frames"))
    logged = events_of(base)
    events, version = [logged[0]], 0
    for turn in turns or [event for event in logged if event["type"] == "turn"]:
        at = {"turn": turn["turn"], "time": TIME}
        if (text := notes.get(turn["turn"])) is not None:
            version += 1
            events.append({"type": "notes", **at, "version": version, "tokens": len(text) // 4, "text": text})
        events.append({"type": "turn", "buttons": ["a"], "frame": "0" * 64, "totals": {}, **turn, **at})
        if turn["turn"] % 30 == 0:
            events.append({"type": "handoff", **at, "text": handoffs.get(turn["turn"], ""), "forced": False})
    (out / "events.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))
    if game is not None:
        manifest = json.loads((out / "run.json").read_bytes())
        manifest["game"] = manifest["game"] | game if game else None
        (out / "run.json").write_text(json.dumps(manifest))
    return out


def errand(out, notes, handoffs=None, *, last=142, reports=None, game=None):
    """Return a run of Errand with this memory. `reports` are the referee's reports, keyed by turn."""
    if reports is None:
        reports = {turn: {"milestones": {name: turn}} for name, turn in MILESTONES.items()}
        reports[MILESTONES["starter"]]["facts"] = {"starter": "mist"}
    turns = [{"turn": turn, "referee": {"map": "x", **reports.get(turn, {})}} for turn in range(1, last + 1)]
    base = played("errand", model="random", seed=SEED, max_turns=1)
    return rewritten(base, Path(out), notes, handoffs or {}, turns=turns, game=game)


def ledger():
    """Return a run of the scribe's first hundred turns of Ledger."""
    return played("ledger", rom="ledger", model="scribe", load=12, protocol="bounded-v1", max_turns=100)


def real_errand(folder):
    """Unpack a model's run of Errand, or skip the test if the data is not at hand."""
    if not (data := os.environ.get("VHARNESS_TEST_DATA")):
        pytest.skip("set VHARNESS_TEST_DATA to the folder that holds runs/")
    shutil.unpack_archive(Path(data, "runs", "errand-checklist.tar.xz"), folder, filter="data")
    return folder / "errand-checklist"
