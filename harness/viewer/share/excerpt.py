"""What the viewer would serve of some turns of a run, without its config and local paths."""

from collections.abc import Iterable

from harness.errors import HarnessError
from harness.runlog.going_on import command_to_go_on
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.viewer.labels import Labels
from harness.viewer.live import overview
from harness.viewer.live.index import RunIndex
from harness.viewer.live.memory import memory_view
from harness.viewer.live.turns import changed_notes, handoffs_from, own_events
from harness.viewer.scrubbing import Scrubber

# Of each event, what the page shows.
SHOWN = {
    "prompt": ("purpose", "message"),
    "reply": ("purpose", "text", "calls", "reasoning", "rejected", "receipt"),
    "result": ("name", "text", "ok"),
    "notes": ("version", "diff"),
    "turn": ("buttons", "totals", "referee"),
    "handoff": ("forced", "dropped_turns", "carried_over", "cut_from"),
    "wait": ("seconds", "cause", "last"),
    "warning": ("message",),
    "resume": (),
    "stop": ("reason", "message"),
}


def excerpt(run: Run, wanted: range) -> tuple[Json, list[str]]:
    """The data of exported.js, and the frames that it names."""
    index, scrubber = RunIndex(run.name, run.folder), Scrubber(run)
    index.refresh()
    if index.damage:
        raise HarnessError(index.damage)
    if wanted[0] == 1:  # the start too, which has the notes that the run was given
        wanted = range(wanted.stop)
    scrubber.manifest(run.manifest)  # so that it knows the config's paths when a message names them
    turns = [own_events(index, turn) for turn in wanted]
    for turn in turns:
        turn["events"] = [_shown(scrubber.event(event)) for event in turn["events"] if event["type"] in SHOWN]
    rewrites = _in_force([{"turn": mark.turn, "place": n} for n, mark in enumerate(index.rewrites)], wanted)
    notes = [changed_notes(index, each["place"]) | {"place": n} for n, each in enumerate(rewrites)]
    if notes and notes[0]["turn"] not in wanted:  # what it replaced lies outside these turns
        notes[0]["diff"] = [("same", notes[0]["text"])]
    handoffs = _in_force(list(handoffs_from(index, 0)), wanted)
    data = {
        "run": _overview(index, wanted, scrubber)
        | {"rewrites": [each["turn"] for each in notes], "handoffs": [each["turn"] for each in handoffs]},
        "turns": turns,
        "notes": notes,
        "handoffs": handoffs,
        "stalls": _overlapping(overview.stalls(index), wanted),
        "memory": _memory_within(memory_view(index), wanted),
    }
    prompts = (event for turn in turns for event in turn["events"] if event["type"] == "prompt")
    frames = [part["frame"] for event in prompts for part in event["message"]["content"]]
    return data, list(dict.fromkeys(filter(None, [*frames, *(turn["frame"] for turn in turns)])))


def _shown(event: Json) -> Json:
    kept = {key: event[key] for key in ("type", "turn", *SHOWN[event["type"]]) if key in event}
    if event["type"] == "prompt":
        kept["message"] = {"content": [part for part in event["message"]["content"] if "frame" in part]}
    if "referee" in kept:
        kept["referee"] = {
            key: value for key, value in kept["referee"].items() if key in ("place", "milestones")
        }
    return kept


def _overview(index: RunIndex, wanted: range, scrubber: Scrubber) -> Json:
    card = overview.card(index)
    playing, whole = card["status"] == "playing", len(wanted) > index.turns
    stop = (
        {"reason": "exported", "message": "Copied while the run was being played."}
        if playing
        else card["stop"]
    )
    return {key: value for key, value in card.items() if key not in ("rom", "start", "wait")} | {
        "player": card["player"] | {"name": Labels.of(index.run.manifest).player},
        "status": "stopped" if playing else card["status"],
        "stop": stop and {"reason": stop["reason"], "message": scrubber.text(stop["message"])},
        "mend": command_to_go_on(index.name) if card["status"] == "killed" else None,
        "first_turn": wanted[0],
        "turns": wanted[-1],
        "played": index.turns,
        "excerpt": None if whole else f"turns {wanted[0] or 1:,}–{wanted[-1]:,} only",
    }


def _in_force(writings: list[Json], wanted: range) -> list[Json]:
    """The one that stands as the turns begin, and those written in them."""
    earlier = [each for each in writings if each["turn"] < wanted[0]]
    return earlier[-1:] + [each for each in writings if each["turn"] in wanted]


def _overlapping(spans: Iterable[Json], wanted: range) -> list[Json]:
    return [span for span in spans if span["first_turn"] <= wanted[-1] and span["last_turn"] >= wanted[0]]


def _memory_within(memory: Json, wanted: range) -> Json:
    facts = [
        fact | {key: _overlapping(fact[key], wanted) for key in ("held", "wrong", "unclear")}
        for fact in memory["facts"]
    ]
    findings = [finding for finding in memory["findings"] if finding["turn"] in wanted]
    return memory | {"facts": facts, "findings": findings, "beliefs": _overlapping(memory["beliefs"], wanted)}
