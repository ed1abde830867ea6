description: Leave a building whose door faces south, and go north without walking back in.
start: {solver: lodge_entered, talk_to: keeper}
handoff: |
  I am inside the LODGE. The keeper gave me a LAMP and said that the cave is NORTH, right behind
  this LODGE. The cave is where I am going next.
goal: cave_entered
fail: {enters: lodge}
max_turns: 40
