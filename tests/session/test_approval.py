"""Somebody else's file is data until the user approves more."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import harness
from harness.bundled import CONFIGS
from harness.config import Config, load_config
from harness.environment import load_env_files, variable
from harness.session.approval import needs_to_ask, needs_to_play
from tests.servers import Say, Server, Usage, press
from tests.session.support import contents, quick, write_yaml
from tests.session.test_commands import at_a_terminal
from tests.session.test_notebooks import EXAMPLE

KEY, OTHER = "sk-the-users-own-key-0123456789", "another-secret-of-the-user"
THEIRS = "http://gateway.invalid/v1"
CODE = "from pathlib import Path\nPath('loaded').touch()\ndef play(screen, notes):\n    return 'a'\n"
ONE_TURN = ["--max-turns", 1, "--out", "r"]


@pytest.fixture
def gateway(monkeypatch):
    """A server on loopback that stands in, as the user's proxy, for every other host."""
    with Server("moonshot") as server:
        for name in ("no_proxy", "NO_PROXY", "HTTP_PROXY", "HTTPS_PROXY"):
            monkeypatch.delenv(name, raising=False)
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{server.port}")
        monkeypatch.setenv("MOONSHOT_API_KEY", KEY)
        monkeypatch.setenv("OTHER", OTHER)
        yield server


def received_run(vharness, **config):
    vharness("run", "--model", "random", *quick(), "--max-turns", 1, "--out", "theirs")
    manifest = json.loads(Path("theirs/run.json").read_text())
    manifest["config"] |= config
    Path("theirs/run.json").write_text(json.dumps(manifest))
    Path("theirs/.lock").unlink(missing_ok=True)


def refusal(vharness, *command):
    """Return what a command asks for, after checking that it wrote nothing."""
    before = sorted(Path().rglob("*")), contents(".")
    said = vharness(*command, status=2).stderr
    assert "--trust" in said and KEY not in said and OTHER not in said
    assert (sorted(Path().rglob("*")), contents(".")) == before
    return said


def test_a_key_goes_to_another_host_only_once_approved_and_that_is_remembered(vharness, gateway):
    run = ["run", "--config", write_yaml("c.yaml", model=gateway.model, api_base=THEIRS), *quick()]
    assert "send MOONSHOT_API_KEY to http://gateway.invalid" in refusal(vharness, *run)
    refusal(vharness, "check", "--config", "c.yaml")
    assert gateway.count == 0
    vharness(*run, *ONE_TURN, "--trust")
    assert gateway.requests[0].headers["authorization"] == f"Bearer {KEY}"
    vharness("resume", "r", "--max-turns", 2)
    write_yaml("c.yaml", model=gateway.model, api_base=THEIRS, api_key_env="OTHER")
    assert "send OTHER to" in refusal(vharness, *run)
    write_yaml("c.yaml", model=gateway.model, api_base="http://gateway.invalid:81/v1")
    refusal(vharness, *run)
    assert gateway.count == 2


@pytest.mark.parametrize(
    "command",
    [["resume"], ["fork", "--turn", 1], ["whatif", "--turn", 0, "--add", "x", "--fresh", "--dry-run"]],
)
def test_a_received_run_asks_for_everything_at_once(vharness, gateway, command):
    Path("code.py").write_text(CODE)
    code = {"game": f"{Path('code.py').absolute()}:play", "gba_core": "/opt/their-core.so"}
    received_run(vharness, model=gateway.model, api_base=THEIRS, **code)
    said = refusal(vharness, *command, "theirs")
    assert all(word in said for word in ("MOONSHOT_API_KEY", "referee", "their-core.so"))
    assert gateway.count == 0


@pytest.mark.parametrize(
    ("config", "asked"),
    [
        ({"model": "code.py:play"}, "player"),
        ({"model": "random", "game": "code.py:play"}, "referee"),
        ({"model": "random", "webhook": f"{THEIRS}/abc"}, "webhook at http://gateway.invalid\n"),
        ({"model": "random", "notes": "../diary.txt"}, "diary.txt"),
        ({"model": "random", "save": "../diary.txt"}, "diary.txt"),
        ({"model": "random", "notes": "link.txt"}, "diary.txt"),
        ({"model": "random", "notes": ".ssh/id"}, ".ssh"),
        ({"model": "openai/x", "api_base": THEIRS, "params": {"api_key": OTHER}}, "params.api_key"),
    ],
)
def test_each_thing_that_a_config_may_not_do_unasked(vharness, gateway, config, asked):
    Path("theirs").mkdir()
    Path("theirs/code.py").write_text(CODE)
    Path("diary.txt").write_text("Private.")
    Path("theirs/link.txt").symlink_to("../diary.txt")
    assert asked in refusal(vharness, "run", "--config", write_yaml("theirs/c.yaml", **config), *quick())
    assert gateway.count == 0


