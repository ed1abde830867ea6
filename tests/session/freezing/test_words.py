"""A protocol's words fit its rules: placeholders are filled, and no memory is promised that is not there."""

from dataclasses import replace
from pathlib import Path

import pytest

import prompts
from harness.protocols import load_protocol
from harness.session import start
from tests.session.support import events, quick, quick_protocol, script

WRITE = {"buttons": ["a"], "notes": "The door is north."}


def test_the_result_of_a_rewrite_can_tell_the_size(vharness):
    rules = quick(notes_result="{size} used, {room} of {notes_budget} free. {other}")
    vharness("run", *script(WRITE), *rules, "--max-turns", 1, "--out", "r")
    assert "5 used, 995 of 1000 free. {other}" in [event["text"] for event in events("r", "result")]


def test_a_run_that_was_shown_the_name_unfilled_still_verifies(vharness, monkeypatch):
    protocol = load_protocol(quick_protocol(notes_result="{size}"))
    released = replace(protocol, mapping={k: v for k, v in protocol.mapping.items() if k != "sizes_told"})
    monkeypatch.setattr(start, "protocol_for", lambda *given, **more: released)
    vharness("run", *script(WRITE), "--rom", "testcard-gb", "--max-turns", 1, "--out", "r")
    assert "{size}" in [event["text"] for event in events("r", "result")]
    vharness("verify", "r")


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"screen_text": "{size} tokens."}, "screen_text has {size}"),
        ({"summary_prompt": "Press {buttons}."}, "summary_prompt has {buttons}"),
        ({"screen_dropped_text": "{max_buttons}"}, "screen_dropped_text has {max_buttons}"),
        ({"extends": "bounded-v1", "handoff_budget": None}, "system_prompt has {handoff_budget}"),
        ({"notebook": "append", "notebook_words": {"Result": "{room}"}}, "result has {room}"),
        ({"notebook": "sections", "notebook_words": {"section_added_result": "{size}"}}, "result has {size}"),
        ({"extends": "assisted-v1", "yardstick": {"stuck_text": "At {x}."}}, "stuck_text has {x}"),
        ({"extends": "explorer-v1", "yardstick": {"no_reading_text": "{reading}"}}, "text has {reading}"),
        ({"handoff_written": False}, "Extend notes-only-v1"),
        ({"notes_shown": "never"}, "Extend no-notes-v1"),
        ({"handoff_written": False, "notes_shown": "never"}, "Extend no-memory-v1"),
        ({"extends": "notes-only-v2", "handoff_written": True}, "Extend blank-page-v1 or bounded-v2"),
        ({"extends": "no-memory-v1", "notes_shown": "on_change"}, "Extend notes-only-v1"),
    ],
)
def test_words_that_would_mislead_the_model_are_refused(vharness, changes, said):
    assert said in vharness("run", *quick(**changes), "--max-turns", 1, status=2).stderr


def test_the_working_protocol_is_checked_too_and_reworded_prompts_pass(vharness, monkeypatch):
    monkeypatch.setattr(prompts, "WORKING", replace(prompts.WORKING, notes_shown="never"))
    assert "prompts.py" in vharness("protocol", "show", status=2).stderr
    own = quick_protocol(notes_shown="never", system_prompt="You have no notebook.", summary_prompt="Sum up.")
    assert load_protocol(own).rules.notes_shown == "never"


def test_show_lists_the_names_that_each_text_can_use(vharness):
    shown = vharness("protocol", "show", "bounded-v2").stdout
    assert "# Can use {buttons} {size} {room}\nnotes_result:" in shown and "{handoff_budget}" in shown
    nested = quick_protocol(
        extends="assisted-v1", yardstick={"outcome_scene": "{here_x}"}, screen_text="So\n\n"
    )
    Path("copy.yaml").write_text(shown := vharness("protocol", "show", nested).stdout)
    assert "# item_text: can use {buttons} {item} {count}" in shown
    assert load_protocol("copy.yaml").fingerprint == load_protocol(nested).fingerprint


@pytest.mark.parametrize(("tokenizer", "limits"), [("approximate", (313, 125)), ("o200k_base", (250, 100))])
def test_limits_follow_the_budgets_in_prompts_py(monkeypatch, tokenizer, limits):
    edited = prompts.Rules(notes_budget=250, handoff_budget=100, tokenizer=tokenizer)
    monkeypatch.setattr(prompts, "WORKING", edited)
    rules = load_protocol(None).rules
    assert (rules.notes_limit, rules.handoff_limit) == limits


@pytest.mark.parametrize(
    ("edit", "flags", "label", "said"),
    [
        ({}, [], "bounded-v2", "played under bounded-v2"),
        ({}, ["--protocol", "blank-page-v1"], "blank-page-v1", ""),
        ({"screen_text": "Look:"}, [], "unfrozen", "no limit on the handoff"),
    ],
)
def test_ledger_is_bounded_unless_the_user_chose_otherwise(vharness, monkeypatch, edit, flags, label, said):
    monkeypatch.setattr(prompts, "WORKING", replace(prompts.WORKING, **edit))
    done = vharness("run", "--rom", "ledger", "--model", "random", *flags, "--max-turns", 1, "--out", "r")
    assert vharness.json("show", "r")["protocol"] == label and said in " ".join(done.stderr.split())
