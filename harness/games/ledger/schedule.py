"""Defines a game of Ledger as its pages, facts and questions, and generates the first edition's.

Facts are fitted into the stops of the clerk's round so that `load` of them are live at every stop. They come
in groups, each a convoy of ships or one errand. A lane holds one group after another.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import cycle, islice, product, takewhile
from typing import Literal

from harness.games.engine.seeds import SEEDS, Dice

CONVOY = 4  # ships whose crates are the options of one another's questions
_CONSONANTS, _VOWELS = "BDJKLMNRSTV", "AEIOU"
_SYLLABLES = ["".join(letters) for letters in product(_CONSONANTS, _VOWELS)]
_AMOUNTS = "23456789"
_GOODS = ("salt", "tar", "figs", "rope", "kelp", "wool", "rice", "eels")
CRATES = 5  # in a cargo, each with a number of three digits

_CHATTER = """
My cat {name} slept through the bell again.
The fog at {name} Point was thick as soup.
Old {name} is {number}0 today, and still rows.
I counted {number} gulls on the roof of the inn.
Have you tried {goods} in your tea? Don't.
My cousin {name} once ate {number} {goods} for a bet.
They say it will rain for {number} days at {name}.
The last clerk went off to grow {goods} in {name}.
I dreamt of a whale called {name}. It sang.
Little {name} has lost {number} hats this year.
When I was young, {goods} cost {number} coins a sack.
The lamp on {name} Rock needs a new wick.
{name} beat me at cards {number} times last night.
Nothing smells worse than wet {goods}.
Mind the planks. {name} fell in only yesterday.
We danced until {number} at the wedding of {name}.
""".strip().splitlines()

Kind = Literal["kept", "changed", "done", "refuted"]
STOPS = 24  # more if the lanes are too few to hold the questions
FAR_STOPS = 3  # the fewest from a telling to a question that needs memory
_CARGO_KINDS: tuple[Kind, ...] = ("kept", "changed", "kept", "refuted")
_EXTRA_STOPS = (0, 1, 3, 5, 8, 11, 14)  # spreads the spans

Topic = Literal[
    "welcome", "sailed", "arrived", "rumour", "errand", "changed", "inspected", "delivered",
    "raised", "lowered", "chatter", "question",
]  # fmt: skip
Outcome = Literal["right", "stale", "wrong", "unknown"]
CONVERSATION = 30  # turns, in every frozen protocol
OPEN, DONE = "open", "done"
_WELCOME = (
    "You are the new harbour clerk. Keep track of every crate and errand.",
    "You are told each thing only once. People will ask you about it, often much later.",
    "Right answers earn coins, and wrong ones lose them. Earn all that you can!",
)
# A stop's news, in order, and how many facts a page of each holds.
_NEWS: dict[Topic, int] = {
    "sailed": 10, "arrived": 3, "rumour": 3, "errand": 1, "changed": 3, "inspected": 3, "delivered": 1,
}  # fmt: skip
_RETELLING: dict[Kind, Topic] = {"changed": "changed", "refuted": "inspected", "done": "delivered"}
_STOP_PAGES = 10  # on average; chatter makes up any shortfall


def make_names(dice: Dice) -> Iterator[str]:
    """Yield names. No two share their first four letters, so a shortened name is still recognised."""
    used = set()
    while True:
        stem = dice.pick(_SYLLABLES) + dice.pick(_SYLLABLES)
        if stem not in used:
            used.add(stem)
            yield stem + dice.pick(_SYLLABLES)


def convoy_crates(dice: Dice) -> list[str]:
    """Return a question's options: four numbers so alike that no one digit of a note tells them apart."""
    fixed = dice.between(0, 2)
    digits = [dice.shuffled("0123456789" if place else "123456789") for place in range(3)]
    choices = [some[: 1 if place == fixed else 2] for place, some in enumerate(digits)]
    return dice.shuffled(["".join(number) for number in product(*choices)])


