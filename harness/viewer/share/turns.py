"""A run as a series of turns, each with all that an export shows of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from harness.errors import BadInput
from harness.runlog.conversation import frames_named
from harness.runlog.run import Run
from harness.text import counted
from harness.viewer.labels import Labels


@dataclass
class Turn:
    number: int
    seen: str = ""  # the frame that the player was shown
    after: str = ""
    words: str = ""
    reasoning: str = ""
    buttons: list[str] = field(default_factory=list)
    place: str = ""  # where `seen` was taken
    place_after: str = ""
    milestones: list[str] = field(default_factory=list)
    cost: float | None = None  # of the run so far


def choose_turns(run: Run, written: str | None) -> range:
    """A-B, A-, -B or one number; everything if not given. An end beyond the run's is the run's."""
    parts = re.fullmatch(r"([0-9]{0,12})(-?)([0-9]{0,12})", "-" if written is None else written.strip())
    if not parts or not parts[0] or (parts[3] and not parts[2]):
        raise BadInput(f"--turns {written} is not a range. Write 40-60, 40- or 40.")
    played = max((event["turn"] for event in run.events("turn")), default=0)
    if not played:
        raise BadInput(f"{run.folder} has no finished turn to export yet.")
    first = int(parts[1] or 1)
    last = int(parts[3] or played) if parts[2] else first
    if first > played:
        raise BadInput(f"{run.folder} has only {counted(played, 'turn')}. Choose --turns within 1-{played}.")
    if not 1 <= first <= last:
        raise BadInput(f"--turns {written} holds no turn. They count from 1, and the earlier comes first.")
    return range(first, min(last, played) + 1)


def read_turns(run: Run, wanted: range) -> Iterator[Turn]:
    labels, turn = Labels.of(run.manifest), Turn(1)
    for event in run.events("prompt", "reply", "turn"):
        match event["type"]:
            case "prompt" if event["purpose"] == "turn":
                frames = iter(frames_named(event))
                turn.seen = next(frames, "")
            case "reply" if event["purpose"] == "turn":
                turn.words, turn.reasoning = event["text"], event["reasoning"]
            case "turn":
                turn.place_after = event.get("referee", {}).get("place", "")
                if turn.number in wanted:
                    turn.after, turn.buttons = event["frame"] or "", event["buttons"]
                    turn.seen = turn.seen or turn.after
                    turn.milestones, turn.cost = labels.milestones(event), event["totals"].get("cost_usd")
                    yield turn
                if turn.number >= wanted[-1]:
                    return
                turn = Turn(event["turn"] + 1, place=turn.place_after)