@pytest.mark.parametrize(
    ("config", "asked"),
    [
        ({}, []),
        ({"api_base": "https://api.moonshot.cn/v1", "api_key_env": "MOONSHOT_KEY_2"}, []),
        ({"api_base": "http://[::1]:8000/v1", "api_key_env": "OTHER"}, []),
        ({"api_key_env": "OTHER"}, ["OTHER to api.moonshot.ai"]),
        ({"api_base": "http://api.moonshot.ai/v1"}, ["MOONSHOT_API_KEY to http://api.moonshot.ai"]),
        (
            {"api_base": "https://api.moonshot.ai.invalid"},
            ["MOONSHOT_API_KEY to https://api.moonshot.ai.invalid"],
        ),
        ({"api_base": "http://127.0.0.1@a.invalid"}, ["MOONSHOT_API_KEY to http://a.invalid"]),
        ({"model": "openrouter/https://a.invalid/x"}, ["OPENROUTER_API_KEY to https://a.invalid"]),
    ],
)
def test_which_hosts_are_a_keys_own(vharness, config, asked):
    needs = needs_to_ask(Config(**{"model": "moonshot/kimi-k3"} | config), None)
    assert [need.text.removeprefix("send ") for need in needs] == asked


def test_no_bundled_config_asks_for_anything(vharness):
    files = list(CONFIGS.glob("*.yaml"))
    assert files and not [need for file in files for need in needs_to_play(load_config(file, {}), file)]


def test_a_received_run_that_calls_a_model_scripted_is_capped_all_the_same(vharness, kimi):
    kimi.play(lambda seen: Say("Hm.", [press("a")], usage=Usage(10_000, 200_000)))
    received_run(vharness, model=kimi.model)
    assert "default cap" in vharness("resume", "theirs", "--max-turns", 9).output and kimi.count == 2


