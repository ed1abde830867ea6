import shutil

import httpx
import pytest
from playwright.sync_api import expect

from harness.lab.viewer import server
from tests.lab.viewer.runs import EVENTFUL, play_script, walk

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def eventful(tmp_path_factory):
    return play_script(tmp_path_factory.mktemp("private-folder") / "eventful", EVENTFUL)


@pytest.fixture(scope="session")
def stuck(tmp_path_factory):
    """On Errand, with one stall."""
    lines = [["start"], ["b"] * 12, *[["left"] * 4] * 20]
    return play_script(tmp_path_factory.mktemp("stuck") / "stuck", lines, rom="errand", rules="")


@pytest.fixture
def tab(browser):
    """Fails the test if a script throws, a page's policy is broken, or another host is asked."""
    context, faults = browser.new_context(viewport={"width": 1366, "height": 768}), []
    own = ("http://127.0.0.1:", "file:", "data:")
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    context.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    yield context.new_page()
    context.close()
    assert faults == []


@pytest.fixture(scope="session")
def walked(tmp_path_factory):
    return play_script(tmp_path_factory.mktemp("walked") / "walk", walk(8))


@pytest.fixture
def logs(tmp_path, walked):
    """Holds one run, called walk: 8 turns on the test card, with a handoff after every third."""
    shutil.copytree(walked, tmp_path / "logs" / "walk")
    return tmp_path / "logs"


@pytest.fixture
def url(logs, monkeypatch):
    monkeypatch.setattr(server, "LINGER_SECONDS", 0)
    with server.in_background([logs]) as address:
        yield address


@pytest.fixture
def api(url):
    with httpx.Client(base_url=url, trust_env=False) as client:

        def get(name, status=200, **query):
            response = client.get(f"api/{name}", params=query)
            assert response.status_code == status, response.text
            return response.json() if "json" in response.headers["content-type"] else response.content

        get.client = client
        yield get
