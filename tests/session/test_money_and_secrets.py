import json
from pathlib import Path

import pytest

from harness.config import load_config
from tests.servers import Fail, Say, Server, Usage, notes, press
from tests.session.support import contents, events, quick, write_yaml

KIMI = ["--config", "kimi-k3.yaml"]


def test_the_cost_cap_is_overshot_by_one_call_at_most_and_can_be_raised(vharness, kimi):
    kimi.play(lambda seen: Say("Three cents.", [press("a")], usage=Usage(10_000)))
    vharness("run", *KIMI, *quick(), "--max-cost", "$0.10", "--out", "r")
    summary = vharness.json("show", "r")
    assert (summary["stop_reason"], summary["turns"], summary["handoffs"]) == ("max_cost", 3, 1)
    assert summary["cost_usd"] == pytest.approx(0.12)
    vharness("resume", "r")
    assert kimi.count == 4
    vharness("resume", "r", "--max-cost", 0.16)
    assert kimi.count == 6


def test_an_unknown_price_is_never_zero(vharness):
    with Server("openai", model="openai/made-up") as server:
        flags = ["--config", write_yaml("c.yaml", **server.config), *quick(), "--max-turns", 1]
        assert "prices" in vharness("run", *flags, "--max-cost", 5, status=2).stderr and server.count == 0
        assert "$0" not in vharness("run", *flags, "--out", "r").output
    assert vharness.json("show", "r")["cost_usd"] is None
    assert "unknown" in vharness("show", "r").stdout and "unknown" in vharness("runs", ".").stdout


def test_a_cap_that_cannot_be_kept_stops_the_run(vharness, kimi):
    kimi.play(lambda seen: Say("Hm.", [press("a")], reports_usage=False))
    vharness("run", *KIMI, *quick(), "--max-cost", 5, "--max-turns", 3, "--out", "r", status=1)
    assert (vharness.json("show", "r")["stop_reason"], kimi.count) == ("cost_unknown", 1)
    vharness("resume", "r", "--max-cost", "none")
    assert kimi.count == 3


@pytest.mark.slow
@pytest.mark.parametrize("cache", [True, False])
def test_a_cache_that_does_not_hit_is_reported_early_and_once(vharness, monkeypatch, cache):
    with Server("moonshot", cache=cache) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        result = vharness("run", *KIMI, *quick(handoff_every=30), "--max-turns", 14, "--out", "r")
    assert ("CACHE IS NOT HITTING" in result.stderr) == (not cache)
    assert [event["turn"] for event in events("r", "warning")] == ([] if cache else [11])


@pytest.mark.slow
def test_planted_keys_appear_nowhere(vharness, kimi, monkeypatch):
    keys = {
        place: f"planted-{place}-4f9a81c7d2"
        for place in ("environment", "header", "body", "password", "query")
    }
    monkeypatch.setenv("MOONSHOT_API_KEY", keys["environment"])
    config = write_yaml(
        "c.yaml",
        model=kimi.model,
        api_base=kimi.url.replace("//", f"//me:{keys['password']}@"),
        params={
            "extra_headers": {"X-Api-Key": keys["header"]},
            "extra_body": {
                "access_token": keys["body"],
                "callback": f"http://127.0.0.1/?key={keys['query']}",
            },
        },
    )
    echo = "Seen: " + " and ".join(keys.values())
    kimi.play(
        [
            Say(echo, [notes(echo)], echo),
            Fail(503, echo, retry_after=0),
            Fail(413, echo),
            None,
            Fail(401, echo),
        ]
    )
    output = vharness("run", "--config", config, *quick(), "--max-turns", 2, "--out", "r", status=1).output
    output += vharness("resume", "r").output
    assert kimi.requests[-1].headers["x-api-key"] == keys["header"]
    output += vharness("fork", "r", "--turn", 1, "--out", "r/fork").output
    kimi.play([Fail(401, echo)])
    output += vharness("check", "--config", config, status=1).output
    output += vharness("show", "r").output + json.dumps(vharness.json("verify", "r"))
    assert "Seen: [secret]" in output and "4f9a81c7d2" not in output
    assert not [name for name, data in contents("r").items() if b"4f9a81c7d2" in data]

    Path(config).rename("moved.yaml")
    assert "--config" in vharness("resume", "r", "--max-turns", 3, status=2).stderr
    vharness("resume", "r", "--max-turns", 3, "--config", "moved.yaml")


