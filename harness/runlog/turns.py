"""Folds a log's events into turns. Every reader that shows a run turn by turn goes by the rule here."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from harness.errors import BadInput
from harness.runlog.records import Event, Json, NotesEvent, PromptEvent, ReplyEvent, TurnEvent
from harness.runlog.run import Run

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass
class Turn:
    """One turn: every attempt to play it, what its calls did, and any handoff or stop that followed it."""

    number: int  # 0 holds what came before the first turn
    events: list[Event] = field(default_factory=list)  # in the log's order
    notes_seen: NotesEvent | None = None  # the latest version of the notebook when the turn was asked for
    # These three are set when the turn ends, so turn 0 and an unfinished last turn keep the defaults.
    end: TurnEvent | None = None
    notes: NotesEvent | None = None  # the latest version of the notebook, whenever it was written
    conversation: int = 0  # counted from 1; each handoff begins another

    @property
    def prompt(self) -> PromptEvent | None:
        """Return the last prompt that asked for this turn. A handoff's prompt does not count."""
        asked = (event for event in reversed(self.events) if event["type"] == "prompt")
        return next((event for event in asked if event["purpose"] == "turn"), None)

    @property
    def picture(self) -> Json | None:
        """Return the part of the prompt that is the screenshot, with its `frame` and `scale`."""
        parts = prompt["message"]["content"] if (prompt := self.prompt) else ()
        return next((part for part in parts if part["type"] == "image"), None)

    @property
    def reply(self) -> ReplyEvent | None:
        """Return the last reply to this turn's prompt, which in a finished turn is the one acted on."""
        replies = (event for event in reversed(self.events) if event["type"] == "reply")
        return next((event for event in replies if event["purpose"] == "turn"), None)


def turns(run: Run, *types: str) -> Iterator[Turn]:
    """Yield each turn once and in order, from turn 0 to any unfinished one at the end of the log.

    If `types` are given, only those events and the `turn` events are read, which is quicker.
    """
    return turns_in(run.events("turn", *types) if types else run.events())


def turns_in(events: Iterable[Event]) -> Iterator[Turn]:
    """Yield the turns of these events, which may be any stretch of a log."""
    open_turns = {0: Turn(0)}
    notes, conversation, asking = None, 1, 0
    for event in events:
        if event["type"] == "prompt":
            asking = event["turn"]
        # A wait is logged under the last finished turn, but belongs with the prompt whose call it delays.
        number = asking if event["type"] == "wait" else event["turn"]
        turn = open_turns.get(number) or open_turns.setdefault(number, Turn(number, notes_seen=notes))
        turn.events.append(event)
        if event["type"] == "prompt" and event["purpose"] == "turn":
            turn.notes_seen = notes
        elif event["type"] == "notes":
            notes = event
        elif event["type"] == "handoff":
            conversation += 1
        elif event["type"] == "turn":
            turn.end, turn.notes, turn.conversation = event, notes, conversation
            # Until now, a forced handoff or a stop could still be logged under the turn before.
            yield from (open_turns.pop(earlier) for earlier in sorted(open_turns) if earlier < number)
    yield from (open_turns[number] for number in sorted(open_turns))


def notes_shown(run: Run, turn: int) -> str:
    """Return the notebook as it stood when the player was asked for this turn."""
    return _shown(run, turn)[0]


def screen_shown(run: Run, turn: int) -> "Image":
    """Return the screenshot that the player was shown on this turn, enlarged as it was sent."""
    if not (part := _shown(run, turn)[1]):
        raise BadInput(f"Turn {turn} of {run.folder} was imported without a picture.")
    screen, scale = run.frames().load(part["frame"]), part.get("scale", 1)
    return screen.resize((screen.width * scale, screen.height * scale), 0)  # 0 repeats each pixel


def _shown(run: Run, turn: int) -> tuple[str, Json | None]:
    if "turns" in run.unknown:
        raise BadInput(f"The turns of {run.folder} are not known. Its `notes` table has every version.")
    shown = _shown_by_turn(run, run.log.stat().st_size)
    if turn not in shown:
        raise BadInput(f"{run.folder} has no turn {turn!r}. Its turns are 1 to {max(shown, default=0)}.")
    return shown[turn]


@lru_cache(maxsize=8)
def _shown_by_turn(run: Run, log_size: int) -> dict[int, tuple[str, Json | None]]:
    """Read the log once for a caller who loops over its turns. `log_size` renews the cache as it grows."""
    asked = (turn for turn in turns(run, "prompt", "notes") if turn.end or turn.prompt)
    return {turn.number: (turn.notes_seen["text"] if turn.notes_seen else "", turn.picture) for turn in asked}
