"""A seed's whole game: every page, fact and question, in order."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from typing import Literal

from harness.games.engine.dice import Dice
from harness.games.engine.stamp import SEEDS
from harness.games.ledger import words
from harness.games.ledger.plan import FAR_STOPS, Group, Kind, plan_lanes

Topic = Literal[
    "welcome", "sailed", "arrived", "rumour", "errand", "changed", "inspected", "delivered",
    "chatter", "question",
]  # fmt: skip
Outcome = Literal["right", "stale", "wrong", "unknown"]
CONVERSATION = 30  # turns, in every frozen protocol
OPEN, DONE = "open", "done"
WELCOME_PAGES = 3
# A stop's news, in order, and how many facts a page of each holds.
_NEWS: dict[Topic, int] = {
    "sailed": 10, "arrived": 3, "rumour": 3, "errand": 1, "changed": 3, "inspected": 3, "delivered": 1,
}  # fmt: skip
_RETELLING: dict[Kind, Topic] = {"changed": "changed", "refuted": "inspected", "done": "delivered"}
_STOP_PAGES = 10  # on average; chatter makes up any shortfall


@dataclass(frozen=True)
class Telling:
    value: str
    page: int


@dataclass(eq=False)
class Fact:
    kind: Kind
    owner: str
    tellings: list[Telling] = field(default_factory=list)  # the last is the truth
    spent_page: int | None = None
    crate: int | None = None  # the one that a question would ask for, counted from 1

    def asked_part(self, value: str) -> str:
        return value.split()[self.crate - 1] if self.crate else value

    @property
    def id(self) -> str:
        return self.owner.lower()


@dataclass(frozen=True)
class Question:
    fact: Fact
    page: int
    options: tuple[str, ...]  # "I don't know" follows them

    @property
    def truth(self) -> str:
        return self.fact.asked_part(self.fact.tellings[-1].value)

    @property
    def stale(self) -> str | None:
        first, *later = self.fact.tellings
        return self.fact.asked_part(first.value) if later else None

    @property
    def span(self) -> int:
        """In pages, and so the fewest turns in which a player who looks at each can get here."""
        return self.page - self.fact.tellings[-1].page

    def outcome(self, answer: str | None) -> Outcome:
        if answer is None:
            return "unknown"
        return "right" if answer == self.truth else "stale" if answer == self.stale else "wrong"


News = tuple[Fact, str]  # and the value that it is given


@dataclass(frozen=True)
class Page:
    topic: Topic
    news: tuple[News, ...] = ()
    remark: str = ""
    question: Question | None = None


@dataclass
class Schedule:
    seed: int
    load: int
    town: str
    facts: list[Fact] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    pages: list[Page] = field(default_factory=list)
    stops: list[int] = field(default_factory=list)  # each one's first page


@dataclass
class _Stop:
    news: dict[Topic, list[News]] = field(default_factory=lambda: defaultdict(list))
    told_early: list[Fact] = field(default_factory=list)  # which shortens the game
    # The fact that is asked for, its group, and all of that group's facts.
    asked: list[tuple[Fact, Group, list[Fact]]] = field(default_factory=list)


@lru_cache(maxsize=8)
def make_schedule(seed: int, load: int) -> Schedule:
    if seed < 0:
        raise ValueError("A seed cannot be negative.")
    seed %= SEEDS
    dice = Dice(seed, f"ledger/{load}")
    names = words.names(dice)
    schedule = Schedule(seed, load, next(names))
    stops: dict[int, _Stop] = defaultdict(_Stop)
    for lane in plan_lanes(dice, load):
        before: list[Fact] = []
        for group in lane:
            before = _place_group(dice, group, before, stops, names)
    chatter = words.chatter(dice, names)
    for number in range(max(stops) + 1):
        schedule.stops.append(len(schedule.pages))
        if number == 0:
            schedule.pages += [Page("welcome")] * WELCOME_PAGES
        _write_stop(dice, schedule, stops[number], chatter)
    del schedule.pages[schedule.questions[-1].page + 1 :]
    return schedule


def _place_group(
    dice: Dice,
    group: Group,
    before: list[Fact],
    stops: dict[int, _Stop],
    names: Iterator[str],
) -> list[Fact]:
    """Each member takes the place of one of those `before`."""
    if group.kind == "done":
        place, first, truths = None, [OPEN], [DONE]
    else:
        # The ships' old crates are one another's true ones, so no option is older or newer than the rest.
        place, crates = dice.between(1, words.CRATES), words.convoy_crates(dice)
        truths = [words.cargo(dice, place, crate) for crate in crates]
        first = (
            [words.cargo(dice, place, old) for old in (*crates[1:], crates[0])] if group.retold else truths
        )
    facts = [Fact(group.kind, next(names), crate=place) for _ in truths]
    if group.longest:
        stops[0].told_early += facts
    retold_at = _retelling_stop(dice, group)
    for index, fact in enumerate(facts):
        arrives = group.start + (dice.between(0, group.stagger) if before else 0)
        if before and group.kind != "done":
            stops[arrives].news["sailed"].append((before[index], ""))
        stops[arrives].news[_first_topic(dice, group)].append((fact, first[index]))
        if group.retold:
            stop = stops[max(arrives, retold_at - dice.between(0, group.stagger))]
            stop.news[_RETELLING[group.kind]].append((fact, truths[index]))
    # Drawn last, so that nothing but its owner marks out the right answer.
    stops[group.last_stop].asked += [(fact, group, facts) for fact in dice.shuffled(facts)[: group.questions]]
    return facts


def _retelling_stop(dice: Dice, group: Group) -> int:
    if group.near or group.longest or not group.retold:
        return group.start
    earliest, latest = group.start + group.stagger + 1, group.last_stop - FAR_STOPS
    return min(dice.between(earliest, latest), dice.between(earliest, latest))


def _first_topic(dice: Dice, group: Group) -> Topic:
    """Sailors are often right, or their word could simply be ignored."""
    if group.kind == "done":
        return "errand"
    rumoured = group.kind == "refuted" or (dice.between(1, 4) == 1 and not group.longest)
    return "rumour" if rumoured else "arrived"


def _write_stop(dice: Dice, schedule: Schedule, stop: _Stop, chatter: Iterator[str]) -> None:
    pages = []
    for topic, size in _NEWS.items():
        news = dice.shuffled(stop.news[topic])
        # On pages apart, so that nothing shows them to be one convoy.
        for index, item in enumerate([item for item in news if item[0] in stop.told_early]):
            news.remove(item)
            news.insert(index * (size + 2), item)
        pages += [Page(topic, tuple(news[at : at + size])) for at in range(0, len(news), size)]
    first_question = max(
        [len(schedule.pages) + len(pages) + 1, _STOP_PAGES * len(schedule.stops) - len(stop.asked)]
        + [_earliest_question(group, facts) for _, group, facts in stop.asked]
    )
    # Chatter must not part a near group from its questions.
    near = {fact for _, group, facts in stop.asked if group.near for fact in facts}
    while len(schedule.pages) + len(pages) < first_question:
        earlier = list(takewhile(lambda page: near.isdisjoint(dict(page.news)), pages))
        pages.insert(dice.between(0, len(earlier)), Page("chatter", remark=next(chatter)))
    for page in pages:
        for fact, value in page.news:
            if page.topic == "sailed":
                fact.spent_page = len(schedule.pages)
                continue
            if not fact.tellings:
                schedule.facts.append(fact)
            fact.tellings.append(Telling(value, len(schedule.pages)))
        schedule.pages.append(page)
    for fact, _, facts in dice.shuffled(stop.asked):
        options = (
            (OPEN, DONE)
            if fact.kind == "done"
            else [fact.asked_part(other.tellings[-1].value) for other in facts]
        )
        schedule.questions.append(Question(fact, len(schedule.pages), tuple(dice.shuffled(options))))
        schedule.pages.append(Page("question", question=schedule.questions[-1]))


def _earliest_question(group: Group, facts: list[Fact]) -> int:
    """Every option must have left the conversation, or some could be ruled out with no memory."""
    if group.near:
        return 0
    conversations = 8 if group.longest else 1
    return max(fact.tellings[-1].page for fact in facts) + conversations * CONVERSATION + 1
