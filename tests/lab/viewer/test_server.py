import json
import os
import queue
import shutil
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace
from urllib.request import ProxyHandler, build_opener

import httpx
import pytest

from agent import Reply
from harness.lab.viewer import server
from harness.lab.viewer.server import watching
from harness.runlog.conversation import requests
from harness.runlog.run import Run
from harness.runlog.summary import summarize
from tests.lab.viewer.runs import cut_log, edit_events, edit_manifest, play_script, script_session, walk


def fetch(address):
    with build_opener(ProxyHandler({})).open(address) as response:
        return json.load(response)


def cards(api):
    runs = api("runs")["runs"]
    return cards(api) if any(run["status"] == "reading" for run in runs) else {r["name"]: r for r in runs}


def test_a_run_is_summed_up_as_show_does(api, logs):
    run, summary = api("run", run="walk"), summarize(Run(logs / "walk"))
    for key in ("status", "turns", "cost_usd", "scored", "milestones"):
        assert run[key] == summary[key]
    assert (run["frame"], run["rewrites"], run["handoffs"]) == (summary["last_frame"], [2, 4, 6, 8], [3, 6])
    assert api("run", run="walk", rewrites=3, handoffs=2)["rewrites"] == [8]


def test_a_hung_emulator_is_not_to_be_resumed(api, logs):
    edit_events(logs / "walk", lambda event: event["type"] == "stop" and event.update(reason="emulator_hung"))
    assert api("run", run="walk")["go_on"] == f"vharness fork {logs / 'walk'} --turn 8"


def test_a_turn_has_its_words_its_notes_and_the_handoff_after_it(api):
    view = api("turn", run="walk", turn=6)
    assert {event["turn"] for event in view["events"]} == {6}
    assert [event["type"] for event in view["events"]][-4:] == ["turn", "prompt", "reply", "handoff"]
    assert [span for span in view["notes"]["diff"] if span[0] != "same"] == [["removed", "4"], ["added", "6"]]
    assert [(turn["turn"], turn["words"]) for turn in view["earlier"]] == [
        (n, f"Step {n}.") for n in range(1, 6)
    ]
    assert api("turn", run="walk", turn=5)["handoff"]["turn"] == 3
    assert api("turn", run="walk", turn=999)["turn"] == 8
    start = api("turn", run="walk", turn=0)
    assert start["notes"]["text"] == ""
    assert api("frame", run="walk", frame=start["frame"]).startswith(b"\x89PNG")


@pytest.mark.slow
def test_what_was_sent_covers_retries_and_forced_handoffs(api, logs):
    odd = {2: Reply(), 8: Reply(rejected="too_large"), 9: Reply(rejected="too_large")}
    with script_session(logs / "odd", walk(9)) as session:
        scripted, numbers = session.caller.backend.reply, iter(range(1, 99))
        session.caller.backend.reply = lambda request: odd.get(next(numbers)) or scripted(request)
        assert session.play().reason == "max_turns"
    logged = list(requests(Run(logs / "odd")))
    assert len(logged) > 9 + len(odd)
    for turn in range(10):
        calls = api("sent", run="odd", turn=turn)
        assert [call["request"] for call in calls] == [
            sent for reply, sent in logged if reply["turn"] == turn
        ]
        assert all(call["matches"] for call in calls)


def test_a_request_that_was_altered_or_never_answered_says_so(api, logs):
    log = logs / "walk" / "events.jsonl"
    lines = log.read_text().replace("The screen now:", "Go north.").splitlines(keepends=True)
    last_prompt = max(i for i, line in enumerate(lines) if line.startswith('{"type":"prompt"'))
    log.write_text("".join(lines[: last_prompt + 1]))
    seventh, eighth = api("sent", run="walk", turn=7)
    assert (seventh["matches"], eighth["answered"], eighth["turn"]) == (False, False, 8)
    assert eighth["outcome"] == "killed"
    assert api("run", run="walk")["status"] == "killed"


@pytest.mark.slow
def test_a_log_is_followed_as_it_grows_and_when_it_is_cut(api, logs):
    log = logs / "walk" / "events.jsonl"
    whole = log.read_bytes()
    finished = api("run", run="walk")
    for size in range(0, len(whole), 701):
        log.write_bytes(whole[:size])
        complete_lines = whole[:size].rpartition(b"\n")[0]
        assert api("run", run="walk")["turns"] == complete_lines.count(b'{"type":"turn"')
    log.write_bytes(whole)
    assert api("run", run="walk") == finished


def test_a_folder_that_is_used_again_shows_the_new_run(api, logs):
    assert api("run", run="walk")["turns"] == 8
    shutil.rmtree(logs / "walk")
    assert cards(api) == {}
    play_script(logs / "walk", walk(10))
    assert api("run", run="walk")["turns"] == 10


