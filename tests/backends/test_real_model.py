"""A real vision model on a local server. docs/providers.md says how to start one."""

import json
import os
from pathlib import Path

import pytest

URL = os.environ.get("VHARNESS_TEST_MODEL_URL")


@pytest.mark.opt_in
@pytest.mark.skipif(
    not URL, reason="set VHARNESS_TEST_MODEL_URL to a server, such as http://127.0.0.1:8080/v1"
)
@pytest.mark.timeout(1800)
def test_a_real_model_plays_three_turns_and_hands_off(vharness):
    params = {"max_tokens": 80, "temperature": 0}
    Path("local.yaml").write_text(json.dumps({"model": "openai/local", "api_base": URL, "params": params}))
    Path("short.yaml").write_text("extends: blank-page-v1\nhandoff_every: 2\n")
    game = ["--rom", "testcard-gb", "--protocol", "short.yaml"]
    vharness("run", "--config", "local.yaml", *game, "--max-turns", 3, "--out", "run")

    shown = vharness.json("show", "run")
    assert (shown["turns"], shown["handoffs"]) == (3, 1)
    assert shown["presses"] + shown["notes_versions"] > 0, "the model made no valid tool call"
    assert shown["cached_tokens"] > 0
    events = [json.loads(line) for line in Path("run/events.jsonl").read_text().splitlines()]
    assert [event["carried_over"] for event in events if event["type"] == "handoff"] == [False]
    vharness("verify", "run")
