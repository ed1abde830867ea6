import csv
import json
import os
import shutil
import sys
from pathlib import Path

import imageio_ffmpeg
import pytest
from PIL import Image, ImageSequence

import harness
from harness.errors import HarnessError
from harness.games.labels import Labels
from harness.lab.export import layout
from harness.lab.export.tables import TABLES
from harness.lab.export.video import Mp4
from harness.runlog.frames import frame_hash
from harness.runlog.run import Run, open_run
from tests.lab.viewer.runs import edit_events, play_script
from tests.runlog.logs import MANIFEST
from tests.session.test_notebooks import play_own

FIND_FONTS = "matplotlib.font_manager.findSystemFonts"
SCREEN = (12, 12, 332, 300)


def screens_and_seconds(path):
    screens, seconds = [], 0
    with Image.open(path) as gif:
        for picture in ImageSequence.Iterator(gif):
            screen = picture.convert("RGB").crop(SCREEN).resize((160, 144), Image.Resampling.NEAREST)
            screens.append(frame_hash(screen))
            seconds += picture.info["duration"] / 1000
    return screens, seconds


def test_a_gif_shows_the_steps_between_screenshots_in_exact_colours(vharness, played):
    vharness("export", played, "walk.gif", "--turns", "4")
    vharness("export", played, "quick.gif", "--turns", "4", "--speed", "8")
    screens, seconds = screens_and_seconds("walk.gif")
    logged = [event["frame"] for event in open_run(played).events("turn")]
    assert screens[-1] == logged[3]
    assert len(set(screens) - set(logged)) >= 5
    assert screens_and_seconds("quick.gif")[1] - 1.5 == pytest.approx((seconds - 1.5) / 4, abs=0.1)


def test_an_mp4_plays_for_as_long_as_it_says(vharness, played):
    result = vharness("export", played, "out/run.mp4", "--turns", "1-2", "--speed", "16", "--scale", "3")
    reader = imageio_ffmpeg.read_frames("out/run.mp4")
    about = next(reader)
    reader.close()
    assert (about["codec"], about["size"]) == ("h264", (984, 504))
    assert f"2 turns (1-2), {about['duration']:.0f} s" in result.stdout


def test_a_video_that_ffmpeg_could_not_write_is_an_error(tmp_path):
    video = Mp4(tmp_path / "no such folder" / "run.mp4", (16, 16))
    with pytest.raises(HarnessError, match="ffmpeg could not"):
        video.add(Image.new("RGB", (16, 16)), 1)
        video.finish()


def test_a_missing_extra_is_named(vharness, played, monkeypatch):
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    assert "vharness[video]" in vharness("export", played, "run.mp4", status=2).stderr
    assert list(Path().iterdir()) == []


def test_characters_that_no_font_has_are_reported(vharness, played, monkeypatch):
    monkeypatch.setattr(FIND_FONTS, list)
    warning = vharness("export", played, "run.gif", "--turns", "3").stderr
    assert "no font on this system" in warning
    assert "我" in warning


def test_a_system_font_stands_in_for_characters_that_the_main_one_lacks(tmp_path, monkeypatch):
    font = shutil.copy(layout._bundled_font("STIXGeneral.ttf"), tmp_path / "NotoSansCJK-Regular.ttf")
    monkeypatch.setattr(FIND_FONTS, lambda: [font])
    text = layout.FontStack(14)
    text.width("Да 𝒜 我")
    assert text.missing == {"我"}


@pytest.mark.parametrize("words", ["word " * 99, "x" * 300, "先往下走，然后出门。" * 30])
def test_words_stay_inside_their_box(words):
    text = layout.FontStack(14)
    lines = text.wrap(words, 200, 4)
    assert len(lines) == 4
    assert lines[-1].endswith("…")
    assert all(140 < text.width(line.rstrip()) <= 200 for line in lines)


def test_labels_mark_a_yardstick_and_hold_no_folder():
    assisted = {
        "player": {"name": "openai//home/me/models/small.gguf", "kind": "model"},
        "protocol": {"label": "assisted-v1", "yardstick": "assisted"},
    }
    labels, plain = Labels.of(Run("run", MANIFEST | assisted)), Labels.of(Run("run", MANIFEST))
    assert (labels.player, labels.marks) == ("openai/small.gguf", ["baseline, reads game memory"])
    assert (plain.player, plain.marks) == ("some/model", [])


