"""Ledger's score, through the scribe. benchmarks/ledger.py does this in full, over 20 seeds."""

import json
from pathlib import Path

import pytest

from harness.games.ledger.rom import page_texts
from harness.games.ledger.schedule import make_schedule
from harness.lab.memory.facts import truth_of
from harness.runlog.run import Run

SEED = 2  # which asks every kind of question early


@pytest.fixture
def scribe(vharness):
    def play(protocol, *, turns, load=20, rules="", out="run", **params):
        Path("rules.yaml").write_text(f"extends: {protocol}\n{rules}")
        config = {
            "model": "scribe",
            "rom": "ledger",
            "seed": SEED,
            "protocol": "rules.yaml",
            "params": params,
        }
        Path("scribe.yaml").write_text(json.dumps(config))
        vharness("run", "--config", "scribe.yaml", "--load", load, "--max-turns", turns, "--out", out)
        return vharness.json("score", out)

    return play


def outcomes(card, *kinds, cleared=True):
    return {
        question["outcome"]
        for question in card["questions"]
        if question["kind"] in kinds and question["gap"] is not None and bool(question["gap"]) == cleared
    }


CARGO = ("kept", "changed", "refuted")


@pytest.mark.slow
def test_with_room_for_the_load_it_gets_every_answer_right(scribe, vharness):
    card = scribe("bounded-v1", turns=400)
    questions = card["questions"]
    assert (card["load"], card["verified"], card["recall"]["recall"]) == (20, True, 1)
    assert {(question["outcome"], question["seen"]) for question in questions} == {("right", True)}
    assert all(question["gap"] >= question["span"] // 30 for question in questions)
    assert min(q["gap"] for q in questions) == 0 and max(q["gap"] for q in questions) >= 8
    assert card["milestones"]["last_question"] == questions[-1]["turn"]
    assert vharness.json("show", "run")["stop_reason"] == "goal"
    assert all(told.turn == told.true_from for fact in truth_of(Run("run")).facts for told in fact.told)
    assert "100% at load 20" in vharness("score", "run").stdout


@pytest.mark.slow
def test_with_no_memory_it_knows_only_this_conversation_and_the_rest_are_misses(scribe, vharness):
    card = scribe("no-memory-v1", turns=90)
    assert outcomes(card, *CARGO, "done") == {"unknown"}
    assert outcomes(card, *CARGO, "done", cleared=False) == {"right"}
    recall = card["recall"]
    assert len(card["questions"]) == len(make_schedule(SEED, 20).questions)
    assert (recall["recall"], recall["unknown"] + recall["unreached"]) == (0, recall["questions"])


@pytest.mark.slow
def test_a_replay_and_a_fork_give_the_questions_too(scribe, vharness):
    card = scribe("notes-only-v1", turns=52)
    assert vharness.json("score", "run", "--replay")["questions"] == card["questions"]
    vharness("fork", "run", "--turn", 51, "--max-turns", 1, "--out", "fork")
    answers, forked = (
        [(question["turn"], question["outcome"]) for question in scored["questions"] if question["answer"]]
        for scored in (card, vharness.json("score", "fork"))
    )
    assert forked == [(max(0, turn - 51), outcome) for turn, outcome in answers] != []


@pytest.mark.slow
def test_a_larger_notebook_keeps_more(scribe):
    small, large = (
        scribe("notes-only-v1", turns=90, rules=f"notes_budget: {budget}", out=f"run{budget}")["recall"]
        for budget in (40, 160)
    )
    assert small["right"] < large["right"] and small["unknown"] > large["unknown"] == 0


@pytest.mark.slow
def test_a_stubborn_scribe_is_stale_on_what_changed(scribe):
    card = scribe("bounded-v1", turns=150, stubborn=True)
    assert outcomes(card, "kept") == {"right"}
    assert outcomes(card, "changed") == outcomes(card, "refuted") == {"stale"}
    assert card["recall"]["by_kind"]["changed"]["recall"] < 0


@pytest.mark.slow
def test_a_careless_scribe_loses_lines(scribe):
    assert outcomes(scribe("notes-only-v1", turns=90, careless=0.5), *CARGO) == {"unknown"}


@pytest.mark.slow
def test_values_without_their_owners_only_allow_a_guess(scribe):
    assert {"right", "wrong"} <= outcomes(scribe("bounded-v1", turns=120, owners=False), *CARGO)


def test_a_fact_that_no_screenshot_showed_is_a_miss_whatever_the_answer(vharness):
    game = make_schedule(0, 20)
    last = next(question for question in game.questions if question.span > 30)
    buttons = ["start"]
    for number, (page, text) in enumerate(zip(game.pages[: last.page + 1], page_texts(game), strict=False)):
        buttons += ["right"] * (number in game.stops)
        if question := page.question:
            buttons += ["down"] * (question.options.index(question.truth) + 1) + ["a"]
        buttons += [key.lower() for key in text.keys]
    Path("rules.yaml").write_text("extends: bounded-v1\nmax_buttons: 400\n")
    Path("presses.txt").write_text(" ".join(buttons))
    played = ("--model", "script:presses.txt", "--protocol", "rules.yaml", "--max-turns", 1)
    vharness("run", "--rom", "ledger", "--load", 20, *played, "--out", "run")
    card = vharness.json("score", "run")
    answered = [question for question in card["questions"] if question["turn"]]
    assert {(question["outcome"], question["seen"]) for question in answered} == {("right", False)}
    assert (card["recall"]["unseen"], card["recall"]["recall"]) == (1, 0)


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        ("rom: errand", "plays only Ledger"),
        ("rom: ledger\nparams: {stuborn: true}", "params.stuborn"),
        ("rom: ledger\nparams: {careless: true}", "a share from 0 to 1"),
        ("rom: ledger\nload: 201", "to 200 facts, not 201. Use --rom ledger-2."),
    ],
)
@pytest.mark.slow
def test_what_it_cannot_play_is_refused(vharness, config, complaint):
    Path("bad.yaml").write_text(f"model: scribe\n{config}\n")
    assert complaint in vharness("run", "--config", "bad.yaml", "--max-turns", 1, status=2).stderr
