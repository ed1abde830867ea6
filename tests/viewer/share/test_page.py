from pathlib import Path

from playwright.sync_api import expect

from tests.viewer.share.conftest import TRAP


def test_the_page_stands_alone_and_scrubs(vharness, played, browser):
    vharness("export", played, "run.html")
    vharness("export", played, "part.html", "--turns", "4-")
    assert "private-folder" not in Path("run.html").read_text()

    page, fetched, faults = browser.new_page(), [], []
    page.on("request", lambda request: fetched.append(request.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    address = Path("run.html").resolve().as_uri()
    page.goto(address + "#turn=2")

    expect(page.locator("header")).to_contain_text("scripted, not a model")
    expect(page.locator("#words")).to_have_text(TRAP)
    expect(page.locator("#buttons")).to_have_text("A ×2")
    expect(page.locator("#notes del").first).to_contain_text("home")
    page.uncheck("#changes")
    expect(page.locator("#notes")).to_have_text("Goal: leave town. " + TRAP)
    assert page.locator("img, b").count() == 1

    page.keyboard.press("ArrowRight")
    expect(page.locator("#news")).to_contain_text("Refused")
    page.fill("#scrub", "1")
    expect(page.locator("#notes")).to_have_text("Goal: leave home.")
    title_screen = page.get_attribute("#screen", "src")
    page.check("#after")
    assert page.get_attribute("#screen", "src") != title_screen
    page.get_by_role("link", name="Left home").click()
    expect(page.locator("#turn")).to_have_text("Turn 5")
    assert page.url.endswith("#turn=5")
    expect(page.locator("#screen")).to_have_js_property("naturalWidth", 160)
    assert [url for url in fetched if not url.startswith(("data:", address))] == []

    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(Path("part.html").resolve().as_uri())
    expect(page.locator("#handoff")).to_contain_text("So far, nothing.")
    expect(page.locator("#notes")).to_contain_text("leave town")
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360
    page.select_option("#pace", "15")
    page.click("#play")
    expect(page.locator("#turn")).to_have_text("Turn 5")
    assert faults == []
