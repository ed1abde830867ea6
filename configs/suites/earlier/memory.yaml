# This edition only finishes the folders that were begun with it.
description: What do the notebook and the handoff each carry? The four bounded protocols, on Ledger.
models: [kimi-k3.yaml]
rom: ledger
protocols: [bounded-v1, notes-only-v1, handoff-only-v1, no-memory-v1]
factors:
  notebook:
    with: [bounded-v1, notes-only-v1]
    without: [handoff-only-v1, no-memory-v1]
  handoff:
    with: [bounded-v1, handoff-only-v1]
    without: [notes-only-v1, no-memory-v1]
outcome: recall
seeds: 10
max_turns: 400
max_per_provider: 6
max_total_cost: 250
