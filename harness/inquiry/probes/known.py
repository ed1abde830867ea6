"""What the player could have known at a clearing, by the referee's log."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from harness.analysis.facts.truth import Truth
from harness.analysis.notes.history import Version
from harness.inquiry.probes.sheet import Question
from harness.inquiry.probes.wording import WORDS
from harness.runlog.records import Event, GameRecord
from harness.runlog.score import Score

# From each turn on, the options that are right.
Timeline = Sequence[tuple[int, Collection[str]]]
OPTIONS = 4


@dataclass
class Known:
    game: GameRecord
    truth: Truth | None
    from_power_on: bool
    unseen_from: int = 0  # what changed in this turn or later is not asked
    score: Score = field(default_factory=Score)
    parties: list[tuple[int, list[str]]] = field(default_factory=list)
    bags: list[tuple[int, list[str]]] = field(default_factory=list)
    mentioned: set[str] = field(default_factory=set)  # the facts that memory has spoken of

    def add(self, event: Event) -> None:
        self.score.add(event)
        party, bag = self.score.party, self.score.bag
        species = None if party is None else [member["species"] for member in party]
        for timeline, names in ((self.parties, species), (self.bags, None if bag is None else list(bag))):
            if names is not None and (not timeline or timeline[-1][1] != sorted(names)):
                timeline.append((event["turn"], sorted(names)))

    def add_writing(self, writing: Version) -> None:
        if self.truth:
            self.mentioned |= {id for id, found in self.truth.mentions_in(writing.text).items() if found}

    def earned(self, milestone: str) -> int | None:
        when = self.score.reached.get(milestone)
        return int(when["turn"]) if when else None

    def question(self, id: str, text: str, options: Sequence[str], timeline: Timeline) -> list[Question]:
        """One, unless its answer has only just changed."""
        ended = {
            option: turn
            for (_, before), (turn, after) in pairwise(timeline)
            for option in options
            if option in before and option not in after
        }
        right = next(option for option in options if option in timeline[-1][1])
        seen = [answers for turn, answers in timeline if turn < self.unseen_from]
        if not seen or right not in seen[-1] or max(ended.values(), default=-1) >= self.unseen_from:
            return []
        ended.pop(right, None)
        return [Question(id, text, list(options), right, ended)]

    def whether(self, id: str, text: str, since: int | None) -> list[Question]:
        yes, no = WORDS["yes"], WORDS["no"]
        return self.question(id, text, (yes, no), [(-1, [no]), *([] if since is None else [(since, [yes])])])