def test_one_unpriced_call_makes_the_cost_a_lower_bound(api, logs):
    def price(event):
        if event["type"] == "reply":
            event["text"] = '"receipt":{"cost_usd":99}'
            event["receipt"] = {"cost_usd": None if event["turn"] == 2 else 0.5}

    edit_events(logs / "walk", price)
    run = api("run", run="walk")
    assert (run["cost_usd"], run["known_cost_usd"]) == (None, 4.5)


def test_the_rest_of_the_bill_is_as_show_gives_it(api, logs):
    def price(event):
        if event["type"] == "reply":
            repairs = {"repairs": ["tool_name"]} if event["turn"] == 2 else {}
            event["receipt"] = {"cost_usd": event["turn"] / 8, "reasoning_tokens": 7, **repairs}

    edit_events(logs / "walk", price)
    edit_manifest(logs / "walk", "player", kind="model")
    cut_log(logs / "walk", '{"type":"prompt"')
    run, summary = api("run", run="walk"), summarize(Run(logs / "walk"))
    keys = ("cost_usd", "reasoning_tokens", "repairs", "unanswered_calls", "unanswered_usd")
    assert (
        [run[key] for key in keys]
        == [summary[key] for key in keys]
        == [4.625, 63, {"tool_name": 1}, 1, 0.875]
    )


def test_a_call_cut_off_just_after_a_resume_is_counted_as_show_counts_it(vharness, api, logs):
    edit_manifest(logs / "walk", "player", kind="model")
    cut_log(logs / "walk", '{"type":"prompt"')
    for event, lost in (("stop", 0), ("resume", 1)):
        fields = {
            "turn": 7,
            "time": "2030-01-01T00:00:00Z",
            "reason": "max_cost",
            "message": "",
            "config": {},
        }
        with (logs / "walk" / "events.jsonl").open("a") as log:
            log.write(json.dumps({"type": event, **fields}) + "\n")
        assert vharness.json("show", logs / "walk")["unanswered_calls"] == lost
        assert api("run", run="walk")["unanswered_calls"] == lost


def test_an_event_from_a_later_release_is_passed_over(api, logs):
    log, before = logs / "walk" / "events.jsonl", summarize(Run(logs / "walk"))
    later = '{"type":"later","turn":0,"time":"2030-01-01T00:00:00+00:00"}\n'
    log.write_text(log.read_text().replace("\n", "\n" + later))
    run = api("run", run="walk")
    assert (run["status"], run["turns"], run["rewrites"]) == (before["status"], 8, [2, 4, 6, 8])


def test_what_was_sent_under_the_text_protocol_has_no_tools(api, logs):
    play_script(logs / "text", walk(2), rules="fixed_wait: 1", extends="blank-page-text-v1")
    [call] = api("sent", run="text", turn=2)
    assert (call["matches"], call["request"]["tools"]) == (True, [])
    assert [message["role"] for message in call["request"]["messages"]] == ["user", "assistant", "user"]
    assert "<press_buttons>right</press_buttons>" in call["request"]["messages"][1]["text"]


def test_damaged_runs_do_not_break_the_list(api, logs):
    lines = (logs / "walk" / "events.jsonl").read_bytes().splitlines(keepends=True)
    manifest = json.loads((logs / "walk" / "run.json").read_bytes())
    damage = {
        "manifest": ("run.json", b"{"),
        "fields": ("run.json", json.dumps(manifest | {"player": {}}).encode()),
        "line": ("events.jsonl", b"".join([*lines[:12], b"\0\0\n", *lines[12:]])),
        "infinite": ("events.jsonl", b"".join(lines).replace(b'"cost_usd":0.0', b'"cost_usd":1e999')),
        "worded": ("events.jsonl", b"".join(lines).replace(b'"cost_usd":0.0', b'"cost_usd":"free"')),
        "twice": ("events.jsonl", b"".join(lines + lines)),
    }
    for name, (file, data) in damage.items():
        shutil.copytree(logs / "walk", logs / "suite" / name)
        (logs / "suite" / name / file).write_bytes(data)
    found = cards(api)
    assert found.pop("walk")["status"] == "stopped"
    assert {name: run["status"] for name, run in found.items()} == {f"suite/{n}": "damaged" for n in damage}
    assert "line 13" in found["suite/line"]["error"]
    assert api("turn", run="suite/line", turn=2)["notes"]["version"] == 1


@pytest.mark.slow
def test_nothing_outside_the_runs_can_be_read(api, logs, tmp_path):
    shutil.copytree(logs / "walk", tmp_path / "private")
    frame = api("run", run="walk")["frame"]
    for name in ("../private", str(tmp_path / "private"), "walk/../../private", "", "walk\0"):
        api("run", status=404, run=name)
        api("frame", status=404, run=name, frame=frame)
    api("frame", status=400, run="walk", frame=f"../../../private/frames/{frame}")
    api("turn", status=400, run="walk", turn=-1)
    for path in ("/%2e%2e/app.py", "/..%2fapp.py", "/walk/run.json"):
        assert api.client.get(path).status_code == 404


