"""All that happened to a run's memory, in order: rewrites, refused rewrites and handoffs."""

from harness.analysis.notes.diff import line_counts
from harness.analysis.notes.history import is_refused_rewrite, writings_in
from harness.runlog.records import Json
from harness.runlog.run import Run


def notes_log(run: Run) -> list[Json]:
    """Lines are counted against the last writing of the same channel."""
    events = list(run.events("start", "notes", "result", "handoff"))
    writings = writings_in(events)
    previous = {"notes": "", "handoff": ""}
    entries = []
    for event in events:
        entry: Json = {"turn": event["turn"], "time": event["time"]}
        if event["type"] == "result":
            if is_refused_rewrite(event):
                size = {"chars": event.get("chars"), "tokens": event.get("tokens")}
                entries.append(entry | {"kind": "refused", **size, "reason": event["text"]})
            continue
        if event["type"] == "notes":
            entry |= {"kind": "version", "version": event["version"], "source": event.get("source", "player")}
        elif event["type"] == "handoff":
            entry |= {"kind": "handoff", "source": "player", "forced": event["forced"]}
            entry |= {"carried_over": event.get("carried_over", False), "cut_from": event.get("cut_from")}
        elif event["type"] == "start" and event["state"].get("handoff"):
            entry |= {"kind": "handoff", "source": "given", "forced": False}
            entry |= {"carried_over": False, "cut_from": None}
        else:
            continue
        writing = next(writings)
        if writing.channel == "handoff":
            entry |= {"handoff": writing.number, "text": writing.text}
        entry |= {"name": writing.name, "chars": len(writing.text), "tokens": writing.tokens}
        entries.append(entry | line_counts(previous[writing.channel], writing.text))
        previous[writing.channel] = writing.text
    return entries
