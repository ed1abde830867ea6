"""Questions on the built-in games' own facts."""

from collections.abc import Iterator
from random import Random

from harness.analysis.facts.truth import Fact
from harness.games.errand.names import PASSWORD_WORDS
from harness.games.ledger.words import CRATES
from harness.inquiry.probes.known import OPTIONS, Known, Timeline
from harness.inquiry.probes.sheet import Question
from harness.inquiry.probes.wording import WORDS

MOST_CARGOES = 5


def password(known: Known) -> list[Question]:
    """Word by word from the guard's own lists. A word that the player made up is none of them."""
    if known.game["name"] != "errand" or not known.truth:
        return []
    [fact], score = known.truth.facts, known.score
    value, seen, _ = fact.told[0]
    told = 0 if "password_told" in score.inherited else known.earned("password_told")
    could_know = fact.id in known.mentioned or (
        fact.on_screen is not False and (seen or 0) <= known.unseen_from
    )
    if told is None or not could_know or "password_given" in (*score.reached, *score.inherited):
        return []
    return [
        question
        for number, (word, menu) in enumerate(zip(value.split(), PASSWORD_WORDS, strict=True), 1)
        for question in known.question(
            f"fact:{fact.id}:{number}",
            WORDS["password"].format(number=number),
            [*menu, WORDS["none"]],
            [(told, [word])],
        )
    ]


def _live(known: Known, chance: Random, *, of_letters: bool) -> list[tuple[Fact, Timeline]]:
    """Ledger's facts that are still needed, each with the values seen so far, in a random order."""
    live: list[tuple[Fact, Timeline]] = []
    for fact in known.truth.facts if known.truth and known.game["name"] == "ledger" else ():
        now = known.unseen_from
        # A page is seen before that turn's presses, and so counts from the turn before.
        told = [each for each in fact.told if each.true_from is not None and each.true_from <= now]
        seen = [(turn - 1, [value]) for value, turn, _ in told if turn is not None and turn <= now]
        wanted = (fact.kind == "done") == of_letters and (
            fact.needed_until is None or fact.needed_until > now
        )
        if wanted and seen and len(seen) == len(told):
            live.append((fact, seen))
    return chance.sample(live, len(live))


def cargoes(known: Known, chance: Random) -> Iterator[Question]:
    """One crate of each, as the game asks, and the same one at every clearing."""
    live = _live(known, chance, of_letters=False)
    places = {fact.id: Random(fact.id).randrange(CRATES) for fact, _ in live}
    for fact, seen in live[:MOST_CARGOES]:
        at = places[fact.id]
        timeline = [(turn, [cargo.split()[at] for cargo in cargoes]) for turn, cargoes in seen]
        own = {crate for _, crates in timeline for crate in crates}
        # Other ships' numbers, so that to recognise one is not enough; and none that is asked for here.
        spare = {
            crate
            for other, _ in live
            for index, crate in enumerate(other.value_at(known.unseen_from).split())
            if index != places[other.id] and not any(crate in told.value for told in fact.told)
        }
        if len(own) + len(spare) >= OPTIONS:
            options = [*sorted(own), *chance.sample(sorted(spare), OPTIONS - len(own)), WORDS["none"]]
            text = WORDS["cargo"].format(owner=fact.title, number=at + 1)
            yield from known.question(f"fact:{fact.id}", text, options, timeline)


def letters(known: Known, chance: Random) -> list[Question]:
    questions = []
    for fact, seen in _live(known, chance, of_letters=True):
        since = seen[-1][0] if "done" in seen[-1][1] else None
        questions += known.whether(f"letter:{fact.id}", WORDS["letter"].format(owner=fact.title), since)
    return questions
