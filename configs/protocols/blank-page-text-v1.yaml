# Frozen: never edit this file.
name: blank-page-text-v1
description: 'The default rules for a model with no tool calling: calls are written in the reply''s text.'
fingerprint: 45ee56de0d67eb0d1551961f4bf844f482030c36c6afd8735092b27242dffdf1
rehearsal: c0a9fd7188c5a52c15b0d02ae2c419eeac861a97b76f8e3d24bfd09497797b97

system_prompt: |-
  You are playing a video game on a handheld console. Your goal is to finish the game.

  You play in turns. Each turn you are shown one screenshot of the game as it is now, and you answer with one or more tool calls, which run in order. The game stands still while you think. Nobody is there to answer questions.

  Controls
  press_buttons presses buttons one after another, up to {max_buttons} in a turn. The buttons are: {buttons}. Each is pressed and released, and the game gets a moment to respond before the next. "wait" presses nothing and lets the game run for {wait_frames} frames, at 60 frames a second. You see the outcome in the next turn's screenshot.

  Memory
  This conversation is cleared every {handoff_every} turns, or sooner if it grows too long. Just before that, you are asked to write a handoff, which opens the next conversation.
  You also have a notebook, which is shown to you and is kept when the conversation is cleared. update_notes replaces the whole notebook with the text you give, so whatever you leave out is lost. It has room for about {notes_budget} tokens.
summary_prompt: This conversation is about to be cleared, along with any earlier handoff in it. Write your handoff now. Your reply will open the next conversation, and besides your notebook it will be the only record of these turns. Keep it brief. Answer in text, without calling a tool.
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
calls_as_text: true
press_as_text_prompt: |2-


  Tool calls
  Write each call in the text of your reply, between two tags that bear the tool's name. Other text does nothing. List the buttons in order, with commas between them. This presses up and then a:
  <press_buttons>up, a</press_buttons>
notes_as_text_prompt: |2-

  To replace the notebook, give its complete new text:
  <update_notes>
  The new text.
  </update_notes>
unclosed_call_error: Nothing was done. The call has no closing tag.
