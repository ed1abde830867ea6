"""All that happened to a run's memory, in order: rewrites, refused rewrites and handoffs."""

from typing import Any

from harness.analysis.notes.diff import line_counts
from harness.analysis.notes.history import is_refused_rewrite
from harness.runlog.run import Run


def notes_log(run: Run) -> list[dict[str, Any]]:
    entries = []
    previous = ""
    for event in run.events("notes", "result", "handoff"):
        if event["type"] == "notes":
            entry = {"kind": "version", "version": event["version"], "source": event.get("source", "player")}
            entry |= {"chars": len(event["text"]), "tokens": event["tokens"]}
            entry |= line_counts(previous, event["text"])
            previous = event["text"]
        elif event["type"] == "handoff":
            entry = {"kind": "handoff", "chars": len(event["text"]), "text": event["text"]}
            entry |= {"forced": event["forced"], "carried_over": event.get("carried_over", False)}
        elif is_refused_rewrite(event):
            entry = {"kind": "refused", "chars": event.get("chars"), "tokens": event.get("tokens")}
            entry |= {"reason": event["text"]}
        else:
            continue
        entries.append({"turn": event["turn"], "time": event["time"]} | entry)
    return entries
