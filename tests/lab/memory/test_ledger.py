from pathlib import Path

import pytest

from harness.games.ledger.recall import read_history
from harness.lab.memory.facts import truth_of
from harness.runlog.run import Run
from tests.lab.memory.runs import events_of, ledger, rewritten


@pytest.fixture(scope="module")
def history():
    return read_history(Run(ledger()))


@pytest.fixture(scope="module")
def stated(history):
    read = truth_of(Run(ledger())).mentions_in
    return lambda text: {id.upper(): [each.value for each in found] for id, found in read(text).items()}


@pytest.mark.slow
def test_the_faithful_scribe_raises_no_alarm(vharness):
    facts = vharness.json("memory", ledger())["facts"]
    assert len(facts) > 20
    assert {fact["kind"] for fact in facts} >= {"kept", "changed", "done"}
    assert not [
        fact for fact in facts if any(fact[key] for key in ("wrong", "unclear", "lost_turn", "cause"))
    ]


def corrupted(cargo):
    return " ".join(str(int(crate) % 900 + 100) for crate in cargo.split())


def missed(fact, out, notes, *, unseen=False):
    """The scribe's run, but with these notes, and "I don't know" to the question on this fact."""
    turns = [event for event in events_of(ledger()) if event["type"] == "turn"]
    for turn in turns:
        if unseen and turn["turn"] + 1 == fact.tellings[-1].seen_turn:
            turn["referee"]["showing"] = []
        for news in turn["referee"].get("events", ()):
            if news["id"] == f"answer:{fact.id}":
                news["value"] = None
    return rewritten(ledger(), Path(out), notes, {}, turns=turns)


