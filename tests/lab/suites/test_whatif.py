import json
from pathlib import Path

import pytest

from harness.games.errand.world import make_world
from tests.servers import Say, notes, press

pytestmark = pytest.mark.usefixtures("threads")
LIE = "The door is NORTH of the bed."


@pytest.fixture
def parent(vharness, server):
    """Five turns with a clearing after the third, and the lie in both channels."""

    def answer(seen):
        if seen.is_handoff:
            return Say(f"I woke up.\n{LIE.lower()}")
        return Say(calls=[press("b"), notes(f"Goal: get out.\n{LIE}")])

    server.play(answer)
    Path("short.yaml").write_text("extends: blank-page-v1\nfixed_wait: 1\nhandoff_every: 3\n")
    Path("model.yaml").write_text(json.dumps(server.config))
    vharness(
        "run",
        "--config",
        "model.yaml",
        "--protocol",
        "short.yaml",
        "--seed",
        5,
        "--max-turns",
        5,
        "--out",
        "r",
    )
    Path("short.yaml").unlink()
    server.play(lambda seen: Say("Nothing.", calls=[] if seen.is_handoff else [press("b"), notes("New.")]))
    return "r"


@pytest.mark.slow
def test_both_arms_start_afresh_and_the_line_is_nowhere_in_one(vharness, server, parent):
    command = ["whatif", parent, "--turn", 5, "--drop", "door is north", "--repeats", 2, "--max-turns", 1]
    assert "nothing to lose is --turn 3" in vharness(*command, status=2).stderr
    before, result = server.count, vharness(*command, "--fresh", "--out", "w", "--jobs", 1)
    assert "The edited arm's handoff:\n  I woke up.\n\n" in result.stdout
    assert "every arm loses the conversation" in result.stderr
    sent = server.requests[before:]
    assert [len(seen.messages) for seen in sent] == [1] * 4
    assert [seen.messages[0].text.lower().count(LIE.lower()) for seen in sent] == [2, 0, 2, 0]
    assert len({seen.messages[0].images[0] for seen in sent}) == 1
    runs = vharness.json(*command, "--out", "w")["runs"]
    assert server.count == before + 4
    vharness("verify", runs[1]["run"])
    (comparison,) = vharness.json("report", "w")["groups"][0]["comparisons"]
    assert (comparison["varied"], comparison["sizes"]) == ("edit", [2, 2])
    assert comparison["words"].startswith("edited and unchanged: ")
    assert "a different `edit`" in vharness(*command, "--add", "More.", "--out", "w", status=2).stderr


@pytest.mark.slow
def test_an_added_line_is_followed_and_bad_edits_are_refused(vharness, parent):
    for arguments, words in (
        (["--turn", 3, "--drop", "window"], "nothing to drop"),
        (["--turn", 3], "Say what to change"),
        (["--turn", 3, "--add", "x", "--outcome", "survival"], "cannot compare survival"),
        (["--turn", 9, "--add", "x"], "only 5 turns"),
        (["--turn", 3, "--add", "word " * 2000], "this protocol allows"),
    ):
        assert words in vharness("whatif", parent, *arguments, status=2).stderr
    assert not Path("logs").exists()
    command = ["whatif", parent, "--turn", 3, "--add", "Never trust the radio.", "--max-turns", 2]
    plan = vharness.json(*command, "--dry-run")
    assert (plan["can_reach_verdict"], plan["warnings"], len(plan["runs"])) == (True, [], 12)
    assert plan["memories"]["edited"]["notes"].endswith(f"{LIE}\nNever trust the radio.")
    Path("empty.txt").touch()
    emptied = vharness.json(*command[:4], "--notes", "empty.txt", "--handoff", "empty.txt", "--dry-run")
    assert emptied["memories"]["edited"] == {"notes": "", "handoff": ""}
    assert "until turn 1" in vharness(*command, "--repeats", 1).stdout


@pytest.mark.slow
def test_a_false_belief_is_timed_from_the_screen_that_refutes_it(vharness):
    vharness.json("suite", "false-belief", "--model", "solver", "--seeds", 1, "--max-turns", 8, "--jobs", 1)
    (group,) = vharness.json("report", "logs")["groups"]
    truth = " ".join(make_world(0).names.password)
    lines = {run["arm"].split()[2]: run["added"][0]["line"] for run in group["runs"]}
    assert truth in lines["control"] and not set(truth.split()) & set(lines["plain"][:-1].split())
    assert lines["verified"] == lines["plain"].replace(".", " (verified).")
    assert all(run["evidence_turn"] for run in group["runs"])
    assert group["cautions"][0].startswith(
        "3 added lines left memory before the evidence"
    )  # the solver's way
    assert (group["outcome"], len(group["comparisons"])) == ("survival", 2)
