"""Reads from each run what a report needs, and says whether the run can count."""

import contextlib
import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from harness.backends.identity import player_identity
from harness.errors import BadInput, HarnessError
from harness.games.catalogue import traits_of
from harness.games.ledger.recall import History, read_history, recall_over
from harness.games.ledger.reference import scribe_recalls
from harness.lab.memory.facts import Life, fact_lives, measures_of, turn_line_left
from harness.lab.memory.probes import probe_measures, probe_results
from harness.lab.notes.history import writings_in
from harness.lab.notes.stats import stats_of
from harness.lab.reports.design import DESIGN_FILE, Design
from harness.lab.reports.exploration import Exploration, exploration_of
from harness.runlog.conversation import digest
from harness.runlog.records import Event, GameRecord, Json, RefereeReport
from harness.runlog.run import Run, find_runs
from harness.runlog.summary import Score, Summary
from harness.tokens import memory_is_bounded

# The stop reason of a run that met its scenario's failure condition.
FAILED = "scenario_failed"
GAME_KEYS = {"rom", "patch", "load"}
# The condition that each config key sets. A suite that sweeps the key means to compare across it.
SWEPT = dict.fromkeys(GAME_KEYS, "game") | {
    "state": "start",
    "save": "start",
    "gba_core": "emulator",
    "game": "referee",
    "clock": "clock",
}
# What stands in a report for the keys of a summary that an imported run does not know.
NONE_SEEN: Json = {"served_models": [], "inherited": [], "facts": {}, "repairs": {}, "forced_handoffs": 0}
Rescored = tuple[GameRecord | None, Score]
Rescore = Callable[[Run], Rescored]
Progress = Callable[[int, int], None]  # takes the runs done, and the runs in all


class FailureCheck:
    """A check of a scenario's failure condition, which a live run and a report both feed with events.

    `scenario` is the record in a run's manifest, or None for a whole game, which cannot fail.
    """

    def __init__(self, scenario: Json | None) -> None:
        self._scenario = scenario or {}
        self._map: str | None = self._scenario.get("starts_in")
        self.failure: str | None = None
        self.turn: int | None = None

    def add(self, event: Event) -> None:
        """Check the next event. At the first failure, set `failure` to its reason and `turn` to its turn."""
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


