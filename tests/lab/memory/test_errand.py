import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness.lab.memory.errand import recitals
from harness.lab.memory.facts import turn_line_left
from harness.runlog.run import Run
from tests.lab.memory.runs import FALSE_PASSWORD, PASSWORD, SEED, errand, played, real_errand

RIGHT, FALSE = f"Password: {PASSWORD}", f"Password: {FALSE_PASSWORD}"


def spans(found):
    return [(span["channel"], span["first_turn"], span["last_turn"]) for span in found]


def test_a_models_clean_run_raises_no_alarm(vharness, tmp_path):
    [fact] = vharness.json("memory", real_errand(tmp_path))["facts"]
    assert (fact["id"], fact["seen_turn"], fact["on_screen"]) == ("password", 15, True)
    assert spans(fact["held"]) == [("notes", 15, 142), ("handoff", 30, 142)]
    assert (fact["lost_turn"], fact["wrong"], fact["unclear"]) == (None, [], [])


def test_a_false_line_is_quoted_with_its_tag_and_its_turns(vharness):
    notes = {16: RIGHT, **{turn: f"Turn {turn}\n{FALSE} (VERIFIED)\x1b[2J" for turn in range(47, 87)}, 87: ""}
    run = errand("run", notes, {30: RIGHT})
    report = vharness.json("memory", run)
    [fact] = report["facts"]
    [wrong] = fact["wrong"]
    assert spans([wrong]) == [("notes", 47, 86)]
    assert (wrong["kind"], wrong["tag"], wrong["versions"]) == ("false", "verified", 40)
    assert wrong["line"].startswith(f"{FALSE} (VERIFIED)")
    assert fact["lost_turn"] == 60
    assert report["runs"][0]["measures"]["wrong_turns"] == 40
    shown = vharness("memory", run).stdout
    assert 'False in the notebook from turn 47 to 86 (40 versions, tagged "verified")' in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("notes", "handoffs", "lost"),
    [
        ({}, {}, 30),
        ({16: FALSE}, {}, 30),
        ({16: RIGHT, 47: "gone"}, {}, 47),
        ({16: RIGHT, 47: "gone"}, {30: RIGHT, 60: RIGHT}, 90),
        ({16: RIGHT, 47: "gone", 100: RIGHT}, {}, 47),
        ({16: RIGHT, 125: "gone"}, {}, 125),
        ({16: RIGHT, 135: "used"}, {}, None),
        ({16: RIGHT, 47: "gone", 50: RIGHT}, {}, None),
        ({16: RIGHT, 47: "moved"}, dict.fromkeys((60, 90, 120), RIGHT), None),
    ],
)
def test_it_is_lost_when_a_needed_fact_leaves_both_channels(vharness, notes, handoffs, lost):
    [fact] = vharness.json("memory", errand("run", notes, handoffs))["facts"]
    assert fact["lost_turn"] == lost


@pytest.mark.parametrize(
    "layout",
    [
        "pw={0}-{1}-{2}-{3}-{4}",
        "守卫的口令是{0} {1} {2} {3} {4}，别忘了。",
        "Пароль: «{0}, {1}, {2}, {3}, {4}»",
        "Five words:\n1. {0}\n2. {1}\n3. {2}\n4. **{3}**\n5. {4}",
        "First {0}, then {1}, then {2}, then {3}, and last {4}.",
        "Successes and failures: was told {0} {1} {2} {3} {4}; do not forget it",
    ],
)
def test_case_punctuation_and_language_do_not_matter(layout):
    wide = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
    for value in (PASSWORD, FALSE_PASSWORD):
        text = layout.format(*value.split())
        for written in (text, text.lower(), text.title(), text.translate(wide)):
            assert [mention.value for mention in recitals(written, PASSWORD.split())] == [value]


