"""Whole runs through the command line, with the bundled configs as they are."""

import json
from pathlib import Path

import pytest

from harness.backends.hosted import faults
from tests.servers import KEY, WIRES, Fail, NoChoices, Say, Usage, notes, press

BUNDLED = {
    "moonshot": "kimi-k3.yaml",
    "anthropic": "claude.yaml",
    "responses": "gpt.yaml",
    "gemini": "gemini.yaml",
    "openrouter": "openrouter.yaml",
}


@pytest.fixture
def run(vharness):
    Path("short.yaml").write_text("extends: blank-page-v1\nhandoff_every: 3\n")

    def start(config, *flags, out="run", status=0):
        game = ["--rom", "testcard-gb", "--protocol", "short.yaml"]
        return vharness("run", "--config", config, *game, "--out", out, *flags, status=status)

    return start


def config_for(wire, server):
    prices = {"input": 1, "cached": 0.1, "output": 5}
    Path("local.yaml").write_text(
        json.dumps(server.config | {"prices": prices, "api_key_env": "OPENAI_API_KEY"})
    )
    return BUNDLED.get(wire, "local.yaml")


def events(kind):
    lines = map(json.loads, Path("run/events.jsonl").read_text().splitlines())
    return [event for event in lines if event["type"] == kind]


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.slow
def test_a_run_is_accepted_across_two_handoffs_and_a_resume(vharness, run, serve, wire):
    server = serve(wire, key=KEY)
    config = config_for(wire, server)
    run(config, "--max-turns", 5)
    vharness("resume", "run", "--max-turns", 8)

    assert server.refusals == []
    shown = vharness.json("show", "run")
    assert (shown["turns"], shown["handoffs"], shown["notes_versions"], server.count) == (8, 2, 3, 10)
    for key in ("input_tokens", "cached_tokens", "output_tokens"):
        assert shown[key] == getattr(server.bill, key) > 0
    assert shown["cost_usd"] == pytest.approx(server.bill.usd)
    vharness("verify", "run")

    run(config, "--max-turns", 8, out="unbroken")
    assert [seen.body for seen in server.requests[:10]] == [seen.body for seen in server.requests[10:]]


@pytest.mark.parametrize("wire", ["moonshot", "anthropic"])
def test_a_run_cut_between_a_call_and_its_result_resumes_with_every_result(vharness, run, serve, wire):
    server = serve(wire, [Say("", [press("up"), notes("North.")], "Thinking.")])
    run(BUNDLED[wire], "--max-turns", 1)
    log = Path("run/events.jsonl")
    lines = log.read_text().splitlines(keepends=True)
    first_result = [json.loads(line)["type"] for line in lines].index("result")
    log.write_text("".join(lines[: first_result + 1]))

    vharness("resume", "run", "--max-turns", 2)
    assert (server.refusals, server.count) == ([], 2)
    assert [message.role for message in server.requests[1].messages].count("tool") == 2


def test_totals_carry_across_a_resume_and_a_cap_is_passed_by_one_call_at_most(vharness, run, serve):
    serve("moonshot", lambda seen: Say("Going.", [press("a")], usage=Usage(100_000)))  # $0.30 a call
    run("kimi-k3.yaml", "--max-cost", 0.7)
    assert vharness.json("show", "run")["cost_usd"] == pytest.approx(0.9)
    vharness("resume", "run", "--max-cost", 1.4)
    shown = vharness.json("show", "run")
    assert (shown["turns"], shown["input_tokens"], shown["stop_reason"]) == (4, 500_000, "max_cost")


