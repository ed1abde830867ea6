"""What a run of Ledger was told and asked: its schedule, set against the referee's log."""

from bisect import bisect_left
from dataclasses import dataclass, field
from typing import Literal

from harness.games import ledger
from harness.games.ledger import schedule as planned
from harness.games.ledger.plan import Kind
from harness.runlog.records import Json
from harness.runlog.run import Run


@dataclass(frozen=True)
class Telling:
    value: str
    turn: int | None  # the first that began at or past its page; 0 if that was before the run's start
    seen_turn: int | None  # the first whose screenshot showed it to the player


@dataclass(frozen=True)
class Question:
    fact: str
    kind: Kind
    owner: str
    span: int
    gap: int | None  # None if it was not reached, or its fact was told before the run's start
    seen: bool
    turn: int | None
    options: tuple[str, ...]
    truth: str
    stale: str | None
    answer: str | None
    outcome: planned.Outcome | Literal["unreached"]


@dataclass(frozen=True)
class Fact:
    id: str
    kind: Kind
    owner: str
    tellings: tuple[Telling, ...]
    spent_turn: int | None
    question: Question | None


@dataclass(frozen=True)
class History:
    seed: int
    load: int
    goods: tuple[str, ...]
    facts: tuple[Fact, ...]
    questions: tuple[Question, ...]


@dataclass
class _Log:
    events: dict[str, Json] = field(default_factory=dict)  # the referee's, each with its turn
    seen: dict[str, list[int]] = field(default_factory=dict)  # by page, the turns that showed it
    clearings: list[int] = field(default_factory=list)  # the turns that they follow

    def screen_turn(self, event_id: str) -> int | None:
        event = self.events.get(event_id)
        return None if event is None else 0 if event.get("inherited") else event["turn"] + 1


def read_history(run: Run) -> History | None:
    """None unless the referee watched this version of Ledger. It holds what was never reached, too."""
    game = run.manifest["game"]
    if not game or game["name"] != "ledger":
        return None
    log = _read_log(run)
    if "game" not in log.events or log.events["game"]["version"] != ledger.VERSION:
        return None
    schedule = planned.make_schedule(int(log.events["game"]["seed"]), log.events["game"]["load"])
    questions = {question.fact: _question(question, log) for question in schedule.questions}
    facts = tuple(
        Fact(
            fact.id,
            fact.kind,
            fact.owner,
            _tellings(fact, log),
            log.screen_turn(f"spent:{fact.id}"),
            questions.get(fact),
        )
        for fact in schedule.facts
    )
    return History(schedule.seed, schedule.load, schedule.goods, facts, tuple(questions.values()))


def _read_log(run: Run) -> _Log:
    log = _Log()
    showing: list[str] = []
    for event in run.events("start", "turn", "handoff"):
        if event["type"] == "handoff":
            log.clearings.append(event["turn"])
        elif event["type"] == "start" or event["type"] == "turn":
            # A turn ends only once the player has answered a screenshot of what the last one left.
            for page in showing:
                log.seen.setdefault(page, []).append(event["turn"])
            report = event.get("referee", {})
            showing = report.get("showing", [])
            log.events |= {news["id"]: {**news, "turn": event["turn"]} for news in report.get("events", ())}
    return log


def _tellings(fact: planned.Fact, log: _Log) -> tuple[Telling, ...]:
    return tuple(
        Telling(
            told.value, log.screen_turn(f"{name}:{fact.id}"), log.seen.get(f"page:{told.page}", [None])[0]
        )
        for name, told in zip(("fact", "change"), fact.tellings, strict=False)
    )


def _question(question: planned.Question, log: _Log) -> Question:
    fact, told = question.fact, _tellings(question.fact, log)[-1]
    answer = log.events.get(f"answer:{fact.id}")
    last_sight = log.seen.get(f"page:{fact.tellings[-1].page}", [told.turn])[-1]
    gap = None
    if answer and last_sight:
        gap = max(0, bisect_left(log.clearings, answer["turn"]) - bisect_left(log.clearings, last_sight))
    return Question(
        fact=fact.id,
        kind=fact.kind,
        owner=fact.owner,
        span=question.span,
        gap=gap,
        # What came before a fork is taken as seen, since its log cannot tell.
        seen=told.seen_turn is not None or told.turn == 0,
        turn=answer["turn"] if answer else None,
        options=question.options,
        truth=question.truth,
        stale=question.stale,
        answer=answer["value"] if answer else None,
        outcome=question.outcome(answer["value"]) if answer else "unreached",
    )
