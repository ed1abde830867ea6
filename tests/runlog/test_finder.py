"""Every command finds the same runs in a folder."""

from pathlib import Path

from tests.lab.viewer.runs import play_script, walk
from tests.runlog.logs import Log


def test_a_run_five_folders_deep_is_found_by_every_command(vharness):
    deep = Path("logs/a/b/c/d/run")
    play_script(deep.absolute(), walk(1))
    assert [run["run"] for run in vharness.json("runs")] == [str(deep)]
    assert "in 1 run" in vharness("stalls").stdout
    assert "1 row" in vharness("export", "logs", "runs.csv").stdout


def test_a_link_that_leads_round_in_a_circle_finds_each_run_once(vharness):
    Log().walk([1]).write(Path("logs/suite/run"))
    Path("logs/suite/again").symlink_to("..")
    assert [run["run"] for run in vharness.json("runs")] == ["logs/suite/run"]
