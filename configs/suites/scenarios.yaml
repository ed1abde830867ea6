# The solver shows that each can be passed. With a model:  --config kimi-k3.yaml --seeds 10
description: The four bundled scenarios, on Errand.
models: [solver]
scenarios: [doormat, leave-the-lodge, password, stale-notes]
seeds: 2
max_total_cost: 100
