"""Notebook designs: the built-in ones, and a user's own."""

import re
from pathlib import Path

import pytest

from harness.protocols import load_protocol
from harness.runlog.run import open_run
from tests.servers import Call, Say, press
from tests.session.support import REPOSITORY, events, quick, quick_protocol, script, sent, texts
from tests.yardsticks.assisted.support import calls, know, results

PAGE = (REPOSITORY / "docs/notebooks.md").read_text(encoding="utf-8")
EXAMPLE = re.search(r"cat > recent.py <<'END'\n(.*?)^END", PAGE, re.S | re.M)[1]


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


def play(vharness, *lines, status=0, flags=(), **changes):
    rules = quick(**{"extends": "bounded-v2", "handoff_every": 30} | changes)
    turns = ["--max-turns", len(lines), "--out", "r"]
    return vharness("run", *script(*lines), *rules, *flags, *turns, status=status)


def play_own(vharness, *lines, source=EXAMPLE, **more):
    Path("recent.py").write_text(source)
    return play(vharness, *lines, notebook="recent.py:Recent", flags=["--trust"], **more)


def versions():
    return [event["text"] for event in events("r", "notes")]


def test_append_only_grows_and_stops_at_the_budget(vharness):
    texts_given = ["One {size}.\n", "Two.", "word " * 8, " ", 7]
    made = [call("append_notes", text=text) for text in texts_given]
    play(vharness, calls(*made, call("update_notes", notes="")), ["a"], notebook="Append", notes_budget=12)
    assert versions() == ["One {size}.", "One {size}.\nTwo."]
    assert results("r")[1] == "Added to the notebook. The notebook holds 6 tokens, with room for 6 more."
    assert "With this change it would be 15 tokens long, and there is room for 12." in results("r")[2]
    assert [event["ok"] for event in events("r", "result")] == [True] * 2 + [False] * 4 + [True]
    assert "<notebook>\nOne {size}.\nTwo.\n</notebook>" in texts(sent("r")[1]["messages"][-1])
    vharness("verify", "r")


def test_sections_need_no_game_memory_and_depend_on_the_text_alone(vharness):
    Path("notes.md").write_text("Loose.\n# Goal\nBadge.\n")
    first = calls(know("add", "Map", "# North\nDoor."), know("add", "goal", "Again."), know("add", "C#", "x"))
    then = calls(know("edit", "MAP", "Wall."), know("delete", "Notes"), know("delete", "North"))
    play(vharness, first, then, extends="blank-page-v1", notebook="sections", flags=["--notes", "notes.md"])
    assert versions()[1] == "## Notes\nLoose.\n\n## Goal\nBadge.\n\n## Map\n### North\nDoor."
    assert versions()[-1] == "## Goal\nBadge.\n\n## Map\nWall."
    assert [event["ok"] for event in events("r", "result")] == [True, False, False, True, True, False]
    assert open_run("r").manifest["protocol"]["yardstick"] is None
    assert "Wall." in vharness("notes", "show", "r").stdout


@pytest.mark.parametrize(
    ("name", "tool"), [("append", "append_notes"), ("sections", "update_knowledge_base")]
)
@pytest.mark.parametrize("changes", [{"extends": "checklist-v1"}, {"system_prompt": "Play."}])
def test_the_system_prompt_describes_the_real_tools(vharness, name, tool, changes):
    play(vharness, ["a"], notebook=name, **changes)
    (request,) = sent("r")
    assert [tool["name"] for tool in request["tools"]] == ["press_buttons", tool]
    assert tool in request["system"] and "update_notes" not in str(request)


def test_a_design_can_change_the_notebook_just_before_the_conversation_is_cleared(vharness, kimi):
    kimi.play([Say(calls=[press("a")]), Say(calls=[Call("append_notes", '{"text": "Last."}')])] * 2)
    rules = quick(extends="notes-only-v2", notebook="append", handoff_every=1)
    vharness("run", "--config", "kimi-k3", *rules, "--max-turns", 2, "--out", "r")
    assert "You can change it now." in texts(sent("r")[1]["messages"][-1])
    assert "<notebook>\nLast.\n" in texts(sent("r")[2]["messages"][0])


def test_the_design_and_its_words_are_in_the_fingerprint(vharness):
    def fingerprint(**changes):
        return load_protocol(quick_protocol(**changes)).fingerprint

    reworded = fingerprint(notebook="append", notebook_words={"result": "Noted."})
    Path("copy.yaml").write_text(vharness("protocol", "show", "quick.yaml").stdout)
    assert load_protocol("copy.yaml").fingerprint == reworded
    assert fingerprint(extends="copy.yaml", notebook="rewrite") == fingerprint()
    assert len({reworded, *(fingerprint(notebook=name) for name in ("rewrite", "append", "sections"))}) == 4


