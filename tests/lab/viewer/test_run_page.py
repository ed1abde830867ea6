"""The page of one run, in real Chromium. What the viewer's does, the exported one must do too."""

import json
import os
import re
import shutil
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlencode

import pytest
from click.testing import CliRunner
from PIL import Image
from playwright.sync_api import expect

from harness.cli import main
from harness.lab.export.page import write_page
from harness.lab.memory.facts import Life
from harness.lab.memory.probes import probe_results
from harness.lab.viewer import server as serving
from harness.runlog.frames import frame_hash
from harness.runlog.run import Run
from tests.lab.viewer.chromium import PHONE, assert_legible, fits_a_phone
from tests.lab.viewer.runs import HOSTILE, LONG, cut_log, edit_events, edit_manifest, play_script
from tests.servers import Say, Server


@pytest.fixture(params=["served", "exported"])
def show(request, tab, tmp_path, monkeypatch):
    """Opens a run at an address such as turn=2, and gives the page."""
    monkeypatch.setattr(serving, "LINGER_SECONDS", 0)
    with ExitStack() as stack:

        def open_at(folder, view):
            if request.param == "served":
                url = stack.enter_context(serving.in_background([folder]))
                tab.goto(f"{url}#run?{urlencode({'name': folder.name})}&{view}")
            else:
                turns = len(list(Run(folder).events("turn")))
                write_page(Run(folder), range(1, turns + 1), tmp_path / "run.html")
                tab.goto(f"{(tmp_path / 'run.html').as_uri()}#{view}")
            return tab

        yield open_at


def at_turn(page, turn):
    expect(page.locator(".turn h2")).to_have_text(f"Turn {turn}")


def test_a_removal_always_shows_and_the_address_holds_the_view(show, eventful):
    page = show(eventful, "turn=2")
    dropped = page.locator(".notebook del")
    expect(dropped).to_have_text(["Fact 50."])
    expect(dropped).to_be_in_viewport()
    page.get_by_role("button", name="Diff").click()
    page.reload()
    expect(page.get_by_role("button", name="Diff")).to_have_attribute("aria-pressed", "true")
    expect(dropped).to_be_in_viewport()
    expect(page.locator(".notebook summary")).to_have_text(["49 unchanged lines", "8 unchanged lines"])

    page.get_by_role("button", name="Diff").click()
    assert fits_a_phone(page)
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(dropped).to_have_text(["Go west."])
    expect(dropped).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".notebook .removed")).to_contain_text("wiped the notebook")
    expect(dropped).to_have_text(["Buy milk!", "The Key is under the mat."])


def test_every_version_of_a_turn_can_be_opened(show, eventful):
    page = show(eventful, "turn=3")
    caption = page.locator(".notebook header .muted")
    expect(caption).to_contain_text("v4")
    expect(page.locator(".story del")).to_have_text(["Fact 7."])
    page.get_by_role("button", name="Open v3").click()
    expect(caption).to_contain_text("v3")
    page.reload()
    expect(page.locator(".notebook del")).to_have_text(["Fact 7."])
    for button, version, turn in (("Previous", 2, 2), ("Next", 3, 3), ("Next", 4, 3), ("Next", 5, 4)):
        page.get_by_role("button", name=f"{button} version").click()
        expect(caption).to_contain_text(f"v{version} ")
        at_turn(page, turn)


def test_the_reason_comes_first_and_jumps_wrap_on_a_phone_too(show, eventful):
    page = show(eventful, "turn=6")
    expect(page.locator(".run-head")).to_contain_text("Reached the cap of 6 turns.")
    for words in ("Stopped", "The notebook is unchanged."):
        expect(page.locator(".story").get_by_text(words)).to_be_in_viewport()
    expect(page.locator(".reasoning .prose")).to_be_hidden()
    expect(page.locator(".call")).to_be_hidden()
    page.locator(".reasoning summary").click()
    page.reload()
    expect(page.locator(".reasoning .prose")).to_be_visible()
    assert_legible(page)

    for key, turn in (("r", 1), ("Shift+R", 5), ("h", 3), ("End", 6)):
        page.keyboard.press(key)
        at_turn(page, turn)
    page.set_viewport_size(PHONE)
    for button, turn in (("6 rewrites", 1), ("Previous rewrite", 5), ("Previous rewrite", 4)):
        page.get_by_role("button", name=button).click()
        at_turn(page, turn)
    timeline = page.locator(".timeline").bounding_box()
    assert timeline["y"] + timeline["height"] <= page.locator(".turn").bounding_box()["y"]


