# This edition only finishes the folders that were begun with it.
description: Recall against the notebook's budget, for the scripted scribe. It needs no key and no ROM.
models: [scribe]
rom: ledger
load: 100
protocol: notes-only-v1
sweep: {notes_budget: [250, 500, 1000, 2000]}
outcome: recall
compare: [1000, 250]
seeds: 6
max_turns: 400
