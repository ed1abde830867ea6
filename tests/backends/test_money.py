import pytest

from harness.backends.hosted.cost import cost_of, describe_prices, expects_cache, prices_for
from harness.backends.hosted.forecast import forecast
from harness.bundled import CONFIGS
from harness.config import Config, Prices, load_config
from harness.errors import Stop
from prompts import WORKING
from tests.backends.toy_run import ToyRun
from tests.servers import WIRES, Fail, HangUp, Raw, Say, Usage, notes, press

PRICES = {"input": 1, "cached": 0.1, "output": 5}


@pytest.mark.parametrize("wire", WIRES)
def test_the_bill_equals_the_providers_own(connect, wire):
    config = {"prices": PRICES} if wire == "openai" else {}
    server, run = connect(wire, [None, Say()], config=config, rules={"handoff_every": 3})
    run.play(5)
    assert len(run.of("reply")) == server.bill.calls == 7
    for key in ("input_tokens", "cached_tokens", "output_tokens"):
        assert run.total(key) == getattr(server.bill, key) > 0
    assert run.total("cost_usd") == pytest.approx(server.bill.usd)
    assert server.model.endswith(run.of("reply")[0]["receipt"]["model"])


@pytest.mark.parametrize(
    ("model", "params", "usage", "usd"),
    [
        ("moonshot/kimi-k3", {}, Usage(1000, 50, cached=800), 0.00159),
        ("anthropic/claude-sonnet-5-5", {}, Usage(1000, 50, cached=600, written=300), 0.00151),
        (
            "anthropic/claude-sonnet-5-5",
            {"cache_control": {"type": "ephemeral", "ttl": "1h"}},
            Usage(1000, 0, written=1000),
            0.004,
        ),
        ("anthropic/claude-haiku-5-5", {}, Usage(100_000, 1000), 0.0105),
        ("anthropic/claude-haiku-5-5", {}, Usage(200_000, 1000, cached=100_000), 0.0575),
        ("openai/responses/gpt-6.2-sol", {}, Usage(300_000, 1000), 1.215),
        ("openai/responses/gpt-6.2-sol", {"service_tier": "priority"}, Usage(1000, 100), 0.006),
    ],
)
def test_one_call_at_the_tables_prices(connect, model, params, usage, usd):
    wire = "responses" if "responses" in model else model.partition("/")[0]
    _, run = connect(wire, [Say("Hello.", usage=usage)], model=model, config={"params": params})
    assert run.ask().receipt["cost_usd"] == pytest.approx(usd)


@pytest.mark.parametrize("wire", WIRES)
def test_a_reply_without_usage_has_an_unknown_cost(connect, wire):
    _, run = connect(wire, [Say("Hello.", reports_usage=False)], config={"prices": PRICES})
    assert run.ask().receipt["cost_usd"] is None


@pytest.mark.parametrize("wire", ["openai", "moonshot", "anthropic", "gemini"])
def test_an_unpriced_model_has_an_unknown_cost(connect, wire):
    receipt = connect(wire, model=f"{wire}/claude-made-up")[1].ask().receipt
    assert receipt["cost_usd"] is None
    assert receipt["input_tokens"] > 0


def test_a_reply_that_counts_only_its_input_has_an_unknown_cost(connect):
    said = {"message": {"role": "assistant", "content": "Hello."}, "finish_reason": "stop", "index": 0}
    _, run = connect("moonshot", [Raw({"choices": [said], "usage": {"prompt_tokens": 90}})])
    assert run.ask().receipt["cost_usd"] is None


def test_a_model_declared_free_costs_nothing(connect):
    config = {"prices": {"input": 0, "output": 0}, "max_cost": 1}
    assert (
        connect("openai", [Say("Hi.", reports_usage=False)], config=config)[1].ask().receipt["cost_usd"] == 0
    )


def test_openrouter_prices_a_model_that_the_table_lacks(connect):
    server, run = connect("openrouter", model="openrouter/someone/made-up")
    assert run.ask().receipt["cost_usd"] == server.bill.usd > 0


@pytest.mark.parametrize(("own_key", "usd"), [(True, 0.21), (False, 0.01)])
def test_openrouter_with_the_users_own_provider_key_costs_both_bills(connect, own_key, usd):
    usage = {
        "prompt_tokens": 9,
        "cost": 0.01,
        "is_byok": own_key,
        "cost_details": {"upstream_inference_cost": 0.2},
    }
    _, run = connect("openrouter", [Raw({"choices": [], "usage": usage})])
    assert run.ask().receipt["cost_usd"] == pytest.approx(usd)


@pytest.mark.parametrize("model", ["random", "ollama/codellama", "hosted_vllm/gpt-6.2-sol", "openai/nothing"])
def test_no_price_is_made_up(model):
    config = Config(model=model)
    assert prices_for(config) is None
    assert not expects_cache(config)
    assert forecast(config, WORKING, (160, 144), 100) is None


