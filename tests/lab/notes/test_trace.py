import json
from pathlib import Path

import pytest

from tests.lab.importers.logs import ANNOUNCEMENT, press, write_log

PLACES = ["Harbour Town", "Reed Marsh", "常青市", "the ferryman's hut"]
TIPS = ["The inn charges ten coins", "Lamps burn whale oil", "按B关闭菜单"]
LESSON = "The marsh bridge is a dead end, never cross it"


def notebook(number, *lines):
    """Return a notebook with these lines, a status that keeps changing and tips that keep moving."""
    tips = TIPS[number % 3 :] + TIPS[: number % 3]
    return "\n".join(
        [f"{label}: {PLACES[number // 3 % 4]}" for label in ("Location", "Ubicación")]
        + [f"HP {number}/40", *lines, *tips]
    )


def story(*chapters):
    """Return three notebook versions for each chapter of lines."""
    return [notebook(3 * i + n, *lines) for i, lines in enumerate(chapters) for n in range(3)]


@pytest.fixture
def remembered(vharness):
    """Return a function that imports a run with one turn for each writing. A text in a list is a handoff."""

    def remembered(writings, name="run"):
        entries = []
        for text in writings:
            entries += [press(), *([ANNOUNCEMENT, f"[memory] {text[0]}"] if isinstance(text, list) else [])]
            entries += [f"[notes]  {text}"] if isinstance(text, str) else []
        vharness("import", write_log(f"sources/{name}", *entries), "--out", name)
        return name

    return remembered


@pytest.fixture
def findings(vharness, remembered):
    return lambda writings: vharness.json("notes", "trace", remembered(writings))["findings"]


@pytest.mark.parametrize(
    ("lesson", "again"),
    [
        (LESSON, "Lesson: do not cross the marsh bridge (dead end)"),
        ("沼泽的木桥是死路，不要过桥", "注意：沼泽木桥是死路，不要再过桥"),
        ("**Warning:** the third lever resets the gates", "WARNING - third lever resets both gates"),
        ("Can't cut the bush without an axe", "Cannot cut bush without axe"),
        ("Talking to the guard does nothing", "Speak to the guard: does nothing"),
        ("The cursor remembers its place", "Lesson: the menu cursor remembers its place"),
        ("Tips: el puente del pantano no lleva a nada", "El puente del pantano no lleva a nada"),
    ],
)
def test_a_lesson_that_is_lost_and_learned_again(vharness, findings, lesson, again):
    [found] = findings(story([lesson], [], [again]))
    assert (found["pattern"], found["revived"]) == ("relearned", None)
    assert (found["text"], found["back_text"]) == (lesson, again)
    assert (found["since_turn"], found["turn"], found["back_turn"]) == (1, 4, 7)
    assert "Last in v3; gone with v4 (turn 4)." in (shown := vharness("notes", "trace", "run")).stdout
    assert "--reader" in shown.stderr.splitlines()[-1]


def test_a_shortened_lesson_is_gone_only_when_its_last_wording_is(findings):
    whole, short = "Don't hop ledges carelessly (one-way).", "Don't hop ledges carelessly."
    [found] = findings(story([whole], [short], [], [whole]))
    assert (found["text"], found["last_in"], found["turn"]) == (short, "v6", 7)


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ("**Reporting Period:** Turns 30-39",) * 2,
        ("**Date:** October 26, 2023",) * 2,
        ("Currently blocked by a fence near the old mill",) * 2,
        ("The east ladder on B1 is a dead end", "The west ladder on B1 is a dead end"),
        ("The east ladder on B1 is a dead end", "The east ladder on B2 is a dead end"),
        ("Always use Tackle on Geodude", "Never use Tackle on Geodude"),
        ("⚠ Squirtle HP low",) * 2,
        ("Lessons:\nWhere: standing beside the old fountain",) * 2,
        (LESSON, "Warning: the way over the swamp leads nowhere"),
    ],
)
def test_fields_statuses_and_other_words_are_no_relearned_lessons(findings, first, again):
    assert findings(story([first], [], [again])) == []


def test_a_lesson_that_a_handoff_keeps_is_not_lost(findings):
    kept, dropped, again = story([LESSON]), story([]), story([LESSON])
    assert findings([*kept, *dropped, [f"So far so good. {LESSON}."], *dropped, *again]) == []


def test_a_lesson_is_lost_when_the_handoff_drops_it_too(findings):
    [found] = findings([*story([LESSON]), [LESSON], *story([]), ["All is well"], *story([], [LESSON])])
    assert (found["channel"], found["last_in"], found["name"], found["back_name"]) == (
        "handoff",
        "h1",
        "h2",
        "v10",
    )


