# Bring your own cartridge:  vharness suite official-firered.yaml --config mine.yaml --rom firered.gba --dry-run
description: The long game. Milestones earned in 2,000 turns of Pokémon FireRed, in English.
official: true
models: [kimi-k3.yaml]  # --config replaces it
protocol: blank-page-v1
game: firered
seeds: 6
max_turns: 2000
outcome: milestones
max_per_provider: 6
