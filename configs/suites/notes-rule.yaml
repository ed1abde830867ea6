# Look before you spend:  vharness suite notes-rule.yaml --dry-run
# With another model:     --config claude.yaml
# On a game of your own:  --rom FILE --milestone ID --max-turns 2000
# Errand tests seeing and walking, and a strong model needs no notebook for it. For memory, see memory.yaml.
description: Does the rule for the notebook matter? A checklist, a blank page and no notes, ten runs each.
models: [kimi-k3.yaml]
protocols: [checklist-v1, blank-page-v1, no-notes-v1]
baseline: blank-page-v1
seeds: 10
max_turns: 500  # the solver wins in about 115
spread: 50
max_per_provider: 6
max_total_cost: 800
