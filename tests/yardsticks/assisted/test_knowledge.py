from pathlib import Path

import pytest

from harness.runlog.run import open_run
from tests.session.support import events, script, sent, texts
from tests.yardsticks.assisted.support import calls, know, play, protocol, results, shown
from tools import count_tokens

QUICK = {"fixed_wait": 4}


def in_view(run):
    """Return the knowledge base as each request's newest message shows it."""
    newest = (texts(request["messages"][-1]) for request in sent(run))
    return [text.partition("<knowledge_base>\n")[2].partition("\n</knowledge_base>")[0] for text in newest]


@pytest.mark.slow
def test_sections_change_one_at_a_time_and_the_notes_commands_read_them(vharness):
    play(
        vharness,
        calls(know("add", "Map", "## . ##\n{notes} 北"), know("add", "Goal", "See the professor.")),
        calls(know("add", "map", "Again."), know("edit", "Party", "None."), know("edit", "Map")),
        calls(know("edit", "## MAP", "Door south."), know("delete", "Goal")),
        ["b"],
        options=protocol(QUICK),
    )
    both = "## Map\n## . ##\n{notes} 北\n\n## Goal\nSee the professor."
    assert in_view("r") == ["", both, both, "## Map\nDoor south."]
    assert [event["ok"] for event in events("r", "result")] == [True] * 2 + [False] * 3 + [True] * 3
    assert "Its sections: Map; Goal." in results("r")[3]
    assert vharness.json("show", "r")["notes_versions"] == 4
    assert "Door south." in vharness("notes", "show", "r").stdout
    assert "Door south." not in shown("r")[-1]  # the log holds it once, by reference


def test_the_cap_is_on_the_whole_and_exact(vharness):
    filler = "word " * (8000 - count_tokens("## A\nword\n\n## B\nword") + 1)
    play(
        vharness,
        calls(know("add", "A", "word"), know("add", "B", filler + "word"), know("add", "B", filler)),
        options=protocol(QUICK),
    )
    assert "about 8001 tokens" in results("r")[1]
    assert [event["tokens"] for event in events("r", "notes")][1:] == [8000]


def test_given_notes_become_sections(vharness):
    Path("notes.md").write_text(
        "Loose words.\n\n# Route\nNorth.\n## . ##\n\n## Goal\nBadge.\n# route\nThen east.\n"
    )
    options = [*protocol(QUICK), "--notes", "notes.md"]
    play(vharness, calls(know("delete", "Goal")), ["b"], options=options)
    kept = "## Notes\nLoose words.\n\n## Route\nNorth.\n## . ##\n\nThen east."
    assert in_view("r") == [f"{kept}\n\n## Goal\nBadge.", kept]
    vharness("verify", "r")


def test_given_notes_that_fill_it_can_still_shrink(vharness):
    Path("notes.md").write_text("word " * 8000)
    lines = calls(know("add", "More", "word"), know("edit", "Notes", "word " * 7999))
    play(vharness, lines, options=[*protocol(QUICK), "--notes", "notes.md"])
    assert [event["ok"] for event in events("r", "result")] == [False, True]


@pytest.mark.slow
def test_forks_carry_notes_into_the_knowledge_base_and_out_again(vharness):
    lines = [{"notes": "Door: south."}, calls(know("add", "Goal", "Go.\n## Not a section")), ["b"]]
    play(vharness, *lines, options=["--protocol", "blank-page-v1"], turns=1)
    vharness("fork", "r", "--turn", 1, *protocol(QUICK), "--max-turns", 2, "--out", "in")
    whole = "## Notes\nDoor: south.\n\n## Goal\nGo.\n## Not a section"
    assert in_view("in") == ["## Notes\nDoor: south.", whole]

    other = script(calls(know("delete", "Goal")), ["b"], name="other.jsonl")
    vharness("fork", "in", "--turn", 2, *other, "--max-turns", 2, "--out", "on")
    assert in_view("on") == [whole, "## Notes\nDoor: south."]

    vharness("fork", "in", "--turn", 1, "--protocol", "blank-page-v1", "--max-turns", 1, "--out", "out")
    assert f"<notebook>\n{whole}\n</notebook>" in texts(sent("out")[0]["messages"][-1])
    assert open_run("out").manifest["parent"]["read_memory"]
