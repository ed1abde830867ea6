import json
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

import harness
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
@pytest.mark.slow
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


def dear(seen):
    """Answer at length and with no cache, for $0.63 a call."""
    return Say("Hm.", [press("a")], usage=Usage(10_000, 40_000))


@pytest.mark.slow
def test_a_priced_run_stops_resumably_at_a_default_cap_and_is_forecast_again(vharness, kimi):
    kimi.play(dear)
    said = vharness("run", *KIMI, *quick(), "--max-turns", 20, "--out", "r").output
    assert "20 turns or $5.00 (the default" in said and "Reached the default cap of $5.00" in said
    assert said.count("New forecast") == 1 and "would stop the run first" in said
    assert 12 < float(re.search(r"New forecast: about \$([\d.]+) for 20 turns", said)[1]) < 20
    assert (vharness.json("show", "r")["max_cost"], kimi.count) == (5, 8)
    vharness("resume", "r")
    assert kimi.count == 8
    vharness("resume", "r", "--max-cost", "none", "--max-turns", 8)
    vharness("resume", "r", "--max-turns", 9)
    assert [vharness.json("show", "r")[key] for key in ("turns", "max_cost")] == [9, None]
    vharness("fork", "r", "--turn", 1, "--max-turns", 1, "--out", "f")
    assert vharness.json("show", "f")["max_cost"] == 5


def test_the_default_cap_is_the_uncached_forecast_and_follows_the_turns(vharness, kimi):
    kimi.play([Fail(401)] * 3)
    flags = [*KIMI, "--rom", "testcard-gb"]
    said = vharness("run", *flags, "--out", "open", status=1).stderr
    cap = vharness.json("show", "open")["max_cost"]
    assert cap == pytest.approx(float(re.search(r"\$([\d.]+) if the cache never", said)[1]), abs=0.011)
    vharness("run", *flags, "--max-turns", 1, "--out", "short", status=1)
    vharness("resume", "short", "--max-turns", 2000, status=1)
    assert vharness.json("show", "short")["max_cost"] == cap > 50


def test_a_forecast_that_holds_is_not_made_again(vharness, kimi):
    kimi.play(lambda seen: Say("word " * 150, [press("a")]))
    assert "New forecast" not in vharness("run", *KIMI, *quick(handoff_every=30), "--max-turns", 8).output


def test_a_player_that_only_reports_its_costs_is_capped_too(vharness, capsys):
    def reply(request):
        return harness.Reply("Hm.", receipt={"cost_usd": 2.0})

    settings = {"model": lambda setup: SimpleNamespace(reply=reply), "max_turns": 9}
    run = harness.run(rom="testcard-gb", **settings)
    assert "default cap of $5.00" in capsys.readouterr().err
    assert harness.resume(run, **settings).summary()["cost_usd"] == 6


def test_a_lower_cap_in_the_config_given_to_resume_holds(vharness, kimi):
    kimi.play(dear)
    vharness("run", *KIMI, *quick(), "--max-cost", 50, "--max-turns", 1, "--out", "r")
    config = write_yaml("c.yaml", model=kimi.model, params={"max_tokens": 32000}, max_cost=1)
    vharness("resume", "r", "--config", config, "--max-turns", 20)
    assert (vharness.json("show", "r")["max_cost"], kimi.count) == (1, 2)


PRIVATE = {
    "api_base": "/swordfish/v1?code=opensesame",
    "params": {
        "extra_headers": {
            "X-Gateway-Pass": "letmeinplease",
            "X-Team": "the-blue-team",
            "anthropic-beta": "b1",
        },
        "extra_body": {"eos_token": "<|end_of_turn|>", "author": "Somebody Else"},
    },
}


def private_config(kimi, **changes):
    base = f"http://127.0.0.1:{kimi.port}{PRIVATE['api_base']}"
    return {"model": kimi.model, **PRIVATE, "api_base": base, **changes}


def test_a_run_stores_only_what_it_needs_and_resume_reads_the_rest_again(vharness, kimi):
    kimi.play([Say(calls=[notes("I am on the-blue-team.")])])
    config = write_yaml("c.yaml", **private_config(kimi))
    vharness("run", "--config", config, *quick(), "--max-turns", 1, "--out", "r")
    vharness("resume", "r", "--max-turns", 2)
    assert kimi.requests[-1].path.startswith("/swordfish/v1/") and "opensesame" in kimi.requests[-1].path
    assert kimi.requests[-1].headers["x-gateway-pass"] == "letmeinplease"
    assert not re.search(rb"swordfish|opensesame|letmein", b"".join(contents("r").values()))
    stored = json.loads(Path("r/run.json").read_text())["config"]["params"]
    assert stored["extra_body"] == PRIVATE["params"]["extra_body"] and "blue" not in str(stored)
    assert stored["extra_headers"]["anthropic-beta"] == "b1"
    assert events("r", "notes")[0]["text"] == "I am on the-blue-team."

    Path(config).write_text(Path(config).read_text().replace("letmeinplease", "a-new-password"))
    vharness("resume", "r", "--max-turns", 3)
    Path(config).write_text(Path(config).read_text().replace("blue", "red"))
    assert "other params" in vharness("resume", "r", "--config", config, status=2).stderr


def test_a_run_that_the_first_release_stored_resumes_under_a_default_cap(vharness, kimi):
    config = write_yaml("c.yaml", **private_config(kimi))
    vharness("run", "--config", config, *quick(), "--max-turns", 1, "--out", "r")
    manifest = json.loads(Path("r/run.json").read_text())
    manifest["config"] |= private_config(kimi, max_cost=None)
    manifest["config"] = json.loads(
        re.sub(r"<\|end_of_turn\|>|Somebody Else", "[secret]", json.dumps(manifest["config"]))
    )
    del manifest["cost_cap"]
    Path("r/run.json").write_text(json.dumps(manifest))
    vharness("resume", "r", "--config", config)
    vharness("resume", "r", "--max-turns", 2)
    assert kimi.requests[-1].body["author"] == "Somebody Else" and vharness.json("show", "r")["max_cost"] == 5


def test_what_the_first_release_stored_whole_needs_no_config_however_often_it_is_resumed(vharness, kimi):
    harness.run(rom="testcard-gb", max_turns=1, out="r", **private_config(kimi))
    manifest = json.loads(Path("r/run.json").read_text())
    manifest["config"] |= private_config(kimi)
    Path("r/run.json").write_text(json.dumps(manifest))
    for turns in (2, 3):
        vharness("resume", "r", "--max-turns", turns)
    assert kimi.count == 3


def test_private_keywords_are_given_again_to_resume(vharness, kimi):
    settings = private_config(kimi)
    run = harness.run(rom="testcard-gb", max_turns=1, **settings)
    with pytest.raises(harness.BadInput, match="was not stored"):
        harness.resume(run, max_turns=2)
    assert harness.resume(run, max_turns=2, **settings).summary()["turns"] == 2
