"""A referee from outside the package, starting from the example in docs/games.md."""

import hashlib
import re
import shlex
from pathlib import Path

import pytest

from harness.runlog.run import open_run

PAGE = (Path(__file__).parents[2] / "docs/games.md").read_text(encoding="utf-8")
EXAMPLE, COMMANDS = re.findall(r"^```(?:python|bash)\n(.*?)^```", PAGE, re.M | re.S)[-2:]
READ_LINE = EXAMPLE.splitlines().index("    def read(self, memory):") + 1
FAILS_AFTER_A = EXAMPLE.replace("signs =", "__import__('json').loads('{' * a_count or '0')\n        signs =")
LEAVES_A_MARK = "open('loaded', 'w').close()\n"


@pytest.fixture
def refereed(play, game):
    def refereed(source, *turns, spec="card.py:Card", options=(), out="run"):
        Path("card.py").write_text(source)
        return play("testcard-gb", *turns, options=(*game(spec), *options), out=out)

    return refereed


def complaints(run="run"):
    return [event["message"] for event in open_run(run).events("warning") if "card.py" in event["message"]]


def test_the_example_works_as_written(vharness):
    Path("card.py").write_text(EXAMPLE)
    printed = [vharness(*shlex.split(line)[1:]).stdout for line in COMMANDS.splitlines()][-1]
    assert re.search(r"Changed rooms +\d", printed)
    assert vharness.json("show", "card")["stop_reason"] == "goal"
    source = open_run("card").manifest["game"]["source"]
    assert source["spec"].endswith("card.py:Card")
    assert source["sha256"] == hashlib.sha256(EXAMPLE.encode()).hexdigest()


@pytest.mark.parametrize("spec", ["card_referees.card:Card", "my-card"])
def test_a_module_or_an_entry_point(refereed, tmp_path, monkeypatch, spec):
    for name, text in {
        "card_referees/card.py": EXAMPLE,
        "card-1.dist-info/METADATA": "Name: card\nVersion: 1\n",
        "card-1.dist-info/entry_points.txt": "[vharness.games]\nMy-Card = card_referees.card:Card\n",
    }.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    assert refereed("", "up", "a", spec=spec)["milestones"] == {"pressed": 2}
    assert open_run("run").manifest["game"]["source"]["spec"] == spec


@pytest.mark.slow
def test_only_playing_on_loads_the_code_and_no_request_changes(refereed, vharness):
    refereed(LEAVES_A_MARK + EXAMPLE, "a", "up", "b", options=("--max-turns", 2))
    refereed("", "a", "up", spec="none", out="off")
    on, off = ([reply["request"] for reply in open_run(out).events("reply")] for out in ("run", "off"))
    assert on == off

    Path("loaded").unlink()
    vharness("verify", "run", status=3)
    for command in (["show"], ["score"], ["score", "--replay"]):
        vharness(*command, "run")
    assert not Path("loaded").exists()

    Path("card.py").write_text(EXAMPLE)
    Path("presses.txt").write_text("a\nup\nb")
    told = vharness("resume", "run", "--max-turns", 3).stderr
    assert "card.py:Card" in told and "edited" in told
    (group,) = vharness.json("report", "run")["groups"]
    assert group["conditions"]["referee"].split()[3:] == [hashlib.sha256(EXAMPLE.encode()).hexdigest()[:8]]
    assert vharness.json("score", "run", "--game", "card.py:Card")["milestones"].keys() == {
        "pressed",
        "moved",
    }


def test_a_referee_that_a_config_names_is_not_loaded_until_it_is_approved(vharness):
    Path("card.py").write_text(LEAVES_A_MARK + EXAMPLE)
    Path("theirs.yaml").write_text("model: random\nrom: testcard-gb\ngame: card.py:Card\nmax_turns: 1\n")
    assert "card.py:Card" in vharness("run", "--config", "theirs.yaml", status=2).stderr
    assert not Path("loaded").exists()
    vharness("run", "--config", "theirs.yaml", "--trust")
    assert Path("loaded").exists()


def test_an_exception_is_logged_once_with_its_line_and_the_run_goes_on(refereed, vharness):
    refereed(FAILS_AFTER_A, "up", "a", "a", "a")
    (complaint,) = complaints()
    assert f"card.py, line {READ_LINE + 2}" in complaint and "JSONDecodeError" in complaint
    assert vharness.json("show", "run")["turns"] == 4


def test_resuming_does_not_log_it_again(refereed, vharness):
    refereed(FAILS_AFTER_A, "a", "a", options=("--max-turns", 1))
    vharness("resume", "run", "--max-turns", 2)
    assert len(complaints()) == 1


@pytest.mark.parametrize(
    ("old", "new", "words", "milestones"),
    [
        ("return Reading(", "return dict(facing=1) or Reading(", "returned dict", {}),
        ("x, y, facing", "b'\\xff', y, facing", "x: Input should be a valid integer", {}),
        ('"moved": room > 1}', '"mvoed": True}', "mvoed is not on the ladder", {"pressed": 1}),
    ],
)
def test_so_is_a_reading_that_makes_no_sense(refereed, old, new, words, milestones):
    assert refereed(EXAMPLE.replace(old, new), "a", "a")["milestones"] == milestones
    (complaint,) = complaints()
    assert f"card.py, line {READ_LINE}" in complaint and words in complaint


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("def read", "def look", "no method read"),
        ('goal = "moved"', 'goal = "move"', "Did you mean moved?"),
        ("version = 1", "pass", "version: Field required"),
        ("version = 1", "def __init__(self, rom): pass", "Cannot make the referee"),
    ],
)
def test_what_is_no_referee_is_refused_before_anything_is_written(vharness, game, old, new, words):
    Path("card.py").write_text(EXAMPLE.replace(old, new))
    assert words in vharness("run", "--model", "random", *game("card.py:Card"), status=2).stderr
    assert not Path("logs").exists()


def test_the_name_of_a_fact_stays_text(refereed, vharness):
    refereed(EXAMPLE.replace("milestones=", r'facts={"k\x1b]0;": "v"}, milestones='))
    assert r"K\x1b]0;" in vharness("score", "run").stdout


def test_a_yardstick_does_not_read_through_it(vharness, game):
    Path("card.py").write_text(EXAMPLE.replace('"card"', '"errand"'))
    assert (
        "our own referees" in vharness("run", "--model", "explorer", *game("card.py:Card"), status=2).stderr
    )
