"""The pages that show several runs, in real Chromium."""

import json
import re
import shutil

from playwright.sync_api import expect

from harness.runlog.run import Run
from tests.lab.importers.real_runs import find_stalls
from tests.lab.viewer.chromium import PHONE, assert_legible, fits_a_phone
from tests.lab.viewer.runs import copy_as_another, cut_log, edit_events, edit_manifest, play_script


def test_the_table_sorts_filters_on_what_it_shows_and_keeps_its_place(tab, url, logs):
    long = "a-long-name-that-differs-only-at-its-very-end-after-many-words-"
    for number in range(1, 21):
        shutil.copytree(logs / "walk", logs / f"{long}{number}")
    cut_log(logs / f"{long}7", '{"type":"turn","turn":2,')
    (logs / "broken").mkdir()
    (logs / "broken" / "run.json").write_text("{")
    names, box = tab.locator("[data-column=Run]"), tab.get_by_label("Filter runs")

    tab.goto(url)
    for words, count in (("Turn Cap", 20), ("killed", 1), ("damaged", 1), ("not a model", 21), ("", 22)):
        box.fill(words)
        expect(names).to_have_count(count)
    expect(tab.locator("tr", has_text="killed")).to_contain_text("vharness resume")
    assert_legible(tab)
    tab.get_by_role("button", name="Turns").click()
    expect(names.first).to_have_text(f"{long}7")
    expect(names.last).to_have_text("broken")
    box.fill("long")
    tab.get_by_role("button", name=re.compile("^Run")).click()
    expect(names).to_have_text([f"{long}{number}" for number in range(1, 21)])
    assert names.last.evaluate("cell => cell.scrollWidth <= cell.clientWidth")

    names.last.click()
    expect(tab.locator("h1")).to_have_text(f"{long}20")
    tab.go_back()
    expect(box).to_have_value("long")
    expect(names.last).to_have_text(f"{long}20")
    expect(names.last).to_be_in_viewport()
    assert fits_a_phone(tab)


def test_labels_unknowns_and_a_richer_observation(tab, url, logs):
    def enrich(event):
        if event["type"] == "prompt":
            event["message"]["content"] += event["message"]["content"][-2:]
        elif event["type"] == "reply":
            event["receipt"] = {}
            event["calls"] = [{"id": "1", "name": "navigate_to", "arguments": '{"x": 3}'}]
        elif event["type"] == "result":
            event |= {"name": "navigate_to", "text": "Arrived."}
        elif event["type"] == "turn":
            event["totals"]["cost_usd"] = None

    aided = shutil.copytree(logs / "walk", logs / "aided")
    edit_events(aided, enrich)
    edit_manifest(aided, "player", kind="plug-in")
    edit_manifest(aided, "config", seed=3)
    edit_manifest(aided, "protocol", yardstick="assisted", fingerprint="other")

    for address, place in (("", "tr:has-text('aided')"), ("#run?name=aided&turn=1", ".run-head")):
        tab.goto(url + address)
        for label in ("plug-in", "reads game memory", "unknown", "unscored"):
            expect(tab.locator(place)).to_contain_text(label)
    expect(tab.locator(".story")).to_contain_text('navigate_to {"x": 3}Arrived.')
    expect(tab.locator("figure.seen img")).to_have_count(2)
    expect(tab.locator("main")).not_to_contain_text("$0")
    tab.goto(f"{url}#compare?a=aided&b=walk")
    expect(tab.locator(".page-head")).to_contain_text("they differ in protocol, seed")
    tab.get_by_role("button", name="What was sent").last.click()
    tab.reload()
    expect(tab.get_by_role("dialog")).to_contain_text("walk")


