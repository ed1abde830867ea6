"""Writes the viewer's page of a run as one HTML file, which holds the run and fetches nothing."""

import base64
import hashlib
import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from pathlib import Path

from jinja2 import Environment

from harness.errors import HarnessError
from harness.games.labels import Labels
from harness.lab.export.scrubber import EXPORTED, Scrubber
from harness.lab.viewer import views
from harness.lab.viewer.index import Mark, RunIndex
from harness.lab.viewer.web import STATIC
from harness.runlog.conversation import frames_named
from harness.runlog.records import Json
from harness.runlog.run import Run, command_to_go_on
from harness.runlog.summary import TOKEN_COUNTS

TEMPLATE = Path(__file__).with_name("page.html")
STYLES = ("base.css", "turn.css", "timeline.css", "run.css", "memory.css")
_IMPORT = re.compile(r'(?<=from ")\./([a-z]+\.js)')
# These list what the page shows of the run, of each event, and of the records in an event. Nothing else is
# written to the file.
SHOWN_OF_RUN = (
    *("name", "game", "protocol", "ladder", "official", "verified", "imported", "only_notes"),
    *("max_turns", "scored", "milestones", "inherited", "recall", "stalls_known", "revision", "max_cost"),
    *("cost_usd", "known_cost_usd", "cost_is_upper_bound", "unanswered_calls", "unanswered_usd", "repairs"),
    "reasoning_tokens",
)
SHOWN_OF_EVENT = {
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
SHOWN_OF_RECORD = {
    "receipt": (*TOKEN_COUNTS, "reasoning_tokens", "cost_usd", "cost_is_upper_bound", "repairs", "error"),
    "totals": ("presses", "cost_usd"),
    "referee": ("place", "milestones"),
}
TELL_EVERY = 5000  # turns


def write_page(
    run: Run, wanted: range, path: Path, tell: Callable[[str], None] = lambda line: None, home: str = ""
) -> None:
    """Write the page of the wanted turns, without the run's config, hosts or local paths.

    `tell` is given any progress. If `home` is an address, the page has a link back to it.
    """
    index, scrubber = RunIndex(run.name, run.folder), Scrubber(run)
    index.refresh()
    if index.damage:
        raise HarnessError(index.damage)
    if wanted[0] == 1:  # include turn 0, which has any notes that the run was given
        wanted = range(wanted.stop)
    frames: dict[str, None] = {}

    def turns() -> Iterator[Json]:
        """Yield the turns one at a time, so that a long run is never in memory, and note their frames."""
        for done, turn in enumerate(views.own_events(index, wanted)):
            events = [event for event in turn["events"] if event["type"] in SHOWN_OF_EVENT]
            frames.update(dict.fromkeys(frame for event in events for frame in frames_named(event)))
            yield turn | {"events": [_shown(scrubber.event(event)) for event in events]}
            if done and done % TELL_EVERY == 0:
                tell(f"Wrote {done:,} turns so far.")

    scripts = {"modules": json.dumps({"imports": _modules("exported.js")}), "start": 'import "exported.js";'}
    environment = Environment(autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    page = environment.from_string(TEMPLATE.read_text(encoding="utf-8")).generate(
        labels=Labels.of(run),
        home=home,
        turns=turns(),
        frames=frames,
        picture=lambda frame: _base64(run.frames().png(frame)),
        rest=_rest(index, wanted, scrubber),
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


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _rest(index: RunIndex, wanted: range, scrubber: Scrubber) -> Json:
    """Return all that exported.js shows besides the turns and their pictures."""
    notes = [views.changed_notes(index, place) for place in _in_force(index.rewrites, wanted)]
    if notes and notes[0]["turn"] not in wanted:  # what it replaced lies outside these turns
        notes[0]["diff"] = [("same", notes[0]["text"])]
    handoffs = list(map(index.handoff, _in_force(index.handoffs, wanted)))
    marks = {"rewrites": [each["turn"] for each in notes], "handoffs": [each["turn"] for each in handoffs]}
    return {
        "run": _overview(index, wanted, scrubber) | marks,
        # The page joins each version's text from its diff.
        "notes": [_only(each, ("turn", "version", "tokens", "source", "diff")) for each in notes],
        "handoffs": [
            _only(each, ("turn", "text", "cut_short", *SHOWN_OF_EVENT["handoff"])) for each in handoffs
        ],
        "stalls": _overlapping(views.stalls(index), wanted),
        "memory": _memory_within(views.memory_view(index), wanted),
    }


def _only(record: Json, keys: Iterable[str]) -> Json:
    return {key: record[key] for key in keys if key in record}


def _shown(event: Json) -> Json:
    """Return only the fields of an event that the page shows."""
    kept = _only(event, ("type", "turn", *SHOWN_OF_EVENT[event["type"]]))
    if event["type"] == "prompt":
        kept["message"] = {"content": [part for part in event["message"]["content"] if "frame" in part]}
    return kept | {name: _only(kept[name], keys) for name, keys in SHOWN_OF_RECORD.items() if name in kept}


def _overview(index: RunIndex, wanted: range, scrubber: Scrubber) -> Json:
    card = views.card(index)
    playing, whole = card["status"] == "playing", len(wanted) > index.turns
    stop, unit = EXPORTED if playing else card["stop"], "versions" if card["only_notes"] else "turns"
    return _only(card, SHOWN_OF_RUN) | {
        "arm": scrubber.arm,
        "parent": scrubber.setting(card["parent"]),
        "player": card["player"] | {"name": Labels.of(index.run).player},
        "status": "stopped" if playing else card["status"],
        "stop": stop and {"reason": stop["reason"], "message": scrubber.text(stop["message"])},
        "go_on": command_to_go_on(index.name) if card["status"] == "killed" else None,
        "first_turn": wanted[0],
        "turns": wanted[-1],
        "played": index.turns,
        "excerpt": None if whole else f"{unit} {wanted[0] or 1:,}–{wanted[-1]:,} only",
    }


def _in_force(marks: list[Mark], wanted: range) -> range:
    """Return the places of the writing in force as the wanted turns begin, and of those written in them."""
    first, end = (bisect_left(marks, turn, key=attrgetter("turn")) for turn in (wanted.start, wanted.stop))
    return range(max(first - 1, 0), end)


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
