# The password is only in the first conversation, which ends after one turn. The guard is more than one
# turn's presses away, so the words reach him only through the player's own handoff or notebook.
description: Carry the password across a handoff.
start: {solver: cave_crossed}
handoff: |
  I have just come out of the cave onto the peak. The road leads to the HALL, where I can win the BADGE.
  An old man told me: "The guard of the HALL will want a password. It is five words: {password}."
handoff_after: 1
goal: password_given
max_turns: 60
