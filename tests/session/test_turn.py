"""The rules of a turn and of a handoff, through the command line."""

import json

import pytest
from PIL import Image

from harness.runlog.conversation import digest, requests
from harness.runlog.run import open_run
from tests.servers import Fail, Raw, Say, notes, press
from tests.session.support import events, quick, script, sent, texts, write_yaml
from tools import count_tokens


def raw(arguments, name="press_buttons"):
    return {"calls": [{"name": name, "arguments": arguments}]}


def test_the_picture_is_the_screen_three_times_over_and_nothing_else(vharness, kimi):
    vharness("run", "--config", "kimi-k3.yaml", *quick(), "--max-turns", 2, "--out", "r")
    screen = open_run("r").frames().load(events("r", "turn")[0]["frame"])
    assert kimi.requests[1].picture.tobytes() == screen.resize((480, 432), Image.Resampling.NEAREST).tobytes()
    assert [len(message.images) for message in kimi.requests[1].messages if message.role == "user"] == [1, 1]
    assert [tool["name"] for tool in kimi.requests[1].tools] == ["press_buttons", "update_notes"]


@pytest.mark.parametrize(
    ("arguments", "pressed"),
    [
        ('{"buttons": ["UP", " a "]}', ["up", "a"]),
        ('{"buttons": "up"}', ["up"]),
        ('{"buttons": "up, up a"}', ["up", "up", "a"]),
        ('{"buttons": "[\\"b\\"]"}', ["b"]),
        ('["wait"]', ["wait"]),
        (json.dumps('{"buttons": ["a"]}'), ["a"]),
        ('{"buttons": ["up", "le', []),
        ('{"buttons": ["up", "jump"]}', []),
        ('{"buttons": ["l"]}', []),
        ('{"buttons": "up x3"}', []),
        ('{"buttons": ["up up"]}', []),
        ('{"buttons": [["up"]]}', []),
        ('{"buttons": []}', []),
        ('{"buttons": ["up"], "repeat": 5}', []),
        ('{"buttons": ["up"], "buttons": ["down"]}', []),
        (json.dumps({"buttons": ["a"] * 21}), []),
    ],
)
def test_arguments_are_read_one_way_or_press_nothing(vharness, arguments, pressed):
    vharness("run", *script(raw(arguments)), *quick(), "--max-turns", 1, "--out", "r")
    assert events("r", "turn")[0]["buttons"] == pressed
    assert events("r", "result")[0]["ok"] == bool(pressed)


def test_the_limit_of_buttons_is_for_the_whole_turn(vharness):
    calls = [{"name": "press_buttons", "arguments": {"buttons": ["a"] * n}} for n in (15, 6, 5)]
    vharness("run", *script({"calls": calls}), *quick(), "--max-turns", 1, "--out", "r")
    assert [result["ok"] for result in events("r", "result")] == [True, False, True]
    assert vharness.json("show", "r")["presses"] == 20


def test_shoulder_buttons_exist_on_gba(vharness):
    vharness("run", *script(["L", "r"]), *quick(), "--rom", "testcard-gba", "--max-turns", 1, "--out", "r")
    assert events("r", "turn")[0]["buttons"] == ["l", "r"]


def test_notes_are_replaced_whole_and_refused_above_the_limit(vharness):
    fits, too_long = "町" * 1250, "町" * 1251
    turns = [{"notes": "first {notes} \n\n"}, {"notes": too_long}, {"notes": fits}, ["a"]]
    vharness("run", *script(*turns), *quick(handoff_every=9), "--max-turns", 4, "--out", "r")
    shown = [texts(request["messages"][-1]) for request in sent("r")]
    assert "\nfirst {notes} \n\n\n" in shown[1] and shown[2] == shown[1]
    assert fits in shown[3] and "first" not in shown[3]
    assert "1251" in events("r", "result")[1]["text"]
    assert vharness.json("show", "r")["notes_versions"] == 2


@pytest.mark.parametrize(
    ("text", "size"), [("", 0), ("go north", 2), ("extraordinary 12345", 4), ("привет 町!", 4)]
)
def test_the_size_of_notes(text, size):
    assert count_tokens(text) == size


def test_lean_notes_come_with_a_new_conversation_and_after_a_rewrite(vharness):
    turns = [["a"], {"notes": "one"}, ["a"], ["a"], ["a"], ["a"]]
    protocol = quick(extends="blank-page-lean-v1", handoff_every=4)
    vharness("run", *script(*turns), *protocol, "--max-turns", 6, "--out", "r")
    shown = [
        texts(request["messages"][-1])
        for reply, request in requests(open_run("r"))
        if reply["purpose"] == "turn"
    ]
    assert ["Your notebook" in text for text in shown] == [True, False, True, False, True, False]


def test_the_control_has_no_notebook(vharness):
    vharness("run", *script({"notes": "x"}), *quick(extends="no-notes-v1"), "--max-turns", 1, "--out", "r")
    assert "note" not in json.dumps(sent("r")[0]).lower()
    assert not events("r", "result")[0]["ok"]


@pytest.mark.parametrize("kept", [None, 1, 2])
def test_readers_rebuild_exactly_what_was_sent(vharness, kept):
    turns = [{"notes": "a\nb", "buttons": ["a"]}, raw("{oops", "odd name"), {"text": "Hm."}, ["b"], ["up"]]
    vharness(
        "run", *script(*turns), *quick(screenshots_kept=kept, handoff_every=4), "--max-turns", 5, "--out", "r"
    )
    rebuilt = list(requests(open_run("r")))
    assert [digest(request) for _, request in rebuilt] == [reply["request"] for reply, _ in rebuilt]
    assert json.dumps(rebuilt[3][1]).count('"image"') == (kept or 4)


