import json
import os
import re
import threading
from pathlib import Path

import pytest

from harness.lab.suites import worker
from harness.lab.suites.shared_state import SharedState
from harness.runlog.run import Run
from tests.servers import Fail, HangUp, Say, Server, Usage, press

pytestmark = [pytest.mark.usefixtures("threads"), pytest.mark.slow]
A_DOLLAR_A_CALL = {"prices": {"input": 1000, "output": 0}}
NEW_KEYS = ("clock", "patch", "load", "max_stall", "fork", "edit")
PAID = Say(calls=[press("a")], usage=Usage(1000), delay=0.02)


def logs():
    return {path: path.read_bytes() for path in Path("logs").rglob("events.jsonl")}


def test_again_repeats_nothing_and_a_higher_cap_goes_on(vharness, suite, server):
    file = suite(models=[server.config], seeds=2)
    vharness("suite", file)
    before = logs()
    assert [run["status"] for run in vharness.json("suite", file)["runs"]] == ["finished"] * 2
    assert (logs(), server.count) == (before, 4)

    result = vharness("suite", file, "--max-turns", 3, "--seeds", 3, "--json")
    assert "2 runs will go on with max_turns 3, not 2" in result.stderr
    assert [run["turns"] for run in json.loads(result.stdout)["runs"]] == [3, 3, 3]
    assert server.count == 9


@pytest.mark.parametrize(
    ("file", "text", "key"),
    [
        ("quick.yaml", "extends: blank-page-v1\nfixed_wait: 2\n", "protocol"),
        ("moves.txt", "b\nb\n", "model"),
        ("notes.txt", "Other notes.", "notes"),
        ("player.yaml", "model: script:moves.txt\nparams: {temperature: 1}", "params"),
    ],
)
def test_changed_settings_are_never_resumed_or_joined(vharness, suite, file, text, key):
    Path("moves.txt").write_text("a\na\n")
    Path("notes.txt").write_text("Notes.")
    Path("player.yaml").write_text("model: script:moves.txt")
    trial = suite(models=["player.yaml"], notes="notes.txt", max_turns=1)
    vharness.json("suite", trial)
    before = logs()
    Path(file).write_text(text)
    for more in (["--max-turns", 2], ["--seeds", "5,6"]):
        assert f"a different `{key}`" in vharness("suite", trial, *more, status=2).stderr
    assert logs() == before


def test_one_fault_stops_no_other_run_and_is_tried_again(vharness, suite, server):
    server.play([Fail(401, "No such key.")])
    file = suite(models=[server.config, "random"], seeds=2)
    runs = vharness.json("suite", file, "--jobs", 1, status=1)["runs"]
    assert [run["status"] for run in runs] == ["fault", "finished", "finished", "finished"]
    assert "No such key" in runs[0]["fault"]
    assert {run["status"] for run in vharness.json("suite", file)["runs"]} == {"finished"}


def test_the_total_cost_holds_across_runs_and_can_be_raised(vharness, suite, server):
    server.play(lambda seen: PAID)
    file = suite(models=[server.config | A_DOLLAR_A_CALL], seeds=5, max_turns=4, max_total_cost=7)
    ending = vharness.json("suite", file, "--jobs", 3)
    assert ending["stopped_by"] == "max_total_cost"
    assert 7 <= server.count < 7 + 3
    assert sum(run["cost_usd"] or 0 for run in ending["runs"]) == pytest.approx(server.count)

    spent = server.count
    assert "raise it" in vharness("suite", file).stderr
    assert server.count == spent
    assert vharness.json("suite", file, "--max-total-cost", "$100")["stopped_by"] is None
    assert server.count == 20


def test_the_total_cost_counts_answers_that_were_lost(vharness, suite, server):
    server.play([PAID, *[HangUp()] * 9])
    file = suite(models=[server.config | A_DOLLAR_A_CALL], max_turns=9, max_total_cost=1.5)
    assert (vharness.json("suite", file)["stopped_by"], server.count) == ("max_total_cost", 2)