def test_a_placeholder_key_does_not_change_what_the_model_wrote(vharness, kimi, monkeypatch):
    monkeypatch.setenv("MOONSHOT_API_KEY", "password")
    kimi.play([Say(calls=[notes("The password is FERN.")])])
    vharness("run", *KIMI, *quick(), "--max-turns", 1, "--out", "r")
    assert events("r", "notes")[0]["text"] == "The password is FERN."


def test_a_config_given_to_resume_moves_the_endpoint_but_not_the_cap(vharness, kimi):
    config = write_yaml("c.yaml", model=kimi.model, max_cost=50)
    vharness("run", "--config", config, *quick(), "--max-cost", 0.04, "--max-turns", 1, "--out", "r")
    with Server("moonshot") as other:
        write_yaml("c.yaml", **other.config, max_cost=50)
        said = vharness("resume", "r", "--config", config, "--max-turns", 2).stderr
    assert f"talking to 127.0.0.1:{kimi.port}, and will now talk to 127.0.0.1:{other.port}" in said
    assert (vharness.json("show", "r")["max_cost"], other.count) == (0.04, 1)


def test_resume_takes_a_raised_timeout_but_no_other_player(vharness, kimi):
    def config(**params):
        return ["--config", write_yaml("c.yaml", model=kimi.model, params=params)]

    vharness("run", *config(timeout=5, max_tokens=900), *quick(), "--max-turns", 1, "--out", "r")
    refused = vharness("resume", "r", *config(timeout=600, max_tokens=901), "--max-turns", 2, status=2)
    assert "other params" in refused.stderr and kimi.count == 1
    vharness("resume", "r", *config(timeout=600, max_tokens=900), "--max-turns", 2)
    assert events("r", "resume")[-1]["config"]["params"]["timeout"] == 600 and kimi.count == 2


def test_one_models_prices_are_not_used_for_another(vharness, kimi):
    config = write_yaml("c.yaml", model="moonshot/kimi-k2.6", prices={"input": 0.1, "output": 0.1})
    vharness("run", "--config", config, "--model", kimi.model, *quick(), "--max-turns", 1, "--out", "r")
    assert vharness.json("show", "r")["cost_usd"] == pytest.approx(kimi.bill.usd)


def test_a_call_cut_off_by_a_kill_is_counted_once(vharness, kimi):
    vharness("run", *KIMI, *quick(), "--max-turns", 1, "--out", "r")
    log = Path("r/events.jsonl")
    log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:2]))
    assert vharness.json("show", "r")["unanswered_calls"] == 1
    vharness("resume", "r")
    assert vharness.json("show", "r")["unanswered_calls"] == 1


@pytest.mark.parametrize(("price", "kept"), [(0.1, False), (0, True)])
def test_behind_one_endpoint_only_a_free_servers_prices_follow_a_swapped_model(vharness, kimi, price, kept):
    write_yaml("c.yaml", model="moonshot/cheap", api_base=kimi.url, prices={"input": price, "output": price})
    flags = ["--config", "c.yaml", "--model", "moonshot/kimi-k3", "--max-turns", 1]
    vharness("run", *flags, *quick(), "--out", "r")
    vharness("fork", "r", "--turn", 1, *flags, "--out", "f")
    billed = sum(vharness.json("show", run)["cost_usd"] for run in "rf")
    assert billed == (0 if kept else pytest.approx(kimi.bill.usd))


def test_a_free_servers_prices_stay_behind_when_the_endpoint_changes(vharness, kimi):
    write_yaml("free.yaml", model=kimi.model, api_base=kimi.url, prices={"input": 0, "output": 0})
    vharness("run", "--config", "free.yaml", *quick(), "--max-turns", 1, "--out", "r")
    vharness("resume", "r", "--config", write_yaml("paid.yaml", model=kimi.model), "--max-turns", 2)
    assert vharness.json("show", "r")["cost_usd"] > 0
    assert (
        load_config(Path("free.yaml"), {"model": "openai/other", "api_base": f"{kimi.url}/2"}).prices is None
    )
