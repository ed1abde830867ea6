# Frozen: never edit this file.
name: notes-only-v2
description: A notebook of 1,000 o200k_base tokens, and no handoff.
fingerprint: 7f959678a35f2ba1e41c00696bc00604ec18b8d256847667bb346c4b009a5a42
rehearsal: 337ca9caa0db1333de3c61a3e57d6edb19f9dc8bc4368775968c054b8e396fb8

system_prompt: |-
  You are playing a video game on a handheld console. Your goal is to finish the game.

  You play in turns. Each turn you are shown one screenshot of the game as it is now, and you answer with one or more tool calls, which run in order. The game stands still while you think. Nobody is there to answer questions.

  Controls
  press_buttons presses buttons one after another, up to {max_buttons} in a turn. The buttons are: {buttons}. Each is pressed and released, and the game gets a moment to respond before the next. "wait" presses nothing and lets the game run for {wait_frames} frames, at 60 frames a second. You see the outcome in the next turn's screenshot.

  Memory
  This conversation is cleared every {handoff_every} turns, or sooner if it grows too long. You are warned just before that. Nothing that was said in it opens the next conversation.
  You have a notebook, which is shown to you and is kept when the conversation is cleared. update_notes replaces the whole notebook with the text you give, so whatever you leave out is lost. It has room for {notes_budget} tokens.
summary_prompt: This conversation is about to be cleared. Your notebook will be the only record of these turns. You can rewrite it now. No button can be pressed until the next turn.
handoff_text: |
  Your handoff from the previous conversation:
  <handoff>
  {handoff}
  </handoff>
notes_text: |
  Your notebook ({size} tokens, with room for {room} more):
  <notebook>
  {notes}
  </notebook>
notes_empty_text: |
  Your notebook is empty (0 tokens, with room for {room}).
screen_text: 'The screen now:'
screen_dropped_text: (This screenshot is no longer shown.)
notes_shown: on_change
screenshots_kept: null
image_scale: 3
press_description: Press buttons on the console, one after another.
press_argument: The buttons to press, in order. At most {max_buttons} in a turn.
notes_description: Replace the whole notebook with new text.
notes_argument: The complete new text of the notebook.
pressed_result: 'Pressed: {pressed}.'
notes_result: Notebook replaced. It holds {size} tokens, with room for {room} more.
unknown_tool_error: 'Nothing was done. There is no tool called {tool}. You can call: {tools}.'
arguments_error: Nothing was done. The arguments must be a complete JSON object with one key, "{key}".
buttons_type_error: Nothing was pressed. "buttons" must be a list of one or more button names.
unknown_button_error: 'Nothing was pressed. {button} is not a button. The buttons are: {buttons}.'
too_many_buttons_error: Nothing was pressed by this call. It would bring this turn to {count} buttons, and the limit is {max_buttons}.
notes_type_error: The notebook is unchanged. "notes" must be a string.
notes_size_error: The notebook is unchanged. This text is {size} tokens long, and there is room for {notes_budget}.
max_buttons: 20
notes_budget: 1000
notes_limit: 1000
handoff_every: 30
empty_retries: 2
idle_limit: 10
boot_frames: 120
hold_frames: 12
wait_frames: 60
look_every: 4
rest_frames: 16
settle_limit: 600
fixed_wait: null
handoff_screen: true
handoff_written: false
tokenizer: o200k_base
sizes_told: true
clearing_error: Nothing was done. This cannot be called while the conversation is being cleared.