def test_the_configs_prices_win_and_a_missing_one_is_not_free():
    config = Config(model="moonshot/made-up", prices=Prices(input=2, output=4))
    receipt = {"input_tokens": 10**6, "cached_tokens": 500_000, "cache_write_tokens": 100_000}
    assert cost_of(prices_for(config), receipt) == 2
    assert not expects_cache(config)
    assert expects_cache(Config(model="moonshot/kimi-k3"))
    assert prices_for(config.model_copy(update={"model": "anthropic/claude-new"})).cache_write == 2.5


@pytest.mark.parametrize(("model", "usd"), [("moonshot/kimi-k3", 0.00064), ("moonshot/made-up", 0.002)])
def test_a_missing_cached_rate_is_the_tables_or_makes_an_upper_bound(connect, model, usd):
    hit, config = Say("Hi.", usage=Usage(1000, cached=800)), {"prices": {"input": 2, "output": 4}}
    receipt = connect("moonshot", [hit], model=model, config=config)[1].ask().receipt
    assert receipt["cost_usd"] == pytest.approx(usd) == cost_of(Prices(**receipt["prices"]), receipt)
    assert receipt.get("cost_is_upper_bound", False) == ("made-up" in model)


@pytest.mark.parametrize("route", ["", "converse/"])
def test_a_model_on_bedrock_has_a_price(route):
    assert prices_for(Config(model=f"bedrock/{route}us.anthropic.claude-sonnet-5-5")).output >= 10


@pytest.mark.parametrize("model", ["litellm_proxy/alias", "openai/claude-sonnet-5-5"])
@pytest.mark.parametrize(("header", "usd"), [("0.25", 0.25), ("0.0", None), ("None", None), ("nan", None)])
def test_a_proxys_own_cost_is_used_unless_it_has_none(connect, model, header, usd):
    answer = Raw({"choices": [], "usage": {"prompt_tokens": 9}}, headers={"x-litellm-response-cost": header})
    server, _ = connect("openai", [answer])
    receipt = ToyRun({"model": model, "api_base": server.url, "max_cost": 1}).ask().receipt
    assert (receipt["cost_usd"], receipt.get("cost_reported", False)) == (usd, bool(usd))


@pytest.mark.parametrize(
    ("model", "params", "marked"),
    [
        ("openai/claude-sonnet-5-5", {}, True),
        ("openai/alias", {"cache_control": {"type": "ephemeral"}}, True),
        ("openai/alias", {}, False),
    ],
)
def test_claude_behind_a_gateway_is_asked_to_cache(connect, model, params, marked):
    server, run = connect("openai", model=model, config={"params": params})
    run.play(2)
    assert [message.cache_mark for message in server.requests[1].messages] == [False, False, False, marked]


def test_a_gateway_that_refuses_cache_marks_plays_without(connect):
    refusal = Fail(400, "Extra inputs are not permitted: cache_control")
    server, run = connect("openai", [refusal], model="openai/claude-sonnet-5-5")
    assert run.play(1).state.turn == 1
    assert [seen.messages[0].cache_mark for seen in server.requests] == [True, False]


HOUR = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
HALF_A_DAY = {"prompt_cache_options": {"ttl": "12h"}}


@pytest.mark.parametrize(
    ("wire", "params", "own", "per_million"),
    [
        ("anthropic", HOUR, PRICES, 2),
        ("anthropic", HOUR, PRICES | {"cache_write": 1.25}, 2),
        ("anthropic", HOUR, PRICES | {"cache_write": 3}, 3),
        ("responses", {}, None, 2.5),
        ("responses", HALF_A_DAY, None, 5),
        ("responses", {"extra_body": HALF_A_DAY}, None, 5),
        ("responses", HALF_A_DAY, PRICES, 2.5),
    ],
)
def test_a_cache_write_costs_what_its_lifetime_does(connect, wire, params, own, per_million):
    written = Say("Hello.", usage=Usage(1000, written=1000))
    server, run = connect(wire, [written], config={"params": params, "prices": own})
    assert run.ask().receipt["cost_usd"] == pytest.approx(per_million / 1000)
    assert ("'ttl'" in str(server.requests[0].body)) == bool(params)


@pytest.mark.parametrize("asks", [True, False])
def test_writes_of_two_lifetimes_in_one_call_are_priced_as_the_provider_splits_them(connect, asks):
    claude = {"cache_creation_input_tokens": 3000, "cache_creation": {"ephemeral_1h_input_tokens": 1000}}
    split = {"cache_write_tokens": 3000, "cache_write_tokens_details": {"ttl_12h_tokens": 1000}}
    gpt = {"input_tokens": 3000, "input_tokens_details": split}
    for wire, params, usage, usd in [
        ("anthropic", HOUR, claude, 0.009),
        ("responses", HALF_A_DAY, gpt, 0.01),
    ]:
        _, run = connect(wire, [Raw({"usage": usage})], config={"params": params if asks else {}})
        receipt = run.ask().receipt
        assert receipt["cost_usd"] == pytest.approx(usd) == cost_of(Prices(**receipt["prices"]), receipt)


