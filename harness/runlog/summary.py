"""A run in one record: what `vharness show --json` prints."""

from dataclasses import asdict
from typing import Any

from harness.runlog.events import seconds
from harness.runlog.records import StopEvent
from harness.runlog.run import Run
from harness.runlog.score import Score
from harness.runlog.totals import Totals, awaits_reply


def summarize(run: Run) -> dict[str, Any]:
    playing = run.is_playing()  # first, or a run that ends meanwhile would look killed
    manifest, totals, score = run.manifest, Totals(), Score()
    config = run.first_config()
    served: dict[str, None] = {}
    counts = dict.fromkeys(("forced_handoffs", "carried_handoffs", "cut_handoffs", "refused_calls"), 0)
    stop: StopEvent | None = None
    last_frame = updated = None
    notes_tokens, playing_seconds, previous, call_is_due = 0, 0.0, 0.0, False

    for event in run.events():
        totals.add(event)
        score.add(event)
        updated, call_is_due = event["time"], awaits_reply(event, call_is_due)
        if event["type"] in ("turn", "stop"):
            playing_seconds += seconds(event) - previous
        if event["type"] in ("start", "resume", "turn", "stop"):
            previous = seconds(event)
        match event["type"]:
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
                counts["cut_handoffs"] += "cut_from" in event
            case "resume":
                config |= event["config"]
                stop = None
            case "stop":
                stop = event

    # Killed with a call in flight. A resume will log that.
    totals.unanswered_calls += call_is_due and not (playing or stop or run.player.is_free)
    imported = manifest.get("imported")
    summary = {
        "run": str(run.folder),
        "status": "playing" if playing else "stopped" if stop else "killed",
        "stop_reason": stop["reason"] if stop else None if playing else "killed",
        "stop_message": stop["message"] if stop else None,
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
        "patch": manifest["rom"]["patch"]["name"] if "patch" in manifest["rom"] else None,
        "game": manifest["game"] and manifest["game"]["name"],
        "seed": config["seed"],
        "start": manifest["start"],
        "parent": manifest["parent"],
        "versions": manifest["versions"],
        "max_turns": config["max_turns"],
        "max_cost": config["max_cost"],
        "max_stall": config["max_stall"],
        "imported": imported,
        **asdict(totals),
        **counts,
        "cost_usd": totals.cost_usd,
        "unanswered_usd": totals.unanswered_usd,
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
    return summary | dict.fromkeys(imported["unknown"] if imported else ())
