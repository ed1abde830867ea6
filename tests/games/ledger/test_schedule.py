"""What the score's validity rests on, checked on the schedule itself."""

from collections import Counter
from itertools import combinations
from statistics import fmean

import pytest

from harness.games.ledger import FIRST
from harness.games.ledger.rom import page_texts
from harness.games.ledger.schedule import CONVERSATION, make_schedule
from tests.games.ledger.guesses import RULES, recall_by_rule
from tools import count_tokens


@pytest.fixture(scope="module", params=[5, 6, 10, 11, 19, 20, 35, 50, 51, 100, FIRST.default_load, 199, 200])
def game(request):
    return make_schedule(request.param % 7, request.param)


def live(game, page):
    """A ship is live until it sails, and an errand until it is asked about."""
    asked = {question.fact: question.page for question in game.questions if question.fact.kind == "done"}
    return [
        fact
        for fact in game.facts
        if fact.tellings[0].page <= page <= asked.get(fact, fact.spent_page or len(game.pages))
    ]


def test_every_load_asks_forty_questions_of_four_kinds_from_near_to_eight_conversations_away():
    for load in FIRST.loads[::5]:
        game = make_schedule(load, load)
        spans = [question.span for question in game.questions]
        far = [question for question in game.questions if question.span > CONVERSATION]
        assert 40 <= len(spans) == len({question.fact for question in game.questions}) <= 80
        assert min(spans) < 10 and max(spans) > 8 * CONVERSATION
        assert {question.fact.kind for question in far} == {"kept", "changed", "done", "refuted"}
        assert game.pages[-1].question


def test_the_load_is_what_is_live_at_each_stop(game):
    for next_stop in game.stops[1:]:
        last_notice = max(page for page in range(next_stop) if not game.pages[page].question)
        assert len(live(game, last_notice)) == game.load


def test_the_options_are_live_ships_cargoes_and_the_old_value_is_one(game):
    for question in game.questions:
        assert question.truth in question.options
        if question.fact.kind == "done":
            continue
        ships = [fact for fact in live(game, question.page) if fact.tellings[-1].page < question.page]
        cargoes = [ship.tellings[-1].value for ship in ships if ship.crate]
        assert set(question.options) <= {question.fact.asked_part(cargo) for cargo in cargoes}
        assert len(set(question.options)) == 4
        if question.fact.kind != "kept":
            assert question.stale in set(question.options) - {question.truth}


def test_half_of_the_errands_are_still_open(game):
    errands = Counter(q.truth for q in game.questions if q.fact.kind == "done" and q.span > CONVERSATION)
    assert errands["open"] == errands["done"] >= 2


def test_a_ship_is_named_only_where_it_is_told_changed_asked_and_spent(game):
    pages = [" ".join([*text.heading, *text.body]) for text in page_texts(game)]
    asked = {question.fact: question.page for question in game.questions}
    for fact in game.facts:
        expected = {*(told.page for told in fact.tellings), asked.get(fact), fact.spent_page} - {None}
        assert {number for number, page in enumerate(pages) if fact.owner in page} == expected


@pytest.mark.parametrize(
    ("load", "over", "within"), [(FIRST.default_load, 1.5 * 375, 1000), (200, 1000, 1400)]
)
def test_the_facts_overflow_what_they_should_however_they_are_run_together(load, over, within):
    game = make_schedule(0, load)
    facts = [(fact.owner, fact.tellings[0].value) for fact in live(game, game.stops[10] - 1)]
    letters_then_digits = "".join([*(owner[:4] for owner, _ in facts), *(value for _, value in facts)])
    assert over < count_tokens(letters_then_digits.replace(" ", ""))
    assert count_tokens("\n".join(map(" ".join, facts))) <= within


def test_no_crate_or_digit_can_be_left_out_and_no_two_ships_are_alike():
    game = make_schedule(0, FIRST.default_load)
    asked = [question for question in game.questions if question.fact.crate]
    assert {question.fact.crate for question in asked} == {1, 2, 3, 4, 5}
    for kept in combinations(range(3), 2):
        menus = [{tuple(option[at] for at in kept) for option in question.options} for question in asked]
        assert fmean(map(len, menus)) / 4 < 0.8
    cargoes = [fact.tellings[-1].value.split() for fact in game.facts if fact.crate]
    assert max(sum(a == b for a, b in zip(*pair, strict=True)) for pair in combinations(cargoes, 2)) <= 2


def test_the_default_game_is_short():
    games = [make_schedule(seed, FIRST.default_load) for seed in range(10)]
    assert max(len(game.pages) + len(game.stops) for game in games) < 350


@pytest.mark.slow
@pytest.mark.parametrize("load", [20, FIRST.default_load])
def test_no_rule_that_ignores_the_owner_beats_chance(load):
    games = [make_schedule(seed, load) for seed in range(30)]
    recalls = {name: fmean(recall_by_rule(rule, game) for game in games) for name, rule in RULES.items()}
    assert max(map(abs, recalls.values())) < 0.06, recalls  # over three standard errors
