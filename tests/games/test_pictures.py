"""A folder of screenshots as the referee."""

from pathlib import Path

import pytest
from PIL import Image

from harness.errors import BadInput
from harness.games.pictures import Pictures
from harness.runlog.run import open_run

PRESSES = ("left", "a", "up", "a")


@pytest.fixture
def screens(play):
    """The screen after each turn of an unscored run, by turn."""
    play("testcard-gb", *PRESSES, out="old")
    run = open_run("old")
    Path("shots").mkdir()
    return {turn["turn"]: run.frames().load(turn["frame"]) for turn in run.events("turn")}


def enlarged(screen, scale, how=Image.Resampling.NEAREST):
    return screen.resize((screen.width * scale, screen.height * scale), how)


def only_what_changed(before, after):
    """Return `after`, made transparent and black wherever it is the same as `before`."""
    kept = Image.new("RGBA", after.size)
    pairs = zip(before.get_flattened_data(), after.get_flattened_data(), strict=True)
    kept.putdata([(0, 0, 0, 0) if old == new else (*new, 255) for old, new in pairs])
    return kept


def test_pictures_score_an_old_run_and_a_live_one_alike(screens, play, vharness):
    enlarged(only_what_changed(screens[1], screens[2]), 3).save("shots/2 Pressed A.png")
    enlarged(screens[3], 4).save("shots/9 moved.PNG")
    Image.new("RGB", (160, 144), "red").save("shots/10 never.png")
    Path("shots/._9 moved.png").write_bytes(b"a file that macOS adds")
    old = vharness.json("score", "old", "--game", "shots")
    assert [rung["id"] for rung in old["ladder"]] == ["2 Pressed A", "9 moved", "10 never"]
    assert (old["milestones"], old["warnings"]) == ({"2 Pressed A": 2, "9 moved": 3}, [])
    play("testcard-gb", *PRESSES[:2], options=("--game", "shots"), out="live")
    Path("presses.txt").write_text("\n".join(PRESSES))
    vharness("resume", "live", "--max-turns", 4)
    assert vharness.json("score", "live")["ladder"] == old["ladder"]
    vharness("verify", "live", "--game", "shots")


def test_the_last_picture_ends_a_run_and_a_fork_inherits_its_first_screen(screens, play, vharness):
    for turn in (2, 3):
        screens[turn].save(f"shots/{turn}.png")
    assert play("testcard-gb", *PRESSES, options=("--game", "shots"))["milestones"] == {"2": 2, "3": 3}
    assert vharness.json("show", "run")["stop_reason"] == "goal"
    vharness("fork", "old", "--turn", 2, "--max-turns", 1, "--out", "fork")
    card = vharness.json("score", "fork", "--game", "shots")
    assert (card["inherited"], card["milestones"]) == (["2"], {"3": 1})


def test_a_run_that_matches_nothing_scores_zero(screens, vharness):
    Image.new("RGB", (160, 144), "red").save("shots/red.png")
    card = vharness.json("score", "old", "--game", "shots")
    assert (card["scored"], card["earned"]) == (True, 0)


def test_the_hash_follows_names_and_opaque_pixels_but_not_the_enlargement(screens):
    def hashed(name, image):
        for path in Path("shots").iterdir():
            path.unlink()
        image.save(f"shots/{name}.png")
        return Pictures(Path("shots")).source["sha256"]

    assert hashed("a", screens[2]) == hashed("a", enlarged(screens[2], 3).convert("P"))
    assert len({hashed("a", screens[2]), hashed("b", screens[2]), hashed("a", screens[3])}) == 3


def test_sixteen_bit_greys_and_a_large_enlargement_are_read_as_plain_files_are(tmp_path):
    def hashed(image):
        image.save(tmp_path / "a.png")
        return Pictures(tmp_path).source["sha256"]

    plain = hashed(Image.new("L", (160, 144), 0x55))
    assert (
        hashed(Image.new("I;16", (160, 144), 0x5555)) == plain == hashed(Image.new("L", (2720, 2448), 0x55))
    )


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda screen: screen.crop((0, 0, 40, 40)), "make the rest transparent"),
        (lambda screen: enlarged(screen, 3, Image.Resampling.BICUBIC), "blurred"),
        (lambda screen: Image.new("RGBA", screen.size), "all transparent"),
        (lambda screen: Image.new("RGB", (240, 160)), "is a GBA screen"),
    ],
)
def test_a_picture_that_could_not_work_is_refused(screens, vharness, spoil, complaint):
    spoil(screens[2]).save("shots/a.png")
    assert complaint in vharness("score", "old", "--game", "shots", status=2).stderr


def test_an_empty_folder_and_a_damaged_file_are_refused(tmp_path):
    with pytest.raises(BadInput, match="holds 0 PNG files"):
        Pictures(tmp_path)
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    with pytest.raises(BadInput, match=r"a\.png is not a PNG"):
        Pictures(tmp_path)
