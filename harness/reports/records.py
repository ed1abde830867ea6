"""Finds runs, and reads from each what a report needs."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.analysis.notes.stats import notes_stats
from harness.errors import BadInput, HarnessError
from harness.reports.failure import FAILED, FailureCheck
from harness.runlog.conversation import digest
from harness.runlog.records import Json as Json
from harness.runlog.records import Manifest
from harness.runlog.run import LOGS, Run, find_run_folders
from harness.runlog.summary import summarize
from harness.secrets import is_secret_name

# They change how a request travels, and not what the model does with it.
TRANSPORT_PARAMS = ("timeout", "request_timeout")


@dataclass(frozen=True)
class Record:
    manifest: Manifest
    summary: Json
    notes: Json
    goal: str | None
    reached: dict[str, Json]  # earned in this run, and before any failure
    failure: str | None
    given_notes: str | None  # the hash of what `--notes` gave it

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
        return None if rom["identity"] == rom["sha256"] else str(rom["sha256"])

    @property
    def params(self) -> Json:
        params = self.manifest["config"]["params"].items()
        return {
            key: value for key, value in params if key not in TRANSPORT_PARAMS and not is_secret_name(key)
        }

    @property
    def conditions(self) -> Json:
        """Runs are put side by side only when all of these agree."""
        manifest, game = self.manifest, self.manifest["game"]
        return {
            "game": manifest["rom"]["identity"],
            "start": manifest["start"].get("sha256") or manifest["start"]["kind"],
            "emulator": manifest["versions"]["emulator"],
            "referee": f"{game['name']} {'.'.join(map(str, game['version']))}",
        }

    @property
    def why_apart(self) -> str | None:
        """Why no figure may count this run, if so."""
        summary, reason = self.summary, self.summary["stop_reason"]
        # On a known ROM, a run that the referee never saw is one that never got past the title.
        if not summary["scored"] and not summary["verified"]:
            return "unscored"
        if self.failure or reason in ("goal", "max_turns", FAILED):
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
            record = _read(Run(folder))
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


def _read(run: Run) -> Record:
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
