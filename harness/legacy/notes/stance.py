"""Whether a claim is a goal, the record of something done, or a plain fact.

Its own grammar (its mood) and the company that it keeps (its setting) each tell a part. Nothing here
knows a game: the word lists hold only grammar, and the words of any to-do list.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple, get_args

from harness.analysis.notes.words import folded

Mood = Literal["goal", "order", "done", "statement", "none"]
Setting = Literal["goals", "mixed", "records", "other", "unknown"]
Stance = Literal["done", "goal", "plain"]

_GOAL = re.compile(
    r"\[ \]|\b(?:goals?|todo|to.do|next|plans?|objectives?|tasks?(?=:|$)|needs?|must|should|have to|try"
    r"|not yet|in progress|wants?)\b|(?:^|, )(?:go|get|find)\b|^(?:quest|mission)s?$"
    r"|目标|计划|任务$|待办|下一步|接下来|需要|必须|还没|未|^[去要先]"
    r"|(?:\bnot|n't) (?:been )?(?:[a-z]+ed|done)\b",
    re.ASCII,
)
_PAST = (
    "[a-z]{2,}[a-df-z]ed|[a-z]+reed|[a-z]+[ao]ught|got|gave|given|took|taken|won(?!'t)|beaten|found|met|made"
    "|sent|went|gone|left(?= the)|saw|told|paid|sold"
)
_DONE = re.compile(
    rf"\[x\]|[✓✔✅☑]|\b(?:done|complete|already|progress|no longer|(?<!the )(?<!\ba )(?:{_PAST}))\b"
    r"|已|了|完成|完毕|解决|成功|结束|进度|得到|获得|[到入]手",
    re.ASCII,
)
_NO_VERB = (
    "have|already|near|from|in|at|on|by|with|behind|inside|outside|under|over|past|after|before|if|when"
    "|all|only|just|then|and|but|for|to"
)
# A bare verb and then its object or a preposition; in Chinese, a coverb with no subject before it.
_ORDER = re.compile(
    rf"(?!no|(?:{_PAST}|{_NO_VERB}) )[a-z]*(?:[a-rt-z]|ss) (?:the|an?|some|more|for|up|to|back|out)\b"
    "|[找帮替把给向用]"
)
_STATEMENT = re.compile(r"\b(?:is|are|was|were|has|have)\b")

# For each setting, how well a claim does as a goal and as a record, in each Mood in turn.
_ODDS: dict[Setting, list[tuple[float, float]]] = {
    "goals": [(1, 0), (1, 0), (0.5, 0.7), (0.9, 0.1), (1, 0)],
    "mixed": [(1, 0), (1, 0), (0.1, 1), (0.5, 0.7), (0.7, 0.45)],
    "records": [(0.5, 0.4), (0.2, 0.9), (0, 1), (0.1, 0.9), (0.1, 0.9)],
    "other": [(0.5, 0.1), (0.3, 0.4), (0.05, 0.8), (0.15, 0.5), (0.2, 0.5)],
    "unknown": [(1, 0), (0.9, 0.3), (0.05, 1), (0.4, 0.7), (0.6, 0.6)],
}
# Shares of a section's claims: that give it its kind, that may make it the list of goals, and that, being
# records, make a list of goals a mixed one.
TYPICAL, URGING, MIXED = 0.5, 0.25, 0.2


class Claim(NamedTuple):
    text: str
    section: str
    terms: frozenset[str]  # without numbers, so that HP 12/20 and HP 9/20 are one claim
    mood: Mood
    slot: str = ""  # the label or heading that it has to itself, as in "Location: ..."
    # These take the whole run to tell.
    as_goal: float = 0
    as_record: float = 0
    stance: Stance = "plain"


class Odds(NamedTuple):
    as_goal: float
    as_record: float
    stance: Stance


def mood_of(folded_text: str) -> Mood:
    if _GOAL.search(folded_text):
        return "goal"
    if _DONE.search(folded_text):
        return "done"
    if _ORDER.match(folded_text):
        return "order"
    return "statement" if _STATEMENT.search(folded_text) else "none"


@cache
def odds(mood: Mood, setting: Setting) -> Odds:
    goal, record = _ODDS[setting][get_args(Mood).index(mood)]
    if mood == "done" or (setting == "records" and record > goal):
        return Odds(goal, record, "done")
    return Odds(goal, record, "goal" if goal > 2 * record else "plain")


def settings(notebooks: list[list[Claim]]) -> dict[tuple[str, frozenset[str], Mood], Setting]:
    """By a claim's section, terms and mood. One under no heading is judged by where else it has stood."""
    distinct = {(claim.section, claim.terms, claim.mood) for notebook in notebooks for claim in notebook}
    tallies: dict[str, Counter[Mood]] = defaultdict(Counter)
    for section, _, mood in distinct:
        tallies[section][mood] += 1
    of_section = _of_sections(tallies)
    votes: dict[tuple[frozenset[str], Mood], Counter[Setting]] = defaultdict(Counter)
    for notebook in notebooks if "" in of_section else ():
        headless = [claim for claim in notebook if not claim.section]
        placed = [(claim, of_section[claim.section]) for claim in notebook if claim.section]
        for claim, setting in (*placed, *_by_neighbours(headless)):
            votes[claim.terms, claim.mood][setting] += 1
    usual = {wording: tally.most_common(1)[0][0] for wording, tally in votes.items()}
    return {
        (section, terms, mood): of_section[section] if section else usual.get((terms, mood), "unknown")
        for section, terms, mood in distinct
    }


def _of_sections(tallies: dict[str, Counter[Mood]]) -> dict[str, Setting]:
    """By its heading, or else by the moods of all that it ever held."""
    named = {section: mood_of(folded(section)) for section in tallies}
    # One more claim than there are, so that one or two do not settle it.
    done = {section: moods["done"] / (moods.total() + 1) for section, moods in tallies.items()}
    urging = {
        section: (moods["goal"] + moods["order"]) / (moods.total() - moods["done"] + 1)
        for section, moods in tallies.items()
    }
    # Advice is worded like goals, so less will do only where no heading names the goals.
    enough = TYPICAL if "goal" in named.values() else URGING
    found: dict[str, Setting] = {}
    for section in tallies:
        if named[section] == "goal" or (named[section] != "done" and urging[section] > enough):
            found[section] = "mixed" if done[section] > MIXED else "goals"
        else:
            found[section] = "records" if named[section] == "done" or done[section] > TYPICAL else "other"
    return found


def _by_neighbours(claims: list[Claim]) -> Iterator[tuple[Claim, Setting]]:
    """A claim between two goals is among goals, and likewise for records."""
    kinds: dict[Mood, Setting] = {"goal": "goals", "order": "goals", "done": "records"}
    unmarked: list[Claim] = []
    before: Setting | None = None
    for claim in claims:
        if kind := kinds.get(claim.mood):
            if kind == before:
                yield from ((other, kind) for other in unmarked)
            unmarked, before = [], kind
        else:
            unmarked.append(claim)
