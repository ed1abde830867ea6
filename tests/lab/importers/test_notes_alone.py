import subprocess
from pathlib import Path

import pytest


def texts_of(vharness, run):
    log = vharness.json("notes", "log", run)
    return [vharness.json("notes", "show", f"{run}@{entry['name']}")["text"] for entry in log]


def test_a_folder_is_read_in_natural_order_and_the_rest_stays_unknown(vharness):
    Path("source").mkdir()
    files = {"Notes 10.txt": "ten\r\n".encode("utf-16"), "notes 2.MD": b"two\n", "notes 1.txt": b"one"}
    for name, data in (files | {".DS_Store": b"\0", "cover.png": b"\0"}).items():
        Path("source", name).write_bytes(data)
    assert vharness("import", "source", "--out", "run").stdout == "run: 3 versions, cost unknown\n"
    assert texts_of(vharness, "run") == ["one", "two", "ten"]

    summary, [stats] = vharness.json("show", "run"), vharness.json("notes", "stats", "run")
    assert {summary[key] for key in ("turns", "presses", "handoffs", "cost_usd", "output_tokens")} == {None}
    assert {stats[key] for key in ("turns", "mean_turns_between", "handoffs", "refusals")} == {None}
    assert {entry[key] for entry in vharness.json("notes", "log", "run") for key in ("turn", "time")} == {
        None
    }
    assert "not known" in vharness("notes", "show", "run@t2", status=2).stderr
    for command in (["log"], ["stats"], ["trace"], ["diff", "--words"]):
        assert "None" not in vharness("notes", *command, "run").output


def test_what_is_no_source_is_refused(vharness):
    Path("empty").mkdir()
    assert "no text files" in vharness("import", "empty", "--out", "run", status=2).stderr
    assert "nothing at" in vharness("import", "typo", "--out", "run", status=2).stderr


@pytest.mark.needs("git")
def test_a_file_is_followed_through_its_commits_a_rename_and_a_deletion(vharness):
    def git(*arguments):
        settings = ("-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false")
        subprocess.run(["git", "-C", "repo", *settings, *arguments], check=True, capture_output=True)

    def commit(day, **files):
        for name, text in files.items():
            Path("repo", name).unlink() if text is None else Path("repo", name).write_text(text)
        git("add", "-A")
        git("commit", "-m", "Play", f"--date=2026-03-0{day}T12:00:00+02:00")

    Path("repo").mkdir()
    git("init")
    commit(1, old="one\n")
    commit(2, old=None, notes="one\n")
    commit(3, notes="two\n")
    commit(4, other="no matter")
    commit(5, notes=None)
    vharness("import", "repo", "--file", "notes", "--out", "run")
    assert texts_of(vharness, "run") == ["one", "two", ""]
    assert vharness.json("notes", "log", "run")[1]["time"].startswith("2026-03-03T10:00:00")
    assert "No commit" in vharness("import", "repo", "--file", "typo", "--out", "again", status=2).stderr
