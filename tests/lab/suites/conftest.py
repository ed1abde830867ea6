import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

from harness.lab.suites.processes import LocalPool, make_call, pickled
from tests.servers import Server


@pytest.fixture
def suite(vharness):
    """Writes trial.yaml, of the quickest real runs unless the keys say otherwise. None removes a key."""
    Path("quick.yaml").write_text("extends: blank-page-v1\nfixed_wait: 1\n")

    def write(**keys):
        keys = {"models": ["random"], "rom": "testcard-gb", "protocol": "quick.yaml", "max_turns": 2} | keys
        Path("trial.yaml").write_text(yaml.safe_dump({k: v for k, v in keys.items() if v is not None}))
        return "trial.yaml"

    return write


@pytest.fixture
def server():
    with Server("openai") as running:
        yield running


@pytest.fixture
def threads(monkeypatch):
    """Plays each run on a thread of this process, to spare the seconds that a fork server takes to start.

    Yields the pickled calls that children would have been handed.
    """
    handed = []

    def submit(pool, *call):
        handed.append(pickled(*call))
        return executor.submit(make_call, handed[-1])

    monkeypatch.setattr(LocalPool, "submit", submit)
    with ThreadPoolExecutor(16) as executor:
        yield handed


@pytest.fixture
def launch():
    """Starts a program of this environment, and ends it after the test."""
    started = []

    def start(program, *arguments, **options):
        command = [str(Path(sys.executable).with_name(program)), *arguments]
        started.append(subprocess.Popen(command, text=True, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def until():
    def wait(condition):
        deadline = time.monotonic() + 200
        while not (found := condition()):
            assert time.monotonic() < deadline, "It never happened."
            time.sleep(0.1)
        return found

    return wait
