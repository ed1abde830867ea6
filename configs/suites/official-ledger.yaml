# Look before you spend:  vharness suite official-ledger.yaml --config mine.yaml --dry-run
description: Memory. Recall on Ledger 2, with a bounded notebook and handoff. It needs no ROM.
official: true
models: [kimi-k3.yaml]  # --config replaces it
protocol: bounded-v2
rom: ledger-2
seeds: 6
max_turns: 400  # a player who wastes no turn needs 238
outcome: recall
max_per_provider: 6
