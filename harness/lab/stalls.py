"""Gathers the stalls of many runs by where they happened."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path

from harness.errors import HarnessError
from harness.games.catalogue import GENERATED
from harness.runlog.records import Json, NotesEvent
from harness.runlog.run import Run
from harness.runlog.stalls import Stall, StallDetector

# The most turns that the suggested fork plays.
LONGEST_FORK = 200


@dataclass(frozen=True)
class _Case:
    """One stall of one run, with the notes that the player had during most of it."""

    run: Run
    stall: Stall
    notes: NotesEvent | None

    @property
    def where(self) -> tuple[object, ...]:
        """Return the key by which stalls are grouped: the ROM, and the tile or the screen.

        The ROM's hash is used because each seed is another world. An imported run has none, so it stands
        alone.
        """
        stall = self.stall
        spot = (stall.frame,) if stall.map is None else (stall.map, stall.x, stall.y)
        return (self.run.manifest["rom"]["sha256"] or self.run.folder, *spot)

    def as_json(self) -> Json:
        stall, folder = self.stall, str(self.run.folder)
        fork = ["vharness", "fork", f"./{folder}" if folder.startswith(("-", "~")) else folder]
        fork += ["--turn", str(stall.first_turn - 1), "--max-turns", str(min(stall.turns, LONGEST_FORK))]
        return {
            "run": folder,
            "model": self.run.player.name,
            **asdict(stall),
            "turns": stall.turns,
            "screenshot": str(self.run.frames().path(stall.frame)),
            "notes": self.notes and {key: self.notes.get(key) for key in ("version", "turn", "text")},
            "fork": None if self.run.player.imported else shlex.join(fork),
        }


def stall_places(folders: Iterable[Path], warn: Callable[[str], None]) -> list[Json]:
    """Return the places at which these runs stalled, as `vharness stalls --json` prints them.

    The places that held the most runs come first, and within each the longest stall. `warn` is told of runs
    that could not be read in full.
    """
    cases = [case for folder in folders for case in _cases_in(folder, warn)]
    groups: dict[tuple[object, ...], list[_Case]] = {}
    for case in sorted(cases, key=lambda case: -case.stall.turns):
        groups.setdefault(case.where, []).append(case)
    return sorted(map(_described, groups.values()), key=lambda found: (-found["runs"], -found["turns"]))


def _cases_in(folder: Path, warn: Callable[[str], None]) -> list[_Case]:
    """Return a run's stalls. If its log is damaged, return those before the damage."""
    try:
        run = Run(folder)
    except HarnessError as error:
        warn(str(error))
        return []
    detector = StallDetector(run.frames())
    notes: list[NotesEvent] = []
    unseen = 0
    try:
        for event in run.events("turn", "notes"):
            detector.add(event)
            if event["type"] == "notes":
                notes.append(event)
            elif event["type"] == "turn":
                unseen += event["frame"] is None
    except HarnessError as error:
        warn(str(error))
    if unseen > 1:  # the screen after an imported run's last turn is seldom known
        warn(f"{folder} has no pictures of {unseen:,} turns, so whether it stalled in them is not known.")
    return [_Case(run, stall, _longest_in_force(notes, stall)) for stall in detector.stalls]


def _longest_in_force(notes: list[NotesEvent], stall: Stall) -> NotesEvent | None:
    """Return the version of the notes that was shown for the most turns of the stall, if any was.

    A version is shown from the turn after it is written until the turn that replaces it.
    """
    written = [min(max(version["turn"], stall.first_turn - 1), stall.last_turn) for version in notes]
    shown = [end - start for start, end in pairwise([*written, stall.last_turn])]
    return notes[shown.index(max(shown))] if any(shown) else None


def _described(cases: list[_Case]) -> Json:
    """Return the record of one place, given its stalls with the longest first."""
    manifest, members = cases[0].run.manifest, [case.as_json() for case in cases]
    sequences: Counter[tuple[str, ...]] = Counter()
    for case in cases:
        sequences[case.stall.buttons] += case.stall.repeats
    [(buttons, repeats)] = sequences.most_common(1)
    return {
        "game": manifest["rom"]["name"],
        "rom_sha256": manifest["rom"]["sha256"] or None,
        "seed": cases[0].run.world_seed if manifest["rom"]["name"] in GENERATED else None,
        **{key: members[0][key] for key in ("kind", "place", "map", "x", "y")},
        "count": len(cases),
        "runs": len({case.run.folder for case in cases}),
        "turns": sum(case.stall.turns for case in cases),
        "buttons": buttons,
        "repeats": repeats,
        **{key: members[0][key] for key in ("screenshot", "notes", "fork")},
        "stalls": members,
    }
