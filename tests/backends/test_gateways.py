"""Replies and demands of servers that are only nearly compatible."""

import json

import pytest

from tests.backends.toy_run import ToyRun
from tests.servers import KEY, WIRES, Call, Fail, Raw, Say, notes, press
from tests.servers.streaming import encode

THOUGHT = "The door is two steps north of me,\u2028so I walk up and then make a note of it."
BOTH = Say("To the door, 北 of here.\n\ndata: none", [press("up"), notes("Door: north")], THOUGHT)
UP = {
    "id": "c1",
    "type": "function",
    "function": {"name": "press_buttons", "arguments": '{"buttons":["up"]}'},
}
OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
USAGE = {"prompt_tokens": 90, "completion_tokens": 7}


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def without_stream_keys(seen):
    return {key: value for key, value in seen.body.items() if not key.startswith("stream")}


@pytest.mark.parametrize("wire", WIRES)
def test_a_stream_asked_for_or_not_gives_the_same_log_and_the_same_requests(connect, wire):
    played = []
    for params, unasked in [({}, False), ({"stream": True}, False), ({}, True)]:
        options = {"config": {"params": params}, "rules": {"handoff_every": 2}, "always_streams": unasked}
        server, run = connect(wire, [BOTH, Say("Only words.", reasoning=THOUGHT)], **options)
        played.append((run.play(3).events, run.waits, list(map(without_stream_keys, server.requests))))
        asked = [bool(seen.body.get("stream")) or "alt=sse" in seen.path for seen in server.requests]
        assert asked == [bool(params)] * 4
    assert played[0] == played[1] == played[2]


@pytest.mark.parametrize("wire", WIRES)
def test_a_query_in_the_endpoints_address_follows_the_route(serve, monkeypatch, wire):
    server = serve(wire, [Say("Hello.")])
    name, base = next((name, value) for name, value in server.env.items() if value.startswith("http"))
    monkeypatch.setenv(name, f"{base}/?api-version=2026-01")
    assert ToyRun({"model": server.model, "params": {"stream": True}}).ask().text == "Hello."
    assert "api-version=2026-01" in server.requests[0].path.partition("?")[2].split("&")


def call_piece(arguments, name=None, **keys):
    return chunk(tool_calls=[{**keys, "function": {"name": name, "arguments": arguments}}])


A, B = '{"buttons": ["a"]}', '{"buttons": ["b"]}'
NAME = "press_buttons"


@pytest.mark.parametrize(
    "pieces",
    [
        [call_piece(A, NAME), call_piece(B, NAME)],
        [call_piece(A, NAME, index=0, id="1"), call_piece(B, NAME, index=0, id="2")],
        [call_piece(A[:5], NAME, id="1"), call_piece(A[5:], NAME, id="1"), call_piece(B, NAME, id="2")],
        [call_piece("", "press_", index=0), call_piece(B, NAME, index=1), call_piece(A, "buttons", index=0)],
        [call_piece(A[:5], NAME, index=0, id="1"), call_piece(A[5:], index=0, id="2"), call_piece(B, NAME)],
    ],
    ids=["no index or id", "one index for all", "a repeated name", "a split name, in turns", "new ids"],
)
def test_streamed_calls_are_told_apart_however_they_are_numbered(connect, pieces):
    ending = {"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls", "usage": USAGE}]}
    _, run = connect("moonshot", [Raw(encode([*pieces, ending]))])
    assert (run.play(1).game.pressed, run.total("input_tokens")) == (["a", "b"], 90)


@pytest.mark.parametrize(
    ("wire", "events"),
    [
        ("openai", [chunk(content="Half a")]),
        ("openai", [chunk(content="Half a"), {"error": {"message": "The upstream died."}}]),
        ("openai", [{"choices": 3}, "[DONE]"]),
        ("anthropic", [{"type": "message_start", "message": {}}, OVERLOADED]),
        (
            "responses",
            [{"type": "response.created"}, {"type": "error", "code": "server_error", "message": "Oops"}],
        ),
        ("gemini", [{"candidates": [{"content": {"parts": [{"text": "Half a"}]}}]}]),
    ],
)
def test_a_stream_that_breaks_off_is_asked_again_and_may_have_been_billed(connect, wire, events):
    _, run = connect(wire, [Raw(encode(events))])
    assert run.ask().calls
    assert [wait.maybe_billed for wait in run.waits] == [True]


@pytest.mark.parametrize("gap", [b"\r\n\r\n", b"\n"])
def test_pings_and_a_closing_copy_of_the_message_add_nothing_to_a_stream(connect, gap):
    copy = {"choices": [{"delta": {}, "message": {"content": "Up."}, "finish_reason": "stop"}]}
    stream = encode(["ping", "null", chunk(content="Up"), chunk(content="."), copy, "[DONE]"])
    assert connect("openai", [Raw(stream.replace(b"\r\n\r\n", gap))])[1].ask().text == "Up."


def test_a_stream_that_opens_with_an_error_cost_nothing(connect):
    _, run = connect("anthropic", [Raw(encode([OVERLOADED]))])
    assert run.ask().calls
    assert [(wait.status, wait.maybe_billed) for wait in run.waits] == [(529, False)]


@pytest.mark.parametrize(("said", "rejected"), [("Context size exceeded.", "too_large"), ("Flagged.", None)])
def test_a_refusal_in_mid_stream_has_an_unknown_cost(connect, said, rejected):
    events = [chunk(content="Half a"), {"error": {"code": 400, "message": said}}]
    reply = connect("openai", [Raw(encode(events))])[1].ask()
    assert (reply.text, reply.rejected, reply.receipt) == ("", rejected, {"cost_usd": None, "error": said})


