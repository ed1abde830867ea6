"""Frozen protocols: what they catch, and freezing, tagging and installing from a tag."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import asdict, field, make_dataclass, replace
from pathlib import Path

import pytest
from PIL import Image

import agent
import prompts
import tools
from harness import protocols, tokens
from harness.backends import text_calls
from harness.consoles import pad
from harness.protocols import frozen, load_protocol
from harness.session import rehearsal
from tests.session.support import REPOSITORY, quick, quick_protocol, script, write_yaml


@pytest.mark.slow
def test_every_frozen_protocol_verifies(vharness):
    assert {row["name"] for row in vharness.json("protocol", "verify") if row["verified"]} == set(frozen())


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("blank-page-lean-v1", {"notes_shown"}),
        ("checklist-v1", {"system_prompt", "summary_prompt", "notes_budget", "notes_limit"}),
        ("no-notes-v1", {"system_prompt", "summary_prompt", "notes_shown"}),
        ("blank-page-text-v1", {"calls_as_text", *protocols.WORDING["calls_as_text"]}),
    ],
)
def test_the_protocols_differ_only_in_their_notes_rule(vharness, name, keys):
    assert set(vharness.json("protocol", "diff", "blank-page-v1", name)) == keys


@pytest.mark.parametrize(
    ("target", "name", "value"),
    [
        (agent, "fit_for_history", lambda call: call),
        (agent, "prompt", lambda *given: (yield from ()) or {"role": "user", "content": given[4]}),
        (tools, "TOKEN", re.compile(r"(?s).{1,4}")),
        (tools, "Resampling", type("Smooth", (), {"NEAREST": Image.Resampling.BILINEAR})),
        (pad, "SCENE_RESTS", 4),
        (pad, "DIRECTIONS", ()),
        (pad.Watch, "_is_blank", lambda self: False),
    ],
)
@pytest.mark.slow
def test_a_changed_loop_fails_verify_and_official(vharness, monkeypatch, target, name, value):
    monkeypatch.setattr(target, name, value)
    assert "no longer plays" in vharness("protocol", "verify", "blank-page-v1", status=1).stdout
    flags = ["--official", "--protocol", "blank-page-v1"]
    assert "verifies" in vharness("run", "--config", "kimi-k3", *flags, status=2).stderr


@pytest.mark.parametrize(
    ("protocol", "target", "name", "value"),
    [
        ("bounded-v1", tools, "islice", lambda *given: iter(())),
        ("handoff-only-v2", tokens, "_cut", tools.first_tokens),
        ("notes-only-v2", tokens, "_encode", str.split),
        ("notes-only-v1", agent, "keep_notes", lambda *given: (yield from ()) or {}),
        ("blank-page-text-v1", text_calls, "without_tool_messages", list),
    ],
)
@pytest.mark.slow
def test_the_newer_paths_are_pinned_by_their_own_protocols_alone(
    vharness, monkeypatch, protocol, target, name, value
):
    monkeypatch.setattr(target, name, value)
    verified = vharness.json("protocol", "verify", protocol, "blank-page-v1", status=1)
    assert [row["verified"] for row in verified] == [False, True]


def test_fingerprints_survive_an_added_field_whose_default_is_0(vharness, monkeypatch):
    added = make_dataclass(
        "Rules", [("pause", int, field(default=0))], bases=(prompts.Rules,), frozen=True, kw_only=True
    )
    monkeypatch.setattr(protocols, "Rules", added)
    monkeypatch.setattr(prompts, "WORKING", added(**asdict(prompts.WORKING)))
    monkeypatch.setattr(protocols, "_fields_model", protocols._fields_model.__wrapped__)
    assert [load_protocol(name).label for name in frozen()] == list(frozen())
    assert load_protocol(None).label == "blank-page-v1"
    for pause, label in ((0, "bounded-v1"), (1, "unfrozen")):
        Path("p.yaml").write_text(
            f"extends: bounded-v1\npause: {pause}\ncalls_as_text: no\nhandoff_written:\n"
        )
        assert (load_protocol("p.yaml").label, load_protocol("p.yaml").rules.pause) == (label, pause)


def test_a_file_switches_on_a_later_rule_with_one_line(vharness):
    rules = load_protocol(quick_protocol(handoff_budget=100, calls_as_text=True)).rules
    assert rules.handoff_limit == 125 and rules.handoff_cut_text and rules.press_as_text_prompt
    assert (
        load_protocol(
            quick_protocol("text.yaml", calls_as_text=True, handoff_every=30, fixed_wait=None)
        ).label
        == "blank-page-text-v1"
    )
    unbounded = load_protocol(write_yaml("open.yaml", extends="quick.yaml", handoff_budget=None)).mapping
    assert not {"handoff_limit", "handoff_cut_text"} & set(unbounded)


@pytest.mark.parametrize(
    ("changes", "limits"),
    [
        ({"notes_budget": 250}, (313, None)),
        ({"notes_budget": "2,000"}, (2500, None)),
        ({"notes_budget": 250, "notes_limit": 900}, (900, None)),
        ({"extends": "bounded-v1", "handoff_budget": 100}, (1250, 125)),
        ({"extends": "bounded-v2", "notes_budget": 250, "handoff_budget": 100}, (250, 100)),
    ],
)
def test_a_limit_follows_its_budget_unless_it_is_given(vharness, changes, limits):
    shown = vharness.json("protocol", "show", quick_protocol(**changes))
    assert (shown["notes_limit"], shown.get("handoff_limit")) == limits


def test_an_edit_to_the_working_version_takes_effect_and_unfreezes_the_run(vharness, monkeypatch):
    monkeypatch.setattr(
        prompts, "WORKING", replace(load_protocol("blank-page-v1").rules, screen_text="Look:")
    )
    vharness("run", *script(["a"]), "--rom", "testcard-gb", "--max-turns", 1, "--out", "r")
    assert vharness.json("show", "r")["protocol"] == "unfrozen"
    assert "-The screen now:\n+Look:" in vharness("protocol", "diff", "blank-page-v1", "r").stdout


def test_a_shown_protocol_reads_back_with_its_frozen_name(vharness):
    Path("copy.yaml").write_text(vharness("protocol", "show", "checklist-v1").stdout, encoding="utf-8")
    vharness("run", *script(["a"]), *quick(), "--protocol", "copy.yaml", "--max-turns", 1, "--out", "r")
    assert vharness.json("show", "r")["protocol"] == "checklist-v1"


@pytest.mark.slow
def test_an_official_run_is_marked_and_its_fork_is_not(vharness, kimi):
    flags = ["--rom", "testcard-gb", "--protocol", "blank-page-v1", "--max-turns", 1]
    vharness("run", "--config", "kimi-k3", *flags, "--official", "--out", "r")
    vharness("fork", "r", "--turn", 1, "--out", "f")
    assert [vharness.json("show", run)["official"] for run in ("r", "f")] == [True, False]
    manifest = Path("f/run.json")
    manifest.write_text(manifest.read_text().replace('"official": false', '"official": true'))
    assert "does not meet the rules" in vharness("verify", "f", status=1).stderr


def shell(*arguments, cwd=".", status=0, typed="", **variables):
    identity = {f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    environment = os.environ | identity | {"GIT_CONFIG_GLOBAL": os.devnull} | variables
    done = subprocess.run(arguments, cwd=cwd, env=environment, input=typed, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def install(source, folder):
    """Install the package in a new environment that borrows this one's libraries, and return its command."""
    shell("uv", "venv", "--quiet", "--python", sys.executable, folder)
    shell("uv", "pip", "install", "--quiet", "--no-deps", "--python", f"{folder}/bin/python", source)
    (site,) = Path(folder).glob("lib/*/site-packages")
    (site / "libraries.pth").write_text(str(Path(pytest.__file__).parents[1]))
    return str(Path(folder, "bin/vharness").absolute())


