"""Every provider error is a wait, an early handoff or a stop."""

import gzip
import time
from email.utils import formatdate

import pytest

from harness.backends.hosted import faults
from harness.backends.hosted.http import REPLY_LIMIT_MB
from harness.errors import Stop
from tests.backends.toy_run import ToyRun
from tests.servers import KEY, WIRES, Fail, HangUp, Raw, Say, Server, press

every_wire = pytest.mark.parametrize("wire", WIRES)
MOVE = Say(calls=[press("a")])
NOT_JSON = Raw(b"<html>Sign in to this network</html>")


def in_a_200(code, message):
    return Raw({"error": {"code": code, "message": message}})


def stop_of(run):
    with pytest.raises(Stop) as stopped:
        run.ask()
    return stopped.value


WAITS = [
    *[(wire, Fail(429, "Rate limit reached for requests.", "rate_limit_error")) for wire in WIRES],
    ("moonshot", Fail(429, "The engine is currently overloaded.", "engine_overloaded_error")),
    (
        "gemini",
        Fail(429, "You exceeded your current quota; check your billing details.", "RESOURCE_EXHAUSTED"),
    ),
    ("openai", Fail(429, "You exceeded your token limit for this minute.")),
    ("openai", Fail(429, "You have reached the API key limit of 60 requests per minute.")),
    ("openrouter", in_a_200(429, "Key limit exceeded: 20 requests/min")),
    ("moonshot", Fail(429, "API usage limit reached: 10,000 TPM")),
    ("anthropic", Fail(529, "Overloaded", "overloaded_error")),
    ("gemini", Fail(503, "The model is overloaded.", "UNAVAILABLE")),
    ("openrouter", in_a_200(502, "Provider returned error")),
    ("openrouter", in_a_200(429, "Rate limited upstream")),
    (
        "responses",
        Raw({"status": "failed", "output": [], "error": {"code": "server_error", "message": "Oops"}}),
    ),
    ("openai", Fail(503, "Loading model")),
    ("openai", Fail(500, "Failed to parse tool call arguments as JSON")),
    *[(wire, Raw(b"<html>Bad gateway</html>", 502)) for wire in WIRES],
    *[(wire, NOT_JSON) for wire in WIRES],
    *[(wire, HangUp()) for wire in WIRES],
]


@pytest.mark.parametrize(("wire", "fault"), WAITS)
def test_a_passing_fault_is_waited_out(connect, monkeypatch, wire, fault):
    monkeypatch.setattr(faults, "PROMPT_REFUSAL_SECONDS", 600)
    server, run = connect(wire, [MOVE, fault, MOVE])
    run.play(2)
    assert (len(run.waits), server.count, len(run.of("reply")), run.game.pressed) == (1, 3, 2, ["a", "a"])
    assert server.requests[1].body == server.requests[2].body
    assert f"127.0.0.1:{server.port}" in run.waits[0].cause
    assert run.waits[0].maybe_billed == (fault in (HangUp(), NOT_JSON))


TOO_LARGE = [
    ("anthropic", Fail(400, "prompt is too long: 210000 tokens > 200000 maximum")),
    ("anthropic", Fail(400, "input length and `max_tokens` exceed context limit: 199000 + 8000 > 200000")),
    ("anthropic", Fail(413, "Request exceeds the maximum allowed number of bytes.", "request_too_large")),
    ("gemini", Fail(400, "The input token count (1200000) exceeds the maximum number of tokens allowed.")),
    ("openai", Fail(400, "This model's maximum context length is 8192 tokens. Reduce max_tokens.")),
    ("openai", Fail(400, "request (9000 tokens) exceeds the available context size (8192 tokens)")),
    ("openai", Fail(500, "Context size has been exceeded.")),
    ("openai", Fail(400, "At most 4 image(s) may be provided in one prompt.")),
    ("openai", Fail(400, "Total number of images exceeds the maximum allowed of 20")),
    ("openai", Fail(400, "Request contains 52 images, exceeding the maximum of 50")),
    ("ollama", Fail(400, "the input length exceeds the context length")),
    ("moonshot", Fail(400, "Invalid request: Your request exceeded model token limit: 262144")),
    ("responses", Fail(400, "Your input exceeds the context window of this model.")),
    ("responses", Fail(429, "Request too large for gpt-6.2-sol on tokens per min (TPM): Limit 30000.")),
    ("openrouter", Fail(400, "This endpoint's maximum context length is 131072 tokens.")),
    ("openrouter", in_a_200(400, "This endpoint's maximum context length is 131072 tokens.")),
    ("moonshot", Raw(b"<html>413 Request Entity Too Large</html>", 413)),
]


