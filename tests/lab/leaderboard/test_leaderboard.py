"""Entries that a scripted server played through the real litellm, ranked from the command line."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest

from harness.backends.solver.pilot import Pilot
from harness.consoles.cartridge import builtin_cartridge
from harness.games.scorecard import TIMING
from harness.runlog.run import Run
from tests.conftest import Command
from tests.lab.viewer.chromium import fits_a_phone
from tests.servers import Server
from tests.servers.answers import Fail, Say, notes, press
from tests.session.test_claims import CARD, edit_manifest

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
    backdated = shutil.copytree(weak, "backdated")
    os.utime(backdated, (0, 0))
    for run in Path(changed(weak, "odd", '"files"', '"suite": {"sweep": {}}, "files"')).iterdir():
        edit_manifest(run, protocol__mapping={})
    forged = changed(
        weak, "forged", '"totals":', '"referee":{"milestones":{"badge":1}},"totals":', "events.jsonl"
    )
    reasons = {
        copy: "is a copy of a run in weak",
        retimed: "is a copy of a run in weak",
        backdated: "is a copy of a run in weak",
        "odd": "odd",
        changed(weak, "no-name", '"files"', '"suite": {"sweep": {}}, "files"'): "a value that no run can",
        changed(
            weak, "unwatched", '"name": "errand",\n    "version"', '"name": "red", "version"'
        ): "other rules",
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


def test_an_entry_cannot_choose_the_milestone_that_it_is_timed_to(vharness, played):
    Path("race.yaml").write_text(EVENT.replace("milestones", "turns"))
    for run in Path(shutil.copytree(played / "strong", "nearer")).iterdir():
        edit_manifest(run, config__goal="left_home")
        stop = {"type": "stop", "turn": TURNS, "time": Run(run).manifest["created"], "message": ""}
        resume = stop | {"type": "resume", "config": {"goal": None}}
        ending = (resume, stop | {"reason": "max_turns"})
        lines = Run(run).log.read_text().splitlines()[:-1] + [json.dumps(event) for event in ending]
        Run(run).log.write_text("\n".join(lines) + "\n")
    board = vharness.json("leaderboard", "race.yaml", "nearer")
    assert (board["event"]["milestone"], board["standings"][0]["arrived"]) == ("badge", 0)


def test_an_event_on_any_cartridge_under_any_referee(vharness, kimi):
    Path("card.gba").write_bytes(builtin_cartridge("testcard-gba").data)
    Path("card.py").write_text(CARD)
    vharness("run", "--model", "random", "--rom", "card.gba", "--max-turns", 1, "--out", "look")
    Path("shots").mkdir()
    look = Run("look")
    shutil.copy(look.frames().path(next(look.events("turn"))["frame"]), "shots/card.png")
    terms = "official: true\nprotocol: blank-page-v1\nrom: card.gba\nmax_turns: 2\n"
    referees = {"plain": ("", "explored"), "seen": ("shots", "turns"), "read": ("card.py:Card", "turns")}
    for name, (game, _) in referees.items():
        Path(f"{name}.yaml").write_text(terms + f"game: {game}\n" * bool(game))
        flags = ("--rom", "card.gba", "--max-turns", 2, *["--game", game] * bool(game))
        vharness("run", "--config", "kimi-k3.yaml", "--official", *flags, "--out", name)
        vharness("export", name, f"{name}.zip")
    assert vharness.json("leaderboard", "plain.yaml", "plain.zip")["standings"]
    Path("card.gba").rename("moved.gba")
    assert "card.gba" in vharness("leaderboard", "plain.yaml", "plain.zip", status=2).stderr
    Path("card.py").write_text(CARD + "\n")
    for name, (_, outcome) in referees.items():
        entries = [f"{one}.zip" for one in referees]
        board = vharness.json("leaderboard", f"{name}.yaml", *entries, "--rom", "moved.gba", "--trust")
        assert [one["entry"] for one in board["standings"]] == [f"{name}.zip"], board["refused"]
        assert board["event"]["outcome"] == outcome
    Path("strangers.py").write_text(CARD.replace("loaded", "run unasked"))
    Path("theirs.yaml").write_text(terms + "game: strangers.py:Card")
    assert "--trust" in vharness("leaderboard", "theirs.yaml", "read.zip", status=2).stderr
    assert not Path("run unasked").exists()
    for flags in ((), ("--rom", "moved.gba")):
        assert (
            "--rom" in vharness("leaderboard", "official-firered.yaml", "plain.zip", *flags, status=2).stderr
        )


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
