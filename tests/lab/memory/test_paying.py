import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from filelock import FileLock

from harness.runlog.conversation import digest
from tests.lab.memory.readers import faithful, first_option
from tests.lab.memory.runs import PASSWORD, errand
from tests.servers import KEY, Fail, HangUp, Say

PROBE = ("memory", "run", "--probe", "reader.yaml")
MEMORY = dict.fromkeys((30, 60, 90, 120), f"Password: {PASSWORD}")


@pytest.fixture(autouse=True)
def run(vharness):
    return errand("run", MEMORY, MEMORY)


@pytest.mark.slow
def test_the_cap_holds_and_nothing_is_paid_for_twice(vharness, reader):
    server = reader(faithful)
    assert "Forecast: 16 requests" in vharness(*PROBE, "--dry-run").stderr
    assert not server.requests
    for _ in range(2):
        capped = vharness.json(*PROBE, "--max-cost", "0.02")
        assert capped["stop_reason"] == "max_cost"
        assert 0.01 < capped["probes"][0]["cost_usd"] <= 0.02
    assert "request 16/16" in vharness(*PROBE).stderr
    assert "16 replies already stored" in vharness(*PROBE).stderr
    assert len(server.requests) == 16
    bill = (3 * server.bill.input_tokens + 15 * server.bill.output_tokens) / 1e6
    assert vharness.json("memory", "run")["probes"][0]["cost_usd"] == pytest.approx(bill)


def test_a_run_that_has_grown_pays_only_for_its_new_handoffs(vharness, reader, run):
    server, short = reader(faithful), errand("short", MEMORY, MEMORY, last=70)
    vharness("memory", short, *PROBE[2:])
    (short / "probes.jsonl").rename(run / "probes.jsonl")
    vharness(*PROBE)
    assert len(server.requests) == 16


@pytest.mark.slow
def test_another_reader_is_stored_beside_the_first(vharness, reader):
    for script in (faithful, first_option):
        reader(script)
        assert len(vharness.json(*PROBE)["probes"]) == 1
    assert len(vharness.json("memory", "run")["probes"]) == 2


def set_params(**params):
    config = json.loads(Path("reader.yaml").read_text())
    Path("reader.yaml").write_text(json.dumps(config | {"params": params}))


def test_only_a_setting_that_changes_the_answers_makes_another_reader(vharness, reader):
    server = reader(faithful)
    first = vharness.json(*PROBE)
    set_params(stream=True, timeout=99)
    assert (vharness.json(*PROBE), len(server.requests)) == (first, 16)
    for params in ({"temperature": 0.5}, {"extra_headers": {"X-Route": "other-model"}}):
        set_params(**params)
        assert "Forecast: 16 requests" in vharness(*PROBE, "--dry-run").stderr


@pytest.mark.slow
@pytest.mark.parametrize(("then", "now"), [({}, {}), ({}, {"stream": True}), ({"stream": True}, {})])
def test_replies_that_the_first_release_stored_are_found_and_added_to(vharness, reader, run, then, now):
    server, store = reader(faithful), run / "probes.jsonl"
    [begun] = vharness.json(*PROBE, "--max-cost", "0.02")["probes"]
    hashed = [server.config["model"], server.config["api_base"], then, begun["reader"]["fingerprint"]]
    released_id = digest(hashed)[:16]
    store.write_text(store.read_text().replace(begun["reader"]["id"], released_id))
    set_params(**now)
    [result] = vharness.json(*PROBE)["probes"]
    assert (result["reader"]["id"], len(result["over_time"]), len(server.requests)) == (released_id, 4, 16)
    assert vharness.json("memory", run)["probes"] == [result]


@pytest.mark.slow
def test_a_kill_loses_only_the_call_in_flight(vharness, reader, run):
    in_flight, killed = threading.Event(), threading.Event()

    def script(seen):
        if seen.number != 6:
            return faithful(seen)
        in_flight.set()
        killed.wait(200)
        return Say("late")

    server = reader(script)
    with subprocess.Popen([sys.executable, "-c", "from harness.cli import main; main()", *PROBE]) as process:
        assert in_flight.wait(200)
        process.kill()
    killed.set()
    with (run / "probes.jsonl").open("a") as store:
        store.write('{"type": "rep')
    [result] = vharness.json(*PROBE)["probes"]
    assert (len(server.requests), len(result["over_time"])) == (17, 4)
    assert (result["cost_usd"], result["unpriced_calls"]) == (None, 1)


def test_a_lost_attempt_counts_towards_the_cap(vharness, reader):
    server = reader([HangUp()], params={"max_tokens": 10_000})
    for _ in range(2):
        assert vharness.json(*PROBE, "--max-cost", "0.1")["stop_reason"] == "max_cost"
    assert len(server.requests) == 1


@pytest.mark.slow
def test_a_fault_stops_it_resumably_and_no_key_or_host_is_stored(vharness, reader, run):
    server = reader([Say(f"1. A {KEY}"), Fail(401, f"Bad key {KEY}")], "moonshot")
    os.environ.update(server.env)
    stopped = vharness(*PROBE, status=1)
    assert "give the command again" in stopped.stderr
    server.play(faithful)
    assert vharness.json(*PROBE)["probes"][0]["unpriced_calls"] == 0
    stored = (run / "probes.jsonl").read_text()
    assert KEY not in stored + stopped.output
    assert "127.0.0.1" not in stored


def test_a_model_that_only_ever_thinks_is_not_paid_all_night(vharness, reader):
    server = reader(lambda seen: Say(reasoning="Hm.", finish="length"))
    assert "max_tokens" in vharness(*PROBE, status=1).stderr
    assert len(server.requests) == 5


def test_a_busy_or_damaged_store_is_named(vharness, reader, run):
    server = reader(faithful)
    with FileLock(run / ".probes.lock"):
        assert "Another process" in vharness(*PROBE, status=2).stderr
    (run / "probes.jsonl").write_text(json.dumps({"type": "reply"}) + "\n")
    assert "probes.jsonl, line 1" in vharness(*PROBE, status=1).stderr
    assert not server.requests


def test_a_reader_with_no_cap_gets_a_default_one_unless_it_is_lifted(vharness, reader):
    reader(faithful)
    assert "Cap: $5.00 in all." in vharness(*PROBE, "--dry-run").stderr
    assert "Cap: none." in vharness(*PROBE, "--dry-run", "--max-cost", "none").stderr


def test_a_reader_that_would_take_a_key_to_another_host_needs_approval(vharness, run, monkeypatch):
    monkeypatch.setenv("MOONSHOT_API_KEY", KEY)
    Path("reader.yaml").write_text("model: moonshot/kimi-k3\napi_base: https://gateway.invalid/v1\n")
    # A dry run sends nothing, with approval or without.
    refusal = vharness(*PROBE, "--dry-run", status=2).stderr
    assert "MOONSHOT_API_KEY to https://gateway.invalid" in refusal
    assert "Forecast" in vharness(*PROBE, "--dry-run", "--trust").stderr
    assert "Forecast" in vharness(*PROBE, "--dry-run").stderr


def test_a_store_of_3_gb_is_refused_by_name(vharness, run):
    with (run / "probes.jsonl").open("wb") as store:
        store.truncate(3 * 10**9)
    assert "probes.jsonl is over the limit" in vharness("memory", run, status=2).stderr


def test_a_reader_with_no_price_is_not_refused_for_the_default_cap(vharness, reader):
    server = reader(faithful, model="openai/a-model-with-no-price", prices=None)
    assert "of the costs that it reports" in vharness(*PROBE).stderr
    assert len(server.requests) == 16
