"""A page in real Chromium while its run plays, and while its viewer comes and goes."""

import re
import shlex
import socket
import time

import pytest
from playwright.sync_api import expect

from harness.config import load_config
from harness.lab.viewer import server as serving
from harness.lab.viewer import views
from harness.lab.viewer.server import watching
from harness.session.start import new_run
from tests.lab.viewer.runs import copy_as_another, script_session, walk
from tests.servers import Fail, Server


@pytest.fixture
def port(monkeypatch):
    """A free one stands for the usual one."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        monkeypatch.setattr(serving, "USUAL_PORT", free.getsockname()[1])
    monkeypatch.setattr(serving, "LINGER_SECONDS", 0)
    return serving.USUAL_PORT


def test_it_follows_a_live_run_until_it_is_moved(tab, url, logs):
    words = tab.locator(".words")

    def look(event):
        match event["type"], event["turn"]:
            case "turn", 1:
                row = tab.locator("tr", has_text="playing")
                expect(row.locator("img")).to_have_attribute("src", re.compile(event["frame"]))
                row.click()
                expect(words).to_have_text("Step 1.")
            case "turn", 5:
                expect(words).to_have_text("Step 5.")
                expect(tab.locator(".screen img")).to_have_attribute("src", re.compile(event["frame"]))
                slider = tab.get_by_role("slider")
                slider.click(position={"x": slider.bounding_box()["width"] * 0.8, "y": 20})
                expect(words).to_have_text("Step 4.")

    tab.goto(url)
    with script_session(logs / "live", walk(7)) as session:
        stop = session.play(look)
    assert stop.reason == "max_turns", stop
    expect(tab.locator(".run-head")).to_contain_text("turn cap")
    expect(tab).to_have_url(re.compile(r"name=live&id=\w+&turn=4$"))
    expect(tab.locator(".reasoning")).to_contain_text("Thought 4.")


def test_memory_says_how_far_it_was_read_and_is_read_again_at_the_end(tab, url, logs):
    def look(event):
        if (event["type"], event["turn"]) == ("turn", 1):
            with tab.expect_request(re.compile("api/ending")):
                tab.goto(f"{url}#run?name=live")
            expect(tab.locator(".findings")).to_contain_text("no loss")
            tab.route("**/api/run?*", lambda route: None)  # so that only the ending tells of the rest
            tab.route("**/api/memory?*", lambda route: route.abort())

    with script_session(logs / "live", walk(3)) as session:
        assert (stop := session.play(look)).reason == "max_turns", stop
    expect(tab.locator(".findings header")).to_contain_text("up to turn 1")
    tab.unroute("**/api/memory?*")
    expect(tab.locator(".findings header")).not_to_contain_text("up to turn")


def test_a_hidden_tab_learns_the_end_and_comes_back_with_the_next_viewer(tab, tmp_path, port):
    folder, head, banner = (
        tmp_path / "logs" / "night" / "one",
        tab.locator(".run-head"),
        tab.locator("#trouble"),
    )

    def hide(event):
        if (event["type"], event["turn"]) == ("turn", 1):
            with tab.expect_request(re.compile("api/ending")):
                tab.goto(address)
            expect(tab.locator(".words")).to_have_text("Step 1.")
            tab.clock.pause_at(10**6)  # as a browser stops a hidden tab's timers

    tab.clock.install(time=0)
    with watching(folder) as address, script_session(folder, walk(5)) as session:
        assert (stop := session.play(hide)).reason == "max_turns", stop
        expect(tab.locator(".words")).to_have_text("Step 5.")
    expect(head).to_contain_text("Reached the cap of 5 turns.")

    tab.clock.resume()
    expect(banner).to_contain_text("vharness view")
    command = shlex.split(banner.text_content().partition("run: ")[2])
    assert command == ["vharness", "view", str(folder), "--port", str(port)]
    tab.keyboard.press("ArrowLeft")
    expect(tab.locator(".turn header")).to_contain_text("turn 4 has not loaded")

    with serving.in_background([tmp_path / "logs"], port=None):
        expect(tab.locator(".words")).to_have_text("Step 4.")
        expect(banner).to_be_hidden()
        expect(tab).to_have_url(re.compile(r"name=night%2Fone&id=\w+&turn=4$"))
        expect(tab.locator(".screen img")).to_be_visible()


def test_a_watched_run_ends_on_its_last_turn_however_slow_the_machine(tab, tmp_path, port, monkeypatch):
    late, ending = [], views.ending

    def hold_back_a_turn(event):
        if (event["type"], event["turn"]) == ("turn", 1):
            with tab.expect_request(re.compile("api/ending")):
                tab.goto(address)
            expect(tab.locator(".words")).to_have_text("Step 1.")
            tab.route("**/api/turn?*", lambda route: late.append((route, route.fetch())), times=1)
            tab.route("**/api/frame?*", lambda route: route.abort())
        while event["type"] == "turn" and event["turn"] == 2 and not late:
            tab.wait_for_timeout(20)

    monkeypatch.setattr(views, "ending", lambda index: time.sleep(2.2) or ending(index))
    with watching(tmp_path / "run") as address, script_session(tmp_path / "run", walk(4)) as session:
        assert (stop := session.play(hold_back_a_turn)).reason == "max_turns", stop
    expect(tab.locator(".words")).to_have_text("Step 4.")
    [(route, earlier_turn)] = late
    route.fulfill(response=earlier_turn)
    expect(tab.locator("#trouble")).to_contain_text("The viewer has closed")
    expect(tab.locator(".words")).to_have_text("Step 4.")
    expect(tab.locator(".screen img")).to_be_visible()


def test_a_run_is_not_called_playing_once_its_viewer_is_gone(tab, tmp_path, port):
    def close_the_viewer(event):
        if event["type"] == "turn":
            with watching(tmp_path / "run") as address:
                tab.goto(address)
                expect(tab.locator(".tag.live")).to_be_visible()
            expect(tab.locator(".tag.live")).to_be_hidden()
            expect(tab.locator(".if-offline")).to_be_visible()

    with script_session(tmp_path / "run", walk(1)) as session:
        assert session.play(close_the_viewer).reason == "max_turns"


def test_a_comparison_outlasts_a_restart_with_the_folders_in_another_order(
    tab, tmp_path, walked, eventful, port
):
    folders = [copy_as_another(run, tmp_path / run.name / "run") for run in (walked, eventful)]
    with serving.in_background(folders, port=None) as url:
        tab.goto(f"{url}#compare?a=run&b=run+(2)")
        expect(tab.locator(".words")).to_have_text(["Step 8.", "Step 6."])
        link = tab.url
        tab.goto("about:blank")
    with serving.in_background(folders[::-1], port=None):
        tab.goto(link)
        expect(tab.locator(".words")).to_have_text(["Step 8.", "Step 6."])
        tab.goto("about:blank")
    with serving.in_background(folders[:1], port=None):
        tab.goto(link)
        expect(tab.locator("#trouble")).to_contain_text("is not in the folders")


def test_what_was_sent_has_each_attempt_with_its_answer(tab, url, logs):
    script = [Fail(429, "Slow down.", retry_after=0), Fail(400, "The prompt is too long."), None, None]
    with Server("openai", [None, *script, Fail(402, "Insufficient balance.")]) as server:
        config = load_config(None, server.config | {"rom": "testcard-gb"}, use_environment=False)
        with new_run(config, out=logs / "faults") as session:
            assert session.play().reason == "no_balance"

    tab.goto(f"{url}#run?name=faults&turn=2")
    tab.get_by_role("button", name="What was sent").click()
    answers = ["try 1.*Slow down", "try 2.*too long", "try 3answered", "Turn 3.*Insufficient balance"]
    expect(tab.locator(".attempt")).to_have_text([re.compile(answer) for answer in answers])
    tab.get_by_role("button", name="try 3").click()
    tab.reload()
    expect(tab.locator(".request")).to_contain_text("matches the hash")
    expect(tab.locator(".answer")).to_contain_text("press_buttons")
    tab.goto(f"{url}#run?name=faults&turn=1&sent=2")
    expect(tab.locator(".attempt")).to_have_count(server.count - len(answers))
    expect(tab.locator(".request > .message")).to_contain_text("Write your handoff now.")