def test_a_search_finds_either_memory_and_leads_to_the_turn(show, eventful):
    page = show(eventful, "turn=1")
    page.get_by_label("Search notes and handoffs").fill("the  key")
    found = page.locator(".search .finding")
    expect(found).to_have_text(
        [re.compile("under the mat.notebook.*turn 3.*turn 5"), re.compile("shed.handoff")]
    )
    page.reload()
    found.get_by_role("link", name="gone at turn 5").click()
    at_turn(page, 5)
    expect(page.locator(".handoff")).to_contain_text("The KEY opens the shed.")
    page.get_by_label("Search notes and handoffs").fill("Fact 5")
    expect(found.filter(has_text="Fact 50.")).to_contain_text("gone at turn 2")


@pytest.fixture(scope="module")
def wordy(tmp_path_factory):
    """Each memory loses its 50th line, while another line about a mat comes in."""
    notes, handoff = (LONG.replace("Fact 50.", line) for line in ("The key is under the mat.", "A red mat."))
    later = LONG.replace("Fact", "Item") + "\n" + "Far. " * 300 + "Wipe your feet on a mat, says MOM."
    lines = [{"buttons": ["a"], "notes": notes, "handoff": handoff}, {"buttons": ["a"], "notes": later}]
    lines[1]["handoff"] = "Nothing."
    folder = tmp_path_factory.mktemp("wordy") / "wordy"
    return play_script(folder, [*lines, {"buttons": ["a"]}], rules="fixed_wait: 1\nhandoff_every: 1")


def test_a_followed_line_is_marked_and_in_view_in_either_memory_at_any_width(show, wordy):
    page = show(wordy, "turn=3&search=mat")
    for size in (page.viewport_size, PHONE):
        page.set_viewport_size(size)
        for words, link, place in (
            ("under the mat", "written at turn 1", ".notebook .scroll"),
            ("under the mat", "gone at turn 2", ".notebook .removed"),
            ("red mat", "written at turn 1", ".handoff .scroll"),
            ("red mat", "gone at turn 2", ".handoff .removed"),
        ):
            page.locator(".search .finding", has_text=words).get_by_role("link", name=link).click()
            expect(page.locator(".pointed")).to_have_count(1)
            expect(page.locator(f"{place} .pointed")).to_contain_text(words)
            expect(page.locator(".pointed")).to_be_in_viewport(ratio=0.9)
    page.reload()
    expect(page.locator(".handoff .pointed")).to_be_in_viewport()
    page.locator(".search .finding", has_text="MOM").get_by_role("link").click()
    expect(page.locator(".notebook .pointed")).to_contain_text("MOM")
    bottom = "line => line.getBoundingClientRect().bottom <= innerHeight"  # the paragraph ends with the words
    assert page.locator(".pointed").evaluate(bottom)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".pointed")).to_have_count(0)


def test_a_saved_screenshot_is_the_frame_after_the_turn(show, eventful):
    page = show(eventful, "turn=2")
    with page.expect_download() as saved:
        page.get_by_role("link", name="Save").click()
    with Image.open(saved.value.path()) as picture:
        assert frame_hash(picture) == list(Run(eventful).events("turn"))[1]["frame"]
    assert saved.value.suggested_filename == "turn-2.png"


def test_a_killed_run_has_its_command_to_go_on_and_its_whole_bill(show, eventful, tmp_path):
    def price(event):
        if event["type"] == "reply":
            used = {"input_tokens": 90, "output_tokens": 9, "reasoning_tokens": 5, "cost_usd": 0.25}
            event["receipt"] = used | ({"repairs": ["tool_name"]} if event["turn"] == 1 else {})

    killed = shutil.copytree(eventful, tmp_path / "killed")
    edit_events(killed, price)
    edit_manifest(killed, "player", kind="model")
    cut_log(killed, '{"type":"prompt"')
    page = show(killed, "turn=1")
    expect(page.locator(".run-head .tag.bad")).to_have_text("killed")
    expect(page.locator(".go-on")).to_have_text(re.compile("vharness resume .*killed$"))
    expect(page.locator(".bill")).to_have_text(
        re.compile(r"1 unanswered call, about \$0.25.*30 reasoning.*tool name")
    )
    expect(page.locator(".receipt")).to_contain_text("9 out (5 reasoning) · $0.25 · repaired in transit")
    assert_legible(page)


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    line = {"text": HOSTILE, "reasoning": HOSTILE, "notes": HOSTILE + "x" * 300 + "end", "handoff": HOSTILE}
    line["calls"] = [{"name": HOSTILE, "arguments": HOSTILE}]
    return play_script(tmp_path_factory.mktemp("hostile") / "<b id=planted>#?&%", [line] * 4)


