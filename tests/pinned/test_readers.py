"""Pins what each reading command says about runs that release 0.1.0 stored.

stored.tar.xz is never made again. It holds a finished two-arm suite in suite/, and these in runs/:

    hosted     a scripted Kimi on Errand, with notes, a retry, two handoffs, a stop and a resume
    fork       three turns on from turn 5 of hosted
    solver     the solver on Errand, with milestones
    scribe     the scribe on Ledger at load 5, with answered questions
    random     random presses on Errand, until a stall stopped them
    imported   a folder of notes
"""

import json
import re
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
RUNS = ["hosted", "fork", "solver", "scribe", "random", "imported"]
PLAYED = RUNS[:-1]
TABLES = ["runs", "turns", "calls", "notes", "handoffs", "milestones"]
LONG_FLOAT = re.compile(r"\d+\.\d{9,}(e-?\d+)?")
COMMANDS = {
    **{f"show-{run}": f"show runs/{run}" for run in RUNS},
    **{f"score-{run}": f"score runs/{run}" for run in PLAYED},
    "score-replay": "score runs/solver --replay",
    **{f"verify-{run}": f"verify runs/{run}" for run in ["hosted", "fork", "solver", "scribe"]},
    "runs": "runs runs suite",
    "stalls": "stalls runs",
    **{f"memory-{run}": f"memory runs/{run} --all" for run in ["hosted", "solver", "scribe"]},
    "memory-suite": "memory suite",
    "report-suite": "report suite",
    "report-runs": "report runs/hosted runs/solver runs/random",
    "report-recall": "report runs/scribe --outcome recall",
    **{f"notes-log-{run}": f"notes log runs/{run}" for run in ["hosted", "fork", "imported"]},
    "notes-show-latest": "notes show runs/scribe",
    "notes-show-version": "notes show runs/hosted@v1",
    "notes-show-turn": "notes show runs/hosted@t6",
    "notes-show-handoff": "notes show runs/hosted@h2",
    "notes-diff-previous": "notes diff runs/hosted@v2",
    "notes-diff-handoffs": "notes diff runs/hosted@h1 runs/hosted@h2",
    "notes-diff-two-runs": "notes diff runs/solver runs/imported@v2",
    "notes-stats-runs": "notes stats " + " ".join(f"runs/{run}" for run in RUNS),
    "notes-stats-suite": "notes stats suite",
    **{f"notes-trace-{run}": f"notes trace runs/{run}" for run in ["hosted", "imported"]},
    "notes-trace-text": "notes trace runs/hosted doormat",
    "notes-trace-suite": "notes trace suite",
    "protocol-show-frozen": "protocol show blank-page-v1",
    "protocol-show-run": "protocol show runs/hosted",
    "protocol-diff-frozen": "protocol diff blank-page-v1 checklist-v1",
    "protocol-diff-run": "protocol diff blank-page-v1 runs/hosted",
    "suite-dry-run-demo": "suite demo.yaml --dry-run --jobs 2 --out demo",
}


@pytest.fixture
def pinned(vharness, tmp_path, snapshot):
    """Unpacks the stored runs, and gives a function that compares a text with its snapshot."""
    shutil.unpack_archive(HERE / "stored.tar.xz", tmp_path, filter="data")
    snapshot.snapshot_dir = HERE / "snapshots" / "readers"
    return lambda text, name: snapshot.assert_match(text.replace(str(tmp_path), "<tmp>").encode(), name)


def rounded(number):
    return float(f"{float(number):.9g}")


def readable(output):
    return json.dumps(json.loads(output, parse_float=rounded), indent=1, ensure_ascii=False) + "\n"


def text_of(path):
    return Path(path).read_text(encoding="utf-8")


def table_of(path):
    return LONG_FLOAT.sub(lambda match: str(rounded(match[0])), text_of(path))


@pytest.mark.parametrize("name", COMMANDS)
def test_json(vharness, pinned, name):
    pinned(readable(vharness(*COMMANDS[name].split(), "--json").stdout), f"{name}.json")


def test_exported_notes(vharness, pinned):
    pinned(readable(vharness("notes", "export", "runs/hosted", "out", "--json").stdout), "notes-export.json")
    files = [f"--- {path.name}\n{text_of(path)}\n" for path in sorted(Path("out").iterdir())]
    pinned("".join(files), "notes-export.txt")


@pytest.mark.parametrize("run", ["hosted", "solver"])
def test_exported_tables_and_transcript(vharness, pinned, run):
    vharness("export", f"runs/{run}", "out")
    pinned(text_of("out/transcript.md"), f"export-{run}-transcript.txt")
    for table in TABLES:
        pinned(table_of(f"out/tables/{table}.csv"), f"export-{run}-{table}.csv")


@pytest.mark.parametrize(("folder", "table"), [("runs", "runs"), ("suite", "milestones")])
def test_one_table_of_many_runs(vharness, pinned, folder, table):
    vharness("export", folder, f"{table}.csv")
    pinned(table_of(f"{table}.csv"), f"export-folder-{table}.csv")
