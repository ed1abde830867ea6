"""The working protocol: every word that the model sees, and every number that shapes its play.

Edit freely. A run that names no protocol uses this file, and is labelled unfrozen unless it equals
a frozen one. A name in {braces} is filled in from the rules or from the turn; other braces stay.
"""

import math
import re
from dataclasses import dataclass
from typing import Literal

SYSTEM_PROMPT = """\
You are playing a video game on a handheld console. Your goal is to finish the game.

You play in turns. Each turn you are shown one screenshot of the game as it is now, and you answer \
with one or more tool calls, which run in order. The game stands still while you think. Nobody is \
there to answer questions.

Controls
press_buttons presses buttons one after another, up to {max_buttons} in a turn. The buttons are: \
{buttons}. Each is pressed and released, and the game gets a moment to respond before the next. \
"wait" presses nothing and lets the game run for {wait_frames} frames, at 60 frames a second. You \
see the outcome in the next turn's screenshot.

Memory
This conversation is cleared every {handoff_every} turns, or sooner if it grows too long. Just \
before that, you are asked to write a handoff, which opens the next conversation.
You also have a notebook, which is shown to you and is kept when the conversation is cleared. \
update_notes replaces the whole notebook with the text you give, so whatever you leave out is lost. \
It has room for about {notes_budget} tokens."""

SUMMARY_PROMPT = """\
This conversation is about to be cleared, along with any earlier handoff in it. Write your handoff \
now. Your reply will open the next conversation, and besides your notebook it will be the only \
record of these turns. Keep it brief. Answer in text, without calling a tool."""


@dataclass(frozen=True, kw_only=True)
class BaseRules:
    """The words and numbers that every protocol sets, with their working values."""

    system_prompt: str = SYSTEM_PROMPT
    summary_prompt: str = SUMMARY_PROMPT

    # What a turn shows.
    handoff_text: str = "Your handoff from the previous conversation:\n<handoff>\n{handoff}\n</handoff>\n"
    notes_text: str = "Your notebook:\n<notebook>\n{notes}\n</notebook>\n"
    notes_empty_text: str = "Your notebook is empty.\n"
    screen_text: str = "The screen now:"
    screen_dropped_text: str = "(This screenshot is no longer shown.)"
    notes_shown: Literal["every_turn", "on_change", "never"] = "every_turn"  # "never" also removes the tool
    screenshots_kept: int | None = None  # None keeps all; a number edits history, which defeats caching
    image_scale: int = 3

    # The tools and their results.
    press_description: str = "Press buttons on the console, one after another."
    press_argument: str = "The buttons to press, in order. At most {max_buttons} in a turn."
    notes_description: str = "Replace the whole notebook with new text."
    notes_argument: str = "The complete new text of the notebook."
    pressed_result: str = "Pressed: {pressed}."
    notes_result: str = "Notebook replaced."
    unknown_tool_error: str = "Nothing was done. There is no tool called {tool}. You can call: {tools}."
    arguments_error: str = (
        'Nothing was done. The arguments must be a complete JSON object with one key, "{key}".'
    )
    buttons_type_error: str = 'Nothing was pressed. "buttons" must be a list of one or more button names.'
    unknown_button_error: str = "Nothing was pressed. {button} is not a button. The buttons are: {buttons}."
    too_many_buttons_error: str = (
        "Nothing was pressed by this call. It would bring this turn to {count} buttons, "
        "and the limit is {max_buttons}."
    )
    notes_type_error: str = 'The notebook is unchanged. "notes" must be a string.'
    notes_size_error: str = (
        "The notebook is unchanged. This text is about {size} tokens long, "
        "and there is room for about {notes_budget}."
    )

    # Limits.
    max_buttons: int = 20
    notes_budget: int = 1000  # what the model is told
    notes_limit: int = 0  # what is enforced; 0 lets it follow the budget
    handoff_every: int = 30
    empty_retries: int = 2
    idle_limit: int = 10

    # Button timing, in frames.
    boot_frames: int = 120
    hold_frames: int = 12
    wait_frames: int = 60
    look_every: int = 4
    rest_frames: int = 16
    settle_limit: int = 600
    fixed_wait: int | None = None  # None waits for the screen to come to rest


@dataclass(frozen=True, kw_only=True)
class Rules(BaseRules):
    """A whole protocol, with the rules that are off unless it switches them on.

    Frozen protocols rely on the switches' defaults, so switch one on below, as in Rules(handoff_budget=300).
    The texts are yours to edit, and each is part of a protocol only while its rule is on.
    """

    # The last request before the conversation is cleared, whose words are summary_prompt.
    handoff_screen: bool = False  # True: that request also shows the notebook and the screen
    handoff_written: bool = True  # False: nothing is handed on, and its answer may rewrite the notebook
    handoff_budget: int | None = None  # told and enforced as for the notebook; None is no limit
    handoff_limit: int | None = None
    handoff_size_error: str = (
        "That handoff is about {size} tokens long, and there is room for about {handoff_budget}. "
        "Write it again, shorter. If it is still too long, its end will be cut off."
    )
    handoff_cut_text: str = "That handoff was too long, so its end was cut off.\n"
    clearing_error: str = "Nothing was done. This cannot be called while the conversation is being cleared."

    # The notebook's design and the measure of its size. See docs/notebooks.md and PROTOCOL.md.
    notebook: str = "rewrite"
    tokenizer: Literal["approximate", "o200k_base"] = "approximate"
    sizes_told: bool = False  # set for you if a text that shows the notebook or handoff has {size} or {room}

    # For models with no tool calling: no tools are listed, and the system prompt goes on with these.
    calls_as_text: bool = False
    press_as_text_prompt: str = (
        "\n\nTool calls\nWrite each call in the text of your reply, between two tags that bear the tool's "
        "name. Other text does nothing. List the buttons in order, with commas between them. "
        "This presses up and then a:\n<press_buttons>up, a</press_buttons>"
    )
    notes_as_text_prompt: str = (
        "\nTo replace the notebook, give its complete new text:\n"
        "<update_notes>\nThe new text.\n</update_notes>"
    )
    unclosed_call_error: str = "Nothing was done. The call has no closing tag."

    def __post_init__(self) -> None:
        object.__setattr__(self, "notes_limit", self.notes_limit or self.limit_for(self.notes_budget))

    def limit_for(self, budget: int) -> int:
        """Return the limit for a budget. It has slack under the approximate count, which no model knows."""
        return math.ceil(budget * 1.25) if self.tokenizer == "approximate" else budget

    def say(self, template: str, **values: object) -> str:
        """Return `template` with each {name} filled in from `values` or from the rules' numbers.

        It takes one pass, so that braces in a model's own text are never read as names.
        """
        numbers = {name: value for name, value in vars(self).items() if isinstance(value, int)}
        known = numbers | values
        return re.sub(r"\{(\w+)\}", lambda name: str(known.get(name[1], name[0])), template)


WORKING = Rules()