def test_hostile_text_stays_text(show, hostile):
    page = show(hostile, "turn=4&search=<img")
    for place in (".words", ".reasoning", ".notebook", ".handoff", ".call", ".search"):
        expect(page.locator(place)).to_contain_text(HOSTILE)
    expect(page.locator("h1")).to_have_text(hostile.name)
    page.get_by_label("Search notes and handoffs").fill("end")
    expect(page.locator(".search .prose")).to_have_text([re.compile("^…x+end$")])
    assert fits_a_phone(page)
    expect(page.locator("#planted, [onerror], main script")).to_have_count(0)


def test_imported_notes_leave_the_unknown_unknown(show, vharness, tmp_path):
    (tmp_path / "texts").mkdir()
    for number, text in enumerate(["Ledges are one-way.\nGo north.", "Go north."]):
        (tmp_path / "texts" / f"{number}.txt").write_text(text)
    vharness("import", "texts", "--out", "theirs")
    page = show(tmp_path / "theirs", "turn=2")
    expect(page.locator(".notebook del")).to_have_text(["Ledges are one-way."])
    expect(page.locator(".run-head")).to_contain_text("TurnsunknownVersions2MilestonesunscoredCostunknown")
    expect(page.locator(".turn h2")).to_have_text("Version 2")
    expect(page.locator(".screen")).to_have_text("No picture")
    expect(page.locator(".timeline")).to_contain_text("stalls unknown")
    expect(page.get_by_role("button", name="What was sent")).to_be_hidden()
    expect(page.locator("main")).not_to_contain_text(re.compile(r"\$0|0 pressed|resume|Pressed nothing"))


def test_the_chart_puts_a_missed_fact_first_and_calls_none_asked_that_was_not(show, eventful, monkeypatch):
    def life(title, seen, until, outcome=None, **more):
        return Life(title, title, "kept", "123", seen, True, until, outcome, **more)

    lives = [
        life("Later", 9, None),
        life("Spent", 1, 4, lost_turn=2),
        life("Missed", 1, 5, "unknown", cause="dropped"),
    ]
    monkeypatch.setattr("harness.lab.viewer.views.fact_lives", lambda run: lives)
    page = show(eventful, "turn=1")
    expect(page.locator(".fact")).to_have_text(["Missed 123missed (unknown): dropped", "Spent 123"])
    expect(page.locator(".fact .asked")).to_have_attribute("title", "Missed: asked at turn 5")


@pytest.fixture(scope="module")
def misremembered(tmp_path_factory):
    """A model's run of Errand, with its password corrupted at turn 47 and its notes wiped at 79. Probed."""
    if not (data := os.environ.get("VHARNESS_TEST_DATA")):
        pytest.skip("set VHARNESS_TEST_DATA to the folder that holds runs/")
    folder = tmp_path_factory.mktemp("misremembered")
    shutil.unpack_archive(Path(data, "runs", "errand-checklist.tar.xz"), folder, filter="data")

    def spoil(event):
        if event["type"] in ("notes", "handoff") and event["turn"] >= 47:
            spoiled = event["text"].replace("GREEN OTTERS", "YELLOW TOADS") + "\nThe moon is made of cheese."
            event["text"] = "" if event["turn"] == 79 else spoiled

    edit_events(run := folder / "errand-checklist", spoil)
    first_options = "\n".join(f'{number}. A "The moon is made of cheese."' for number in range(1, 40))
    with Server("openai", lambda seen: Say(first_options)) as server:
        (folder / "reader.yaml").write_text(json.dumps(server.config | {"prices": {"input": 0, "output": 0}}))
        result = CliRunner().invoke(main, ["memory", str(run), "--probe", str(folder / "reader.yaml")])
    assert result.exit_code == 0, result.output
    return run


def test_facts_losses_and_false_beliefs_lead_to_their_turns(show, misremembered):
    page = show(misremembered, "turn=1")
    for title, turn in (("seen at", 15), ("false in the notebook.*YELLOW TOADS", 47), ("lost at", 60)):
        page.locator(".fact").get_by_title(re.compile(title)).first.click()
        at_turn(page, turn)
    page.locator(".findings .finding", has_text="wiped").get_by_role("link").first.click()
    at_turn(page, 79)
    expect(page.locator(".notebook .removed .pointed")).to_be_in_viewport()
    page.keyboard.press("Home")
    page.locator(".legend.beliefs").click()
    at_turn(page, 47)
    expect(page.locator(".findings")).to_contain_text("The moon is made of cheese.false belief")
    assert_legible(page)
    assert fits_a_phone(page)


@pytest.mark.slow
def test_stored_probes_go_with_an_exported_folder(vharness, misremembered):
    vharness("export", misremembered, "copy")
    assert probe_results(Run("copy")) == probe_results(Run(misremembered)) != []