class RunRecord:
    """What a report knows of one run. Figures that need its facts or its pictures are worked out on demand.

    `rescored` is another referee with its score of the run, which take the place of the logged ones.
    """

    def __init__(self, run: Run, rescored: Rescored | None = None) -> None:
        self.run, self.folder, self.manifest, self.player = run, str(run.folder), run.manifest, run.player
        self.suite = self.manifest.get("suite", {})
        # A suite's folder holds an arm's folder for each run, within a scenario's if it has scenarios.
        above = run.folder.absolute().parents[2 if "scenario" in self.manifest else 1 :]
        self.suite_folder = above[0] if self.suite and above else None
        self.sweep: Json = self.suite.get("sweep", {})
        self.repeat = int(self.suite.get("repeat", 1))
        self.design_at_start = Design.model_validate(self.suite.get("design", {}))
        config, self.is_rescored = self.manifest["config"], bool(rescored)
        self.game = game = rescored[0] if rescored else self.manifest["game"]
        self.seed = config["seed"]  # from a stored state, this is not the seed of the world
        self.params: Json = player_identity({"params": {}} | config)["params"]
        self.ladder = game["ladder"] if game else {}
        own_goal = None if rescored and config.get("goal") not in self.ladder else config.get("goal")
        self.goal: str | None = own_goal or (game["goal"] if game else None)

        self.given_notes: str | None = None  # the hash of what `--notes` gave it
        self.opening = ""  # what a fork was given besides its notes
        self.cost_at: dict[int, float | None] = {0: 0.0}  # the dollars spent by the end of each turn
        # The hashes of a referee from outside the package, as it began and after each edit.
        self._referee_hashes = [game["source"]["sha256"]] if game and "source" in game else []
        playing, summary = run.is_playing(), Summary(run)
        check = FailureCheck(self.manifest.get("scenario"))
        writings = list(writings_in((self._add(event, check) for _, event in summary.read_on()), run))
        self.score = summary.score = rescored[1] if rescored else summary.score
        self.summary: Json = summary.as_json(playing=playing) | {"verified": bool(game and game["verified"])}
        self.summary |= {key: empty for key, empty in NONE_SEEN.items() if key in run.unknown}
        # On a known ROM, a run that the referee never saw is one that never got past the title.
        self.is_scored: bool = self.score.scored or self.summary["verified"]
        self.notes = stats_of(summary, writings)
        self.failure = check.failure
        # Only the milestones that it earned itself, and before any failure.
        failed_at = check.turn or math.inf
        self.reached = {name: at for name, at in self.score.reached.items() if at["turn"] < failed_at}
        self.max_stall: int | None = self.summary["max_stall"]
        self.stalled: bool = self.summary["stop_reason"] == "max_stall"
        self.turns = summary.totals.turns
        # A resume may have set a cap below the turns already played.
        self.cap: int | None = self.summary["max_turns"] and max(self.summary["max_turns"], self.turns)

    def _add(self, event: Event, check: FailureCheck) -> Event:
        """Take note of one event, and return it for the next reader."""
        check.add(event)
        match event["type"]:
            case "turn":
                self.cost_at[event["turn"]] = event["totals"].get("cost_usd")
            case "notes" if event.get("source") == "user" and "scenario" not in self.manifest:
                self.given_notes = digest(event["text"])
            case "start" if parent := self.manifest["parent"]:
                handoff = event["state"].get("handoff", "")
                self.opening = "old conversation" if parent["continues"] else f"handoff {digest(handoff)[:6]}"
            case "resume" if self._referee_hashes and not self.is_rescored:
                self._referee_hashes.append(event.get("referee_sha256"))
        return event

    @cached_property
    def design(self) -> Design:
        """The design that the run's suite declared last, or else the one that the run began with."""
        for folder in self.run.folder.absolute().parents[1:3]:
            with contextlib.suppress(OSError, ValueError):
                return Design.model_validate_json((folder / DESIGN_FILE).read_bytes())
        return self.design_at_start

    def arrived(self, milestone: str, cap: int) -> bool:
        """Return True if the run earned the milestone by turn `cap`."""
        return milestone in self.reached and self.reached[milestone]["turn"] <= cap

    def turns_to(self, milestone: str, cap: int) -> int:
        """Return the turn at which the run earned the milestone, or the cap if it had not by then."""
        return int(self.reached[milestone]["turn"]) if self.arrived(milestone, cap) else cap

    @cached_property
    def history(self) -> History | None:
        """What the run was told and asked, or None if its game asks no questions."""
        return read_history(self.run, self.score)

    @cached_property
    def recall(self) -> Json | None:
        """The run's recall figures, or None if its game asks no questions."""
        return dict(recall_over(self.history.questions)) if self.history else None

    @cached_property
    def references(self) -> dict[str, float]:
        """The recall that each scripted scribe gets on this run's seed and protocol."""
        return scribe_recalls(self.run) if self.history else {}

    @cached_property
    def exploration(self) -> Exploration | None:
        """How much new screen content the run found and when it stalled, or None if pictures are missing."""
        return exploration_of(self.run)

    @cached_property
    def facts(self) -> list[Life]:
        """The history of each of the game's facts in the player's memory."""
        return fact_lives(self.run)

    @cached_property
    def memory(self) -> Mapping[str, float | None]:
        """The run's figures on facts held and lost, and on probes answered."""
        return {**(measures_of(self.facts) or {}), **(probe_measures(self.run) or {})}

    @property
    def probed_by(self) -> str | None:
        """The id of the reader whose answers `memory` counts, or None if the run was never probed."""
        return next((str(result["reader"]["id"]) for result in reversed(probe_results(self.run))), None)

    @cached_property
    def added(self) -> list[Json]:
        """Each line that an edit put in the run's memory, with the turn at which it left, if it did."""
        lines = self.suite.get("edit", {}).get("add", ())
        return [{"line": line, "left_turn": turn_line_left(self.run, line)} for line in lines]

    @property
    def evidence(self) -> tuple[int | None, bool]:
        """The turn from which an added line's survival counts, and whether the evidence was on screen."""
        if not (name := self.suite.get("edit", {}).get("survival_from")):
            return 0, True
        seen = ((fact.seen_turn, fact.on_screen is not False) for fact in self.facts if fact.id == name)
        return next(seen, (self.reached.get(name, {}).get("turn"), True))

    @property
    def world(self) -> str | None:
        """The id of the world that the seed generated, or None on a fixed ROM. Runs are paired by it."""
        rom = self.manifest["rom"]
        if rom["identity"] != rom["sha256"] and GAME_KEYS & self.sweep.keys():
            return f"seed {self.summary['seed']}"
        return None if rom["identity"] == rom["sha256"] else str(rom["sha256"])

    @property
    def conditions(self) -> Json:
        """The game, start, emulator, referee and clock. Runs are compared only if all of these agree.

        On a game that tests recall, they must also agree in whether their memory has a bound.
        """
        manifest, game = self.manifest, self.game
        referee = "none"
        if game:
            sources = dict.fromkeys(sha[:8] for sha in self._referee_hashes if sha)
            referee = " ".join([game["name"], ".".join(map(str, game["version"])), *sources])
        is_running = manifest["rom"].get("has_clock") and manifest["config"].get("clock") == "running"
        conditions = {
            "game": manifest["rom"]["identity"] or f"unknown, of {self.folder}",  # an imported run
            "start": manifest["start"].get("sha256") or manifest["start"]["kind"],
            "emulator": manifest["versions"]["emulator"] or "an unknown emulator",
            "referee": referee,
            "clock": "running" if is_running else "stopped",
        }
        if game and traits_of(game["name"]).has_recall:
            is_bounded = memory_is_bounded(manifest["protocol"]["mapping"])
            conditions["kind of memory"] = "bounded" if is_bounded else "unbounded"
        return conditions | {SWEPT[key]: f"swept by {key}" for key in self.sweep if key in SWEPT}

    @property
    def why_apart(self) -> str | None:
        """The reason why this run is unfinished and so cannot count, or None if it is finished."""
        summary, reason = self.summary, self.summary["stop_reason"]
        if self.failure or self.player.imported or reason in ("goal", "max_turns", "max_stall", FAILED):
            return None
        if summary["status"] != "stopped":
            return "still playing" if summary["status"] == "playing" else "killed"
        if reason in ("max_cost", "max_total_cost"):
            return "stopped by cost"
        return "interrupted" if reason == "interrupted" else f"stopped by a fault ({reason})"

    def ends_before(self, milestone: str) -> bool:
        """Return True if the run's own goal would stop it before this milestone."""
        order = list(self.ladder)
        return self.goal in order and milestone in order and order.index(self.goal) < order.index(milestone)


