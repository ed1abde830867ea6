"""A person at the controls, through the command line and real Chromium."""

import json
import queue
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

import harness
from harness.lab.viewer.human import HumanBackend, Mailbox
from harness.loop import count_tokens
from tests.lab.viewer.chromium import assert_legible, fits_a_phone

ADDRESS = re.compile(r"http://127\.0\.0\.1:\d+/human\.html#\S+")


@pytest.fixture
def playing(tmp_path, monkeypatch):
    """Plays in a thread, with a clearing after two turns, and gives the address and the run to come."""
    opened = queue.SimpleQueue()
    monkeypatch.setenv("BROWSER", "ours")
    monkeypatch.setattr("webbrowser.open", opened.put)

    @contextmanager
    def play(protocol, turns, rom="testcard-gb"):
        (tmp_path / "rules.yaml").write_text(f"extends: {protocol}\nfixed_wait: 1\nhandoff_every: 2\n")
        config = {"rom": rom, "protocol": tmp_path / "rules.yaml", "max_turns": turns}
        with ThreadPoolExecutor(1) as pool:
            run = pool.submit(harness.run, model="human", out=tmp_path / "run", **config)
            try:
                yield opened.get(timeout=60), run
            finally:  # or a failed test would wait for ever
                monkeypatch.setattr(Mailbox, "take_move", lambda *_, **__: 1 / 0)

    return play


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)


def texts(run, kind):
    return [event["text"] for event in run.result(60).events(kind)]


def test_the_reason_for_a_stop_outlasts_a_late_answer_to_the_last_move(playing, tab):
    held, banner = [], tab.locator("#trouble")
    with playing("bounded-v1", 1) as (address, _):
        tab.route("**/api/move?*", lambda route: held.append(route))
        tab.goto(address)
        expect(tab.locator(".screen img")).to_be_visible()
        press(tab, "a", "Enter")
        for _ in range(600):
            if held:
                break
            tab.wait_for_timeout(50)
        (route,) = held
        response = route.fetch()
        expect(banner).to_contain_text("Reached the cap of 1 turn.")
        with tab.expect_request_finished():
            route.fulfill(response=response)
        tab.wait_for_timeout(200)
        assert "Reached the cap of 1 turn." in banner.text_content()


@pytest.mark.parametrize("protocol", ["bounded-v1", "blank-page-text-v1"])
def test_a_person_plays_by_keys_and_touch_through_a_handoff(playing, tab, protocol, vharness):
    notes, told = "Дверь: north, 第三个 🚪\nBring 12345 keys.", tab.locator(".told")
    with playing(protocol, 3) as (address, run):
        tab.goto(address)
        expect(tab.locator(".screen img")).to_be_visible()
        expect(tab.locator(".conversation img")).to_have_css("width", "240px")
        press(tab, "ArrowUp", "a", "b", "Backspace")
        tab.get_by_role("button", name="start").click()
        tab.get_by_label("Notebook").fill(notes)
        expect(tab.locator(".memory .count")).to_contain_text(f"{count_tokens(notes)} of about")
        assert_legible(tab)
        tab.reload()
        expect(tab.locator(".queue")).to_have_text("↑ASTART")
        press(tab, "Enter")
        expect(told).to_contain_text("Pressed: up, a, start.")
        expect(tab.locator(".conversation .call")).to_have_count(0 if "text" in protocol else 2)

        tab.get_by_label("Notebook").fill("word " * 2000)
        press(tab, "Escape", "b", "Enter")
        expect(told).to_contain_text("The notebook is unchanged.")
        expect(tab.locator(".pad")).to_be_hidden()
        expect(tab.get_by_label("Notebook")).to_have_value(notes)  # what the handoff can count on
        if protocol == "bounded-v1":
            tab.get_by_label("Your handoff").fill("far " * 500)
            press(tab, "Control+Enter")
            expect(told).to_contain_text("Write it again, shorter.")
        tab.get_by_label("Your handoff").fill("I went north.")
        tab.get_by_role("button", name="Send the handoff").click()

        expect(tab.locator(".memory pre")).to_have_text("I went north.")
        expect(tab.get_by_label("Notebook")).to_have_value(notes)
        expect(tab.locator(".message")).to_have_count(1)
        assert fits_a_phone(tab)
        press(tab, "w", "Enter")
        expect(tab.locator("#trouble")).to_contain_text("Reached the cap of 3 turns.")
        assert (texts(run, "notes"), texts(run, "handoff")) == ([notes], ["I went north."])
    assert vharness.json("show", "run")["player"] == "human"
    vharness("verify", "run")


def test_an_edit_on_the_last_turn_shows_at_the_handoff_and_enter_works_a_button(playing, tab):
    notebook = tab.get_by_label("Notebook")
    with playing("bounded-v2", 3) as (address, run):
        tab.goto(address)
        notebook.fill("Zqxvolk rests.")
        expect(tab.locator(".memory .count")).to_contain_text("6 of")  # a v1 protocol counts 3
        tab.get_by_role("button", name="start").click()
        press(tab, "Enter")
        expect(tab.locator(".told")).to_contain_text("Pressed: start.")
        notebook.fill("A slip.")
        press(tab, "Escape", "a")
        tab.get_by_role("button", name="Undo edits").press("Enter")
        expect(notebook).to_have_value("Zqxvolk rests.")
        notebook.fill("Second.")
        press(tab, "Control+Enter")
        tab.get_by_label("Your handoff").fill("Done.")
        expect(notebook).to_have_value("Second.")
        press(tab, "Control+Enter")
        expect(tab.locator(".pad")).to_be_visible()
        press(tab, "b", "Enter")
        assert texts(run, "notes") == ["Zqxvolk rests.", "Second."]


