# Look before you spend:  vharness suite aids.yaml --dry-run
# With another model:     --config claude.yaml
description: What is each aid worth? All of them, all but one, and none, ten runs each on Errand.
models: [kimi-k3.yaml]
rom: errand
protocols:
  - assisted-v1
  - aids/no-overlay.yaml
  - aids/no-reading.yaml
  - aids/no-navigate.yaml
  - aids/no-knowledge-base.yaml
  - aids/no-reminders.yaml
  - aids/no-game-facts.yaml
  - blank-page-v1
baseline: assisted-v1
seeds: 10
goal: delivered
max_turns: 150  # one model's run delivered at turn 54
spread: 20
max_per_provider: 6
max_total_cost: 500
