"""A run as a whole, and the list of them, as the page is given them."""

import time
from typing import Any

from harness.viewer.live.index import FAULTS, RunIndex, describe_fault
from harness.viewer.live.library import Library
from harness.viewer.live.turns import frame_after

Json = dict[str, Any]
# A request that has this much behind it opens no further run: the next one will.
READING_SECONDS = 0.4


def card(index: RunIndex) -> Json:
    manifest, turns, last = index.run.manifest, index.turns, index.last_event()
    game = manifest["game"] or {}
    latest = index.event_at(index.turn_start(turns)) if index.end.offset else {}
    stop = last if last.get("type") == "stop" else None
    return {
        "name": index.name,
        "id": manifest["id"],
        "status": "damaged"
        if index.damage
        else "stopped"
        if stop
        else "playing"
        if index.playing
        else "killed",
        "error": index.damage,
        "stop": stop,
        "wait": last if last.get("type") == "wait" and index.playing else None,
        "player": {key: str(manifest["player"][key]) for key in ("name", "kind")},
        "protocol": {key: manifest["protocol"][key] for key in ("label", "fingerprint", "yardstick")},
        "official": manifest["official"],
        "rom": {key: str(manifest["rom"][key]) for key in ("name", "sha256", "identity")},
        "start": manifest["start"],
        "emulator": manifest["versions"]["emulator"],
        "seed": index.config["seed"],
        "parent": manifest["parent"],
        "created": str(manifest["created"]),
        "turns": turns,
        "max_turns": index.config["max_turns"],
        "max_cost": index.config["max_cost"],
        "cost_usd": index.known_cost_usd if index.all_priced else None,
        "known_cost_usd": index.known_cost_usd,
        "frame": frame_after(index, turns),
        "place": (latest.get("referee") or {}).get("place"),
        "scored": index.score.scored,
        "verified": bool(game.get("verified")),
        "ladder": dict(game.get("ladder", {})),
        "milestones": {name: when["turn"] for name, when in list(index.score.reached.items())},
        "inherited": index.score.inherited,
        "revision": index.end.offset,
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
    deadline = time.monotonic() + READING_SECONDS
    cards: list[Json] = []
    for name in reversed(library.scan()):
        if time.monotonic() > deadline and not library.is_open(name):
            cards.append({"name": name, "status": "reading"})
            continue
        try:
            index = library.open(name)
            found = index.stalls()
            stalled = {"stalls": len(found), "stalled": bool(found and found[-1].ongoing)}
            cards.append(card(index) | stalled)
        except FAULTS as error:
            cards.append({"name": name, "status": "damaged", "error": describe_fault(error)})
    return cards
