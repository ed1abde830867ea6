# Frozen: never edit this file.
name: assisted-v1
description: 'A yardstick that reads game memory: a marked screen, a reading, navigate_to, a knowledge base and reminders.'
fingerprint: 19211b6bd2bc157ad65f79a5eee409cbbd9adb546d286535b69ac85c9fb34f9c
rehearsal: 381694101c9e66e6a5ae693197ce26afddd8fc7683dedb025e01a2f87c84ba9f

yardstick:
  kind: assisted
  overlay: true
  reading: true
  navigate: true
  knowledge_base: true
  stuck_reminder: true
  knowledge_reminder: true
  game_facts: true
  nicknames: true
  overlay_scale: 2
  stuck_turns: 30
  knowledge_turns: 50
  section_name_limit: 60
  navigate_tries: 2
  navigate_barriers: 3
  navigate_waits: 3
  tiles_help: |-
    Tiles
    The world is a grid of tiles, each one step wide. A tile is written (x, y): x grows to the right and y grows downwards. A tile keeps its coordinates as you walk, but every town, road and floor of a building has a grid of its own. The screen shows 10 columns and 9 rows, and you stand in the fifth column from the left and the fifth row from the top.
  overlay_help: |-
    The marked screen
    Whenever you are free to walk, you are also shown a copy of the screenshot with a label, x,y, in the top left corner of each tile. The label's colour says what the tile is:
    - White: you can walk there.
    - Red: you cannot walk there.
    - Blue: you are there.
    - Yellow: a person or an object is there.
    - Purple: a ledge, which can be jumped only in the direction of its arrow.
    The marks are about walking only. They do not point out doors or stairs, and they can miss a barrier, such as a change of level in a cave. Use the plain screenshot to see what things are.
  reading_help: |-
    The reading
    Each turn you are also given a reading of the game's own data: the name of the place, your tile, your party, your bag and how many badges you have. Where it disagrees with what you remember, trust the reading.
  position_help: Once the game is under way, each turn tells you which tile you are on.
  navigate_help: |-
    Walking to a tile
    navigate_to walks you to a tile that is on the screen, by a shortest route around walls and people, jumping ledges where they allow it. It stops early if text, a battle or a scene interrupts, or if you enter another place, and it says why when it cannot get there. It knows nothing beyond the screen, so make a long journey in stages. Its steps count towards the turn's {max_buttons} buttons.
  knowledge_help: You also have a knowledge base of named sections, which is shown to you and is kept when the conversation is cleared. update_knowledge_base adds, edits or deletes one section, and leaves the others as they are. Use it for whatever you will need later, such as what you were told, what you have done, how places connect and what did not work. Correct what turns out to be wrong. It has room for {notes_budget} tokens in all.
  notebook_help: You also have a notebook, which is shown to you and is kept when the conversation is cleared. update_notes replaces the whole notebook with the text you give, so whatever you leave out is lost. It has room for about {notes_budget} tokens.
  game_facts_help: |-
    About the game
    - "a" talks, reads, confirms and moves text on. "b" backs out of a menu. "start" opens the menu with your party and your bag. You cannot walk while text or a menu is open.
    - To talk to someone or examine something, stand on the next tile, face it and press "a". Pressing a direction towards something that blocks you turns you to face it.
    - People and signs tell you what to do next. Someone who bars the way usually wants something done first.
    - Walk onto a door or stairs to use them. If standing on an exit does nothing, take one more step outwards, even if the way looks shut.
    - Wild creatures attack in tall grass and in caves, and you can run from them. You cannot run from a battle with a person.
    - Creatures and moves have types, and each type is strong against some and weak against others. Winning battles makes your creatures stronger.
    - A creature faints when its HP reaches 0. Nurses heal your party for free. If the whole party faints, you go back to where you were last healed, and the game goes on.
  nicknames_help: If the game lets you give a creature a nickname, give it one that you like.
  overlay_text: 'The same screen, marked:'
  no_overlay_text: |
    There is no marked screen this turn.
  reading_text: |
    Reading:
    Place: {place}
    Tile: ({x}, {y})
    Party: {party}
    Bag: {bag}
    Badges: {badges}
  no_reading_text: |
    There is no reading this turn: the game has not begun, or is between scenes.
  position_text: |
    You are on tile ({x}, {y}).
  member_text: '{species}, level {level}, HP {hp}/{max_hp}'
  item_text: '{item} x{count}'
  list_separator: '; '
  empty_list_text: none
  knowledge_text: |
    Your knowledge base:
    <knowledge_base>
    {notes}
    </knowledge_base>
  knowledge_empty_text: |
    Your knowledge base is empty.
  section_text: |-
    ## {name}
    {text}
  untitled_section: Notes
  stuck_text: |
    Reminder: you have begun each of the last {turns} turns on this same spot. Unless you are in a long battle or conversation, what you are trying is not working. Look at the screen afresh and try something else.
  knowledge_unused_text: |
    Reminder: your knowledge base has not changed in {turns} turns. Add what you have learned, and correct what is out of date.
  navigate_description: Walk to a tile that is on the screen, around whatever is in the way.
  navigate_x_argument: The tile's x coordinate, which grows to the right.
  navigate_y_argument: The tile's y coordinate, which grows downwards.
  navigate_arguments_error: Nothing was pressed. The arguments must be a complete JSON object with two keys, "x" and "y", each a whole number.
  navigate_result: '{outcome} Pressed: {pressed}.'
  navigate_unmoved_result: Nothing was pressed. {outcome}
  outcome_arrived: You are at ({x}, {y}).
  outcome_not_free: You are not free to walk while text, a menu, a battle or a scene is on the screen.
  outcome_off_screen: ({x}, {y}) is not on the screen. You are at ({here_x}, {here_y}); choose a nearer tile.
  outcome_wall: ({x}, {y}) cannot be walked on. You are at ({here_x}, {here_y}).
  outcome_ledge: ({x}, {y}) is a ledge, which cannot be stood on. You are at ({here_x}, {here_y}).
  outcome_occupied: A person or an object is on ({x}, {y}), so choose a tile next to it. You are at ({here_x}, {here_y}).
  outcome_people_in_way: A person or an object blocks every route in sight to ({x}, {y}). You are at ({here_x}, {here_y}).
  outcome_no_route: No route in sight leads to ({x}, {y}), though one may go round beyond the screen. You are at ({here_x}, {here_y}).
  outcome_barrier: A step that looked open was blocked, and no way round it to ({x}, {y}) was found. You are at ({here_x}, {here_y}).
  outcome_out_of_presses: This turn's {max_buttons} buttons are used up. You are at ({here_x}, {here_y}).
  outcome_text: Stopped at ({here_x}, {here_y}), because text or a menu opened.
  outcome_battle: Stopped at ({here_x}, {here_y}), because a battle began.
  outcome_scene: Stopped, because a scene is playing.
  outcome_new_map: Stopped, because you entered another place. You are at ({here_x}, {here_y}) on its grid.
  outcome_displaced: Stopped at ({here_x}, {here_y}), because the last step took you somewhere unexpected.
  knowledge_description: Add, edit or delete one section of the knowledge base.
  knowledge_action_argument: '"add" makes a new section, "edit" replaces the whole text of a section, and "delete" removes a section.'
  knowledge_section_argument: The section's name, of up to {section_name_limit} characters.
  knowledge_text_argument: The section's complete text, without its name. Not needed to delete.
  knowledge_arguments_error: The knowledge base is unchanged. The arguments must be a complete JSON object with "action" (add, edit or delete), "section" and, except to delete, "text", and no other key.
  section_name_error: The knowledge base is unchanged. "section" must be a name of 1 to {section_name_limit} characters.
  section_text_error: The knowledge base is unchanged. To add or edit, "text" must be a string that is not empty.
  section_exists_error: The knowledge base is unchanged. It already has a section "{section}". Edit that, or choose another name.
  section_missing_error: 'The knowledge base is unchanged. It has no section "{section}". Its sections: {sections}.'
  knowledge_size_error: The knowledge base is unchanged. This would bring it to about {size} tokens, and there is room for {notes_budget}. Shorten or delete something.
  section_added_result: Added "{section}". About {size} of {notes_budget} tokens are in use.
  section_edited_result: Replaced "{section}". About {size} of {notes_budget} tokens are in use.
  section_deleted_result: Deleted "{section}". About {size} of {notes_budget} tokens are in use.
system_prompt: |-
  You are playing a role-playing game on a Game Boy, in which you travel with creatures that battle for you. Your goal is to finish the game.

  You play in turns. Each turn you are shown one screenshot of the game as it is now, and you answer with one or more tool calls, which run in order. The game stands still while you think. Nobody is there to answer questions.

  Controls
  press_buttons presses buttons one after another, up to {max_buttons} in a turn. The buttons are: {buttons}. Each is pressed and released, and the game gets a moment to respond before the next. "wait" presses nothing and lets the game run for {wait_frames} frames, at 60 frames a second. You see the outcome in the next turn's screenshot.

  {tiles_help}

  {overlay_help}

  {reading_help}

  {position_help}

  {navigate_help}

  Memory
  This conversation is cleared every {handoff_every} turns, or sooner if it grows too long. Just before that, you are asked to write a handoff, which opens the next conversation.
  {knowledge_help}{notebook_help}

  {game_facts_help}

  {nicknames_help}
summary_prompt: This conversation is about to be cleared, along with any earlier handoff in it. Write your handoff now. Your reply will open the next conversation, and besides anything you have stored it will be the only record of these turns. Keep it brief. Answer in text, without calling a tool.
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
notes_budget: 8000
notes_limit: 8000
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