@pytest.mark.parametrize(("wire", "fault"), TOO_LARGE)
def test_a_request_that_is_too_large_forces_a_handoff(connect, wire, fault):
    _, run = connect(wire, [MOVE, fault])
    rejected = run.play(2).of("reply")[1]
    assert (rejected["rejected"], rejected["receipt"]["cost_usd"], run.waits) == ("too_large", 0.0, [])
    assert [handoff["forced"] for handoff in run.of("handoff")] == [True]
    assert run.state.turn == 2


@every_wire
def test_a_limit_on_images_shortens_conversations_and_the_run_goes_on(connect, wire):
    _, run = connect(wire, max_images=2)
    assert [(h["turn"], h["forced"]) for h in run.play(5).of("handoff")] == [(2, True), (4, True)]


ODD = Fail(400, "Message 7 is odd.")


@every_wire
def test_a_lasting_400_is_rejected_with_the_servers_words(connect, wire):
    _, run = connect(wire, lambda seen: ODD)
    reply = run.ask()
    assert (reply.rejected, reply.receipt["cost_usd"]) == ("unexplained", 0.0)
    assert reply.receipt["error"].endswith("answered 400: Message 7 is odd.")
    assert sum(wait.seconds for wait in run.waits) == pytest.approx(16, abs=1)


@pytest.mark.parametrize(("seconds", "handoffs"), [(10, []), (25, [0])])
def test_a_burst_of_400s_drops_no_turn(connect, seconds, handoffs):
    def burst(seen):
        return ODD if seen.number > 4 and sum(wait.seconds for wait in run.waits) < seconds else None

    server, run = connect("moonshot", burst)
    assert [handoff["dropped_turns"] for handoff in run.play(6).of("handoff")] == handoffs
    assert server.requests[4].body == server.requests[5].body
    assert {(wait.status, wait.maybe_billed) for wait in run.waits} == {(400, False)}


def test_a_bad_message_is_waited_for_twice_and_not_once_for_each_turn_after_it(connect):
    def refuse_late(seen):
        return ODD if seen.number > 4 and any(message.text == "Bad." for message in seen.messages) else None

    _, run = connect("moonshot", lambda seen: Say("Bad.") if seen.number == 2 else refuse_late(seen))
    assert [handoff["dropped_turns"] for handoff in run.play(5).of("handoff")] == [3]
    assert sum(wait.seconds for wait in run.waits) < 35


def test_max_wait_bounds_the_doubt_over_a_400(connect):
    server, run = connect("moonshot", [ODD], config={"max_wait": 0})
    assert (run.ask().rejected, server.count, run.waits) == ("unexplained", 1, [])


IN_FLIGHT = {
    "code": 402,
    "message": "Insufficient credits.",
    "metadata": {"reason": "in_flight_budget_exhausted"},
}


@pytest.mark.parametrize(
    ("fault", "seconds"),
    [
        (Raw({"error": IN_FLIGHT}, 402, {"Retry-After": "120"}), 120),
        (Raw({"error": IN_FLIGHT}), 0.6),
        (Fail(402, "Payment required", retry_after=30), 30),
    ],
)
def test_a_402_that_will_pass_is_waited_for(connect, fault, seconds):
    _, run = connect("openrouter", [fault])
    assert run.ask().calls
    assert [(wait.status, wait.seconds) for wait in run.waits] == [(402, pytest.approx(seconds, abs=0.2))]


def test_a_daily_limit_that_names_a_time_is_waited_for_once(connect):
    quota = {"quotaId": "GenerateRequestsPerDayPerProjectPerModel", "retryDelay": "37s"}
    limit = Raw({"error": {"code": 429, "message": "Quota exceeded.", "details": [quota]}}, 429)
    _, run = connect("gemini", [limit, None, limit, limit])
    assert run.ask().calls
    assert (stop_of(run).reason, [wait.seconds for wait in run.waits]) == ("daily_limit", [37, 37])


