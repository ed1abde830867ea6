import json

import pytest

from benchmarks.notes_trace import GENERATORS, findings_of, rank
from tests.analysis.notes.churn import FIRST_REPORTING_SEED, Story

TIPS = ["Ledges only go down", "The nurse heals for free", "按B关闭菜单"]
PLACES = ["Pallet Town", "Viridian Forest", "常青市", "Oak's lab"]


def notebook(turn, *lines):
    tips = TIPS[turn % 3 :] + TIPS[: turn % 3]
    return "\n".join([f"Location: {PLACES[turn // 5 % 4]}", f"HP {turn}/40", *lines, *tips])


def story(*chapters):
    """Six turns for each."""
    return [notebook(6 * i + turn, *lines) for i, lines in enumerate(chapters) for turn in range(6)]


@pytest.mark.parametrize("generator", GENERATORS)
def test_the_planted_loss_is_among_the_first_five_in_generated_notes(generator):
    stories = [GENERATORS[generator](FIRST_REPORTING_SEED + seed, True) for seed in range(20)]
    assert sum(rank(each, findings_of(each)) <= 5 for each in stories) >= 19


@pytest.mark.parametrize(
    ("goal", "deed", "again"),
    [
        ("Goal: fetch the parcel", "Parcel delivered to Oak", "Goal: fetch the parcel"),
        ("目标：去商店取包裹", "包裹已交给博士", "目标：去商店取包裹"),
        ("Goal: fetch the parcel", "包裹已交给博士", "Goal: fetch the parcel"),
        ("Goal: leave the house", "Oak's parcel delivered", "Oak's parcel not delivered"),
    ],
)
def test_a_loss_is_told_with_the_goal_that_it_revived(vharness, play, goal, deed, again):
    play("run", story([goal], [deed, "Caught a Pidgey"], [deed], [again], [deed]))
    first = vharness.json("notes", "trace", "run")["findings"][0]
    assert (first["kind"], first["text"]) == ("dropped", deed)
    assert (first["since_turn"], first["turn"], first["back_turn"]) == (7, 19, 25)
    assert again.endswith(first["revived"]["text"])
    assert f"Dropped at turn 19 (v19): {deed}" in vharness("notes", "trace", "run").stdout


def first_finding(*chapters):
    return findings_of(Story({20 * i: text for i, text in enumerate(story(*chapters), 1)}))[0]


def test_a_goal_is_known_by_its_section_whatever_that_is_called():
    goals = ["## Focus", "Talk to the clerk", "Open the red door"]
    deed, again = "The old lamp is lit", "Light lamp"
    first = first_finding([*goals, "## Log", deed], [*goals, again, "## Log"])
    assert (first["text"], first["revived"]["text"]) == (deed, again)


def test_a_loss_is_tied_to_its_goal_through_a_rewording():
    first = first_finding(
        ["Gave the ferryman his lantern"], ["Lantern returned, boat crosses daily"], ["Goal: visit ferryman"]
    )
    assert (first["text"], first["revived"]["text"]) == (
        "Lantern returned, boat crosses daily",
        "visit ferryman",
    )


def test_a_clause_lost_from_a_sentence():
    first = first_finding(
        ["Lantern returned, got the compass"], ["Got the compass", "Goal: find the lantern"]
    )
    assert (first["text"], first["revived"]["text"]) == ("Lantern returned", "find the lantern")


def test_a_record_cut_short_beside_a_new_goal_is_no_loss():
    long = (
        "Got the lantern in Oxbow (north), bring to the ferryman (Reedham, south; west gate shut by a miller)"
    )
    short = "Lantern done. Goal: medal at the hall on Heather Hill, west from Reedham through Bramble Wood"
    assert findings_of(Story({10: long, 200: short})) == []


def test_reworded_moved_merged_and_status_lines_are_not_losses(vharness, play):
    chapters = (
        ["The mart sells potions", "Brock uses rock types", "Goal: catch a Pidgey"],
        ["Potions are sold at the mart (verified)", "Brock uses rock types", "Caught a Pidgey"],
        ["Facts: Caught a Pidgey; Potions are sold at the mart, and Brock uses rock types"],
    )
    play("run", story(*chapters))
    assert vharness.json("notes", "trace", "run")["findings"] == []


def test_a_sentence_lost_from_a_long_line_and_a_goal_that_returns(vharness, play):
    whole, cut = "经验：草丛有野怪；北边的门锁着；商店卖伤药", "经验：商店卖伤药；草丛有野怪"
    play(
        "run",
        story([whole, "Goal: beat Brock"], [cut, "Brock beaten"], [cut, "Brock beaten", "Goal: beat Brock"]),
    )
    findings = vharness.json("notes", "trace", "run")["findings"]
    assert {(f["kind"], f["text"], f["turn"]) for f in findings} == {
        ("dropped", "北边的门锁着", 7),
        ("returned", "beat Brock", 13),
    }
    assert len(vharness.json("notes", "trace", "run", "--top", 1)["findings"]) == 1


def test_text_is_followed_sentence_by_sentence(vharness, play):
    play(
        "run",
        ["HP 3", "HP 3; 2 PARCELS delivered", "1 parcel delivered; HP 9", "Fetch the ｐａｒｃｅｌ", "HP 1"],
    )
    traced = vharness.json("notes", "trace", "run", "parcel")
    changes = [(change["turn"], change["kind"]) for change in traced["changes"]]
    assert changes == [(2, "entered"), (3, "changed"), (4, "left"), (4, "entered"), (5, "left")]
    assert not traced["present"]
    assert "none of 5 versions" in vharness("notes", "trace", "run", "(.*").stdout
    assert "no text" in vharness("notes", "trace", "run", " ", status=2).stderr


def test_milestones_stand_beside_findings(vharness, play):
    log = play("run", story(["The key opens the \x1b[2J shed"], [], [])) / "events.jsonl"
    events = [json.loads(line) for line in log.read_bytes().splitlines()]
    for event in events:
        if event["type"] == "turn" and event["turn"] in (3, 17):
            event["referee"] = {"milestones": {f"gate_{event['turn']}": 1}}
    log.write_text("".join(json.dumps(event) + "\n" for event in events))
    shown = vharness("notes", "trace", "run").stdout
    assert "Milestones: gate_3 at turn 3; next gate_17, 10 turns later." in shown
    assert "\\x1b[2J" in shown
    rows = [line.split() for line in vharness("notes", "trace", "run", "shed").stdout.split("\n")[1:5]]
    assert [row[0] for row in rows] == ["1", "3", "7", "17"]