def test_waits_are_logged_and_an_empty_balance_is_a_resumable_stop(vharness, run, serve):
    busy = Fail(429, "Busy.", retry_after=0.01)
    server = serve("moonshot", [None, busy, busy, None, Fail(429, KEY, "exceeded_current_quota_error")])
    said = run("kimi-k3.yaml", "--max-turns", 3, status=1).output
    assert "Top it up" in said
    assert "vharness resume" in said
    assert [wait["seconds"] for wait in events("wait")] == [0.01, 0.01]
    assert vharness.json("show", "run")["stop_reason"] == "no_balance"
    assert KEY not in said + Path("run/events.jsonl").read_text() + Path("run/run.json").read_text()

    vharness("resume", "run")
    assert (vharness.json("show", "run")["turns"], server.refusals) == (3, [])


def test_no_choices_for_ever_is_a_resumable_stop_with_the_reason(vharness, run, serve):
    serve("moonshot", [NoChoices(Usage(4000))] * 3)
    assert "no choices" in run("kimi-k3.yaml", "--max-turns", 1, status=1).output
    assert vharness.json("show", "run")["input_tokens"] == 12_000
    vharness("resume", "run")
    assert vharness.json("show", "run")["turns"] == 1


def test_an_unpriced_model_runs_at_an_unknown_cost_but_not_under_a_cap(vharness, run, serve):
    server = serve("moonshot")
    assert "prices" in run("kimi-k3.yaml", "--model", "moonshot/made-up", "--max-cost", 5, status=2).output
    assert (server.count, Path("run").exists()) == (0, False)
    run("kimi-k3.yaml", "--model", "moonshot/made-up", "--max-turns", 1)
    assert vharness.json("show", "run")["cost_usd"] is None


def test_lost_answers_do_not_pass_the_cap(vharness, run, serve, monkeypatch):
    monkeypatch.setattr(faults, "backoff", lambda attempt: 0)

    def three_in_four_are_lost(seen):  # $0.10 a call
        return Say(calls=[press("a")], usage=Usage(100_000), cut_off=seen.number % 4 != 1)

    server = serve("openai", three_in_four_are_lost)
    prices = {"input": 1, "output": 1}
    Path("local.yaml").write_text(json.dumps(server.config | {"prices": prices}))
    run("local.yaml", "--max-cost", 0.35)
    shown = vharness.json("show", "run")
    assert (server.count, shown["stop_reason"], shown["unanswered_calls"]) == (4, "max_cost", 3)
    assert (shown["cost_usd"], shown["unanswered_usd"]) == pytest.approx((0.1, 0.3))


def test_a_role_order_once_learned_holds_after_a_resume(vharness, run, serve):
    server = serve("openai", strict_roles=True)
    run(config_for("openai", server), "--max-turns", 2)
    vharness("resume", "run", "--max-turns", 3)
    shown = vharness.json("show", "run")
    assert (server.count, shown["handoffs"], shown["repairs"]) == (4, 0, {"role_order": 2})
    vharness("verify", "run")


def test_a_stream_that_counts_tokens_only_if_asked_keeps_the_cap_across_a_resume(vharness, run, serve):
    def answer(seen):  # $0.10 a call
        return Say(calls=[press("a")], usage=Usage(100_000), reports_usage="stream_options" in seen.body)

    server = serve("openai", answer, always_streams=True)
    run(config_for("openai", server), "--max-cost", 0.35, "--max-turns", 1)
    vharness("resume", "run", "--max-turns", 9)
    shown = vharness.json("show", "run")
    assert (server.count, shown["stop_reason"], shown["repairs"]) == (4, "max_cost", {"stream_usage": 3})
    assert (shown["cost_usd"], shown["unanswered_usd"]) == pytest.approx((0.3, 0.1))


def test_a_daily_limit_is_warned_of_and_named_with_its_mend(vharness, run, serve):
    limit = Fail(429, "request reached organization TPD rate limit, current: 1505241, limit: 1500000")
    serve("moonshot", lambda seen: limit)
    assert "1.5 million tokens a day" in vharness("check", "--config", "kimi-k3", status=1).output
    assert "Resume tomorrow" in " ".join(run("kimi-k3.yaml", status=1).output.split())
    assert (vharness.json("show", "run")["stop_reason"], events("wait")) == ("daily_limit", [])
