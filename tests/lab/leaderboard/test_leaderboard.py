"""Entries that a scripted server played through the real litellm, ranked from the command line."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest

from harness.backends.solver.pilot import Pilot
from harness.games.scorecard import TIMING
from tests.conftest import Command
from tests.lab.viewer.chromium import fits_a_phone
from tests.servers import Server
from tests.servers.answers import Fail, Say, notes, press

pytestmark = pytest.mark.slow

TURNS, SEEDS = 5, (0, 1)
EVENT = f"""\
description: A short <b>errand</b>.
official: true
protocol: blank-page-v1
rom: errand
seeds: {len(SEEDS)}
max_turns: {TURNS}
outcome: milestones
"""
NOTEBOOK = "The mat is no <script>chest</script>."


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """An event with a strong entry as a zip, and as folders a weak one, a faulty one and a script's."""
    folder, vharness = tmp_path_factory.mktemp("event"), Command()
    (folder / "event.yaml").write_text(EVENT)
    with Server() as server:
        config = server.config | {
            "model": f"openai/{folder}/one",
            "prices": {"input": 1, "output": 2, "cached": 1},
        }
        (folder / "one.yaml").write_text(json.dumps(config))
        for seed in SEEDS:
            with Pilot.switch_on(seed, TIMING) as pilot:
                way = pilot.play_to("left_home")
            settings = ("--rom", "errand", "--seed", seed, "--max-turns", TURNS)
            for name, buttons in (("strong", way), ("weak", [])):
                size = -(-len(way) // TURNS)
                moves = [buttons[turn * size : (turn + 1) * size] or ["b"] for turn in range(TURNS)]
                server.play(
                    Say(f"{name} {turn} {'Thinking. ' * 20 * len(buttons)}", [notes(NOTEBOOK), press(*move)])
                    for turn, move in enumerate(moves)
                )
                out = folder / name / f"seed-{seed}"
                vharness("run", "--config", folder / "one.yaml", "--official", *settings, "--out", out)
            vharness("run", "--model", "random", *settings, "--out", folder / "random" / f"seed-{seed}")
        server.play([Fail(401, "No such key.")])
        faulty = folder / "faulty" / "seed-1"
        vharness("run", "--config", folder / "one.yaml", "--official", *settings, "--out", faulty, status=1)
    vharness("export", folder / "strong", folder / "strong.zip")
    return folder


def changed(source, name, old, new, file="run.json"):
    """Copy an entry, with a text replaced in one file of each run."""
    for path in Path(shutil.copytree(source, name)).glob(f"*/{file}"):
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
    return name


def test_entries_are_ranked_and_a_script_is_only_a_reference(vharness, played):
    entries = [played / name for name in ("weak", "random", "strong.zip")]
    board = vharness.json("leaderboard", played / "event.yaml", *entries)
    strong, weak = board["standings"]
    assert [(one["rank"], one["model"], one["entry"]) for one in (strong, weak)] == [
        (1, "openai/one", "strong.zip"),
        (2, "openai/one", "weak"),
    ]
    assert strong["outcome"]["value"] >= 1 > weak["outcome"]["value"] == 0
    assert strong["outcome"].keys() == {"value", "low", "high"}
    assert (strong["against_next"]["verdict"], weak["against_next"]) == ("too_few", None)
    assert (strong["progress"][0], strong["progress"][-1]) == ([0, 0], [TURNS, strong["outcome"]["value"]])
    assert (list(board["references"]), board["refused"]) == (["random"], [])
    assert str(played) not in json.dumps(board)
    assert not list(Path().iterdir())


def test_an_entry_does_not_win_on_dollars_by_failing_cheaply(vharness, played):
    Path("cheap.yaml").write_text(EVENT.replace("milestones", "dollars\nmilestone: left_home"))
    board = vharness.json("leaderboard", "cheap.yaml", played / "weak", played / "strong")
    strong, weak = board["standings"]
    assert (strong["label"], strong["arrived"], weak["arrived"]) == ("openai/one (strong)", 2, 0)
    assert weak["outcome"]["value"] < strong["outcome"]["value"]


def test_each_kind_of_bad_entry_is_refused_with_its_reason(vharness, played):
    weak = played / "weak"
    shutil.copytree(weak / "seed-0", "partial/seed-0")
    shutil.copytree(weak / "seed-1", Path(shutil.copytree(weak, "twice"), "again"))
    with zipfile.ZipFile("climbs.zip", "w") as archive:
        archive.writestr("../run.json", "{}")
    copy = changed(weak, "copy", '/one"', '/two"')
    retimed = changed(
        changed(copy, "new-ids", '"id": "', '"id": "0'), "retimed", '"time":"2', '"time":"1', "events.jsonl"
    )
    for later in (copy, retimed):
        os.utime(later)
    forged = changed(
        weak, "forged", '"totals":', '"referee":{"milestones":{"badge":1}},"totals":', "events.jsonl"
    )
    reasons = {
        copy: "is a copy of a run in weak",
        retimed: "is a copy of a run in weak",
        "partial": "lacks seed 1",
        "twice": "a run too many of seed 1",
        "climbs.zip": "may lead outside",
        forged: "fails its replay",
        played / "faulty": "did not finish: stopped by a fault",
        changed(weak, "informal", '"official": true', '"official": false'): "is not official",
        changed(weak, "longer", f'"max_turns": {TURNS}', '"max_turns": 9'): "not a run of this event",
        changed(played / "random", "disguised", '"scripted"', '"model"'): "is not official",
    }
    board = vharness.json("leaderboard", played / "event.yaml", *reasons, weak)
    assert [one["entry"] for one in board["standings"]] == ["weak"]
    assert [one["entry"] for one in board["refused"]] == [Path(entry).name for entry in reasons]
    for refusal, reason in zip(board["refused"], reasons.values(), strict=True):
        assert reason in refusal["why"]
        assert "vharness-" not in refusal["why"]


def test_bad_input_and_a_board_with_no_standings(vharness, played):
    event = played / "event.yaml"
    assert "no entry at absent.zip" in vharness("leaderboard", event, "absent.zip", status=2).stderr
    Path("mine").mkdir()
    Path("mine/index.html").write_text("mine")
    assert "is not empty" in vharness("leaderboard", event, "mine", "--out", "mine", status=2).stderr
    assert "official" in vharness("leaderboard", "demo.yaml", "mine", status=2).stderr
    printed = vharness("leaderboard", event, "mine").stdout
    assert "No entry stands.\nRefused mine: There are no runs in mine." in printed
    assert "No entry stands." in Path("leaderboard/index.html").read_text()


def test_a_row_leads_to_a_notebook_and_a_run(vharness, played, browser):
    Path("site/entry-7").mkdir(parents=True)
    Path("site/leaderboard.json").touch()
    entries = (played / "strong.zip", played / "weak")
    printed = vharness("leaderboard", played / "event.yaml", *entries, "--out", "site").stdout
    assert "cannot be told apart" in printed
    assert not Path("site/entry-7").exists()
    page = browser.new_page()
    page.goto(Path("site/index.html").absolute().as_uri())
    assert all(words in page.inner_text("body") for words in ("entrant's word", "A short <b>errand</b>."))
    assert page.evaluate("[...document.images].filter((image) => image.naturalWidth).length") == 3
    assert fits_a_phone(page)
    page.click("td.model a")
    assert page.inner_text("pre") == NOTEBOOK
    assert fits_a_phone(page)
    page.click("text=open it at its last turn")
    page.wait_for_selector(f"text={NOTEBOOK}")
    page.close()