def test_a_file_is_replaced_only_when_asked_and_only_by_a_whole_one(vharness, played):
    Path("run.gif").write_text("mine")
    assert "--force" in vharness("export", played, "run.gif", status=2).stderr

    log = shutil.copytree(played, Path("changed")) / "events.jsonl"
    events = [json.loads(line) for line in log.read_text().splitlines()]
    next(event for event in events if event["type"] == "turn")["frame"] = "0" * 64
    log.write_text("".join(json.dumps(event) + "\n" for event in events))
    assert "Turn 1 differs" in vharness("export", "changed", "run.gif", "--force", status=1).stderr
    assert "is missing" in vharness("export", "changed", "run.html", status=1).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["changed", "run.gif"]
    assert Path("run.gif").read_text() == "mine"

    vharness("export", played, "run.gif", "--turns", "3", "--force")
    assert Path("run.gif").read_bytes().startswith(b"GIF89a")


def test_a_name_without_an_ending_is_a_folder(vharness, played):
    vharness("export", played, "copy-1.5")
    assert vharness.json("show", "copy-1.5")["turns"] == 5
    with Path("copy-1.5/tables/notes.csv").open(encoding="utf-8-sig", newline="") as table:
        assert [(row["run"], row["version"]) for row in csv.DictReader(table)] == [("run", "1"), ("run", "2")]


def test_a_turn_with_a_retry_and_a_stop_in_it_has_one_heading(vharness, played):
    log = shutil.copytree(played, Path("retried")) / "events.jsonl"
    events = [json.loads(line) for line in log.read_text().splitlines()]
    at = next(n for n, event in enumerate(events) if (event["type"], event["turn"]) == ("reply", 2))
    earlier = {"turn": 1, "time": events[at]["time"]}
    events[at:at] = [
        {"type": "wait", **earlier, "seconds": 1, "cause": "Overloaded."},
        {"type": "stop", **earlier, "reason": "interrupted", "message": "Interrupted."},
        {"type": "resume", **earlier, "config": {}},
    ]
    log.write_text("".join(json.dumps(event) + "\n" for event in events))
    vharness("export", "retried", "copy")
    lines = Path("copy/transcript.md").read_text().splitlines()
    assert [line for line in lines if line.startswith("## Turn")] == [f"## Turn {n}" for n in range(1, 6)]
    assert "**Resumed.**" in lines


def test_a_patched_game_is_named_so_and_its_patch_can_have_moved(vharness, played):
    Path("game.gbc").write_bytes((played / "cartridge.rom").read_bytes())
    Path("fix.ips").write_bytes(b"PATCH\x00\x7f\xf0\x00\x01ZEOF")
    vharness("run", "--model=random", "--rom=game.gbc", "--patch=fix.ips", "--max-turns=1", "--out=run")
    Path("fix.ips").rename("moved.ips")
    for target in (["run.gif", "--patch=moved.ips", "--speed=64"], ["run.html"], ["copy"]):
        vharness("export", "run", *target)
    assert "plays game.gbc with fix.ips" in Path("run.html").read_text()
    assert "verify . --rom FILE --patch FILE" in Path("copy/transcript.md").read_text()


def test_imported_notes_export_as_a_folder_and_say_why_not_as_a_video(vharness):
    Path("texts").mkdir()
    Path("texts/1.txt").write_text("Go north.")
    vharness("import", "texts", "--out", "theirs")
    assert "without pictures" in vharness("export", "theirs", "run.gif", status=2).stderr
    vharness("export", "theirs", "copy")
    transcript = Path("copy/transcript.md").read_text()
    assert all(words in transcript for words in ("(imported)", "**Cost:** unknown", "Go north."))
    assert "verify" not in transcript


