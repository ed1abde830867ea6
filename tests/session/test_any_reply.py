"""Whatever a model answers, the loop goes on, presses only what was asked, and builds a valid request."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from agent import Reply, play
from harness.runlog.frames import FrameStore
from prompts import WORKING
from tools import State, VisionKit, count_tokens

BUTTONS = ("a", "b", "start", "select", "up", "down", "left", "right", "wait")
names = st.sampled_from([*BUTTONS, "A", " Up", "l", "jump", "", "up,a"])
values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=8) | names,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["buttons", "notes", "x"]), inner)
    ),
    max_leaves=6,
)
sound = st.builds(dict, buttons=st.lists(names, max_size=25)) | st.builds(dict, notes=st.text(max_size=40))
arguments = st.one_of(
    (sound | values).map(json.dumps),
    st.builds(lambda value, end: json.dumps(value)[:end], sound, st.integers(0, 30)),
    st.text(max_size=12),
    st.sampled_from(
        ['{"notes": "\\ud800"}', "[" * 5000, '{"notes": ' + "9" * 5000 + "}", '{"notes": 1e999}']
    ),
)
tool_names = st.sampled_from(["press_buttons"] * 3 + ["update_notes"] * 2) | st.text(max_size=70)
calls = st.fixed_dictionaries(
    {"id": st.sampled_from(["x", "call_1", "a b"]), "name": tool_names, "arguments": arguments}
)
replies = st.builds(Reply, st.sampled_from(["", " ", "Hello."]), st.lists(calls, max_size=3)) | st.builds(
    Reply, rejected=st.sampled_from(["too_large", "unexplained"])
)


class Game:
    buttons = BUTTONS

    def __init__(self):
        self.pressed = []

    def press(self, button):
        self.pressed.append(button)

    def screen(self):
        return Image.new("RGB", (2, 2))


class OutOfReplies(Exception):
    pass


class Model:
    def __init__(self, script):
        self.script = list(script)

    def reply(self, request):
        assert_valid(request.messages)
        if not self.script:
            raise OutOfReplies
        return self.script.pop(0)


def assert_valid(messages):
    json.dumps(messages, ensure_ascii=False).encode()
    assert re.fullmatch(r"(uat*)*u", "".join(message["role"][0] for message in messages))
    owed = []
    for message in messages:
        if message["role"] == "tool":
            assert (message["id"], message["name"]) == owed.pop(0) and message["text"]
            continue
        assert not owed
        if message["role"] == "assistant":
            assert message["text"].strip() or message["calls"]
            owed = [(call["id"], call["name"]) for call in message["calls"]]
            for call in message["calls"]:
                assert re.fullmatch(r"[\w-]{1,64}", call["name"], re.ASCII)
                value = json.loads(call["arguments"])
                assert isinstance(value, dict)
                json.dumps(value, allow_nan=False, ensure_ascii=False).encode()


@pytest.mark.slow
@settings(max_examples=150)
@given(st.lists(replies, max_size=10), st.sampled_from([None, 1]))
def test_any_replies(script, kept):
    rules = replace(WORKING, handoff_every=3, idle_limit=2, notes_limit=20, screenshots_kept=kept)
    game, state, pending = Game(), State(), []
    try:
        for event in play(rules, state, Model(script), VisionKit(rules, game, FrameStore(Path()))):
            pressed, game.pressed = game.pressed, []
            if event["type"] == "reply":
                pending = list(event["calls"]) if event["purpose"] == "turn" else []
            call = pending.pop(0) if event["type"] == "result" else None
            if call and call["name"] == "press_buttons" and event["ok"]:
                spelled = re.sub(r"\\+[tnrf]|\\+u[0-9a-f]{4}", " ", call["arguments"].lower())
                assert pressed == [word for word in re.findall("[a-z]+", spelled) if word != "buttons"]
            else:
                assert pressed == []
            assert len(state.pressed) <= 20 and count_tokens(state.notes) <= 20
    except OutOfReplies:
        pass
