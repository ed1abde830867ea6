"""The scripted servers can fail a client: each rule refuses a request that breaks it."""

import copy
import json
import subprocess
import sys

import httpx
import pytest

from harness.bundled import ROOT
from tests.backends.toy_run import ToyRun
from tests.servers import Say, notes, press

GONE = object()
CALL = ("messages", 2, "tool_calls", 0, "function")
BLOCKS = ("messages", 1, "content")
PARTS = ("contents", 1, "parts")


@pytest.fixture(scope="module")
def client():
    with httpx.Client(trust_env=False) as client:
        yield client


def picture(body):
    return body["messages"][-1]["content"]


def thinking_first(body):
    return sorted(body["messages"][1]["content"], key=lambda block: block["type"] != "thinking")


@pytest.mark.parametrize(
    ("wire", "place", "value", "refusal"),
    [
        ("openai", ("messages", 3), GONE, "has no result"),
        ("openai", ("messages", 3, "tool_call_id"), "other", "no such call"),
        ("openai", ("messages", 3, "content"), picture, "only text"),
        ("openai", (*CALL, "arguments"), '{"buttons": ["le', "JSON object"),
        ("openai", (*CALL, "name"), "press buttons", "plain name"),
        ("openai", ("tools",), GONE, "list them"),
        ("moonshot", ("messages", 2), {"role": "assistant", "content": ""}, "must not be empty"),
        ("moonshot", ("messages", 2, "reasoning_content"), " ", "missing, moved or changed"),
        ("moonshot", ("top_p",), 0.5, "top_p"),
        ("openrouter", ("messages", 2, "reasoning_details"), GONE, "missing, moved or changed"),
        ("openrouter", ("messages", 0, "content"), "Another prompt.", "different conversation"),
        ("anthropic", (*BLOCKS, 0), GONE, "missing, moved or changed"),
        ("anthropic", BLOCKS, thinking_first, "missing, moved or changed"),
        ("anthropic", (*BLOCKS, 1, "text"), "\n", "white space"),
        ("anthropic", ("messages", 0, "content", 0, "text"), "Other notes.", "different conversation"),
        ("anthropic", ("tools", 1), GONE, "different conversation"),
        ("anthropic", ("messages", 2, "content", 0), GONE, "has no result"),
        ("gemini", (*PARTS, 2, "thoughtSignature"), "c2tpcA==", "missing, moved or changed"),
        ("gemini", ("contents", 2), GONE, "has no result"),
        ("responses", ("input", 2), GONE, "missing, moved or changed"),
        ("responses", ("input", 2, "encrypted_content"), GONE, "encrypted_content"),
    ],
)
def test_a_broken_rule_is_refused(serve, client, wire, place, value, refusal):
    server = serve(wire, [Say("Going.", [press("up"), notes("North.")], "Thinking.")])
    ToyRun({"model": server.model}).play(2)
    good = server.requests[1]
    url = f"http://127.0.0.1:{server.port}{good.path}"
    assert client.post(url, json=good.body).status_code == 200

    holder = body = copy.deepcopy(good.body)
    for step in place[:-1]:
        holder = holder[step]
    if value is GONE:
        del holder[place[-1]]
    else:
        holder[place[-1]] = value(body) if callable(value) else value
    assert client.post(url, json=body).status_code == 400
    assert [refusal in said for said in server.refusals] == [True]


def test_claude_caches_nothing_unless_asked(serve, client):
    server = serve("anthropic")
    ToyRun({"model": server.model}).play(1)
    body = server.requests[0].body
    unmarked = {key: value for key, value in body.items() if key != "cache_control"}
    usages = [
        client.post(f"{server.url}/v1/messages", json=sent).json()["usage"] for sent in (unmarked, body)
    ]
    assert [usage["cache_read_input_tokens"] > 0 for usage in usages] == [False, True]


def test_it_runs_as_a_process(client):
    command = [sys.executable, "-m", "tests.servers", "openai"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as process:
        try:
            started = json.loads(process.stdout.readline())
            ToyRun(started["config"]).play(2)
            stats = client.get(started["url"].replace("/v1", "/stats")).json()
        finally:
            process.terminate()
    assert (stats["requests"], stats["refusals"], stats["bill"]["calls"]) == (2, [], 2)
