import shutil

import httpx
import pytest

from harness.viewer.live import serving
from tests.viewer.runs import play_script, walk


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
    monkeypatch.setattr(serving, "LINGER_SECONDS", 0)
    with serving.in_background([logs]) as address:
        yield address


@pytest.fixture
def api(url):
    with httpx.Client(base_url=url, trust_env=False) as client:

        def get(name, status=200, **query):
            response = client.get(f"/api/{name}", params=query)
            assert response.status_code == status, response.text
            return response.json() if "json" in response.headers["content-type"] else response.content

        get.client = client
        yield get
