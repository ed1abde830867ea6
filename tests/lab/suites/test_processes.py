"""Real processes, really signalled and killed."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import harness
from harness.errors import BadInput
from harness.lab.suites.processes import LocalPool
from harness.lab.suites.shared_state import SharedState
from harness.runlog.run import Run

pytestmark = pytest.mark.slow
KEY = "only-the-workers-have-this"


def runs_in(folder):
    return [Run(path.parent) for path in sorted(Path(folder).rglob("run.json"))]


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


def held(until):
    """Waits for seed 0 to be in mid-call, and returns the ids of its process and of the fork server."""
    marker = Path("held-0")
    ids = until(lambda: marker.exists() and marker.read_text())
    marker.unlink()
    return [*map(int, ids.split())]


def is_alive(process_id):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(process_id).status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.usefixtures("plug_in")
@pytest.mark.parametrize(
    ("signals", "turns", "lost"),
    [([signal.SIGINT], 4, 0), ([signal.SIGINT, signal.SIGINT], 3, 1), ([signal.SIGKILL], 4, 0)],
    ids=["Ctrl-C", "Ctrl-C twice", "kill"],
)
def test_only_a_second_ctrl_c_drops_the_call_in_flight(vharness, suite, launch, until, signals, turns, lost):
    file, with_key = suite(models=["counting"], seeds=2, max_turns=9), os.environ | {"WORKER_KEY": KEY}
    options = {"env": with_key, "stderr": subprocess.PIPE, "start_new_session": True}
    parent = launch("vharness", "suite", file, "--jobs", "1", "--trust", **options)
    run_process, fork_server = held(until)
    os.killpg(parent.pid, signals[0])  # a terminal signals the whole group
    if signals[0] == signal.SIGINT:
        assert any("Ctrl-C again" in line for line in parent.stderr)
    for number in signals[1:]:
        os.killpg(parent.pid, number)
    if signals != [signal.SIGINT]:
        parent.wait()
    Path("go-on").touch()
    assert parent.wait() == (1 if signals[0] == signal.SIGINT else -signal.SIGKILL)
    until(lambda: not (is_alive(run_process) or is_alive(fork_server)))
    (run,) = vharness.json("runs")
    assert (run["stop_reason"], run["turns"], run["unanswered_calls"]) == ("interrupted", turns, lost)


@pytest.mark.usefixtures("plug_in")
def test_a_killed_run_is_resumed_twice_even_if_the_fork_server_dies(vharness, suite, until, monkeypatch):
    monkeypatch.setenv("WORKER_KEY", KEY)
    file = suite(models=["counting", "random"], max_turns=5, max_total_cost="none")
    with ThreadPoolExecutor() as threads:
        playing = threads.submit(harness.suite, file, jobs=1, trust=True)
        for victims in (2, 1, 1):
            for process_id in reversed(held(until)[:victims]):
                os.kill(process_id, signal.SIGKILL)
                until(lambda: not is_alive(process_id))  # noqa: B023
        killed, other = playing.result()["runs"]
    assert (killed["fault"], other["status"]) == ("Its process was killed, or crashed.", "finished")
    assert Path("asked").read_text().splitlines() == [f"0 turn {turn}" for turn in (1, 2, 3, 4, 4, 4)]


@pytest.mark.usefixtures("plug_in")
def test_the_total_cap_holds_across_processes(vharness, suite, monkeypatch):
    monkeypatch.setenv("WORKER_KEY", KEY)
    Path("go-on").touch()
    file = suite(models=["counting"], seeds=6, max_turns=9, max_total_cost=20)
    assert vharness.json("suite", file, "--jobs", 3, "--trust")["stopped_by"] == "max_total_cost"
    assert 20 <= len(Path("asked").read_text().splitlines()) < 20 + 3


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_children_import_neither_the_callers_script_nor_its_folder(vharness, suite, launch, method):
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text(
        f"from harness.lab.suites import processes\nprocesses.START_METHOD = {method!r}\n"
    )
    Path("site/script.py").write_text("import harness\nprint(harness.suite('trial')['runs'][0]['turns'])\n")
    for name in ("prompts", "random"):
        Path(f"{name}.py").write_text("raise SystemExit\n")
    suite()
    (long_folder := Path("temporary" * 12).absolute()).mkdir()
    script = launch(
        "python",
        "site/script.py",
        env=os.environ | {"PYTHONPATH": "site", "TMPDIR": str(long_folder)},
        stdout=subprocess.PIPE,
    )
    assert script.stdout.read() == "2\n"


@pytest.mark.usefixtures("plug_in")
def test_a_suite_that_ends_leaves_the_runs_of_another_thread_alone(vharness, suite, until, monkeypatch):
    monkeypatch.setenv("WORKER_KEY", KEY)
    file = suite(models=["counting"], max_turns=5, max_total_cost="none")
    with ThreadPoolExecutor() as threads:
        longer = threads.submit(harness.suite, file, out="longer", trust=True)
        until(Path("held-0").exists)
        harness.suite(file, out="shorter", max_turns=1)
        Path("go-on").touch()
        (run,) = longer.result()["runs"]
    assert run["turns"] == 5
    assert not list(Run(run["run"]).events("resume"))


@pytest.mark.usefixtures("plug_in")
def test_a_cluster_that_loses_a_worker_ends_like_one_machine(vharness, suite, launch, until, request):
    Path("quick.yaml").write_text("extends: blank-page-v1\nfixed_wait: 1\nhandoff_every: 2\n")
    file = suite(models=["counting"], seeds=2, max_turns=5, max_total_cost="none")
    with Path("dask.log").open("w") as log:
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        loopback += ["--scheduler-file", "scheduler.json"]
        launch("dask", "scheduler", "--port", "0", *loopback, stdout=log, stderr=log)
        arguments = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", "scratch", *loopback]
        with_key = os.environ | {"WORKER_KEY": KEY, "VHARNESS_HOME": "workers-home"}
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
    vharness.json("suite", file, "--cluster", address, "--out", "cluster", "--trust")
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


def test_a_fork_servers_socket_is_private_and_its_loss_costs_one_call():
    with contextlib.closing(LocalPool(1, os.getpid)) as pool:
        (server,) = pool.on_each_machine(os.getppid)
        (socket,) = {Path(one.laddr) for one in psutil.Process(server).net_connections("unix") if one.laddr}
        assert socket.parent.stat().st_mode & 0o777 == 0o700
        socket.unlink()
        assert pool.submit(os.getppid).result().killed
        assert pool.on_each_machine(os.getppid) != [server]
