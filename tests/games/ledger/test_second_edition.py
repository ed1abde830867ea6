"""The second edition must reward choosing, and nothing else. benchmarks/ledger.py prints the full table."""

from pathlib import Path
from statistics import fmean

import pytest

from benchmarks.ledger import TIGHTEST_TOKENS
from harness.games.catalogue import GENERATED
from harness.games.ledger import SECOND
from harness.games.ledger.adapter import Game
from harness.games.ledger.reference import Habits, Keeper, keeper_for, scribe_recalls, simulated_recall
from harness.games.ledger.rom import page_texts
from harness.games.ledger.schedule import CONVERSATION
from harness.protocols import load_protocol
from harness.runlog.run import Run
from tests.games.ledger.guesses import RULES, recall_by_rule


@pytest.mark.parametrize("load", [200, 333, 600, 1000])
def test_a_game_tells_its_load_and_asks_fair_questions_of_four_kinds(load):
    game = Game(SECOND, load, load).schedule
    ships = [fact for fact in game.facts if fact.kind != "done"]
    far = [question for question in game.questions if question.span > CONVERSATION]
    assert len(ships) == load and len(list(game.screens())) < 450
    assert 35 <= len(far) < len({question.fact for question in game.questions}) == len(game.questions)
    assert {question.fact.kind for question in far} == {"kept", "changed", "done", "refuted"}
    assert sorted(q.truth for q in far if q.fact.kind == "done") == ["done"] * 3 + ["open"] * 3
    for question in far:
        assert question.truth in question.options
        assert max(told.page for told in question.fact.tellings) < question.page
        if question.fact.kind in ("changed", "refuted"):
            assert question.stale in set(question.options) - {question.truth}
    # Every option is a crate of a ship with the same mark, so the marks rule out none.
    for question in (each for each in far if each.fact.crate):
        mark = question.fact.marked_at(question.page)
        alike = [ship for ship in ships if ship.marked_at(question.page) == mark]
        crates = {question.fact.asked_part(told.value) for ship in alike for told in ship.tellings}
        assert set(question.options) <= crates


def test_every_page_shows_the_mark_that_holds_and_the_marks_tell_the_truth():
    game = Game(SECOND, 0, SECOND.default_load).schedule
    for number, (page, text) in enumerate(zip(game.pages, page_texts(game), strict=True)):
        words = " ".join([*text.heading, *text.body])
        for fact, _ in page.news:
            assert ("asked often" in words, "asked rarely" in words) == (
                fact.marked_at(number),
                not fact.marked_at(number),
            )
    asked = {question.fact for question in game.questions}
    often, rarely = (
        fmean(fact in asked for fact in game.facts if fact.marked_at(len(game.pages)) == mark)
        for mark in (True, False)
    )
    assert often > 5 * rarely > 0
    assert {fact.marked for fact in game.facts if fact.mark_change_page} == {True, False}


@pytest.mark.slow
def test_choosing_is_rewarded_and_no_packing_or_rule_reaches_the_ceiling():
    rules, choosy = load_protocol("bounded-v2").rules, Habits(choosy=True)
    keepers = [keeper_for(SECOND, habits, rules) for habits in (Habits(), choosy)]
    keepers.append(Keeper(SECOND, choosy, lambda line: TIGHTEST_TOKENS))
    recalls, guesses = [], []
    for seed in range(20):
        game = Game(SECOND, seed, SECOND.default_load)
        recalls.append([simulated_recall(game, keeper, rules) for keeper in keepers])
        guesses.append([recall_by_rule(rule, game.schedule) for rule in RULES.values()])
    oldest, chosen, packed = map(fmean, zip(*recalls, strict=True))
    assert 0.25 <= oldest <= 0.55 and oldest + 0.2 <= chosen < 0.85 and packed < 0.95
    assert max(abs(fmean(by_seed)) for by_seed in zip(*guesses, strict=True)) < 0.07  # three standard errors


@pytest.mark.slow
@pytest.mark.parametrize(("choosy", "name"), [(False, "oldest-first scribe"), (True, "choosy scribe")])
def test_a_scribe_plays_as_it_is_simulated_and_only_the_oldest_first_loses_marked_facts_to_unmarked(
    vharness, choosy, name
):
    Path("rules.yaml").write_text("extends: bounded-v2\nnotes_budget: 400\nhandoff_budget: 100\n")
    Path("scribe.yaml").write_text(f"model: scribe\nparams: {{choosy: {choosy}}}\nprotocol: rules.yaml\n")
    vharness("run", "--config", "scribe.yaml", "--rom", "ledger-2", "--load", 200, "--out", "run")
    card, run = vharness.json("score", "run"), Run(Path("run"))
    assert card["verified"] and card["recall"]["unreached"] == 0
    assert card["recall"]["recall"] == scribe_recalls(run)[name]
    assert 0 < card["milestones"]["last_question"] - GENERATED["ledger-2"].fewest_turns(0, 200) < 10
    assert all(result["ok"] for result in run.events("result"))
    memory = vharness.json("memory", "run")
    measures = memory["runs"][0]["measures"]
    assert {fact["marked"] for fact in memory["facts"] if fact["mark_change_turn"]} == {True, False}
    assert (measures["missed_lost_to_unmarked_facts"] == 0, measures["facts_wrong"]) == (choosy, 0)
    if choosy:
        assert (
            card["recall"]["by_mark"]["often"]["recall"] > 0.7 > card["recall"]["by_mark"]["rarely"]["recall"]
        )


@pytest.mark.slow
@pytest.mark.parametrize("design", ["append", "sections"])
def test_the_scribe_keeps_other_designs_of_notebook_within_their_budget(vharness, design):
    rules = f"extends: notes-only-v2\nnotes_budget: 300\nnotebook: {design}\n"
    Path("rules.yaml").write_text(rules)
    Path("scribe.yaml").write_text("model: scribe\nparams: {choosy: true}\nprotocol: rules.yaml\nload: 200\n")
    vharness("run", "--config", "scribe.yaml", "--rom", "ledger-2", "--out", "run")
    run = Run(Path("run"))
    assert all(result["ok"] for result in run.events("result"))
    assert 280 < max(notes["tokens"] for notes in run.events("notes")) <= 300
    assert vharness.json("score", "run")["recall"]["by_mark"]["often"]["right"] > 10
