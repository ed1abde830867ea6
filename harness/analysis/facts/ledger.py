"""Ledger's facts: each ship's cargo, and whether each letter was delivered."""

import re

from harness.analysis.facts.cargoes import cargo_mention, digits_in, has_cargo, starts_a_cargo
from harness.analysis.facts.entries import NameFinder, entries
from harness.analysis.facts.letters import letter_mentions
from harness.analysis.facts.passage import Passage
from harness.analysis.facts.truth import Fact, Mention, Mentions, Told, Truth
from harness.games.ledger import history
from harness.games.ledger.schedule import DONE
from harness.runlog.run import Run


def ledger_truth(run: Run) -> Truth | None:
    played = history.read_history(run)
    if played is None:
        return None
    by_owner = {fact.owner: fact for fact in played.facts}
    ships = {
        fact.owner: [told.value for told in fact.tellings] for fact in played.facts if fact.kind != "done"
    }

    def fits(owner: str, after: str) -> bool:
        told, rows = ships.get(owner, []), digits_in(re.split("[A-Za-z\n]", after)[0])
        return bool(rows) and starts_a_cargo(rows[0], told)

    finder = NameFinder(by_owner, fits)

    def mentions_in(text: str) -> Mentions:
        passage = Passage(text)
        names = finder.names_in(passage)
        found: dict[str, list[Mention]] = {}
        for entry in entries(passage, names, has_cargo):
            if told := ships.get(entry.owner):
                found.setdefault(by_owner[entry.owner].id, []).append(cargo_mention(entry, told))
        for owner, mention in letter_mentions(passage, names):
            if owner not in ships:
                found.setdefault(by_owner[owner].id, []).append(mention)
        return found

    return Truth([_fact(fact) for fact in played.facts], mentions_in)


def _fact(fact: history.Fact) -> Fact:
    # What came before a fork is taken as seen, since its log cannot tell.
    told = tuple(
        Told(each.value, 0 if each.turn == 0 else each.seen_turn, each.turn) for each in fact.tellings
    )
    passed = [each.turn is not None for each in told if each.true_from is not None]
    asked = fact.question.turn if fact.question else None
    return Fact(
        id=fact.id,
        title=fact.owner,
        kind=fact.kind,
        told=told,
        on_screen=any(passed) if passed else None,
        needed_until=fact.spent_turn if asked is None else asked,
        outcome=fact.question.outcome if fact.question and asked else None,
        asked_word=fact.question.crate if fact.question else None,
        unsaid=DONE if fact.kind == "done" else None,
    )
