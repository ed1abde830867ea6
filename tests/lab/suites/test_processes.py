"""Real processes, really signalled and killed."""

import json
import os
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from harness.lab.suites.plan import make_plan
from harness.lab.suites.processes import POLL_SECONDS, LocalPool, shares_storage, signal_children
from harness.lab.suites.runner import RUN_PROCESS
from harness.lab.suites.shared_state import SharedState
from harness.lab.suites.suite import load_suite
from harness.runlog.run import Run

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


LIKE_WINDOWS = """
import os, signal, subprocess, threading
del signal.pthread_kill
subprocess.Popen.terminate = subprocess.Popen.kill
kill, read = os.kill, os.read
os.kill = lambda process, number: kill(process, signal.SIGKILL)
def read_or_hang(file, size):
    if file == 0 and threading.current_thread() is not threading.main_thread():
        os._exit(9)
    return read(file, size)
os.read = read_or_hang
"""


@pytest.mark.usefixtures("plug_in")
def test_a_stop_keeps_the_reply_in_flight_where_a_signal_would_kill(
    vharness, suite, launch, until, monkeypatch
):
    Path("site/sitecustomize.py").write_text(LIKE_WINDOWS)
    monkeypatch.setenv("WORKER_KEY", KEY)
    plan = make_plan(load_suite(suite(models=["counting"], max_turns=9), {}), None)
    monkeypatch.setattr(subprocess.Popen, "terminate", subprocess.Popen.kill)
    with SharedState(plan.out).opened() as launched:
        task = LocalPool(RUN_PROCESS, 1).submit(plan.jobs[0], launched)
        until(Path("held-0").exists)
        signal_children()
        time.sleep(5 * POLL_SECONDS)
        Path("go-on").touch()
        assert task.result() == {}
    run = vharness.json("show", plan.jobs[0].folder)
    assert (run["stop_reason"], run["turns"], run["unanswered_calls"]) == ("interrupted", 4, 0)


@pytest.mark.usefixtures("plug_in")
def test_a_cluster_that_loses_a_worker_ends_like_one_machine(vharness, suite, launch, until, request):
    Path("quick.yaml").write_text("extends: blank-page-v1\nfixed_wait: 1\nhandoff_every: 2\n")
    file = suite(models=["counting"], seeds=2, max_turns=5)
    with Path("dask.log").open("w") as log:
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        loopback += ["--scheduler-file", "scheduler.json"]
        launch("dask", "scheduler", "--port", "0", *loopback, stdout=log, stderr=log)
        arguments = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", "scratch", *loopback]
        Path("temporary").mkdir()
        with_key = os.environ | {"WORKER_KEY": KEY, "TMPDIR": str(Path("temporary").absolute())}
        workers = [launch("dask", *arguments, env=with_key, stdout=log, stderr=log) for _ in range(2)]
    until(lambda: Path("dask.log").read_text().count("Registered to") == 2)
    address = json.loads(Path("scheduler.json").read_text())["address"]

    def kill_a_worker_in_mid_call():
        until(lambda: len(list(Path().glob("held-*"))) == 2)
        workers[0].kill()
        workers[0].wait()
        # Its run removes their link on seeing that. Any sooner, and it might play on to the end.
        until(lambda: len(list(Path("temporary").glob("vharness-*"))) == 1)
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
        assert shares_storage(str(tmp_path / "here"), launch)
        assert not shares_storage(str(tmp_path / "elsewhere"), launch)
    assert not shares_storage(str(tmp_path / "here"), launch)
