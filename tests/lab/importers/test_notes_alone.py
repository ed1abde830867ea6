import subprocess
from pathlib import Path

import pytest

from harness.lab.importers import sources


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


def test_each_version_names_its_file_and_one_that_fits_no_order_is_left_out(vharness):
    Path("source").mkdir()
    for name in ("summary_20250401.md", "summary_20250402.md", "latest.md"):
        Path("source", name).write_text(name)
    assert "latest.md" in vharness("import", "source", "--out", "run").stderr
    names = [entry["imported_from"] for entry in vharness.json("notes", "log", "run")]
    assert names == texts_of(vharness, "run") == ["summary_20250401.md", "summary_20250402.md"]
    assert "v2 (summary_20250402.md)" in vharness("notes", "log", "run").stdout


def test_latest_is_left_out_beside_a_single_dated_file(vharness):
    Path("source").mkdir()
    for name in ("summary_20250401.md", "latest.md"):
        Path("source", name).write_text(name)
    assert "latest.md" in vharness("import", "source", "--out", "run").stderr
    assert texts_of(vharness, "run") == ["summary_20250401.md"]


@pytest.mark.slow
def test_a_run_cannot_take_the_folder_that_an_import_is_filling(vharness, monkeypatch):
    Path("source").mkdir()
    Path("source/1.txt").write_text("one")
    write_run, refusals = sources.write_run, []

    def write_after_a_rival(*arguments):
        refusals.append(vharness("run", "--max-turns", 1, "--out", "run", status=2).stderr)
        write_run(*arguments)

    monkeypatch.setattr(sources, "write_run", write_after_a_rival)
    sources.import_runs("source", "run")
    assert "Another process is writing" in refusals[0]
    assert texts_of(vharness, "run") == ["one"]


def test_what_is_no_source_is_refused(vharness):
    Path("empty").mkdir()
    assert "no text files" in vharness("import", "empty", "--out", "run", status=2).stderr
    assert "nothing at" in vharness("import", "typo", "--out", "run", status=2).stderr


def git(*arguments):
    settings = ("-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false")
    return subprocess.check_output(["git", "-C", "repo", *settings, *arguments], text=True).strip()


def commit(day, title="Play", **files):
    if day == 1:
        Path("repo").mkdir()
        git("init", "-q")
    for name, text in files.items():
        Path("repo", name).unlink() if text is None else Path("repo", name).write_text(text)
    git("add", "-A")
    git("commit", "-m", title, f"--date=2026-03-0{day}T12:00:00+02:00")


@pytest.mark.needs("git")
def test_commit_titles_give_the_turns_and_a_count_that_goes_back_begins_a_run(vharness):
    for day, title in enumerate(["Begin", "Turn 1,234", "turn 1234: again", "Turn 1300", "Turn 7"], 1):
        commit(day, title, notes=title)
    summaries = vharness.json("import", "repo", "--file", "notes", "--out", "runs")
    assert [summary["turns"] for summary in summaries] == [1300, 7]
    assert [entry["turn"] for entry in vharness.json("notes", "log", "runs/run-1")] == [1, 1234, 1234, 1300]
    assert vharness("notes", "show", "runs/run-1@t1299").stdout == "turn 1234: again\n"
    assert vharness.json("notes", "log", "runs/run-2")[0]["imported_from"] == git("rev-parse", "HEAD")


@pytest.mark.needs("git")
def test_a_clone_may_lack_an_unrelated_file(vharness):
    commit(1, other="two\n")
    blob = git("rev-parse", "HEAD:other")
    commit(2, other=None, notes="one\n")
    Path("repo/.git/objects", blob[:2], blob[2:]).unlink()
    vharness("import", "repo", "--file", "notes", "--out", "run")
    assert texts_of(vharness, "run") == ["one"]


@pytest.mark.needs("git")
def test_a_file_is_followed_through_its_commits_a_rename_and_a_deletion(vharness):
    commit(1, old="one\n")
    commit(2, old=None, notes="one\n")
    commit(3, notes="two\n")
    commit(4, other="no matter")
    commit(5, notes=None)
    vharness("import", "repo", "--file", "notes", "--out", "run")
    assert texts_of(vharness, "run") == ["one", "two", ""]
    assert vharness.json("notes", "log", "run")[1]["time"].startswith("2026-03-03T10:00:00")
    assert "No commit" in vharness("import", "repo", "--file", "typo", "--out", "again", status=2).stderr
