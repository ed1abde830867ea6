import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from harness.lab.notes.diff import line_counts, word_diff
from harness.lab.notes.vocabulary import confidence_tags, sections

FIRST = "# Map\nThe lab is south (verified)\nHP 20/20\n已把包裹交给博士"
SECOND = "# Map\nHP 12/20\nThe lab is south (verified)\n# Ideas\nA ledge hides a path (not verified)"
ODD = "\x1b[31mred [bold]x[/bold]\n-- a\n\n\x0cfeed\u2028line  \n\\ No newline"
BAD_CALL = {"calls": [{"name": "update_notes", "arguments": {"notes": 5}}]}


@pytest.fixture
def run(play):
    return play("run", [None, FIRST, "word " * 2000, BAD_CALL, SECOND, *[None] * 25, ODD])


def test_log_lists_versions_refusals_and_handoffs(vharness, run):
    log = vharness.json("notes", "log", run)
    kinds = [(entry["turn"], entry["kind"]) for entry in log]
    assert kinds == [
        (2, "version"),
        (3, "refused"),
        (4, "refused"),
        (5, "version"),
        (30, "handoff"),
        (31, "version"),
    ]
    assert [log[3][key] for key in ("chars", "added", "changed", "dropped")] == [len(SECOND), 2, 1, 1]
    assert (log[1]["tokens"], log[2]["tokens"]) == (2000, None)
    assert "refused: too long" in vharness("notes", "log", run).stdout


def test_versions_are_named_by_number_or_turn(vharness, run):
    for name, text in {"@v1": FIRST, "@t4": FIRST, "@t5": SECOND, "@t1": "", "@v0": "", "": ODD}.items():
        assert vharness.json("notes", "show", f"run{name}")["text"] == text
    for name, hint in {
        "run@v9": "@v3",
        "run@t32": "@t31",
        "run@12": "@v12",
        "gone@v1": "no run at gone:",
    }.items():
        assert hint in vharness("notes", "show", name, status=2).stderr


def test_a_handoff_is_shown_compared_and_measured(vharness, run):
    handoff = vharness.json("notes", "show", "run@h1")
    assert (handoff["channel"], handoff["turn"], bool(handoff["text"])) == ("handoff", 30, True)
    assert vharness.json("notes", "diff", "run@h1")["old"]["name"] == "h0"
    assert "+++ run@h1" in vharness("notes", "diff", "run@v1", "run@H1").stdout
    assert "latest is @h1" in vharness("notes", "show", "run@h2", status=2).stderr
    [stats] = vharness.json("notes", "stats", run)
    assert (stats["handoffs"], stats["mean_handoff_tokens"]) == (1, handoff["tokens"])
    assert "h1 handoff" in vharness("notes", "log", run).stdout


def test_a_folder_may_have_an_at_sign(vharness, play):
    play("kimi@v1", ["one", "two"])
    assert vharness("notes", "show", "kimi@v1").stdout == "two\n"
    assert vharness("notes", "show", "kimi@v1@v1").stdout == "one\n"


def test_shown_notes_start_another_run(vharness, run, play):
    Path("notes.txt").write_bytes(vharness("notes", "show", run).stdout_bytes)
    play("next", [None], "--notes", "notes.txt")
    assert vharness.json("notes", "show", "next@t0")["text"] == ODD
    (stats,) = vharness.json("notes", "stats", "next")
    assert (stats["rewrites"], stats["given_notes"], stats["final_chars"]) == (0, True, len(ODD))
    assert "0, after given notes" in vharness("notes", "stats", "next").stdout


@pytest.mark.needs("patch")
def test_patch_applies_the_piped_diff(vharness, run):
    for old, new in [(0, 1), (1, 2), (2, 3), (3, 1), (2, 0)]:
        Path("file").write_bytes(vharness("notes", "show", f"run@v{old}").stdout_bytes)
        patch = vharness("notes", "diff", f"run@v{old}", f"run@v{new}").stdout_bytes
        subprocess.run(["patch", "--fuzz=0", "file"], input=patch, check=True, capture_output=True)
        assert Path("file").read_bytes() == vharness("notes", "show", f"run@v{new}").stdout_bytes


def test_diff_between_runs_and_of_one_rewrite(vharness, run, play):
    play("other", [FIRST.replace("已", "要")])
    assert "[-已-]{+要+}把包裹交给博士" in vharness("notes", "diff", "run@v1", "other", "--words").stdout
    assert vharness.json("notes", "diff", "run@v2") == vharness.json("notes", "diff", "run@v1", "run@v2")
    assert vharness("notes", "diff", run, run).stdout == ""


def test_columns_line_up_and_text_stays_text(vharness, run):
    shown = vharness("notes", "diff", "run@v1", "run@v3", "--side-by-side").stdout
    assert len({cell_len(line.partition("│")[0]) for line in shown.split("\n") if "│" in line}) == 1
    assert "\\x1b[31mred [bold]x[/bold]" in shown
    assert "已把包裹交给博士" in shown


def test_colour_falls_only_on_what_changed(vharness, play, monkeypatch):
    play("run", ["HP 20 left", "HP 12 left"])
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    shown = vharness("notes", "diff", "run", "--words").stdout
    assert "\x1b[0m HP \x1b[9;31m20\x1b[0m \x1b[1;32m12\x1b[0m left\n" in shown


def test_a_piped_diff_imports_nothing_heavy(run):
    code = "import sys; from harness.cli import main; main(['notes', 'diff', 'run'], standalone_mode=False)"
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}; print(*sys.modules)"]).split(b"\n")[-2]
    assert b"harness.lab.notes.diff" in loaded.split()
    assert not {b"PIL", b"agent", b"tools", b"prompts", b"rich"} & set(loaded.split())


