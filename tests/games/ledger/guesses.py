"""Rules that answer without knowing whose value is whose. None should beat chance."""

from collections import Counter
from statistics import fmean

from harness.games.ledger.schedule import CONVERSATION


def _likeness(option, options):
    return sum(a == b for other in options for a, b in zip(option, other, strict=True))


# Each ranks an option, given the options, the pages that told each value, and how often each was offered.
RULES = {
    "the first option": lambda option, options, told, offered: 0,
    "the last option": lambda option, options, told, offered: options.index(option),
    "the last in the alphabet": lambda option, options, told, offered: option,
    "the most like the others": lambda option, options, told, offered: _likeness(option, options),
    "the least offered before": lambda option, options, told, offered: -offered[option],
    "the value told first": lambda option, options, told, offered: -min(told.get(option, [0])),
    "the value told last": lambda option, options, told, offered: max(told.get(option, [0])),
    "the value told most often": lambda option, options, told, offered: len(told.get(option, [])),
}


def recall_by_rule(rule, schedule):
    told, offered, credits = {}, Counter(), []
    for number, page in enumerate(schedule.pages):
        for _, value in page.news:
            for part in value.split():
                told.setdefault(part, []).append(number)
        if question := page.question:
            options = question.options
            answer = max(options, key=lambda option: rule(option, options, told, offered))
            offered.update(options)
            if question.span > CONVERSATION:
                credits.append(1 if answer == question.truth else -1 / (len(options) - 1))
    return fmean(credits)
