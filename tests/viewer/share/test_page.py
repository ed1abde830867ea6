"""What only the exported page does. tests/viewer/test_run_page.py has the rest."""

from pathlib import Path

from playwright.sync_api import expect

from tests.viewer.share.conftest import TRAP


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