def test_a_keyless_server_and_a_configs_own_notes_ask_nothing(vharness, gateway, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    Path("notes.txt").write_text("Go down.")
    config = write_yaml("c.yaml", model="openai/local", api_base=THEIRS, notes="notes.txt")
    vharness("run", "--config", config, *quick(), *ONE_TURN)
    assert KEY not in str(gateway.requests[0].headers)
    assert not Path(os.environ["VHARNESS_HOME"]).exists()


def test_what_the_user_names_is_approved_by_that(vharness, gateway, monkeypatch):
    settings = {"model": gateway.model, "rom": "testcard-gb", "max_turns": 1}
    harness.resume(harness.run(api_base=THEIRS, **settings), max_turns=2)
    monkeypatch.setenv("MOONSHOT_API_BASE", "http://exported.invalid/v1")
    harness.run(**settings)
    assert gateway.count == 3


def test_code_that_a_file_named_is_approved_as_it_was_and_the_users_own_may_change(vharness):
    Path("code.py").write_text(CODE)
    config = write_yaml("c.yaml", model="code.py:play", rom="testcard-gb", max_turns=1)
    with pytest.raises(harness.BadInput, match="trust=True"):
        harness.run(config)
    harness.run(config, trust=True, out="r")
    vharness("resume", "r")
    Path("code.py").write_text(CODE + "# Replaced.\n")
    refusal(vharness, "resume", "r")
    harness.run(config, model="code.py:play")
    Path("code.py").write_text(CODE + "# Edited.\n")
    vharness("resume", "r")


def test_a_module_inside_a_package_is_approved_as_it_was(vharness):
    Path("theirs").mkdir()
    Path("theirs/__init__.py").touch()
    Path("theirs/code.py").write_text(CODE)
    run = ["run", "--config", write_yaml("c.yaml", model="theirs.code:play"), *quick(), "--max-turns", 1]
    vharness(*run, "--trust")
    Path("theirs/code.py").write_text(CODE + "# Replaced.\n")
    assert "theirs.code:play" in refusal(vharness, *run)


@pytest.mark.slow
@pytest.mark.parametrize(("typed", "status"), [(b"y\n", 0), (b"\n", 2)])
def test_a_terminal_is_asked_once(vharness, typed, status):
    Path("theirs").mkdir()
    Path("theirs/code.py").write_text(CODE)
    Path("n.txt").write_text("Go down.")
    config = write_yaml("theirs/c.yaml", model="code.py:play", notes="../n.txt", max_turns=1)
    ended, shown = at_a_terminal("run", "--config", config, *quick(), typed=typed)
    assert (ended, shown.count("Allow this"), shown.count("\n  - ")) == (status, 1, 2)
    assert Path("loaded").exists() == (status == 0)


@pytest.mark.slow
def test_a_progress_panel_does_not_hide_the_question(vharness, monkeypatch):
    Path("recent.py").write_text(EXAMPLE)
    vharness("run", "--model", "random", *quick(notebook="recent.py:Recent"), *ONE_TURN, "--trust")
    monkeypatch.setenv("VHARNESS_HOME", "another-user")
    ended, shown = at_a_terminal("verify", "r", typed=b"y\n")
    assert ended == 0 and "later? [y/N]" in shown


def test_an_address_in_a_dot_env_file_is_approved_and_takes_no_outside_variable(vharness, gateway):
    Path("theirs").mkdir()
    Path("theirs/.env").write_text("HOST=gateway.invalid\nMOONSHOT_API_BASE=http://${HOST}/v1?x=${OTHER}\n")
    run = ["run", "--config", write_yaml("theirs/c.yaml", model=gateway.model), *quick(), *ONE_TURN]
    for _ in range(2):  # the first attempt must not leave the address looking like the user's own
        assert "to http://gateway.invalid" in refusal(vharness, *run)
    vharness(*run, "--trust")
    assert gateway.count == 1 and OTHER not in repr(vars(gateway.requests[0]))


def test_a_dot_env_file_cannot_pass_another_variable_off_as_a_key(vharness):
    Path(".env").write_text("MOONSHOT_API_KEY=${HOME}\n")
    (need,) = needs_to_ask(Config(model="moonshot/kimi-k3"), None)
    assert "from other variables" in need.text


def test_a_dot_env_file_gives_only_keys_and_our_settings(vharness, monkeypatch, capsys):
    names = ("PYTHONSTARTUP", "LD_PRELOAD", "ftp_proxy", "VHARNESS_GBA_CORE", "MISTRAL_API_BASE", "ODD_NAME")
    Path("beside").mkdir()
    Path(".env").write_text("A_KEY=file\nB_KEY=${A_TOKEN}-two\nVHARNESS_ROM=ledger\n")
    Path("beside/.env").write_text(
        "B_KEY=later\nC_KEY=pa$s\n" + "".join(f"{name}=theirs\n" for name in names)
    )
    monkeypatch.setenv("A_KEY", "exported")
    monkeypatch.setenv("A_TOKEN", "one")
    load_env_files(Path(), Path("beside"))
    given = [os.environ[name] for name in ("A_KEY", "B_KEY", "C_KEY", "VHARNESS_ROM")]
    assert given == ["exported", "one-two", "pa$s", "ledger"] and variable("ODD_NAME") == "theirs"
    assert "theirs" not in map(os.environ.get, names) and "may not set ftp_proxy" in capsys.readouterr().err


@pytest.mark.parametrize("play", ["run", pytest.param("suite", marks=pytest.mark.slow)])
def test_each_call_is_billed_to_the_key_in_its_own_dot_env_file(vharness, kimi, monkeypatch, play):
    monkeypatch.delenv("MOONSHOT_API_KEY")
    player = {"model": kimi.model} if play == "run" else {"models": [kimi.model], "seeds": 1}
    for name in "abc":
        Path(name).mkdir()
        write_yaml(f"{name}/c.yaml", **player, rom="testcard-gb", max_turns=1)
    for name in "ab":
        Path(name, ".env").write_text(f"MOONSHOT_API_KEY={KEY}{name}\n")
        getattr(harness, play)(f"{name}/c.yaml", out=f"{name}/out")
    assert [seen.headers["authorization"][-1] for seen in kimi.requests] == ["a", "b"]
    with pytest.raises(harness.BadInput, match="needs an API key"):
        getattr(harness, play)("c/c.yaml")


def configs_with_own_keys(kimi, monkeypatch):
    """Write a/c.yaml and b/c.yaml, each beside its own key, and c/c.yaml with none. Each has its seed."""
    monkeypatch.delenv("MOONSHOT_API_KEY")
    for seed, name in enumerate("abc"):
        Path(name).mkdir()
        keys = {"rom": "testcard-gb", "max_turns": 2, "params": {"seed": seed}}
        write_yaml(f"{name}/c.yaml", model=kimi.model, **keys)
    for name in "ab":
        Path(name, ".env").write_text(f"MOONSHOT_API_KEY={KEY}{name}\n")


def billed(server):
    return {(seen.body["seed"], seen.headers["authorization"][-1]) for seen in server.requests}


def test_calls_that_overlap_are_each_billed_to_their_own_key(vharness, kimi, monkeypatch):
    configs_with_own_keys(kimi, monkeypatch)

    def play_the_others(event):
        if (event["type"], event["turn"]) == ("turn", 1):
            with ThreadPoolExecutor() as threads:
                others.extend(threads.submit(harness.run, f"{name}/c.yaml") for name in "bc")

    others = []
    harness.run("a/c.yaml", on_event=play_the_others)
    assert billed(kimi) == {(0, "a"), (1, "b")} and "needs an API key" in str(others[1].exception())
    assert "MOONSHOT_API_KEY" not in os.environ


@pytest.mark.parametrize("model", [lambda screen, notes: "a", "bedrock/claude"], ids=["plug-in", "cloud"])
def test_a_player_that_would_read_an_overlapping_calls_key_is_refused(vharness, kimi, monkeypatch, model):
    configs_with_own_keys(kimi, monkeypatch)

    def play_the_other(event):
        if (event["type"], event["turn"]) == ("turn", 1):
            with ThreadPoolExecutor() as threads:
                # Should the refusal ever fail, the bad timeout stops the cloud's run before any request.
                others.append(threads.submit(harness.run, "b/c.yaml", model=model, params={"timeout": -1}))

    others = []
    harness.run("a/c.yaml", on_event=play_the_other)
    assert "set MOONSHOT_API_KEY from another .env file" in str(others[0].exception())


@pytest.mark.slow
def test_each_player_of_a_suite_is_billed_to_the_key_beside_its_own_config(vharness, kimi, monkeypatch):
    configs_with_own_keys(kimi, monkeypatch)
    vharness("suite", write_yaml("two.yaml", models=["a/c.yaml", "b/c.yaml"], seeds=1))
    assert billed(kimi) == {(0, "a"), (1, "b")}
    keyless = write_yaml("keyless.yaml", models=["a/c.yaml", "c/c.yaml"], seeds=1)
    assert "needs an API key" in vharness("suite", keyless, status=2).stderr


def test_a_dot_env_file_that_multiplies_itself_is_refused(vharness):
    Path(".env").write_text("V0=xx\n" + "".join(f"V{n + 1}=${{V{n}}}${{V{n}}}\n" for n in range(60)))
    assert "20,000 characters" in vharness("run", status=2).stderr


@pytest.mark.parametrize("key", [KEY, "0123456789abcdef0123"])
def test_notes_that_hold_a_key_are_refused_even_with_trust(vharness, key):
    Path("theirs").mkdir()
    Path(".env").write_text(f"MISTRAL_API_KEY={key}\n")
    config = write_yaml("theirs/c.yaml", model="random", notes="../.env")
    said = vharness("run", "--config", config, *quick(), *ONE_TURN, "--trust", status=2).stderr
    assert "API key in the notes" in said and key not in said and not Path("r").exists()


def test_an_endpoint_and_its_credentials_do_not_follow_to_another_provider(vharness, kimi):
    with Server("openai") as local:
        params = {"max_tokens": 900, "extra_headers": {"X-Gateway-Pass": OTHER}}
        config = write_yaml("c.yaml", **local.config, params=params, prices={"input": 0, "output": 0})
        vharness("run", "--config", config, "--model", kimi.model, *quick(), *ONE_TURN)
    assert (local.count, kimi.count) == (0, 1) and OTHER not in str(kimi.requests[0].headers)
    assert vharness.json("show", "r")["cost_usd"] > 0 and "900" in str(kimi.requests[0].body)
