"""The page, in real Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from harness.analysis.stalls.detector import find_stalls
from harness.runlog.run import Run
from tests.viewer.runs import HOSTILE, edit_events, edit_manifest, play_script, script_session, walk

expect.set_options(timeout=30_000)


@pytest.fixture
def page(browser, url):
    """Fails the test if a script throws, the page's policy is broken, or another host is asked."""
    page, faults = browser.new_page(viewport={"width": 1366, "height": 768}, base_url=url), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    return page.evaluate("document.documentElement.scrollWidth") <= 360


def test_follows_a_live_run_scrubs_back_and_opens_a_diff(page, logs):
    words = page.locator(".words")

    def look(event):
        match event["type"], event["turn"]:
            case "turn", 1:
                card = page.locator(".card", has_text="playing")
                expect(card.locator("img")).to_have_attribute("src", re.compile(event["frame"]))
                card.click()
                expect(words).to_have_text("Step 1.")
            case "turn", 5:
                expect(words).to_have_text("Step 5.")
                expect(page.locator(".screen img")).to_have_attribute("src", re.compile(event["frame"]))
                slider = page.get_by_role("slider")
                slider.click(position={"x": slider.bounding_box()["width"] * 0.8, "y": 20})
                expect(words).to_have_text("Step 4.")

    page.goto("/")
    with script_session(logs / "live", walk(7)) as session:
        stop = session.play(look)
    assert stop.reason == "max_turns", stop

    expect(page.locator(".run-head")).to_contain_text("turn cap")
    expect(page).to_have_url(re.compile("name=live&turn=4$"))
    expect(page.locator(".reasoning")).to_contain_text("Thought 4.")
    expect(page.locator(".notebook ins")).to_have_text("4")
    expect(page.locator(".notebook del")).to_have_count(0)
    page.get_by_role("button", name="Diff").click()
    expect(page.locator(".notebook del")).to_have_text("2")

    for key, turn in (("End", 7), ("Shift+H", 6), ("Shift+R", 4), ("ArrowLeft", 3)):
        page.keyboard.press(key)
        expect(words).to_have_text(f"Step {turn}.")
    page.get_by_role("button", name="What was sent").click()
    page.get_by_role("dialog").get_by_role("button", name="Handoff").click()
    expect(page.locator(".request > .message").last).to_contain_text("Write your handoff now.")
    page.keyboard.press("Escape")
    assert fits_a_phone(page)

    page.goto("/#compare?a=live&a_turn=2&b=walk")
    expect(page.locator(".notes-diff del")).to_have_text("2")
    expect(page.locator(".notes-diff ins")).to_have_text("8")
    assert fits_a_phone(page)
    page.get_by_label("Same turn in both").check()
    expect(words).to_have_text(["Step 2.", "Step 2."])
    expect(page.locator(".notes-diff header")).to_contain_text("the same")


def test_hostile_text_stays_text(page, logs):
    line = {"text": HOSTILE, "reasoning": HOSTILE, "notes": HOSTILE + "x" * 300, "handoff": HOSTILE}
    line["calls"] = [{"name": HOSTILE, "arguments": HOSTILE}]
    name = "<b id=planted>#?&%"
    edit_manifest(play_script(logs / name, [line] * 4), "player", name=HOSTILE)
    page.goto("/")
    page.locator(".card", has_text=name).click()
    for place in (".words", ".reasoning", ".notebook", ".handoff", ".call", ".player"):
        expect(page.locator(f".run-page {place}")).to_contain_text(HOSTILE)
    assert fits_a_phone(page)
    page.get_by_role("button", name="What was sent").click()
    expect(page.locator(".request > .message").last).to_contain_text(HOSTILE)
    expect(page.locator("#planted, [onerror], main script")).to_have_count(0)


def test_labels_unknowns_and_a_richer_observation(page, logs):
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
    edit_manifest(aided, "protocol", yardstick="assisted", fingerprint="other")
    (logs / "broken").mkdir()
    (logs / "broken" / "run.json").write_text("{")

    page.goto("/")
    expect(page.locator(".card", has_text="broken")).to_contain_text("damaged")
    expect(page.locator(".card", has_text="$0.00")).to_contain_text("scripted, not a model")
    assert fits_a_phone(page)
    for address, place in (("/", ".card:has-text('aided')"), ("/#run?name=aided&turn=1", ".run-head")):
        page.goto(address)
        for label in ("plug-in", "reads game memory", "Costunknown", "Milestonesunscored"):
            expect(page.locator(place)).to_contain_text(label)
    expect(page.locator(".story")).to_contain_text('navigate_to {"x": 3}Arrived.')
    expect(page.locator(".seen img")).to_have_count(2)
    expect(page.locator("main")).not_to_contain_text("$0")
    page.goto("/#compare?a=aided&b=walk")
    expect(page.locator(".page-head")).to_contain_text("they differ in protocol")


def test_the_world_shows_trails_and_stalls_that_link_to_their_turn(page, logs):
    lines = [["start"], ["b"] * 12, *[["left"] * 4] * 20]
    stuck = play_script(logs / "stuck", lines, rom="errand", rules="")
    [stall] = find_stalls(Run(stuck))
    page.goto("/#world")
    expect(page.locator(".walker-row")).to_have_text([re.compile("stuck.*scripted, not a model")])
    expect(page.locator(".map figcaption")).to_have_text([stall.place])
    assert page.request.get(page.locator(".map image").get_attribute("href")).body().startswith(b"\x89PNG")
    shutil.copytree(stuck, logs / "second")
    expect(page.locator(".trail")).to_have_count(2)
    page.get_by_label("Show second").uncheck()
    expect(page.locator(".trail")).to_have_count(1)
    assert fits_a_phone(page)
    page.locator("circle.stall").dispatch_event("click")
    expect(page.locator(".turn h2")).to_have_text(f"Turn {stall.first_turn}")
    expect(page.locator(".stall-list")).to_contain_text(stall.title)
