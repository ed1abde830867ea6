"""Checks that a protocol's words fit its rules: each placeholder is filled, and each promise is kept."""

import re
from typing import Any

from harness.errors import BadInput
from harness.userfiles import Settings

# The names that each text can use besides the protocol's numbers. Any other text can use {buttons}.
NAMES = {
    "summary_prompt": "",
    "handoff_text": "handoff size",
    "handoff_cut_text": "handoff",
    "handoff_size_error": "size",
    "notes_text": "buttons notes size room",
    "notes_empty_text": "buttons size room",
    "notes_result": "buttons size room",
    "notes_size_error": "buttons size",
    "pressed_result": "buttons pressed",
    "unknown_tool_error": "buttons tool tools",
    "arguments_error": "buttons key",
    "unclosed_call_error": "buttons key",
    "unknown_button_error": "buttons button",
    "too_many_buttons_error": "buttons count",
    "press_as_text_prompt": "",
    "notes_as_text_prompt": "",
}
SENT_AS_WRITTEN = ("screen_dropped_text", "clearing_error")
NOT_TEXTS = ("notes_shown", "tokenizer", "notebook", "notebook_sha256")
# The placeholder that each of these texts must hold.
REQUIRED_NAMES = {"notes_text": "{notes}", "handoff_text": "{handoff}"}
# Phrases of the frozen prompts that are true only if the model has (True) or lacks (False) a kind of memory.
PROMISES = {
    "handoff": {
        True: ("you are asked to write a handoff", "Write your handoff"),
        False: ("Nothing that was said in it opens", "Your notebook will be the only", "will be no record"),
    },
    "notebook": {
        True: ("have a notebook, which", "besides your notebook", "Your notebook will be the only"),
        False: ("and it will be the only record", "will be no record"),
    },
}
# The frozen protocols to extend, by whether there is a handoff and whether there is a notebook.
FITTING = {
    (True, True): "blank-page-v1 or bounded-v2",
    (True, False): "no-notes-v1 or handoff-only-v2",
    (False, True): "notes-only-v1 or notes-only-v2",
    (False, False): "no-memory-v1",
}


def numbers(mapping: dict[str, Any]) -> list[str]:
    """Return the names of the protocol's numbers, which its texts can use."""
    return [key for key, value in mapping.items() if type(value) is int]


def placeholders(mapping: dict[str, Any]) -> dict[str, list[str] | None]:
    """Return the names that each text can use besides the numbers, or None if it is sent as written."""
    texts = [key for key, value in mapping.items() if isinstance(value, str) and key not in NOT_TEXTS]
    return {key: None if key in SENT_AS_WRITTEN else NAMES.get(key, "buttons").split() for key in texts}


def check_words(mapping: dict[str, Any], written: Settings) -> None:
    """Raise BadInput if the model would read an unfilled placeholder, or be told of memory that it lacks."""
    for key, name in REQUIRED_NAMES.items():
        if name not in mapping[key]:
            raise BadInput(f"{written.where(key)}: {key} must hold {name}, or the model would never see it.")
    known = {*" ".join(NAMES.values()).split(), *numbers(mapping)}
    known |= {"handoff_budget", "handoff_limit", "screenshots_kept", "fixed_wait"}  # these may be unset
    for key, names in placeholders(mapping).items():
        usable = [] if names is None else [*names, *numbers(mapping)]
        for name in re.findall(r"\{(\w+)\}", mapping[key]):
            if name in known and name not in usable:
                raise BadInput(
                    f"{written.where(key)}: {key} has {{{name}}}, which has no value there, so the model "
                    "would read it as written. `vharness protocol show` lists the names that a text can use."
                )

    has = {"handoff": mapping.get("handoff_written", True), "notebook": mapping["notes_shown"] != "never"}
    prompts = f"{mapping['system_prompt']}\n{mapping['summary_prompt']}"
    for memory, key in (("handoff", "handoff_written"), ("notebook", "notes_shown")):
        if false := [phrase for phrase in PROMISES[memory][not has[memory]] if phrase in prompts]:
            raise BadInput(
                f"{written.where(key)}: {key} gives the model {'a' if has[memory] else 'no'} {memory}, but "
                f'the prompts still say "{false[0]}". Extend {FITTING[has["handoff"], has["notebook"]]}, or '
                "reword system_prompt and summary_prompt."
            )