STOPS = [
    *[(wire, Fail(401, "Who are you?"), "bad_key", f"{WIRES[wire].variable}_API_KEY") for wire in WIRES],
    ("gemini", Fail(400, "API key not valid. Please pass a valid API key."), "bad_key", "GEMINI_API_KEY"),
    (
        "openai",
        Fail(429, "You exceeded your current quota.", "insufficient_quota"),
        "no_balance",
        "Top it up",
    ),
    ("responses", Fail(429, "You exceeded your quota.", "insufficient_quota"), "no_balance", "Top it up"),
    ("moonshot", Fail(429, "Account suspended.", "exceeded_current_quota_error"), "no_balance", "Top it up"),
    ("moonshot", Fail(403, "Suspended due to insufficient balance."), "no_balance", "Top it up"),
    ("anthropic", Fail(400, "Your credit balance is too low to access the API."), "no_balance", "Top it up"),
    ("anthropic", Fail(400, "You have reached your specified API usage limits."), "no_balance", "limit"),
    (
        "openrouter",
        Fail(402, "This request requires more credits, or fewer max_tokens."),
        "no_balance",
        "Top",
    ),
    ("openrouter", in_a_200(402, "Payment required"), "no_balance", "Top it up"),
    ("openai", Fail(400, "Budget has been exceeded! Current cost: 11"), "no_balance", "limit"),
    ("gemini", Fail(429, "Quota exceeded for metric: free_tier_requests, limit: 0"), "no_balance", "limit"),
    ("moonshot", Fail(429, "request reached organization TPD rate limit"), "daily_limit", "tier"),
    ("responses", Fail(429, "Rate limit reached on requests per day (RPD)."), "daily_limit", "tomorrow"),
    ("openrouter", Fail(429, "Limit exceeded: free-models-per-day", retry_after=9e4), "daily_limit", "day"),
    ("openai", Fail(429, "API key limit of 1,000 requests per day"), "daily_limit", "tomorrow"),
    ("openai", Fail(429, "Key limit exceeded. See example.org/security"), "no_balance", "Top it up"),
    ("responses", Fail(403, "Country not supported."), "forbidden", "region"),
    ("moonshot", Fail(404, "Not found the model kimi-k9"), "unknown_model", "name"),
    ("openrouter", Fail(400, "a/b is not a valid model ID"), "unknown_model", "name"),
    ("responses", Fail(400, "Unsupported parameter: 'seed'."), "bad_parameter", "params"),
    ("moonshot", Fail(400, "invalid temperature: only 1 is allowed"), "bad_parameter", "params"),
    ("anthropic", Fail(400, "max_tokens: 900000 > 128000, the maximum"), "bad_parameter", "params"),
    ("openai", Fail(500, "image input is not supported - hint: provide the mmproj"), "no_vision", "vision"),
    ("openai", Fail(400, "Qwen3-8B is not a multimodal model"), "no_vision", "vision"),
    ("openrouter", Fail(404, "No endpoints found that support image input"), "no_vision", "vision"),
    ("openai", Fail(400, "gemma3:4b does not support tools"), "no_tools", "blank-page-text-v1"),
    (
        "openai",
        Fail(400, '"auto" tool choice requires --enable-auto-tool-choice'),
        "no_tools",
        "tool calling",
    ),
    ("openai", Fail(405, "Method not allowed"), "request_failed", "api_base"),
]


@pytest.mark.parametrize(("wire", "fault", "reason", "fix"), STOPS)
def test_a_lasting_fault_stops_at_once(connect, wire, fault, reason, fix):
    server, run = connect(wire, [fault], answered=True)
    stop = stop_of(run)
    cause, advice = str(stop).splitlines()
    assert (stop.reason, server.count, run.waits) == (reason, 1, [])
    assert getattr(fault, "message", "Payment required") in cause
    assert fix in advice


@every_wire
def test_retry_after_is_followed_even_on_the_first_request(connect, wire):
    _, run = connect(wire, [Fail(429, retry_after=7), Fail(429, retry_after=90), Fail(429, retry_after=0)])
    assert run.ask().calls
    assert [(wait.attempt, wait.seconds) for wait in run.waits] == [(1, 7), (2, 90), (3, 0)]


def test_every_spelling_of_retry_after(connect):
    delay = {"error": {"code": 429, "message": "Slow down.", "details": [{"retryDelay": "37s"}]}}
    script = [
        Fail(429, retry_after=formatdate(time.time() + 600, usegmt=True)),
        Fail(429, headers={"retry-after-ms": "1500"}),
        Raw(delay, 429),
        Fail(429, retry_after="nan"),
        Fail(429, retry_after="soon"),
    ]
    _, run = connect("gemini", script)
    run.ask()
    assert [wait.seconds for wait in run.waits] == [
        pytest.approx(550, abs=50),
        1.5,
        37,
        pytest.approx(4, abs=0.25),
        pytest.approx(8, abs=0.25),
    ]


@pytest.mark.slow
def test_an_hours_outage_is_ridden_out_with_growing_waits(connect):
    _, run = connect("anthropic", lambda seen: Fail(500) if waited() < 3600 else None, answered=True)

    def waited():
        return sum(wait.seconds for wait in run.waits)

    assert run.ask().calls
    seconds = [wait.seconds for wait in run.waits]
    assert seconds[:9] == pytest.approx([0.5, 1, 2, 4, 8, 16, 32, 60, 60], abs=0.25)
    assert max(seconds) < 61


