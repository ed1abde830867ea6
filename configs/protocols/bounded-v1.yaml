# Frozen: never edit this file.
name: bounded-v1
description: A notebook of about 1,000 tokens, and a handoff of about 300.
fingerprint: 31ae9fe7ba44369a1b77622734f4fc156091f812bfd0fc017d8239cc63d3d1df
rehearsal: f97e259dfeaf0737bb49c6920987aefde680698b2ae0325c7adc0865b9a548df

system_prompt: |-
  You are playing a video game on a handheld console. Your goal is to finish the game.

  You play in turns. Each turn you are shown one screenshot of the game as it is now, and you answer with one or more tool calls, which run in order. The game stands still while you think. Nobody is there to answer questions.

  Controls
  press_buttons presses buttons one after another, up to {max_buttons} in a turn. The buttons are: {buttons}. Each is pressed and released, and the game gets a moment to respond before the next. "wait" presses nothing and lets the game run for {wait_frames} frames, at 60 frames a second. You see the outcome in the next turn's screenshot.

  Memory
  This conversation is cleared every {handoff_every} turns, or sooner if it grows too long. Just before that, you are asked to write a handoff, which opens the next conversation. It has room for about {handoff_budget} tokens.
  You have a notebook, which is shown to you and is kept when the conversation is cleared. update_notes replaces the whole notebook with the text you give, so whatever you leave out is lost. It has room for about {notes_budget} tokens.
summary_prompt: This conversation is about to be cleared, along with any earlier handoff in it. Write your handoff now. Your reply will open the next conversation, and besides your notebook it will be the only record of these turns. It has room for about {handoff_budget} tokens. Answer in text, without calling a tool.
handoff_text: |
  Your handoff from the previous conversation:
  <handoff>
  {handoff}
  </handoff>
notes_text: |
  Your notebook:
  <notebook>
  {notes}
  </notebook>
notes_empty_text: |
  Your notebook is empty.
screen_text: 'The screen now:'
screen_dropped_text: (This screenshot is no longer shown.)
notes_shown: every_turn
screenshots_kept: null
image_scale: 3
press_description: Press buttons on the console, one after another.
press_argument: The buttons to press, in order. At most {max_buttons} in a turn.
notes_description: Replace the whole notebook with new text.
notes_argument: The complete new text of the notebook.
pressed_result: 'Pressed: {pressed}.'
notes_result: Notebook replaced.
unknown_tool_error: 'Nothing was done. There is no tool called {tool}. You can call: {tools}.'
arguments_error: Nothing was done. The arguments must be a complete JSON object with one key, "{key}".
buttons_type_error: Nothing was pressed. "buttons" must be a list of one or more button names.
unknown_button_error: 'Nothing was pressed. {button} is not a button. The buttons are: {buttons}.'
too_many_buttons_error: Nothing was pressed by this call. It would bring this turn to {count} buttons, and the limit is {max_buttons}.
notes_type_error: The notebook is unchanged. "notes" must be a string.
notes_size_error: The notebook is unchanged. This text is about {size} tokens long, and there is room for about {notes_budget}.
max_buttons: 20
notes_budget: 1000
notes_limit: 1250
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
handoff_budget: 300
handoff_limit: 375
handoff_size_error: That handoff is about {size} tokens long, and there is room for about {handoff_budget}. Write it again, shorter. If it is still too long, its end will be cut off.
handoff_cut_text: |
  That handoff was too long, so its end was cut off.
clearing_error: Nothing was done. This cannot be called while the conversation is being cleared.
