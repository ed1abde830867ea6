"""What only the exported page does. tests/lab/viewer/test_run_page.py has the rest."""

import json
import shutil
from pathlib import Path

from playwright.sync_api import expect

from tests.lab.export.conftest import TRAP


def test_the_page_stands_alone_and_holds_only_its_turns(vharness, played, tab):
    vharness("export", played, "run.html")
    vharness("export", played, "part.html", "--turns", "4-")
    assert "private-folder" not in Path("run.html").read_text()
    assert "leave home" not in Path("part.html").read_text()

    fetched, address = [], Path("run.html").resolve().as_uri()
    tab.on("request", lambda request: fetched.append(request.url))
    tab.goto(address + "#turn=2")
    expect(tab.locator(".run-head")).to_contain_text("scripted, not a model")
    expect(tab.locator(".words")).to_have_text(TRAP)
    tab.get_by_role("link", name="Left home").click()
    expect(tab.locator(".turn h2")).to_have_text("Turn 5")
    assert tab.url.endswith("#turn=5")
    expect(tab.locator(".screen img")).to_have_js_property("naturalWidth", 160)
    assert [url for url in fetched if not url.startswith(("data:", address))] == []

    tab.goto(Path("part.html").resolve().as_uri())
    expect(tab.locator(".turn h2")).to_have_text("Turn 4")
    expect(tab.locator(".handoff")).to_contain_text("So far, nothing.")
    expect(tab.locator(".notebook")).to_contain_text("leave town")
    tab.keyboard.press("Space")
    expect(tab.locator(".turn h2")).to_have_text("Turn 5")


def test_a_suites_run_is_named_by_its_arm(vharness, played, tab):
    manifest = shutil.copytree(played, Path("seed-0")) / "run.json"
    suite = {"player": "kimi", "protocol": {"name": "bounded-v1"}, "sweep": {"notes_budget": 250}}
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"suite": suite}))
    vharness("export", "seed-0", "run.html")
    tab.goto(Path("run.html").resolve().as_uri())
    expect(tab.locator(".run-head")).to_contain_text("Errand, seed 0 · kimi · bounded-v1 · notes_budget=250")
    expect(tab.locator("main")).not_to_contain_text("unfrozen")
    vharness("export", "seed-0", "copy")
    assert "**Arm:** `kimi · bounded-v1 · notes_budget=250`" in Path("copy/transcript.md").read_text()


def test_a_page_from_turn_one_has_the_given_notes_and_no_later_milestone(vharness, played, tab):
    Path("given.txt").write_text("A planted line.")
    vharness("fork", played, "--turn", "0", "--notes", "given.txt", "--max-turns", "5", "--out", "fork")
    vharness("export", "fork", "start.html", "--turns", "1-2")
    tab.goto(Path("start.html").resolve().as_uri())
    expect(tab.locator(".run-head")).to_contain_text("turns 1\u20132 only")
    expect(tab.locator(".row", has_text="Left home")).to_contain_text("5")
    expect(tab.locator(".legend.milestones")).to_have_text("0 milestones")
    tab.get_by_role("button", name="Previous version").click()
    expect(tab.locator(".notebook .notes")).to_have_text("A planted line.")
