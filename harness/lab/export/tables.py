"""Gives runs as flat tables: lists of dicts whose values are scalars. An unknown value is None, never 0."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from harness.errors import BadInput, suggest
from harness.games.ledger.recall import recall_of
from harness.lab.notes.history import without_stand_ins
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.runlog.stalls import StallDetector
from harness.runlog.summary import TOKEN_COUNTS, Summary, summarize
from harness.runlog.turns import turns
from harness.text import inert_cell
from harness.tokens import tokenizer_for

RUNNING_TOTALS = ("presses", "input_tokens", "output_tokens", "cost_usd")


def _runs(run: Run) -> Iterator[Json]:
    playing, whole, detector = run.is_playing(), Summary(run), StallDetector(run.frames())
    for _, event in whole.read_on():
        detector.add(event)
    summary = whole.as_json(playing=playing)
    flat = {key: value for key, value in summary.items() if not isinstance(value, dict | list)}
    parent, game, recall = summary["parent"] or {}, run.manifest["game"], recall_of(run, whole.score)
    goal = whole.score.reached.get(whole.config.get("goal") or (game["goal"] if game else ""), {})
    has_screens = summary["turns"] and any(run.frames().folder.glob("*.png"))
    yield flat | {
        "imported": run.player.imported,
        "vision_only_model": run.player.is_vision_only_model,
        **{key: ", ".join(summary[key] or ()) or None for key in ("served_models", "hosts")},
        "start": summary["start"] and summary["start"]["kind"],
        "parent": parent.get("run"),
        "parent_turn": parent.get("turn"),
        "commit": summary["versions"]["commit"],
        "milestones": len(summary["milestones"]) if summary["scored"] else None,
        "repairs": None if summary["repairs"] is None else sum(summary["repairs"].values()),
        "arm": run.arm,
        **{f"goal_{key}": goal.get(key) for key in ("turn", "presses", "cost_usd")},
        **{key: recall and recall.get(key) for key in ("recall", "questions", "unreached")},
        "stalled_turns": sum(stall.turns for stall in detector.stalls) if has_screens else None,
        "explored": detector.new_blocks if has_screens and not whole.score.place else None,
    }


def _turns(run: Run) -> Iterator[Json]:
    for turn in turns(run, "prompt", "notes", "handoff"):
        if end := turn.end:
            yield {
                "turn": turn.number,
                "time": end["time"],
                "conversation": turn.conversation,
                "seen_frame": (picture := turn.picture) and picture["frame"],
                "seen_notes_version": turn.notes_seen["version"] if turn.notes_seen else 0,
                "buttons": " ".join(end["buttons"]),
                "frame": end["frame"],
                "notes_version": turn.notes["version"] if turn.notes else 0,
                "notes_tokens": turn.notes["tokens"] if turn.notes else 0,
                **{key: end.get("referee", {}).get(key) for key in ("map", "place", "x", "y", "mode")},
                **{f"total_{key}": end["totals"].get(key) for key in RUNNING_TOTALS},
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
            "cost_is_upper_bound": receipt.get("cost_is_upper_bound", False),
            "host": receipt.get("provider"),
            "rejected": event["rejected"],
            "refusal": receipt.get("refusal"),
            "repairs": " ".join(receipt.get("repairs", ())),
            "tool_calls": None if run.player.imported else len(event["calls"]),
            "text": event["text"],
            "reasoning": event["reasoning"],
        }


def _notes(run: Run) -> Iterator[Json]:
    for event in run.events("notes"):
        yield {
            **{key: event.get(key) for key in ("turn", "time", "version", "tokens")},
            "chars": len(event["text"]),
            "source": event.get("source", "player"),
            "text": event["text"],
        }


def _handoffs(run: Run) -> Iterator[Json]:
    summary, tokenizer = Summary(run), tokenizer_for(run.manifest["protocol"]["mapping"])
    for _, event in summary.read_on():
        if event["type"] == "handoff":
            yield {
                "turn": event["turn"],
                "time": event["time"],
                "number": summary.totals.handoffs,
                "tokens": tokenizer.count(event["text"]),
                "chars": len(event["text"]),
                **{key: event.get(key) for key in ("forced", "carried_over", "cut_from")},
                "cut_short": summary.totals.handoffs in summary.cut_short,
                "text": event["text"],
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
    """Return the rows of one table over these runs. Raise BadInput if there is no such table."""
    if name not in TABLES:
        raise BadInput(f"There is no table called {name}. {suggest(str(name), TABLES)}")
    return [
        {"run": str(run.folder)} | row
        for run in runs
        for row in without_stand_ins(run, list(TABLES[name](run)))
    ]


def csv_text(rows: list[Json], first_heads: Iterable[str] = ("run",)) -> str:
    """Return rows as CSV, in which no cell can run as a formula. `first_heads` are the leading columns."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys([*first_heads, *(key for row in rows for key in row)])))
    writer.writeheader()
    writer.writerows({key: inert_cell(value) for key, value in row.items()} for row in rows)
    return text.getvalue()


def write_csv(rows: list[Json], path: Path) -> None:
    """Write rows as a CSV file. It starts with a byte-order mark, or Excel would not read it as UTF-8."""
    path.write_bytes(csv_text(rows).encode("utf-8-sig", "backslashreplace"))


def write_tables(run: Run, folder: Path, name: str | None = None) -> None:
    """Write NAME.csv for each table. The `run` column holds `name` or the run's name, and never a path."""
    folder.mkdir(exist_ok=True)
    for table in TABLES:
        write_csv([row | {"run": name or run.name} for row in rows_of(table, [run])], folder / f"{table}.csv")
