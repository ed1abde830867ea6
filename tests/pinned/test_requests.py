"""Pins the requests that each wire format sends over three turns, a notes rewrite and a handoff.

It also tells us when a newer litellm changes our requests.
"""

import base64
import hashlib
import io
import json
import re
from pathlib import Path

import pytest
from PIL import Image

from tests.servers import WIRES, Say, Server, notes, press

SNAPSHOTS = Path(__file__).with_name("snapshots") / "requests"
BUNDLED_CONFIGS = {
    "responses": "gpt",
    "moonshot": "kimi-k3",
    "anthropic": "claude",
    "gemini": "gemini",
    "openrouter": "openrouter",
}
SCRIPT = [
    Say("I will look around.", [press("a", "wait"), notes("Door: north.\n门在北边。")], "A room."),
    Say(calls=[press("down")], reasoning="The door may be below."),
    Say("I pressed a, then went down.", reasoning="I should be brief."),
    Say(calls=[press("left")]),
]
# These describe the HTTP client, its version and the machine, and do not change a provider's answer.
CLIENT_HEADERS = ("host", "connection", "content-length", "accept-encoding", "user-agent", "x-stainless-")
PNG_IN_BASE64 = re.compile(r"iVBORw0KGgo[A-Za-z0-9+/=]+")
# Ids, signatures and cache keys derive from a PNG's bytes, which vary with the compressor.
DERIVED_MARK = re.compile(
    r'(?:(?<=srv_)|(?<=rs_)|(?<=ignature": ")|(?<=encrypted_content": ")|(?<=cache_key": "))[0-9a-f]{16,}'
)


def describe_picture(match):
    picture = Image.open(io.BytesIO(base64.b64decode(match[0]))).convert("RGB")
    return f"<{picture.width}x{picture.height} {hashlib.sha256(picture.tobytes()).hexdigest()[:16]}>"


def number_marks(text):
    numbers = {}
    return DERIVED_MARK.sub(lambda match: f"<mark {numbers.setdefault(match[0], len(numbers) + 1)}>", text)


def describe_request(request):
    headers = {name: value for name, value in request.headers.items() if not name.startswith(CLIENT_HEADERS)}
    return {"path": request.path, "headers": dict(sorted(headers.items())), "body": request.body}


@pytest.mark.parametrize("wire", WIRES)
def test_requests(vharness, monkeypatch, snapshot, wire):
    Path("short.yaml").write_text("extends: blank-page-v1\nhandoff_every: 2\n")
    with Server(wire, SCRIPT) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        Path("own.yaml").write_text(json.dumps(server.config))
        config = BUNDLED_CONFIGS.get(wire, "own.yaml")
        vharness("run", "--config", config, "--protocol", "short.yaml", "--max-turns", 3, "--out", "run")
    assert server.refusals == []
    assert [request.is_handoff for request in server.requests] == [False, False, True, False]

    text = json.dumps(
        [describe_request(request) for request in server.requests], indent=1, ensure_ascii=False
    )
    text = number_marks(PNG_IN_BASE64.sub(describe_picture, text))
    snapshot.snapshot_dir = SNAPSHOTS
    snapshot.assert_match(f"{text}\n".encode(), f"{wire}.json")
