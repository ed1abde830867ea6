"""Runs as flat tables: lists of dicts whose values are scalars. None is unknown, and never 0."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from harness.errors import BadInput, suggest
from harness.lab.notes.history import without_stand_ins, writings_in
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.runlog.summary import TOKEN_COUNTS, summarize
from harness.text import inert_cell


def _runs(run: Run) -> Iterator[Json]:
    summary = summarize(run)
    flat = {key: value for key, value in summary.items() if not isinstance(value, dict | list)}
    parent = summary["parent"] or {}
    yield flat | {
        "imported": run.player.imported,
        "vision_only_model": run.player.is_vision_only_model,
        "served_models": ", ".join(summary["served_models"] or ()) or None,
        "start": summary["start"] and summary["start"]["kind"],
        "parent": parent.get("run"),
        "parent_turn": parent.get("turn"),
        "commit": summary["versions"]["commit"],
        "milestones": len(summary["milestones"]) if summary["scored"] else None,
        "repairs": None if summary["repairs"] is None else sum(summary["repairs"].values()),
    }


def _turns(run: Run) -> Iterator[Json]:
    conversation, version, tokens = 1, 0, 0
    for event in run.events("turn", "notes", "handoff"):
        if event["type"] == "handoff":
            conversation += 1
        elif event["type"] == "notes":
            version, tokens = event["version"], event["tokens"]
        elif event["type"] == "turn":
            report, totals = event.get("referee", {}), event["totals"]
            yield {
                "turn": event["turn"],
                "time": event["time"],
                "conversation": conversation,
                "buttons": " ".join(event["buttons"]),
                "frame": event["frame"],
                "notes_version": version,
                "notes_tokens": tokens,
                **{key: report.get(key) for key in ("map", "place", "x", "y", "mode")},
                **{
                    f"total_{key}": totals.get(key)
                    for key in ("presses", "input_tokens", "output_tokens", "cost_usd")
                },
            }


def _calls(run: Run) -> Iterator[Json]:
    missing = None if run.player.imported else 0
    for event in run.events("reply"):
        receipt = event["receipt"]
        yield {
            "turn": event["turn"],
            "time": event["time"],
            "purpose": event["purpose"],
            **{key: receipt.get(key, missing) for key in TOKEN_COUNTS},
            **{key: receipt.get(key) for key in ("reasoning_tokens", "cost_usd", "model", "finish", "error")},
            "rejected": event["rejected"],
            "repairs": " ".join(receipt.get("repairs", ())),
            "tool_calls": None if run.player.imported else len(event["calls"]),
            "text": event["text"],
            "reasoning": event["reasoning"],
        }


def _notes(run: Run) -> Iterator[Json]:
    for event in run.events("notes"):
        size = {
            "tokens": event["tokens"],
            "chars": len(event["text"]),
            "source": event.get("source", "player"),
        }
        yield {
            "turn": event["turn"],
            "time": event["time"],
            "version": event["version"],
            **size,
            "text": event["text"],
        }


def _handoffs(run: Run) -> Iterator[Json]:
    events = list(run.events("handoff"))
    for event, handoff in zip(events, writings_in(events), strict=True):
        yield {
            "turn": handoff.turn,
            "time": handoff.time,
            "number": handoff.number,
            "tokens": handoff.tokens,
            "chars": len(handoff.text),
            **{key: event.get(key) for key in ("forced", "carried_over", "cut_from")},
            "text": handoff.text,
        }


def _milestones(run: Run) -> Iterator[Json]:
    ladder = game["ladder"] if (game := run.manifest["game"]) else {}
    for name, when in (summarize(run)["milestone_details"] or {}).items():
        yield {"milestone": name, "title": ladder.get(name), **when}


TABLES: dict[str, Callable[[Run], Iterator[Json]]] = {
    "runs": _runs,
    "turns": _turns,
    "calls": _calls,
    "notes": _notes,
    "handoffs": _handoffs,
    "milestones": _milestones,
}


def rows_of(name: str, runs: Iterable[Run]) -> list[Json]:
    if name not in TABLES:
        raise BadInput(f"There is no table called {name}. {suggest(str(name), TABLES)}")
    return [
        {"run": str(run.folder)} | row
        for run in runs
        for row in without_stand_ins(run, list(TABLES[name](run)))
    ]


def csv_text(rows: list[Json], first_heads: Iterable[str] = ("run",)) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys([*first_heads, *(key for row in rows for key in row)])))
    writer.writeheader()
    writer.writerows({key: inert_cell(value) for key, value in row.items()} for row in rows)
    return text.getvalue()


def write_tables(run: Run, folder: Path, name: str | None = None) -> None:
    """NAME.csv for each table. The `run` column holds `name`, or the run's, and never a local path."""
    folder.mkdir(exist_ok=True)
    for table in TABLES:
        rows = [row | {"run": name or run.name} for row in rows_of(table, [run])]
        # With a byte-order mark, or Excel would not read it as UTF-8.
        (folder / f"{table}.csv").write_bytes(csv_text(rows).encode("utf-8-sig", "backslashreplace"))
