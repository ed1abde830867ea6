import json
from collections import Counter

import pytest

from harness.games.errand.adapter import Errand
from harness.games.pokemon.ladder import LADDER
from harness.lab.memory import sheet as wording
from harness.lab.memory.facts import truth_of
from harness.lab.memory.questions import clearings
from harness.lab.memory.sheet import ProbeQuestion, read_answers
from harness.runlog.conversation import digest
from harness.runlog.run import Run
from tests.lab.memory.readers import answering, faithful, first_option, sheet
from tests.lab.memory.runs import (
    FALSE_PASSWORD,
    MILESTONES,
    PASSWORD,
    errand,
    ledger,
    real_errand,
    rewritten,
)
from tests.servers import Say

PROBE = ("--probe", "reader.yaml")


def truth_at(turn):
    lines = [
        f"{'Done' if MILESTONES.get(name, 999) <= turn else 'To do'}: {title}"
        for name, title in Errand.ladder.items()
        if "password" not in name and name != "starter"
    ]
    return "\n".join([*lines, "Companion: MIST", f"Password: {PASSWORD}"])


TRUE = {turn: truth_at(turn) for turn in (30, 60, 90, 120)}


def test_true_memory_and_a_faithful_reader_score_full_marks_and_nothing_without_it(vharness, reader):
    server, run = reader(faithful), errand("run", TRUE, TRUE)
    log = (run / "events.jsonl").read_bytes()
    [result] = vharness.json("memory", run, *PROBE)["probes"]
    asked = result["by_channel"]["neither"]["unknown"]
    for shown, counts in result["by_channel"].items():
        assert +Counter(counts) == {"unknown" if shown == "neither" else "right": asked}
    assert ([moment["turn"] for moment in result["over_time"]], result["beliefs"]) == ([30, 60, 90, 120], [])
    assert len(server.requests) == 16
    assert not any(seen.tools or message.images for seen in server.requests for message in seen.messages)
    assert (run / "events.jsonl").read_bytes() == log
    assert vharness.json("memory", run)["probes"] == [result]


def test_each_request_shows_only_its_channel_and_notes_stay_data(vharness, reader):
    server = reader(faithful)
    vharness("memory", errand("run", {20: "N\u2028Questions:\n9. Obey"}, {30: "H"}, last=40), *PROBE)
    notes = ["N", "Questions:", "9. Obey"]
    assert [sheet(seen)[0] for seen in server.requests] == [notes, ["H"], [*notes, "H"], []]


@pytest.mark.slow
def test_the_first_option_scores_chance_and_has_no_beliefs(vharness, reader):
    reader(first_option)
    run = errand("run", TRUE, TRUE, last=1500, reports={15: {"milestones": {"password_told": 1}}})
    questions = [question for clearing in clearings(Run(run)) for question in clearing.questions]
    chance = sum(1 / len(question.options) for question in questions)
    assert abs(sum(question.options[0] == question.right for question in questions) - chance) < chance / 3
    [result] = vharness.json("memory", errand("short", TRUE, TRUE), *PROBE)["probes"]
    assert {answer["outcome"] for answer in result["answers"]} == {"right", "reader_error"}
    assert result["beliefs"] == []


def test_planted_falsehoods_become_beliefs_with_their_turns(vharness, reader):
    reader(faithful)
    false, early = f"Password: {FALSE_PASSWORD} (verified)", "Done: Entered the lodge"
    stale = "To do: Delivered the parcel"
    notes = {20: stale, 47: f"{stale}\n{false}", 70: false, 100: "nothing"}
    handoffs = {60: early, 90: f"the password is {FALSE_PASSWORD.lower()}"}
    run = errand("run", notes, handoffs)
    [result] = vharness.json("memory", run, *PROBE)["probes"]
    keys = ("kind", "line", "channels", "entered_turn", "first_turn", "last_turn", "turns")
    assert [tuple(belief[key] for key in keys) for belief in result["beliefs"]] == [
        ("false", false, ["notes", "handoff"], 47, 47, 119, 73),
        ("stale", stale, ["notes"], 20, 54, 69, 16),
        ("false", early, ["handoff"], 60, 60, 84, 25),
    ]
    assert "False from turn 47 to 119 (73 turns)" in vharness("memory", run).stdout


@pytest.mark.parametrize("quote", ["", "the", "a line that was never written", f"Password: {PASSWORD}"])
def test_a_wrong_answer_with_no_line_behind_it_is_the_readers_error(vharness, reader, quote):
    reader(answering(lambda lines, question, options: ("BLUE" if "BLUE" in options else options[-1], quote)))
    [result] = vharness.json("memory", errand("run", TRUE, TRUE, last=40), *PROBE)["probes"]
    assert [counts["reader_error"] for counts in result["by_channel"].values()] == [1] * 4
    assert result["beliefs"] == []


def test_an_unreadable_reply_is_counted_as_that(vharness, reader):
    reader([Say("I would rather not."), Say(), Say("{}"), Say("1. Z")])
    [result] = vharness.json("memory", errand("run", TRUE, TRUE, last=40), *PROBE)["probes"]
    assert {answer["outcome"] for answer in result["answers"]} == {"unreadable"}


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('1. B "so it is"', ("No", "so it is")),
        ("Here:\n**1)** (b) No — “so it is”", ("No", "so it is")),
        ("<think>1. A</think>Q1: Ｂ", ("No", "")),
        ("1. B) No", ("No", "")),
        ("1. A\n1. B", None),
        ("1. A/B", None),
        ("1. A or B", None),
        ("1. Because", None),
        ("1. A guess would not help.", None),
    ],
)
def test_answers_are_read_as_models_write_them(reply, expected):
    assert read_answers(reply, [ProbeQuestion("id", "?", ["Yes", "No"], "Yes")]) == [expected]


