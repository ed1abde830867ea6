"""No setting silently does nothing, and one that only shows reasoning does not change the player."""

import pytest

from harness.backends.identity import player_identity
from harness.bundled import CONFIGS
from harness.config import load_config
from tests.backends.toy_run import ToyRun
from tests.servers import Fail

SONNET = "anthropic/claude-sonnet-5-5"


def from_yaml(tmp_path, params):
    (tmp_path / "config.yaml").write_text(f"params: {params}\n")
    return {"params": load_config(tmp_path / "config.yaml", {}).params}


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ('{temperature: "0.7", seed: " 3"}', {"temperature": 0.7, "seed": 3}),
        ("\n  temperature: 0,7\n  top_p: 0,950", {"temperature": 0.7, "top_p": 0.95}),
        ('{parallel_tool_calls: "False"}', {"parallel_tool_calls": False}),
        ("{reasoning_effort: LOW}", {"reasoning_effort": "low"}),
        ('{extra_body: {top_k: "40", kwargs: {think: "false"}}}', {"top_k": 40, "kwargs": {"think": False}}),
        ('{stop: "false", extra_body: {session: "12"}}', {"stop": "false", "session": "12"}),
    ],
)
def test_numbers_and_switches_typed_as_text_are_read_as_meant(connect, tmp_path, written, sent):
    server, run = connect("openai", config=from_yaml(tmp_path, written))
    run.ask()
    assert repr({key: server.requests[0].body[key] for key in sent}) == repr(sent)
    assert run.backend.warnings == []


@pytest.mark.parametrize(
    ("wire", "params", "said"),
    [
        ("moonshot", {"temperature": 0.7}, "params.temperature does nothing"),
        ("gemini", {"frequency_penalty": 1}, "params.frequency_penalty does nothing"),
        ("responses", {"seed": 1}, "params.seed does nothing"),
        ("responses", {"extra_body": {"min_p": 0.1}}, "params.extra_body.min_p does nothing"),
        ("openai", {"temprature": 0.7}, "Did you mean temperature?"),
        ("openai", {"extra_body": {"temprature": 0.7}}, "Did you mean temperature?"),
        ("openai", {"temperature": 0, "7": None}, "not 0,7"),
        ("ollama", {"tool_choice": "required"}, "params.tool_choice does nothing"),
        ("moonshot", {}, "1.5 million tokens a day"),
    ],
)
def test_a_setting_that_may_do_nothing_is_named(connect, wire, params, said):
    server, run = connect(wire, config={"params": params})
    assert said in run.backend.warnings[0]
    assert server.count == 0


@pytest.mark.parametrize(
    ("wire", "name", "key", "asked"),
    [
        ("anthropic", "claude", "thinking", {"type": "adaptive", "display": "summarized"}),
        ("responses", "gpt", "reasoning", {"summary": "auto"}),
        ("gemini", "gemini", "generationConfig", {"thinkingConfig": {"includeThoughts": True}}),
    ],
)
def test_a_bundled_config_asks_for_summaries_and_for_nothing_else(connect, wire, name, key, asked):
    config = load_config(CONFIGS / f"{name}.yaml", {})
    bodies = []
    for params in (config.params, player_identity(config.model_dump())["params"]):
        server, run = connect(wire, config={"params": params})
        assert (bool(run.ask().reasoning), run.backend.warnings) == (True, [])
        bodies.append(server.requests[0].body)
    assert bodies[0] == bodies[1] | {key: bodies[1].get(key, {}) | asked} != bodies[1]


def test_asking_for_summaries_does_not_make_a_model_think(connect):
    config = {"params": {"show_reasoning": True}}
    server, run = connect("anthropic", model="anthropic/claude-sonnet-4-6", config=config)
    run.ask()
    assert "thinking" not in server.requests[0].body


def test_an_account_that_may_not_see_summaries_plays_without(connect):
    refusal = Fail(400, "Your organization must be verified to generate reasoning summaries.")
    config = {"params": {"show_reasoning": True}}
    server, run = connect(
        "responses", lambda seen: refusal if "reasoning" in seen.body else None, config=config
    )
    assert (run.play(2).state.turn, server.count) == (2, 3)
    assert "must be verified" in run.waits[0].cause


def test_an_older_gpt_can_be_told_to_read_its_earlier_reasoning(connect):
    params = {"reasoning_effort": "low", "show_reasoning": True}
    params["extra_body"] = {"reasoning": {"context": "all_turns"}}
    server, run = connect("responses", model="openai/responses/gpt-5.5", config={"params": params})
    assert (bool(run.ask().calls), run.backend.warnings) == (True, [])
    assert server.requests[0].body["reasoning"] == {
        "effort": "low",
        "context": "all_turns",
        "summary": "auto",
    }


