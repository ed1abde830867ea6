"""The last request before a clearing, under the protocols that bound memory."""

from pathlib import Path

import pytest

from harness.loop import count_tokens
from tests.servers import Say, notes, press
from tests.session.support import events, quick, script, sent, story, texts

TOO_LONG = "word " * 400
STEP = Say(calls=[press("right")])


def play(vharness, kimi, protocol, *last_answers, turns=3):
    kimi.play([Say(calls=[notes("Old."), press("down")]), STEP, *last_answers])
    flags = quick(extends=protocol, handoff_every=2)
    vharness("run", "--config", "kimi-k3", *flags, "--max-turns", turns, "--out", "r")
    vharness("verify", "r")
    return kimi.requests


@pytest.mark.parametrize("protocol", ["bounded-v1", "notes-only-v1", "handoff-only-v1", "no-memory-v1"])
@pytest.mark.slow
def test_each_channel_carries_only_where_the_protocol_has_it(vharness, kimi, protocol):
    *_, last, opening = play(vharness, kimi, protocol, Say("SAID-LAST", [notes("New.")]))
    assert last.messages[-1].images == opening.messages[-1].images != last.messages[0].images
    (message,) = opening.messages
    assert ("SAID-LAST" in message.text) == (protocol in ("bounded-v1", "handoff-only-v1"))
    assert ("Old." in message.text) == (protocol == "bounded-v1")
    assert ("New." in message.text) == (protocol == "notes-only-v1")


def test_a_long_handoff_is_told_its_size_and_a_shorter_one_is_kept_whole(vharness, kimi):
    *_, first, second, opening = play(
        vharness, kimi, "bounded-v1", Say(TOO_LONG, [press("a")]), Say("Short.")
    )
    assert second.messages[: len(first.messages)] == first.messages
    assert "about 400 tokens long, and there is room for about 300" in second.messages[-1].text
    assert "Short." in opening.messages[0].text and "cut off" not in opening.messages[0].text
    assert vharness.json("show", "r")["presses"] == sum(len(turn["buttons"]) for turn in events("r", "turn"))


@pytest.mark.parametrize("again", [[Say("again " + TOO_LONG)], [Say(), Say()]])
@pytest.mark.slow
def test_one_that_stays_too_long_is_cut_and_the_log_and_the_model_are_told(vharness, kimi, again):
    *_, opening = play(vharness, kimi, "handoff-only-v1", Say(TOO_LONG), *again)
    (handoff,) = events("r", "handoff")
    assert (count_tokens(handoff["text"]), handoff["cut_from"] >= 400) == (375, True)
    assert "its end was cut off" in opening.messages[0].text
    assert "(1 cut)" in vharness("show", "r").stdout
    vharness("fork", "r", "--turn", 3, "--fresh", "--max-turns", 1, "--out", "f")
    assert "its end was cut off" in texts(sent("f")[0]["messages"][0])


def test_an_empty_answer_to_the_warning_is_asked_for_again(vharness, kimi):
    *_, opening = play(vharness, kimi, "notes-only-v1", Say(), Say(calls=[notes("In time.")]))
    assert "In time." in opening.messages[0].text


def test_a_last_rewrite_that_is_refused_gets_one_more_try_and_no_button_is_pressed(vharness, kimi):
    first, again = (
        Say(calls=[press("start"), notes("町" * 2000)]),
        Say(calls=[notes("Fits."), press("start")]),
    )
    *_, second, opening = play(vharness, kimi, "notes-only-v1", first, again)
    assert "about 2000 tokens long" in second.messages[-2].text
    assert "Fits." in opening.messages[0].text
    assert not any("start" in turn["buttons"] for turn in events("r", "turn"))


@pytest.mark.parametrize(
    ("protocol", "answers"),
    [
        ("bounded-v1", [Say(TOO_LONG), Say(TOO_LONG)]),
        ("notes-only-v1", [Say(calls=[notes("町" * 2000)]), Say(calls=[notes("Fits.")])]),
    ],
)
@pytest.mark.slow
def test_a_run_that_is_cut_off_anywhere_in_a_clearing_resumes_the_same(vharness, kimi, protocol, answers):
    play(vharness, kimi, protocol, *answers, STEP)
    whole, log = story("r"), Path("r/events.jsonl")
    lines, replies = log.read_bytes().splitlines(keepends=True), [*answers, STEP]
    start = next(number for number, line in enumerate(lines) if b'"purpose":"handoff"' in line)
    for end in range(start, len(lines) - 4):
        log.write_bytes(b"".join(lines[:end]))
        kimi.play(replies[len(events("r", "reply")) - 2 :])
        vharness("resume", "r")
        assert [event.get("text") for event in story("r")] == [event.get("text") for event in whole]


@pytest.mark.slow
def test_a_fork_takes_no_more_memory_than_its_protocol_allows(vharness):
    turns = script({"buttons": ["a"], "notes": "Mine.", "handoff": TOO_LONG}, ["b"])
    vharness("run", *turns, *quick(handoff_every=1), "--max-turns", 2, "--out", "r")
    fork = ["fork", "r", "--turn", 1, "--max-turns", 1, "--protocol"]
    assert "cut to" in vharness(*fork, "bounded-v1", "--out", "cut").stderr
    assert texts(sent("cut")[0]["messages"][0]).count("word") == 375
    assert "left out" in vharness(*fork, "no-memory-v1", "--out", "none").stderr
    assert texts(sent("none")[0]["messages"][0]) == "The screen now:"
    Path("long.txt").write_text(TOO_LONG)
    assert "Shorten it" in vharness(*fork, "bounded-v1", "--handoff", "long.txt", status=2).stderr


def test_a_fork_that_opens_with_a_clearing_may_rewrite_at_turn_0(vharness, kimi):
    play(vharness, kimi, "notes-only-v1", turns=2)
    kimi.play([Say(calls=[notes("At once.")])])
    vharness("fork", "r", "--turn", 2, "--max-turns", 1, "--out", "f")
    assert [(version["turn"], version["text"]) for version in events("f", "notes")] == [
        (0, "Old."),
        (0, "At once."),
    ]
    vharness("verify", "f")


def test_fork_says_where_an_old_line_remains_and_can_remove_it_everywhere(vharness):
    lines = [{"buttons": ["a"], "notes": "OLD-LINE", "handoff": "Mind OLD-LINE"}] * 6
    vharness("run", *script(*lines), *quick(), "--max-turns", 5, "--out", "r")
    Path("notes.txt").write_text("NEW-LINE")
    Path("handoff.txt").write_text("NEW-HANDOFF", encoding="utf-16")

    def fork(out, *flags):
        said = vharness(
            "fork", "r", "--turn", 5, "--max-turns", 1, "--notes", "notes.txt", "--out", out, *flags
        )
        return said.stderr, str(sent(out)[0]).count("OLD-LINE")

    said, copies = fork("plain")
    assert "OLD-LINE" in said and copies == 1
    said, copies = fork("clean", "--handoff", "handoff.txt")
    assert "OLD-LINE" not in said and copies == 0 and "NEW-HANDOFF" in str(sent("clean")[0])
