"""format-1/ was written by the first release, through a scripted Moonshot server. It is never edited."""

import shutil
from pathlib import Path

import pytest

LAST_FRAME = "165e79accf0729a71d0bbdd54e99931105be69ffd48b3fee20c230031481b4a9"


@pytest.fixture
def run(vharness):
    return shutil.copytree(Path(__file__).with_name("format-1"), "old")


def test_it_opens_and_verifies(vharness, run):
    summary = vharness.json("show", run)
    assert [summary[key] for key in ("turns", "presses", "handoffs", "input_tokens")] == [4, 8, 1, 5573]
    assert (summary["cost_usd"], summary["milestones"]) == (0.0096363, {"left_home": 3})
    assert "出口在下面。" in vharness("notes", "show", run).stdout
    assert vharness.json("verify", run)["last_frame"] == summary["last_frame"] == LAST_FRAME


def test_it_resumes_from_its_checkpoint_with_its_reasoning(vharness, kimi, run):
    assert "Rebuilt" not in vharness("resume", run, "--max-turns", 5).stderr
    (request,) = kimi.requests
    assert "I have left the house." in request.messages[0].text
    assert request.messages[1].reasoning == "Look around."
    assert vharness.json("verify", run)["turns"] == 5