def test_ollamas_config_sets_the_context_and_forbids_cutting(connect):
    config = load_config(CONFIGS / "ollama.yaml", {})
    server, run = connect("ollama", model=config.model, config={"params": config.params})
    run.ask()
    body = server.requests[0].body
    assert (body["options"]["num_ctx"], body["truncate"], body["shift"]) == (65536, False, False)
    assert (body["model"].endswith("-instruct"), run.backend.warnings) == (True, [])


@pytest.mark.parametrize("model", ["moonshot/kimi-k3", "moonshot/kimi-next"])
def test_a_required_call_adds_no_words_to_the_prompt(connect, model):
    config = {"params": {"tool_choice": "required"}}
    server, run = connect("moonshot", model=model, config=config, rules={"handoff_every": 1})
    run.play(2)
    assert [seen.body.get("tool_choice") for seen in server.requests] == ["required", None, "required"]
    assert (len(server.requests[0].messages), len(run.backend.warnings)) == (1, 1)


SUMMARIZED = {"thinking": {"type": "adaptive", "display": "summarized"}}


@pytest.mark.parametrize(
    ("wire", "model", "params", "sent"),
    [
        ("moonshot", "moonshot/kimi-next", {"reasoning_effort": "low"}, {"reasoning_effort": "low"}),
        ("moonshot", "moonshot/kimi-next", {"thinking": {"type": "off"}}, {"thinking": {"type": "off"}}),
        ("openai", "hosted_vllm/next", {"verbosity": "low"}, {"verbosity": "low"}),
        ("responses", "openai/responses/next", {"verbosity": "low"}, {"text": {"verbosity": "low"}}),
        ("anthropic", "anthropic/claude-next", {"show_reasoning": True}, SUMMARIZED),
        ("anthropic", "anthropic/claude-next", SUMMARIZED, SUMMARIZED),
        (
            "anthropic",
            "anthropic/next",
            {"reasoning_effort": "low"},
            SUMMARIZED | {"output_config": {"effort": "low"}},
        ),
        (
            "gemini",
            "gemini/gemini-next",
            {"reasoning_effort": "xhigh"},
            {"generationConfig": {"max_output_tokens": 8000, "thinkingConfig": {"thinkingLevel": "xhigh"}}},
        ),
    ],
)
def test_settings_for_a_model_newer_than_litellm_go_to_the_server(connect, wire, model, params, sent):
    server, _ = connect(wire)
    run = ToyRun({"model": model, "api_base": server.url, "params": params})
    run.ask()
    assert {key: server.requests[0].body.get(key) for key in sent} == sent
    assert not any("params." in warning for warning in run.backend.warnings)


@pytest.mark.parametrize(
    ("model", "params", "player"),
    [
        (SONNET, {"stream": True, "show_reasoning": "true", "seed": None}, {}),
        (SONNET, {"timeout": 900, "request_timeout": "900", "api_key": "[secret]"}, {}),
        (SONNET, {"extra_headers": {"Authorization": "Bearer one"}}, {}),
        (SONNET, {"extra_headers": {"anthropic-beta": "a"}}, {"extra_headers": {"anthropic-beta": "a"}}),
        (SONNET, {"max_tokens": 50, "eos_token": 2}, {"max_tokens": 50, "eos_token": 2}),
        (SONNET, {"thinking": {"type": "adaptive", "display": "summarized"}}, {}),
        (SONNET, {"temperature": "0,7"}, {"temperature": 0.7}),
        ("anthropic/claude-opus-4-7", {"thinking": {"type": "adaptive"}}, {"thinking": {"type": "adaptive"}}),
        (
            "openai/gpt",
            {"reasoning_effort": {"effort": "low", "summary": "auto"}},
            {"reasoning_effort": "low"},
        ),
        ("openai/gpt", {"extra_body": {"reasoning": {"summary": "auto"}}}, {}),
        ("openai/gpt", {"reasoning": {"context": "all_turns"}}, {"reasoning": {"context": "all_turns"}}),
        ("gemini/gemini", {"thinking_config": {"includeThoughts": True}}, {}),
    ],
)
def test_the_settings_that_make_a_player(model, params, player):
    assert player_identity({"model": model, "params": params}) == {"model": model, "params": player}