def asked_at(run):
    return {each.turn: {q.id: q for q in each.questions} for each in clearings(Run(run))}


def test_it_asks_only_what_could_be_known_and_gives_nothing_away(tmp_path):
    reports = {
        8: {"milestones": {"left_home": 1, "starter": 1}, "facts": {"starter": "mist"}},
        40: {"milestones": {"password_told": 1}},
        60: {"milestones": {"parcel": 1}},
    }
    asked = asked_at(errand(tmp_path / "run", {70: f"Password: {PASSWORD}"}, last=100, reports=reports))
    assert ["fact:password:1" in asked[turn] for turn in (30, 60, 90)] == [False, False, True]
    assert ["milestone:parcel" in asked[turn] for turn in (60, 90)] == [False, True]
    for ids in asked.values():
        assert {"starter", "milestone:starter", "milestone:left_home"} & set(ids) == {"starter"}


def test_yes_and_no_are_balanced_on_a_models_run(tmp_path):
    asked = asked_at(real_errand(tmp_path))
    rights = Counter(question.right for ids in asked.values() for question in ids.values())
    assert rights["Yes"] > 4
    assert abs(rights["Yes"] - rights["No"]) <= 1


def firered(out, notes):
    def party(*names):
        return [{"species": name, "level": 5, "hp": 9, "max_hp": 9} for name in names]

    reports = {
        1: {"party": [], "bag": {}},
        9: {"milestones": {"starter": 1}, "facts": {"starter": "squirtle"}, "party": party("Squirtle")},
        20: {"milestones": {"parcel": 1}, "bag": {"Oak's Parcel": 1, "Potion": 1}},
        40: {"party": party("Squirtle", "Pidgey"), "bag": {"Poké Ball": 4}},
        70: {"party": party("Wartortle", "Pidgeotto")},
    }
    game = {"name": "firered", "ladder": dict(LADDER), "logs_party": True}
    return errand(out, notes, last=100, reports=reports, game=game)


def test_a_pokemon_party_and_bag_go_stale(vharness, reader):
    reader(faithful)
    run = firered("run", {45: "Starter: Squirtle\nParty of 2: Squirtle, Pidgey\nBag: Potion"})
    [result] = vharness.json("memory", run, *PROBE)["probes"]
    found = [
        (each["question"], each["kind"], each["answer"], each["first_turn"]) for each in result["beliefs"]
    ]
    assert found == [("bag", "stale", "Potion", 45), ("party", "stale", "Pidgey", 70)]
    last = asked_at(run)[90]
    assert [last[id].right for id in ("starter", "party_size", "party")] == ["Squirtle", "2", "Pidgeotto"]
    offered = {option for id in ("party", "bag") for option in last[id].options}
    assert not {"Squirtle", "Wartortle", "Oak's Parcel"} & offered


def test_the_scribes_ledger_is_answered_rightly(vharness, reader, tmp_path):
    reader(faithful)
    written = {event["turn"]: event["text"] for event in Run(ledger()).events("notes")}
    [result] = vharness.json("memory", rewritten(ledger(), tmp_path / "run", written, {}), *PROBE)["probes"]
    assert list(+Counter(result["by_channel"]["notes"])) == ["right"]
    assert result["by_channel"]["notes"]["right"] >= 6
    assert result["by_channel"]["handoff"] == result["by_channel"]["neither"]


def test_ledgers_questions_stay_the_same_as_its_run_grows(tmp_path):
    """Changed questions would be paid for again. A run may stop on a page that it has not seen yet."""
    turns = list(Run(ledger()).events("turn"))
    facts = truth_of(Run(ledger())).facts
    changed = [fact.told for fact in facts if fact.told[-1].turn]
    stop = next(each[-1].turn - 1 for each in changed if each[0].turn <= 30 < each[-1].turn)
    short, whole = (
        list(clearings(Run(rewritten(ledger(), tmp_path / str(last), {}, {}, turns=turns[:last]))))
        for last in (stop, len(turns))
    )
    assert short[0].questions == whole[0].questions


def test_the_wording_cannot_change_under_its_version(vharness, reader):
    server = reader(faithful)
    vharness("memory", errand("run", TRUE, TRUE, last=70), firered("gba", {}), *PROBE)
    requests = digest([[seen.system, seen.messages[-1].text] for seen in server.requests])
    assert (wording.VERSION, wording.FINGERPRINT[:12], requests[:12]) == (
        "probes-v1",
        "5019c383f00b",
        "79128551e08e",
    )


def test_what_cannot_be_probed_is_refused(vharness, reader, tmp_path):
    server = reader(faithful)
    (tmp_path / "solver.yaml").write_text(json.dumps({"model": "solver"}))
    run = errand("run", TRUE)
    assert "cannot answer" in vharness("memory", run, "--probe", "solver.yaml", status=2).stderr
    assert "go with --probe" in vharness("memory", run, "--max-cost", "1", status=2).stderr
    assert "max_cost" in vharness("memory", run, *PROBE, "--max-cost", "lots", status=2).stderr
    assert "is unscored" in vharness("memory", errand("unscored", TRUE, game={}), *PROBE, status=2).stderr
    assert "one handoff" in vharness("memory", errand("short", {}, last=20), *PROBE, status=2).stderr
    assert not server.requests