@pytest.mark.slow
@pytest.mark.needs("git", "uv")
def test_freeze_tag_and_install_from_the_tag(vharness, tmp_path):
    clone = tmp_path / "clone"
    clone.mkdir()
    for name in (
        "agent.py",
        "tools.py",
        "prompts.py",
        "pyproject.toml",
        "README.md",
        "LICENSE",
        ".gitignore",
    ):
        shutil.copy(REPOSITORY / name, clone)
    for name in ("harness", "configs"):
        shutil.copytree(REPOSITORY / name, clone / name)

    def git(*arguments):
        return shell("git", *arguments, cwd=clone).strip()

    def protocol(*arguments, **options):
        code = "from harness.cli import main; main()"
        return shell(sys.executable, "-c", code, "protocol", *arguments, cwd=clone, **options)

    git("init")
    git("add", ".")
    git("commit", "-m", "Start")
    assert "git push origin" in protocol("tag", "blank-page-v1", "--official")
    first = git("rev-parse", "HEAD")

    source = (clone / "prompts.py").read_text(encoding="utf-8")
    (clone / "prompts.py").write_text(source.replace("finish the game", '"""'), encoding="utf-8")
    assert "prompts.py, line" in protocol("list", status=2)
    (clone / "prompts.py").write_text(source.replace("finish the game", "win the game"), encoding="utf-8")
    assert "already frozen" in protocol("freeze", "blank-page-v1", status=2)
    protocol("freeze", "mine-v1")
    assert "not committed" in protocol("tag", "mine-v1", status=2)
    git("add", ".")
    git("commit", "-m", "Freeze mine")
    assert "never moves" in protocol("tag", "blank-page-v1", status=2)
    protocol("tag", "mine-v1", "--official", typed="n\n", status=1)
    assert git("rev-parse", "frozen-protocol^{commit}") == first
    assert "+frozen-protocol" in protocol("tag", "mine-v1", "--official", typed="y\n")
    assert git("cat-file", "-t", "frozen-protocol-mine-v1") == "tag"

    installed = install(f"git+{clone.as_uri()}@frozen-protocol", "pinned")
    shell(installed, "run", "--max-turns", "2", "--out", "r")
    run = json.loads(shell(installed, "show", "r", "--json"))
    assert (run["protocol"], run["versions"]["tag"]) == ("mine-v1", "frozen-protocol")
    assert run["versions"]["commit"] == git("rev-parse", "HEAD") != first
    assert "MOONSHOT_API_KEY" in shell(installed, "run", "--config", "kimi-k3.yaml", "--official", status=2)
    assert "in a clone" in shell(installed, "protocol", "freeze", "other-v1", status=2)

    path = clone / "configs/protocols/mine-v1.yaml"
    path.write_text(path.read_text(encoding="utf-8").replace("win the", "beat the"), encoding="utf-8")
    assert "edited after it was frozen" in protocol("verify", "mine-v1", status=1)


@pytest.mark.slow
def test_a_run_under_an_edited_loop_is_not_passed_off_as_frozen(vharness, monkeypatch):
    flags = ["--model", "random", "--protocol", "blank-page-v1", "--max-turns", 2]
    vharness("run", *flags, "--out", "logs/plain")
    observe = tools.VisionKit.observe
    hint = [tools.text_part("Go down.")]
    monkeypatch.setattr(tools.VisionKit, "observe", lambda kit, state: hint + observe(kit, state))
    monkeypatch.setattr(rehearsal, "_REHEARSED", {})  # as in a new process
    assert "no longer plays" in vharness("run", *flags, "--seed", 1, "--out", "logs/hinted").stderr
    assert vharness.json("show", "hinted")["protocol"] == "unfrozen"
    assert list(vharness.json("protocol", "diff", "plain", "hinted")) == ["rehearsal"]
    assert [arm["runs"] for arm in vharness.json("report", "logs")["groups"][0]["arms"]] == [1, 1]
    assert "has changed since" in vharness("resume", "plain", "--max-turns", 3, status=2).stderr
    assert "The log may be sound" in vharness("verify", "plain", status=1).stderr
