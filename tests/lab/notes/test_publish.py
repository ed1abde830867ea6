import json
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from harness.config import Config, validate
from harness.consoles.cartridge import builtin_cartridge
from harness.lab.export import transcript as transcript_module
from harness.runlog.conversation import digest
from harness.runlog.run import Run
from harness.session.start import new_run

MARKUP = "```\n````\n</details><script>x</script> ![a](http://example.com/a.png)\n# Big \x1b[2J 包裹"


def everything_in(folder):
    return b"".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())


def edit_log(run, change):
    events = list(Run(run).events())
    change(events)
    (run / "events.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))


@pytest.mark.slow
def test_a_copy_has_no_path_and_verifies_given_the_rom(vharness, play, tmp_path):
    private = tmp_path / "Private Place"
    private.mkdir()
    (private / "game.gb").write_bytes(builtin_cartridge("testcard-gb").data)
    (private / "notes.txt").write_text("given")
    (private / "mine.yaml").write_text("notes: notes.txt\n")
    run = play("run", ["one", *[None] * 31], "--config", private / "mine.yaml", rom=private / "game.gb")
    moved = shutil.move(private / "game.gb", private / "moved.gb")
    vharness("resume", run, "--rom", moved, "--max-turns", 33, status=1)
    assert b"Private Place" in (run / "events.jsonl").read_bytes()

    vharness("export", run, "copy")
    for secret in ("Private", tmp_path.name):
        assert secret.encode() not in everything_in("copy")
    names = {path.name for path in Path("copy").iterdir()}
    assert names == {
        ".gitattributes",
        "events.jsonl",
        "frames",
        "notes",
        "run.json",
        "tables",
        "transcript.md",
    }
    assert [path.read_text() for path in sorted(Path("copy/notes").iterdir())] == ["given\n", "one\n"]
    assert "--rom" in vharness("verify", "copy", status=2).stderr
    assert vharness.json("verify", "copy", "--rom", moved)["turns"] == 32


def test_paths_in_messages_are_cut_to_their_last_name(vharness, play):
    messages = {
        "No room to write /home/jo smith/runs/a. Free some space.": "No room to write a. Free some space.",
        r"Cannot open 'C:\\Users\\Jo Smith\\x.gba'": "Cannot open 'x.gba'",
        r"See \\nas\jo\x.gba, ~/jo/y and ../jo/z": "See x.gba, y and z",
        "openai//home/jo/m.gguf at file:///home/jo/m": "openai/m.gguf at m",
        "https://openrouter.ai/v1/a said 1/2/3 and/or no": "https://openrouter.ai/v1/a said 1/2/3 and/or no",
    }
    run = play("run", [None])
    edit_log(run, lambda events: events.extend([events[-1] | {"message": text} for text in messages]))
    vharness("export", run, "copy")
    assert [event["message"] for event in Run(Path("copy")).events("stop")][1:] == list(messages.values())


@pytest.mark.parametrize("tampered", [False, True])
def test_a_model_served_by_path_is_cut_without_hiding_an_edit(vharness, play, tampered):
    def serve_by_path(events):
        reply = next(event for event in events if event["type"] == "reply")
        reply["receipt"]["model"] = "/home/jo/models/tiny.gguf"
        if not tampered:
            reply["digest"] = digest({k: reply[k] for k in reply if k not in ("time", "request", "digest")})[
                :16
            ]

    edit_log(play("run", [None]), serve_by_path)
    vharness("export", "run", "copy")
    assert vharness.json("show", "copy")["served_models"] == ["tiny.gguf"]
    for folder in ("run", "copy"):
        vharness("verify", folder, status=int(tampered))


def test_model_text_stays_text_and_pictures_show(vharness, play, monkeypatch):
    monkeypatch.setattr(transcript_module, "PAGE_TURNS", 20)
    said = dict.fromkeys(("text", "reasoning", "notes", "handoff"), MARKUP)
    play("run", [{"calls": [{"name": "`<script>`"}]}, *[None] * 28, said, None])
    vharness("export", "run", "copy")
    pages = [Path("copy", name).read_text("utf-8") for name in ("transcript.md", "transcript-2.md")]
    html = "".join(map(MarkdownIt().render, pages))
    assert html.count("&lt;script&gt;x&lt;/script&gt;") == 4
    assert not any(markup in html for markup in ("<script", "<h1>Big", 'src="http', "\x1b"))
    parts = [part for page in pages for token in MarkdownIt().parse(page) for part in token.children or ()]
    assert sum(part.type == "image" for part in parts) == 32
    for part in parts:
        if target := part.attrs.get("src") or part.attrs.get("href"):
            assert Path("copy", target).is_file()


def test_a_run_in_progress_is_copied_whole_at_any_moment(vharness):
    Path("quick.yaml").write_text("extends: blank-page-v1\nfixed_wait: 1\n")
    Path("script").write_text('{"notes": "n", "buttons": ["a"]}\n' * 2)
    config = validate(
        Config, {"rom": "testcard-gb", "model": "script:script", "protocol": "quick.yaml", "max_turns": 2}
    )
    moments = []

    def export(event):
        if event["turn"] == 2 and event["type"] != "stop":
            moments.append(event["type"])
            vharness("export", "run", f"copy{len(moments)}")

    with new_run(config, out=Path("run")) as session:
        session.play(export)
    assert {"prompt", "reply", "notes", "turn"} <= set(moments)
    for number in range(1, len(moments) + 1):
        vharness("verify", f"copy{number}")
        assert vharness.json("show", f"copy{number}")["stop_reason"] == "exported"


def test_a_fork_is_copied_with_what_it_started_from(vharness, play):
    play("run", ["one", "two", "three"])
    vharness("fork", "run", "--turn", 2, "--max-turns", 1, "--out", "fork")
    vharness("export", "fork", "copy")
    assert vharness.json("verify", "copy")["turns"] == 1
    assert str(Path.cwd()).encode() not in everything_in("copy")
    assert vharness.json("notes", "show", "copy@v0")["text"] == "two"


def test_a_failed_export_changes_nothing(vharness, play):
    run = play("run", ["one"])
    assert "already holds a run" in vharness("export", run, run, status=2).stderr
    shutil.rmtree(run / "frames")
    assert "missing" in vharness("export", run, "copy", status=1).stderr
    assert not Path("copy").exists()
    assert (run / "run.json").exists()