def test_all_that_the_table_shows_sorts_and_filters(tab, url, logs, monkeypatch):
    def inherit_and_fail(event):
        if event["type"] == "start":
            event["referee"] = {"inherited": ["first_question", "last_question"]}
        elif event["type"] == "stop":
            event["reason"] = "no_balance"

    ledger = play_script(logs / "one", [["start"]], rom="ledger", rules="")
    tab.goto(f"{url}#run?name=one")
    expect(tab.locator(".run-head")).to_contain_text(re.compile(r"Recall0% (\d+) of \1 questions never"))

    for name, seed, budget in (("two", 2, 100), ("many", 21, 1000)):
        edit_manifest(copy_as_another(ledger, logs / name), "config", seed=seed)
        manifest, suite = logs / name / "run.json", {"sweep": {"a_long_name_" * 4 + "budget": budget}}
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"suite": suite}))
    edit_events(logs / "many", inherit_and_fail)
    shares = {"two": {"recall": 0.9, "questions": 9, "unreached": 0}}
    shares["many"] = shares["two"] | {"recall": 0.1}
    monkeypatch.setattr("harness.lab.viewer.views.recall_of", lambda run, score: shares.get(run.name))
    names = tab.locator("[data-column=Run]")
    tab.goto(f"{url}#runs?sort=recall&descending=1")
    expect(names).to_have_text(["two", "many", "one", "walk"])
    tab.get_by_role("button", name="Milestones").dblclick()
    expect(tab.locator("[data-column=Milestones]").first).to_have_text(re.compile(r"^2 of \d+2 inherited"))
    expect(tab.locator("[data-column=Protocol]", has_text="budget=1000")).to_have_count(1)
    assert tab.evaluate("document.querySelector('table').offsetWidth <= innerWidth - 40")
    matches = {"seed 2": "two", "fault": "many", "budget=100": "two", "ledger 21": "many", "90%": "two"}
    for words, found in matches.items():
        tab.get_by_label("Filter runs").fill(words)
        expect(names).to_have_text([found])


def test_compared_notebooks_leave_moved_lines_unmarked_and_like_lines_facing(tab, url, logs):
    facts = [f"Fact {number}." for number in range(30)]
    sides = {"a": ["The door is north.", *facts], "b": [*facts[::-1], "The door is south.", "Buy milk."]}
    for name, lines in sides.items():
        play_script(logs / name, [{"notes": "\n".join(lines)}])
    tab.goto(f"{url}#compare?a=a&b=b")
    old, new = tab.locator(".notes-diff del"), tab.locator(".notes-diff ins")
    expect(new).to_have_text(["south", "Buy milk."])
    expect(old).to_have_text(["north"])
    assert old.bounding_box()["y"] == new.first.bounding_box()["y"]


def test_compared_memory_systems_quote_their_lines_and_lead_to_their_turns(tab, url, logs):
    versions = ["MAP:\nThe door is north (verified).", "PLAN:\nThe door is north (verified).", "PLAN:\nRest."]
    play_script(logs / "tidy", [{"buttons": ["a"], "notes": notes} for notes in versions])
    tab.goto(f"{url}#compare?a=walk&b=tidy")
    expect(tab.locator(".ratios tr", has_text="1,000 turns")).to_contain_text("5001,0002.00×")
    lines = tab.locator(".systems .finding")
    expect(lines.filter(has_text="(verified)").first).to_contain_text("verifiedstood for 2 turns")
    lines.filter(has_text="MAP").first.get_by_role("link", name="went at turn 2").click()
    expect(tab.locator(".turn h2").last).to_have_text("Turn 2")
    assert_legible(tab)
    assert fits_a_phone(tab)


def test_compared_runs_stay_at_one_turn_and_unchanged_text_folds(tab, url, logs, eventful):
    shutil.copytree(eventful, logs / "eventful")
    words = tab.locator(".words")
    tab.goto(f"{url}#compare?a=eventful&a_turn=1&b=eventful&b_turn=2")
    expect(tab.locator(".notes-diff del")).to_have_text("Fact 50.")
    expect(tab.locator(".notes-diff del")).to_be_in_viewport()
    expect(tab.locator(".notes-diff summary").first).to_have_text("49 unchanged lines")

    tab.goto(f"{url}#compare?a=eventful&b=walk")
    expect(words).to_have_text(["Step 6.", "Step 8."])
    tab.get_by_label("Same turn in both").check()
    expect(words).to_have_text(["Step 6.", "Step 6."])
    tab.reload()
    expect(words).to_have_text(["Step 6.", "Step 6."])
    for key, turns in (("ArrowRight", (6, 7)), ("ArrowLeft", (6, 6)), ("ArrowLeft", (5, 5)), ("r", (1, 1))):
        tab.keyboard.press(key)
        expect(words).to_have_text([f"Step {turn}." for turn in turns])
    assert_legible(tab)
    assert fits_a_phone(tab)