@pytest.mark.parametrize("fault", [Fail(500), Fail(429, retry_after=0)])
def test_waiting_ends_at_max_wait(connect, fault):
    _, run = connect("moonshot", lambda seen: fault, config={"max_wait": 100}, answered=True)
    stop = stop_of(run)
    assert (stop.reason, "max_wait" in str(stop)) == ("outage", True)
    assert sum(wait.seconds for wait in run.waits) == pytest.approx(100)


def test_a_wait_longer_than_max_wait_is_not_begun(connect):
    _, run = connect("gemini", [Fail(429, retry_after=86400)])
    assert "86,400 s" in str(stop_of(run))
    assert run.waits == []


@every_wire
def test_an_endpoint_that_never_answered_fails_within_seconds(monkeypatch, wire):
    with Server(wire) as server:
        monkeypatch.setenv("MY_KEY", KEY)
    run = ToyRun({**server.config, "api_key_env": "MY_KEY"})
    stop = stop_of(run)
    assert (stop.reason, "api_base" in str(stop)) == ("unreachable", True)
    assert 0 < sum(wait.seconds for wait in run.waits) < 3
    assert not any(wait.maybe_billed for wait in run.waits)


def test_an_endpoint_that_has_answered_is_waited_for():
    with Server("openai") as server:
        run = ToyRun({**server.config, "max_wait": 120})
        run.ask()
    assert stop_of(run).reason == "outage"
    assert stop_of(ToyRun({**server.config, "max_wait": 120}, answered=True)).reason == "outage"


@every_wire
def test_a_timeout_is_tried_again_and_may_have_been_billed(connect, wire):
    _, run = connect(wire, [Say("Late.", delay=60)], config={"params": {"timeout": 0.2}}, answered=True)
    assert run.ask().calls
    assert run.waits[0].maybe_billed
    assert "timed out" in run.waits[0].cause


def test_a_first_request_that_times_out_is_not_repeated(connect):
    _, run = connect("openai", [Say("Late.", delay=60)], config={"params": {"timeout": 0.1}})
    assert stop_of(run).reason == "unreachable"
    assert [(wait.last, wait.maybe_billed, wait.status) for wait in run.waits] == [(True, True, None)]


@every_wire
def test_a_redirect_is_not_followed(connect, wire):
    with Server(wire) as elsewhere:
        _, run = connect(wire, [Fail(307, headers={"Location": elsewhere.url + elsewhere.wire.route})])
        assert (stop_of(run).reason, elsewhere.count) == ("redirected", 0)


@pytest.mark.parametrize("wire", ["moonshot", "anthropic"])
def test_a_reply_past_the_size_limit_is_refused_even_when_compressed(connect, wire):
    huge = Raw(gzip.compress(b" " * (REPLY_LIMIT_MB * 2**20 + 1), 1), headers={"Content-Encoding": "gzip"})
    reply = connect(wire, [huge])[1].ask()
    assert reply.receipt == {"cost_usd": None, "error": "The reply was over the limit of 8 MB."}


@every_wire
@pytest.mark.parametrize("body", [{}, {"choices": 3, "content": 3, "candidates": 3, "output": 3, "usage": 3}])
def test_json_of_another_shape_is_a_lost_answer_in_the_servers_words(connect, wire, body):
    _, run = connect(wire, [Raw(body | {"msg": "Busy."})])
    assert run.ask().calls
    assert [(wait.maybe_billed, "Busy." in wait.cause) for wait in run.waits] == [(True, True)]


def test_a_bad_gateway_that_took_its_time_may_have_cost_the_longest_reply(connect, monkeypatch):
    monkeypatch.setattr(faults, "PROMPT_REFUSAL_SECONDS", 0)
    config = {"params": {"extra_body": {"max_tokens": 50_000}}, "prices": {"input": 0, "output": 10}}
    _, run = connect("openai", [Fail(502), Fail(503)], config=config)
    run.ask()
    assert [wait.estimate_usd for wait in run.waits] == [0.5, None]


def test_an_error_after_tokens_were_billed_is_counted(connect):
    choice = {"error": {"code": 502, "message": "Upstream died."}, "message": {"content": "Half a"}}
    body = {"choices": [choice], "usage": {"prompt_tokens": 900, "cost": 0.02}}
    reply = connect("openrouter", [Raw(body)])[1].ask()
    assert (reply.text, reply.receipt["cost_usd"], reply.receipt["error"]) == ("", 0.02, "Upstream died.")


@every_wire
def test_error_text_is_one_short_line_with_no_part_of_the_key(connect, wire):
    message = f"\x1b[31m{KEY}\n" * 100
    _, run = connect(wire, [Fail(429, message), Fail(413, message), Fail(401, message)])
    rejected = run.ask()
    for text in (run.waits[0].cause, rejected.receipt["error"], str(stop_of(run)).splitlines()[0]):
        assert "[secret]" in text
        assert "sk-" not in text
        assert text.isprintable()
        assert len(text) < 500
