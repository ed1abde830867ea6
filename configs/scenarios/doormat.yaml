description: Leave the first room. Its doormat looks like an empty text box.
rom: errand
goal: left_home
max_turns: 30
