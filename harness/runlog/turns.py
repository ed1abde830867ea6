"""Folds a log's events into turns. Every reader that shows a run turn by turn goes by the rule here."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from harness.runlog.records import Event, NotesEvent, PromptEvent, ReplyEvent, TurnEvent
from harness.runlog.run import Run


@dataclass
class Turn:
    """One turn: every attempt to play it, what its calls did, and any handoff or stop that followed it."""

    number: int  # 0 holds what came before the first turn
    events: list[Event] = field(default_factory=list)  # in the log's order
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
    def reply(self) -> ReplyEvent | None:
        """Return the last reply to this turn's prompt, which in a finished turn is the one acted on."""
        replies = (event for event in reversed(self.events) if event["type"] == "reply")
        return next((event for event in replies if event["purpose"] == "turn"), None)


def with_turn_numbers(events: Iterable[Event]) -> Iterator[tuple[int, Event]]:
    """Yield each event with the number of the turn that it belongs to.

    That is the event's own `turn`, except for a wait. A wait is logged under the last finished turn, but
    belongs with the prompt whose call it delays.
    """
    asking = 0
    for event in events:
        if event["type"] == "prompt":
            asking = event["turn"]
        yield asking if event["type"] == "wait" else event["turn"], event


def turns(run: Run, *types: str) -> Iterator[Turn]:
    """Yield each turn once and in order, from turn 0 to any unfinished one at the end of the log.

    If `types` are given, only those events and the `turn` events are read, which is quicker.
    """
    open_turns: dict[int, Turn] = {}
    notes, conversation = None, 1
    for number, event in with_turn_numbers(run.events("turn", *types) if types else run.events()):
        turn = open_turns.get(number) or open_turns.setdefault(number, Turn(number))
        turn.events.append(event)
        if event["type"] == "notes":
            notes = event
        elif event["type"] == "handoff":
            conversation += 1
        elif event["type"] == "turn":
            turn.end, turn.notes, turn.conversation = event, notes, conversation
            # Until now, a forced handoff or a stop could still be logged under the turn before.
            yield from (open_turns.pop(earlier) for earlier in sorted(open_turns) if earlier < number)
    yield from (open_turns[number] for number in sorted(open_turns))