def test_stats_side_by_side(vharness, run, play):
    play("tagged", [FIRST, None, None, SECOND])
    one, other = vharness.json("notes", "stats", run, "tagged")
    assert (one["rewrites"], one["refusals"], one["mean_turns_between"]) == (3, 2, 14.5)
    assert other["mean_chars"] == (len(FIRST) + len(SECOND)) / 2
    assert other["final_sections"] == ["Map", "Ideas"]
    assert other["final_tags"] == {"verified": 1, "unverified": 1}
    assert [size["turn"] for size in other["sizes"]] == [1, 4]
    assert "Not a vision-only model" in vharness("notes", "stats", run, "tagged").stdout


def test_stats_quote_what_memory_held_and_give_ratios(vharness, play):
    play("plain", [FIRST, None, None, None, None, None])
    play("busy", [FIRST, None, SECOND, FIRST, SECOND, None])
    plain, busy = vharness.json("notes", "stats", "plain", "busy")

    def spans(parts):
        return {part["text"]: [(span["turn"], span["gone_turn"]) for span in part["spans"]] for part in parts}

    assert spans(busy["sections"]) == {"Map": [(1, None)], "Ideas": [(3, 4), (5, None)]}
    assert [(line["text"], line["tags"]) for line in busy["tagged_lines"]] == [
        ("The lab is south (verified)", ["verified"]),
        ("A ledge hides a path (not verified)", ["unverified"]),
    ]
    assert [(line["text"], line["turns"]) for line in busy["longest_lines"][:2]] == [
        ("The lab is south (verified)", 5),
        ("HP 20/20", 3),
    ]
    assert [plain["ratios"]["mean_sections"], busy["ratios"]["mean_sections"]] == [1, 1.5]
    shown = vharness("notes", "stats", "plain", "busy").stdout
    assert '"Ideas"  turns 3 to 4, 5 to the end' in shown
    assert "4.00x" in shown
    assert '"Ideas"' not in vharness("notes", "stats", "busy", "--top", 1).stdout


@pytest.mark.slow
def test_every_notebook_design_and_token_count_is_read(vharness, play):
    from harness.tokens import tokenizer_for

    Path("quick.yaml").write_text("extends: bounded-v2\nfixed_wait: 1\nnotebook: append\n")
    calls = [
        {"calls": [{"name": "append_notes", "arguments": {"text": text}}]} for text in ("one", "word " * 2000)
    ]
    play("run", [*calls, *[None] * 29])
    log = vharness.json("notes", "log", "run")
    assert [entry["kind"] for entry in log] == ["version", "refused", "handoff"]
    assert vharness.json("notes", "stats", "run")[0]["refusals"] == 1
    exact, rough = (tokenizer_for({"tokenizer": name}).count(log[2]["text"]) for name in ("o200k_base", None))
    assert log[2]["tokens"] == exact != rough


@pytest.mark.parametrize("yardstick", [None, "assisted"])
def test_a_model_is_marked_only_if_it_reads_memory(vharness, play, yardstick):
    path = play("run", [FIRST]) / "run.json"
    manifest = json.loads(path.read_bytes())
    manifest["player"]["kind"], manifest["protocol"]["yardstick"] = "model", yardstick
    path.write_text(json.dumps(manifest))
    assert ("reads game memory" in vharness("notes", "stats", "run").stdout) == bool(yardstick)


def test_export_writes_each_version_and_overwrites_nothing(vharness, run):
    files = [Path(entry["file"]) for entry in vharness.json("notes", "export", run, "out")]
    assert files == sorted(Path("out").iterdir())
    assert [path.read_bytes().decode() for path in files] == [f"{text}\n" for text in (FIRST, SECOND, ODD)]
    assert "new or empty" in vharness("notes", "export", run, "out", status=2).stderr


def test_no_notes_and_a_half_written_line(vharness, play):
    with (play("run", [None]) / "events.jsonl").open("a") as log:
        log.write('{"type":"notes","turn":2,"te')
    said = {"log": "not been written", "show": "empty", "diff": "same", "trace": "No loss", "stats": "- / 0"}
    for command, words in said.items():
        assert words in vharness("notes", command, "run").output


TEXT = st.text(alphabet="ab 1\n\r.包裹e\u0301\u200d👍")


@given(TEXT, TEXT)
def test_a_word_diff_joins_up_to_both_texts(old, new):
    spans = word_diff(old, new)
    assert "".join(text for kind, text in spans if kind != "added") == old
    assert "".join(text for kind, text in spans if kind != "removed") == new


def test_a_moved_line_is_not_counted():
    assert line_counts("one\ntwo\n\nthree", "three\none\ntwo") == {"added": 0, "changed": 0, "dropped": 0}


def test_sections_and_tags_as_models_write_them():
    assert sections("## Map\n**Goal:** north\n【队伍】\n== Tips ==\n[x] done\nHP: 3") == [
        "Map",
        "Goal",
        "队伍",
        "Tips",
    ]
    assert sections("Goal: north\n位置：真新镇\nsee http://x") == ["Goal", "位置"]
    assert sections("Ships, often asked:\nWell, it said: no") == ["Ships, often asked"]
    labelled = (
        "PALLET = DEAD END (confirmed):\n- no exit\nROUTE 1 GEOMETRY (corrected this session):\n- Note: up"
    )
    assert (
        sections(labelled) == sections(f"# Map\n{labelled}")[1:] == ["PALLET = DEAD END", "ROUTE 1 GEOMETRY"]
    )
    tags = confidence_tags("[VERIFIED] a; unconfirmed b; 门在北边（未验证）; 已确认; 可能有洞; 不可能")
    assert tags == {"verified": 2, "unverified": 2, "guess": 1}
