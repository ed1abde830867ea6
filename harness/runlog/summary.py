"""A run in one record: what `vharness show --json` prints."""

from dataclasses import asdict
from typing import Any

from harness.runlog.events import Event, seconds
from harness.runlog.run import Run
from harness.runlog.score import Score as Score
from harness.runlog.totals import Totals


def summarize(run: Run) -> dict[str, Any]:
    playing = run.is_playing()  # first, or a run that ends meanwhile would look killed
    manifest, totals, score = run.manifest, Totals(), Score()
    config = dict(manifest["config"])
    served: dict[str, None] = {}
    counts = dict.fromkeys(("forced_handoffs", "carried_handoffs", "refused_calls", "unanswered_calls"), 0)
    stop: Event = {}
    last_frame = updated = kind = None
    notes_tokens, playing_seconds, previous = 0, 0.0, 0.0

    for event in run.events():
        totals.add(event)
        score.add(event)
        counts["unanswered_calls"] += bool(event.get("maybe_billed"))
        kind, updated = event["type"], event["time"]
        if kind in ("turn", "stop"):
            playing_seconds += seconds(event) - previous
        if kind in ("start", "resume", "turn", "stop"):
            previous = seconds(event)
        match kind:
            case "turn":
                last_frame = event["frame"]
            case "reply" if event["receipt"].get("model"):
                served[event["receipt"]["model"]] = None
            case "result":
                counts["refused_calls"] += not event["ok"]
            case "notes":
                notes_tokens = event["tokens"]
            case "handoff":
                counts["forced_handoffs"] += event["forced"]
                counts["carried_handoffs"] += event.get("carried_over", False)
            case "resume":
                config |= event["config"]
                stop = {}
            case "stop":
                stop = event

    # Killed with a call in flight. A resume will log that.
    counts["unanswered_calls"] += (
        kind == "prompt" and not playing and manifest["player"]["kind"] != "scripted"
    )
    return {
        "run": str(run.folder),
        "status": "playing" if playing else "stopped" if stop else "killed",
        "stop_reason": stop.get("reason", None if playing else "killed"),
        "stop_message": stop.get("message"),
        "model": manifest["player"]["name"],
        "player": manifest["player"]["kind"],
        "endpoint": manifest["endpoint"],
        "served_models": list(served),
        "protocol": manifest["protocol"]["label"],
        "fingerprint": manifest["protocol"]["fingerprint"],
        "rehearsal": manifest["protocol"]["rehearsal"],
        "yardstick": manifest["protocol"]["yardstick"],
        "official": manifest["official"],
        "rom": manifest["rom"]["name"],
        "game": manifest["game"] and manifest["game"]["name"],
        "seed": config["seed"],
        "start": manifest["start"],
        "parent": manifest["parent"],
        "versions": manifest["versions"],
        "max_turns": config["max_turns"],
        "max_cost": config["max_cost"],
        **asdict(totals),
        **counts,
        "cost_usd": totals.cost_usd,
        "cache_hit_rate": totals.cache_hit_rate,
        "notes_tokens": notes_tokens,
        "last_frame": last_frame,
        "scored": score.scored,
        "verified": bool(manifest["game"] and manifest["game"]["verified"]),
        "milestones": {name: when["turn"] for name, when in score.reached.items()},
        "milestone_details": score.reached,
        "inherited": score.inherited,
        "facts": score.facts,
        "place": score.place,
        "created": manifest["created"],
        "updated": updated,
        "playing_seconds": round(playing_seconds, 3),
    }
