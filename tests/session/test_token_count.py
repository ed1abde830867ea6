"""The protocols that count with o200k_base, and what they tell the model of sizes."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import tokens
from harness.errors import HarnessError
from harness.protocols import frozen, load_protocol
from tests.servers import Say, press
from tests.session.support import events, quick, script, sent, texts

O200K = tokens.tokenizer_for({"tokenizer": "o200k_base"})


def write(notes):
    return {"buttons": ["a"], "notes": notes}


def words(count):
    return " ".join(["word"] * count)


def test_the_count_is_tiktokens_own(monkeypatch):
    from tiktoken_ext import openai_public

    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *given, **more: {})
    assert openai_public.o200k_base()["pat_str"] == tokens.PATTERN
    assert tokens._encode("hello world") == [24912, 2375]


@pytest.mark.parametrize(
    ("text", "size"), [("", 0), ("<|endoftext|>", 7), ("\ud83c", 1), (" " * 10**6, 7815)], ids=range(4)
)
def test_any_text_is_only_text(text, size):
    assert O200K.count(text) == size


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text("ab 1\n町𓀀é'", max_size=30), st.integers(1, 12))
def test_a_cut_text_is_a_prefix_that_fits(text, limit):
    cut = O200K.cut(text, limit)
    assert text.startswith(cut) and O200K.count(cut) <= limit
    assert (cut == text) == (O200K.count(text) <= limit)


def test_another_vocabulary_is_refused(monkeypatch):
    monkeypatch.setattr(tokens, "VOCABULARY_SHA256", "0" * 64)
    with pytest.raises(HarnessError, match="litellm==1"):
        tokens._o200k_base.__wrapped__()


@pytest.mark.slow
def test_counting_imports_no_litellm_and_opens_no_socket():
    code = (
        "import sys; sys.addaudithook(lambda event, _: event.startswith('socket.') and sys.exit(event))\n"
        "from harness.tokens import tokenizer_for\n"
        "print(tokenizer_for({'tokenizer': 'o200k_base'}).count('hello world'), 'litellm' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["2", "False"]


def test_the_limit_is_the_budget_and_every_size_is_told(vharness):
    recoded = "qxzjvkw" * 400  # 400 approximate tokens
    lines = script(
        write(words(1001)), write(recoded), write(words(1000)), write("<|endoftext|>"), ["a"], ["a"]
    )
    vharness("run", *lines, *quick(extends="bounded-v2", handoff_every=9), "--max-turns", 6, "--out", "r")
    results = [event for event in events("r", "result") if event["name"] == "update_notes"]
    assert [event["ok"] for event in results] == [False, False, True, True]
    assert "is 1001 tokens long, and there is room for 1000." in results[0]["text"]
    assert results[3]["text"] == "Notebook replaced. It holds 7 tokens, with room for 993 more."
    assert [event["tokens"] for event in events("r", "notes")] == [1000, 7]
    assert [texts(request["messages"][-1]).partition("\n")[0] for request in sent("r")] == [
        "Your notebook is empty (0 tokens, with room for 1000).",
        *["The screen now:"] * 2,
        "Your notebook (1000 tokens, with room for 0 more):",
        "Your notebook (7 tokens, with room for 993 more):",
        "The screen now:",
    ]
    assert "<notebook>\n<|endoftext|>\n</notebook>" in texts(sent("r")[4]["messages"][-1])
    vharness("verify", "r")


def test_a_long_handoff_is_cut_to_its_budget(vharness, kimi):
    kimi.play([Say(calls=[press("a")]), Say(words(301)), Say(words(320)), Say(calls=[press("a")])])
    rules = quick(extends="handoff-only-v2", handoff_every=1)
    vharness("run", "--config", "kimi-k3", *rules, "--max-turns", 2, "--out", "r")
    (handoff,) = events("r", "handoff")
    assert (handoff["text"], handoff["cut_from"]) == (words(300), 320)
    assert "is 301 tokens long" in texts(sent("r")[2]["messages"][-1])
    assert "(300 of 300 tokens)" in texts(sent("r")[3]["messages"][-1])


def test_which_protocols_bound_memory():
    bounded = {name for name in frozen() if tokens.memory_is_bounded(load_protocol(name).mapping)}
    stems = ("bounded", "notes-only", "handoff-only")
    assert bounded == {"no-memory-v1", *(f"{stem}-v{number}" for stem in stems for number in (1, 2))}