@pytest.mark.parametrize(("protocol", "notes"), [("notes-only-v1", ["Last words."]), ("no-memory-v1", [])])
def test_a_last_request_with_no_handoff(playing, tab, protocol, notes):
    with playing(protocol, 3) as (address, run):
        tab.goto(address)
        for button, answer in (("a", ""), ("b", "Pressed: a.")):
            expect(tab.locator(".pad")).to_be_visible()
            expect(tab.locator(".told")).to_have_text(answer)
            press(tab, button, "Enter")
        expect(tab.locator(".told")).to_contain_text("about to be cleared")
        expect(tab.locator("textarea:visible")).to_have_count(len(notes))
        for text in notes:
            tab.get_by_label("Notebook").fill(text)
        tab.get_by_role("button", name="Go on").click()
        expect(tab.locator(".message")).to_have_count(1)
        press(tab, "a", "Enter")
        assert (texts(run, "notes"), texts(run, "handoff")) == (notes, [""])


def test_a_knowledge_base_is_written_only_through_its_tool(playing, tab):
    with playing("assisted-v1", 2, rom="errand") as (address, run):
        tab.goto(address)
        tab.get_by_label("update_knowledge_base").fill('{"action": "add", "section": "Map", "text": "Home."}')
        press(tab, "Control+Enter")
        expect(tab.get_by_label("Notebook")).to_have_value(re.compile("Home"))
        expect(tab.get_by_label("Notebook")).not_to_be_editable()
        press(tab, "a", "Enter")
        assert [result["ok"] for result in run.result(60).events("result")] == [True, True]


def test_only_the_tab_that_was_opened_can_look_or_move(playing, tab):
    with playing("blank-page-v1", 1) as (address, run):
        tab.goto(address)
        expect(tab.locator(".pad")).to_be_visible()
        root, _, used_key = address.partition("human.html#")
        own_key, move = tab.evaluate("sessionStorage.getItem('key')"), {"number": 1, "buttons": ["b"]}
        with httpx.Client(base_url=f"{root}api", trust_env=False) as client:
            for key in ("", used_key):
                assert client.get("request", params={"key": key}).status_code == 403
                assert client.post("move", params={"key": key}, json=move).status_code == 403
            for wrong, status in (
                ({"number": 2}, 409),
                ({"buttons": "b"}, 400),
                ({"text": "x" * 2**20}, 413),
            ):
                assert client.post("move", params={"key": own_key}, json=move | wrong).status_code == status
            shown = client.get("request", params={"key": own_key}).text
            assert not re.search('testcard|referee|"turn"', shown)
            assert client.get("runs", params={"key": own_key}).status_code == 404

        with tab.expect_popup() as popup:
            tab.evaluate("open(location.href)")  # which copies sessionStorage, as duplicating a tab does
        expect(popup.value.locator("#trouble")).to_contain_text("Another tab is playing")
        press(tab, "a", "Enter")
        assert [turn["buttons"] for turn in run.result(60).events("turn")] == [["a"]]


@pytest.mark.slow
def test_the_terminal_tells_a_person_nothing_of_the_referees(vharness, monkeypatch):
    solver = ["--rom", "errand", "--max-turns", 12]
    assert "Milestone" in vharness("run", *solver, "--out", "solved").output
    turns = iter(harness.open_run("solved").events("turn"))
    monkeypatch.setattr(HumanBackend, "reply", lambda _, request: pressing(next(turns)["buttons"]))
    output = vharness("run", *solver, "--model", "human", "--watch", "--out", "run").output
    assert harness.table("milestones", "run")
    assert "Milestone" not in output and "Watch at" not in output


def pressing(buttons):
    call = {"id": "1", "name": "press_buttons", "arguments": json.dumps({"buttons": buttons})}
    return harness.Reply(calls=[call], receipt={"cost_usd": 0.0})


@pytest.mark.slow
def test_ctrl_c_stops_it_at_once_and_it_resumes(vharness):
    def play_one_turn(*arguments):
        command = [Path(sys.executable).with_name("vharness"), *arguments]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as process:
            try:
                address = next(found[0] for line in process.stderr if (found := ADDRESS.search(line)))
                root, _, key = address.partition("human.html#")
                with httpx.Client(base_url=f"{root}api", trust_env=False, timeout=60) as client:
                    client.params = client.post("claim", params={"key": key}).json()
                    client.post("move", json={"number": 1, "buttons": ["a"]}).raise_for_status()
                    assert client.get("request", params={"after": 1}).json()["number"] == 2
            finally:
                process.send_signal(signal.SIGINT)
            assert not re.search("Waiting|Traceback", process.stderr.read())

    play_one_turn("run", "--model", "human", "--rom", "testcard-gb", "--out", "run")
    play_one_turn("resume", "run")
    summary = vharness.json("show", "run")
    assert [summary[key] for key in ("turns", "stop_reason", "unanswered_calls")] == [2, "interrupted", 0]