def test_the_world_leads_to_the_right_turn_of_the_right_run(tab, url, logs, stuck):
    [stall] = find_stalls(Run(stuck))
    for seed in (10, 2, 1):
        edit_manifest(other := copy_as_another(stuck, logs / f"seed-{seed}"), "config", seed=seed)
        edit_manifest(other, "rom", sha256=str(seed))
    for name in ("run-10", "run-2"):
        copy_as_another(stuck, logs / name)

    tab.clock.install()
    tab.goto(f"{url}#world?rom={Run(stuck).manifest['rom']['sha256']}")
    expect(tab.locator("option")).to_have_text([re.compile(f"seed {seed} ") for seed in (0, 1, 2, 10)])
    expect(tab.locator(".walker-row a")).to_have_text(["run-2", "run-10"])
    expect(tab.locator(".map figcaption")).to_have_text([stall.place])
    assert (
        tab.request.get(url + tab.locator(".map image").get_attribute("href")).body().startswith(b"\x89PNG")
    )
    first, second = (trail.get_attribute("d") for trail in tab.locator(".trail").all())
    assert first != second
    assert_legible(tab)

    tab.locator(".map a:has(.stall)").click()
    with tab.expect_response(re.compile("api/world")):  # the choice outlasts a poll
        tab.clock.fast_forward(2000)
    tab.get_by_role("dialog").get_by_role("link", name="run-10 Stall").click()
    expect(tab.locator("h1")).to_have_text("run-10")
    expect(tab.locator(".turn h2")).to_have_text(f"Turn {stall.first_turn}")
    tab.keyboard.press("End")
    tab.get_by_role("button", name="1 stall").click()
    expect(tab.locator(".turn h2")).to_have_text(f"Turn {stall.first_turn}")

    tab.go_back()
    tab.get_by_title("Show only run-2").click()
    tab.reload()
    expect(tab.locator(".trail")).to_have_text([re.compile("^run-2")])
    assert fits_a_phone(tab)


def test_the_worlds_legend_address_and_map_agree(tab, url, logs, stuck):
    def assert_shown(*names):
        expect(tab.locator(".trail")).to_have_text([re.compile(f"^{name} ") for name in names])
        ticked = [box.get_attribute("aria-label") for box in tab.locator(".walker-row :checked").all()]
        assert ticked == [f"Show {name}" for name in names]

    for name in ("copy", "original"):
        shutil.copytree(stuck, logs / name)
    copy_as_another(stuck, logs / "other")
    tab.goto(f"{url}#run?name=original")
    tab.get_by_role("link", name="See its trail").click()
    assert_shown("original")
    tab.get_by_label("Show other").check()
    assert_shown("original", "other")
    tab.reload()
    assert_shown("original", "other")
    tab.get_by_title("Show only copy").click()
    assert_shown("copy")

    tab.set_viewport_size(PHONE | {"height": 200})
    place = tab.evaluate("scrollTo(0, 9999), scrollY")
    tab.get_by_role("link", name="other", exact=True).evaluate("link => link.click()")
    expect(tab.locator("h1")).to_have_text("other")
    tab.evaluate("scrollTo(0, 0)")
    tab.go_back()
    expect(tab.locator("html")).to_have_js_property("scrollTop", place)
    assert place > 100

    tab.goto(f"{url}#world?rom=absent")
    expect(tab.locator("main")).to_contain_text("No scored run here has played the ROM")
    expect(tab).to_have_url(re.compile("rom=absent"))