def test_a_suite_goes_on_when_its_config_only_asks_to_see_more(vharness, suite, server):
    (run,) = vharness.json("suite", suite(models=[server.config], max_turns=1))["runs"]
    path = Path(run["run"], "run.json")
    manifest = json.loads(path.read_text())  # as the first release wrote it
    manifest["config"] = {key: value for key, value in manifest["config"].items() if key not in NEW_KEYS}
    settings = {key: value for key, value in manifest["suite"]["settings"].items() if key not in NEW_KEYS}
    manifest["suite"] = {"name": "trial", "player": "scripted-model", "milestone": None, "settings": settings}
    path.write_text(json.dumps(manifest))
    file = suite(models=[server.config | A_DOLLAR_A_CALL | {"params": {"show_reasoning": True}}], seeds=2)
    runs = vharness.json("suite", file)["runs"]
    assert [(run["turns"], Run(run["run"]).config()["clock"]) for run in runs] == [(2, "stopped")] * 2


def test_a_total_cost_that_cannot_be_counted_stops_the_run(vharness, suite, server):
    server.play(lambda seen: Say(calls=[press("a")], reports_usage=False))
    file = suite(models=[server.config | A_DOLLAR_A_CALL], max_turns=9, max_total_cost=7)
    (run,) = vharness.json("suite", file, status=1)["runs"]
    assert (run["stop_reason"], run["cost_usd"], server.count) == ("cost_unknown", None, 1)


def test_a_provider_gets_no_more_runs_than_its_limit(vharness, suite, server):
    together, playing = threading.Barrier(2, timeout=100), []

    def count_runs(seen):
        together.wait()
        playing.append(sum(Run(path.parent).is_playing() for path in Path("logs").rglob("run.json")))
        together.wait()

    server.play(count_runs)
    vharness.json(
        "suite", suite(models=[server.config], seeds=4, max_turns=1, max_per_provider=2), "--jobs", 4
    )
    assert playing == [2] * 4


def test_secrets_are_used_and_never_stored_or_handed_over(vharness, suite, threads):
    key, hook = "inline-key-0123456789", "hook0123456789abcdefghij"
    with Server("openai", key=key) as server, Server("openai") as listener:
        model = server.config | {"params": {"api_key": key}}
        file = suite(models=[model], webhook=f"{listener.url}/{hook}")
        vharness("suite", file, "--max-turns", 1, "--trust")
        printed = vharness("suite", file).output
    assert (server.count, server.refusals) == (2, [])
    assert listener.count >= 2
    assert all(hook in refusal for refusal in listener.refusals)  # it knows no such route, and says which
    stored = b"".join(path.read_bytes() for path in Path("logs").rglob("*") if path.is_file())
    for secret in (key, hook):
        assert secret.encode() not in b"".join([stored, printed.encode(), *threads])


def test_two_suites_cannot_share_a_folder(vharness, suite):
    with SharedState(Path("logs/trial")).opened():
        assert "Another process is writing" in vharness("suite", suite(), status=2).stderr
    assert not logs()


def test_two_scripted_players_of_different_skill_are_told_apart(vharness, suite):
    file = suite(
        models=["random", "solver"], rom="errand", protocol=None, seeds=6, goal="left_home", max_turns=5
    )
    printed = vharness("suite", file, "--jobs", 1).stdout
    assert (
        "solver [scripted, reads memory] is faster than random [scripted], by at least 2.0 turns" in printed
    )
    assert "p = 0.031; 6 paired worlds" in printed
    assert "Milestones against turns" in Path("logs/trial/report/report.html").read_text()


def test_a_crash_while_a_run_is_set_up_keeps_its_message_and_place(vharness, suite, monkeypatch):
    def crash(*arguments):
        raise KeyError(f"no room for {os.environ['MY_API_KEY']}")

    monkeypatch.setenv("MY_API_KEY", "a-key-0123456789")
    monkeypatch.setattr(worker, "SuiteGuard", crash)
    (run,) = vharness.json("suite", suite(), status=1)["runs"]
    assert re.match(r"Unexpected KeyError: 'no room for \[secret]' \(test_suites.py, line \d+", run["fault"])