def test_a_promotion_that_the_table_still_lists_has_ended():
    bundled = load_config(CONFIGS / "gemini.yaml", {})
    bare = Config(model=bundled.model)
    assert (prices_for(bare).input, prices_for(bare).output) == (1.5, 7.5)
    assert "promotion ended" in describe_prices(bare)
    assert describe_prices(bundled).endswith("$1.5 input, $0.15 cached, $7.5 output, from the config.")


@pytest.mark.parametrize(
    ("model", "said"),
    [
        ("moonshot/kimi-k3", "$15 output, from the table in litellm 1."),
        ("openrouter/someone/made-up", "OpenRouter reports"),
        ("openai/made-up", "No price"),
    ],
)
def test_prices_are_told_with_their_source(model, said):
    assert said in describe_prices(Config(model=model))


@pytest.mark.parametrize("wire", ["responses", "gemini", "moonshot"])
def test_reasoning_tokens_are_in_the_receipt(connect, wire):
    usage = {
        "prompt_tokens": 9,
        "completion_tokens": 80,
        "completion_tokens_details": {"reasoning_tokens": 40},
    }
    answer = Raw({"choices": [], "usage": usage}) if wire == "moonshot" else Say("Hi.", usage=Usage(9, 80))
    receipt = connect(wire, [answer])[1].ask().receipt
    assert (receipt["reasoning_tokens"], receipt["output_tokens"]) == (40, 80)


@pytest.mark.parametrize("wire", ["moonshot", "anthropic", "responses"])
@pytest.mark.parametrize("stream", [False, True])
def test_a_lost_answer_is_estimated_at_no_less_than_it_cost(connect, wire, stream):
    longest = Say("word " * 75, cut_off=True)
    config = {"params": {"max_tokens": 100, "stream": stream}}
    server, run = connect(wire, [longest], config=config, cache=False)
    paid = run.ask().receipt["cost_usd"]
    assert [(wait.maybe_billed, wait.last) for wait in run.waits] == [(True, False)]
    assert 1 < run.waits[0].estimate_usd / (server.bill.usd - paid) < 2


def test_an_estimate_is_no_less_than_the_dearest_call_and_only_a_lost_answer_has_one(connect):
    script = [Say("Hi.", usage=Usage(10**6)), Fail(503), Fail(504), HangUp()]
    _, run = connect("moonshot", script)
    run.play(2)
    assert [(wait.status, wait.estimate_usd) for wait in run.waits] == [(503, None), (504, 3), (None, 3)]


@pytest.mark.parametrize("answered", [False, True])
def test_the_last_lost_answer_before_a_stop_is_told_too(connect, answered):
    server, run = connect("moonshot", lambda seen: HangUp(), config={"max_wait": 5}, answered=answered)
    with pytest.raises(Stop):
        run.ask()
    assert [wait.last for wait in run.waits if wait.estimate_usd] == [False] * (server.count - 1) + [True]


def typical_player(seen):
    """Keeps notes at half their budget, and says about 200 tokens a turn."""
    if seen.is_handoff:
        return Say("Went up. " * 132)
    if seen.turn % 5 == 1 and len(seen.tools) == 2:
        return Say(calls=[press("a"), notes(f"{seen.prefixes[-1][:7]} " + "and " * 498)])
    return Say("and " * (100 if len(seen.tools) == 2 else 185), [press("a")])


@pytest.mark.parametrize(
    ("wire", "cache", "rules"),
    [
        ("moonshot", True, {}),
        ("moonshot", False, {}),
        ("anthropic", True, {}),
        ("anthropic", True, {"notes_shown": "on_change"}),
        ("anthropic", True, {"notes_shown": "never"}),
        ("anthropic", True, {"screenshots_kept": 1}),
        ("moonshot", True, {"screenshots_kept": 3}),
    ],
)
@pytest.mark.slow
def test_the_forecast_is_close_to_a_runs_bill(connect, wire, cache, rules):
    server, run = connect(wire, typical_player, cache=cache, rules={"handoff_every": 10, **rules})
    run.play(25)
    expected = forecast(run.setup.config, run.rules, (160, 144), 25)
    assert (expected.cached_usd if cache else expected.uncached_usd) == pytest.approx(
        server.bill.usd, rel=0.1
    )


def test_the_forecast_follows_its_arguments():
    def usd(turns=60, size=(160, 144), **options):
        return forecast(Config(model="moonshot/kimi-k3"), WORKING, size, turns, **options).cached_usd

    assert usd(0) == 0
    assert usd(30) - usd(29) < usd(31) - usd(30), "turn 31 also pays for a handoff"
    assert usd(size=(240, 160)) > usd()
    assert usd(output_tokens=2000) > 2 * usd()
    assert usd(3 * 10**9) == pytest.approx(10**6 * usd(3000), rel=0.01)
