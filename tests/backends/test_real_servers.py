"""Opt-in checks against a real Ollama and a real LiteLLM proxy.

They start the `vharness` that VHARNESS_TEST_PROGRAM names, such as one installed from a wheel, or else this
checkout's. For Ollama, make model.gguf and mmproj.gguf as test_real_model.py says, and in their folder:

    cp CHECKOUT/tests/backends/smolvlm.Modelfile Modelfile
    micromamba create -y -p ./ollama -c conda-forge "ollama=0.24.0=cpu*"
    export OLLAMA_HOST=127.0.0.1:11500 OLLAMA_MODELS=$PWD/models OLLAMA_NO_CLOUD=1
    ollama/bin/ollama serve &
    ollama/bin/ollama create smolvlm
    export VHARNESS_TEST_OLLAMA_URL=http://$OLLAMA_HOST VHARNESS_TEST_ROM=/path/to/an/open/game.gbc

Each new picture takes that model some 30 seconds on one core, so a game with few screens is quickest.
The proxy needs an environment of its own:

    uv venv proxy && uv pip install --python proxy "litellm[proxy]==1.108.22"
    export VHARNESS_TEST_PROXY_PROGRAM=$PWD/proxy/bin/litellm
"""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import suppress
from copy import copy
from pathlib import Path

import httpx
import pytest
import yaml

from harness.backends.hosted.endpoint import ENVIRONMENT
from harness.bundled import CONFIGS
from tests.servers import KEY, Fail, Raw, Say, Server, autoplay, press
from tests.servers.billing import Rates

PROGRAM = os.environ.get("VHARNESS_TEST_PROGRAM", str(Path(sys.executable).with_name("vharness")))
OLLAMA, PROXY = os.environ.get("VHARNESS_TEST_OLLAMA_URL"), os.environ.get("VHARNESS_TEST_PROXY_PROGRAM")
ROM = os.environ.get("VHARNESS_TEST_ROM", "errand")
MASTER_KEY = f"sk-{secrets.token_hex(32)}"
# These keep the proxy from fetching anything.
PROXY_SWITCHES = (
    "LITELLM_TELEMETRY_DISABLED DISABLE_ADMIN_UI HF_HUB_OFFLINE LITELLM_LOCAL_AUTOROUTER_PRESETS "
    "LITELLM_LOCAL_BLOG_POSTS LITELLM_LOCAL_POLICY_TEMPLATES"
)
pytestmark = [pytest.mark.opt_in, pytest.mark.slow, pytest.mark.timeout(7200)]
needs_ollama = pytest.mark.skipif(not OLLAMA, reason="set VHARNESS_TEST_OLLAMA_URL to a running Ollama")
needs_proxy = pytest.mark.skipif(not PROXY, reason="set VHARNESS_TEST_PROXY_PROGRAM to the proxy's litellm")


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PROXY_KEY", MASTER_KEY)


def command(*arguments, status=0):
    done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def run_with(config, *flags):
    Path("config.yaml").write_text(json.dumps(config))
    return ["run", "--config", "config.yaml", "--rom", ROM, "--out", "run", *map(str, flags)]


def shown():
    return json.loads(command("show", "run", "--json"))


def post_to_ollama(path, body):
    return httpx.post(OLLAMA + path, json=body, timeout=None, trust_env=False)


def bundled_ollama(**changes):
    config = yaml.safe_load((CONFIGS / "ollama.yaml").read_text())
    config["params"] |= {"max_tokens": 40, "temperature": 0}
    return config | {"model": "ollama_chat/smolvlm"} | changes


@needs_ollama
def test_ollama_shows_the_model_its_whole_conversation_across_a_handoff_and_a_kill():
    bodies = []

    def relay(path, headers, content):
        bodies.append(json.loads(content))
        if len(bodies) == 35:
            first.kill()
        answer = post_to_ollama(path, bodies[-1])
        return Raw(answer.content, answer.status_code)

    with Server("ollama") as recorder:
        recorder.respond = relay
        first = subprocess.Popen(
            [PROGRAM, *run_with(bundled_ollama(api_base=recorder.url), "--max-turns", 40)]
        )
        assert first.wait() < 0
        command("resume", "run")
    summary = shown()
    assert (summary["turns"], summary["handoffs"], summary["forced_handoffs"]) == (40, 1, 0)
    assert summary["presses"] > 0
    command("verify", "run")

    def rendered(body):
        return post_to_ollama("/api/chat", body | {"_debug_render_only": True}).json()["_debug_info"]

    events = map(json.loads, Path("run/events.jsonl").read_text().splitlines())
    handoff = next(event["text"] for event in events if event["type"] == "handoff")
    assert rendered(bodies[29])["image_count"] == 30
    last = rendered(bodies[-1])
    assert last["image_count"] == 10
    assert handoff.strip()
    assert handoff in last["rendered_template"].partition("Assistant:")[0]


