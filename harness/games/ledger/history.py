"""What a run of Ledger was told and asked: its schedule, set against the referee's log."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Literal

from harness.errors import HarnessError
from harness.games import ledger
from harness.games.ledger import schedule as planned
from harness.games.ledger.plan import Kind
from harness.runlog.records import Json
from harness.runlog.run import Run
from harness.runlog.score import Score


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
    crate: int | None  # which of the cargo was asked for, counted from 1
    span: int
    gap: int | None  # None if it was not reached, or its fact was told before the run's start
    seen: bool
    turn: int | None  # in which it was answered; 0 if that was before the run's start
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
    facts: tuple[Fact, ...]
    questions: tuple[Question, ...]


@dataclass(frozen=True)
class _Log:
    events: dict[str, Json]  # the referee's, by id
    shown: dict[str, list[int]]
    clearings: list[int]  # the turns that they follow

    def screen_turn(self, event_id: str) -> int | None:
        event = self.events.get(event_id)
        return None if event is None else 0 if event.get("inherited") else event["turn"] + 1


def read_history(run: Run, score: Score | None = None) -> History | None:
    """None unless the referee watched this version of Ledger. It holds what was never reached, too.

    `score` is that of a replay, or saves reading the log again.
    """
    if score is None:
        if not run.manifest["game"] or run.manifest["game"]["name"] != "ledger":
            return None
        score = Score()
        for event in run.events("start", "turn"):
            score.add(event)
    events = {event["id"]: event for event in score.events}
    game = events.get("game")
    if game is None or game.get("version") != ledger.VERSION:
        return None
    log = _Log(events, score.shown, [handoff["turn"] for handoff in run.events("handoff")])
    try:
        schedule = planned.make_schedule(int(game["seed"]), game["load"])
        questions = {question.fact: _question(question, log) for question in schedule.questions}
    except (KeyError, TypeError, ValueError):
        raise HarnessError(
            f"The referee's record of Ledger in {run.log} is damaged. `vharness score --replay` needs none."
        ) from None
    facts = tuple(_fact(fact, questions.get(fact), log) for fact in schedule.facts)
    return History(schedule.seed, schedule.load, facts, tuple(questions.values()))


def _fact(fact: planned.Fact, question: Question | None, log: _Log) -> Fact:
    spent_turn = log.screen_turn(f"spent:{fact.id}")
    return Fact(fact.id, fact.kind, fact.owner, _tellings(fact, log), spent_turn, question)


def _tellings(fact: planned.Fact, log: _Log) -> tuple[Telling, ...]:
    return tuple(
        Telling(
            told.value, log.screen_turn(f"{name}:{fact.id}"), log.shown.get(f"page:{told.page}", [None])[0]
        )
        for name, told in zip(("fact", "change"), fact.tellings, strict=False)
    )


def _question(question: planned.Question, log: _Log) -> Question:
    fact, told = question.fact, _tellings(question.fact, log)[-1]
    answer = log.events.get(f"answer:{fact.id}")
    last_sight = log.shown.get(f"page:{fact.tellings[-1].page}", [told.turn])[-1]
    gap = None
    if answer and last_sight:
        gap = max(0, bisect_left(log.clearings, answer["turn"]) - bisect_left(log.clearings, last_sight))
    return Question(
        fact=fact.id,
        kind=fact.kind,
        owner=fact.owner,
        crate=fact.crate,
        span=question.span,
        gap=gap,
        # What came before a fork is taken as seen, since its log cannot tell.
        seen=told.seen_turn is not None or told.turn == 0,
        turn=(0 if answer.get("inherited") else answer["turn"]) if answer else None,
        options=question.options,
        truth=question.truth,
        stale=question.stale,
        answer=answer["value"] if answer else None,
        outcome=question.outcome(answer["value"]) if answer else "unreached",
    )