def read_record(run: Run, rescored: Rescored | None = None) -> RunRecord:
    """Return the run's record with its figures worked out, so that a fault in them is met now."""
    try:
        record = RunRecord(run, rescored)
        _ = record.recall, record.references, record.memory, record.is_scored or record.exploration
    except (KeyError, TypeError, ValueError, AttributeError):
        raise HarnessError(f"A field of {run.folder} is missing or wrong.") from None
    return record


def read_records(
    folders: Sequence[Path],
    rescore: Rescore | None = None,
    *,
    with_imported: bool = False,
    on_progress: Progress = lambda done, total: None,
) -> tuple[list[RunRecord], list[Json]]:
    """Return a record of each run in the folders, and a row for each that is imported, damaged or a copy."""
    copies: dict[str, list[RunRecord]] = {}
    skipped: list[tuple[Path | str, str, str]] = []
    for done, folder in enumerate(found := find_runs(folders)):
        on_progress(done, len(found))
        why = "damaged"
        try:
            if (run := Run(folder)).player.imported and (not with_imported or "turns" in run.unknown):
                hint = (
                    " It has no turns." if "turns" in run.unknown else " Try --outcome explored, or --game."
                )
                skipped.append((folder, "imported", f"Another harness played it.{hint}"))
                continue
            why = "could not be scored again" if rescore else why
            record = read_record(run, rescore(run) if rescore else None)
            copies.setdefault(record.manifest["id"], []).append(record)
        except HarnessError as error:
            skipped.append((folder, why, str(error)))
    if rescore and not copies:
        raise BadInput(skipped[0][2])
    records = []
    for same in copies.values():
        kept = max(same, key=lambda record: (record.turns, record.why_apart is None))
        records.append(kept)
        skipped += [(one.folder, "a copy", f"Counted as {kept.folder}.") for one in same if one is not kept]
    return records, [{"run": str(where), "why": why, "detail": detail} for where, why, detail in skipped]
