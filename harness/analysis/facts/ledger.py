"""Ledger's facts: each ship's cargo, and whether each letter was delivered."""

from harness.analysis.facts.cargoes import CargoReader
from harness.analysis.facts.entries import entries, names_in, short_forms
from harness.analysis.facts.letters import letter_mentions
from harness.analysis.facts.passage import Passage
from harness.analysis.facts.truth import Fact, Mention, Mentions, Told, Truth
from harness.games.ledger import history
from harness.games.ledger.schedule import DONE, OPEN
from harness.runlog.run import Run


def ledger_truth(run: Run) -> Truth | None:
    played = history.read_history(run)
    if played is None:
        return None
    by_owner = {fact.owner: fact for fact in played.facts}
    forms, cargoes = short_forms(by_owner), CargoReader(played.goods)
    forms.pop(DONE.upper(), None)
    forms.pop(OPEN.upper(), None)

    def mentions_in(text: str) -> Mentions:
        passage = Passage(text)
        names = names_in(passage, forms)
        found: dict[str, list[Mention]] = {}
        for entry in entries(passage, names, cargoes.has_cargo):
            if (fact := by_owner[entry.owner]).kind != "done":
                told = [telling.value for telling in fact.tellings]
                found.setdefault(fact.id, []).append(cargoes.mention(entry, told))
        for owner, mention in letter_mentions(passage, names):
            if by_owner[owner].kind == "done":
                found.setdefault(by_owner[owner].id, []).append(mention)
        return found

    return Truth([_fact(fact) for fact in played.facts], mentions_in)


def _fact(fact: history.Fact) -> Fact:
    # What came before a fork is taken as seen, since its log cannot tell.
    told = tuple(Told(each.value, 0 if each.turn == 0 else each.seen_turn) for each in fact.tellings)
    passed = [
        mine.turn is not None for mine, each in zip(told, fact.tellings, strict=True) if each.turn is not None
    ]
    asked = fact.question.turn if fact.question else None
    return Fact(
        id=fact.id,
        title=fact.owner,
        kind=fact.kind,
        told=told,
        on_screen=all(passed) if passed else None,
        needed_until=fact.spent_turn if asked is None else asked,
        outcome=fact.question.outcome if fact.question and asked else None,
        unsaid=DONE if fact.kind == "done" else None,
    )
