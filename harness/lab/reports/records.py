"""Finds runs, and reads from each what a report needs."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from harness.backends.hosted.params import player_params
from harness.errors import BadInput, HarnessError
from harness.games.ledger.recall import recall_of
from harness.lab.memory.facts import Life, fact_lives, follow_line
from harness.lab.memory.probes import probe_measures, probe_results
from harness.lab.memory.report import measures_of
from harness.lab.notes.stats import notes_stats
from harness.lab.reports.design import DESIGN_FILE, Design
from harness.runlog.conversation import digest
from harness.runlog.records import Event, Json, Manifest, RefereeReport
from harness.runlog.run import LOGS, Player, Run, find_run_folders
from harness.runlog.summary import summarize
from harness.secrets import is_secret_name

# A scenario's failure condition. A live run and a report both judge it from the turn events.

FAILED = "scenario_failed"


class FailureCheck:
    """`scenario` is the record in a run's manifest, or None for a whole game, which cannot fail."""

    def __init__(self, scenario: dict[str, Any] | None) -> None:
        self._scenario = scenario or {}
        self._map: str | None = self._scenario.get("starts_in")
        self.failure: str | None = None
        self.turn: int | None = None

    def add(self, event: Event) -> None:
        if self._scenario and event["type"] == "turn" and not self.failure:
            self.failure = self._fault(event["turn"], event.get("referee", {}))
            self.turn = event["turn"] if self.failure else None

    def _fault(self, turn: int, report: RefereeReport) -> str | None:
        fail, milestones = self._scenario["fail"], report.get("milestones", {})
        for place, _, _ in report.get("path", ()):
            came_from, self._map = self._map, place
            if place.lower() == fail["enters"] and came_from not in (None, place):
                return f"Entered {place}."
        if fail["reaches"] in milestones:
            return f"Reached {fail['reaches']}."
        if self._scenario["goal"] in milestones and turn <= (self._scenario["handoff_after"] or 0):
            return "Reached the goal before the handoff that it had to follow."
        return None


# They change how a request travels, and not what the model does with it.
TRANSPORT_PARAMS = ("timeout", "request_timeout")
GAME_KEYS = {"rom", "patch", "load"}
# The condition that each config key sets. A sweep compares across it on purpose.
SWEPT = dict.fromkeys(GAME_KEYS, "game") | {
    "state": "start",
    "save": "start",
    "gba_core": "emulator",
    "game": "referee",
    "clock": "clock",
}


@dataclass(frozen=True)
class Record:
    manifest: Manifest
    summary: Json
    notes: Json
    goal: str | None
    reached: dict[str, Json]  # earned in this run, and before any failure
    failure: str | None
    given_notes: str | None  # the hash of what `--notes` gave it

    @cached_property
    def _run(self) -> Run:
        return Run(self.folder)

    @property
    def player(self) -> Player:
        return Player.of(self.manifest)

    @property
    def suite(self) -> Json:
        return self.manifest.get("suite", {})

    @property
    def sweep(self) -> Json:
        return dict(self.suite.get("sweep", {}))

    @property
    def repeat(self) -> int:
        return int(self.suite.get("repeat", 1))

    @property
    def design_at_start(self) -> Design:
        return Design.model_validate(self.suite.get("design", {}))

    @cached_property
    def design(self) -> Design:
        """As its suite last declared it."""
        for folder in Path(self.folder).absolute().parents[1:3]:
            with contextlib.suppress(OSError, ValueError):
                return Design.model_validate_json((folder / DESIGN_FILE).read_bytes())
        return self.design_at_start

    @property
    def max_stall(self) -> int | None:
        return self.summary.get("max_stall")

    @property
    def stalled(self) -> bool:
        return bool(self.summary["stop_reason"] == "max_stall")

    def arrived(self, milestone: str, cap: int) -> bool:
        return milestone in self.reached and self.reached[milestone]["turn"] <= cap

    def cost_at(self, turn: int) -> float | None:
        at_turn = (event for event in self._run.events("turn") if event["turn"] == turn)
        return next((event["totals"].get("cost_usd") for event in at_turn), 0.0)

    @cached_property
    def recall(self) -> Json | None:
        return dict(recall) if (recall := recall_of(self._run)) else None

    @cached_property
    def opening(self) -> str:
        """What a fork was given besides its notes."""
        if not (parent := self.manifest["parent"]):
            return ""
        handoff = next(self._run.events("start"))["state"].get("handoff", "")
        return "old conversation" if parent["continues"] else f"handoff {digest(handoff)[:6]}"

    @cached_property
    def facts(self) -> list[Life]:
        return fact_lives(self._run)

    @cached_property
    def memory(self) -> Mapping[str, float]:
        return {**(measures_of(self.facts) or {}), **(probe_measures(self._run) or {})}

    @property
    def probed_by(self) -> str | None:
        """The reader whose answers `memory` counts."""
        return next((str(result["reader"]["id"]) for result in reversed(probe_results(self._run))), None)

    @cached_property
    def added(self) -> list[Json]:
        """Each line that an edit put in its memory, and the turn at which it left, if it did."""
        lines = self.suite.get("edit", {}).get("add", ())
        return [{"line": line, "left_turn": follow_line(self._run, line).left_turn} for line in lines]

    @property
    def evidence(self) -> tuple[int | None, bool]:
        """The turn from which an added line's survival is counted, and whether a screenshot bore on it."""
        if not (name := self.suite.get("edit", {}).get("survival_from")):
            return 0, True
        seen = ((fact.seen_turn, fact.on_screen is not False) for fact in self.facts if fact.id == name)
        return next(seen, (self.reached.get(name, {}).get("turn"), True))

    @property
    def folder(self) -> str:
        return str(self.summary["run"])

    @property
    def cap(self) -> int | None:
        """A resume may have set one below what was already played."""
        limit: int | None = self.summary["max_turns"]
        return limit and max(limit, int(self.summary["turns"]))

    @property
    def ladder(self) -> dict[str, str]:
        return dict(self.manifest["game"]["ladder"]) if self.manifest["game"] else {}

    @property
    def world(self) -> str | None:
        """Where the seed makes the ROM, as on Errand, runs on the same ROM can be paired."""
        rom = self.manifest["rom"]
        if rom["identity"] != rom["sha256"] and GAME_KEYS & self.sweep.keys():
            return f"seed {self.summary['seed']}"
        return None if rom["identity"] == rom["sha256"] else str(rom["sha256"])

    @property
    def params(self) -> Json:
        params = player_params(self.manifest["config"]["model"], self.manifest["config"]["params"]).items()
        return {
            key: value for key, value in params if key not in TRANSPORT_PARAMS and not is_secret_name(key)
        }

    @cached_property
    def _referee_sources(self) -> list[str]:
        """The hashes of a referee from outside the package, as it began and after each edit."""
        game = self.manifest["game"]
        if not game or "source" not in game:
            return []
        edits = (event.get("referee_sha256") for event in self._run.events("resume"))
        return list(dict.fromkeys(sha[:8] for sha in (game["source"]["sha256"], *edits) if sha))

    @property
    def conditions(self) -> Json:
        """Runs are put side by side only when all of these agree."""
        manifest, game = self.manifest, self.manifest["game"]
        referee = "none"
        if game:
            referee = " ".join([game["name"], ".".join(map(str, game["version"])), *self._referee_sources])
        is_running = manifest["rom"].get("has_clock") and manifest["config"].get("clock") == "running"
        conditions = {
            "game": manifest["rom"]["identity"],
            "start": manifest["start"].get("sha256") or manifest["start"]["kind"],
            "emulator": manifest["versions"]["emulator"],
            "referee": referee,
            "clock": "running" if is_running else "stopped",
        }
        return conditions | {SWEPT[key]: f"swept by {key}" for key in self.sweep if key in SWEPT}

    @property
    def why_apart(self) -> str | None:
        """Why no figure may count this run, if so."""
        summary, reason = self.summary, self.summary["stop_reason"]
        # On a known ROM, a run that the referee never saw is one that never got past the title.
        if not summary["scored"] and not summary["verified"]:
            return "unscored"
        if self.failure or reason in ("goal", "max_turns", "max_stall", FAILED):
            return None
        if summary["status"] != "stopped":
            return "still playing" if summary["status"] == "playing" else "killed"
        if reason in ("max_cost", "max_total_cost"):
            return "stopped by cost"
        return "interrupted" if reason == "interrupted" else f"stopped by a fault ({reason})"

    def ends_before(self, milestone: str) -> bool:
        """Whether its own goal would stop it short of that."""
        order = list(self.ladder)
        return self.goal in order and order.index(self.goal) < order.index(milestone)


