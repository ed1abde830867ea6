"""What each provider is sent, and what is made of its replies."""

import copy
import json
import os
import socket
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

import pytest

import agent
from harness.backends.hosted import messages as outgoing
from harness.bundled import ROOT
from tests.backends.toy_run import ToyRun
from tests.servers import WIRES, Call, Fail, NoChoices, Raw, Say, Usage, notes, press

every_wire = pytest.mark.parametrize("wire", WIRES)
with_raw_arguments = pytest.mark.parametrize("wire", ["openai", "responses", "moonshot", "openrouter"])
THOUGHT = "The door is two steps north of me, so I walk up and then make a note of it."
BOTH = Say("I will walk to the door, which is north of here.", [press("up"), notes("Door: north")], THOUGHT)


def completion(**message):
    return Raw(
        {"choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **message}}]}
    )


@every_wire
def test_two_calls_get_their_text_results_and_then_the_picture(connect, wire):
    server, run = connect(wire, [BOTH])
    run.play(2)
    seen = server.requests[1]
    assert [message.role for message in seen.messages] == ["user", "assistant", "tool", "tool", "user"]
    assert [message.text for message in seen.messages[2:4]] == ["Pressed: up.", "Notebook replaced."]
    assert (seen.messages[1].text, seen.messages[1].reasoning) == (BOTH.text, THOUGHT)
    assert (seen.system, seen.tools) == (run.kit.system, run.kit.tools)
    shown = run.kit.picture(run.of("prompt")[1]["message"]["content"][-1])
    assert (seen.picture.size, seen.picture.tobytes()) == ((480, 432), shown.tobytes())


@every_wire
def test_a_reply_stores_each_long_text_once(connect, wire):
    _, run = connect(wire, [BOTH])
    reply = run.play(1).of("reply")[0]
    assert reply["reasoning"] == THOUGHT
    assert [json.dumps(reply).count(text) for text in (THOUGHT, BOTH.text, "Door: north")] == [1, 1, 1]
    assert all(len(call["id"]) < 30 for call in reply["calls"])


@every_wire
def test_each_request_extends_the_last_until_a_handoff(connect, wire):
    server, run = connect(wire, rules={"handoff_every": 3})
    run.play(5)
    extends = [before.prefixes[-1] in after.prefixes for before, after in pairwise(server.requests)]
    assert extends == [True, True, True, False, True]
    receipts = [reply["receipt"] for reply in run.of("reply")]
    assert [r["cached_tokens"] for r in receipts[1:4]] == [r["input_tokens"] for r in receipts[:3]]


@every_wire
def test_nothing_steers_the_model_by_default(connect, wire):
    server, run = connect(wire)
    run.play(1)
    settings = json.dumps(
        {k: v for k, v in server.requests[0].body.items() if k not in ("messages", "tools")}
    )
    assert "8000" in settings
    for word in ("temperature", "top_p", "tool_choice", "toolConfig", "parallel"):
        assert word not in settings


@every_wire
def test_a_handoff_without_text_is_asked_again_with_tools_listed_but_off(connect, wire):
    server, run = connect(
        wire, [BOTH, Say(calls=[press("a")]), Say("Went north.")], rules={"handoff_every": 1}
    )
    run.play(2)
    assert [seen.tools_off for seen in server.requests] == [False, False, True, False]
    assert server.requests[2].tools == server.requests[0].tools
    assert run.state.handoff == "Went north."


def test_a_required_call_is_not_required_of_a_handoff(connect):
    config = {"params": {"tool_choice": "required"}}
    server, run = connect("openai", config=config, rules={"handoff_every": 1})
    run.play(2)
    assert [seen.body.get("tool_choice") for seen in server.requests] == ["required", None, "required"]


@every_wire
@pytest.mark.parametrize("system", ["Answer briefly.", ""])
def test_a_request_of_text_alone_carries_nothing_about_tools(connect, wire, system):
    params = {"tool_choice": "auto"} | ({"parallel_tool_calls": True} if wire == "openai" else {})
    server, run = connect(wire, [Say("Four.", reasoning=THOUGHT), Say("Six.")], config={"params": params})
    messages = [{"role": "user", "content": [{"type": "text", "text": "Two and two?"}]}]
    request = agent.Request(system, [], messages, None, False, False, "turn", 1)
    messages += [agent.assistant_message(run.backend.reply(request)), messages[0]]
    assert run.backend.reply(replace(request, tools_off=True)).text == "Six."
    assert [(seen.system, "tool" in json.dumps(seen.body)) for seen in server.requests] == [
        (system, False)
    ] * 2


@every_wire
def test_an_edited_history_drops_only_the_thinking_that_it_voids(connect, wire):
    server, run = connect(wire, rules={"screenshots_kept": 1})
    run.play(4)
    last = server.requests[-1]
    assert sum(len(message.images) for message in last.messages) == 1
    assert bool(last.messages[1].proof) != server.wire.is_claude
    assert run.of("reply")[-1]["receipt"]["cached_tokens"] > 0


@every_wire
@pytest.mark.parametrize("text", ["Only words.", " \n"])
def test_odd_text_leaves_a_history_that_is_accepted(connect, wire, text):
    calls = [] if text.strip() else [press("a")]
    server, run = connect(wire, [Say(text, calls, THOUGHT)])
    run.play(2)
    assert server.requests[1].messages[1].text.strip() == text.strip()
    assert server.requests[1].messages[1].proof


@every_wire
@pytest.mark.parametrize("nothing", [Say(reasoning=THOUGHT, usage=Usage(4000, 9)), NoChoices(Usage(4000, 9))])
def test_an_empty_reply_is_billed_kept_out_of_history_and_asked_again(connect, wire, nothing):
    server, run = connect(wire, [nothing])
    receipt = run.play(2).of("reply")[0]["receipt"]
    assert (receipt["input_tokens"], receipt["output_tokens"]) == (4000, 9)
    assert receipt["error"]
    assert server.requests[0].body == server.requests[1].body
    assert (run.state.turn, server.count, run.waits) == (2, 3, [])


def test_no_choices_for_ever_halts_with_every_call_counted(connect):
    _, run = connect("moonshot", lambda seen: NoChoices(Usage(4000)))
    assert run.play(1).events[-1]["reason"] == "empty_replies"
    assert run.total("cost_usd") == pytest.approx(3 * 4000 * 3e-6)


@pytest.mark.parametrize(
    ("wire", "finish", "said"),
    [
        ("gemini", "MALFORMED_FUNCTION_CALL", "MALFORMED_FUNCTION_CALL"),
        ("gemini", "MAX_TOKENS", "Raise params.max_tokens"),
        ("moonshot", "length", "Raise params.max_tokens"),
        ("responses", "max_output_tokens", "Raise params.max_tokens"),
    ],
)
def test_a_billed_failure_says_why_and_what_it_cost(connect, wire, finish, said):
    prices = {"input": 1.5, "output": 7.5} if wire == "gemini" else None  # the table's depend on the date
    server, run = connect(wire, [Say(finish=finish, usage=Usage(1000, 500))], config={"prices": prices})
    reply = run.ask()
    assert (reply.text, reply.calls, reply.rejected) == ("", [], None)
    assert said in reply.receipt["error"]
    assert reply.receipt["cost_usd"] == pytest.approx(server.bill.usd)


def test_a_blocked_prompt_is_billed_and_named(connect):
    blocked = {
        "promptFeedback": {"blockReason": "PROHIBITED_CONTENT"},
        "usageMetadata": {"promptTokenCount": 9},
    }
    receipt = connect("gemini", [Raw(blocked)])[1].ask().receipt
    assert "PROHIBITED_CONTENT" in receipt["error"]
    assert receipt["input_tokens"] == 9


@with_raw_arguments
@pytest.mark.parametrize("arguments", ['{"buttons": ["up", "le', "", '{"buttons": ["a"]}{"buttons": ["b"]}'])
def test_broken_arguments_press_nothing_and_stay_raw_in_the_log(connect, wire, arguments):
    server, run = connect(wire, [Say("", [Call("press_buttons", arguments)], THOUGHT)])
    assert run.play(1).game.pressed == []
    assert [call["arguments"] for call in run.of("reply")[0]["calls"]] == [arguments]
    run.play(2)
    assert "Nothing was done" in server.requests[1].messages[2].text


@every_wire
def test_arguments_of_the_wrong_type_are_read_one_way_or_refused(connect, wire):
    calls = [Call("press_buttons", json.dumps({"buttons": value})) for value in ("up, a", 3)]
    _, run = connect(wire, [Say(calls=calls), Say("Done.")])
    assert run.play(2).game.pressed == ["up", "a"]
    assert [result["ok"] for result in run.of("result")] == [True, False]


def test_arguments_sent_as_an_object_are_understood(connect):
    call = {
        "id": "1",
        "type": "function",
        "function": {"name": "press_buttons", "arguments": {"buttons": ["b"]}},
    }
    assert connect("openai", [completion(tool_calls=[call])])[1].play(1).game.pressed == ["b"]


@with_raw_arguments
def test_ids_are_echoed_as_given_even_when_they_repeat(connect, wire):
    odd = Call("press_buttons", '{"buttons": ["a"]}', "functions.press_buttons:0")
    server, run = connect(wire, [Say(calls=[odd, odd]), Say(calls=[odd])])
    run.play(3)
    assert [m.answers for m in server.requests[2].messages if m.role == "tool"] == [odd.id] * 3


@pytest.mark.parametrize("wire", ["openai", "moonshot", "openrouter", "gemini"])
def test_calls_without_ids_get_their_own(connect, wire):
    nameless = Call("press_buttons", '{"buttons": ["a"]}', "")
    _, run = connect(wire, [Say(calls=[nameless, nameless])])
    first, second = (call["id"] for call in run.play(2).of("reply")[0]["calls"])
    assert first and second and first != second


def test_what_a_compatible_server_adds_to_a_reply_goes_back_under_its_own_name(connect):
    signed = {"google": {"thought_signature": "c2lnbmVk"}}
    function = {"name": "press_buttons", "arguments": '{"buttons": ["a"]}'}
    call = {"id": "1", "type": "function", "function": function, "extra_content": signed}
    server, run = connect("openai", [completion(reasoning=THOUGHT, tool_calls=[call])])
    assert run.play(2).of("reply")[0]["reasoning"] == THOUGHT
    assert server.requests[1].body["messages"][2] == {
        "role": "assistant",
        "reasoning": THOUGHT,
        "tool_calls": [call],
    }


def test_redacted_thinking_goes_back_in_its_place(connect):
    blocks = [
        {"type": "text", "text": "First this."},
        {"type": "redacted_thinking", "data": "b3BhcXVl"},
        {"type": "tool_use", "id": "toolu_1", "name": "press_buttons", "input": {"buttons": ["a"]}},
        {"type": "text", "text": "Then that."},
    ]
    reply = {
        "content": blocks,
        "model": "claude-sonnet-5-5",
        "stop_reason": "tool_use",
        "usage": {"input_tokens": 1},
    }
    server, run = connect("anthropic", [Raw(reply)])
    run.play(2)
    assert server.requests[1].body["messages"][1]["content"] == blocks


@every_wire
def test_half_a_surrogate_pair_cannot_spoil_the_log_or_later_requests(connect, wire):
    _, run = connect(wire, [Say("Cut \ud83d", [press("a")])])
    assert run.play(2).of("reply")[0]["text"] == "Cut \ufffd"
    assert run.state.turn == 2


@every_wire
def test_the_request_is_not_changed(connect, wire):
    _, run = connect(wire, [BOTH])
    messages = [*run.play(1).state.messages, {"role": "user", "content": run.kit.observe(run.state)}]
    before = copy.deepcopy((messages, run.kit.tools))
    run.backend.reply(agent.build_request(run.rules, run.kit, messages, "turn", 2))
    assert (messages, run.kit.tools) == before


def test_each_picture_is_encoded_once_and_few_are_kept(connect, monkeypatch):
    encoded, encode = [], outgoing.encode_png
    monkeypatch.setattr(outgoing, "encode_png", lambda *given: encoded.append(given) or encode(*given))
    monkeypatch.setattr(outgoing, "SPARE_PICTURES", 0)
    _, run = connect("openai", rules={"handoff_every": 4})
    run.play(5)
    assert len(encoded) == 5
    assert len(run.backend.translator.pictures) == 1


@pytest.mark.parametrize("model", ["hosted_vllm/Qwen/Qwen3-VL", "lm_studio/local", "together_ai/some/model"])
def test_other_providers_play_too(serve, model):
    server = serve("openai", [Fail(429, retry_after=3), Say(calls=[press("a")])])
    run = ToyRun({"model": model, "api_base": server.url}).play(3)
    assert (run.state.turn, server.refusals) == (3, [])
    assert [wait.seconds for wait in run.waits] == [3]
    assert run.total("input_tokens") == server.bill.input_tokens


def test_a_route_that_litellm_picks_by_itself_is_still_billed_and_waited_for(connect):
    """An effort moves this model to the Responses API, where litellm uses an HTTP client of its own."""
    config = {
        "params": {"reasoning_effort": "low", "extra_body": {"include": ["reasoning.encrypted_content"]}}
    }
    server, run = connect("responses", [Fail(429, retry_after=3)], model="openai/gpt-6.2-sol", config=config)
    run.play(3)
    assert [wait.seconds for wait in run.waits] == [3]
    assert run.total("cost_usd") == pytest.approx(server.bill.usd)


@pytest.mark.slow
def test_only_the_endpoint_is_contacted_and_nothing_is_printed():
    """In a new process, since litellm would fetch and warn only on import and on first use."""
    plain = {name: value for name, value in os.environ.items() if not name.startswith("LITELLM_")}
    command = [sys.executable, "-m", "tests.backends.watched"]
    done = subprocess.run(command, cwd=ROOT, env=plain, capture_output=True, text=True, check=False)
    assert done.stderr == ""
    report = json.loads(done.stdout)
    assert report["contacted"] == report["endpoints"]
    assert len(report["endpoints"]) == len([*WIRES, "ollama"])


@every_wire
@pytest.mark.parametrize("interruption", [KeyboardInterrupt, SystemExit])
def test_an_interruption_passes_through(connect, monkeypatch, wire, interruption):
    def interrupt(*arguments, **options):
        raise interruption

    _, run = connect(wire)
    monkeypatch.setattr(socket, "create_connection", interrupt)
    with pytest.raises(interruption):
        run.ask()
    assert run.waits == []