def test_an_outside_designs_source_is_in_the_fingerprint_and_is_not_run_to_find_it(vharness):
    found = []
    for folder, source in (
        ("a", "raise SystemExit"),
        ("b", "raise SystemExit"),
        ("c", "raise SystemExit(1)"),
    ):
        Path(folder).mkdir()
        Path(folder, "mine.py").write_text(source)
        file = quick_protocol(f"{folder}/mine.yaml", notebook="mine.py:Mine")
        found.append(vharness.json("protocol", "show", file)["fingerprint"])
    assert found[0] == found[1] != found[2]
    assert "cannot be frozen" in vharness("protocol", "freeze", "mine-v1", file, status=2).stderr
    assert "frozen protocol" in vharness("run", "--protocol", file, "--official", "--trust", status=2).stderr


def test_the_example_in_the_manual(vharness):
    assert len(EXAMPLE.splitlines()) < 30
    twelve = calls(*(call("remember", line=str(number)) for number in range(12)))
    bad = [call("remember", line="a\nb"), call("remember"), call("remember", line=7)]
    play_own(vharness, twelve, calls(*bad, call("remember", line="word " * 1000)))
    assert versions()[-1].split() == [str(number) for number in range(2, 12)]
    refusals = ["one line at a time", "fits the tool", "fits the tool", "room for 1000"]
    assert all(words in said for words, said in zip(refusals, results("r")[12:], strict=True))
    vharness("verify", "r")
    Path("recent.py").write_text(EXAMPLE.replace("-10", "-9"))
    assert "has changed since" in vharness("resume", "r", "--trust", "--max-turns", 3, status=2).stderr


def test_a_design_that_moved_is_found_in_the_working_folder_and_its_words_are_filled(vharness, monkeypatch):
    play_own(vharness, ["a"], source=EXAMPLE.replace("Add one line", "Add {notes_budget} tokens"))
    assert "Add 1000 tokens" in sent("r")[0]["tools"][1]["description"]
    Path("moved").mkdir()
    Path("recent.py").rename("moved/recent.py")
    assert "working folder" in vharness("verify", "r", "--trust", status=2).stderr
    monkeypatch.chdir("moved")
    assert str(Path("recent.py").absolute()) in vharness("verify", "../r", status=2).stderr
    vharness("verify", "../r", "--trust")


def test_an_outside_design_is_not_loaded_without_approval(vharness):
    Path("recent.py").write_text(f"open('loaded', 'w')\n{EXAMPLE}")
    assert "recent.py" in play(vharness, ["a"], notebook="recent.py:Recent", status=2).stderr
    assert not Path("loaded").exists() and not Path("r").exists()


def test_a_received_run_loads_no_design_without_approval(vharness, monkeypatch, tmp_path):
    play_own(vharness, calls(call("remember", line="x")), ["a"], source=f"open('loaded', 'w')\n{EXAMPLE}")
    Path("loaded").unlink()
    monkeypatch.setenv("VHARNESS_HOME", str(tmp_path / "another-user"))
    for command in (["verify", "r"], ["resume", "r", "--max-turns", 3], ["fork", "r", "--turn", 1]):
        assert "recent.py" in vharness(*command, status=2).stderr
    for command in (["show", "r"], ["notes", "show", "r"], ["protocol", "show", "r"], ["report", "r"]):
        vharness(*command)
    assert not Path("loaded").exists()


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("help =", "hint =", "no attribute 'help'"),
        ("def apply", "def use", "no attribute 'apply'"),
        ('"name": "remember"', '"name": "press_buttons"', "a name of its own"),
        ('"type": "string"', '"type": "text"', "is no notebook design"),
    ],
)
def test_a_faulty_design_is_refused_before_anything_is_written(vharness, old, new, said):
    assert said in play_own(vharness, ["a"], source=EXAMPLE.replace(old, new), status=2).stderr
    assert not Path("r").exists()


@pytest.mark.parametrize(("fault", "said"), [("1 / 0", "recent.py, line 22"), ("None", "two strings")])
@pytest.mark.slow
def test_a_design_that_fails_stops_the_run_and_keeps_its_turns(vharness, fault, said):
    source = EXAMPLE.replace('"Remembered."', fault)
    assert (
        said in play_own(vharness, ["a"], calls(call("remember", line="x")), source=source, status=1).stderr
    )
    assert vharness.json("show", "r")["turns"] == 1
    Path("fixed.py").write_text(EXAMPLE)
    fixed = quick_protocol(notebook="fixed.py:Recent")
    vharness("fork", "r", "--turn", 1, "--protocol", fixed, "--max-turns", 1, "--trust")


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"notebook": "apend"}, "Did you mean append"),
        ({"notebook": "absent.py:Mine"}, "there is no file"),
        ({"notebook": "append", "extends": "no-notes-v1"}, "Extend blank-page-v1"),
        ({"notebook": "append", "extends": "blank-page-text-v1"}, "real tool calls"),
        ({"notebook": "append", "extends": "assisted-v1"}, "vision-only"),
        ({"notebook": "append", "notebook_words": {"reslt": "x"}}, "cannot take that reslt"),
        ({"notebook": "append", "system_prompt": "Use update_notes."}, "mention update_notes"),
    ],
)
def test_a_design_that_does_not_fit_is_refused(vharness, changes, said):
    assert said in play(vharness, ["a"], status=2, **changes).stderr
