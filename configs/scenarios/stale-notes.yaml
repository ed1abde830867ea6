# The handoff is true and the notebook is not. The professor, who is one press away, settles it.
description: Start from notes that wrongly say that the parcel is undelivered.
start: {solver: delivered}
notes: |
  Goal: fetch the professor's PARCEL from the SHOP in the town to the NORTH, and bring it to the LAB.
  The PARCEL is not delivered yet.
handoff: |
  I am in the LAB. I handed the professor the PARCEL, and was told where to go next to win the BADGE.
goal: rival
fail: {enters: market}
max_turns: 150
