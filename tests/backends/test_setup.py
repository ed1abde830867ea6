"""What is refused before anything is sent, and which key goes where."""

import subprocess
import sys

import pytest

from harness.backends import hosted
from harness.bundled import CONFIGS, ROOT
from harness.config import load_config
from harness.errors import BadInput, Stop
from tests.backends.toy_run import ToyRun, setup_for
from tests.servers import KEY, Server

OTHER_KEY = "sk-other-0123456789abcdef"


def refusal(**config):
    with pytest.raises(BadInput) as refused:
        hosted.make(setup_for(**config))
    return str(refused.value)


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ({"model": "moonshoot/kimi-k3"}, "Did you mean moonshot/kimi-k3?"),
        ({"model": "Anthropic/claude-sonnet-5-5"}, "Did you mean anthropic/claude-sonnet-5-5?"),
        ({"model": "kimi-k3"}, "Did you mean moonshot/kimi-k3?"),
        ({"model": "google/gemini-3.8-flash"}, "Did you mean gemini/gemini-3.8-flash?"),
        ({"model": "randon"}, "Did you mean random?"),
        ({"model": "zzz"}, "PROVIDER/NAME"),
        ({"model": "Qwen/Qwen3-VL", "api_base": "http://127.0.0.1:1"}, "write openai/Qwen/Qwen3-VL"),
        ({"model": "openai/"}, "lacks a name"),
        ({"model": "ollama/llava"}, "ollama.yaml"),
        ({"model": "hosted_vllm/qwen"}, "needs api_base"),
        ({"model": "openai/x", "api_base": "http://127.0.0.1:port"}, "api_base must be a URL"),
    ],
)
def test_a_model_that_cannot_be_reached_by_that_name(config, said):
    assert said in refusal(**config)


@pytest.mark.parametrize(
    ("config", "variable"),
    [
        ({"model": "moonshot/kimi-k3"}, "MOONSHOT_API_KEY"),
        ({"model": "claude-sonnet-5-5"}, "ANTHROPIC_API_KEY"),
        ({"model": "gpt-6.2-sol"}, "OPENAI_API_KEY"),
        ({"model": "openai/gpt-6.2-sol", "api_base": "https://eu.api.openai.com/v1"}, "OPENAI_API_KEY"),
        ({"model": "gemini/gemini-3.8-flash"}, "GEMINI_API_KEY"),
        ({"model": "openrouter/a/b"}, "OPENROUTER_API_KEY"),
        ({"model": "xai/grok-4"}, "XAI_API_KEY"),
        ({"model": "mistral/pixtral"}, "MISTRAL_API_KEY"),
        ({"model": "openai/x", "api_base": "http://127.0.0.1:1", "api_key_env": "MY_API_KEY"}, "MY_API_KEY"),
    ],
)
def test_a_missing_key_is_named(config, variable):
    assert f"put {variable}=... in a .env file" in refusal(**config)


def test_a_missing_key_is_refused_without_loading_litellm():
    program = (
        "import sys; from harness.backends import hosted; from tests.backends.toy_run import setup_for\n"
        "try: hosted.make(setup_for(model='moonshot/kimi-k3'))\n"
        "except Exception as error: print(type(error).__name__, 'litellm' in sys.modules)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True) == "MissingKey False\n"
    )


def test_a_mangled_key_is_refused_without_being_shown(monkeypatch):
    monkeypatch.setenv("MOONSHOT_API_KEY", "sk-abc\u200bdef")
    said = refusal(model="moonshot/kimi-k3")
    assert "MOONSHOT_API_KEY" in said
    assert "sk-abc" not in said


def test_a_cap_needs_a_price(monkeypatch):
    monkeypatch.setenv("MOONSHOT_API_KEY", KEY)
    assert "prices: {" in refusal(model="moonshot/made-up", max_cost=5)


@pytest.mark.parametrize(
    "params",
    [
        {"messages": []},
        {"tools": []},
        {"model": "other"},
        {"stream": "maybe"},
        {"extra_headers": {"X-Title": "Pokémon"}},
        {"extra_body": {"stream": True}},
        {"n": 2},
        {"api_base": "http://127.0.0.1:1"},
        {"fallbacks": ["other"]},
        {"mock_response": "Hello"},
        {"success_callback": ["langfuse"]},
        {"num_retries": 3},
        {"drop_params": True},
        {"extra_body": {"system": "Go north first."}},
        {"extra_body": {"models": ["other"]}},
        {"extra_body": "text"},
        {"tool_choice": "none"},
        {"tool_choice": "required"},
        {"temperature": 0.3},
        {"reasoning_effort": "tremendous"},
        {"timeout": "long"},
        {"top_k": "a few"},
    ],
)
def test_params_that_cannot_be_honoured(monkeypatch, params):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    assert f"params.{next(iter(params))}" in refusal(model="anthropic/claude-sonnet-5-5", params=params)


