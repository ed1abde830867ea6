"""Rules that answer without knowing whose value is whose. None should beat chance."""

from collections import Counter
from statistics import fmean
from typing import NamedTuple

from harness.games.ledger.schedule import CONVERSATION


def _likeness(option, options):
    return sum(a == b for other in options for a, b in zip(option, other, strict=True))


class Seen(NamedTuple):
    options: tuple[str, ...]
    told: dict[str, list[int]]  # the pages that told each value
    offered: Counter  # how often each was an option before
    marks: Counter  # how often each was told as "asked often"


# Each rule ranks an option, and the highest is chosen.
RULES = {
    "the first option": lambda option, seen: 0,
    "the last option": lambda option, seen: seen.options.index(option),
    "the last in the alphabet": lambda option, seen: option,
    "the most like the others": lambda option, seen: _likeness(option, seen.options),
    "the least offered before": lambda option, seen: -seen.offered[option],
    "the value told first": lambda option, seen: -min(seen.told.get(option, [0])),
    "the value told last": lambda option, seen: max(seen.told.get(option, [0])),
    "the value told most often": lambda option, seen: len(seen.told.get(option, [])),
    "the value marked most often": lambda option, seen: seen.marks[option],
}


def recall_by_rule(rule, schedule):
    told, offered, marks, credits = {}, Counter(), Counter(), []
    for number, page in enumerate(schedule.pages):
        for fact, value in page.news:
            for part in value.split():
                told.setdefault(part, []).append(number)
                marks[part] += bool(fact.marked_at(number))
        if question := page.question:
            options = question.options
            answer = max(options, key=lambda option: rule(option, Seen(options, told, offered, marks)))
            offered.update(options)
            if question.span > CONVERSATION:
                credits.append(1 if answer == question.truth else -1 / (len(options) - 1))
    return fmean(credits)