@pytest.mark.parametrize(
    ("goal", "deed", "shortened"),
    [
        ("Goal: take the map to MAYOR ELIN", "Errand for MAYOR ELIN DONE", "Errand done"),
        ("Goal: take the map to MAYOR ELIN", "MAYOR ELIN has it ✓ (do not go back)", "Done: Elin"),
        ("Goal: fetch the parcel", "Parcel delivered to Mabry", "Parcel delivered"),
        ("Next: beat Edda", "EDDA DEFEATED", "Edda ✓"),
        ("目标：去友好商店取包裹", "包裹已交给博士", "包裹已完成"),
        ("- [ ] bring Mabry her parcel", "- [x] bring Mabry her parcel", "- [x] parcel"),
    ],
)
def test_a_goal_that_returns_after_its_record_was_shortened_and_dropped(
    vharness, findings, goal, deed, shortened
):
    [found] = findings(story([goal], [deed], [shortened], [], [goal], []))
    assert (found["pattern"], found["since_turn"], found["turn"]) == ("revived", 4, 10)
    assert shortened.endswith(found["text"])
    assert goal.endswith(found["revived"]["text"])
    assert [found["revived"][key] for key in ("retired_turn", "turn", "until_turn")] == [4, 13, 16]
    assert "Set again in v13 (turn 13)." in vharness("notes", "trace", "run").stdout


def test_a_goal_that_is_copied_back_from_a_stale_handoff(findings):
    goal = "Goal: take the map to MAYOR ELIN"
    [found] = findings([*story([goal]), [goal], *story(["Errand for MAYOR ELIN DONE"], [goal])])
    assert (found["name"], found["revived"]["name"]) == ("v7", "v7")


@pytest.mark.parametrize(
    ("goal", "deed", "again"),
    [
        ("Take the map to MAYOR ELIN", "Errand for MAYOR ELIN DONE", "Goal: bring the map to Mayor Elin"),
        ("Goal: beat Edda, buy lamps", "Location: the hall, Edda DEFEATED", "Goal: defeat Edda"),
        ("NEXT -> find Bill at Sea Cottage", "DONE: Bill, Nugget Bridge", None),
        ("Plan: rescue Mr. Fuji", "~~rescue Mr. Fuji~~", None),
        ("Goal: get the S.S. Ticket", "Got S.S. Ticket from Bill (his cottage is north)", None),
        ("Goal: battle Edda", "Just beat Edda", None),
        ("Quest: deliver the parcel", "Parcel quest DONE - don't redo", None),
        ('{"goal": "obtain the Bike Voucher"}', '{"done": ["Bike Voucher"]}', None),
    ],
)
def test_goals_and_records_in_the_styles_that_models_use(findings, goal, deed, again):
    assert [found["pattern"] for found in findings(story([goal], [deed], [], [again or goal]))] == ["revived"]


@pytest.mark.parametrize(
    ("goal", "between", "again"),
    [
        ("Goal: beat Edda", "Edda defeated me", None),
        ("Goal: beat Edda", "Edda's heron defeated", None),
        ("Goal: get the Old Rod", "Got the Good Rod", None),
        ("Goal: deliver the parcel to Mabry", "Got the parcel", None),
        ("Goal: get Mabry's parcel", "Parcel ✓", "Goal: deliver Mabry's parcel"),
        ("Goal: go to Mossham", "Mossham ✓", None),
        ("Goal: pass the sign", "Given the sign, wait", None),
        ("Goal: locate Pikachu", "Pikachu has not yet been located.", None),
        ("Goal: fetch the parcel", "Parcel not delivered", None),
        ("Goal: fetch the parcel", "Parcel delivered: no", None),
        ("Goal: fetch the parcel", "Parcel delivered?", None),
        ("Goal: fetch the parcel", "Once the parcel is delivered, rest", None),
        ("Goal: fetch the parcel", "The parcel will be delivered", None),
        ("目标：去商店取包裹", "包裹还没交给博士", None),
        ("Goal: catch Pikachu", "Pikachu received heavy poison damage", None),
        ("Goal: defeat the Rattata", "Rattata defeated", None),
        ("Goal: defeat Rattata", "Rattata defeated. It was a wild Rattata.", None),
        ("Goal: heal at the inn", "Healing at the inn done", None),
        ("Goal: take the map to MAYOR ELIN", "MAYOR ELIN done", "Goal: take the letter to MAYOR ELIN"),
        ("Goal: beat Edda", "Edda beaten", "Edda beaten\nGoal: beat Edda"),
    ],
)
def test_a_goal_is_revived_only_after_a_plain_record_of_a_single_deed_is_lost(findings, goal, between, again):
    last = [] if again and between in again else [[]]
    assert findings(story([goal], [between], *last, [again or goal])) == []


