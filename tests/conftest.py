import json
import os
import shutil
import signal
import sys
import tempfile
import uuid
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from harness.cli import main
from harness.environment import env_files_for_this_call
from tests.servers import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A background job starts with Ctrl-C ignored, and the processes that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

HOMES = tempfile.TemporaryDirectory()
os.environ["VHARNESS_HOME"] = HOMES.name  # for fixtures that outlive a test


class Command:
    """The vharness command, run in this process."""

    def __call__(self, *arguments, status=0, input=None):
        result = CliRunner().invoke(main, [str(a) for a in arguments], input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def json(self, *arguments, status=0):
        return json.loads(self(*arguments, "--json", status=status).stdout)


@pytest.fixture
def vharness(tmp_path, monkeypatch):
    """Runs in an empty folder. `vharness("run", ...)` asserts the exit status; `.json(...)` adds --json."""
    monkeypatch.chdir(tmp_path)
    return Command()


@pytest.fixture
def kimi(monkeypatch):
    """A scripted Moonshot server that the bundled kimi-k3.yaml reaches."""
    with Server("moonshot") as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server
    assert server.refusals == []


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    from tests.lab.viewer.chromium import launch_chromium

    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    """No test sees a developer's keys, ROM or approvals, or what a .env file set in another test."""
    monkeypatch.setenv("VHARNESS_HOME", str(Path(HOMES.name, uuid.uuid4().hex)))
    before = dict(os.environ)
    monkeypatch.setattr(sys, "path", list(sys.path))  # a plug-in's folder joins it
    for name in before:
        if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL")) or name == "VHARNESS_ROM":
            del os.environ[name]
    with env_files_for_this_call():
        yield
    for name in set(os.environ) - set(before):
        if not name.startswith(("LITELLM_", "PYTEST_")):
            del os.environ[name]
    os.environ.update(before)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.needs("chromium"))
            item.add_marker(pytest.mark.slow)
        programs = [program for mark in item.iter_markers("needs") for program in mark.args]
        if missing := [program for program in programs if not shutil.which(program)]:
            item.add_marker(pytest.mark.skip(reason=f"needs {' and '.join(missing)} on the path"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    ci = os.environ.get("CI")
    may_skip = item.get_closest_marker("opt_in") or (ci == "bare" and item.get_closest_marker("needs"))
    if report.skipped and ci and not may_skip:
        report.outcome = "failed"
        report.longrepr = f"Only an opt-in test may skip in CI: {report.longrepr}"
    return report