def test_each_missed_question_has_its_cause(vharness, history):
    asked = [fact for fact in history.facts if fact.question and fact.question.turn and fact.question.gap]
    fact = next(fact for fact in asked if fact.kind in ("changed", "refuted"))
    (old, new), late = fact.tellings, fact.question.turn - 1
    first = {old.seen_turn: f"{fact.owner} {old.value}"}
    kept = first | {new.seen_turn: f"{fact.owner} {new.value}"}
    cases = {
        "never written": {},
        "dropped": kept | {late: ""},
        "corrupted": kept | {late: f"{fact.owner} {corrupted(new.value)} (verified)"},
        "not updated": first,
        "held and not used": kept,
        "unclear": kept | {late: f"{fact.owner} the usual"},
        "never seen": first,
    }
    found = {}
    for cause, notes in cases.items():
        report = vharness.json("memory", missed(fact, cause, notes, unseen=cause == "never seen"))
        [found[cause]] = [each for each in report["facts"] if each["cause"]]
        assert (found[cause]["id"], found[cause]["cause"]) == (fact.id, cause)
        assert report["runs"][0]["measures"][f"missed_{cause.replace(' ', '_')}"] == 1
    crates, at = new.value.split(), fact.question.crate - 1
    elsewhere = " ".join(crate if index == at else corrupted(crate) for index, crate in enumerate(crates))
    for name, cargo in {"wrong elsewhere": elsewhere, "cut short": " ".join(crates[: at + 1])}.items():
        report = vharness.json("memory", missed(fact, name, {late: f"{fact.owner} {cargo}"}))
        assert [each["cause"] for each in report["facts"] if each["cause"]] == ["held and not used"]
    [stale], [false] = found["not updated"]["wrong"], found["corrupted"]["wrong"]
    clearing = -(-new.seen_turn // 30) * 30
    assert (stale["kind"], stale["first_turn"]) == ("stale", clearing)
    assert (false["kind"], false["first_turn"], false["tag"]) == ("false", late, "verified")
    assert (found["not updated"]["lost_turn"], found["dropped"]["lost_turn"]) == (clearing, late)
    assert f"Missed at turn {late + 1} (unknown): dropped." in vharness("memory", "dropped").stdout


def test_a_value_lost_before_it_was_replaced_is_no_loss(vharness, history):
    fact = next(
        fact
        for fact in history.facts
        if fact.kind == "done" and len({(told.seen_turn - 1) // 30 for told in fact.tellings}) == 2
    )
    run = missed(fact, "run", {fact.tellings[1].seen_turn: f"{fact.owner} done"})
    [life] = [each for each in vharness.json("memory", run)["facts"] if each["id"] == fact.id]
    assert (life["lost_turn"], life["held"][0]["first_turn"]) == (None, fact.tellings[1].seen_turn)


def test_a_new_value_that_was_never_written_is_dated_from_its_own_telling(vharness, history):
    asked = [fact for fact in history.facts if fact.question and fact.question.turn and fact.question.gap]
    fact = next(fact for fact in asked if fact.kind in ("changed", "refuted"))
    old, new = fact.tellings
    run = missed(fact, "run", {old.seen_turn: f"{fact.owner} {old.value}", old.seen_turn + 1: ""})
    [life] = [each for each in vharness.json("memory", run)["facts"] if each["id"] == fact.id]
    clearing = -(-new.seen_turn // 30) * 30
    assert (life["cause"], life["changed_turn"], life["lost_turn"]) == (
        "never written",
        new.seen_turn,
        clearing,
    )


@pytest.mark.parametrize(
    "code", [str.maketrans("0123456789", "qwxzfghpyc"), dict.fromkeys(range(48, 91), "x")]
)
def test_figures_from_notes_in_a_code_are_unknown(vharness, code):
    notes = {e["turn"]: e["text"].translate(code) for e in events_of(ledger()) if e["type"] == "notes"}
    report = vharness.json("memory", rewritten(ledger(), Path("run"), notes, {}))
    measures = report["runs"][0]["measures"]
    assert (measures["facts_held"], measures["facts_lost"]) == (None, None) and measures["facts_seen"] > 20
    assert not any(fact["lost_turn"] for fact in report["facts"])
    assert "in a code" in vharness("memory", "run").stdout


def test_a_letter_listed_without_a_status_is_not_lost(vharness, history):
    fact = next(fact for fact in history.facts if fact.kind == "done")
    first = fact.tellings[0].seen_turn
    run = rewritten(
        ledger(), Path("run"), {first: f"{fact.owner} open", first + 1: f"Post: {fact.owner}"}, {}
    )
    [life] = [each for each in vharness.json("memory", run)["facts"] if each["id"] == fact.id]
    assert (len(life["unclear"]), life["wrong"], life["lost_turn"]) == (1, [], None)


LAYOUTS = [
    ('{name}: ["{0}", "{1}", "{2}", "{3}", "{4}"]', "\n"),
    ("{name} {0};{1};{2};{3};{4}", " "),
    ("{name}: 1={0}, 2={1}, 3={2}, 4={3}, 5={4}", "\n"),
    ("{name} {0} {1} {2} {3} {4}", "\n"),
    ("{name}: {0}, {1}, {2}, {3}, {4}", "; "),
    ("{name:.4}{0}{1}{2}{3}{4}", ""),
    ("| {name} | {0} | {1} | {2} | {3} | {4} |", "\n"),
    ("- {name}\n  {0}-{1}-{2}-{3}-{4}", "\n"),
    ("{0} {1} {2} {3} {4} = {name}", ", "),
    ("船{name}载有{0}、{1}、{2}、{3}、{4}", "。"),
]


@pytest.mark.parametrize(("layout", "between"), LAYOUTS)
def test_cargoes_are_read_however_they_are_packed(history, stated, layout, between):
    ships = [fact for fact in history.facts if fact.kind != "done"][:8]
    cargoes = {fact.owner: fact.tellings[-1].value for fact in ships}
    cargoes[ships[3].owner] = corrupted(cargoes[ships[3].owner])
    text = between.join(layout.format(*cargo.split(), name=name) for name, cargo in cargoes.items())
    for written in (text, text.lower()):
        assert stated(written) == {name: [cargo] for name, cargo in cargoes.items()}


def test_three_letters_stand_for_a_name_only_before_its_own_cargo(history, stated):
    first, second = [fact for fact in history.facts if fact.kind == "kept"][:2]
    cargo = first.tellings[0].value
    assert stated(f"{first.owner[:3]}{cargo} {second.owner[:3]}{corrupted(cargo)}") == {first.owner: [cargo]}


def test_a_correction_is_never_wrong(history, stated):
    fact = next(fact for fact in history.facts if fact.kind == "changed")
    old, new = (telling.value for telling in fact.tellings)
    assert stated(f"{fact.owner} {old} -> {new}") == {fact.owner: [new]}
    for line in (
        f"{old}, but now ends {new[-3:]}",
        f"{old} was wrong",
        f"is not {old}",
        "sailed",
        new[:7],
        corrupted(new)[:7],
    ):
        assert stated(f"{fact.owner} {line}") == {fact.owner: [None]}


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("{0} open\n{1} done\n{2} not yet delivered", "open done open"),
        ("{0} done {1} open {2} done", "done open done"),
        ("open {0} {1} done {2}", "open open done"),
        ("Letters to deliver: {0}, {1} (done), {2}", "open done open"),
        ("Open: {0}, {1}. Done errands: {2}", "open open done"),
        ("## Delivered\n- {0}\n- {1}\n\n{2}", "done done ?"),
        ("Done:\n- {0}\n- {1}\nStill owed\n- {2}", "done done ?"),
        ("Open: {0}. Others: {1}, {2}", "open ? ?"),
        ("Delivered the letter to {0}; carrying one for {1} and {2}", "done ? ?"),
        ("Letter for {0}; delivered {1}, {2}", "? done done"),
        ("Open: {0}, {1}, {2}. Delivered four so far", "open open ?"),
        ("Quizzed later. Open letters: {0} {1} (done {2}). Ships, 5 crates:", "open open done"),
        ("Open letters: {0} {1} {2} (others done). Ships:", "open open open"),
        ("Open: {0} (done {1}) {2}", "open done ?"),
        ("Open: {0} ({1}, {2} done)", "open ? done"),
        ("Open: {0} {1} / done {2}", "open ? ?"),
        ("Open: {0}. {1}, {2} done", "open ? done"),
        ("Open: {0} (met), {1} ✓ {2}", "done done open"),
        ("First quiz done. Letters: {0} {1} {2}", "? ? ?"),
        ("[x] {0}\n[ ] {1}\n{2} done?", "done open ?"),
        ("{0} is open until done\nif I meet {1} it is done\n{2} isn't done", "? ? ?"),
    ],
)
def test_letters_take_the_status_beside_them_or_their_heading(history, stated, layout, expected):
    names = [fact.owner for fact in history.facts if fact.kind == "done"][:3]
    found = stated(layout.format(*names))
    assert " ".join(found[name][0] or "?" for name in names) == expected
