from pathlib import Path

import pytest

from harness.lab.memory.facts import truth_of
from harness.runlog.run import Run
from tests.lab.memory.runs import events_of, ledger, rewritten

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def truth():
    return truth_of(Run(ledger()))


@pytest.fixture(scope="module")
def stated(truth):
    read = truth.mentions_in
    return lambda text: {id.upper(): [each.value for each in found] for id, found in read(text).items()}


def test_the_faithful_scribe_raises_no_alarm(vharness):
    facts = vharness.json("memory", ledger())["facts"]
    assert len(facts) > 20
    assert {fact["kind"] for fact in facts} >= {"kept", "changed", "done"}
    assert not [
        fact for fact in facts if any(fact[key] for key in ("wrong", "unclear", "lost_turn", "cause"))
    ]


def corrupted(cargo):
    return " ".join(str(int(crate) % 900 + 100) for crate in cargo.split())


def asked_after_a_handoff(fact):
    return fact.outcome and (fact.needed_until - 1) // 30 > (fact.told[-1].turn - 1) // 30


def missed(fact, out, notes, *, unseen=False):
    """The scribe's run, but with these notes, and "I don't know" to the question on this fact."""
    turns = [event for event in events_of(ledger()) if event["type"] == "turn"]
    for turn in turns:
        if unseen and turn["turn"] + 1 == fact.told[-1].turn:
            turn["referee"]["showing"] = []
        for news in turn["referee"].get("events", ()):
            if news["id"] == f"answer:{fact.id}":
                news["value"] = None
    return rewritten(ledger(), Path(out), notes, {}, turns=turns)


def test_each_missed_question_has_its_cause(vharness, truth):
    asked = [fact for fact in truth.facts if asked_after_a_handoff(fact)]
    fact = next(fact for fact in asked if fact.kind in ("changed", "refuted"))
    (old, new), late = fact.told, fact.needed_until - 1
    first = {old.turn: f"{fact.title} {old.value}"}
    kept = first | {new.turn: f"{fact.title} {new.value}"}
    cases = {
        "never written": {},
        "dropped": kept | {late: ""},
        "corrupted": kept | {late: f"{fact.title} {corrupted(new.value)} (verified)"},
        "not updated": first,
        "held and not used": kept,
        "unclear": kept | {late: f"{fact.title} the usual"},
        "never seen": first,
    }
    found = {}
    for cause, notes in cases.items():
        report = vharness.json("memory", missed(fact, cause, notes, unseen=cause == "never seen"))
        [found[cause]] = [each for each in report["facts"] if each["cause"]]
        assert (found[cause]["id"], found[cause]["cause"]) == (fact.id, cause)
        assert report["runs"][0]["measures"][f"missed_{cause.replace(' ', '_')}"] == 1
    crates, at = new.value.split(), fact.asked_word - 1
    elsewhere = " ".join(crate if index == at else corrupted(crate) for index, crate in enumerate(crates))
    for name, cargo in {"wrong elsewhere": elsewhere, "cut short": " ".join(crates[: at + 1])}.items():
        report = vharness.json("memory", missed(fact, name, {late: f"{fact.title} {cargo}"}))
        assert [each["cause"] for each in report["facts"] if each["cause"]] == ["held and not used"]
    [stale], [false] = found["not updated"]["wrong"], found["corrupted"]["wrong"]
    clearing = -(-new.turn // 30) * 30
    assert (stale["kind"], stale["first_turn"]) == ("stale", clearing)
    assert (false["kind"], false["first_turn"], false["tag"]) == ("false", late, "verified")
    assert (found["not updated"]["lost_turn"], found["dropped"]["lost_turn"]) == (clearing, late)
    assert f"Missed at turn {late + 1} (unknown): dropped." in vharness("memory", "dropped").stdout


def test_a_value_lost_before_it_was_replaced_is_no_loss(vharness, truth):
    fact = next(
        fact
        for fact in truth.facts
        if fact.kind == "done" and len({(told.turn - 1) // 30 for told in fact.told}) == 2
    )
    run = missed(fact, "run", {fact.told[1].turn: f"{fact.title} done"})
    [life] = [each for each in vharness.json("memory", run)["facts"] if each["id"] == fact.id]
    assert (life["lost_turn"], life["held"][0]["first_turn"]) == (None, fact.told[1].turn)


def test_a_new_value_that_was_never_written_is_dated_from_its_own_telling(vharness, truth):
    asked = [fact for fact in truth.facts if asked_after_a_handoff(fact)]
    fact = next(fact for fact in asked if fact.kind in ("changed", "refuted"))
    old, new = fact.told
    run = missed(fact, "run", {old.turn: f"{fact.title} {old.value}", old.turn + 1: ""})
    [life] = [each for each in vharness.json("memory", run)["facts"] if each["id"] == fact.id]
    clearing = -(-new.turn // 30) * 30
    assert (life["cause"], life["changed_turn"], life["lost_turn"]) == (
        "never written",
        new.turn,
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


def test_a_letter_listed_without_a_status_is_not_lost(vharness, truth):
    fact = next(fact for fact in truth.facts if fact.kind == "done")
    first = fact.told[0].turn
    run = rewritten(
        ledger(), Path("run"), {first: f"{fact.title} open", first + 1: f"Post: {fact.title}"}, {}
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
def test_cargoes_are_read_however_they_are_packed(truth, stated, layout, between):
    ships = [fact for fact in truth.facts if fact.kind != "done"][:8]
    cargoes = {fact.title: fact.told[-1].value for fact in ships}
    cargoes[ships[3].title] = corrupted(cargoes[ships[3].title])
    text = between.join(layout.format(*cargo.split(), name=name) for name, cargo in cargoes.items())
    for written in (text, text.lower()):
        assert stated(written) == {name: [cargo] for name, cargo in cargoes.items()}


def test_three_letters_stand_for_a_name_only_before_its_own_cargo(truth, stated):
    first, second = [fact for fact in truth.facts if fact.kind == "kept"][:2]
    cargo = first.told[0].value
    assert stated(f"{first.title[:3]}{cargo} {second.title[:3]}{corrupted(cargo)}") == {first.title: [cargo]}


def test_a_list_of_names_says_nothing_of_their_cargoes(truth, stated):
    first, second, third = [fact.title for fact in truth.facts if fact.kind == "kept"][:3]
    assert stated(f"Now rare: {first}, {second} {third}") == {}
    assert stated(f"{first} 🍎🍌 {second} qwx") == {first: [None], second: [None]}


def test_a_correction_is_never_wrong(truth, stated):
    fact = next(fact for fact in truth.facts if fact.kind == "changed")
    old, new = (telling.value for telling in fact.told)
    assert stated(f"{fact.title} {old} -> {new}") == {fact.title: [new]}
    for line in (
        f"{old}, but now ends {new[-3:]}",
        f"{old} was wrong",
        f"is not {old}",
        "sailed",
        new[:7],
        corrupted(new)[:7],
    ):
        assert stated(f"{fact.title} {line}") == {fact.title: [None]}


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
        ("Open until we meet: {0}, {1}. Done: {2}", "open open done"),
        ("[x] {0}\n[ ] {1}\n{2} done?", "done open ?"),
        ("{0} is open until done\nif I meet {1} it is done\n{2} isn't done", "? ? ?"),
    ],
)
def test_letters_take_the_status_beside_them_or_their_heading(truth, stated, layout, expected):
    names = [fact.title for fact in truth.facts if fact.kind == "done"][:3]
    found = stated(layout.format(*names))
    assert " ".join(found[name][0] or "?" for name in names) == expected
