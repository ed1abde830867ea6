"""Pins everything that a model sees under each frozen protocol. A released snapshot never changes."""

import base64
import io
import json
from functools import cache
from pathlib import Path

import pytest
from PIL import Image

from harness.protocols import frozen
from harness.runlog.frames import frame_hash
from harness.runlog.run import open_run
from tests.servers import Call, Fail, Say, notes, press

SNAPSHOTS = Path(__file__).with_name("snapshots")
PROTOCOLS = ["blank-page-v1", "blank-page-lean-v1", "checklist-v1", "no-notes-v1"]
# A turn, a clearing that is forced and asked for twice, and the next conversation's opening.
LONG = Say("word " * 400, [press("a"), notes("町" * 1251)])
LATER_PROTOCOLS = {
    "bounded-v1": [LONG, LONG],
    "handoff-only-v1": [LONG, LONG],
    "notes-only-v1": [LONG, Say(calls=[notes("Shorter.")])],
    "no-memory-v1": [LONG],
    "bounded-v2": [LONG, LONG],
    "handoff-only-v2": [LONG, LONG],
    "notes-only-v2": [LONG, Say(calls=[notes("Shorter.")])],
    "blank-page-text-v1": [Say("I pressed a.")],
}
IN_TEXT = Say(
    "<press_buttons>a, wait</press_buttons><update_notes>Door: north.</update_notes><press_buttons>up"
)
ANSWERS = [
    Say("I will look around.", [press("A", "wait"), notes("Door: north.\n门在北边。")]),
    Say(
        calls=[
            press("up", "jump"),
            press(),
            Call("press_buttons", '{"buttons": ["up", "le'),
            Call("fly", "{}"),
        ]
    ),
    Say(calls=[press("b"), press(*["up"] * 20), notes("町" * 8001), Call("update_notes", '{"notes": 7}')]),
    Say("Only words."),
    Say(calls=[notes("Door: south."), press("down")]),
    *[Say(calls=[press("right")])] * 25,
    Say(calls=[press("a")]),
    Say("I went right, a long way."),
    Say(calls=[press("left")]),
    Fail(413),
    Say("Then left."),
    Say(calls=[press("start")]),
]


@cache
def pixels_of(png_base64):
    return frame_hash(Image.open(io.BytesIO(base64.b64decode(png_base64))))


def lines_of(message):
    pictures = [f"[picture {pixels_of(image)}]" for image in message.images]
    calls = [f"[call {call.name} {call.arguments[:200]}]" for call in message.calls]
    return "\n".join([f"--- {message.role}", *filter(None, [message.text]), *pictures, *calls])


def transcript(requests):
    """Return every request, each without the messages that it repeats from the one before."""
    parts, head, before = [], None, []
    for request in requests:
        messages = [lines_of(message) for message in request.messages]
        pairs = list(zip(before, messages, strict=False))
        repeated = next((i for i, (old, new) in enumerate(pairs) if old != new), len(pairs))
        tools = ", tools off" if request.tools_off else ""
        parts.append(f"\n=== request {request.number}{tools}, repeating {repeated} messages")
        if head != (request.system, request.tools):
            head = (request.system, request.tools)
            parts += ["--- system", request.system, "--- tools", json.dumps(request.tools, indent=1)]
        parts += messages[repeated:]
        before = messages
    return "\n".join(parts) + "\n"


@pytest.mark.parametrize("name", [*PROTOCOLS, *LATER_PROTOCOLS])
@pytest.mark.slow
def test_what_the_model_sees(vharness, kimi, snapshot, name):
    opening = IN_TEXT if "text" in name else ANSWERS[0]
    answers = [opening, Fail(413), *LATER_PROTOCOLS[name], opening] if name in LATER_PROTOCOLS else ANSWERS
    kimi.play(answers)
    vharness(
        "run",
        "--config",
        "kimi-k3",
        "--rom",
        "testcard-gb",
        "--clock",  # the card shows its seconds
        "stopped",
        "--protocol",
        name,
        "--max-turns",
        32 if answers is ANSWERS else 2,
        "--out",
        "r",
    )
    snapshot.snapshot_dir = SNAPSHOTS
    protocol = open_run("r").manifest["protocol"]
    assert protocol["label"] == name and kimi.count == len(answers)
    head = f"fingerprint {protocol['fingerprint']}\nrehearsal {frozen()[name]['rehearsal']}\n"
    snapshot.assert_match((head + transcript(kimi.requests)).encode(), f"{name}.txt")
