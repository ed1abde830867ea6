"""Files as people write them, and bad input."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from harness.config import layered, load_config, with_absolute_paths
from harness.consoles.cartridge import builtin_cartridge
from harness.games.catalogue import adapters
from harness.protocols import load_protocol
from harness.userfiles import read_settings
from tests.session.support import VHARNESS, quick, script

CLEAN = (
    "model: random\nrom: roms/new.gb\nmax_turns: 2000\nmax_cost: 25\nprices:\n  input: 0.5\n  output: 15\n"
)
BOMB = "params:\n  a0: &a0 [x, x, x]\n" + "".join(
    f"  a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12)
)


@pytest.mark.parametrize(
    "written",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("utf-16-be"),
        *(
            CLEAN.replace(old, new).encode()
            for old, new in [
                ("\n", "\r\n"),
                ("\n", "\r"),
                ("\n", "  \n\n"),
                ("roms/new.gb", r"roms\new.gb"),
                ("roms/new.gb", r'"roms\new.gb"'),
                ("roms/new.gb", r'".\\roms\\new.gb"'),
                ("roms/new.gb", "~/roms/new.gb"),
                ("max_turns", "Max-Turns"),
                ("max_turns", "max turns"),
                ("input", "Input"),
                ("random", "Random"),
                ("2000", '"2,000"'),
                ("2000", "2_000"),
                ("2000", "02000"),
                ("2000", "2e3"),
                ("25", "$25"),
                ("25", "25.00 USD"),
                ("0.5", "$.50"),
                ("model:", "seed:\nprotocol: ''\napi_base: ~\nparams:\nmodel:"),
            ]
        ),
    ],
)
def test_a_config_as_people_write_it(vharness, tmp_path, monkeypatch, written):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("clean.yaml").write_text(CLEAN)
    Path("c.yaml").write_bytes(written)
    assert load_config(Path("c.yaml"), {}) == load_config(Path("clean.yaml"), {})


def test_an_empty_config_is_the_defaults(vharness):
    Path("c.yaml").write_text("# Nothing yet.\n")
    assert load_config(Path("c.yaml"), {}) == load_config(None, {})


def test_flags_beat_the_file_which_beats_the_environment(vharness, tmp_path, monkeypatch):
    monkeypatch.setenv("VHARNESS_ROM", "environment.gb")
    Path("configs").mkdir()
    Path("configs/c.yaml").write_text("rom: file.gb\nseed: 3\n")
    assert load_config(None, {}).rom == str(tmp_path / "environment.gb")
    assert load_config(Path("configs/c.yaml"), {}).rom == str(tmp_path / "configs/file.gb")
    config = load_config(Path("configs/c.yaml"), {"rom": "flag.gb"})
    assert (config.rom, config.seed) == (str(tmp_path / "flag.gb"), 3)


def test_a_protocol_file_from_windows_has_the_same_fingerprint(vharness):
    text = "extends: blank-page-v1\nhandoff_every: 1000\nsummary_prompt: |\n  Sum up.\n  Place:\t町\n"
    Path("clean.yaml").write_text(text, encoding="utf-8")
    loose = (
        text.replace("\n", "\r\n").replace("handoff_every: 1000", 'Handoff-Every: "1,000"')
        + "max_buttons:\r\n"
    )
    Path("loose.yaml").write_bytes(loose.encode("utf-16"))
    assert load_protocol("loose.yaml").fingerprint == load_protocol("clean.yaml").fingerprint
    assert load_protocol("loose.yaml").rules.summary_prompt == "Sum up.\nPlace:\t町\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.slow
def test_the_key_is_read_from_a_dot_env_file(vharness, kimi, monkeypatch, encoding):
    monkeypatch.delenv("MOONSHOT_API_KEY")
    Path(".env").write_bytes('export MOONSHOT_API_KEY = "from-the-file-123"\r\n'.encode(encoding))
    vharness("run", "--config", "kimi-k3.yaml", *quick(), "--max-turns", 1)
    assert kimi.requests[0].headers["authorization"] == "Bearer from-the-file-123"


CONFIG = ["--config", "c.yaml"]
PROTOCOL = ["--protocol", "p.yaml"]
EXTENDS = "extends: blank-page-v1\n"
ROM = builtin_cartridge("testcard-gb").data
REFUSALS = {
    "missing rom": ({}, ["--rom", "no.gb"], "no ROM at"),
    "truncated rom": ({"a.gb": ROM[:16384]}, ["--rom", "a.gb"], "truncated"),
    "not a rom": ({"a.gb": "hello " * 999}, ["--rom", "a.gb"], "not a Game Boy"),
    "missing config": ({}, ["--config", "kimi-k4.yaml"], "Did you mean kimi-k3.yaml?"),
    "missing key": ({}, ["--config", "kimi-k3.yaml"], "MOONSHOT_API_KEY"),
    "unknown key": (
        {"c.yaml": "seed: 1\nmax_turn: 5"},
        CONFIG,
        "line 2: unknown key max_turn. Did you mean max_turns?",
    ),
    "unknown price": ({"c.yaml": "prices: {inpt: 1, output: 1}"}, CONFIG, "Did you mean input?"),
    "duplicate": ({"c.yaml": "seed: 1\nseed: 2"}, CONFIG, "line 2: seed is already set on line 1"),
    "duplicate spelling": (
        {"c.yaml": "max_turns: 1\nMax-Turns: 2"},
        CONFIG,
        "line 2: max_turns is already set",
    ),
    "decimal comma in braces": ({"c.yaml": "params: {temperature: 0,7}"}, CONFIG, "write 0.7"),
    "nested duplicate": ({"c.yaml": "params:\n  a: 1\n  a: 2"}, CONFIG, "line 3"),
    "thousands or fraction": ({"c.yaml": "max_turns: 2.000"}, CONFIG, "line 1: max_turns: 2.000 could be"),
    "decimal comma": ({"c.yaml": "max_cost: 2,50"}, CONFIG, "line 1: max_cost"),
    "other currency": ({"c.yaml": "max_cost: €25"}, CONFIG, "US dollars"),
    "not a number": ({"c.yaml": "max_cost: .nan"}, CONFIG, "max_cost"),
    "yes": ({"c.yaml": "max_turns: yes"}, CONFIG, "must be a number"),
    "empty flag": ({}, ["--max-cost", ""], "--max-cost is empty"),
    "negative": ({}, ["--max-turns", "-5"], "max_turns"),
    "no space": ({"c.yaml": "model:random"}, CONFIG, "space after the colon"),
    "broken yaml": ({"c.yaml": "seed: 1\nparams: {a: [}"}, CONFIG, "line 2"),
    "legacy encoding": (
        {"c.yaml": "seed: 1\nrom: 口袋.gb".encode("gbk")},
        CONFIG,
        "line 2: this is not UTF-8",
    ),
    "runaway aliases": ({"c.yaml": BOMB}, CONFIG, "aliases"),
    "circular alias": ({"c.yaml": "params: &a {b: *a}"}, CONFIG, "aliases"),
    "deep": ({"c.yaml": "params: " + "[" * 5000}, CONFIG, "c.yaml"),
    "huge": ({"c.yaml": "#" * 2_000_000}, CONFIG, "too large"),
    "python tag": ({"c.yaml": "seed: !!python/name:os.system"}, CONFIG, "line 1"),
    "pasted key": ({"c.yaml": "api_key_env: sk-SECRET-0123456789"}, CONFIG, "not the key itself"),
    "key as a key": ({"c.yaml": "api_key: sk-SECRET-0123456789"}, CONFIG, "api_key_env"),
    "unknown protocol": ({}, ["--protocol", "blank-page"], "Did you mean blank-page-v1?"),
    "protocol key": ({"p.yaml": EXTENDS + "handoff_evry: 3"}, PROTOCOL, "line 2: unknown key handoff_evry"),
    "protocol value": ({"p.yaml": EXTENDS + "handoff_every: 0"}, PROTOCOL, "line 2: handoff_every"),
    "hidden notes": ({"p.yaml": EXTENDS + "notes_text: Notes"}, PROTOCOL, "must hold {notes}"),
    "protocol circle": ({"p.yaml": "extends: p.yaml"}, PROTOCOL, "extends itself"),
    "half a protocol": ({"p.yaml": "handoff_every: 3"}, PROTOCOL, "extends: blank-page-v1"),
    "tab": ({"c.yaml": "seed: 1\nmodel:\trandom"}, CONFIG, "not tabs"),
    "no-break space": ({"c.yaml": "model:\xa0random\nseed: 1"}, CONFIG, "no-break spaces"),
    "script": ({"s.txt": "up\nupp a"}, ["--model", "script:s.txt"], "line 2: 'upp' is not a button"),
    "unknown goal": ({"c.yaml": "goal: parsel"}, CONFIG, "Did you mean parcel?"),
    "folder in use": ({"out/mine.txt": "keep"}, [], "not empty"),
    "official script": ({}, ["--official", "--model", "random"], "real model"),
    "official notes": ({"n.txt": "hint"}, ["--official", "--notes", "n.txt"], "empty notebook"),
    "official unfrozen": (
        {"p.yaml": EXTENDS + "max_buttons: 5"},
        ["--official", *PROTOCOL],
        "frozen protocol",
    ),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_bad_input_is_refused_briefly_and_nothing_is_written(vharness, case):
    files, flags, expected = REFUSALS[case]
    for name, content in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    before = sorted(Path().rglob("*"))
    result = vharness("run", *flags, "--out", "out", status=2)
    assert (
        expected in result.stderr and len(result.output.splitlines()) <= 2 and "SECRET" not in result.output
    )
    assert sorted(Path().rglob("*")) == before


def test_a_run_is_never_overwritten(vharness):
    vharness("run", "--model", "random", *quick(), "--max-turns", 1, "--out", "r")
    assert "resume" in vharness("run", "--model", "random", *quick(), "--out", "r", status=2).stderr


def test_a_newer_format_is_refused(vharness):
    Path("r").mkdir()
    Path("r/run.json").write_text(json.dumps({"format": 2}))
    assert "newer" in vharness("show", "r", status=2).stderr


def test_a_prompts_file_that_is_not_in_effect_is_pointed_out(vharness):
    Path("prompts.py").write_text("SYSTEM_PROMPT = 'Mine'\n")
    result = vharness("run", *script(["a"]), *quick(), "--max-turns", 1)
    assert "prompts.py in this folder differs" in result.stderr


@pytest.mark.slow
def test_a_strangers_root_module_is_never_run(vharness, tmp_path):
    Path("tools.py").write_text("raise SystemExit(99)\n")
    on_the_path = os.environ | {"PYTHONPATH": str(tmp_path)}
    subprocess.run([VHARNESS, "protocol", "verify", "blank-page-v1"], env=on_the_path, check=True)


@pytest.mark.parametrize(
    ("what", "written", "meant"),
    [
        ("scenario", r'notes: "a\nb"', "a\nb"),
        ("scenario", r'start: {state: "saves\new.state"}', {"state": r"saves\new.state"}),
        ("config", r'notes: "C:\Users\me\notes.txt"', r"C:\Users\me\notes.txt"),
        ("config", r'patch: "hacks\\new.ips"', r"hacks\new.ips"),
        ("protocol", 'system_prompt: |-\n  rom: "a\\nb"', r'rom: "a\nb"'),
        ("suite", r'models: ["mine\new.yaml", "a\tb"]', [r"mine\new.yaml", "a\tb"]),
    ],
)
def test_a_backslash_is_kept_in_a_path_and_nowhere_else(tmp_path, what, written, meant):
    (tmp_path / "f.yaml").write_text(written)
    assert list(read_settings(tmp_path / "f.yaml", what).values.values()) == [meant]


def test_a_huge_flat_list_is_refused_before_it_is_parsed(vharness):
    for text in ("params: [" + "1," * 490_000 + "1]", "params:\n" + "- 1\n" * 240_000):
        Path("c.yaml").write_text(text)
        assert "holds over 50,000 values" in vharness("run", "--config", "c.yaml", status=2).stderr


def test_none_lifts_a_cap_in_a_file_as_in_a_flag(vharness):
    Path("c.yaml").write_text("max_turns: None\nmax_cost: 5\nmax_stall: 9\n")
    config = load_config(Path("c.yaml"), {"max_cost": "none"})
    assert (config.max_turns, config.max_cost, config.max_stall) == (None, None, 9)


PAID, FREE = {"input": 1, "output": 2}, {"input": 0, "output": 0}


@pytest.mark.parametrize(
    ("layers", "prices"),
    [
        ([{"model": "a", "prices": PAID}, {"model": "a"}], PAID),
        ([{"model": "a", "prices": PAID}, {"model": "b"}], None),
        ([{"model": "a"}, {"prices": PAID}, {"model": "b"}], PAID),
        ([{"model": "a", "prices": FREE}, {"model": "b"}], None),
        ([{"model": "a", "prices": FREE, "api_base": "here"}, {"model": "b"}], FREE),
        ([{"model": "a", "prices": FREE, "api_base": "here"}, {"model": "b", "api_base": "there"}], None),
    ],
)
def test_prices_stay_with_their_model_or_their_free_server(layers, prices):
    assert layered(*layers).get("prices") == prices


def test_game_names_a_folder_from_its_config_unless_it_is_a_built_in_referee(tmp_path):
    for name in ("My-Badges", "none", *adapters()):
        (tmp_path / name).mkdir()
        meant = str(tmp_path / name) if name == "My-Badges" else name
        assert with_absolute_paths({"game": name}, tmp_path) == {"game": meant}
