# Look before you spend:  vharness suite official-errand.yaml --config mine.yaml --dry-run
description: Seeing and walking. Turns to the badge on Errand, a short adventure. It needs no ROM.
official: true
models: [kimi-k3.yaml]  # --config replaces it
protocol: blank-page-v1
rom: errand
seeds: 6
max_turns: 400  # the solver wins in about 115
outcome: turns
max_per_provider: 6