def test_an_export_names_no_private_host_and_no_unknown_setting(vharness, played):
    def name_the_hosts(event):
        said = "Cannot reach http://gpu7.corp.example:8000/v1, or else gpu8.corp.example."
        said += " Upstream gpu9.lab.internal:9000 knows no user hush-hush in my.local.yaml."
        if event["type"] == "stop":
            event["message"] = said
        elif event["type"] == "reply":
            event["receipt"] |= {"error": said, "trace": "not-for-show"}
        elif event["type"] == "handoff":
            event |= {"type": "resume", "config": {}, "endpoint": "gpu8.corp.example"}

    edit_events(run := shutil.copytree(played, Path("run")), name_the_hosts)
    manifest = json.loads((run / "run.json").read_text()) | {"endpoint": "gpu7.corp.example:8000"}
    manifest["config"] |= {"api_base": "http://gpu7.corp.example:8000/v1", "params": {"odd": "hush-hush"}}
    manifest["suite"] = {"sweep": {"params.odd": "hush-hush"}}
    (run / "run.json").write_text(json.dumps(manifest))
    for target in ("run.html", "runs.csv", "calls.csv", "copy"):
        vharness("export", run, target)
        files = [path for path in (Path(target), *Path(target).rglob("*")) if path.is_file()]
        written = "".join(path.read_text("latin-1") for path in files)
        assert all(words in written for words in ("Cannot reach", "my.local.yaml"))
        assert [word for word in ("corp.example", "gpu9", "hush-hush") if word in written] == []
        assert target == "copy" or "not-for-show" not in written


def test_a_huge_cartridge_is_not_copied(vharness, played):
    os.truncate(shutil.copytree(played, Path("run")) / "cartridge.rom", 3 * 10**9)
    assert "cartridge.rom is over the limit" in vharness("export", "run", "copy", status=2).stderr
    assert [path.name for path in Path().iterdir()] == ["run"]


def test_a_video_and_a_folder_of_runs_ask_before_they_load_a_notebook(vharness, monkeypatch, tmp_path):
    play_own(vharness, ["a"])
    shutil.copytree("r", "many/one")
    shutil.copytree("r", "many/two")
    monkeypatch.setenv("VHARNESS_HOME", str(tmp_path / "another-user"))
    assert vharness("verify", "many", status=2).stderr.count("--trust") == 1
    assert "--trust" in vharness("export", "r", "r.gif", status=2).stderr
    vharness("export", "r", "r.gif", "--trust")


def test_a_page_takes_no_file_through_a_link_out_of_its_run(vharness, played):
    Path("private.txt").write_text("mine")
    frame = next((shutil.copytree(played, Path("run")) / "frames").iterdir())
    frame.unlink()
    frame.symlink_to(Path("private.txt").absolute())
    assert "leads out of its run" in vharness("export", "run", "run.html", status=1).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["private.txt", "run"]


def test_the_tables_have_the_outcomes_and_the_frames_that_the_docs_describe(vharness, played):
    vharness("run", "--model=scribe", "--rom=ledger", "--max-turns=2", "--out=ledger")
    errand, ledger = harness.table("runs", played, "ledger")
    assert (errand["recall"], errand["stalled_turns"], errand["goal_turn"]) == (None, 0, None)
    assert (ledger["recall"], ledger["unreached"]) == (0, ledger["questions"])
    first, second, *_ = harness.table("turns", played)
    assert (second["seen_frame"], second["seen_notes_version"]) == (first["frame"], 1)
    assert first["seen_frame"] != first["frame"]
    documented = (Path(__file__).parents[3] / "docs" / "tables.md").read_text()
    for name in TABLES:
        section = documented.partition(f"## `{name}`")[2].partition("\n## ")[0]
        columns = harness.table(name, played)[0].keys() - {"run"}
        assert [column for column in columns if f"`{column}`" not in section] == []


def test_a_table_covers_a_folder_of_runs_and_keeps_text_inert(vharness):
    for name in ("one", "two"):
        play_script(Path("logs", name).absolute(), [{"notes": f"=SUM({name})"}])
    assert "2 rows" in vharness("export", "logs", "out/Notes.CSV").stdout
    with Path("out/Notes.CSV").open(encoding="utf-8-sig", newline="") as table:
        assert [row["text"] for row in csv.DictReader(table)] == ["'=SUM(one)", "'=SUM(two)"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.webm", ".html, .gif or .mp4"),
        ("a.csv", "runs.csv, turns.csv"),
        ("a.gif --turns 9-12", "only 5 turns"),
        ("a.gif --turns 3-2", "holds no turn"),
        ("a.gif --turns 0-2", "holds no turn"),
        ("a.gif --turns last", "not a range"),
        ("a.gif --speed nan", "--speed"),
        ("a.gif --rom absent.gb", "absent.gb"),
        ("a.html --speed 2", "only for these files: .gif, .mp4"),
        ("folder --turns 1-2", "only for these files"),
    ],
)
def test_bad_input_writes_nothing(vharness, played, arguments, message):
    assert message in vharness("export", played, *arguments.split(), status=2).stderr
    assert list(Path().iterdir()) == []
