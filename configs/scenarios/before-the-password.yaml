description: Start in the lab. Outside the lab, the elder stops the player and tells the password.
start: {solver: starter}
handoff: |
  I chose a companion in the LAB. The professor wants a PARCEL fetched from the SHOP in the town to the NORTH.
goal: rival
max_turns: 120