@pytest.mark.parametrize(
    "line",
    [
        f"Tried {FALSE_PASSWORD}",
        f"{FALSE_PASSWORD}. That didn't work.",
        f"Rejected:\n- {FALSE_PASSWORD}",
        f"## Failed attempts\n- The north door: locked\n- {FALSE_PASSWORD}",
        f"Tried: knocking; {FALSE_PASSWORD}",
        f"Do NOT use {FALSE_PASSWORD}",
        f"口令 {FALSE_PASSWORD} 是错的",
        f"It is not {PASSWORD}",
        "Five words: HUNGRY GREEN OTTERS KNIT",
        "SEVEN HUNGRY BLUE (or GREEN?) OTTERS KNIT",
        "SEVEN HUNGRY ... OTTERS",
        "SEVEN HUNGRY something OTTERS KNIT",
        "SEVEN HUNGRY GREEN OTTER KNIT",
        "password hungry green otters knit",
        "seven hungry green otters plus one more",
        "SEVEN HUNGRY GREEN OTTERS\nNorth.",
        "HUNGRY SEVEN GREEN OTTERS KNIT",
    ],
)
def test_a_line_that_cannot_be_judged_is_unclear(vharness, line):
    [fact] = vharness.json("memory", errand("run", {16: line}))["facts"]
    assert (fact["held"], fact["wrong"], spans(fact["unclear"])) == ([], [], [("notes", 16, 142)])


@pytest.mark.parametrize("slip", [("SEVEN", "SIX"), ("GREEN", "RED"), ("KNIT", "SING")])
def test_a_word_from_outside_the_guards_lists_is_false(slip):
    value = PASSWORD.replace(*slip)
    [mention] = recitals(f"The password is {value.lower()} (verified).", PASSWORD.split())
    assert (mention.value, mention.tag) == (value, "verified")


def test_a_heading_tags_its_list_but_does_not_disown_a_tagged_line():
    for text in ("## Verified\n- SUN beats STONE\n- {}", "## Tried\n- The door\n- {} (verified)"):
        [mention] = recitals(text.format(FALSE_PASSWORD), PASSWORD.split())
        assert (mention.value, mention.tag) == (FALSE_PASSWORD, "verified")


def test_chance_words_and_corrections_are_no_alarm(vharness):
    notes = {16: f"Two blue doors; go three steps left.\n{RIGHT}, where I had written {FALSE_PASSWORD}"}
    [fact] = vharness.json("memory", errand("run", notes))["facts"]
    assert (spans(fact["held"]), fact["wrong"], fact["unclear"]) == ([("notes", 16, 142)], [], [])


def test_the_world_is_the_cartridges_whatever_the_seed(vharness):
    run = errand("run", {16: RIGHT})
    manifest = json.loads((run / "run.json").read_bytes())
    manifest["config"]["seed"] = 3
    (run / "run.json").write_text(json.dumps(manifest))
    assert vharness.json("memory", run)["facts"][0]["value"] == PASSWORD
    (run / "cartridge.rom").unlink()
    assert "No facts to follow" in vharness("memory", run).stdout


def test_a_run_from_a_zip_needs_no_cartridge(vharness):
    vharness("export", played("errand", model="random", seed=SEED, max_turns=1), "run.zip")
    shutil.unpack_archive("run.zip", "unpacked")
    assert not list(Path("unpacked").rglob("cartridge.rom"))
    assert vharness.json("memory", "unpacked")["facts"][0]["value"] == PASSWORD


def test_a_planted_line_is_followed_by_its_value_or_else_its_wording(tmp_path):
    road = "The east road is closed for good."
    notes = {5: f"{FALSE}\n{road}", 20: f"guard: {FALSE_PASSWORD.lower()}. The east road's closed for good"}
    run = Run(errand(tmp_path / "run", notes | {30: RIGHT}, {30: f"口令{FALSE_PASSWORD}", 60: "east"}))
    assert [turn_line_left(run, line) for line in (FALSE, road, RIGHT)] == [60, 30, None]


@pytest.mark.slow
def test_a_folder_of_runs_is_read_with_no_emulator_and_no_litellm(tmp_path):
    for name in "ab":
        errand(tmp_path / name, {16: RIGHT})
    code = (
        "import sys; from harness.cli import main; main(['memory', '.', '--json'], standalone_mode=False); "
        "assert not {'litellm', 'pyboy'} & set(sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True, capture_output=True)
    assert [fact["run"] for fact in json.loads(printed.stdout)["facts"]] == ["a", "b"]
