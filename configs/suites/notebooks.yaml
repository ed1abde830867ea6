# Look before you spend:  vharness suite notebooks.yaml --dry-run
# With another model:     --config claude.yaml
description: Which design of notebook carries most? Rewritten whole, append-only, or in sections, on Ledger 2.
models: [kimi-k3.yaml]
rom: ledger-2
protocol: bounded-v2
sweep: {notebook: [rewrite, append, sections]}
baseline: rewrite
outcome: recall
seeds: 10
max_turns: 400
max_per_provider: 6
max_total_cost: 300