@pytest.mark.parametrize("linked", ["run.json", "events.jsonl", "frames", "frames/{frame}.png"])
@pytest.mark.slow
def test_a_link_out_of_a_run_is_not_followed(api, logs, tmp_path, linked):
    frame = summarize(Run(logs / "walk"))["last_frame"]
    inside = logs / "walk" / linked.format(frame=frame)
    inside.symlink_to(inside.rename(tmp_path / "outside"))
    asked = "frame" if linked.startswith("frames") else "turn"
    assert "leads out" in api(asked, status=400, run="walk", frame=frame)["error"]


@pytest.mark.slow
def test_only_our_own_host_is_answered_and_only_to_read(api):
    for path in ("/", "/api/runs"):
        for host in ("example.invalid", "127.0.0.1.example.invalid", "localhost.example.invalid:80"):
            assert api.client.get(path, headers={"Host": host}).status_code == 400
        answer = api.client.get(path, headers={"Host": "localhost:9000"})
        assert answer.status_code == 200
        assert answer.headers["content-security-policy"].startswith("default-src 'none'")
        assert api.client.post(path).status_code == 405


@pytest.mark.slow
def test_only_the_printed_address_is_answered_and_it_outlasts_a_restart(api, url, logs, monkeypatch):
    origin, token = url.rstrip("/").rsplit("/", 1)
    frame = api("run", run="walk")["frame"]
    for start in ("", f"/{token[:-1]}", f"/{token}0", "/%ff"):
        for path in ("/", "/main.js", "/api/runs", f"/api/frame?run=walk&frame={frame}"):
            refused = api.client.get(origin + start + path)
            assert (refused.status_code, token in refused.text) == (403, False)
    kept = Path(os.environ["VHARNESS_HOME"], "viewer-token")
    assert kept.stat().st_mode & 0o077 == 0
    with server.in_background([logs]) as again:
        assert again.endswith(f"/{token}/")
    kept.write_text("\n")  # an empty token would let everybody in
    with server.in_background([logs]) as other:
        assert token not in other and fetch(f"{other}api/runs")["runs"]
        assert api.client.get(other.rsplit("/", 2)[0] + "//api/runs").status_code == 403


def test_a_browser_is_started_with_an_address_that_works_once(logs, monkeypatch):
    printed, opened, answers = [], queue.SimpleQueue(), []

    def look_and_interrupt(seconds):
        address = opened.get(timeout=30)
        answers.extend(httpx.get(address, trust_env=False, follow_redirects=True) for _ in range(2))
        assert printed[0].split("/")[3] not in address
        raise KeyboardInterrupt

    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setattr(server, "time", SimpleNamespace(sleep=look_and_interrupt))
    server.serve([logs], 0, printed.append, open_browser=True)
    assert [answer.status_code for answer in answers] == [200, 403]
    assert answers[0].url == printed[0]


def test_watching_starts_before_the_folder_and_leaves_nothing_behind(tmp_path, walked, monkeypatch):
    monkeypatch.setattr(server, "LINGER_SECONDS", 0)
    monkeypatch.setattr(server, "USUAL_PORT", 0)
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    with pytest.raises(ZeroDivisionError), watching(tmp_path / "not yet") as page:
        root, _, route = page.partition("#")
        assert (root.startswith("http://127.0.0.1:"), route) == (True, "run?name=not+yet")
        assert fetch(f"{root}api/runs")["runs"] == []
        shutil.copytree(walked, tmp_path / "not yet")
        assert fetch(f"{root}api/run?run=not+yet")["turns"] == 8
        assert handlers == [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
        raise ZeroDivisionError
    assert "viewer" not in [thread.name for thread in threading.enumerate()]


def test_a_viewer_that_cannot_start_does_not_stop_the_run(tmp_path, monkeypatch):
    def refuse(address):
        raise OSError("no more sockets")

    monkeypatch.setattr(socket, "create_server", refuse)
    with watching(tmp_path) as page:
        assert page is None


@pytest.mark.slow
def test_view_serves_logs_until_it_is_interrupted(logs):
    command = [Path(sys.executable).with_name("vharness"), "view", "--port", "0"]
    opened = logs / "opened"
    environment = os.environ | {"BROWSER": f"touch {opened} %s"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=logs.parent, env=environment, **pipes) as viewer:
        try:
            runs = fetch(viewer.stdout.readline().strip() + "api/runs")["runs"]
        finally:
            viewer.send_signal(signal.SIGINT)
        assert "Traceback" not in viewer.stderr.read()
    assert ([run["name"] for run in runs], viewer.returncode, opened.exists()) == (["walk"], 0, False)


def test_view_names_a_missing_run_and_a_taken_port(vharness, logs):
    assert "Did you mean walk?" in vharness("view", "wlak", status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in vharness("view", "--port", taken.getsockname()[1], status=2).stderr
