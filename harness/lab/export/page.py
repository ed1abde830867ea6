"""Writes the viewer's page of a run as one HTML file, which holds the run and fetches nothing."""

import base64
import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from jinja2 import Environment

from harness.errors import HarnessError
from harness.games.labels import Labels
from harness.lab.export.folder import EXPORTED, Scrubber
from harness.lab.viewer import views
from harness.lab.viewer.index import RunIndex
from harness.lab.viewer.web import STATIC
from harness.runlog.records import Json
from harness.runlog.run import Run, command_to_go_on

TEMPLATE = Path(__file__).with_name("page.html")
STYLES = ("base.css", "turn.css", "timeline.css", "run.css", "memory.css")
_IMPORT = re.compile(r'(?<=from ")\./([a-z]+\.js)')
# The fields of each event that the page shows. All others are left out of the file.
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


def write_page(run: Run, wanted: range, path: Path) -> None:
    """Write the page of the wanted turns, without the run's config or local paths."""
    data, frames = _excerpt(run, wanted)
    scripts = {"modules": json.dumps({"imports": _modules("exported.js")}), "start": 'import "exported.js";'}
    environment = Environment(autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    page = environment.from_string(TEMPLATE.read_text(encoding="utf-8")).generate(
        labels=Labels.of(run),
        data=data,
        pictures=_pictures(run, frames),
        style="".join((STATIC / name).read_text(encoding="utf-8") for name in STYLES),
        scripts=scripts,
        hashes=[_base64(hashlib.sha256(script.encode()).digest()) for script in scripts.values()],
    )
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.writelines(page)


def _modules(first: str) -> dict[str, str]:
    """Return a script and all that it imports, as data URLs. Those can import by name, but not by path."""
    modules, wanted = {}, [first]
    for name in wanted:
        source = (STATIC / name).read_text(encoding="utf-8")
        wanted += [other for other in _IMPORT.findall(source) if other not in wanted]
        modules[name] = "data:text/javascript;base64," + _base64(_IMPORT.sub(r"\1", source).encode())
    return modules


def _pictures(run: Run, frames: Iterable[str]) -> Iterator[tuple[str, str]]:
    for path in map(run.frames().path, frames):
        if not path.is_file():
            raise HarnessError(f"The frame {path} is missing. Restore it, or choose other --turns.")
        yield path.stem, _base64(path.read_bytes())


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _excerpt(run: Run, wanted: range) -> tuple[Json, list[str]]:
    """Return the data that exported.js shows, and the frames that it names."""
    index, scrubber = RunIndex(run.name, run.folder), Scrubber(run)
    index.refresh()
    if index.damage:
        raise HarnessError(index.damage)
    if wanted[0] == 1:  # include turn 0, which has any notes that the run was given
        wanted = range(wanted.stop)
    scrubber.manifest(run.manifest)  # so that it knows the config's paths when a message names them
    turns = [views.own_events(index, turn) for turn in wanted]
    for turn in turns:
        turn["events"] = [_shown(scrubber.event(event)) for event in turn["events"] if event["type"] in SHOWN]
    rewrites = _in_force([{"turn": mark.turn, "place": n} for n, mark in enumerate(index.rewrites)], wanted)
    notes = [views.changed_notes(index, each["place"]) | {"place": n} for n, each in enumerate(rewrites)]
    if notes and notes[0]["turn"] not in wanted:  # what it replaced lies outside these turns
        notes[0]["diff"] = [("same", notes[0]["text"])]
    handoffs = _in_force(list(map(index.handoff, range(len(index.handoffs)))), wanted)
    data = {
        "run": _overview(index, wanted, scrubber)
        | {"rewrites": [each["turn"] for each in notes], "handoffs": [each["turn"] for each in handoffs]},
        "turns": turns,
        "notes": notes,
        "handoffs": handoffs,
        "stalls": _overlapping(views.stalls(index), wanted),
        "memory": _memory_within(views.memory_view(index), wanted),
    }
    prompts = (event for turn in turns for event in turn["events"] if event["type"] == "prompt")
    frames = [part["frame"] for event in prompts for part in event["message"]["content"]]
    return data, list(dict.fromkeys(filter(None, [*frames, *(turn["frame"] for turn in turns)])))


def _shown(event: Json) -> Json:
    """Return only the fields of an event that the page shows."""
    kept = {key: event[key] for key in ("type", "turn", *SHOWN[event["type"]]) if key in event}
    if event["type"] == "prompt":
        kept["message"] = {"content": [part for part in event["message"]["content"] if "frame" in part]}
    if "referee" in kept:
        report = kept["referee"]
        kept["referee"] = {key: report[key] for key in ("place", "milestones") if key in report}
    return kept


def _overview(index: RunIndex, wanted: range, scrubber: Scrubber) -> Json:
    card = views.card(index)
    playing, whole = card["status"] == "playing", len(wanted) > index.turns
    stop = EXPORTED if playing else card["stop"]
    return {key: value for key, value in card.items() if key not in ("rom", "start", "wait")} | {
        "player": card["player"] | {"name": Labels.of(index.run).player},
        "status": "stopped" if playing else card["status"],
        "stop": stop and {"reason": stop["reason"], "message": scrubber.text(stop["message"])},
        "go_on": command_to_go_on(index.name) if card["status"] == "killed" else None,
        "first_turn": wanted[0],
        "turns": wanted[-1],
        "played": index.turns,
        "excerpt": None if whole else f"turns {wanted[0] or 1:,}–{wanted[-1]:,} only",
    }


def _in_force(texts: list[Json], wanted: range) -> list[Json]:
    """Return the notes or handoff in force as the wanted turns begin, and those written during them."""
    earlier = [each for each in texts if each["turn"] < wanted[0]]
    return earlier[-1:] + [each for each in texts if each["turn"] in wanted]


def _overlapping(spans: Iterable[Json], wanted: range) -> list[Json]:
    return [span for span in spans if span["first_turn"] <= wanted[-1] and span["last_turn"] >= wanted[0]]


def _memory_within(memory: Json, wanted: range) -> Json:
    """Return only the facts' spans, the losses and the beliefs that touch the wanted turns."""
    facts = [
        fact | {key: _overlapping(fact[key], wanted) for key in ("held", "wrong", "unclear")}
        for fact in memory["facts"]
    ]
    findings = [finding for finding in memory["findings"] if finding["turn"] in wanted]
    return memory | {"facts": facts, "findings": findings, "beliefs": _overlapping(memory["beliefs"], wanted)}