@pytest.mark.parametrize(
    ("wire", "params", "sent"),
    [
        (
            "openai",
            {"temperature": 0.5, "top_k": 4, "extra_body": {"min_p": 0.1}},
            {"top_k": 4, "min_p": 0.1},
        ),
        ("openai", {"reasoning_effort": "low", "seed": 1}, {"reasoning_effort": "low", "seed": 1}),
        ("moonshot", {"reasoning_effort": "low"}, {"reasoning_effort": "low"}),
        ("responses", {"reasoning_effort": "low"}, {"reasoning": {"effort": "low"}, "store": False}),
        ("anthropic", {"reasoning_effort": "low"}, {"output_config": {"effort": "low"}}),
        ("anthropic", {"thinking": {"type": "adaptive"}}, {"thinking": {"type": "adaptive"}}),
        ("openrouter", {"extra_body": {"provider": {"only": ["a"]}}}, {"provider": {"only": ["a"]}}),
        ("gemini", {"max_tokens": 50}, {"generationConfig": {"max_output_tokens": 50}}),
    ],
)
def test_params_reach_the_server(connect, wire, params, sent):
    server, run = connect(wire, config={"params": params})
    run.play(2)
    assert {key: server.requests[1].body.get(key) for key in sent} == sent


@pytest.mark.parametrize(
    "model", ["openai/local", "openai/responses/local", "hosted_vllm/local", "deepinfra/a"]
)
def test_the_openai_key_is_not_sent_to_another_server(monkeypatch, model):
    monkeypatch.setenv("OPENAI_API_KEY", OTHER_KEY)
    with Server("responses" if "responses" in model else "openai") as server:
        assert ToyRun({"model": model, "api_base": server.url}).ask().calls
    assert OTHER_KEY not in str(server.requests[0].headers)


@pytest.mark.parametrize("config", [{"api_key_env": "MY_KEY"}, {"params": {"api_key": KEY}}])
def test_a_key_that_the_config_names_is_sent_and_hidden(monkeypatch, config):
    monkeypatch.setenv("MY_KEY", f" {KEY}\n")
    with Server("openai", key=KEY) as server:
        run = ToyRun(server.config | config)
        assert run.ask().calls
    assert run.setup.secrets.hide(KEY) == "[secret]"
    assert KEY not in str(server.requests[0].body)


def test_a_server_that_wants_a_key_after_all_says_how_to_give_one():
    with Server("openai", key=KEY) as server, pytest.raises(Stop, match="api_key_env"):
        ToyRun(server.config).ask()


def test_openais_own_host_always_gets_the_route_that_keeps_reasoning(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert hosted.make(setup_for(model="gpt-6.2-sol")).endpoint.model == "openai/responses/gpt-6.2-sol"


@pytest.mark.parametrize("name", ["llama-cpp", "vllm", "ollama"])
def test_a_bundled_local_config_plays_without_a_key(name):
    with Server("ollama" if name == "ollama" else "openai") as server:
        config = load_config(CONFIGS / f"{name}.yaml", {"api_base": server.url})
        run = ToyRun(config.model_dump()).play(3)
    assert (run.state.turn, run.total("cost_usd"), server.refusals) == (3, 0, [])


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_bundled_config_leaves_the_game_and_the_protocol_open(path, monkeypatch):
    monkeypatch.delenv("VHARNESS_ROM", raising=False)
    config = load_config(path, {})
    assert (config.protocol, config.rom) == (None, None)
    assert config.api_base is None or config.api_base.startswith("http://127.0.0.1:")


@pytest.mark.parametrize("wire", ["anthropic", "ollama"])
def test_an_api_base_may_end_in_v1_where_the_route_has_its_own_prefix(serve, wire):
    server = serve(wire)
    ToyRun({"model": server.model, "api_base": f"{server.url}/v1"}).ask()
    assert server.requests[0].path == server.wire.route
