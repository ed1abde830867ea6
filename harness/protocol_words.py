"""Checks that a protocol's words fit its rules: each placeholder is filled, and each promise is kept."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from harness.errors import BadInput
from harness.userfiles import Settings

# The names that a text can use besides the protocol's numbers, by the first pattern that its key fits. A text
# of a notebook design or a yardstick has that one's name before its key. None means it is sent as written.
NAMES = {
    r"screen_dropped_text|clearing_error|.*\.(list_separator|empty_list_text|untitled_section)": None,
    r"summary_prompt|\w+_as_text_prompt|append\.(?!help).*": "",
    r"handoff_text": "handoff size",
    r"handoff_cut_text": "handoff",
    r"handoff_size_error": "size",
    r"notes_text": "buttons notes size room",
    r"notes_empty_text|notes_result": "buttons size room",
    r"notes_size_error": "buttons size",
    r"pressed_result": "buttons pressed",
    r"unknown_tool_error": "buttons tool tools",
    r"arguments_error|unclosed_call_error": "buttons key",
    r"unknown_button_error": "buttons button",
    r"too_many_buttons_error": "buttons count",
    r".*\.section_text": "name text section_name_limit",
    r".*\.section_missing_error": "section sections section_name_limit",
    r"assisted\.section_\w+_result": "section size section_name_limit",
    r".*\.section_(exists_error|\w+_result)": "section section_name_limit",
    r".*\.knowledge_size_error": "buttons size section_name_limit",
    r".*\.(section_\w+|knowledge_(description|\w+_argument|arguments_error))": "section_name_limit",
    r".*\.knowledge_text": "buttons notes",
    r".*\.(stuck|knowledge_unused)_text": "buttons turns",
    r".*\.position_text": "buttons x y",
    r".*\.member_text": "buttons species level hp max_hp",
    r".*\.item_text": "buttons item count",
    r"assisted\.reading_text": "buttons place x y party bag badges",
    r"explorer\.reading_text": "buttons reading",
    r".*\.outcome_\w+": "buttons x y here_x here_y",
    r".*\.navigate_\w*result": "buttons outcome pressed",
    r".*": "buttons",
}
NOT_TEXTS = ("notes_shown", "tokenizer", "notebook", "notebook_sha256", "kind")
MAY_BE_UNSET = ("handoff_budget", "handoff_limit", "screenshots_kept", "fixed_wait")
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


class Text(NamedTuple):
    """One text of a protocol, and the names that it can use besides the numbers."""

    field: str  # the key itself, or the mapping that holds it
    key: str
    text: str
    names: list[str] | None  # None if it is sent as written


def numbers(mapping: dict[str, Any]) -> list[str]:
    """Return the names of the protocol's numbers, which its texts can use."""
    return [key for key, value in mapping.items() if type(value) is int]


def texts(mapping: dict[str, Any]) -> Iterator[Text]:
    """Yield each text of a protocol, with those of its notebook design or its yardstick."""
    kind = mapping.get("yardstick", {}).get("kind")
    owners = {"notebook_words": mapping.get("notebook"), "yardstick": kind}
    for field, value in mapping.items():
        if field == "yardstick" and kind not in ("assisted", "explorer"):
            continue  # the kind itself is refused later, with a suggestion
        for key, text in value.items() if field in owners else [(field, value)]:
            if isinstance(text, str) and key not in NOT_TEXTS:
                path = f"{owners[field]}.{key}" if field in owners else key
                names = next(NAMES[keys] for keys in NAMES if re.fullmatch(keys, path, re.S))
                yield Text(field, key, text, None if names is None else names.split())


def check_words(mapping: dict[str, Any], written: Settings) -> None:
    """Raise BadInput if the model would read an unfilled placeholder, or be told of memory that it lacks."""
    for key, name in REQUIRED_NAMES.items():
        if name not in mapping[key]:
            raise BadInput(f"{written.where(key)}: {key} must hold {name}, or the model would never see it.")
    every_text = list(texts(mapping))
    known = {*numbers(mapping), *MAY_BE_UNSET, *(name for text in every_text for name in text.names or ())}
    for field, key, text, names in every_text:
        usable = [] if names is None else [*names, *numbers(mapping)]
        for name in re.findall(r"\{(\w+)\}", text):
            if name in known and name not in usable:
                raise BadInput(
                    f"{written.where(field)}: {key} has {{{name}}}, which has no value there, so the model "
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
