from pathlib import Path

from tests.runlog.logs import MANIFEST, Log


def stuck_at(x, turns):
    return Log().walk([x]).mash(turns)


def test_stalls_gather_by_game_map_and_tile(vharness):
    stuck_at(3, 20).write(Path("logs/a"))
    stuck_at(3, 30).write(Path("logs/suite/b"))
    stuck_at(4, 500).write(Path("logs/c"))
    other_seed = {"rom": MANIFEST["rom"] | {"sha256": "1" * 64}, "config": MANIFEST["config"] | {"seed": 1}}
    stuck_at(3, 40).write(Path("logs/d"), **other_seed)
    Log().walk(range(50)).write(Path("logs/fine"))

    places = vharness.json("stalls", "logs", "logs/a", "c")
    assert [(p["seed"], p["x"], p["count"], p["runs"], p["turns"]) for p in places] == [
        (0, 3, 2, 2, 50),
        (0, 4, 1, 1, 500),
        (1, 3, 1, 1, 40),
    ]
    assert places[0]["fork"] == "vharness fork logs/suite/b --turn 1 --max-turns 30"
    assert places[1]["fork"].endswith("--max-turns 200")
    printed = vharness("stalls", "--top", 1).stdout
    assert printed.startswith("4 stalls at 3 places in 5 runs.")
    assert "And 2 more places" in printed
    assert vharness("stalls", "fine").stdout == "No stalls in 1 run.\n"


def test_the_notes_are_those_shown_for_most_of_the_stall(vharness):
    log = Log().walk([0]).notes(1, "early").mash(3).notes(2, "fetch the parcel").mash(15)
    log.notes(3, "late").mash(2).walk([1]).notes(4, "after").walk(range(2, 60)).write(Path("logs/a"))
    [place] = vharness.json("stalls")
    assert place["notes"] == {"version": 2, "turn": 4, "text": "fetch the parcel"}


def test_a_damaged_run_is_named_and_costs_no_other(vharness):
    with (stuck_at(3, 20).write(Path("logs/torn")) / "events.jsonl").open("a") as log:
        log.write("nonsense\n")
    (stuck_at(3, 20).write(Path("logs/lost")) / "run.json").write_text("{")
    stuck_at(3, 20).write(Path("logs/whole"))
    result = vharness("stalls")
    assert "2 stalls in 2 runs" in result.stdout
    assert "line 22" in result.stderr
    assert "lost" in result.stderr


def test_a_folder_without_runs_is_refused(vharness):
    assert "no runs in logs" in vharness("stalls", status=2).stderr
    assert "no run at typo" in vharness("stalls", "typo", status=2).stderr
