"""Calls that are written in a reply's text: run under the text protocol, and never under another."""

import pytest

from harness.backends.text_calls import looks_like_a_call
from tests.servers import Raw, Say, press
from tests.session.support import edit_log, events, quick, sent, texts

AS_TEXT = [
    '<tool_call>{"name": "press_buttons", "arguments": {"buttons": ["a"]}}</tool_call>',
    '```json\n{"name": "press_buttons", "parameters": {"buttons": ["a"]}}\n```',
    '[TOOL_CALLS]press_buttons[ARGS]{"buttons": ["a"]}',
    "<function=press_buttons><parameter=buttons>a</parameter></function>",
    'press_buttons(buttons=["a"])',
    "<press_buttons>a</press_buttons>",
]


def run(vharness, protocol, turns, status=0):
    flags = ["--config", "kimi-k3", *quick(extends=protocol), "--max-turns", turns, "--out", "r"]
    return vharness("run", *flags, status=status)


def test_the_text_protocol_plays_with_no_tools_across_a_handoff_and_a_resume(vharness, kimi):
    written = [
        "Onward. <press_buttons>Up, a</press_buttons>\n"
        "<update_notes>\nDoor: <press_buttons>b</press_buttons>\n</update_notes>",
        "Or <press_buttons>start</press_buttons></think><press_buttons>left jump</press_buttons>",
        "<press_buttons>b</press_buttons><update_notes>Cut of",
        "My handoff.",
        '<press_buttons>["down"]</press_buttons>',
    ]
    kimi.play([Say(text) for text in written])
    run(vharness, "blank-page-text-v1", 2)
    vharness("resume", "r", "--max-turns", 4)
    assert [turn["buttons"] for turn in events("r", "turn")] == [["up", "a"], [], ["b"], ["down"]]
    assert vharness("notes", "show", "r").stdout.strip() == "Door: <press_buttons>b</press_buttons>"
    assert not any(request.tools for request in kimi.requests)
    last = kimi.requests[3]
    assert "<press_buttons>up, a</press_buttons>" in last.system
    assert [(message.role, message.calls) for message in last.messages] == [
        *[("user", []), ("assistant", [])] * 3,
        ("user", []),
    ]
    assert [message.text for message in last.messages[1::2]] == written[:3]
    assert '"jump" is not a button' in last.messages[4].text and "no closing tag" in last.messages[6].text
    assert texts(sent("r")[3]["messages"][4]).replace("\n", "") == last.messages[4].text.replace("\n", "")
    vharness("verify", "r")
    edit_log("r", {"type": "reply", "turn": 4}, lambda reply: reply.update(text="No call at all."))
    vharness("verify", "r", status=1)


def test_a_call_alone_is_no_handoff(vharness, kimi):
    step, open_call = Say("<press_buttons>a</press_buttons>"), Say("<update_notes>Cut of")
    kimi.play([step, step, step, step, Say("The real one."), step, step, step, open_call, step, step])
    run(vharness, "blank-page-text-v1", 7)
    kept = [(handoff["text"], handoff["carried_over"]) for handoff in events("r", "handoff")]
    assert kept == [("The real one.", False), ("The real one.", True)]
    vharness("verify", "r")


@pytest.mark.parametrize("finish", ["length", "MAX_TOKENS"])
@pytest.mark.slow
def test_an_idle_stop_after_cut_replies_names_the_missing_tags_too(vharness, kimi, finish):
    kimi.play(lambda seen: Say("<preſs_buttons>a</preſs_buttons> I see a", finish=finish))
    said = " ".join(run(vharness, "blank-page-text-v1", 20, status=1).stderr.split())
    assert "does not write the tags" in said and "params.max_tokens" in said


def test_a_signed_call_that_the_server_parsed_unasked_goes_back_as_text(vharness, kimi):
    function = {"name": "press_buttons", "arguments": '{"buttons": ["a"]}'}
    call = {"id": "1", "type": "function", "function": function, "extra_content": {"signature": "s"}}
    choice = {"index": 0, "message": {"role": "assistant", "tool_calls": [call]}}
    kimi.play([Raw({"choices": [choice], "usage": {"prompt_tokens": 500, "completion_tokens": 9}})])
    run(vharness, "blank-page-text-v1", 2)
    assert kimi.requests[1].messages[1].text == "<press_buttons>a</press_buttons>"


def test_a_keyless_player_plays_the_same_game_under_it(vharness):
    for out in ("blank-page-v1", "blank-page-text-v1"):
        vharness("run", "--model", "random", *quick(extends=out), "--max-turns", 4, "--out", out)
    assert vharness.json("verify", out)["last_frame"] == vharness.json("show", "blank-page-v1")["last_frame"]


def test_under_other_protocols_the_second_call_as_text_stops_the_run_and_names_both_mends(vharness, kimi):
    kimi.play([Say(AS_TEXT[0]), Say("Hm."), Say(AS_TEXT[1])])
    run(vharness, "blank-page-v1", 2)
    said = vharness("resume", "r", "--max-turns", 9, status=1).stderr
    assert "--jinja" in said and "--tool-call-parser" in said and "blank-page-text-v1" in said
    shown = vharness.json("show", "r")
    assert (shown["stop_reason"], shown["turns"], shown["presses"]) == ("calls_as_text", 3, 0)
    kimi.play([Say("A handoff."), Say(calls=[press("a")]), Say(AS_TEXT[2]), Say(AS_TEXT[3])])
    vharness("resume", "r", "--max-turns", 6)  # a run that has had a real call is not stopped for it
    assert vharness.json("show", "r")["presses"] == 1


@pytest.mark.parametrize("text", AS_TEXT)
def test_each_common_form_is_recognised(text):
    assert looks_like_a_call(text)


@pytest.mark.parametrize("text", ["I will use press_buttons next.", "Which buttons: a or b?", '{"x": 1}'])
def test_talk_of_a_call_is_not(text):
    assert not looks_like_a_call(text)


def test_check_names_the_mends_and_passes_under_the_text_protocol(vharness, kimi):
    kimi.play(lambda seen: Say("<press_buttons>a</press_buttons>"))
    assert "blank-page-text-v1" in vharness("check", "--config", "kimi-k3", status=1).stdout
    report = vharness.json("check", "--config", "kimi-k3", "--protocol", "blank-page-text-v1", status=1)
    assert report["model"]["calls_tools"] and not report["model"]["sees_picture"]
