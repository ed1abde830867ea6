"""The model gets what the protocol says from the player that the run names, or the run stops."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from harness.backends.identity import same_model, server_of
from harness.errors import Stop
from tests.servers import WIRES, Call, Fail, Raw, Say, Usage, autoplay, notes, press

EVERY_WIRE = [*WIRES, "ollama"]
MOVE = Say(calls=[press("a")])


def counting(*counts):
    return [Say("Going.", [press("a")], usage=Usage(count, 5)) for count in counts]


def from_model(model, headers=None, count=0, **more):
    call = {
        "id": "call_1",
        "type": "function",
        "function": {"name": "press_buttons", "arguments": '{"buttons": ["a"]}'},
    }
    choice = {
        "index": 0,
        "message": {"role": "assistant", "tool_calls": [call]},
        "finish_reason": "tool_calls",
    }
    usage = {"prompt_tokens": count or 1000, "completion_tokens": 0}
    return Raw({"model": model, "choices": [choice], "usage": usage, **more}, headers=headers or {})


def stop_of(run, turns):
    with pytest.raises(Stop) as stopped:
        run.play(turns)
    return stopped.value


@pytest.fixture
def play(vharness):
    """Starts a run on a server, and returns what `show --json` then says."""

    def start(server, turns, status):
        Path("local.yaml").write_text(json.dumps(server.config | {"prices": {"input": 1, "output": 1}}))
        flags = ["--rom", "testcard-gb", "--max-turns", turns, "--out", "run"]
        vharness("run", "--config", "local.yaml", *flags, status=status)
        return vharness.json("show", "run")

    return start


@pytest.mark.parametrize("wire", EVERY_WIRE)
def test_counts_that_level_off_stop_the_run_before_that_reply_is_played(connect, wire):
    _, run = connect(wire, counting(594, 786, 978, 1170, 1212, 1212))
    stop = stop_of(run, 9)
    assert (stop.reason, len(run.game.pressed), len(run.of("reply"))) == ("context_cut", 5, 5)
    assert "turn 5 may have been cut too" in str(stop)


@pytest.mark.parametrize("count", [786, 650])
def test_a_handoff_is_not_written_from_a_cut_conversation(connect, count):
    _, run = connect("openai", counting(594, 786, count), rules={"handoff_every": 2})
    assert (stop_of(run, 3).reason, run.of("handoff")) == ("context_cut", [])


def test_a_template_may_add_less_to_a_handoffs_request_than_to_a_turns(connect):
    assert connect("openai", counting(589, 772, 740), rules={"handoff_every": 2})[1].play(3).state.turn == 3


@pytest.mark.slow
def test_a_cut_stops_each_resume_until_the_server_is_fixed(vharness, play, serve):
    server = serve("openai", counting(600, 800, 800, 800))
    assert play(server, 4, status=1)["stop_reason"] == "context_cut"
    assert "OLLAMA_CONTEXT_LENGTH" in vharness("resume", "run", status=1).output
    server.play(counting(1000, 1200))
    vharness("resume", "run")
    shown = vharness.json("show", "run")
    assert (shown["turns"], shown["calls"], shown["unanswered_calls"]) == (4, 4, 2)
    assert shown["unanswered_usd"] == pytest.approx(2 * 805e-6)
    assert server.requests[2].body == server.requests[4].body
    vharness("verify", "run")


def shrinking_notes(seen):
    if seen.is_handoff or seen.turn > 2:
        return None
    return replace(autoplay(seen), calls=[press("a"), notes("word " * 900 if seen.turn == 1 else "")])


@pytest.mark.parametrize("wire", EVERY_WIRE)
@pytest.mark.parametrize("kept", [None, 1])
def test_an_honest_server_is_not_stopped(connect, wire, kept):
    _, run = connect(wire, shrinking_notes, rules={"handoff_every": 4, "screenshots_kept": kept})
    assert (run.play(6).state.turn, run.waits) == (6, [])


@pytest.mark.parametrize(
    "script",
    [
        counting(900, 900, 900, 900, 900),
        counting(0, 0, 0, 0, 0),
        counting(900, 1200, 1500, 340, 330),  # it leaves out what it has cached
        [*counting(600, 800), Say(usage=Usage(1000)), *counting(1000, 1200, 1400)],
        [*counting(600, 800), Fail(413), Say("I went.", usage=Usage(790)), *counting(700, 900, 1100)],
        [
            from_model("m", count=count, provider=host)
            for count, host in zip((6, 8, 7, 9, 8), "aabac", strict=True)
        ],
    ],
    ids=["constant", "zero", "uncached only", "asked again", "forced handoff", "other hosts"],
)
def test_counts_that_prove_nothing(connect, script):
    assert connect("openai", script)[1].play(5).state.turn == 5


def test_another_model_stops_the_run_and_each_resume(vharness, play, serve):
    server = serve("openai", [from_model("big"), from_model("big-2026-09-01"), *[from_model("small")] * 2])
    shown = play(server, 3, status=1)
    assert (shown["stop_reason"], shown["turns"]) == ("model_changed", 2)
    assert "small, and earlier with big-2026-09-01" in shown["stop_message"]
    vharness("resume", "run", status=1)
    server.play([from_model("big")])
    vharness("resume", "run")
    assert vharness.json("show", "run")["served_models"] == ["big", "big-2026-09-01"]


def test_an_unreadable_reply_from_another_model_does_not_make_it_the_runs_model(connect):
    unreadable = Raw({"model": "small", "usage": {"prompt_tokens": 9}})
    _, run = connect("openai", [from_model("big"), unreadable, from_model("small")])
    assert stop_of(run, 2).reason == "model_changed"


def test_a_proxys_fallback_stops_the_run_although_the_name_stays(connect):
    script = [from_model("alias", {"x-litellm-attempted-fallbacks": tried}) for tried in "01"]
    _, run = connect("openai", script)
    assert (stop_of(run, 3).reason, run.state.turn) == ("model_changed", 1)


def test_the_model_behind_a_proxys_alias_is_cached_and_may_not_change(connect):
    behind = ["anthropic/claude-sonnet-5-5", "azure/a-label", "anthropic/claude-haiku-5-5"]
    server, run = connect("openai", [from_model("alias", {"x-litellm-model-name": name}) for name in behind])
    assert (stop_of(run, 3).reason, run.state.turn) == ("model_changed", 2)
    assert [seen.messages[-1].cache_mark for seen in server.requests] == [False, True, True]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("gpt-6.2-sol", "gpt-6.2-sol-2026-09-01", True),
        ("claude-sonnet-5-5", "claude-sonnet-5-5@20261101", True),
        ("claude-sonnet-5-5", "bedrock/us.anthropic.claude-sonnet-5-5-20261101-v1:0", True),
        ("anthropic/claude-sonnet-4.5", "anthropic/claude-4.5-sonnet-20250929", True),
        ("mistral-large-latest", "mistral-large-2411", True),
        ("gemini-3.8-flash", "models/gemini-3.8-flash-001", True),
        ("gemini-4-preview", "gemini-4-preview-05-20", True),
        ("llava", "LLaVA:latest", True),
        ("gpt-6.2-sol-2026-09-01", "gpt-6.2-sol-2026-12-01", False),
        ("claude-sonnet-4-5", "claude-sonnet-5-4", False),
        ("gemini-3.8-flash", "gemini-3.8-flash-lite", False),
        ("qwen3-vl:8b", "qwen3-vl:32b", False),
        ("kimi-k3", "kimi-k3.1", False),
        ("/models/a-Q4_K.gguf", "/models/a-Q8_0.gguf", False),
    ],
)
def test_names_of_one_model(one, other, same):
    assert same_model(one, other) == same_model(other, one) == same


def test_only_a_name_that_is_a_servers_own_word_needs_its_host():
    assert [server_of(model, "box:80") for model in ("openai/local", "moonshot/kimi-k3")] == ["box:80", None]


def test_the_hosts_that_a_router_chose_are_counted(play, serve):
    server = serve("openai", [from_model("m", provider=host) for host in ("Fireworks", "Groq", "Groq")])
    assert play(server, 3, status=0)["hosts"] == {"Fireworks": 1, "Groq": 2}


@pytest.mark.parametrize("wire", ["openai", "ollama"])
def test_a_call_that_the_server_swallowed_is_named(play, serve, wire):
    shown = play(serve(wire, lambda seen: Say(" ", usage=Usage(600, 27))), 1, status=1)
    assert shown["stop_reason"] == "unparsed_calls"
    assert "27 tokens" in shown["stop_message"]
    assert "blank-page-text-v1" in shown["stop_message"]


@pytest.mark.parametrize(
    "said",
    [
        "invalid character '}' looking for beginning of value",
        "unexpected end of JSON input",
        "error parsing tool call: raw='{'",
        "Failed to parse tool call arguments as JSON",
    ],
)
def test_a_parser_that_keeps_failing_is_no_outage(connect, said):
    stop = stop_of(connect("ollama", lambda seen: Fail(500, said))[1], 1)
    assert (stop.reason, "blank-page-text-v1" in str(stop)) == ("unparsed_calls", True)


@pytest.mark.parametrize(
    "fault",
    [
        Fail(500, "invalid character '<' looking for beginning of value"),
        Fail(500, "unexpected end of JSON input", "bad_response_body"),
    ],
)
def test_a_gateway_that_cannot_read_its_upstream_is_waited_for(connect, fault):
    assert connect("openai", [MOVE, *[fault] * 8])[1].play(2).state.turn == 2


@pytest.mark.parametrize(
    ("written", "reasoning", "text"),
    [
        ("Let me see.\n</think>\n\nI went north.", "Let me see.", "I went north."),
        ("<seed:think>Let me see.</seed:think>I went north.", "Let me see.", "I went north."),
        ("I went.<think>And then I ran out of", "And then I ran out of", "I went."),
        ("◁think▷Let me see.◁/think▷I went north.", "Let me see.", "I went north."),
        ("[THINK]Let me see.[/THINK]I went north.", "Let me see.", "I went north."),
        ("I must not write `</think>`.", "", "I must not write `</think>`."),
    ],
)
def test_reasoning_is_parted_from_text_and_goes_back_as_it_came(connect, written, reasoning, text):
    server, run = connect("openai", [Say(written, [press("a")]), Say(written)], rules={"handoff_every": 1})
    run.play(2)
    for reply in run.of("reply")[:2]:
        assert (reply["reasoning"], reply["text"]) == (reasoning, text)
        assert reply["receipt"].get("repairs") == (["reasoning_in_text"] if reasoning else None)
    assert run.state.handoff == text
    said = server.requests[1].body["messages"][2]
    assert (said["content"], said.get("reasoning_content")) == (written, None)


@pytest.mark.parametrize("wire", EVERY_WIRE)
def test_no_wire_lets_thinking_into_a_handoff(connect, wire):
    script = [Say("Hm.</think>Go.", [press("a")], "Deep."), Say("<think>Hm.</think>I went north.")]
    _, run = connect(wire, script, rules={"handoff_every": 1})
    assert run.play(2).state.handoff == "I went north."
    assert [reply["receipt"]["repairs"] for reply in run.of("reply")[:2]] == [["reasoning_in_text"]] * 2


@pytest.mark.parametrize("wire", EVERY_WIRE)
def test_half_an_emoji_in_the_notes_is_repaired(connect, wire):
    written = Call("update_notes", r'{"notes": "half \ud83c, whole \ud83c\udf32, path \\ud83c"}')
    _, run = connect(wire, [Say(calls=[written])])
    assert run.play(2).of("notes")[0]["text"] == "half \ufffd, whole 🌲, path \\ud83c"
    assert run.of("reply")[0]["receipt"]["repairs"] == ["half_character"]


def test_a_proxy_that_reorders_claudes_thinking_is_named_with_the_route_that_does_not(connect):
    moved = Fail(400, "`thinking` blocks in the latest assistant message cannot be modified.")
    _, run = connect("openai", [MOVE, moved], model="openai/claude-sonnet-5-5")
    assert "anthropic/claude-sonnet-5-5" in str(stop_of(run, 2))


def claudes_refusal(category, output):
    call = {"type": "tool_use", "id": "toolu_1", "name": "press_buttons", "input": {"buttons": ["b"]}}
    usage = {"input_tokens": 10_000, "output_tokens": output}
    ending = {"stop_reason": "refusal", "stop_details": {"type": "refusal", "category": category}}
    return Raw({"content": [call] * bool(output), "model": "claude-sonnet-5-5", "usage": usage, **ending})


@pytest.mark.parametrize(
    ("wire", "refusal", "category"),
    [
        ("anthropic", claudes_refusal("bio", 9), "bio"),
        ("anthropic", claudes_refusal("cyber", 0), "cyber"),
        ("openrouter", Say("No.", [press("b")], finish="content_filter"), "unspecified"),
    ],
)
def test_a_refusal_is_not_played_and_a_handoff_clears_it(connect, wire, refusal, category):
    server, run = connect(wire, [MOVE, refusal, None, MOVE])
    receipt = run.play(2).of("reply")[1]["receipt"]
    assert (run.game.pressed, server.count, receipt["refusal"]) == (["a", "a"], 4, category)
    assert (receipt["cost_usd"] > 0) == (category != "cyber")
    assert [handoff["forced"] for handoff in run.of("handoff")] == [True]


def test_a_refusal_of_a_new_conversation_stops_with_its_category(play, serve):
    server = serve("anthropic", lambda seen: claudes_refusal("bio", 0))
    shown = play(server, 2, status=1)
    assert (shown["stop_reason"], server.count) == ("request_rejected", 1)
    assert "category bio" in shown["stop_message"]