def test_a_handoff_opens_the_next_conversation_and_runs_no_call(vharness, kimi):
    kimi.play([None, None, None, Say("Heading north.", [press("a"), notes("from the handoff")])])
    vharness("run", "--config", "kimi-k3", *quick(), "--max-turns", 4, "--out", "r")
    before, asking, after = kimi.requests[2:]
    assert (asking.system, asking.tools) == (before.system, before.tools)
    assert len(after.messages) == 1 and "Heading north." in after.messages[0].text
    assert "from the handoff" not in after.messages[0].text
    summary = vharness.json("show", "r")
    assert (summary["turns"], summary["handoffs"], summary["calls"]) == (4, 1, 5)
    assert summary["cost_usd"] == pytest.approx(kimi.bill.usd)


def test_no_handoff_is_bought_after_the_last_turn(vharness, kimi):
    vharness("run", "--config", "kimi-k3", *quick(), "--max-turns", 3)
    assert kimi.count == 3


def test_a_handoff_without_text_twice_carries_the_last_one_over(vharness, kimi):
    kimi.play([None, Say("The first."), None, Say(calls=[press("a")]), Say()])
    vharness("run", "--config", "kimi-k3", *quick(handoff_every=1), "--max-turns", 3, "--out", "r")
    assert [request.tools_off for request in kimi.requests] == [False] * 4 + [True, False]
    assert [event["carried_over"] for event in events("r", "handoff")] == [False, True]
    assert "The first." in kimi.requests[-1].messages[0].text


def test_whole_turns_are_dropped_until_the_handoff_fits(vharness, kimi):
    kimi.play([None, None, None, *[Fail(413)] * 3, Say("Short.")])
    vharness("run", "--config", "kimi-k3", *quick(handoff_every=4), "--max-turns", 7, "--out", "r")
    assert [request.turn for request in kimi.requests] == [1, 2, 3, 4, 4, 3, 2, 1, 2, 3, 4]
    (handoff,) = events("r", "handoff")
    assert (handoff["forced"], handoff["dropped_turns"]) == (True, 2)
    vharness("verify", "r")


def impatient():
    """Treat a 400 as final, with no wait for it to pass."""
    return "--config", write_yaml("impatient.yaml", model="moonshot/kimi-k3", max_wait=0)


def test_a_server_that_rejects_everything_stops_the_run_and_costs_it_no_history(vharness, kimi):
    kimi.play([None, None, *[Fail(400, "Computer says no.")] * 4])
    result = vharness("run", *impatient(), *quick(), "--max-turns", 3, "--out", "r", status=1)
    assert "Computer says no." in result.stderr and "vharness resume r" in result.stderr
    vharness("resume", "r")
    assert kimi.requests[-1].body == kimi.requests[2].body
    assert vharness.json("show", "r")["handoffs"] == 0


def test_a_fresh_conversation_that_is_too_large_stops_at_once(vharness, kimi):
    kimi.play([Fail(413)])
    result = vharness("run", "--config", "kimi-k3", *quick(), "--out", "r", status=1)
    assert kimi.count == 1 and "larger context" in result.stderr


def test_ten_turns_without_a_valid_call_stop_the_run_resumably(vharness):
    turns = [{"text": "Hm."}] * 9 + [{"notes": "valid"}] + [{"text": "Hm."}] * 9 + [raw("{")] + [["a"]]
    result = vharness("run", *script(*turns), *quick(), "--max-turns", 21, "--out", "r", status=1)
    summary = vharness.json("show", "r")
    assert (summary["turns"], summary["stop_reason"]) == (20, "no_tool_calls")
    assert "no valid tool call" in result.stderr
    vharness("resume", "r")
    assert vharness.json("verify", "r")["turns"] == 21


def test_three_empty_replies_stop_the_run_and_all_are_billed(vharness, kimi):
    kimi.play([Say(reasoning="...")] * 3)
    vharness("run", "--config", "kimi-k3", *quick(), "--max-turns", 1, "--out", "r", status=1)
    assert vharness.json("show", "r")["stop_reason"] == "empty_replies" and kimi.count == 3
    vharness("resume", "r")
    assert all(request.body == kimi.requests[0].body for request in kimi.requests)
    assert vharness.json("show", "r")["cost_usd"] == pytest.approx(kimi.bill.usd)


def test_a_400_that_a_handoff_does_not_mend_stops_the_run(vharness, kimi):
    kimi.play(lambda seen: Fail(400, "No history, please.") if len(seen.messages) > 1 else None)
    result = vharness("run", *impatient(), *quick(), "--max-turns", 9, "--out", "r", status=1)
    summary = vharness.json("show", "r")
    assert (summary["turns"], summary["forced_handoffs"], summary["stop_reason"]) == (
        2,
        1,
        "request_rejected",
    )
    assert "Turned down" in result.stderr and "No history, please." in summary["stop_message"]
    kimi.play([])
    vharness("resume", "r")


def test_a_later_400_gets_a_handoff_of_its_own(vharness, kimi):
    kimi.play([None, Fail(400), None, None, None, Fail(400)])
    vharness("run", *impatient(), *quick(), "--max-turns", 4, "--out", "r")
    assert vharness.json("show", "r")["forced_handoffs"] == 2


def test_text_sent_as_a_list_of_parts_is_read(vharness, kimi):
    parts = [{"type": "text", "text": "Hello "}, {"type": "text", "text": "there."}]
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": parts}}
    kimi.play([Raw({"id": "1", "model": "kimi-k3", "choices": [choice]})])
    vharness("run", "--config", "kimi-k3", *quick(), "--max-turns", 1, "--out", "r")
    assert events("r", "reply")[0]["text"] == "Hello there."