def read_records(folders: Sequence[Path]) -> tuple[list[Record], list[Json]]:
    """Each run once, and the folders that are damaged or repeat another."""
    found: dict[str, Path] = {}
    for given in folders:
        folder = next((path for path in (given.expanduser(), LOGS / given) if os.path.isdir(path)), None)  # noqa: PTH112
        if folder is None:
            raise BadInput(f"There is no folder {given}. Name one that holds runs.")
        if not (runs := find_run_folders(folder, depth=6)):
            raise BadInput(f"There are no runs in {folder}. `vharness suite demo.yaml` makes some.")
        for run in runs:
            found.setdefault(os.path.realpath(run), run)

    copies: dict[str, list[Record]] = {}
    skipped: list[Json] = []
    for folder in found.values():
        try:
            if (opened := Run(folder)).player.imported:
                skipped.append(
                    {"run": str(folder), "why": "imported", "detail": "Another harness played it."}
                )
                continue
            record = read_record(opened)
            _ = record.recall, record.memory  # read now, so that a fault in them sets only this run apart
            copies.setdefault(record.manifest["id"], []).append(record)
        except HarnessError as error:
            skipped.append({"run": str(folder), "why": "damaged", "detail": str(error)})
        except (KeyError, TypeError, ValueError, AttributeError):
            skipped.append({"run": str(folder), "why": "damaged", "detail": "A field is missing or wrong."})
    records = []
    for same in copies.values():
        kept = max(same, key=lambda record: (record.summary["turns"], record.why_apart is None))
        records.append(kept)
        for other in (record for record in same if record is not kept):
            skipped.append({"run": other.folder, "why": "a copy", "detail": f"Counted as {kept.folder}."})
    return records, skipped


def read_record(run: Run) -> Record:
    manifest, summary = run.manifest, summarize(run)
    failures, given_notes = FailureCheck(manifest.get("scenario")), None
    for event in run.events("turn") if "scenario" in manifest else run.events():
        failures.add(event)
        if event["type"] == "notes" and event.get("source") == "user":
            given_notes = digest(event["text"])
        if event["type"] == "prompt":  # what a run is given comes before this
            break
    reached = {
        name: when
        for name, when in summary["milestone_details"].items()
        if failures.turn is None or when["turn"] < failures.turn
    }
    goal = manifest["config"]["goal"] or (manifest["game"]["goal"] if manifest["game"] else None)
    return Record(manifest, summary, notes_stats(run), goal, reached, failures.failure, given_notes)