def make_cargo(dice: Dice, place: int = 0, crate: str = "") -> str:
    """Return a ship's random crates, with `crate` at `place` if one is given.

    Only one crate is ever asked for, and nothing marks it out, so a note needs them all. A token holds seven
    letters but only three digits, so numbers cannot be packed as initials can.
    """
    return " ".join(crate if at == place else str(dice.between(100, 999)) for at in range(1, CRATES + 1))


def _make_chatter(dice: Dice, unused_names: Iterator[str]) -> Iterator[str]:
    while True:
        for remark in dice.shuffled(_CHATTER):
            name = next(unused_names).capitalize()
            yield remark.format(name=name, number=dice.pick(_AMOUNTS), goods=dice.pick(_GOODS))


@dataclass(frozen=True)
class _Group:
    """A convoy or an errand, with the stops that it takes up in its lane."""

    kind: Kind
    retold: bool  # its first values are replaced
    questions: int
    stagger: int = 0  # its members arrive over this many further stops, mixed with other groups'
    near: bool = False  # told and asked at one stop
    longest: bool = False  # told at the first stop, and asked eight conversations later
    extra: int = 0  # stops beyond the fewest that it needs
    start: int = 0

    @property
    def stops(self) -> int:
        return 1 if self.near else 1 + FAR_STOPS + self.retold + self.stagger + self.extra

    @property
    def last_stop(self) -> int:
        return self.start + self.stops - 1


