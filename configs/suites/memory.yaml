# Look before you spend:  vharness suite memory.yaml --dry-run
# With another model:     --config claude.yaml
description: What do the notebook and the handoff each carry? The four bounded protocols, on Ledger.
models: [kimi-k3.yaml]
rom: ledger-2
protocols: [bounded-v2, notes-only-v2, handoff-only-v2, no-memory-v1]
factors:
  notebook:
    with: [bounded-v2, notes-only-v2]
    without: [handoff-only-v2, no-memory-v1]
  handoff:
    with: [bounded-v2, handoff-only-v2]
    without: [notes-only-v2, no-memory-v1]
outcome: recall
seeds: 10
max_turns: 400
max_per_provider: 6
max_total_cost: 250