@needs_ollama
def test_the_same_ollama_through_v1_cuts_the_conversation_and_stops_the_run():
    config = bundled_ollama(model="openai/smolvlm", api_base=f"{OLLAMA}/v1")
    del config["params"]["num_ctx"]
    command(*run_with(config, "--max-turns", 12), status=1)
    assert shown()["stop_reason"] == "context_cut"


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    """Gives a real proxy's settings, and the scripted Claude behind it, which has another as its fallback."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    with Server("anthropic") as claude, Server("anthropic", model="anthropic/claude-haiku-5-5") as other:
        # No table has these prices, so a bill that matches them is the proxy's own.
        claude.wire = copy(claude.wire)
        rates = claude.wire.rates = Rates(2.2, 0.11, 11, 2.75)
        prices = {
            "input_cost_per_token": rates.input / 1e6,
            "output_cost_per_token": rates.output / 1e6,
            "cache_read_input_token_cost": rates.cached / 1e6,
            "cache_creation_input_token_cost": rates.write / 1e6,
        }
        models = [
            {"model_name": name, "litellm_params": server.config | prices | {"api_key": KEY}}
            for name, server in [("claude-sonnet-5-5", claude), ("alias", claude), ("other", other)]
        ]
        router = {
            "fallbacks": [{"claude-sonnet-5-5": ["other"]}],
            "num_retries": 0,
            "disable_cooldowns": True,
        }
        config = tmp_path_factory.mktemp("proxy") / "proxy.yaml"
        config.write_text(json.dumps({"model_list": models, "router_settings": router}))
        offline = os.environ | ENVIRONMENT | dict.fromkeys(PROXY_SWITCHES.split(), "True")
        offline["LITELLM_MASTER_KEY"] = MASTER_KEY
        arguments = [PROXY, "--config", config, "--host", "127.0.0.1", "--port", str(port)]
        with subprocess.Popen(arguments, env=offline, cwd=config.parent) as process:
            try:
                while process.poll() is None:
                    with suppress(httpx.TransportError):
                        httpx.get(f"http://127.0.0.1:{port}/health/liveliness", trust_env=False)
                        break
                    time.sleep(1)
                assert process.poll() is None, "the proxy did not start"
                yield {"api_base": f"http://127.0.0.1:{port}/v1", "api_key_env": "PROXY_KEY"}, claude
            finally:
                process.terminate()


@needs_proxy
@pytest.mark.parametrize(
    "model", ["anthropic/claude-sonnet-5-5", "openai/claude-sonnet-5-5", "litellm_proxy/alias"]
)
def test_a_run_through_the_proxy_is_cached_and_capped_by_its_cost(proxy, model):
    config, claude = proxy
    before = claude.bill.usd
    # Only in Anthropic's format does thinking between two calls keep its place.
    claude.play(autoplay if model.startswith("anthropic/") else lambda seen: Say(model, [press("a")], "Hm."))
    command(*run_with(config | {"model": model}, "--max-cost", 0.03, "--max-turns", 60))
    summary = shown()
    assert (summary["stop_reason"], claude.refusals) == ("max_cost", [])
    assert summary["cost_usd"] == pytest.approx(claude.bill.usd - before)
    assert summary["cache_hit_rate"] > 0.7
    command("verify", "run")


@needs_proxy
@pytest.mark.parametrize("model", ["anthropic/claude-sonnet-5-5", "openai/claude-sonnet-5-5"])
def test_the_proxys_fallback_stops_the_run(proxy, model):
    config, claude = proxy
    move = Say(calls=[press("a")])
    claude.play([move, move, Fail(529, "Overloaded", "overloaded_error"), move, move])
    command(*run_with(config | {"model": model}, "--max-turns", 4), status=1)
    assert (shown()["stop_reason"], shown()["turns"]) == ("model_changed", 2)
    command("resume", "run")
    assert shown()["turns"] == 4
