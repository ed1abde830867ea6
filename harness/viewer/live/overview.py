"""A run as a whole, and the list of them, as the page is given them."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache

from harness.games.ledger.recall import recall_of
from harness.runlog.files import FRAMES
from harness.runlog.going_on import command_to_go_on
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.runlog.totals import awaits_reply
from harness.viewer.labels import Labels, is_unknown
from harness.viewer.live.index import FAULTS, RunIndex, describe_fault
from harness.viewer.live.library import Library
from harness.viewer.live.turns import frame_after

# A request that has this much behind it opens no further run: the next one will.
READING_SECONDS = 0.4


def card(index: RunIndex) -> Json:
    return _identity(index) | _state(index) | _progress(index) | _bill(index)


def _identity(index: RunIndex) -> Json:
    manifest, player = index.run.manifest, index.run.player
    protocol, rom, labels = manifest["protocol"], manifest["rom"], Labels.of(manifest)
    return {
        "name": index.name,
        "id": manifest["id"],
        "player": {"name": player.name, "kind": player.kind, "marks": player.marks},
        "protocol": {
            "label": protocol["label"],
            "fingerprint": protocol["fingerprint"],
            "yardstick": protocol["yardstick"],
        },
        "official": manifest["official"],
        "imported": player.imported,
        "game": labels.game,
        "rom": {"name": rom["name"], "sha256": rom["sha256"], "identity": rom["identity"]},
        "verified": bool(manifest["game"] and manifest["game"]["verified"]),
        "ladder": labels.ladder,
        "start": manifest["start"],
        "emulator": manifest["versions"]["emulator"],
        "seed": index.config["seed"],
        "parent": manifest["parent"],
        "created": None if is_unknown(index.run.manifest, "created") else manifest["created"],
    }


def _state(index: RunIndex) -> Json:
    last = index.last_event()
    stop = last if last and last["type"] == "stop" else None
    status = "damaged" if index.damage else "stopped" if stop else "playing" if index.playing else "killed"
    can_resume = status in ("stopped", "killed") and not index.run.player.imported
    why = (stop["reason"], stop["turn"]) if stop else ()
    return {
        "status": status,
        "error": index.damage,
        "stop": stop,
        "wait": last if last and last["type"] == "wait" and index.playing else None,
        "mend": command_to_go_on(str(index.run.folder), *why) if can_resume else None,
        "revision": index.end.offset,
    }


def _progress(index: RunIndex) -> Json:
    turns = index.turns
    return {
        "first_turn": 0,
        "turns": turns,
        "only_notes": is_unknown(index.run.manifest, "turns"),  # each turn is only a version of the notes
        "max_turns": index.config["max_turns"],
        "frame": frame_after(index, turns) or frame_after(index, max(turns - 1, 0)),
        "place": index.turn_event(turns).get("referee", {}).get("place") if turns else None,
        "scored": index.score.scored,
        "milestones": {name: when["turn"] for name, when in list(index.score.reached.items())},
        "recall": _recall(index.run) if "last_question" in index.score.reached and not index.damage else None,
        "inherited": index.score.inherited,
        "stalls_known": not index.run.player.imported or any(index.run.folder.glob(f"{FRAMES}/*.png")),
    }


@lru_cache(maxsize=4096)
def _recall(run: Run) -> float | None:
    """Ledger's milestones count answers, right or wrong. This is settled by the last of them."""
    recall = recall_of(run)
    return recall["recall"] if recall else None


def _bill(index: RunIndex) -> Json:
    manifest, bill, last = index.run.manifest, index.bill, index.last_event()
    if (
        last
        and not (index.playing or index.run.player.is_free)
        and awaits_reply(last, last["type"] == "wait")
    ):
        bill = replace(bill, unanswered_calls=bill.unanswered_calls + 1)  # killed with a call in flight
    return {
        "max_cost": index.config["max_cost"],
        "cost_usd": None if is_unknown(manifest, "cost_usd") else bill.cost_usd,
        "known_cost_usd": bill.known_cost_usd,
        "reasoning_tokens": bill.reasoning_tokens or None,
        "repairs": dict(bill.repairs),
        "unanswered_calls": None if is_unknown(manifest, "unanswered_calls") else bill.unanswered_calls,
        "unanswered_usd": bill.unanswered_usd or None,
    }


def overview(index: RunIndex, rewrites_known: int, handoffs_known: int) -> Json:
    """The card, and the marks that the page does not have yet."""
    return card(index) | {
        "rewrites": [mark.turn for mark in index.rewrites[rewrites_known:]],
        "handoffs": [mark.turn for mark in index.handoffs[handoffs_known:]],
    }


def stalls(index: RunIndex) -> list[Json]:
    keys = ("first_turn", "last_turn", "title", "ongoing", "map", "x", "y")
    return [{key: getattr(stall, key) for key in keys} for stall in index.stalls()]


def listing(library: Library) -> list[Json]:
    """What takes too long is left for a later request: first the runs' stalls, and then whole runs."""
    deadline = time.monotonic() + READING_SECONDS
    cards: dict[str, Json] = {}
    indexes = []
    for name in reversed(library.scan()):
        cards[name] = {"name": name, "status": "reading"}
        if time.monotonic() < deadline or library.is_open(name):
            with _or_damaged(cards[name]):
                index = library.open(name)
                json.dumps(whole := card(index), allow_nan=False)  # or no browser could read the list
                cards[name] |= whole
                indexes.append(index)
    for index in indexes:
        with _or_damaged(cards[index.name]):
            if cards[index.name]["stalls_known"] and index.look_for_stalls(deadline):
                found = index.stalls()
                cards[index.name] |= {"stalls": len(found), "stalled": bool(found and found[-1].ongoing)}
    return list(cards.values())


@contextmanager
def _or_damaged(card: Json) -> Iterator[None]:
    try:
        yield
    except FAULTS as error:
        card |= {"status": "damaged", "error": describe_fault(error), "stalls_known": False}