def test_after_an_unasked_stream_without_usage_the_next_request_asks_for_it(connect):
    server, run = connect("openai", [Raw(encode([chunk("stop", content="Hello.")]))])
    run.play(2)
    assert [seen.body.get("stream_options") for seen in server.requests] == [None, {"include_usage": True}]


def test_a_server_that_refuses_stream_options_is_streamed_without_them(connect):
    refusal = Fail(400, "Unrecognized request argument supplied: stream_options")
    server, run = connect("openai", [refusal], config={"params": {"stream": True}})
    assert run.ask().calls
    assert [key for key in server.requests[1].body if key.startswith("stream")] == ["stream"]


def test_a_stream_may_be_longer_than_a_whole_reply_may(connect):
    padded = chunk(content="word ") | {"padding": "x" * 2**20}
    assert connect("openai", [Raw(encode([padded] * 9 + ["[DONE]"]))])[1].ask().text == "word " * 9


@pytest.mark.parametrize("streamed", [False, True])
def test_content_as_a_list_keeps_its_text_reasoning_and_calls_and_goes_back_as_it_came(connect, streamed):
    def thinking(text):
        return {"type": "thinking", "thinking": [{"type": "text", "text": text}]}

    parts = [thinking(THOUGHT), {"type": "text", "text": "Going up."}]
    message = {"role": "assistant", "content": parts, "tool_calls": [UP]}
    whole = {"choices": [{"index": 0, "finish_reason": "stop", "message": message}]}
    pieces = [chunk(content=[thinking(THOUGHT[:9])]), chunk(content=[thinking(THOUGHT[9:])])]
    pieces += [chunk(content="Going "), chunk("stop", content="up.", tool_calls=[UP])]
    server, run = connect("openai", [Raw(encode(pieces) if streamed else whole)])
    reply = run.play(2).of("reply")[0]
    assert (reply["text"], reply["reasoning"], run.game.pressed[0]) == ("Going up.", THOUGHT, "up")
    assert server.requests[1].body["messages"][2] == message


MANGLED = [" press_buttons\n", "functions.press_buttons", "functions.press_buttons:0", "Press_Buttons"]
MANGLED += ["default_api:press_buttons", "press_buttons<|channel|>commentary"]


@pytest.mark.parametrize("wire", WIRES)
def test_a_mangled_name_is_mended_and_the_receipt_keeps_what_was_written(connect, wire):
    server, run = connect(wire, [Say(calls=[Call(name, A) for name in MANGLED])])
    first, second = (reply["receipt"] for reply in run.play(2).of("reply"))
    assert run.of("turn")[0]["buttons"] == ["a"] * len(MANGLED)
    assert (first["repairs"], first["written_names"], "repairs" in second) == (["tool_name"], MANGLED, False)
    assert {call.name for call in server.requests[1].messages[1].calls} == {NAME}


def test_a_name_that_the_model_got_wrong_is_still_refused(connect):
    names = ["press_button", "do_not_press_buttons", "press_buttons update_notes", "press_buttons.twice"]
    _, run = connect("openai", [Say(calls=[Call(name, A) for name in names])])
    assert (run.play(1).game.pressed, "repairs" in run.of("reply")[0]["receipt"]) == ([], False)


@pytest.mark.parametrize("model", ["openai/behind-a-gateway", "mistral/pixtral-large-latest"])
def test_a_strict_role_order_is_learned_from_one_400_and_costs_no_handoff(serve, monkeypatch, model):
    monkeypatch.setenv("MISTRAL_API_KEY", KEY)
    server = serve("openai", lambda seen: Say(calls=[press("a")]), strict_roles=True)
    run = ToyRun({"model": model, "api_base": server.url, "max_wait": 0}).play(4)
    assert (run.state.turn, run.of("handoff"), server.count, server.refusals) == (4, [], 5, [])
    assert [reply["receipt"].get("repairs") for reply in run.of("reply")] == [None] + [["role_order"]] * 3
    assert [(wait.status, wait.seconds) for wait in run.waits] == [(400, 0)]


@pytest.mark.slow
def test_a_role_error_that_the_repair_does_not_mend_is_rejected(connect):
    _, run = connect("openai", lambda seen: Fail(400, "Roles must alternate.") if seen.number > 1 else None)
    assert run.play(2).events[-1]["reason"] == "request_rejected"


@pytest.mark.parametrize("model", ["xai/grok-4", "deepseek/deepseek-chat"])
def test_a_provider_with_a_client_of_litellms_making_gets_the_same_care(serve, monkeypatch, model):
    monkeypatch.setenv(f"{model.partition('/')[0].upper()}_API_KEY", KEY)
    server = serve("openai", [Say("Lost.", cut_off=True), BOTH], always_streams=True)
    run = ToyRun({"model": model, "api_base": server.url})
    assert (run.ask().text, [wait.maybe_billed for wait in run.waits]) == (BOTH.text, [True])


@pytest.mark.parametrize("choices", [[], [{"index": 0, "message": {"content": "Hi."}}]])
def test_a_key_across_the_cut_of_a_long_field_leaves_no_part_of_itself(connect, choices):
    body = {"model": "m" * 185 + KEY, "status": "s" * 65 + KEY, "choices": choices}
    receipt = connect("moonshot", [Raw(body)])[1].ask().receipt
    assert "[secret]" in receipt["model"]
    assert "sk-" not in json.dumps(receipt)


def test_a_key_echoed_as_the_key_of_an_object_is_hidden(connect):
    message = {"content": "Hi.", "extra_content": {KEY: 1}}
    _, run = connect("moonshot", [Raw({"choices": [{"index": 0, "message": message}]})])
    assert run.ask().native == {"fields": {"extra_content": {"[secret]": 1}}}
    assert run.setup.secrets.hide_settings({"params": {KEY: 1}}) == {"params": {"[secret]": 1}}