def _plan_lanes(dice: Dice, load: int) -> list[list[_Group]]:
    """Return lanes that together hold `load` facts at every stop."""
    convoy_lanes = max(1, (load - 3) // CONVOY)
    errand_lanes = load - CONVOY * convoy_lanes
    # With few lanes, more of each convoy's ships are asked about.
    asked = 1 if convoy_lanes >= 12 else 2 if convoy_lanes >= 8 else 3
    count = {1: 36, 2: 16, 3: 12}[asked] if convoy_lanes > 2 else 8
    convoys = [_Group(kind, kind != "kept", asked, stagger=2 if asked == 1 else 0) for kind in _CARGO_KINDS]
    errands = [_Group("done", retold, 1) for retold in dice.shuffled((False, True))]
    cargo = _fill(dice, convoy_lanes, convoys, count, with_longest=convoy_lanes > 3)
    letters = _fill(dice, errand_lanes, errands, min(8, 2 + 2 * errand_lanes), with_longest=convoy_lanes <= 3)
    stops = max(STOPS, *map(_stops, cargo + letters))
    unasked = cycle(replace(convoy, questions=0) for convoy in convoys)
    return [
        *(_laid_out(dice, lane, stops, next(unasked)) for lane in cargo),
        *(_laid_out(dice, lane, stops, None) for lane in letters),
    ]


def _stops(lane: list[_Group]) -> int:
    return sum(group.stops for group in lane)


def _fill(
    dice: Dice, lanes: int, patterns: list[_Group], count: int, with_longest: bool
) -> list[list[_Group]]:
    """Share out `count` far groups, and a near one of each pattern, among the lanes."""
    far = list(islice(cycle(patterns), count))
    groups = [replace(group, near=True, stagger=0) for group in patterns]
    if with_longest:
        first = replace(far.pop(0), longest=True)
        groups.append(replace(first, extra=STOPS - first.stops))
    extras = dice.shuffled(islice(cycle(_EXTRA_STOPS), len(far)))
    room = max(0, min(sum(extras), lanes * STOPS * 7 // 8 - _stops(groups + far)))
    groups += [replace(g, extra=extra * room // sum(extras)) for g, extra in zip(far, extras, strict=True)]
    filled: list[list[_Group]] = [[] for _ in range(lanes)]
    for group in sorted(groups, key=lambda group: -group.stops):
        min(filled, key=_stops).append(group)
    return filled


def _laid_out(dice: Dice, lane: list[_Group], stops: int, unasked: _Group | None) -> list[_Group]:
    """Order a lane's groups over `stops` stops. Spare stops go to an unasked convoy or a longer errand."""
    spare = stops - _stops(lane)
    closing = []
    if not unasked:
        lane = [replace(lane[0], extra=lane[0].extra + spare), *lane[1:]]
    elif spare >= unasked.stops:
        lane = [replace(unasked, extra=spare - unasked.stops), *lane]
    elif spare:  # a last unasked convoy shortens the last stop's queue of questions
        closing = [_Group("kept", retold=False, questions=0, extra=spare - 1 - FAR_STOPS)]
    lane = dice.shuffled(lane) + closing
    # The first stop tells a whole load, which is too long for a near group.
    lane.insert(0, lane.pop(lane.index(min(lane, key=lambda group: (not group.longest, group.near)))))
    return [replace(group, start=_stops(lane[:index])) for index, group in enumerate(lane)]


@dataclass(frozen=True)
class Telling:
    """A value that a fact is given, and the page that tells it."""

    value: str
    page: int


@dataclass(eq=False)
class Fact:
    """A ship's cargo or an errand's state, with each time that it is told."""

    kind: Kind
    owner: str
    tellings: list[Telling] = field(default_factory=list)  # the last is the truth
    spent_page: int | None = None
    crate: int | None = None  # the one that a question would ask for, counted from 1
    marked: bool | None = None  # whether it is first told as "asked often"; None in the first edition
    mark_change_page: int | None = None

    def marked_at(self, page: int) -> bool | None:
        """Return whether the fact is marked "asked often" once this page has been shown."""
        changed = self.mark_change_page is not None and self.mark_change_page <= page
        return not self.marked if changed else self.marked

    def asked_part(self, value: str) -> str:
        """Return the part of a value that a question asks for."""
        return value.split()[self.crate - 1] if self.crate else value

    @property
    def id(self) -> str:
        return self.owner.lower()


@dataclass(frozen=True)
class Question:
    """A question about a fact, with its page and its options."""

    fact: Fact
    page: int
    options: tuple[str, ...]  # "I don't know" follows them

    @property
    def truth(self) -> str:
        """Return the right answer."""
        return self.fact.asked_part(self.fact.tellings[-1].value)

    @property
    def stale(self) -> str | None:
        """Return the answer that was right before the fact changed, or None if it never changed."""
        first, *later = self.fact.tellings
        return self.fact.asked_part(first.value) if later else None

    @property
    def span(self) -> int:
        """Return the pages since the fact was last told: the fewest turns for a player who sees each."""
        return self.page - self.fact.tellings[-1].page

    def outcome(self, answer: str | None) -> Outcome:
        """Judge an answer. None stands for "I don't know"."""
        if answer is None:
            return "unknown"
        return "right" if answer == self.truth else "stale" if answer == self.stale else "wrong"


News = tuple[Fact, str]  # a fact, and the value that it is given


@dataclass(frozen=True)
class Page:
    """One screen of the game: news, chatter or a question."""

    topic: Topic
    news: tuple[News, ...] = ()
    remark: str = ""
    question: Question | None = None


@dataclass
class Schedule:
    """A whole game of Ledger."""

    seed: int
    load: int
    town: str
    facts: list[Fact] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    pages: list[Page] = field(default_factory=list)
    stops: list[int] = field(default_factory=list)  # each one's first page

    def add(self, page: Page) -> None:
        """Add a page at the end, and record it in the facts that it is about."""
        number = len(self.pages)
        self.pages.append(page)
        for fact, value in page.news:
            if page.topic == "sailed":
                fact.spent_page = number
            elif page.topic in ("raised", "lowered"):
                fact.mark_change_page = number
            else:
                self.facts += [] if fact.tellings else [fact]
                fact.tellings.append(Telling(value, number))

    def ask(self, fact: Fact, options: Iterable[str]) -> None:
        """Add a page with a question about the fact."""
        self.questions.append(Question(fact, len(self.pages), tuple(options)))
        self.add(Page("question", question=self.questions[-1]))

    def screens(self) -> Iterator[int | None]:
        """Yield each screen in order: a page's number, or None for the title and for each walk to a stop."""
        yield None
        for number in range(len(self.pages)):
            yield from (None, number) if number in self.stops else (number,)


@dataclass
class _Stop:
    news: dict[Topic, list[News]] = field(default_factory=lambda: defaultdict(list))
    told_early: list[Fact] = field(default_factory=list)  # these come first, which shortens the game
    # The fact that is asked for, its group, and all of that group's facts.
    asked: list[tuple[Fact, _Group, list[Fact]]] = field(default_factory=list)


@lru_cache(maxsize=8)
def make_schedule(seed: int, load: int) -> Schedule:
    """Return the game for a seed and a load."""
    seed %= SEEDS
    dice = Dice(seed, f"ledger/{load}")
    names = make_names(dice)
    schedule = Schedule(seed, load, next(names))
    stops: dict[int, _Stop] = defaultdict(_Stop)
    for lane in _plan_lanes(dice, load):
        before: list[Fact] = []
        for group in lane:
            before = _place_group(dice, group, before, stops, names)
    chatter = _make_chatter(dice, names)
    for number in range(max(stops) + 1):
        schedule.stops.append(len(schedule.pages))
        if number == 0:
            schedule.pages += [Page("welcome", remark=text) for text in _WELCOME]
        _write_stop(dice, schedule, stops[number], chatter)
    del schedule.pages[schedule.questions[-1].page + 1 :]
    return schedule


def _place_group(
    dice: Dice,
    group: _Group,
    before: list[Fact],
    stops: dict[int, _Stop],
    names: Iterator[str],
) -> list[Fact]:
    """Put a group's news and questions at their stops, and return its facts, which replace `before`."""
    if group.kind == "done":
        place, first, truths = None, [OPEN], [DONE]
    else:
        # The ships' old crates are one another's true ones, so no option is older or newer than the rest.
        place, crates = dice.between(1, CRATES), convoy_crates(dice)
        truths = [make_cargo(dice, place, crate) for crate in crates]
        first = [make_cargo(dice, place, old) for old in (*crates[1:], crates[0])] if group.retold else truths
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


def _retelling_stop(dice: Dice, group: _Group) -> int:
    if group.near or group.longest or not group.retold:
        return group.start
    earliest, latest = group.start + group.stagger + 1, group.last_stop - FAR_STOPS
    return min(dice.between(earliest, latest), dice.between(earliest, latest))


def _first_topic(dice: Dice, group: _Group) -> Topic:
    """Return how a fact is first told. Some rumours are true, or rumours could simply be ignored."""
    if group.kind == "done":
        return "errand"
    rumoured = group.kind == "refuted" or (dice.between(1, 4) == 1 and not group.longest)
    return "rumour" if rumoured else "arrived"


def _write_stop(dice: Dice, schedule: Schedule, stop: _Stop, chatter: Iterator[str]) -> None:
    pages = []
    for topic, size in _NEWS.items():
        news = dice.shuffled(stop.news[topic])
        # Facts told early go on separate pages, so that nothing shows them to be one convoy.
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
        schedule.add(page)
    for fact, _, facts in dice.shuffled(stop.asked):
        crates = [fact.asked_part(other.tellings[-1].value) for other in facts]
        schedule.ask(fact, dice.shuffled((OPEN, DONE) if fact.kind == "done" else crates))


def _earliest_question(group: _Group, facts: list[Fact]) -> int:
    """Return the first page on which the group may be asked about.

    Every option must have left the conversation by then, or some could be ruled out with no memory.
    """
    if group.near:
        return 0
    conversations = 8 if group.longest else 1
    return max(fact.tellings[-1].page for fact in facts) + conversations * CONVERSATION + 1
