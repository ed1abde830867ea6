"""Gathers the stalls of many runs by where they happened."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from harness.errors import HarnessError
from harness.lab.notes.history import Version
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.runlog.stalls import Stall, StallDetector

# A night spent at a doormat need not be paid for twice.
LONGEST_FORK = 200


@dataclass(frozen=True)
class Case:
    run: Run
    stall: Stall
    notes: Version | None

    @property
    def where(self) -> tuple[object, ...]:
        """By ROM hash, since each of Errand's seeds is another world. An imported run's is not known."""
        stall = self.stall
        spot = (stall.frame,) if stall.map is None else (stall.map, stall.x, stall.y)
        return (self.run.manifest["rom"]["sha256"] or self.run.folder, *spot)

    def as_json(self) -> Json:
        stall, folder = self.stall, str(self.run.folder)
        fork = ["vharness", "fork", f"./{folder}" if folder.startswith(("-", "~")) else folder]
        fork += ["--turn", str(stall.first_turn - 1), "--max-turns", str(min(stall.turns, LONGEST_FORK))]
        notes = self.notes
        return {
            "run": folder,
            "model": self.run.player.name,
            **asdict(stall),
            "turns": stall.turns,
            "screenshot": str(self.run.frames().path(stall.frame)),
            "notes": notes and {"version": notes.number, "turn": notes.turn, "text": notes.text},
            "fork": None if self.run.player.imported else shlex.join(fork),
        }


def cases_in(folder: Path, warn: Callable[[str], None]) -> list[Case]:
    """Of a damaged log, those before the damage."""
    try:
        run = Run(folder)
    except HarnessError as error:
        warn(str(error))
        return []
    detector = StallDetector(run.frames())
    notes: list[Version] = []
    unseen = 0
    try:
        for event in run.events("turn", "notes"):
            detector.add(event)
            if event["type"] == "notes":
                notes.append(Version.of(event))
            elif event["type"] == "turn":
                unseen += event["frame"] is None
    except HarnessError as error:
        warn(str(error))
    if unseen > 1:  # the screen after an imported run's last turn is seldom known
        warn(f"{folder} has no pictures of {unseen:,} turns, so whether it stalled in them is not known.")
    return [Case(run, stall, _longest_in_force(notes, stall)) for stall in detector.stalls]


def _longest_in_force(notes: list[Version], stall: Stall) -> Version | None:
    """A version is shown from the turn after it is written until the turn that replaces it."""
    ends = [*(version.turn for version in notes[1:]), stall.last_turn]
    shown = {
        version: min(end, stall.last_turn) - max(version.turn, stall.first_turn - 1)
        for version, end in zip(notes, ends, strict=False)
    }
    return max((version for version in shown if shown[version] > 0), key=shown.__getitem__, default=None)


def cluster(cases: Iterable[Case]) -> list[Json]:
    """The places that held the most runs come first, and in each the longest stall."""
    groups: dict[tuple[object, ...], list[Case]] = {}
    for case in sorted(cases, key=lambda case: -case.stall.turns):
        groups.setdefault(case.where, []).append(case)
    return sorted(map(_described, groups.values()), key=lambda found: (-found["runs"], -found["turns"]))


def _described(cases: list[Case]) -> Json:
    manifest, members = cases[0].run.manifest, [case.as_json() for case in cases]
    sequences: Counter[tuple[str, ...]] = Counter()
    for case in cases:
        sequences[case.stall.buttons] += case.stall.repeats
    [(buttons, repeats)] = sequences.most_common(1)
    return {
        "game": manifest["rom"]["name"],
        "rom_sha256": manifest["rom"]["sha256"] or None,
        "seed": manifest["config"]["seed"] if manifest["rom"]["name"] in ("errand", "ledger") else None,
        **{key: members[0][key] for key in ("kind", "place", "map", "x", "y")},
        "count": len(cases),
        "runs": len({case.run.folder for case in cases}),
        "turns": sum(case.stall.turns for case in cases),
        "buttons": buttons,
        "repeats": repeats,
        **{key: members[0][key] for key in ("screenshot", "notes", "fork")},
        "stalls": members,
    }
