"""Works out whether a run is official. Every command asks here, and none takes the manifest's word for it."""

from harness.runlog.records import ReplyEvent
from harness.runlog.run import Run

PLUG_IN = "its player is a plug-in, which could have changed the requests"


def is_official(run: Run) -> bool:
    """Return True if the run was started as an official replication, and meets the rules of one."""
    return why_unofficial(run) is None


def why_unofficial(run: Run) -> str | None:
    """Return the reason why a run is not official, or None if it is. Only the head of its log is read."""
    manifest, stored = run.manifest, run.manifest["protocol"]
    if not manifest["official"]:
        return "it was not started with --official"
    from harness.protocols import UNFROZEN, Protocol  # slow to import, and few runs get this far

    label = Protocol(stored["mapping"], stored["source"], stored["rehearsal"]).label
    if label == UNFROZEN or label != stored["label"]:
        return "its protocol is not a frozen one that this install has"
    if "yardstick" in stored["mapping"] or not run.player.is_vision_only_model:
        return "its player is not a model that had only the screen"
    if manifest["parent"] or manifest["start"]["kind"] == "fork":
        return "it is a fork"
    for event in run.events("start", "notes", "reply"):
        if (event["type"] == "start" and any(event["state"].values())) or "source" in event:
            return "it began with notes or a handoff"
        if event["type"] == "reply" and manifest["endpoint"] and lacks_token_counts(event):
            return "its replies have no receipts from a model's server"
        if event["type"] == "reply":
            break
    return None if manifest["endpoint"] else PLUG_IN


def lacks_token_counts(reply: ReplyEvent) -> bool:
    """Return True if an answer has no count of tokens. A hosted model's always has one, even if it is 0."""
    return bool(reply["text"].strip() or reply["calls"]) and "input_tokens" not in reply["receipt"]
