"""Real processes, really signalled and killed."""

import json
import os
import shutil
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import harness
from harness.errors import BadInput
from harness.lab.suites.shared_state import SharedState
from harness.runlog.run import Run

pytestmark = pytest.mark.slow
KEY = "only-the-workers-have-this"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def runs_in(folder):
    return [Run(path.parent) for path in sorted(Path(folder).rglob("run.json"))]


def test_ctrl_c_and_a_kill_each_leave_no_process_and_lose_no_turn(vharness, suite, launch, until):
    file = suite(seeds=2, max_turns=1_000_000)

    def turns():
        return sum(post["turns"] for post in SharedState(Path("logs/trial")).posts().values())

    for number, status in ((signal.SIGINT, 1), (signal.SIGKILL, -signal.SIGKILL)):
        before = turns()
        parent = launch("vharness", "suite", file, "--jobs", "1", **QUIET)
        until(lambda: turns() > before)  # noqa: B023
        parent.send_signal(number)
        assert parent.wait() == status
        (run,) = runs_in("logs")
        until(lambda: not run.is_playing())  # noqa: B023
        assert vharness.json("show", run.folder)["stop_reason"] == "interrupted"
    assert [event["turn"] for event in run.events("turn")] == list(range(1, turns() + 1))


@pytest.fixture
def plug_in(vharness, monkeypatch):
    """Installs tests.lab.suites.counting_player here, and in every process started from here."""
    Path("site/counting-1.dist-info").mkdir(parents=True)
    Path("site/counting-1.dist-info/METADATA").write_text("Name: counting\nVersion: 1\n")
    entry = "[vharness.backends]\ncounting = counting_player:Player\n"
    Path("site/counting-1.dist-info/entry_points.txt").write_text(entry)
    shutil.copy(Path(__file__).with_name("counting_player.py"), "site")
    monkeypatch.syspath_prepend(Path("site").absolute())
    monkeypatch.setenv("PYTHONPATH", str(Path("site").absolute()))


@pytest.mark.usefixtures("plug_in")
def test_a_second_ctrl_c_drops_the_call_in_flight(vharness, suite, launch, until):
    file, with_key = suite(models=["counting"], max_turns=5), os.environ | {"WORKER_KEY": KEY}
    parent = launch("vharness", "suite", file, env=with_key, stderr=subprocess.PIPE)
    until(Path("held-0").exists)
    parent.send_signal(signal.SIGINT)
    assert any("Ctrl-C again" in line for line in parent.stderr)
    parent.send_signal(signal.SIGINT)
    assert parent.wait() == 1
    run = vharness.json("show", "logs/trial/counting+quick/seed-0")
    assert (run["stop_reason"], run["turns"], run["unanswered_calls"]) == ("interrupted", 3, 1)


@pytest.mark.usefixtures("plug_in")
def test_a_suite_that_ends_leaves_the_runs_of_another_thread_alone(vharness, suite, until, monkeypatch):
    monkeypatch.setenv("WORKER_KEY", KEY)
    file = suite(models=["counting"], max_turns=5)
    with ThreadPoolExecutor() as threads:
        longer = threads.submit(harness.suite, file, out="longer")
        until(Path("held-0").exists)
        harness.suite(file, out="shorter", max_turns=1)
        Path("go-on").touch()
        (run,) = longer.result()["runs"]
    assert run["turns"] == 5
    assert not list(Run(run["run"]).events("resume"))


@pytest.mark.usefixtures("plug_in")
def test_a_cluster_that_loses_a_worker_ends_like_one_machine(vharness, suite, launch, until, request):
    Path("quick.yaml").write_text("extends: blank-page-v1\nfixed_wait: 1\nhandoff_every: 2\n")
    file = suite(models=["counting"], seeds=2, max_turns=5)
    with Path("dask.log").open("w") as log:
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        loopback += ["--scheduler-file", "scheduler.json"]
        launch("dask", "scheduler", "--port", "0", *loopback, stdout=log, stderr=log)
        arguments = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", "scratch", *loopback]
        with_key = os.environ | {"WORKER_KEY": KEY}
        workers = [launch("dask", *arguments, env=with_key, stdout=log, stderr=log) for _ in range(2)]
    until(lambda: Path("dask.log").read_text().count("Registered to") == 2)
    address = json.loads(Path("scheduler.json").read_text())["address"]

    def kill_a_worker_in_mid_call():
        until(lambda: len(list(Path().glob("held-*"))) == 2)
        workers[0].kill()
        workers[0].wait()
        time.sleep(1)  # for its run to hear of that. Any sooner, and it might play on to the end
        Path("go-on").touch()

    threading.Thread(target=kill_a_worker_in_mid_call, daemon=True).start()
    vharness.json("suite", file, "--cluster", address, "--out", "cluster")
    asked = Path("asked").read_text().splitlines()
    request.getfixturevalue("threads")
    assert "WORKER_KEY" in vharness("suite", file, "--out", "local", status=2).stderr
    os.environ["WORKER_KEY"] = KEY
    vharness.json("suite", file, "--out", "local")

    def frames(folder):
        return [[event["frame"] for event in run.events("turn")] for run in runs_in(folder)]

    assert frames("cluster") == frames("local")
    assert [(len(run), len(set(run)) > 2) for run in frames("cluster")] == [(5, True)] * 2
    assert sorted(len(list(run.events("resume"))) for run in runs_in("cluster")) == [0, 1]
    logged = sum(1 for run in runs_in("cluster") for _ in run.events("reply"))
    assert len(asked) == len(set(asked)) == logged
    assert KEY not in Path("dask.log").read_text()


def test_a_worker_that_does_not_share_the_folder_is_noticed(tmp_path):
    with SharedState(tmp_path / "here").opened() as launch:
        SharedState(tmp_path / "here").require_shared(launch)
        with pytest.raises(BadInput, match="not shared"):
            SharedState(tmp_path / "elsewhere").require_shared(launch)