@pytest.mark.parametrize("left", ["", "Bought a lamp"])
def test_a_wipe_is_one_finding(findings, left):
    [found] = findings([*story([LESSON]), left, left, left, *story([LESSON])])
    assert (found["pattern"], found["name"], found["back_name"]) == ("wiped", "v4", "v7")
    assert LESSON in found["text"]


def test_notes_emptied_into_the_handoff_are_not_wiped(findings):
    assert findings([notebook(0, LESSON), [notebook(0, LESSON)], ""]) == []


def test_rewordings_met_goals_chores_and_statuses_are_no_losses(findings):
    chapters = (
        [LESSON, "Goal: heal at the inn", "Next: catch a heron"],
        ["Never cross the marsh bridge (dead end)", "Healing at the inn done", "Caught a heron"],
        ["Lessons: the marsh bridge is a dead end", "Next: find the ferryman"],
        ["Goal: heal at the inn"],
        ["Goal: find the ferryman"],
    )
    assert findings(story(*chapters)) == []


def test_a_line_that_leaves_as_another_enters_is_gone(vharness, remembered):
    run = remembered(["The parcel is at the shop", "Mabry wants a parcel opened"])
    assert [each["kind"] for each in vharness.json("notes", "trace", run, "parcel")["changes"]] == [
        "entered",
        "left",
        "entered",
    ]


def test_a_line_that_is_shortened_has_changed(vharness, remembered):
    run = remembered(
        ["Don't hop ledges carelessly (one-way).", "Don't hop ledges carelessly.", "Hop ledges."]
    )
    changes = vharness.json("notes", "trace", run, "ledges")["changes"]
    assert [each["kind"] for each in changes] == ["entered", "changed", "left", "entered"]


def test_text_is_followed_through_both_channels(vharness, remembered):
    writings = ["HP 3; 2 PARCELS delivered", "1 parcel delivered; HP 9", ["Fetch the ｐａｒｃｅｌ"], "HP 1"]
    traced = vharness.json("notes", "trace", remembered(writings), "parcel")
    assert [(change["name"], change["channel"], change["kind"]) for change in traced["changes"]] == [
        ("v1", "notes", "entered"),
        ("v2", "notes", "changed"),
        ("h1", "handoff", "entered"),
        ("v3", "notes", "left"),
    ]
    assert (traced["present"], traced["held_in"]) == (True, ["handoff"])
    assert '"parcel" is in the handoff.' in vharness("notes", "trace", "run", "parcel").stdout
    assert "none of 3 versions and 1 handoff" in vharness("notes", "trace", "run", "(.*").stdout
    assert "no text" in vharness("notes", "trace", "run", " ", status=2).stderr


def test_milestones_stand_beside_findings(vharness, remembered):
    lesson = "The brass key never opens the \x1b[2J shed"
    log = Path(remembered(story([lesson], [], [lesson]))) / "events.jsonl"
    events = [json.loads(line) for line in log.read_bytes().splitlines()]
    for event in events:
        if event["type"] == "turn" and event["turn"] in (2, 8):
            event["referee"] = {"milestones": {f"gate_{event['turn']}": 1}}
    log.write_text("".join(json.dumps(event) + "\n" for event in events))
    shown = vharness("notes", "trace", "run").stdout
    assert "Milestones: gate_2 at turn 2; next gate_8, 4 turns later." in shown
    assert "\\x1b[2J" in shown
    rows = [line.split() for line in vharness("notes", "trace", "run", "shed").stdout.split("\n")[1:6]]
    assert [row[0] for row in rows] == ["1", "2", "4", "7", "8"]


def test_a_folder_is_summed_up_by_arm(vharness, play, remembered):
    lossy = story([LESSON], [], [LESSON])
    play("runs/a", lossy)
    play("runs/b", lossy[:3])
    remembered(lossy, "runs/theirs")
    traced = vharness.json("notes", "trace", "runs")
    arms = {"imported" in arm["arm"]: arm for arm in traced["arms"]}
    assert [arms[True][key] for key in ("runs", "turns", "relearned")] == [1, 9, 1]
    assert [run["found"] for run in traced["runs"]] == [1, 0, 1]
    assert sum(arm["present"] for arm in vharness.json("notes", "trace", "runs", "bridge")["arms"]) == 3
    stats = vharness.json("notes", "stats", "runs")["arms"]
    assert sum(arm["runs"] * arm["rewrites"] for arm in stats) == 21
    for command in ("trace", "stats"):
        assert arms[True]["arm"] in vharness("notes", command, "runs").stdout
